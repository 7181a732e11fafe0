//! A path relative to the project's root.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use crate::diagnostic::{Code, Error, Finding};
use crate::util::text::{self, Invalid};

/// Separated by `/` on every system, with no `.`, and with `..` only at its start. The root is `.`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelPath(String);

/// Stands for the folder of a build, at the start of the path of what is made at build time.
pub const OUT: &str = "{out}";
/// Starts the made-up path of PTX that has a record, and no file.
pub const UNKEPT: &str = "{unkept}";

/// Whether `text` is absolute on any system: one configuration serves them all.
pub fn is_absolute(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

impl RelPath {
    pub fn root() -> Self {
        Self(".".to_owned())
    }

    /// The way from `root` to `path`, both canonical. There is none between two drives.
    pub fn between(root: &Path, path: &Path) -> Option<Self> {
        let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
        let up = root.components().skip(shared).map(|_| Component::ParentDir);
        let way: PathBuf = up.chain(path.components().skip(shared)).collect();
        (shared > 0).then_some(Self::root().join(way.to_str()?))
    }

    pub fn join(&self, relative: &str) -> Self {
        let mut parts: Vec<&str> = Vec::new();
        for part in self.0.split('/').chain(relative.split(['/', '\\'])) {
            match part {
                "" | "." => {}
                ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        if parts.is_empty() { Self::root() } else { Self(parts.join("/")) }
    }

    /// Joins a path that the disk gave. One that this type cannot spell is an error, since under
    /// another name the file would not be found again.
    pub fn join_found(&self, found: &Path) -> Result<Self, Error> {
        let shown = found.to_string_lossy();
        let fault = match found.to_str() {
            None => "is not UTF-8",
            Some(name) if cfg!(unix) && name.contains('\\') => "holds a backslash",
            Some(name) => return Ok(self.join(name)),
        };
        let problem = format!("has a name that {fault}, so it cannot be recorded for every system");
        Err(Finding::about(Code::Io, format_args!("{self}/{shown}"), problem)
            .help("rename it")
            .into())
    }

    pub fn parent(&self) -> Self {
        self.join("..")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn stem(&self) -> &str {
        self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem)
    }

    /// Its name from the last dot on, or all of it.
    #[cfg(feature = "cli")]
    pub fn ending(&self) -> &str {
        &self.file_name()[self.file_name().rfind('.').unwrap_or(0)..]
    }

    /// Whether it is `other`, or lies under it.
    #[cfg(feature = "cli")]
    pub fn is_at(&self, other: &Self) -> bool {
        *other == Self::root() || Path::new(self.as_str()).starts_with(other.as_str())
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.file_name()
            .rsplit_once('.')
            .is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    pub fn leaves_root(&self) -> bool {
        self.0.split('/').next() == Some("..")
    }

    /// For a path that starts with `{out}`, the rest of it.
    pub fn in_out(&self) -> Option<&str> {
        self.0.strip_prefix(OUT)?.strip_prefix('/')
    }

    pub fn is_unkept(&self) -> bool {
        self.in_out().unwrap_or(&self.0).starts_with(UNKEPT)
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        path.extend(self.0.split('/').filter(|part| *part != "."));
        path
    }
}

impl FromStr for RelPath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if is_absolute(text) {
            return Err(Invalid::new(
                format!("`{text}` is absolute, so it would hold on one machine only"),
                "write it relative to the folder of kernels.toml",
            ));
        }
        Ok(Self::root().join(text))
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

text::serde_as_text!(RelPath);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_type_a_path_is_one_path() {
        for typed in ["gpu/ptx", "./gpu/ptx/", r"gpu\ptx", "gpu//x/../ptx"] {
            assert_eq!(typed.parse::<RelPath>().unwrap().as_str(), "gpu/ptx");
        }
    }

    #[test]
    fn a_path_knows_when_it_leaves_the_root() {
        assert!("a/../../b".parse::<RelPath>().unwrap().leaves_root());
        assert!(!"..a/b".parse::<RelPath>().unwrap().leaves_root());
        assert!("/a".parse::<RelPath>().is_err() && r"C:\a".parse::<RelPath>().is_err());
    }

    #[test]
    fn the_way_between_folders_may_go_up() {
        let way = RelPath::between(Path::new("/a/b"), Path::new("/a/c/d.h"));
        assert_eq!(way.unwrap().as_str(), "../c/d.h");
    }
}
