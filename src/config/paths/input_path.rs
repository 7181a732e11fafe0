//! The path of a file that a compile read, or looked for.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::config::RelPath;
use crate::util::hash::Hash;
use crate::util::text::{self, Invalid};

/// A path from the root or from a `${VARIABLE}`, as the compiler opened it. Unlike a [`RelPath`] it keeps a `..` that
/// follows a link, because that leads to wherever the link points today.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InputPath(String);

/// Starts the made-up variable of an absolute folder.
const ABSOLUTE: &str = "absolute_";

impl InputPath {
    /// The lock holds no absolute path, so such a folder counts as an SDK, named after its hash.
    pub fn of_absolute(folder: &str) -> Self {
        Self(format!("${{{ABSOLUTE}{}}}", &Hash::of_text(folder.as_bytes()).short()[..8]))
    }

    pub fn is_in_absolute_folder(&self) -> bool {
        self.in_sdk().is_some_and(|(variable, _)| variable.starts_with(ABSOLUTE))
    }

    pub fn root() -> Self {
        Self(".".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Adds `relative` as it is. Only the disk can tell where a `..` in it leads.
    pub fn join(&self, relative: &str) -> Self {
        let parts = self.0.split('/').chain(relative.split('/'));
        let parts: Vec<&str> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.is_empty() { Self::root() } else { Self(parts.join("/")) }
    }

    /// The variable that it starts with, and what follows that.
    pub fn in_sdk(&self) -> Option<(&str, &str)> {
        let (first, rest) = self.0.split_once('/').unwrap_or((&self.0, ""));
        let variable = first.strip_prefix("${")?.strip_suffix('}')?;
        let is_a_name = !variable.is_empty()
            && variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_a_name.then_some((variable, rest))
    }

    /// The path without its last name. `None` for the root or an SDK's, and after a `..`.
    pub fn parent(&self) -> Option<Self> {
        match self.0.rsplit_once('/').unwrap_or((".", &self.0)) {
            (_, "." | "..") => None,
            (".", _) if self.in_sdk().is_some() => None,
            (parent, _) => Some(Self(parent.to_owned())),
        }
    }
}

impl From<&RelPath> for InputPath {
    fn from(path: &RelPath) -> Self {
        Self(path.to_string())
    }
}

impl FromStr for InputPath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.parse::<RelPath>().map(|_| Self::root().join(text))
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<Path> for InputPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

text::serde_as_text!(InputPath);
