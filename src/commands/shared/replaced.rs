//! Copies of the project's files that a command replaces, unless git has them.

use std::cell::OnceCell;
use std::path::Path;

use crate::commit::keep_copy;
use crate::config::{RelPath, Roots};
use crate::diagnostic::{Finding, Result};
use crate::system::Environment;
use crate::system::git::{self, Git, Tree};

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
        if !self.is_committed(path, bytes) {
            self.findings.push(keep_copy(&self.roots, path, bytes)?);
        }
        Ok(())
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
