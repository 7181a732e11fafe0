//! Walking folders. One that cannot be read is an error, never an empty one.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files;

#[derive(Debug)]
pub struct UnreadableFolder {
    pub path: PathBuf,
    pub cause: io::Error,
}

type Result<T> = std::result::Result<T, UnreadableFolder>;

/// All that lies below `folder`, by name.
pub fn below(folder: &Path) -> WalkDir {
    WalkDir::new(folder).min_depth(1).sort_by_file_name()
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// What to do with a folder that a link leads to a second time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    /// A file is found once, under its own name if it can be. No web of links costs more than its files.
    Skip,
    /// Enter it once under each of its names, for a caller to whom they matter.
    OncePerName,
    /// Keeping repeats is safe only where `enter` bounds the depth.
    Keep,
}

pub fn is_ptx(path: &Path) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case("ptx"))
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// Whether a link to a folder was met. If not, no file can be listed twice.
    pub has_links: bool,
}

/// All but folders, in `folder` and in the folders that `enter` allows, as paths that start there.
/// Links to folders are followed.
pub fn files(
    folder: &Path,
    repeats: Repeats,
    enter: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    Ok(listing(folder, repeats, enter)?.files)
}

/// Lists what [`files`] lists, with what the walk saw of links.
pub fn listing(folder: &Path, repeats: Repeats, enter: impl Fn(&Path) -> bool) -> Result<Listing> {
    let start = match dunce::canonicalize(folder) {
        Ok(start) if start.is_dir() => start,
        Err(cause) if !files::is_absence(&cause) => {
            return Err(UnreadableFolder { path: folder.to_owned(), cause });
        }
        _ => return Ok(Listing::default()),
    };
    let inside = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    let mut seen = HashSet::new();
    let (mut found, mut tops) = (Vec::new(), VecDeque::from([folder.to_owned()]));
    let mut has_links = false;
    while let Some(top) = tops.pop_front() {
        // Below a top the walk follows no link, so only the top needs resolving.
        let real_top = dunce::canonicalize(&top).ok();
        let real = |path: &Path| Some(real_top.as_ref()?.join(path.strip_prefix(&top).ok()?));
        let mut is_new = |path: &Path| {
            let name = if repeats == Repeats::OncePerName { path.file_name() } else { None };
            let is_unseen = |real: PathBuf| {
                !start.starts_with(&real) && seen.insert((real, name.map(ToOwned::to_owned)))
            };
            repeats == Repeats::Keep || real(path).is_none_or(is_unseen)
        };
        if top != folder && !is_new(&top) {
            continue;
        }
        let entries = below(&top).into_iter().filter_entry(|entry| {
            !entry.file_type().is_dir() || (enter(&inside(entry.path())) && is_new(entry.path()))
        });
        for entry in entries {
            let entry = entry.map_err(|error| UnreadableFolder {
                path: error.path().unwrap_or(&top).to_owned(),
                cause: error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into()),
            })?;
            let path = inside(entry.path());
            if !entry.path_is_symlink() {
                found.extend((!entry.file_type().is_dir()).then_some(path));
                continue;
            }
            match entry.path().metadata() {
                Ok(target) if target.is_dir() => {
                    if enter(&path) {
                        has_links = true;
                        tops.push_back(entry.into_path());
                    }
                }
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied && enter(&path) => {
                    return Err(UnreadableFolder { path: entry.into_path(), cause });
                }
                // A link that leads nowhere is listed, so that whoever wants it names it.
                _ => found.push(path),
            }
        }
    }
    found.sort();
    Ok(Listing { files: found, has_links })
}

/// The `.ptx` files among [`files`]. Hidden folders are skipped.
pub fn ptx_files(folder: &Path, enter: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = files(folder, Repeats::Skip, |below| !is_hidden(below) && enter(below))?;
    found.retain(|path| is_ptx(path));
    Ok(found)
}
