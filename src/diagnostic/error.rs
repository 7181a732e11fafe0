//! The error that stops a command: exit code 2.

use std::path::Path;
use std::{fmt, io};

use super::{Code, Finding, plain};
use crate::util::text::Invalid;
use crate::util::walk::UnreadableFolder;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// ptxbuild could not do its job: bad configuration, no toolkit, or failed I/O.
///
/// Its `Display` gives the cause, the place and the fix.
#[derive(Clone)]
pub struct Error(Box<Finding>);

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Finding::statement(code, message).help(help).into()
    }

    /// A mistake on the command line.
    #[cfg(feature = "cli")]
    pub(crate) fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(Code::Usage, message, help)
    }

    /// `action` completes "cannot ...": `read`, `write`, `create`.
    pub(crate) fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind as Kind;
        let help = match cause.kind() {
            Kind::NotFound => "check the path",
            Kind::PermissionDenied | Kind::ReadOnlyFilesystem => {
                "check its permissions, and that no other program holds it open"
            }
            Kind::StorageFull | Kind::QuotaExceeded => {
                "free some space, then run the command again"
            }
            Kind::IsADirectory | Kind::NotADirectory => "move what stands in the way of this path",
            _ => "remove the cause, then run the command again",
        };
        let message = format!("cannot {action} {}: {cause}", path.display());
        Finding::statement(Code::Io, message).at(path.display()).help(help).into()
    }

    pub(crate) fn finding(&self) -> &Finding {
        &self.0
    }
}

/// A mistake on the command line.
#[cfg(feature = "build")]
pub fn usage_error(invalid: Invalid) -> Error {
    Error::new(Code::Usage, invalid.problem, invalid.help)
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self(Box::new(finding))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(plain::findings(std::slice::from_ref(&self.0)).trim_end())
    }
}

// `unwrap` and `main` print `Debug`, and their reader needs the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Adds the action and the path to an I/O error.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::io(action, path.as_ref(), &cause))
    }
}

impl From<UnreadableFolder> for Error {
    fn from(folder: UnreadableFolder) -> Self {
        Self::io("list", &folder.path, &folder.cause)
    }
}
