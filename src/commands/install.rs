//! `toolchain install`

use std::collections::BTreeSet;

use crate::config::{Toolchain, Toolchains};
use crate::cuda::{Compiler, Pin};
use crate::diagnostic::{Code, Error, Result};
use crate::system::Machine;
use crate::toolchain::install::{self, Installed, Wanted};
use crate::toolchain::{ProjectPins, locked_build};

/// Installs `version`; or without one, each pin of the project at its locked build. The project says
/// which compiler, unless `compiler` does.
pub fn run(
    machine: &Machine,
    version: Option<Pin>,
    compiler: Option<Compiler>,
    offline: bool,
) -> Result<Vec<Installed>> {
    let wanted = match version {
        Some(pin) => wanted_by_version(machine, pin, compiler),
        None => wanted_by_project(machine, compiler)?,
    };
    wanted.iter().map(|wanted| install_one(machine, wanted, offline)).collect()
}

fn wanted_by_version(machine: &Machine, pin: Pin, compiler: Option<Compiler>) -> Vec<Wanted> {
    // A version needs no project, so a broken one does not stop it.
    let project = ProjectPins::at(machine.environment.cwd()).unwrap_or_else(|error| {
        let cause = error.finding().headline();
        machine.progress.status(&format!("not reading this project's `libraries`: {cause}"));
        None
    });
    let Some(ProjectPins { toolchains, .. }) = project else {
        return vec![Wanted::new(pin, compiler.unwrap_or_default(), Vec::new())];
    };
    let mut compilers = BTreeSet::from_iter(served(pin, &toolchains).map(|it| it.compiler));
    if compiler.is_some() || compilers.is_empty() {
        compilers = [compiler.unwrap_or(toolchains.default.compiler)].into();
    }
    compilers.into_iter().map(|compiler| with_libraries(pin, compiler, &toolchains)).collect()
}

fn wanted_by_project(machine: &Machine, compiler: Option<Compiler>) -> Result<Vec<Wanted>> {
    let Some(ProjectPins { toolchains, lock, .. }) = ProjectPins::at(machine.environment.cwd())?
    else {
        let problem = "there is no project here to take a version from";
        let help = "name a version: `ptxbuild toolchain install 12.8`";
        return Err(Error::usage(problem, help));
    };
    let wanted = |own: &Toolchain| {
        let toolchain = Toolchain { compiler: compiler.unwrap_or(own.compiler), ..own.clone() };
        let pin = locked_build(lock.records(), &toolchain).map_or(own.pin, Pin::Build);
        with_libraries(pin, toolchain.compiler, &toolchains)
    };
    Ok(toolchains.all.iter().map(|toolchain| wanted(toolchain)).collect())
}

fn served(pin: Pin, toolchains: &Toolchains) -> impl Iterator<Item = &Toolchain> {
    toolchains.all.iter().map(AsRef::as_ref).filter(move |toolchain| match pin {
        Pin::Build(build) => toolchain.pin.accepts(build),
        _ => toolchain.pin.release() == pin.release(),
    })
}

/// `pin`, with the libraries of every toolchain that it could serve, so that one fetch does for all.
fn with_libraries(pin: Pin, compiler: Compiler, toolchains: &Toolchains) -> Wanted {
    Wanted::new(
        pin,
        compiler,
        served(pin, toolchains).flat_map(|it| it.libraries.clone()).collect(),
    )
}

fn install_one(machine: &Machine, wanted: &Wanted, offline: bool) -> Result<Installed> {
    match install::already_installed(machine, wanted)? {
        Some(installed) => Ok(installed),
        None if offline => {
            let problem = format!("{wanted} is not installed, and --offline was given");
            Err(Error::new(Code::InstallFailed, problem, install::by_hand(wanted)))
        }
        None => install::install(machine, wanted),
    }
}
