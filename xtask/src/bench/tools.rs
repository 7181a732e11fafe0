//! The programs that the benchmark runs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::measure::time;
use crate::repository;

pub struct Tools {
    ptxbuild: PathBuf,
    /// A home of the benchmark's own, so that the user's cache is neither used nor emptied.
    pub home: PathBuf,
}

/// Where what the benchmark installs is kept between runs.
fn store() -> PathBuf {
    repository().join("target/bench")
}

impl Tools {
    pub fn new(ptxbuild: Option<&Path>, home: PathBuf) -> Result<Self> {
        if ptxbuild.is_none() {
            let build = ["build", "--release", "--bin", "ptxbuild", "--target-dir", "target"];
            ensure!(
                Command::new("cargo").args(build).current_dir(repository()).status()?.success(),
                "the build failed"
            );
        }
        let ptxbuild =
            ptxbuild.map_or_else(|| repository().join("target/release/ptxbuild"), Path::to_owned);
        Ok(Self {
            ptxbuild: ptxbuild
                .canonicalize()
                .with_context(|| format!("there is no {}", ptxbuild.display()))?,
            home,
        })
    }

    pub fn ptxbuild(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(&self.ptxbuild);
        command.args(args).current_dir(folder).env("PTXBUILD_HOME", &self.home);
        command
    }

    /// Installs a toolkit for keeps, and returns its folder.
    pub fn toolkit(&self, build: &str, scratch: &Path) -> Result<PathBuf> {
        time(
            self.ptxbuild(scratch, &["toolchain", "install", build]).env("PTXBUILD_HOME", store()),
        )?;
        Ok(store().join(format!("toolkits/cuda-{build}")))
    }
}
