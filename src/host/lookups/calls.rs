//! Finds the calls in one file that name an entry.

use memchr::memmem::Finder;

use super::argument::{after_generics, whole_literal};
use crate::util::syntax::Syntax;
use crate::util::text;
use crate::util::tokens::Token::{self, Mark, Word};
use crate::util::tokens::{Literal, Tokens};

/// A call is read this far, which keeps the cost linear however calls nest.
const MOST_TOKENS: usize = 128;
/// After these, a function's name starts its definition, where a string is a default value.
const DEFINERS: [&[u8]; 3] = [b"def", b"function", b"proc"];
/// How a program ends a name for C.
const TERMINATORS: [&str; 4] = ["\\0", "\\000", "\\x00", "\\u0000"];

/// A call that asks for an entry by name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lookup {
    pub function: String,
    pub entry: String,
    /// The line that the string is on.
    pub line: usize,
}

/// The functions whose calls are looked for.
pub struct Functions<'a> {
    names: Vec<&'a str>,
    finders: Vec<Finder<'a>>,
}

impl<'a> Functions<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        // The search for `GetFunction` also finds `TryGetFunction`.
        let is_covered = |name: &str| names.iter().any(|it| *it != name && name.contains(it));
        let finders = names.iter().filter(|name| !is_covered(name)).map(|name| Finder::new(*name));
        Self { finders: finders.collect(), names }
    }

    /// Most files mention none of them, and are never split into tokens.
    pub fn lookups(&self, code: &[u8], syntax: &Syntax) -> Vec<Lookup> {
        let last = self.finders.iter().filter_map(|finder| finder.find_iter(code).last()).max();
        let is_wanted = |word: &[u8]| self.names.iter().any(|name| name.as_bytes() == word);
        last.map_or_else(Vec::new, |last| lookups_until(last, code, syntax, is_wanted))
    }
}

/// The lookups through any function whose name `is_wanted`, in the order of their strings.
/// No such name starts after the offset `last`.
pub fn lookups_until(
    last: usize,
    code: &[u8],
    syntax: &Syntax,
    is_wanted: impl Fn(&[u8]) -> bool,
) -> Vec<Lookup> {
    let mut tokens = Tokens::new(code, syntax);
    let (mut found, mut is_definition) = (Vec::new(), false);
    while tokens.offset() <= last
        && let Some(token) = tokens.next()
    {
        if let Word(function) = token
            && !is_definition
            && is_wanted(function)
        {
            let following: Vec<Token> = tokens.clone().take(MOST_TOKENS).collect();
            found.extend(first_literal(&following).map(|literal| (function, literal)));
        }
        is_definition = matches!(token, Word(word) if DEFINERS.contains(&word));
    }
    found.sort_by_key(|(_, literal)| literal.offset);

    let (mut line, mut counted) = (1, 0);
    let lookups = found.into_iter().filter_map(|(function, literal)| {
        line += text::line_at(&code[counted..], literal.offset - counted) - 1;
        counted = literal.offset;
        let function = String::from_utf8_lossy(function).into_owned();
        Some(Lookup { function, entry: entry_name(literal)?, line })
    });
    lookups.collect()
}

/// The first string among a call's arguments, if it is a whole one. `tokens` follow the function's name.
fn first_literal<'a>(tokens: &[Token<'a>]) -> Option<Literal<'a>> {
    let ([Mark(b'('), arguments @ ..] | [Mark(b'!'), Mark(b'('), arguments @ ..]) =
        after_generics(tokens)
    else {
        return None;
    };
    let (mut start, mut depth) = (0, 0_usize);
    for (index, token) in arguments.iter().enumerate() {
        match token {
            Token::Literal(_) => return whole_literal(&arguments[start..]),
            Mark(b',') if depth == 0 => start = index + 1,
            Mark(b'(' | b'[' | b'{') => depth += 1,
            Mark(b')' | b']' | b'}') => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// `None` if the string is not what it looks like: it has an escape, or it may be interpolated.
fn entry_name(literal: Literal) -> Option<String> {
    let typed = String::from_utf8_lossy(literal.content);
    let name = TERMINATORS.iter().find_map(|end| typed.strip_suffix(end)).unwrap_or(&typed);
    (!name.is_empty() && !name.contains(['\\', '{', '$', '\n'])).then(|| name.to_owned())
}
