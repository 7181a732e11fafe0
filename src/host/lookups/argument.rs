//! Tells an argument that is one string literal from one that is computed.
//!
//! Only forms that are known to keep the text pass, so what is in doubt raises no alarm.

use crate::util::tokens::Literal;
use crate::util::tokens::Token::{self, Mark, Word};

/// The ends of the paths of functions that give their string another type. `::` is written as `.`.
const CONVERSIONS: [&str; 22] = [
    "CString",
    "CString.new",
    "CStr.from_bytes_with_nul",
    "CStr.from_bytes_with_nul_unchecked",
    "cstr",
    "c_str",
    "String",
    "String.from",
    "Cow.from",
    "Cow.Borrowed",
    "string",
    "string_view",
    "str",
    "str.encode",
    "c_char_p",
    "create_string_buffer",
    "toStringz",
    "GetBytes",
    "StringToHGlobalAnsi",
    "StringToCoTaskMemUTF8",
    "BytePointer",
    "allocateFrom",
];
/// Methods and properties that do the same. Their arguments, such as an encoding, do not matter.
const METHODS: [&str; 24] = [
    "as_ptr",
    "as_ref",
    "as_str",
    "as_c_str",
    "as_bytes",
    "cast",
    "into",
    "into_raw",
    "to_owned",
    "to_string",
    "to_str",
    "unwrap",
    "expect",
    "c_str",
    "data",
    "encode",
    "getBytes",
    "AsSpan",
    "ToArray",
    "ToString",
    "toStringz",
    "cstr",
    "cstring",
    "ptr",
];
/// `"a"u8` in C#, `"a"sv` in C++.
const SUFFIXES: [&str; 4] = ["u8", "U8", "s", "sv"];

type Rest<'t, 'a> = &'t [Token<'a>];

/// The literal that the argument at the start of `tokens` consists of.
pub fn whole_literal<'a>(tokens: &[Token<'a>]) -> Option<Literal<'a>> {
    let unlabelled = match tokens {
        [Word(_), Mark(b':'), Mark(b':'), ..] => tokens,
        [Word(_), Mark(b':'), Mark(b'='), rest @ ..] => rest,
        [Word(_), Mark(b':' | b'='), rest @ ..] => rest,
        _ => tokens,
    };
    let (literal, rest) = value(unlabelled)?;
    matches!(rest, [Mark(b',' | b')'), ..]).then_some(literal)
}

fn value<'t, 'a>(tokens: Rest<'t, 'a>) -> Option<(Literal<'a>, Rest<'t, 'a>)> {
    let (literal, mut rest) = match tokens {
        [Token::Literal(literal), rest @ ..] => (*literal, rest),
        [Mark(b'&' | b'*') | Word(b"new"), rest @ ..] => value(rest)?,
        [Mark(b'('), inside @ ..] => match after_type(inside) {
            [Mark(b')'), cast @ ..] => value(cast)?,
            _ => bracketed(inside)?,
        },
        _ => bracketed(after_conversion(tokens)?)?,
    };
    while let Some(shorter) = after_suffix(rest) {
        rest = shorter;
    }
    Some((literal, rest))
}

/// A value, and the bracket that closes it.
fn bracketed<'t, 'a>(inside: Rest<'t, 'a>) -> Option<(Literal<'a>, Rest<'t, 'a>)> {
    let (literal, rest) = value(inside)?;
    let rest = rest.strip_prefix(&[Mark(b',')]).unwrap_or(rest);
    Some((literal, rest.strip_prefix(&[Mark(b')')])?))
}

/// What follows `std::ffi::CString::new(`.
fn after_conversion<'t, 'a>(tokens: Rest<'t, 'a>) -> Option<Rest<'t, 'a>> {
    let length = tokens.iter().position(|it| !matches!(it, Word(_) | Mark(b'.' | b':' | b'!')))?;
    let (path, [Mark(b'('), rest @ ..]) = tokens.split_at(length) else { return None };
    let ends_path = |known: &&str| {
        let mut words = path.iter().rev().filter(|token| matches!(token, Word(_)));
        known.rsplit('.').all(|part| words.next() == Some(&Word(part.as_bytes())))
    };
    // `a or str("b")` is no path.
    let is_path = !path.windows(2).any(|pair| matches!(pair, [Word(_), Word(_)]));
    (is_path && CONVERSIONS.iter().any(ends_path)).then_some(rest)
}

fn after_suffix<'t, 'a>(tokens: Rest<'t, 'a>) -> Option<Rest<'t, 'a>> {
    let is_among = |known: &[&str], word: &[u8]| known.iter().any(|it| it.as_bytes() == word);
    match tokens {
        [Mark(b'?' | b'!'), rest @ ..] => Some(rest),
        [Word(b"as"), rest @ ..] => Some(after_type(rest)),
        [Word(suffix), rest @ ..] if is_among(&SUFFIXES, suffix) => Some(rest),
        [Mark(b'.'), Word(method), rest @ ..] if is_among(&METHODS, method) => {
            match after_generics(rest) {
                [Mark(b'('), inside @ ..] => after_closing(inside, b'(', b')'),
                rest => Some(rest),
            }
        }
        _ => None,
    }
}

/// What follows `const char *` or `*const ffi::c_char`.
fn after_type<'t, 'a>(mut tokens: Rest<'t, 'a>) -> Rest<'t, 'a> {
    while let [Word(_) | Mark(b'*' | b'&' | b':'), rest @ ..] = tokens {
        tokens = rest;
    }
    tokens
}

/// What follows `<T>`, `::<T>` or `[T]`, or all of `tokens` if they start with none of these.
pub fn after_generics<'t, 'a>(tokens: Rest<'t, 'a>) -> Rest<'t, 'a> {
    let rest = match tokens {
        [Mark(b':'), Mark(b':'), Mark(b'<'), inside @ ..] => after_closing(inside, b'<', b'>'),
        [Mark(b'<'), inside @ ..] => after_closing(inside, b'<', b'>'),
        [Mark(b'['), inside @ ..] => after_closing(inside, b'[', b']'),
        _ => None,
    };
    rest.unwrap_or(tokens)
}

/// What follows the end of a bracket that is open already.
fn after_closing<'t, 'a>(inside: Rest<'t, 'a>, open: u8, close: u8) -> Option<Rest<'t, 'a>> {
    let mut depth = 1;
    let end = inside.iter().position(|token| {
        depth += i32::from(*token == Mark(open)) - i32::from(*token == Mark(close));
        depth == 0
    })?;
    Some(&inside[end + 1..])
}
