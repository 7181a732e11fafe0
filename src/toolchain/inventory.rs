//! Every toolkit on the machine, probed, and what each of the project's pins selects.

use std::path::Path;
use std::sync::Arc;

use super::candidates::Candidate;
use super::{Finder, Toolkit, Unusable, host_compiler, locked_build, verdict};
use crate::config::{CompilerChoice, TOOLCHAINS_FILE, Toolchain, Toolchains, root};
use crate::cuda::{Compiler, NvccVersion};
use crate::diagnostic::{Finding, Result};
use crate::lock::Lock;
use crate::system::{Machine, capacity};
use crate::util::parallel;

/// The pins that hold in a folder.
pub struct ProjectPins<'a> {
    pub root: &'a Path,
    pub toolchains: Toolchains,
    pub lock: Lock,
}

impl<'a> ProjectPins<'a> {
    /// A toolchains.toml is enough, as when an image is built before the sources arrive.
    pub fn at(folder: &'a Path) -> Result<Option<Self>> {
        let root = match root::find(folder) {
            Some(root) => root,
            None if folder.join(TOOLCHAINS_FILE).is_file() => folder,
            None => return Ok(None),
        };
        Ok(Some(Self { root, toolchains: Toolchains::load(root)?, lock: Lock::of_project(root)? }))
    }
}

pub struct Inventory<'a> {
    pub finder: Finder<'a>,
    pub inspections: Vec<Inspection>,
    /// The default toolchain's comes first.
    pub choices: Vec<Choice>,
    pub auto_install: bool,
}

pub struct Choice {
    pub toolchain: Arc<Toolchain>,
    pub locked: Option<NvccVersion>,
    pub selected: Result<Toolkit, Finding>,
}

impl<'a> Inventory<'a> {
    pub fn take(machine: &'a Machine<'a>, only: Option<&Path>) -> Result<Self> {
        let pins = ProjectPins::at(machine.environment.cwd())?;
        machine.progress.begin("Probing toolkits", 0);
        let finder = match (only, &pins) {
            (Some(nvcc), _) => Finder::only(machine, nvcc, &Compiler::ALL)?,
            (None, Some(ProjectPins { root, toolchains, .. })) => {
                Finder::everywhere(machine, Some(root), &toolchains.search, &Compiler::ALL)?
            }
            (None, None) => Finder::everywhere(machine, None, &[], &Compiler::ALL)?,
        };
        let default_host = pins.as_ref().map(|pins| pins.toolchains.default.host_compiler.clone());
        let inspections = finder.inspect_all(&default_host.unwrap_or_default())?;
        let mut inventory = Self { finder, inspections, choices: Vec::new(), auto_install: false };
        if let Some(ProjectPins { toolchains, lock, .. }) = pins {
            let Toolchains { mut all, default, auto_install, .. } = toolchains;
            inventory.auto_install = auto_install;
            all.sort_by_key(|toolchain| toolchain.name != default.name);
            for toolchain in all {
                inventory.choose(toolchain, &lock)?;
            }
        }
        machine.progress.end();
        Ok(inventory)
    }

    fn choose(&mut self, toolchain: Arc<Toolchain>, lock: &Lock) -> Result<()> {
        let locked = locked_build(lock.records(), &toolchain);
        let selected = self.finder.select(&toolchain, locked)?;
        // With its own host compiler, a toolkit may work that failed with the default's.
        if let Ok(toolkit) = &selected
            && let Some(same) =
                self.inspections.iter_mut().find(|it| it.candidate.path == toolkit.path)
        {
            same.result = Ok(toolkit.clone());
        }
        self.choices.push(Choice { toolchain, locked, selected });
        Ok(())
    }

    pub fn compiler_choice(&self) -> CompilerChoice {
        let default = self.choices.first();
        default.map(|choice| choice.toolchain.host_compiler.clone()).unwrap_or_default()
    }

    pub fn is_selected(&self, inspection: &Inspection) -> bool {
        let mut selected = self.choices.iter().flat_map(|choice| &choice.selected);
        selected.any(|toolkit| toolkit.path == inspection.candidate.path)
    }
}

/// A candidate, and what came of trying it.
#[derive(Debug, Clone)]
pub struct Inspection {
    pub candidate: Candidate,
    pub build: Option<NvccVersion>,
    pub result: Result<Toolkit, Unusable>,
}

impl Finder<'_> {
    fn inspect_all(&self, choice: &CompilerChoice) -> Result<Vec<Inspection>> {
        let compilers = host_compiler::discover(self.machine, choice)?;
        let threads = capacity::parallel_compiles();
        let inspections = parallel::map(&self.identified, threads, |(candidate, build)| {
            let result = match *build {
                Ok(build) => verdict(self.try_toolkit(candidate, build, &compilers, choice))?,
                Err(ref unusable) => Err(unusable.clone()),
            };
            let build = build.as_ref().ok().copied();
            Ok(Inspection { candidate: candidate.clone(), build, result })
        });
        inspections.into_iter().collect()
    }
}
