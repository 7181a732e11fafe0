//! A C++ type, and its spelling in the lock and in messages.

use std::fmt;
use std::str::FromStr;

use super::DEEPEST;
use crate::util::text::{self, Invalid};

/// Written as in C++, but always from left to right: `float[3]*` points to an array.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    /// A reference too. A pointer to a function points to `Void`.
    Pointer(Box<Type>),
    Array(Box<Type>, u64),
    /// A struct, union or enum, by its own identifier. A second of that name is `Name#2`.
    Named(String),
}

/// There is no `long`: Linux and Windows give `size_t` and `int64_t` one size under two names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    I128,
    U128,
    Half,
    BFloat16,
    F32,
    F64,
}

/// Each scalar with its name and size, in the order of the enum.
const SCALARS: [(Scalar, &str, u64); 16] = [
    (Scalar::Bool, "bool", 1),
    (Scalar::Char, "char", 1),
    (Scalar::I8, "signed char", 1),
    (Scalar::U8, "unsigned char", 1),
    (Scalar::I16, "short", 2),
    (Scalar::U16, "unsigned short", 2),
    (Scalar::I32, "int", 4),
    (Scalar::U32, "unsigned int", 4),
    (Scalar::I64, "long long", 8),
    (Scalar::U64, "unsigned long long", 8),
    (Scalar::I128, "__int128", 16),
    (Scalar::U128, "unsigned __int128", 16),
    (Scalar::Half, "__half", 2),
    (Scalar::BFloat16, "__nv_bfloat16", 2),
    (Scalar::F32, "float", 4),
    (Scalar::F64, "double", 8),
];

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        SCALARS.iter().find(|(_, own, _)| *own == name).map(|(scalar, ..)| *scalar)
    }

    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn size(self) -> u64 {
        SCALARS[self as usize].2
    }
}

impl Type {
    pub fn bytes(size: u64) -> Self {
        Self::Array(Box::new(Self::Scalar(Scalar::U8)), size)
    }

    /// The name that remains without pointers and arrays.
    pub fn innermost_name(&self) -> Option<&str> {
        match self {
            Self::Void | Self::Scalar(_) => None,
            Self::Pointer(inner) | Self::Array(inner, _) => inner.innermost_name(),
            Self::Named(name) => Some(name),
        }
    }

    /// What an array, or an array of arrays, is made of; or the type itself.
    pub fn without_arrays(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.without_arrays(),
            other => other,
        }
    }

    fn parse(text: &str, room: usize) -> Option<Self> {
        let mut room = room.checked_sub(1)?;
        if let Some(target) = text.strip_suffix('*') {
            return Some(Self::Pointer(Box::new(Self::parse(target, room)?)));
        }
        let (mut element, mut lengths) = (text, Vec::new());
        while let Some((rest, length)) =
            element.strip_suffix(']').and_then(|rest| rest.rsplit_once('['))
            && let Ok(length) = length.parse()
        {
            room = room.checked_sub(1)?;
            lengths.push(length);
            element = rest;
        }
        if !lengths.is_empty() {
            let array = |element, length| Self::Array(Box::new(element), length);
            return Some(lengths.into_iter().fold(Self::parse(element, room + 1)?, array));
        }
        match text {
            "" => None,
            "void" => Some(Self::Void),
            _ => Some(Scalar::named(text).map_or_else(|| Self::Named(text.into()), Self::Scalar)),
        }
    }
}

/// `text` without each `#2`. Those numbers follow the order of first use, so a new entry can shift them.
pub fn without_numbers(text: &str) -> String {
    let (first, rest) = text.split_once('#').unwrap_or((text, ""));
    let rest = rest.split('#').map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    [first].into_iter().chain(rest).collect()
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Pointer(target) => write!(f, "{target}*"),
            Self::Named(name) => f.write_str(name),
            Self::Array(..) => {
                self.without_arrays().fmt(f)?;
                let mut array = self;
                while let Self::Array(element, length) = array {
                    write!(f, "[{length}]")?;
                    array = element;
                }
                Ok(())
            }
        }
    }
}

impl FromStr for Type {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = || Invalid::not(text, "a type", "one looks like float* or int[4]");
        Self::parse(text, DEEPEST).ok_or_else(invalid)
    }
}

text::serde_as_text!(Type);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_reads_back_as_it_was_written() {
        let names = SCALARS.map(|(_, name, _)| name);
        let derived = ["void**", "float[4][2]", "float[3]*[2]", "ns::Row<int*, 3>[0]"];
        for text in names.into_iter().chain(derived) {
            assert_eq!(text.parse::<Type>().unwrap().to_string(), text);
        }
        assert!(matches!("float[4][2]".parse(), Ok(Type::Array(_, 4))));
        assert!(format!("int{}", "*".repeat(DEEPEST)).parse::<Type>().is_err());
    }
}
