//! `build` for a Cargo build script.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::{self, BuildOptions};
use crate::check::Watched;
use crate::config::root;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::exec;
use crate::guard::tell_cargo;
use crate::system::process::interrupt;
use crate::system::{Environment, Machine, Progress, cargo};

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
    if !tell_cargo(run(folder.as_ref())) {
        // Cargo fails the build for the lines above. For any other code it would also print all that we wrote.
        std::process::exit(0);
    }
}

fn run(folder: &Path) -> Result<(Vec<Finding>, Watched)> {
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
    let is_offline = cargo::is_offline(&environment);
    options.make.toolkits.offline = is_offline.unwrap_or(true);
    let machine = Machine::with_spare_home(&environment, &Log, &options.out);
    machine.home.make_toolkits_folder();
    let built = build::run(&machine, root, &options, |mut update, mut watched| {
        build::commit(&mut update)?;
        // The headers to watch are those that these compiles read.
        let (project, records) = (update.survey.project, Vec::from_iter(update.records()));
        watched.add_project(project, &records, project.roots.out.as_deref())?;
        Ok((update.findings, watched))
    });
    built.map_err(|error| match error.finding() {
        missing if missing.code == Code::ToolchainNotFound && is_offline.is_none() => {
            let cause = "a build script cannot see here whether Cargo was given --offline, \
                         so `auto-install` needs CARGO_NET_OFFLINE=false";
            missing.clone().detail(cause).into()
        }
        _ => error,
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
