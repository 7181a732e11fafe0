//! Files that must be committed, and that git would pass over.

use std::path::Path;

use crate::config::RelPath;
use crate::diagnostic::{Code, Finding};
use crate::system::Environment;
use crate::system::git::{self, Git};

/// Outside a repository, or without git, there is nothing to warn of.
pub fn ignored_by_git(environment: &Environment, root: &Path, paths: &[RelPath]) -> Vec<Finding> {
    if paths.is_empty() || git::checkout_of(root).is_none() {
        return Vec::new();
    }
    let ignored = Git::open(environment, root).and_then(|git| git.ignored(paths));
    let warning = |path| {
        Finding::about(Code::Ignored, path, "is ignored by git, so CI would never see it")
            .help("change the rule that `git check-ignore -v PATH` shows, or use `git add --force`")
            .warning()
    };
    ignored.unwrap_or_default().into_iter().map(warning).collect()
}
