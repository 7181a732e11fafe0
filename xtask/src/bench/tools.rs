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

    /// A peer from `PATH`, or else from conda-forge's `package`.
    pub fn peer(&self, program: &str, package: &str) -> Result<PathBuf> {
        let prefix = store().join(package);
        let folder = if program == "dotnet" { "lib/dotnet" } else { "bin" };
        let path = which::which(program).unwrap_or_else(|_| prefix.join(folder).join(program));
        if !path.exists() {
            let client = ["micromamba", "mamba", "conda"]
                .into_iter()
                .find_map(|name| which::which(name).ok());
            let mut create = Command::new(
                client.with_context(|| format!("put {program}, or a conda client, on PATH"))?,
            );
            time(
                create
                    .args([
                        "create",
                        "--yes",
                        "--override-channels",
                        "--channel",
                        "conda-forge",
                        "--prefix",
                    ])
                    .arg(prefix)
                    .arg(package),
            )?;
        }
        Ok(path)
    }
}
