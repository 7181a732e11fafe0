//! Rebuild committed PTX reproducibly, and prove without CUDA that it matches its source.

// A layer passes on names for those above it, which a feature may leave out.
#![cfg_attr(not(feature = "cli"), allow(unused_imports))]

// The layers, from the bottom up. Each imports only from those before it: tests/layers.rs holds that.
mod util;

mod diagnostic;

mod cuda;

mod ptx;

mod types;

mod config;

mod lock;

mod graph;

mod host;

mod check;

mod guard;

#[cfg(feature = "build")]
mod system;

#[cfg(feature = "build")]
mod toolchain;

#[cfg(feature = "build")]
mod tools;

#[cfg(feature = "build")]
mod exec;

#[cfg(feature = "cli")]
mod images;

#[cfg(feature = "build")]
mod commit;

#[cfg(feature = "build")]
mod build;

#[cfg(feature = "build")]
mod build_script;

#[cfg(feature = "cli")]
mod commands;

#[cfg(feature = "cli")]
mod cli;

#[cfg(all(fuzzing, feature = "cli"))]
pub mod fuzzing;

#[cfg(feature = "build")]
pub use build_script::{Build, Target, build};
pub use diagnostic::{Error, Finding, Severity};
pub use guard::{assert_fresh, check, guard_build};

/// Runs a `ptxbuild` command line, without the program's name, and prints its report.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     ptxbuild::run(["rebuild", "--force"])
/// }
/// ```
#[cfg(feature = "cli")]
#[must_use = "the exit code says whether the command passed"]
pub fn run(
    args: impl IntoIterator<Item = impl Into<std::ffi::OsString>>,
) -> std::process::ExitCode {
    cli::run(args.into_iter().map(Into::into).collect())
}

/// What this repository's xtask generates files from. It is no part of the public API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internals {
    pub use crate::config::keys::{ALL as KEYS, Key, Scope, Shape};

    pub fn command() -> clap::Command {
        <crate::cli::Cli as clap::CommandFactory>::command()
    }

    /// Each finding's code, cause and fix.
    pub fn codes() -> impl Iterator<Item = [&'static str; 3]> {
        crate::commands::explain::all().map(|entry| [entry.code, entry.cause, entry.fix])
    }
}
