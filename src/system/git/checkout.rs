//! Writes some of a revision's files to a folder, as a checkout would.

use std::path::{Path, PathBuf};

use super::{Git, PATHS_THAT_FIT_A_COMMAND_LINE, Tree, succeed};
use crate::config::RelPath;
use crate::diagnostic::{IoContext, Result};

impl Git {
    /// `is_wanted` gets each path from the top, and whether it is a regular file. Returns the copy's top, in `scratch`.
    pub fn check_out(
        &self,
        tree: &Tree,
        scratch: &Path,
        is_wanted: impl Fn(&RelPath, bool) -> bool,
    ) -> Result<PathBuf> {
        let entries = self.entries(&tree.into())?.into_iter();
        let wanted = Vec::from_iter(entries.filter_map(|(path, is_regular)| {
            is_wanted(&RelPath::root().join(&path), is_regular).then_some(path)
        }));
        let scratch = dunce::canonicalize(scratch).cannot("read", scratch)?;
        let (top, index) = (scratch.join("top"), scratch.join("index"));
        // An index of its own leaves the user's alone.
        let git = self.git(&["-C", &self.way_to_top(), "-c", "core.splitIndex=false"]);
        let git = git.variables(vec![("GIT_INDEX_FILE".into(), index.into())]);
        succeed(git.clone().args(["read-tree", &tree.0]))?;
        for some in wanted.chunks(PATHS_THAT_FIT_A_COMMAND_LINE) {
            let prefix = format!("--prefix={}/", top.display());
            succeed(git.clone().args(["checkout-index", &prefix, "--"]).args(some))?;
        }
        Ok(top)
    }
}
