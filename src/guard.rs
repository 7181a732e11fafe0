//! `check` for Rust programs: as a value, as a test, and as a line in build.rs.

use std::ffi::OsString;
use std::path::Path;

use crate::check::{CAN_WATCH_LISTINGS, Survey, Watched};
use crate::config::{KERNELS_FILE, root};
use crate::diagnostic::{Error, Finding, IoContext, plain};
use crate::graph::Project;
use crate::util::text;

#[expect(clippy::disallowed_methods, reason = "a library is handed no `Environment`")]
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn load(folder: &Path) -> Result<Project, Error> {
    let folder = dunce::canonicalize(folder).cannot("enter", folder)?;
    Ok(Project::load(root::require(&folder)?)?.with_sdks(|name| variable(name).map(Into::into)))
}

/// Checks the project at or above `folder`, as `ptxbuild check` does: with no CUDA, and no child
/// process. The project passes if no finding is a [`Severity::Error`](crate::Severity::Error).
///
/// # Errors
///
/// If the configuration or the lock is missing or wrong, or a file cannot be read.
pub fn check(folder: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
    Ok(Survey::with_findings(&load(folder.as_ref())?)?.1.findings)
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
    let out = variable("OUT_DIR").and_then(|out| dunce::canonicalize(out).ok());
    tell_cargo(load(folder.as_ref()).and_then(|project| {
        let mut watched = Watched::default();
        watched.add_project(&project, &Vec::from_iter(project.records()), out.as_deref())?;
        Ok((Survey::with_findings(&project)?.1.findings, watched))
    }));
}

/// Returns whether the build may go on. Lines have one colon wherever they can, since Cargo refuses
/// two from a crate whose `rust-version` is below 1.77.
pub(crate) fn tell_cargo(result: Result<(Vec<Finding>, Watched), Error>) -> bool {
    let (findings, watched) =
        result.unwrap_or_else(|error| (vec![error.finding().clone()], Watched::default()));
    let (errors, warnings): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::is_error);
    // Cargo runs a script that failed again, so nothing needs watching.
    if !errors.is_empty() {
        fail_the_build(&errors, warnings.len());
        return false;
    }
    for line in plain::findings(&warnings).lines() {
        println!("cargo:warning={line}");
    }
    for variable in &watched.variables {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    let watch = |path: &str| println!("cargo:rerun-if-changed={}", plain::printable(path));
    watched.paths.iter().for_each(|path| watch(&path.display().to_string()));
    for folder in &watched.listings {
        match listing_only(folder) {
            Some(spelling) => watch(&spelling),
            None => println!(
                "cargo:warning=Cargo cannot watch {} here: after you add a file to it, touch {KERNELS_FILE}",
                plain::printable(&folder.display().to_string())
            ),
        }
    }
    true
}

fn fail_the_build(errors: &[Finding], warnings: usize) {
    let mut report = plain::findings(errors);
    if warnings > 0 {
        report +=
            &format!("{} left out until the build passes\n", text::count(warnings, "warning"));
    }
    let version = variable("CARGO_PKG_RUST_VERSION").unwrap_or_default();
    let minor = version.to_str().and_then(|it| it.split('.').nth(1)?.parse::<u32>().ok());
    if minor.is_some_and(|minor| minor < 77) {
        // `error` has no form with one colon. Cargo shows this as the last of the script's output.
        eprint!("{report}");
        std::process::exit(1);
    }
    for line in report.lines() {
        println!("cargo::error={line}");
    }
}

/// A spelling of `folder` by which Cargo sees its own time, and none of what lies below it.
///
/// Cargo walks a folder, and passes over what it cannot reach. This is as long as a path can be, so
/// no entry has one. The `/..` keeps Cargo from shortening it to start at the crate.
fn listing_only(folder: &Path) -> Option<String> {
    const LONGEST_PATH: usize = 4095;
    let folder = folder.to_str().filter(|_| CAN_WATCH_LISTINGS)?;
    Some(format!("/..{}{folder}", "/".repeat(LONGEST_PATH.checked_sub(3 + folder.len())?)))
}
