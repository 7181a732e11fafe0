//! The files that the command line names, with folders walked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, IoContext, Result};
use crate::util::walk::{self, Repeats};
use crate::util::{files, text};

pub struct Input {
    pub path: PathBuf,
    /// The path as it was given, or below the folder as that was given.
    pub shown: String,
    /// False for what was found in a folder.
    pub is_named: bool,
}

impl Input {
    /// How to show `path`, which lies in this folder.
    fn show(&self, path: &Path) -> String {
        let inside =
            path.strip_prefix(&self.path).unwrap_or(path).iter().map(|name| name.to_string_lossy());
        match self.shown.trim_end_matches(['/', '\\']) {
            "." => text::join(inside, "/"),
            top => text::join([top.into()].into_iter().chain(inside), "/"),
        }
    }
}

/// Every regular file below a folder, and every link that leads nowhere, by name. A library and
/// its links count once.
pub fn below(folder: &Input) -> Result<Vec<Input>> {
    let found = walk::files(&folder.path, Repeats::Skip, |below| !below.ends_with(".git"))
        .map_err(|fault| Error::io("list", folder.show(&fault.path).as_ref(), &fault.cause))?;
    let mut paths: Vec<PathBuf> = found.iter().map(|path| folder.path.join(path)).collect();
    paths.sort_by_cached_key(|path| path.is_symlink());
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let shown = folder.show(&path);
        let is_wanted = match dunce::canonicalize(&path) {
            Ok(real) => real.is_file() && seen.insert(real),
            Err(cause) if path.is_symlink() || files::is_absence(&cause) => true,
            Err(cause) => return Err(cause).cannot("read", shown),
        };
        if is_wanted {
            inputs.push(Input { path, shown, is_named: false });
        }
    }
    inputs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(inputs)
}
