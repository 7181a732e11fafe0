//! Programs that the chores need: from `PATH`, or else from conda-forge.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, ensure};

use crate::repository;

/// Where a package puts its programs, on Linux and on Windows.
const FOLDERS: [&str; 5] = ["lib/dotnet", "bin", "dotnet", "Library/bin", "."];

pub fn find(program: &str, package: &str) -> Result<PathBuf> {
    which::which(program).or_else(|_| install(program, package))
}

/// `package` may name a version. It is kept below `target`.
pub fn install(program: &str, package: &str) -> Result<PathBuf> {
    let prefix = repository().join("target/programs").join(package.replace('=', "-"));
    let folders = env::join_paths(FOLDERS.map(|it| prefix.join(it)))?;
    let installed = || which::which_in(program, Some(&folders), &prefix);
    if installed().is_err() {
        let client =
            ["micromamba", "mamba", "conda"].into_iter().find_map(|it| which::which(it).ok());
        let mut create = Command::new(
            client.with_context(|| format!("{program} needs a conda client on PATH"))?,
        );
        create.args(
            "create --yes --quiet --override-channels --channel conda-forge --prefix".split(' '),
        );
        run(create.arg(&prefix).arg(package).stdout(Stdio::from(io::stderr())))?;
    }
    installed().with_context(|| format!("{package} has no {program}"))
}

pub fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {name}"))?;
    ensure!(status.success(), "{name} failed: {status}");
    Ok(())
}
