//! PTX as a list of statements, and a statement as one line of text.

use crate::ptx::lexer::{Lexer, Token, TokenKind};

/// Directives that end with their line.
const UNTERMINATED: [&str; 6] = [".version", ".target", ".address_size", ".file", ".loc", "#"];
const STATE_SPACES: [&str; 7] =
    [".reg", ".param", ".shared", ".local", ".const", ".global", ".tex"];

/// Never empty, and without its semicolon.
pub struct Statement<'a>(pub Vec<Token<'a>>);

/// Splits text that holds no function's heading. A debug section keeps only its name.
pub fn split(text: &[u8]) -> impl Iterator<Item = Statement<'_>> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        let first = lexer.find(|token| !token.is(";"))?;
        let mut tokens = vec![first];
        if UNTERMINATED.contains(&first.as_str()) || text[first.start..].starts_with(b"@@") {
            let end = memchr::memchr(b'\n', &text[first.start..]).map(|at| first.start + at);
            while lexer.peek().is_some_and(|next| end.is_none_or(|end| next.start < end)) {
                tokens.extend(lexer.next());
            }
        } else if first.is(".section") {
            tokens.extend(lexer.by_ref().take_while(|token| !token.is("{")));
            lexer.skip_block();
        } else if first.kind == TokenKind::Word && is_label_end(&lexer, text) {
            tokens.extend(lexer.next());
        } else if !first.is("{") && !first.is("}") {
            tokens.extend(lexer.by_ref().take_while(|token| !token.is(";")));
        }
        Some(Statement(tokens))
    })
}

/// One colon ends a label; two are part of an opcode, as in `ld.shared::cta`.
fn is_label_end(lexer: &Lexer, text: &[u8]) -> bool {
    lexer.peek().is_some_and(|next| next.is(":") && text.get(next.start + 1) != Some(&b':'))
}

impl<'a> Statement<'a> {
    pub fn starts_with(&self, text: &str) -> bool {
        self.0[0].is(text)
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.iter().any(|token| token.is(text))
    }

    pub fn label(&self) -> Option<&'a str> {
        matches!(&self.0[..], [_, colon] if colon.is(":")).then(|| self.0[0].as_str())
    }

    /// An instruction's first word, after any predicate.
    pub fn opcode(&self) -> Option<&'a str> {
        let is_predicated = self.starts_with("@") && !self.is_debug_information();
        let is_instruction =
            self.label().is_none() && (self.0[0].kind == TokenKind::Word || is_predicated);
        let mut words =
            self.0.iter().filter(|token| is_instruction && token.kind == TokenKind::Word);
        words.nth(is_predicated.into()).map(Token::as_str)
    }

    /// What only a debugger or a profiler reads. With a semicolon, code shares its line.
    pub fn is_debug_information(&self) -> bool {
        let is_dwarf = self.starts_with("@") && self.0.get(1).is_some_and(|next| next.is("@"));
        (is_dwarf || [".loc", ".file", ".section", "#"].iter().any(|start| self.starts_with(start)))
            && !self.has(";")
    }

    /// The state space, if this declares variables or registers.
    pub fn space(&self) -> Option<&'a str> {
        let directives = self.0.iter().take_while(|token| token.kind == TokenKind::Directive);
        directives.map(Token::as_str).find(|name| STATE_SPACES.contains(name))
    }

    /// The names that a declaration introduces.
    pub fn declared(&self) -> impl Iterator<Item = &'a str> {
        let head = self.0.iter().take_while(|token| !token.is("="));
        head.filter(|token| token.is_name()).map(Token::as_str)
    }

    /// The bytes that a declaration of shared memory takes. Dynamic memory, `[]`, takes none.
    pub fn shared_bytes(&self) -> u64 {
        if self.space() != Some(".shared") {
            return 0;
        }
        let directives = self.0.iter().filter(|token| token.kind == TokenKind::Directive);
        let element = directives.fold(1_u64, |bytes, token| {
            let name = token.as_str();
            let bits = name.trim_start_matches(['.', 'b', 'f', 's', 'u']);
            let factor = match name.strip_prefix(".v") {
                Some(lanes) => lanes.parse().ok(),
                None if matches!(name, ".f16x2" | ".bf16x2") => Some(4),
                None => bits.parse::<u64>().ok().map(|bits| bits / 8),
            };
            bytes.saturating_mul(factor.unwrap_or(1))
        });
        let variables = self.0.split(|token| token.is(",")).map(|variable| {
            let lengths = variable.windows(2).filter(|pair| pair[0].is("["));
            let lengths = lengths.map(|pair| pair[1].as_str().parse().unwrap_or(0));
            lengths.fold(element, u64::saturating_mul)
        });
        variables.fold(0, u64::saturating_add)
    }
}

/// Tokens on one line, spaced the same however the file spaced them. `word` writes each name.
pub fn spell<'a>(tokens: &[Token<'a>], mut word: impl FnMut(&mut String, &'a str)) -> String {
    let mut line = String::new();
    let mut previous: Option<&Token> = None;
    for token in tokens {
        let is_spaced = previous.is_some_and(|previous| match previous.kind {
            TokenKind::Punctuation => previous.is(",") || previous.is("=") || token.is("="),
            // `st.u32 [a]`, but `.b8 table[4]`.
            _ if token.is("[") => !line.starts_with('.'),
            _ => token.kind != TokenKind::Punctuation || b"{(=".contains(&token.text[0]),
        });
        if is_spaced {
            line.push(' ');
        }
        if token.is_name() {
            word(&mut line, token.as_str());
        } else {
            line += &String::from_utf8_lossy(token.text);
        }
        previous = Some(token);
    }
    line
}
