//! A ptxbuild binary with a copy of the project to itself.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::measure::{Sample, time};
use super::peers::Peers;
use super::tools::Tools;
use super::workload;

pub struct Contender<'a> {
    pub tools: &'a Tools,
    pub root: PathBuf,
}

impl Contender<'_> {
    pub fn time(&self, args: &[&str]) -> Result<Sample> {
        time(&mut self.tools.ptxbuild(&self.root, args))
    }

    pub fn set_types(&self, is_on: bool) -> Result<()> {
        workload::configure(&self.root, "types", is_on.into())
    }

    pub fn write(&self, path: impl AsRef<Path>, text: &str) -> Result<()> {
        Ok(fs::write(self.root.join(path), text)?)
    }

    pub fn remove_outputs(&self, peers: &Peers) -> Result<()> {
        Ok(peers.outputs.iter().try_for_each(|it| fs::remove_file(self.root.join(&it.path)))?)
    }

    /// A rebuild with no PTX, lock or cache.
    pub fn cold(&self, peers: &Peers) -> Result<Sample> {
        self.remove_outputs(peers)?;
        fs::remove_file(self.root.join("kernels.lock"))?;
        fs::remove_dir_all(self.tools.home.join("cache"))?;
        self.time(&["rebuild"])
    }
}

/// Times each in turn: the binary under test, and then the baseline if there is one.
pub fn each(all: &[Contender], run: impl Fn(&Contender) -> Result<Sample>) -> Result<Vec<Sample>> {
    all.iter().map(run).collect()
}
