//! Splits code into words, strings and marks, and drops its comments. No text is an error.

use memchr::{memchr2, memchr3, memmem};

use super::syntax::{Block, Escape, PLAIN_C, Quote, Special, Syntax};

/// Letters before a quote that say how the string is stored.
const PREFIXES: [&str; 11] = ["b", "c", "f", "l", "r", "s", "u", "u8", "br", "rb", "rf"];
/// How deep strings may nest in the holes of strings. Deeper holes are read as text.
const DEEPEST_HOLE: usize = 16;
/// The end of a regular expression is looked for this far, which keeps the cost linear.
const LONGEST_REGEX: usize = 1024;
/// A value follows these, so a slash after one does not divide.
const BEFORE_VALUE: [&str; 8] = ["return", "typeof", "case", "yield", "await", "if", "when", "qr"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// An identifier or a number.
    Word(&'a [u8]),
    Literal(Literal<'a>),
    Mark(u8),
}

/// A string literal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Literal<'a> {
    /// What stands between the quotes, as it was typed.
    pub content: &'a [u8],
    pub offset: usize,
}

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    at: usize,
}

/// `text` with a space for each comment. Lines keep their numbers.
#[cfg(feature = "build")]
pub fn without_c_comments(text: &str) -> String {
    let mut tokens = Tokens::new(text.as_bytes(), &PLAIN_C);
    let (mut kept, mut copied) = (String::with_capacity(text.len()), 0);
    while let Some(distance) = memchr3(b'/', b'"', b'\'', tokens.rest()) {
        tokens.advance(distance);
        let start = tokens.at;
        let word = text.as_bytes()[..start].rsplit(|byte| !is_in_word(*byte)).next();
        if word.is_some_and(|it| it.ends_with(b"R") && tokens.prefixed_string(it).is_some()) {
            continue;
        }
        if tokens.skip_comment() {
            kept.extend([&text[copied..start], " "]);
            kept.extend(text[start..tokens.at].matches('\n'));
            copied = tokens.at;
        } else if tokens.string(0).is_none_or(|it| it.offset + it.content.len() == tokens.at) {
            // A quote that its line does not close hides no comment.
            tokens.at = start;
            tokens.skip_mark();
        }
    }
    kept + &text[copied..]
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            let first = *self.rest().first()?;
            if is_in_word(first) {
                let word = self.take_while(is_in_word);
                return Some(self.prefixed_string(word).map_or(Token::Word(word), Token::Literal));
            }
            if self.skip_lookalike() {
                return Some(Token::Mark(first));
            }
            if self.skip_comment() {
                continue;
            }
            if let Some(literal) = self.string(0) {
                return Some(Token::Literal(literal));
            }
            self.skip_mark();
            return Some(Token::Mark(first));
        }
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8], syntax: &'a Syntax) -> Self {
        Self { text, syntax, at: 0 }
    }

    /// Where the last token ended.
    pub fn offset(&self) -> usize {
        self.at
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        self.at = (self.at + bytes).min(self.text.len());
    }

    fn sees(&self, text: &str) -> bool {
        // Most marks open nothing, and the first byte shows that without a call.
        self.rest().first() == text.as_bytes().first() && self.rest().starts_with(text.as_bytes())
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        if is_there {
            self.advance(text.len());
        }
        is_there
    }

    fn take_while(&mut self, holds: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|byte| !holds(*byte)).unwrap_or(rest.len());
        self.advance(length);
        &rest[..length]
    }

    /// Passes what would be taken for the start of a comment or a string.
    fn skip_lookalike(&mut self) -> bool {
        if self.syntax.special == Some(Special::Markup) {
            let before = &self.text[..self.at];
            let is_in_text = before.last().is_some_and(|last| last.is_ascii_alphabetic());
            if is_in_text && ["'", "/*", "://"].iter().any(|text| self.eat(text)) {
                return true;
            }
        }
        self.syntax.lookalikes.iter().any(|text| self.eat(text))
    }

    fn opens(&self, block: &Block) -> bool {
        let previous = || self.text[..self.at].iter().rfind(|byte| !b" \t".contains(byte));
        self.sees(block.open)
            && (!block.starts_line || matches!(previous(), None | Some(b'\n' | b'\r')))
    }

    fn skip_block_comment(&mut self) -> bool {
        let block = self.syntax.block_comments.iter().find(|block| self.opens(block));
        let Some(&Block { open, close, nests, .. }) = block else { return false };
        self.advance(open.len());
        let mut depth = 1_usize;
        while depth > 0 && !self.rest().is_empty() {
            let next = memchr2(close.as_bytes()[0], open.as_bytes()[0], self.rest());
            self.advance(next.unwrap_or(self.rest().len()));
            if self.eat(close) {
                depth -= 1;
            } else if nests && self.sees(open) {
                // In F#, `(*)` is multiplication.
                depth += usize::from(!self.eat("(*)") && self.eat(open));
            } else {
                self.advance(1);
            }
        }
        true
    }

    fn skip_comment(&mut self) -> bool {
        if self.skip_block_comment() {
            return true;
        }
        let is_comment = self.syntax.line_comments.iter().any(|open| self.sees(open));
        if is_comment {
            self.advance(memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len()));
        }
        is_comment
    }

    /// One byte, unless it keeps a quote or a slash from opening anything: `'"'`, or `/[/*]/`.
    fn skip_mark(&mut self) {
        self.advance(match self.rest() {
            [b'/', ..] if self.syntax.has_regexes => self.regex_length().unwrap_or(1),
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => 4,
            [b'\'', b' '..=b'~', b'\'', ..] => 3,
            [b'\\', b'/' | b'`' | b'"' | b'\'', ..] => 2,
            _ => 1,
        });
    }

    /// The length of the regular expression that the slash here opens, unless it divides or closes a tag.
    fn regex_length(&self) -> Option<usize> {
        let before = self.text[..self.at].trim_ascii_end();
        let word = before.rsplit(|byte| !is_in_word(*byte)).next().unwrap_or_default();
        let follows_value = match before.last() {
            Some(b'<') => return None,
            Some(b')' | b']' | b'}' | b'"' | b'\'' | b'`') => true,
            _ if before.ends_with(b"++") || before.ends_with(b"--") => true,
            _ => !word.is_empty() && !BEFORE_VALUE.iter().any(|it| it.as_bytes() == word),
        };
        // `if (a) /b/` and `split /b/` differ from `a / b` and `a/b` only in their spaces.
        let leans_right = before.len() < self.at && !b" \t=>".contains(self.rest().get(1)?);
        if follows_value && !leans_right {
            return None;
        }
        let mut bytes = self.rest().iter().enumerate().take(LONGEST_REGEX).skip(1);
        let mut is_in_class = false;
        loop {
            match bytes.next()? {
                (_, b'\n' | b'\r') => return None,
                (_, b'\\') => _ = bytes.next(),
                (_, b'[') => is_in_class = true,
                (_, b']') => is_in_class = false,
                (index, b'/') if !is_in_class => return Some(index + 1),
                _ => {}
            }
        }
    }

    /// The string that `word`, which was just read, is the prefix of.
    fn prefixed_string(&mut self, word: &[u8]) -> Option<Literal<'a>> {
        let next = self.rest().first().filter(|next| b"\"'#({".contains(next))?;
        // Some quotes start with letters: `r"a"`, `qw(a)`.
        let mut whole = Self { at: self.at - word.len(), ..self.clone() };
        if let Some(quote) = self.syntax.quotes.iter().find(|quote| whole.eat(quote.open)) {
            *self = whole;
            return Some(self.quoted(quote, 0));
        }
        match (self.syntax.special, word, next) {
            (Some(Special::RustRaw), b"r" | b"br" | b"cr", b'"' | b'#') => {
                let hashes = self.take_while(|byte| byte == b'#');
                self.eat("\"").then(|| self.raw_until(&[b"\"", hashes].concat()))
            }
            (Some(Special::CppRaw), b"R" | b"LR" | b"uR" | b"UR" | b"u8R", b'"') => {
                self.advance(1);
                let label = self.take_while(|byte| byte != b'(' && !byte.is_ascii_whitespace());
                self.eat("(").then(|| self.raw_until(&[b")", label, b"\""].concat()))
            }
            (_, _, b'"' | b'\'')
                if PREFIXES.iter().any(|prefix| word.eq_ignore_ascii_case(prefix.as_bytes())) =>
            {
                self.string(0)
            }
            _ => None,
        }
    }

    /// The string that starts here, inside `depth` others.
    fn string(&mut self, depth: usize) -> Option<Literal<'a>> {
        let special = self.syntax.special;
        if special == Some(Special::CSharpRaw) && (self.sees("\"\"\"") || self.sees("$\"\"\"")) {
            self.eat("$");
            let quotes = self.take_while(|byte| byte == b'"');
            return Some(self.raw_until(quotes));
        }
        if special == Some(Special::Transpose) && self.sees("'") && self.follows_value() {
            return None;
        }
        let quote = self.syntax.quotes.iter().find(|quote| self.eat(quote.open))?;
        Some(self.quoted(quote, depth))
    }

    fn follows_value(&self) -> bool {
        self.text[..self.at].last().is_some_and(|last| is_in_word(*last) || b")]}.'".contains(last))
    }

    fn raw_until(&mut self, close: &[u8]) -> Literal<'a> {
        let (offset, rest) = (self.at, self.rest());
        let length = memmem::find(rest, close).unwrap_or(rest.len());
        self.advance(length + close.len());
        Literal { content: &rest[..length], offset }
    }

    /// A short string that its line does not close ends there, so one misread quote costs one line.
    fn quoted(&mut self, quote: &Quote, depth: usize) -> Literal<'a> {
        let offset = self.at;
        while self.may_go_on(quote) {
            let end = self.at;
            if self.eat(quote.close) {
                if !(quote.escape == Escape::Doubling && self.eat(quote.close)) {
                    return Literal { content: &self.text[offset..end], offset };
                }
            } else if depth < DEEPEST_HOLE && quote.hole.is_some_and(|open| self.eat(open)) {
                // In C#, `{{` is a brace.
                if !(quote.hole == Some("{") && self.eat("{")) {
                    self.skip_hole(quote, depth + 1);
                }
            } else if quote.escape == Escape::Backslash && self.eat("\\") {
                self.advance(if self.sees("\r\n") { 2 } else { 1 });
            } else {
                self.advance(1);
            }
        }
        Literal { content: &self.text[offset..self.at], offset }
    }

    fn skip_hole(&mut self, quote: &Quote, depth: usize) {
        let mut open = 1_usize;
        while open > 0 && self.may_go_on(quote) {
            if !self.skip_block_comment() && self.string(depth).is_none() {
                match self.rest() {
                    [b'{' | b'(', ..] => open += 1,
                    [b'}' | b')', ..] => open -= 1,
                    _ => {}
                }
                self.skip_mark();
            }
        }
    }

    fn may_go_on(&self, quote: &Quote) -> bool {
        !self.rest().is_empty() && (quote.spans_lines || !(self.sees("\n") || self.sees("\r")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        assert_eq!(without_c_comments("a/* x\ny */b // é\nc / d"), "a \nb  \nc / d");
        assert_eq!(without_c_comments(r#"f("//\"/*", '"'); // "x""#), r#"f("//\"/*", '"');  "#);
        let raw = "u8R\"x(\n/* )\" // )x\"";
        assert_eq!(without_c_comments(&format!("{raw} /* a */ k")), format!("{raw}   k"));
        assert_eq!(without_c_comments("it's 1'000\" // x\n\"\\é/* é"), "it's 1'000\"  \n\"\\é ");
    }
}
