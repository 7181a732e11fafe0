//! `check` for Rust programs: as a value, as a test, and as a line in build.rs.

use std::path::{Path, PathBuf};

use crate::check::{Survey, watched};
use crate::config::root;
use crate::diagnostic::{Error, Finding, IoContext, plain};
use crate::graph::Project;

#[expect(clippy::disallowed_methods, reason = "a library is handed no `Environment`")]
fn load(folder: &Path) -> Result<Project, Error> {
    let folder = dunce::canonicalize(folder).cannot("enter", folder)?;
    let project = Project::load(root::require(&folder)?)?;
    Ok(project
        .with_sdks(|name| std::env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)))
}

/// Checks the project at or above `folder`, as `ptxbuild check` does: with no CUDA, and no child
/// process. The project passes if no finding is a [`Severity::Error`](crate::Severity::Error).
///
/// # Errors
///
/// If the configuration or the lock is missing or wrong, or a file cannot be read.
pub fn check(folder: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
    Ok(Survey::with_findings(&load(folder.as_ref())?)?.1)
}

/// The one-line guard test.
///
/// ```no_run
/// // in a #[test]:
/// ptxbuild::assert_fresh(env!("CARGO_MANIFEST_DIR"));
/// ```
///
/// # Panics
///
/// With the findings as its message, if [`check`] finds an error or cannot run.
#[track_caller]
pub fn assert_fresh(folder: impl AsRef<Path>) {
    match check(folder) {
        Ok(findings) if !findings.iter().any(Finding::is_error) => {}
        Ok(findings) => {
            panic!("the committed PTX fails its check\n\n{}", plain::findings(&findings))
        }
        Err(error) => panic!("the committed PTX could not be checked\n\n{error}"),
    }
}

/// The guard for a build script: fails the build if [`check`] finds an error, and tells Cargo which
/// files to watch.
///
/// ```no_run
/// // in build.rs:
/// ptxbuild::guard_build(env!("CARGO_MANIFEST_DIR"));
/// ```
pub fn guard_build(folder: impl AsRef<Path>) {
    let findings = load(folder.as_ref()).and_then(|project| {
        watch_for_cargo(&watched(&project, project.records())?, project.sdk_variables.keys());
        Ok(Survey::with_findings(&project)?.1)
    });
    report_to_cargo(&findings.unwrap_or_else(|error| vec![error.finding().clone()]));
}

pub(crate) fn watch_for_cargo<'a>(paths: &[PathBuf], variables: impl Iterator<Item = &'a String>) {
    for variable in variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    for path in paths {
        println!("cargo::rerun-if-changed={}", plain::printable(&path.display().to_string()));
    }
}

pub(crate) fn report_to_cargo(findings: &[Finding]) {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.iter().cloned().partition(Finding::is_error);
    for (level, findings) in [("warning", warnings), ("error", errors)] {
        for line in plain::findings(&findings).lines() {
            println!("cargo::{level}={line}");
        }
    }
}
