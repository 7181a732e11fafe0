//! The ways to name versions in git: `--base REV`, `A..B`, `A...B` and `REV:PATH`.

use std::path::Path;

use crate::config::RelPath;
use crate::config::paths::is_absolute;
use crate::diagnostic::{Error, Result};
use crate::system::Environment;
use crate::system::git::{Git, Tree};

/// Two sides of a whole tree.
pub struct Span {
    /// As they were typed.
    pub names: [String; 2],
    pub old: Tree,
    /// `None` is the working tree.
    pub new: Option<Tree>,
    /// Whether no paths narrow it.
    pub is_whole: bool,
}

impl Span {
    /// `text` is one revision, or a range. As in git, a side that is left out is HEAD.
    pub fn of(git: &Git, text: &str, is_whole: bool) -> Result<Self> {
        let or_head = |side: &str| if side.is_empty() { "HEAD" } else { side }.to_owned();
        let Some((old, new)) = text.split_once("..") else {
            let names = [text.to_owned(), String::new()];
            return Ok(Self { names, old: git.tree(text)?, new: None, is_whole });
        };
        let names = [or_head(old), or_head(new.trim_start_matches('.'))];
        let old = match new.starts_with('.') {
            true => git.merge_base([&names[0], &names[1]])?,
            false => git.tree(&names[0])?,
        };
        Ok(Self { old, new: Some(git.tree(&names[1])?), names, is_whole })
    }
}

/// An argument is a path if it can be one.
fn as_text<'a>(cwd: &Path, argument: &'a Path) -> Option<&'a str> {
    argument.to_str().filter(|it| cwd.join(it).symlink_metadata().is_err() && !is_absolute(it))
}

/// `A..B` or `A...B`.
pub fn as_range<'a>(cwd: &Path, argument: &'a Path) -> Option<&'a str> {
    let climbs = |text: &str| text.split(['/', '\\']).any(|part| part == "..");
    as_text(cwd, argument).filter(|it| it.contains("..") && !it.contains(':') && !climbs(it))
}

/// The bytes that `REV:PATH` names. The path starts at this folder, or else at the top of the repository.
pub fn read(environment: &Environment, argument: &Path) -> Result<Option<Vec<u8>>> {
    let cwd = environment.cwd();
    let Some((revision, typed)) = as_text(cwd, argument).and_then(|it| it.split_once(':')) else {
        return Ok(None);
    };
    let git = Git::open(environment, cwd)?;
    let (tree, near) = (git.tree(revision)?, RelPath::root().join(typed));
    for path in [near.clone(), RelPath::root().join(&git.way_to_top()).join(typed)] {
        let is_inside = !git.prefix.join(path.as_str()).leaves_root();
        if is_inside && git.files_in(&tree, &[path.to_string()])?.len() == 1 {
            return git.read(&tree, path.as_str()).map(Some);
        }
    }
    let help = "check the path; for a folder, run `ptxbuild diff A..B FOLDER`";
    Err(Error::usage(format!("{revision} has no file {near}"), help))
}
