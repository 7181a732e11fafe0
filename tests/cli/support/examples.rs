//! A copy of examples/, and Cargo with one target folder for all the copies.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::project::copy;
use super::{CUDA_12_8, Project, Run, tools};

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// A copy of examples/, with ptxbuild on `PATH` and CUDA 12.8 in reach.
pub fn example() -> Project {
    let mut project = Project::empty("project");
    copy(&Path::new(REPOSITORY).join("examples"), &project.root);
    project.replace("Cargo.toml", "\"..\"", &format!("{REPOSITORY:?}"));
    // With this repository's versions, Cargo needs no network.
    fs::copy(Path::new(REPOSITORY).join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_ptxbuild"));
    project.offer(&[CUDA_12_8]).put_first_on_path(binary.parent().unwrap());
    project
}

/// Cargo keeps the real `PATH` and home, which lead to Rust.
pub fn cargo_command(project: &Project) -> Command {
    let sandboxed = project.program(env!("CARGO"));
    let variables = sandboxed.get_envs().filter(|(name, _)| *name != "PATH");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .env("CARGO_TARGET_DIR", tools::shared("examples"))
        .envs([("CARGO_NET_OFFLINE", "true"), ("CARGO_PROFILE_DEV_DEBUG", "false")])
        .env("CARGO_INCREMENTAL", "0");
    cargo.current_dir(&project.root);
    cargo
}

pub fn cargo(project: &Project, arguments: &str) -> Run {
    Run::of(cargo_command(project).args(arguments.split(' ')))
}
