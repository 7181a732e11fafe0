//! What `init` came across and could not look into.

use std::fs::File;
use std::path::Path;

use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Code, Finding};

fn skipped(root: &Path, path: &Path, why: impl Into<String>, help: &str) -> Finding {
    let inside = path.strip_prefix(root).ok().filter(|inside| !inside.as_os_str().is_empty());
    Finding::about(Code::Skipped, inside.unwrap_or(path).display(), "was not looked at")
        .detail(why)
        .help(format!("if kernels or PTX are there, {help}, then run `ptxbuild init --force`"))
        .warning()
}

/// The finding about what stopped the walk of a folder.
pub fn unreadable(root: &Path, mut error: &ignore::Error) -> Finding {
    let mut place = root;
    loop {
        match error {
            ignore::Error::WithPath { path, err } => (place, error) = (path, err),
            ignore::Error::WithDepth { err, .. } => error = err,
            _ => break,
        }
    }
    let cause = error.io_error().map_or(error.to_string(), |cause| cause.kind().to_string());
    skipped(root, place, format!("it cannot be read: {cause}"), "make it readable")
}

/// Warns of a link to a folder outside the project, into which `rebuild` should not write unasked.
pub fn linked_folder(root: &Path, link: &Path) -> Option<Finding> {
    let is_inside = dunce::canonicalize(link).ok()?.starts_with(dunce::canonicalize(root).ok()?);
    let why = "it is a link to a folder outside the project";
    (!is_inside).then(|| skipped(root, link, why, "move them into the project"))
}

/// Warns of a source or a file of device code that cannot be opened, or whose name kernels.toml cannot hold.
pub fn unusable_file(root: &Path, path: &Path) -> Option<Finding> {
    let extension = path.extension()?.to_ascii_lowercase();
    if extension != "cu" && FileKind::CODE.iter().all(|(ending, _)| extension != *ending) {
        return None;
    }
    if RelPath::root().join_found(path.strip_prefix(root).ok()?).is_err() {
        let why = "its path is not UTF-8, or holds a backslash";
        return Some(skipped(root, path, why, "rename it"));
    }
    // Opening a pipe would wait for ever.
    let opened =
        path.metadata().and_then(|found| found.is_file().then(|| File::open(path)).transpose());
    let cause = opened.err()?;
    Some(skipped(root, path, format!("it cannot be read: {cause}"), "make it readable"))
}
