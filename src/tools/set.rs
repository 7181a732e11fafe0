//! Hands each action to its tool.

use std::collections::HashMap;
use std::time::Duration;

use super::nvcc::{DryRuns, Nvcc, stale_already};
use super::product::{Attempt, Input, Product};
use super::run::Run;
use super::{dwarf, fatbinary, ptxas};
use crate::check::policy;
use crate::config::Roots;
use crate::diagnostic::Result;
use crate::graph::{Action, Output};
use crate::system::Machine;
use crate::toolchain::Toolkit;

pub struct Tools<'a> {
    machine: &'a Machine<'a>,
    time_limit: Duration,
    pub nvcc: Nvcc<'a>,
    dry_runs: DryRuns,
}

impl<'a> Tools<'a> {
    pub fn new(machine: &'a Machine<'a>, roots: &'a Roots, launcher: &[String]) -> Result<Self> {
        let time_limit = machine.environment.seconds("PTXBUILD_COMPILE_TIMEOUT", 3600)?;
        let nvcc = Nvcc::new(machine, roots, launcher, time_limit)?;
        Ok(Self { machine, time_limit, nvcc, dry_runs: DryRuns::default() })
    }

    /// `inputs` has the result of each of [`Action::inputs`].
    pub fn run(
        &self,
        action: Action,
        toolkit: &Toolkit,
        inputs: &HashMap<Action, Input>,
        idle_cores: usize,
    ) -> Attempt<Product> {
        let (&Self { machine, time_limit, .. }, output) = (self, action.output());
        let failure = &|| match action {
            Action::Pack(binary) => fatbinary::could_not_pack(binary),
            _ => ptxas::does_not_assemble(output, &output.path, action.arch()),
        };
        let run = Run { machine, time_limit, output, toolkit, dry_runs: &self.dry_runs, failure };
        let ptx = || &inputs[&Action::Compile(output)];
        match action {
            Action::Compile(_) => self.nvcc.compile(output, toolkit),
            Action::DebugCompile(_) => self.nvcc.compile_for_debugging(output, toolkit),
            Action::Types(_) => types(output, ptx(), &inputs[&Action::DebugCompile(output)]),
            Action::Verdict(_) => ptxas::verdict(&run, ptx(), idle_cores),
            Action::Resources(_, arch) => ptxas::resources(&run, ptx(), arch),
            Action::Image(_, arch) => ptxas::image(&run, ptx(), arch),
            Action::Pack(binary) => fatbinary::pack(&run, binary, inputs),
        }
    }
}

/// The [`Types`](crate::types::Types) behind the interface of `ptx`, as JSON.
fn types(output: &Output, ptx: &Input, debug: &Input) -> Attempt<Product> {
    let both = ptx.notes.inputs.as_ref().zip(debug.notes.inputs.as_ref());
    let (Some(interface), true) =
        (&ptx.notes.interface, both.is_some_and(|(one, other)| one.agrees_with(other)))
    else {
        return Err(stale_already(output, "its source or a header").into());
    };
    let types = dwarf::read_types(&String::from_utf8_lossy(&debug.bytes), interface);
    let blame =
        |cause| policy::no_types(output).detail(format!("{} with -G: {cause}", output.source));
    Ok(Product::json(&types.map_err(blame)?))
}
