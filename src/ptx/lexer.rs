//! PTX text as tokens. Comments vanish here, so nothing later can take their words for code.

use std::ops::Range;

use memchr::{memchr, memchr3, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// `.entry`, `.u64`: a dot and a name.
    Directive,
    /// A name, register, opcode or number, with any dots inside it: `ld.global.f32`, `%tid.x`, `8.7`.
    Word,
    /// A string, with its quotes.
    String,
    /// Any other single byte.
    Punctuation,
    /// A comment or string that never ends.
    Unterminated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a [u8],
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    /// Whether it is a word that is not a number.
    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Word && !self.text[0].is_ascii_digit()
    }

    /// The token's text, or nothing for bytes that are not UTF-8, which no name holds.
    pub fn as_str(&self) -> &'a str {
        str::from_utf8(self.text).unwrap_or_default()
    }
}

#[derive(Debug, Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Reads a part of `text`. Tokens start where they do in the whole.
    pub fn within(text: &'a [u8], part: Range<usize>) -> Self {
        Self { text: &text[..part.end], at: part.start }
    }

    /// The text that is yet to be read.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next().is_some_and(|token| token.is(text));
        if found {
            *self = ahead;
        }
        found
    }

    /// Skips what is left of the line, for the few directives that end without a semicolon.
    pub fn skip_line(&mut self) {
        self.at = self.find_from(self.at, b'\n');
    }

    /// Skips from just after a `{` to just after its `}`, and returns what lay between.
    ///
    /// Bodies are nearly all of a file, so this jumps between the few bytes that matter.
    pub fn skip_block(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        let mut depth = 1_usize;
        let mut mark = None;
        loop {
            // A mark beyond a string stays found, or many strings in a row would cost quadratic time.
            let ahead = mark.filter(|&mark| mark >= self.at);
            let end = ahead
                .or_else(|| Some(self.at + memchr3(b'{', b'}', b'/', &self.text[self.at..])?))?;
            mark = Some(end);
            self.at = memchr(b'"', &self.text[self.at..end]).map_or(end, |quote| self.at + quote);
            self.at = match self.text[self.at] {
                b'"' => self.string_end()?,
                b'/' => self.comment_end().unwrap_or(Some(self.at + 1))?,
                brace => {
                    depth = if brace == b'{' { depth + 1 } else { depth - 1 };
                    self.at + 1
                }
            };
            if depth == 0 {
                return Some(start..self.at - 1);
            }
        }
    }

    fn find_from(&self, start: usize, byte: u8) -> usize {
        memchr(byte, &self.text[start..]).map_or(self.text.len(), |offset| start + offset)
    }

    /// `None` if no comment starts here; `Some(None)` if one starts and never ends.
    fn comment_end(&self) -> Option<Option<usize>> {
        match &self.text[self.at..] {
            [b'/', b'/', ..] => Some(Some(self.find_from(self.at, b'\n'))),
            [b'/', b'*', rest @ ..] => Some(memmem::find(rest, b"*/").map(|end| self.at + end + 4)),
            _ => None,
        }
    }

    fn string_end(&self) -> Option<usize> {
        let mut at = self.at + 1;
        loop {
            match self.text.get(at)? {
                b'"' => return Some(at + 1),
                b'\n' => return None,
                b'\\' => at += 2,
                _ => at += 1,
            }
        }
    }

    fn run_end(&self, belongs: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text[self.at + 1..];
        self.at + 1 + rest.iter().take_while(|&&byte| belongs(byte)).count()
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let unterminated = (TokenKind::Unterminated, self.text.len());
        let (kind, end) = loop {
            match (*self.text.get(self.at)?, self.comment_end()) {
                (_, Some(Some(end))) => self.at = end,
                (_, Some(None)) => break unterminated,
                // NVRTC and fat binaries end their PTX with a NUL.
                (byte, _) if byte.is_ascii_whitespace() || byte == 0 => self.at += 1,
                (b'"', _) => {
                    break self.string_end().map_or(unterminated, |end| (TokenKind::String, end));
                }
                (b'.', _) => break (TokenKind::Directive, self.run_end(is_name_byte)),
                (byte, _) if is_name_byte(byte) => {
                    break (TokenKind::Word, self.run_end(|it| is_name_byte(it) || it == b'.'));
                }
                _ => break (TokenKind::Punctuation, self.at + 1),
            }
        };
        let start = std::mem::replace(&mut self.at, end);
        Some(Token { kind, text: &self.text[start..end], start })
    }
}
