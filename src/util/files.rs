//! Reading files that may be absent, huge, or not files at all.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The most that ptxbuild reads of one kind of file.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    mebibytes: u64,
}

impl Limit {
    pub const CONFIG: Self = Self { mebibytes: 1 };
    pub const LOCK: Self = Self { mebibytes: 64 };
    pub const SOURCE: Self = Self { mebibytes: 256 };
    pub const PTX: Self = Self { mebibytes: 256 };
    pub const BINARY: Self = Self { mebibytes: 1024 };

    pub const fn bytes(self) -> u64 {
        self.mebibytes << 20
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB", self.mebibytes)
    }
}

/// Reads a whole regular file. A pipe or a device is refused, because it might never end.
pub fn read(path: &Path, limit: Limit) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
    }
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit.bytes() {
        let problem = format!("it is larger than the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    // One spare byte lets the read that finds the end do so without growing the buffer.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit.bytes()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Like [`read`], but an absent file is `None`.
pub fn read_if_present(path: &Path, limit: Limit) -> io::Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Whether `path` leads to a regular file. Not being allowed to know is an error.
pub fn is_file(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
        found => Ok(found.is_ok_and(|found| found.is_file())),
    }
}

/// A folder's entries by name, and none if it cannot be listed: only for searches that may come
/// back empty. What decides a verdict goes through `walk`.
pub fn list(folder: &Path) -> Vec<fs::DirEntry> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    entries
}

/// The path without links, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let through =
        |known: &Path| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}
