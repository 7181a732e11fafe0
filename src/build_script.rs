//! `build` for a Cargo build script.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::{self, BuildOptions};
use crate::config::root;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::exec;
use crate::guard::{report_to_cargo, watch_for_cargo};
use crate::system::process::interrupt;
use crate::system::{Environment, Machine, Progress};

/// Compiles the kernels of the project at or above `folder` into Cargo's `OUT_DIR`, as
/// `ptxbuild build` does, and tells Cargo what to watch.
///
/// ```no_run
/// // in build.rs:
/// ptxbuild::build(env!("CARGO_MANIFEST_DIR"));
/// ```
///
/// Warnings reach the user as Cargo's own. After an error it does too, and then the build script
/// ends here, so what follows this call can count on the files. Call it before the script opens any file, or it
/// may take that for Cargo's jobserver.
pub fn build(folder: impl AsRef<Path>) {
    let findings = run(folder.as_ref()).unwrap_or_else(|error| vec![error.finding().clone()]);
    report_to_cargo(&findings);
    if findings.iter().any(Finding::is_error) {
        // Cargo fails the build for the lines above. For any other code it would also print all that we wrote.
        std::process::exit(0);
    }
}

fn run(folder: &Path) -> Result<Vec<Finding>> {
    exec::join_jobserver();
    interrupt::install_handler();
    let environment = Environment::capture(Some(folder))?;
    let out = environment.path("OUT_DIR").ok_or_else(|| {
        Error::new(
            Code::Usage,
            "OUT_DIR is not set",
            "call `ptxbuild::build` from build.rs; elsewhere, run `ptxbuild build --out-dir DIR`",
        )
    })?;
    let root = root::require(environment.cwd())?;
    // The second would take the first one's lock for its own, as another checkout of one project does.
    static FIRST: OnceLock<PathBuf> = OnceLock::new();
    if FIRST.get_or_init(|| root.to_owned()) != root {
        let help =
            "list all the sources in one kernels.toml, or give each project a crate of its own";
        return Err(Error::new(
            Code::Usage,
            "a build script can build only one project, since it has one OUT_DIR",
            help,
        ));
    }
    let mut options = BuildOptions { out, is_private: true, ..BuildOptions::default() };
    options.make.toolkits.offline = environment.is_on("CARGO_NET_OFFLINE");
    build::run(&Machine::new(&environment, &Log), root, &options, |mut update| {
        build::commit(&mut update)?;
        watch_for_cargo(&build::inputs(&update)?, build::variables(update.survey.project).iter());
        Ok(update.findings)
    })
}

/// Cargo shows a build script's standard error with `-vv`.
struct Log;

impl Progress for Log {
    fn status(&self, message: &str) {
        eprintln!("{message}");
    }

    fn detail(&self, message: &str) {
        self.status(message);
    }

    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64, _: &str) {}

    fn end(&self) {}
}
