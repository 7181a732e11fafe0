//! Where a write to a path of the project really goes.

use std::path::PathBuf;

use crate::config::{RelPath, Roots};
use crate::diagnostic::{Code, Finding, Result};

/// `path`, or the file that it links to, so that the link survives the write.
///
/// It never leaves the root, and never is another kind of file than `path` says.
pub fn destination(roots: &Roots, path: &RelPath) -> Result<PathBuf> {
    let refusal = |problem: &str, detail: String| {
        let help = "replace the link with a folder or a file, or change `output`";
        Err(Finding::about(Code::InvalidConfig, path, problem).detail(detail).help(help).into())
    };
    let (root, full) = (roots.split(path).0, roots.place(path));
    let existing = full.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(root);
    let real = dunce::canonicalize(existing).ok();
    let Some(real) = real.filter(|real| real.starts_with(root) && !path.leaves_root()) else {
        return refusal(
            "is reached through a link that leads outside the project, or nowhere",
            format!("the link is at or above {}", existing.display()),
        );
    };
    if !full.is_symlink() {
        return Ok(full);
    }
    if !real.extension().zip(full.extension()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)) {
        return refusal(
            "is a link to another kind of file",
            format!("it leads to {}", real.display()),
        );
    }
    Ok(real)
}
