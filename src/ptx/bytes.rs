//! Bytes that make the driver refuse a file whose text is fine.

use std::fmt;

use crate::util::text::{self, Encoding};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unloadable {
    ByteOrderMark,
    Utf16,
    NonAscii { line: usize },
    Nul { line: usize },
}

impl Unloadable {
    pub fn find(bytes: &[u8]) -> Option<Self> {
        match Encoding::of(bytes) {
            Encoding::Utf8WithMark => return Some(Self::ByteOrderMark),
            Encoding::Utf16 { .. } => return Some(Self::Utf16),
            Encoding::Plain => {}
        }
        if !bytes.is_ascii() {
            let at = bytes.iter().position(|byte| !byte.is_ascii())?;
            return Some(Self::NonAscii { line: text::line_at(bytes, at) });
        }
        // The driver takes PTX as a C string, and would silently stop here.
        let nul = memchr::memchr(0, bytes)?;
        let hides_text = bytes[nul..].iter().any(|&byte| byte != 0 && !byte.is_ascii_whitespace());
        hides_text.then(|| Self::Nul { line: text::line_at(bytes, nul) })
    }

    pub fn line(self) -> usize {
        match self {
            Self::ByteOrderMark | Self::Utf16 => 1,
            Self::NonAscii { line } | Self::Nul { line } => line,
        }
    }
}

/// Completes "the file ...".
impl fmt::Display for Unloadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let refused = "which the driver refuses";
        match self {
            Self::ByteOrderMark => write!(f, "begins with a byte order mark, {refused}"),
            Self::Utf16 => write!(f, "is saved as UTF-16, {refused}"),
            Self::NonAscii { line } => {
                write!(f, "has a non-ASCII character on line {line}, {refused} even in a comment")
            }
            Self::Nul { line } => {
                write!(f, "has a NUL byte on line {line}, where the driver stops reading")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_bad_byte_is_found() {
        assert_eq!(Unloadable::find(b"\xEF\xBB\xBF.version"), Some(Unloadable::ByteOrderMark));
        assert_eq!(Unloadable::find(b"\xFF\xFE.\0v\0"), Some(Unloadable::Utf16));
        assert_eq!(Unloadable::find("\n// é".as_bytes()), Some(Unloadable::NonAscii { line: 2 }));
        assert_eq!(Unloadable::find(b"ab\0b"), Some(Unloadable::Nul { line: 1 }));
    }

    #[test]
    fn crlf_and_a_final_nul_load() {
        assert_eq!(Unloadable::find(b".version 8.7\r\n\0"), None);
    }
}
