//! What PTX tells of a parameter or a variable.

use std::fmt;
use std::str::FromStr;

use super::lexer::{Token, TokenKind};
use crate::util::text::{self, Invalid};

/// Written `u64`, `f32` or `b8[16] align 8`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape(String);

/// What a declaration says besides the type.
const QUALIFIERS: [&str; 11] = [
    ".param",
    ".reg",
    ".global",
    ".shared",
    ".const",
    ".local",
    ".visible",
    ".weak",
    ".common",
    ".attribute",
    ".managed",
];

impl Shape {
    pub(super) fn from_tokens<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> Self {
        let (mut kind, mut length, mut align) = (String::new(), String::new(), None);
        let mut is_pointer = false;
        let mut tokens = tokens.into_iter();
        let word = |token: Option<&Token<'a>>| {
            token.filter(|token| token.kind == TokenKind::Word).map(Token::as_str)
        };
        while let Some(token) = tokens.next() {
            match token.as_str() {
                ".ptr" => is_pointer = true,
                // After `.ptr` it describes what is pointed to, which the caller does not pass.
                ".align" if !is_pointer => align = word(tokens.next()),
                ".align" => {}
                "[" => length += &format!("[{}]", word(tokens.next()).unwrap_or_default()),
                name if token.kind == TokenKind::Directive && !QUALIFIERS.contains(&name) => {
                    kind += &name[1..]
                }
                _ => {}
            }
        }
        Self(match align {
            Some(align) if !length.is_empty() => format!("{kind}{length} align {align}"),
            _ => kind + &length,
        })
    }

    pub(super) fn from_text(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The size in bytes, if a host could know it. That of a texture reference is `None`.
    pub fn size(&self) -> Option<u64> {
        let mut lengths =
            self.0.split('[').skip(1).map(|rest| rest.split(']').next()?.parse().ok());
        lengths.try_fold(self.element_size()?, |size, length| size.checked_mul(length?))
    }

    pub fn align(&self) -> Option<u64> {
        match self.0.split_once(" align ") {
            Some((_, align)) => align.parse().ok().filter(|align: &u64| align.is_power_of_two()),
            None => self.element_size(),
        }
    }

    fn element_size(&self) -> Option<u64> {
        let kind = self.0.split('[').next()?;
        let (lanes, kind) = match kind.split_at_checked(2) {
            Some(("v2", rest)) => (2, rest),
            Some(("v4", rest)) => (4, rest),
            _ => (1, kind),
        };
        let bytes = match kind.trim_start_matches(['b', 'f', 's', 'u']) {
            "8" => 1,
            "16" => 2,
            "32" | "16x2" => 4,
            "64" => 8,
            "128" => 16,
            _ => return None,
        };
        Some(lanes * bytes)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for Shape {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = || Invalid::not(text, "a PTX type", "one looks like f32, or b8[16] align 8");
        Some(Self::from_text(text)).filter(|shape| shape.size().is_some()).ok_or_else(invalid)
    }
}

text::serde_as_text!(Shape);
