//! Whose cached results will do, and which toolkit makes the rest.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::cache::Wanted;
use super::outcome::Goal;
use crate::config::{LOCK_FILE, RelPath, Toolchain};
use crate::cuda::{Compiler, NvccVersion, Pin};
use crate::diagnostic::{Code, Result};
use crate::graph::Project;
use crate::lock::Record;
use crate::system::Machine;
use crate::toolchain::install::Consent;
use crate::toolchain::{Finder, Toolkit, locked_build};
use crate::tools::Tools;

#[derive(Debug, Default)]
pub struct ToolkitOptions {
    /// Use this compiler and no other.
    pub nvcc: Option<PathBuf>,
    pub offline: bool,
}

pub struct Toolkits<'a> {
    machine: &'a Machine<'a>,
    project: &'a Project,
    options: &'a ToolkitOptions,
    finder: Finder<'a>,
    /// Whether each file needs the very build that its record names, and not any that the pin allows.
    pub must_be_as_recorded: bool,
    /// By the toolchain's name, and the exact build if one was asked for.
    chosen: BTreeMap<(String, Option<NvccVersion>), Arc<Toolkit>>,
    /// By the toolchain's name.
    wanted: BTreeMap<String, Option<Wanted>>,
    /// For each file that needed one.
    pub used: BTreeMap<RelPath, Arc<Toolkit>>,
}

impl<'a> Toolkits<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        project: &'a Project,
        options: &'a ToolkitOptions,
    ) -> Result<Self> {
        let finder = Finder::for_project(machine, project, options.nvcc.as_deref())?;
        let (must_be_as_recorded, chosen, wanted, used) = Default::default();
        Ok(Self { machine, project, options, finder, must_be_as_recorded, chosen, wanted, used })
    }

    /// The toolkit for `toolchain`, if there is one without installing.
    pub fn at_hand(&mut self, toolchain: &Toolchain) -> Option<Arc<Toolkit>> {
        self.obtain(toolchain, None, Consent::No).ok()
    }

    /// Whose cached results will do, without installing anything.
    ///
    /// The locked build would win the selection. If this machine lacks it, what plain nvcc of that
    /// build once made still serves, unless the project asks for more than plain nvcc.
    pub(super) fn wanted(&mut self, toolchain: &Toolchain, tools: &Tools) -> Option<Wanted> {
        if let Some(wanted) = self.wanted.get(&toolchain.name) {
            return *wanted;
        }
        let at_hand = self.at_hand(toolchain).map(|toolkit| tools.compiles.id(&toolkit));
        let is_plain = self.options.nvcc.is_none()
            && (self.project.launcher.is_empty() || toolchain.compiler == Compiler::Nvrtc)
            && at_hand.map_or(toolchain.host_compiler.compiler.is_none(), |it| it.is_plain);
        let wanted = match locked_build(self.project.records(), toolchain) {
            Some(locked) if is_plain && at_hand.is_none_or(|it| it.version != locked) => {
                Some(Wanted::AnyPlain(locked))
            }
            _ => at_hand.map(Wanted::MadeBy),
        };
        *self.wanted.entry(toolchain.name.clone()).or_insert(wanted)
    }

    /// A toolkit that can do what `goal` asks. It may install one.
    pub(super) fn get(&mut self, Goal { action, file }: Goal) -> Result<Arc<Toolkit>> {
        let toolchain = &action.output().toolchain;
        let mut recorded = self.project.versions(file).iter().filter_map(Record::nvcc);
        let exact = recorded.find(|nvcc| self.must_be_as_recorded && toolchain.pin.accepts(*nvcc));
        let ToolkitOptions { nvcc, offline } = self.options;
        let consent =
            Consent::new(self.project.toolchains.auto_install && nvcc.is_none(), *offline);
        let toolkit = self.obtain(toolchain, exact, consent).map_err(|error| match exact {
            Some(nvcc) if error.finding().code == Code::ToolchainNotFound => {
                let why = format!(
                    "verify needs that very build: {LOCK_FILE} says that {} {nvcc} made {file}",
                    toolchain.compiler
                );
                error.finding().clone().detail(why).into()
            }
            _ => error,
        })?;
        if let Some(refusal) = self.finder.unsupported_arch(file, action.arch(), &toolkit) {
            return Err(refusal.into());
        }
        self.used.insert(file.clone(), Arc::clone(&toolkit));
        Ok(toolkit)
    }

    /// `exact` narrows the pin.
    fn obtain(
        &mut self,
        toolchain: &Toolchain,
        exact: Option<NvccVersion>,
        consent: Consent,
    ) -> Result<Arc<Toolkit>> {
        let key = (toolchain.name.clone(), exact);
        if let Some(toolkit) = self.chosen.get(&key) {
            return Ok(Arc::clone(toolkit));
        }
        let locked = exact.or_else(|| locked_build(self.project.records(), toolchain));
        let wanted =
            Toolchain { pin: exact.map_or(toolchain.pin, Pin::Build), ..toolchain.clone() };
        let toolkit = self.finder.obtain(&wanted, locked, consent)?;
        let (compiler, build, path) =
            (toolkit.compiler(), toolkit.facts.build, toolkit.path.display());
        self.machine.progress.status(&format!("using {compiler} {build} at {path}"));
        Ok(Arc::clone(self.chosen.entry(key).or_insert(Arc::new(toolkit))))
    }
}
