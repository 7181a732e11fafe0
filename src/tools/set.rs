//! Hands each action to its tool.

use std::collections::HashMap;
use std::time::Duration;

use super::compiler::{Compiles, stale_already};
use super::nvcc::DryRuns;
use super::product::{Attempt, Input, Notes, Product, Stop};
use super::run::Run;
use super::{dwarf, fatbinary, nvlink, ptxas};
use crate::check::policy;
use crate::config::Roots;
use crate::diagnostic::{Finding, Result};
use crate::graph::{Action, Output};
use crate::system::Machine;
use crate::toolchain::Toolkit;

pub struct Tools<'a> {
    machine: &'a Machine<'a>,
    time_limit: Duration,
    pub compiles: Compiles<'a>,
    dry_runs: DryRuns,
}

impl<'a> Tools<'a> {
    pub fn new(machine: &'a Machine<'a>, roots: &'a Roots, launcher: &[String]) -> Result<Self> {
        let time_limit = machine.environment.seconds("PTXBUILD_COMPILE_TIMEOUT", 3600)?;
        let compiles = Compiles::new(machine, roots, launcher, time_limit)?;
        Ok(Self { machine, time_limit, compiles, dry_runs: DryRuns::default() })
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
            Action::Link(binary, arch) | Action::LinkedResources(binary, arch) => {
                nvlink::does_not_link(binary, arch)
            }
            _ => ptxas::does_not_assemble(output, &output.path, action.arch()),
        };
        let run = Run { machine, time_limit, output, toolkit, dry_runs: &self.dry_runs, failure };
        let ptx = || &inputs[&Action::Compile(output)];
        match action {
            Action::Compile(_) => self.compiles.compile(output, toolkit),
            Action::DebugCompile(_) => self.compiles.compile_for_debugging(output, toolkit),
            Action::Types(_) => {
                self.types(output, toolkit, ptx(), &inputs[&Action::DebugCompile(output)])
            }
            Action::Verdict(_) => ptxas::verdict(&run, ptx(), idle_cores),
            Action::Resources(_, arch) => ptxas::resources(&run, ptx(), arch),
            Action::Image(_, arch) => ptxas::image(&run, ptx(), arch),
            Action::Pack(binary) => fatbinary::pack(&run, binary, inputs),
            Action::Link(binary, arch) => nvlink::link(&run, binary, arch, inputs),
            Action::LinkedResources(binary, arch) => nvlink::resources(&run, binary, arch, inputs),
            Action::OptixIr(binary) => {
                let compiled = self.compiles.optix_ir(output, toolkit);
                let product = compiled.map_err(|stop| match stop {
                    Stop::Failed(finding) => finding.at(&binary.path).into(),
                    error => error,
                })?;
                require_same_inputs(output, ptx(), &product.notes).map(|()| product)
            }
        }
    }

    /// The [`Types`](crate::types::Types) behind the interface of `ptx`, as JSON.
    fn types(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        ptx: &Input,
        debug: &Input,
    ) -> Attempt<Product> {
        require_same_inputs(output, ptx, debug.notes)?;
        let interface = ptx.notes.interface.as_ref().ok_or_else(|| changed_meanwhile(output))?;
        let types = dwarf::read_types(&String::from_utf8_lossy(&debug.bytes), interface);
        let blame =
            |cause| policy::no_types(output).detail(format!("{} with -G: {cause}", output.source));
        let mut types = types.map_err(blame)?;
        dwarf::ask_for_details(&mut types, |questions| {
            let answer = self.compiles.ask(output, toolkit, questions)?;
            require_same_inputs(output, ptx, &answer.notes)?;
            Attempt::Ok(answer.bytes)
        })?;
        Ok(Product::json(&types))
    }
}

/// `notes` are those of a second compile of `output`.
fn require_same_inputs(output: &Output, ptx: &Input, notes: &Notes) -> Attempt<()> {
    let both = ptx.notes.inputs.as_ref().zip(notes.inputs.as_ref());
    let agree = both.is_some_and(|(one, other)| one.agrees_with(other));
    if agree { Ok(()) } else { Err(changed_meanwhile(output).into()) }
}

fn changed_meanwhile(output: &Output) -> Finding {
    stale_already(output, "its source or a header")
}
