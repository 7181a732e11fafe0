//! Whose cached results will do, and which toolkit makes the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cache::Wanted;
use super::executor::Goal;
use crate::config::{LOCK_FILE, RelPath, Toolchain};
use crate::diagnostic::{Code, Result};
use crate::graph::Project;
use crate::lock::Record;
use crate::system::Machine;
use crate::toolchain::{SupplyOptions, Toolkit, ToolkitSupply, locked_build};
use crate::tools::Tools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolkitChoice {
    /// Any that the pin allows.
    Pinned,
    /// For each file, the very build that its record names.
    Recorded,
}

pub struct Toolkits<'a> {
    project: &'a Project,
    options: &'a SupplyOptions,
    supply: ToolkitSupply<'a>,
    choice: ToolkitChoice,
    /// By the toolchain's name.
    wanted: BTreeMap<String, Option<Wanted>>,
    /// For each file that needed one.
    pub used: BTreeMap<RelPath, Arc<Toolkit>>,
}

impl<'a> Toolkits<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        project: &'a Project,
        options: &'a SupplyOptions,
        choice: ToolkitChoice,
    ) -> Result<Self> {
        let supply = ToolkitSupply::new(machine, project, options)?;
        Ok(Self {
            project,
            options,
            supply,
            choice,
            wanted: BTreeMap::new(),
            used: BTreeMap::new(),
        })
    }

    /// Whose cached results will do, without installing anything.
    ///
    /// The locked build would win the selection. If this machine lacks it, what plain nvcc of that
    /// build once made still serves, unless the project asks for more than plain nvcc.
    pub(super) fn wanted(&mut self, toolchain: &Toolchain, tools: &Tools) -> Option<Wanted> {
        *self.wanted.entry(toolchain.name.clone()).or_insert_with(|| {
            let at_hand = self.supply.at_hand(toolchain).map(|toolkit| tools.nvcc.id(&toolkit));
            let is_plain = self.options.nvcc.is_none()
                && self.project.launcher.is_empty()
                && at_hand.map_or(toolchain.host.compiler.is_none(), |it| it.is_plain);
            match locked_build(self.project.records(), toolchain.pin) {
                Some(locked) if is_plain && at_hand.is_none_or(|it| it.version != locked) => {
                    Some(Wanted::AnyPlain(locked))
                }
                _ => at_hand.map(Wanted::MadeBy),
            }
        })
    }

    /// A toolkit that can do what `goal` asks. It may install one.
    pub(super) fn get(&mut self, Goal { action, file }: Goal) -> Result<Arc<Toolkit>> {
        let output = action.output();
        let exact = match self.choice {
            ToolkitChoice::Pinned => None,
            ToolkitChoice::Recorded => {
                let mut recorded = self.project.versions(file).iter().filter_map(Record::nvcc);
                recorded.find(|nvcc| output.toolchain.pin.accepts(*nvcc))
            }
        };
        let toolkit = self.supply.for_output(output, exact).map_err(|error| match exact {
            Some(nvcc) if error.finding().code == Code::ToolchainNotFound => {
                let why = format!(
                    "verify needs that very build: {LOCK_FILE} says that nvcc {nvcc} made {file}"
                );
                error.finding().clone().detail(why).into()
            }
            _ => error,
        })?;
        self.supply.require_arch(file, action.arch(), &toolkit)?;
        self.used.insert(file.clone(), Arc::clone(&toolkit));
        Ok(toolkit)
    }
}
