//! Whose cached results will do, and which toolkit makes the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::order::Order;
use crate::compile::{Compiler, Wanted};
use crate::config::{LOCK_FILE, RelPath, Toolchain};
use crate::cuda::NvccVersion;
use crate::diagnostic::{Code, Result};
use crate::graph::{Output, Project};
use crate::system::Machine;
use crate::toolchain::{SupplyOptions, Toolkit, ToolkitSupply, locked_build};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    All,
    /// Everything is made again, and then cached.
    Nothing,
    /// No cache or launcher takes part, and each file is made by the very build that its record names.
    Distrust,
}

pub struct Toolkits<'a> {
    project: &'a Project,
    options: &'a SupplyOptions,
    compiler: &'a Compiler<'a>,
    supply: ToolkitSupply<'a>,
    reuse: Reuse,
    /// By the toolchain's name: what there is without installing.
    at_hand: BTreeMap<String, Option<Arc<Toolkit>>>,
    cached: BTreeMap<String, Option<Wanted>>,
    pub used: BTreeMap<RelPath, Arc<Toolkit>>,
}

impl<'a> Toolkits<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        project: &'a Project,
        options: &'a SupplyOptions,
        compiler: &'a Compiler<'a>,
        reuse: Reuse,
    ) -> Result<Self> {
        let supply = ToolkitSupply::new(machine, project, options)?;
        Ok(Self {
            project,
            options,
            compiler,
            supply,
            reuse,
            at_hand: BTreeMap::new(),
            cached: BTreeMap::new(),
            used: BTreeMap::new(),
        })
    }

    fn at_hand(&mut self, toolchain: &Toolchain) -> Option<Arc<Toolkit>> {
        self.at_hand
            .entry(toolchain.name.clone())
            .or_insert_with(|| self.supply.at_hand(toolchain))
            .clone()
    }

    /// Whose cached results will do, without installing anything.
    ///
    /// The locked build would win the selection. If this machine lacks it, what plain nvcc of that
    /// build once made still serves, unless the project asks for more than plain nvcc.
    pub fn cached(&mut self, toolchain: &Toolchain) -> Option<Wanted> {
        if self.reuse == Reuse::All && !self.cached.contains_key(&toolchain.name) {
            let at_hand = self.at_hand(toolchain).map(|toolkit| self.compiler.maker(&toolkit));
            let is_plain = self.options.nvcc.is_none()
                && self.project.launcher.is_empty()
                && at_hand.map_or(toolchain.host.compiler.is_none(), |maker| maker.is_plain);
            let locked = locked_build(&self.project.lock, toolchain.pin);
            let lacking = locked
                .filter(|build| is_plain && at_hand.is_none_or(|maker| maker.build != *build));
            self.cached.insert(
                toolchain.name.clone(),
                lacking.map(Wanted::AnyPlain).or(at_hand.map(Wanted::MadeBy)),
            );
        }
        *self.cached.get(&toolchain.name)?
    }

    /// The toolkit that makes `path` from `output`. The lock says that `recorded` did.
    pub fn get(
        &mut self,
        output: &Output,
        path: &RelPath,
        recorded: Option<NvccVersion>,
    ) -> Result<Arc<Toolkit>> {
        let exact = recorded
            .filter(|build| self.reuse == Reuse::Distrust && output.toolchain.pin.accepts(*build));
        let toolkit = self.supply.for_output(output, exact).map_err(|error| match exact {
            Some(build) if error.finding().code == Code::ToolchainNotFound => {
                let why = format!(
                    "verify needs that very build: {LOCK_FILE} says that nvcc {build} made {path}"
                );
                error.finding().clone().detail(why).into()
            }
            _ => error,
        })?;
        self.used.insert(path.clone(), Arc::clone(&toolkit));
        Ok(toolkit)
    }

    /// Refuses machine code that the pin cannot make, before anything compiles.
    pub fn check_archs(&mut self, order: &Order) -> Result<()> {
        for status in order.outputs() {
            let output = status.output;
            for &(path, arch) in order.machine_archs(output) {
                // The tables spare a machine that has only the cache from needing a toolkit.
                if !arch.is_built_by(output.toolchain.pin.release()) {
                    let toolkit =
                        self.get(output, &output.path, status.record.map(|record| record.build))?;
                    self.supply.require_arch(path, arch, &toolkit)?;
                }
            }
        }
        Ok(())
    }
}
