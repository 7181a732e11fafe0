//! Splits code into words, strings and marks, and drops its comments. No text is an error.

use memchr::{memchr2, memchr3, memmem};

use super::syntax::{Escape, PLAIN_C, Quote, Special, Syntax};

/// Letters before a quote that say how the string is stored.
const PREFIXES: [&str; 11] = ["b", "c", "f", "l", "r", "s", "u", "u8", "br", "rb", "rf"];
/// How deep strings may nest in the holes of strings. Deeper holes are read as text.
const DEEPEST_HOLE: usize = 16;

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

    fn skip_comment(&mut self) -> bool {
        // In F#, `(*)` is multiplication.
        if let Some((open, close)) = self.syntax.block_comment
            && !self.sees("(*)")
            && self.eat(open)
        {
            let mut depth = 1_usize;
            while depth > 0 && !self.rest().is_empty() {
                let next = memchr2(close.as_bytes()[0], open.as_bytes()[0], self.rest());
                self.advance(next.unwrap_or(self.rest().len()));
                if self.eat(close) {
                    depth -= 1;
                } else if self.syntax.comments_nest && self.eat(open) {
                    depth += 1;
                } else {
                    self.advance(1);
                }
            }
            return true;
        }
        let is_comment = self.syntax.line_comments.iter().any(|open| self.sees(open));
        if is_comment {
            self.advance(memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len()));
        }
        is_comment
    }

    /// One byte, unless it keeps a quote or a slash from opening anything: `'"'`, or `\/` in a regex.
    fn skip_mark(&mut self) {
        self.advance(match self.rest() {
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => 4,
            [b'\'', b' '..=b'~', b'\'', ..] => 3,
            [b'\\', b'/' | b'`' | b'"' | b'\'', ..] => 2,
            _ => 1,
        });
    }

    /// The string that `word`, which was just read, is the prefix of.
    fn prefixed_string(&mut self, word: &[u8]) -> Option<Literal<'a>> {
        match (self.syntax.special, word, self.rest().first()?) {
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
            if self.string(depth).is_none() {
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
        assert_eq!(without_c_comments("it's 1'000\" // x\n\"\\é/* é"), "it's 1'000\"  \n\"\\é ");
    }
}
