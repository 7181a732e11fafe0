//! Turns each toolchain's release, or range of them, into the one toolkit that this build uses.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::check::Watched;
use crate::config::{TOOLCHAINS_FILE, Toolchain};
use crate::cuda::{Arch, Isa, Pin, Release};
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::ToolkitOptions;
use crate::graph::{Binary, Output, Project};
use crate::system::Machine;
use crate::toolchain::{Finder, NotFound, Selected, Toolkit, install, locked_build};
use crate::util::text;

/// What a toolchain's outputs ask of a toolkit.
struct Needs {
    archs: BTreeSet<Arch>,
    policy: Isa,
    /// The newest CUDA that this machine's driver supports, if that counts.
    driver: Option<Release>,
}

impl Needs {
    fn of(project: &Project, toolchain: &Toolchain, driver: Option<Release>) -> Option<Self> {
        let is_own = |output: &&Output| {
            output.path.in_out().is_some() && output.toolchain.name == toolchain.name
        };
        let outputs = || project.outputs().filter(is_own);
        let binaries =
            project.binaries().filter(|binary| binary.first().toolchain.name == toolchain.name);
        let own =
            outputs().flat_map(|output: &Output| output.resources.iter().chain([&output.arch]));
        let archs = own.copied().chain(binaries.flat_map(Binary::image_archs)).collect();
        Some(Self { archs, policy: outputs().map(|output| output.policy.ceiling).min()?, driver })
    }

    /// Why a toolkit will not do. `isa` is what it emits, if that is known.
    fn objection(
        &self,
        release: Release,
        isa: Option<Isa>,
        builds: impl Fn(Arch) -> bool,
    ) -> Option<String> {
        let unbuilt = text::join(self.archs.iter().filter(|arch| !builds(**arch)), ", ");
        if let Some(isa) = isa.filter(|isa| *isa > self.policy) {
            return Some(format!("emits PTX ISA {isa}, and the policy allows {}", self.policy));
        }
        self.driver_objection(release, isa)
            .or_else(|| (!unbuilt.is_empty()).then(|| format!("cannot build {unbuilt}")))
    }

    fn driver_objection(&self, release: Release, isa: Option<Isa>) -> Option<String> {
        let is_too_new = |driver: &Release| {
            driver.isa().zip(isa).map_or(release > *driver, |(newest, isa)| isa > newest)
        };
        let driver = self.driver.filter(is_too_new)?;
        Some(format!(
            "emits PTX that this machine's driver refuses, since that supports CUDA {driver}"
        ))
    }
}

/// What came to light while a project was fitted to this machine.
#[derive(Default)]
pub struct Settling {
    pub warnings: Vec<Finding>,
    /// What would make it come out otherwise.
    pub watched: Watched,
}

impl Settling {
    /// `driver` is the newest CUDA that the driver supports, where the architecture is that of its GPU.
    pub fn settle(
        &mut self,
        machine: &Machine,
        mut project: Project,
        options: &ToolkitOptions,
        driver: Option<Release>,
    ) -> Result<Project> {
        for toolchain in project.toolchains.all.clone() {
            let Some(needs) = Needs::of(&project, &toolchain, driver) else { continue };
            let finder = Finder::for_project(machine, &project, options.nvcc.as_deref())?;
            finder.watch(&project.toolchains.search, &mut self.watched);
            let pin = match toolchain.pin {
                Pin::Range(_) => self.choose(&finder, &project, options, &toolchain, &needs)?,
                _ => exact_build(&finder, &project, &toolchain, &needs)?,
            };
            let chosen = Arc::new(Toolchain { pin, ..(*toolchain).clone() });
            project = project.with_outputs(|output| {
                if output.toolchain.name == toolchain.name {
                    output.toolchain = Arc::clone(&chosen);
                }
            });
        }
        Ok(project)
    }

    /// The first toolkit here that will do; or else, if it may be installed, the newest release that would.
    fn choose(
        &mut self,
        finder: &Finder,
        project: &Project,
        options: &ToolkitOptions,
        toolchain: &Toolchain,
        needs: &Needs,
    ) -> Result<Pin> {
        let objection = |toolkit: &Toolkit| {
            let facts = &toolkit.facts;
            needs.objection(facts.build.release, Some(facts.isa), |arch| toolkit.can_build(arch))
        };
        let Selected { toolkit, passed_over } = match finder
            .select_where(toolchain, None, objection)?
        {
            Ok(selected) => selected,
            Err(missing) => return release_to_install(missing, project, options, toolchain, needs),
        };
        self.warnings.extend(passed_over);
        // PATH differs between a terminal and an editor, so it is watched only where it is what picks.
        if toolkit.named_by.is_none() && finder.has_one_only_on_path() {
            self.watched.variables.insert("PATH".to_owned());
        }
        Ok(Pin::Build(toolkit.facts.build))
    }
}

/// The build that a new folder would get, so that an old one does not keep another patch release's results.
fn exact_build(
    finder: &Finder,
    project: &Project,
    toolchain: &Toolchain,
    needs: &Needs,
) -> Result<Pin> {
    let (name, release) = (&toolchain.name, toolchain.pin.release());
    if let Some(objection) = needs.driver_objection(release, release.isa()) {
        let problem = format!("CUDA {release}, which toolchain `{name}` asks for, {objection}");
        let help = "update the driver, or ask for an older CUDA; to build for another machine, set CUDA_COMPUTE_CAP";
        let finding = Finding::statement(Code::IsaTooNew, problem).at(TOOLCHAINS_FILE);
        return Err(finding.help(help).into());
    }
    // Committed files must stay fresh, and their lock already says which build is preferred.
    if project.outputs().any(|it| it.toolchain.name == *name && it.path.in_out().is_none()) {
        return Ok(toolchain.pin);
    }
    let locked = locked_build(project.committed.lock.records(), toolchain);
    let toolkit = finder.select(toolchain, locked)?;
    Ok(toolkit.map_or(toolchain.pin, |toolkit| Pin::Build(toolkit.facts.build)))
}

fn release_to_install(
    missing: NotFound,
    project: &Project,
    options: &ToolkitOptions,
    toolchain: &Toolchain,
    needs: &Needs,
) -> Result<Pin> {
    let is_in_range =
        |release: &Release| matches!(toolchain.pin, Pin::Range(range) if range.holds(*release));
    let would_do = |release: &Release| {
        release.driver().is_some()
            && needs.objection(*release, release.isa(), |arch| arch.is_built_by(*release)).is_none()
    };
    let help = match Release::published().filter(is_in_range).rfind(would_do) {
        Some(release) if project.toolchains.auto_install && options.nvcc.is_none() => {
            return Ok(Pin::Release(release));
        }
        Some(release) if missing.advises_install => format!(
            "install CUDA {release} with NVIDIA's installer or `{}`; \
             if you have a toolkit, name its folder in CUDA_PATH",
            install::command(Pin::Release(release), toolchain.compiler)
        ),
        Some(_) => return Err(missing.finding.into()),
        None => format!(
            "no known release in that range builds {} within the ISA limit and the driver's: \
             widen the range, or change `arch` or CUDA_COMPUTE_CAP",
            text::join(&needs.archs, ", ")
        ),
    };
    Err(missing.finding.help(help).into())
}
