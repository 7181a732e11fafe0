//! A folder of the `include` key.

use std::path::Path;

use super::{InputPath, OUT, RelPath, paths, shell};
use crate::util::text::Invalid;

/// A header folder in `{out}` counts as an SDK's, which keeps that folder's place out of records and bytes.
pub const OUT_VARIABLE: &str = "_out";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Include {
    Relative(RelPath),
    /// `${VARIABLE}/rest`: somewhere else on each machine, and on some nowhere.
    Sdk(InputPath),
    /// Its headers are hashed on the machines that have it.
    Absolute(String),
}

impl Include {
    pub fn parse(text: &str, root: &Path) -> Result<Self, Invalid> {
        Self::check(text)?;
        if let Some(rest) = text.strip_prefix(OUT) {
            return Self::parse(&format!("${{{OUT_VARIABLE}}}{rest}"), root);
        }
        let spelled = InputPath::root().join(&text.replace('\\', "/"));
        if !paths::is_absolute(text) {
            return if spelled.in_sdk().is_some() {
                Ok(Self::Sdk(spelled))
            } else {
                text.parse().map(Self::Relative)
            };
        }
        let inside = RelPath::between(root, Path::new(text)).filter(|folder| !folder.leaves_root());
        Ok(inside.map_or_else(|| Self::Absolute(text.to_owned()), Self::Relative))
    }

    /// Refuses what nvcc would hand to a shell.
    pub fn check(text: &str) -> Result<(), Invalid> {
        let text = text.replace('\\', "/");
        let spelled = InputPath::root().join(&text);
        let in_sdk = spelled.in_sdk().filter(|_| !paths::is_absolute(&text));
        let rest = in_sdk.map_or(&*text, |(_, rest)| rest);
        if rest.contains('$') || (rest.starts_with('%') && rest.matches('%').count() > 1) {
            return Err(Invalid::new(
                format!("`{text}` holds a `$` or `%` that is not a variable at its start"),
                "write it as \"${SDK_ROOT}/include\"; nvcc would hand any other `$` to a shell",
            ));
        }
        shell::check_path(rest)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Relative(folder) => folder.as_str(),
            Self::Sdk(folder) => folder.as_str(),
            Self::Absolute(folder) => folder,
        }
    }

    pub fn variable(&self) -> Option<&str> {
        let Self::Sdk(folder) = self else { return None };
        folder.in_sdk().map(|(variable, _)| variable)
    }
}
