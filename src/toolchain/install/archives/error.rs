//! Whose fault it is that a download failed.

use crate::diagnostic::Error;
use crate::util::text::Invalid;

/// Why a step failed.
#[derive(Debug)]
pub enum FetchError {
    /// The server is busy or the line broke, so another attempt may work.
    Transient(Invalid),
    /// The network, the server or its files are at fault, so another source may do better.
    Source(Invalid),
    /// This machine is at fault, or the user interrupted.
    Local(Error),
}

impl FetchError {
    pub fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Source(Invalid::new(problem, help))
    }
}

impl From<Error> for FetchError {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}
