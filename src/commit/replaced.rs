//! Keeps a copy of each file that a command replaces in the project, and that ptxbuild did not write.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use super::destination::destination;
use crate::config::{RelPath, Roots};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::system::git::{self, Git, Tree};
use crate::system::{Environment, write};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

const FOLDER: &str = ".ptxbuild/replaced";

pub struct Replaced<'a> {
    environment: &'a Environment,
    roots: Roots,
    head: OnceCell<Option<(Git, Tree)>>,
    /// A warning for each copy.
    pub findings: Vec<Finding>,
}

impl<'a> Replaced<'a> {
    pub fn new(environment: &'a Environment, root: &Path) -> Self {
        Self { environment, roots: Roots::new(root), head: OnceCell::new(), findings: Vec::new() }
    }

    /// `bytes` are those of the file at `path`.
    pub fn keep(&mut self, path: &RelPath, bytes: &[u8]) -> Result<()> {
        if self.is_committed(path, bytes) {
            return Ok(());
        }
        let folder = RelPath::root().join(FOLDER);
        self.add(&folder.join(".gitignore"), b"*\n")?;
        // By content, so that a later copy never replaces an earlier one, even if that was edited.
        let mut name = Hash::of_bytes(bytes).short()[..8].to_owned();
        while !self.add(&folder.join(&name).join(path.as_str()), bytes)? {
            name.push('+');
        }
        let finding =
            Finding::about(Code::Replaced, path, "was replaced, and may have held changes by hand")
                .detail(format!("the old file is kept as {folder}/{name}/{path}"))
                .help(format!("delete {FOLDER} once you need nothing in it"));
        self.findings.push(finding.warning());
        Ok(())
    }

    /// Writes the file, unless there is one. Returns whether it holds `bytes` now.
    fn add(&self, path: &RelPath, bytes: &[u8]) -> Result<bool> {
        let place = destination(&self.roots, path)?;
        if let Some(held) = files::read_if_present(&place, Limit::BINARY).cannot("read", path)? {
            return Ok(held == bytes);
        }
        place.parent().map(fs::create_dir_all).transpose().cannot("make the folder of", path)?;
        write::overwrite(&place, bytes).cannot("write", path)?;
        // The copy must last through a power cut if the file that takes its place does.
        place
            .ancestors()
            .skip(1)
            .take_while(|it| *it != self.roots.project)
            .for_each(write::flush_folder);
        Ok(true)
    }

    /// Whether git's `HEAD` has these bytes at `path`. If git cannot say, it has not.
    fn is_committed(&self, path: &RelPath, bytes: &[u8]) -> bool {
        let head = self.head.get_or_init(|| {
            git::checkout_of(&self.roots.project)?;
            let git = Git::open(self.environment, &self.roots.project).ok()?;
            git.tree("HEAD").ok().map(|tree| (git, tree))
        });
        head.as_ref()
            .is_some_and(|(git, tree)| git.read(tree, path.as_str()).is_ok_and(|it| it == bytes))
    }
}
