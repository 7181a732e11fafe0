//! The C++ standard of a compile.

use std::fmt;
use std::str::FromStr;

use crate::util::text::{self, Invalid};

/// A C++ standard, by its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Standard(u8);

impl Standard {
    pub const CPP14: Self = Self(14);
    pub const CPP17: Self = Self(17);
    pub const CPP20: Self = Self(20);
}

impl FromStr for Standard {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_lowercase().trim_start_matches("c++").parse() {
            Ok(year @ (3 | 11 | 14 | 17 | 20 | 23 | 26)) => Ok(Self(year)),
            _ => Err(Invalid::new(
                format!("`{text}` is not a C++ standard"),
                format!("write {}, {} or {}", Self::CPP14, Self::CPP17, Self::CPP20),
            )),
        }
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c++{:02}", self.0)
    }
}

text::serde_as_text!(Standard);
