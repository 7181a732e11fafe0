//! What git and editors do to a binary file that they take for text.

use std::fmt::{self, Display};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mangling {
    LfsPointer,
    /// A byte order mark, UTF-16, or other bytes for those outside ASCII.
    Encoding,
    Crlf,
    /// Only likely: a file that was cut short by a few bytes looks the same.
    Lf,
    FinalNewline,
}

impl Mangling {
    pub fn evidence(self) -> Option<&'static str> {
        Some(match self {
            Self::LfsPointer => return None,
            Self::Encoding => "its header has a byte order mark, or bytes that were re-encoded",
            Self::Crlf => "it is longer than its header says, and each LF byte follows a CR",
            Self::Lf => "it is a little shorter than its header says, and no LF byte follows a CR",
            Self::FinalNewline => "a line end follows its last image",
        })
    }

    pub fn fix(self) -> &'static str {
        match self {
            Self::LfsPointer => "run `git lfs pull`; in CI, check out with LFS",
            Self::Crlf | Self::Lf => {
                "mark it `binary` in .gitattributes, then build it again and commit it"
            }
            Self::Encoding | Self::FinalNewline => {
                "restore it or build it again, and keep editors, commit hooks and PowerShell's `>` away from it"
            }
        }
    }
}

/// What follows the file's name in a sentence.
impl Display for Mangling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LfsPointer => "is a Git LFS pointer, not the file itself",
            Self::Encoding | Self::FinalNewline => "is device code that was saved as text",
            Self::Crlf => "is device code whose line ends git or an editor changed to CRLF",
            Self::Lf => "is cut short, or git or an editor changed its line ends to LF",
        })
    }
}
