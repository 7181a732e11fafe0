//! The folder that archives are unpacked into. Nothing is written, or points, outside it.
//!
//! A name has only plain parts, nothing is written through a link, and a link climbs only through
//! the real folders above it. So no order of entries, and no later archive, finds a way out.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, IoContext};

/// Why an entry was not written.
#[derive(Debug)]
pub enum UnpackError {
    /// It would leave the folder.
    Outside,
    /// The archive cannot be read.
    Damaged(io::Error),
    Local(Error),
}

impl From<Error> for UnpackError {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

pub fn damaged(cause: impl Into<io::Error>) -> UnpackError {
    UnpackError::Damaged(cause.into())
}

pub struct Destination<'a> {
    pub root: &'a Path,
    pub component: &'a str,
}

fn parts(name: &str) -> Result<Vec<&str>, UnpackError> {
    if name.starts_with(['/', '\\']) || name.contains([':', '\0']) {
        return Err(UnpackError::Outside);
    }
    Ok(name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect())
}

/// Windows drops the dots and spaces that end a name, so `.. ` climbs too.
fn climbs(part: &&str) -> bool {
    part.trim_end_matches(['.', ' ']).is_empty()
}

impl Destination<'_> {
    /// Where an entry goes, with the folders above it made. The archive's own folder is dropped.
    fn place(&self, name: &str) -> Result<PathBuf, UnpackError> {
        let parts = parts(name)?;
        if parts.iter().any(climbs) {
            return Err(UnpackError::Outside);
        }
        fs::create_dir_all(self.root).cannot("create", self.root)?;
        let mut path = self.root.to_owned();
        match parts[..] {
            [] => {}
            // Every component has one, and they differ.
            [_, "LICENSE"] => path.push(format!("LICENSE-{}", self.component)),
            [_, ref below @ ..] => {
                for part in below {
                    enter(&path)?;
                    path.push(part);
                }
            }
        }
        Ok(path)
    }

    /// Like [`Self::place`], with what an earlier entry left there removed.
    fn vacant_place(&self, name: &str) -> Result<PathBuf, UnpackError> {
        let path = self.place(name)?;
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Err(damaged(io::Error::other("a file stands in a folder's place")));
        }
        let _ = fs::remove_file(&path);
        Ok(path)
    }

    pub fn folder(&self, name: &str) -> Result<(), UnpackError> {
        enter(&self.place(name)?)
    }

    /// A new, empty file. Of `mode`, only whether it is a program counts.
    pub fn file(&self, name: &str, mode: u32) -> Result<(File, PathBuf), UnpackError> {
        let path = self.vacant_place(name)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o666 | (mode & 0o111));
        #[cfg(not(unix))]
        let _ = mode;
        Ok((options.write(true).create_new(true).open(&path).cannot("create", &path)?, path))
    }

    /// A second name for the earlier entry `original`.
    pub fn copy(&self, name: &str, original: &str) -> Result<(), UnpackError> {
        let (original, path) = (self.place(original)?, self.vacant_place(name)?);
        Ok(fs::copy(original, &path).map(drop).cannot("create", &path)?)
    }

    pub fn link(&self, name: &str, destination: &str) -> Result<(), UnpackError> {
        let (path, way) = (self.vacant_place(name)?, parts(destination)?);
        let folders_above = path.iter().count() - self.root.iter().count() - 1;
        let up = way.iter().take_while(|part| **part == "..").count();
        if up > folders_above || way[up..].iter().any(climbs) {
            return Err(UnpackError::Outside);
        }
        let way: PathBuf = ["."].iter().chain(&way).collect();
        #[cfg(unix)]
        let made = std::os::unix::fs::symlink(way, &path);
        #[cfg(windows)]
        let made = std::os::windows::fs::symlink_file(way, &path);
        Ok(made.cannot("create", &path)?)
    }
}

/// Makes sure that `path` is a real folder.
fn enter(path: &Path) -> Result<(), UnpackError> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(()),
        Ok(metadata) if metadata.is_symlink() => Err(UnpackError::Outside),
        _ => Ok(fs::create_dir(path).cannot("create", path)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused<T>(result: Result<T, UnpackError>) -> bool {
        matches!(result, Err(UnpackError::Outside))
    }

    #[test]
    fn no_spelling_of_a_name_leaves_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let target = Destination { root: &folder.path().join("toolkit"), component: "c" };
        for name in ["../x", "top/../../x", "top\\..\\..\\x", "/x", "\\x", "C:x", "top/.. /x"] {
            assert!(is_refused(target.file(name, 0)), "{name}");
            assert!(is_refused(target.copy("top/x", name)), "{name}");
        }
        target.file("./top\\bin/x", 0).unwrap();
        assert!(target.root.join("bin/x").is_file());
    }

    #[cfg(unix)]
    #[test]
    fn a_link_neither_points_outside_nor_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let target = Destination { root: folder.path(), component: "c" };
        target.link("top/lib/up", "..").unwrap();
        for destination in ["../..", "/x", "up/..", "../lib/up/../x"] {
            assert!(is_refused(target.link("top/lib/link", destination)), "{destination}");
        }
        assert!(is_refused(target.link("top/lib/up/link", "..")));
        assert!(is_refused(target.file("top/lib/up/x", 0)));
    }
}
