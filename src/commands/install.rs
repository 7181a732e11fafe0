//! `toolchain install`

use crate::config::Toolchains;
use crate::cuda::Pin;
use crate::diagnostic::{Code, Error, Result};
use crate::system::Machine;
use crate::toolchain::install::{self, Installed, Wanted};
use crate::toolchain::{ProjectPins, locked_build};

/// Installs `version`; or without one, each pin of the project at its locked build.
pub fn run(machine: &Machine, version: Option<Pin>, offline: bool) -> Result<Vec<Installed>> {
    let wanted = match version {
        Some(pin) => vec![wanted_by_version(machine, pin)],
        None => wanted_by_project(machine)?,
    };
    wanted.iter().map(|wanted| install_one(machine, wanted, offline)).collect()
}

fn wanted_by_version(machine: &Machine, pin: Pin) -> Wanted {
    match ProjectPins::at(machine.environment.cwd()) {
        Ok(Some(project)) => with_libraries(pin, &project.toolchains),
        Ok(None) => Wanted::new(pin, Vec::new()),
        // A version needs no project, so a broken one does not stop it.
        Err(error) => {
            let cause = error.finding().headline();
            machine.progress.status(&format!("not reading this project's `libraries`: {cause}"));
            Wanted::new(pin, Vec::new())
        }
    }
}

fn wanted_by_project(machine: &Machine) -> Result<Vec<Wanted>> {
    let Some(ProjectPins { toolchains, lock, .. }) = ProjectPins::at(machine.environment.cwd())?
    else {
        let problem = "there is no project here to take a version from";
        let help = "name a version: `ptxbuild toolchain install 12.8`";
        return Err(Error::usage(problem, help));
    };
    let pins = toolchains.all.iter().map(|toolchain| toolchain.pin);
    let locked = pins.map(|pin| locked_build(lock.records(), pin).map_or(pin, Pin::Build));
    Ok(locked.map(|pin| with_libraries(pin, &toolchains)).collect())
}

/// `pin`, with the libraries of every toolchain that it could serve, so that one fetch does for all.
fn with_libraries(pin: Pin, toolchains: &Toolchains) -> Wanted {
    let served = toolchains.all.iter().filter(|toolchain| match pin {
        Pin::Build(build) => toolchain.pin.accepts(build),
        _ => toolchain.pin.release() == pin.release(),
    });
    Wanted::new(pin, served.flat_map(|toolchain| toolchain.libraries.clone()).collect())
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
