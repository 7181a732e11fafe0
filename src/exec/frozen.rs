//! ptxas's verdict on frozen files, where their toolchain is at hand and knows their target.

use std::collections::HashMap;
use std::sync::Arc;

use super::executor::{CacheUse, Executor};
use super::order::MakeOptions;
use super::outcome::{Goal, Outcomes};
use super::toolkits::Toolkits;
use crate::check::{PtxFile, Status};
use crate::config::flags::Flag;
use crate::config::{FileKind, Policy, RelPath, Standard, Toolchain};
use crate::cuda::Pin;
use crate::diagnostic::{Finding, Result};
use crate::graph::{Action, Artifact, Output, Project, TypesWanted};
use crate::system::Machine;
use crate::tools::Product;

/// For each of `statuses` that could be judged, its finding if it does not assemble. Nothing is installed for this.
pub fn verdicts<'a>(
    machine: &Machine,
    project: &Project,
    statuses: impl Iterator<Item = &'a Status<'a>>,
    options: &MakeOptions,
) -> Result<HashMap<RelPath, Option<Finding>>> {
    let mut outputs: Vec<Output> = statuses.filter_map(as_output).collect();
    if outputs.is_empty() {
        return Ok(HashMap::new());
    }
    let mut toolkits = Toolkits::new(machine, project, &options.toolkits)?;
    outputs.retain(|output| {
        let toolkit = toolkits.at_hand(&output.toolchain);
        toolkit.is_some_and(|it| it.can_build(output.arch) && it.facts.isa >= output.policy.ceiling)
    });
    if outputs.is_empty() {
        return Ok(HashMap::new());
    }

    let executor = Executor::new(machine, &project.roots, options.jobs, &[], CacheUse::None)?;
    let (outcomes, mut goals) = (Outcomes::default(), Vec::new());
    for output in &outputs {
        let bytes = FileKind::Ptx.read(&project.roots, &output.path)?.unwrap_or_default();
        let product = Product { bytes, ..Product::default() };
        executor.take_as_done(Action::Compile(output), product, &outcomes)?;
        goals.push(Goal { action: Action::Verdict(output), file: &output.path });
    }
    executor.run(&goals, &outcomes, &mut toolkits, |_| false)?;
    let help = "correct the file; `assemble = false` is for PTX that ptxas cannot judge";
    let verdict = |action| Some(outcomes.get(action)?.err().map(|it| it.help(help)));
    Ok(goals.iter().filter_map(|goal| Some((goal.file.clone(), verdict(goal.action)?))).collect())
}

/// `None` if it is not frozen, has faults already, or is beyond the release that its toolchain asks for.
fn as_output(status: &Status) -> Option<Output> {
    let (Artifact::Frozen(frozen), Some(file)) = (status.artifact, &status.file) else {
        return None;
    };
    let (interface, pin) = (file.interface()?, frozen.toolchain.pin);
    let is_known = matches!(pin, Pin::Range(_))
        || interface.target.is_built_by(pin.release())
            && pin.release().isa().is_none_or(|isa| isa >= interface.version);
    if !frozen.assemble || !is_known || status.policy_findings().iter().any(Finding::is_error) {
        return None;
    }
    stand_in(&frozen.name, &frozen.path, file.ptx.as_ref()?, Arc::clone(&frozen.toolchain))
}

/// The output whose compile would have given `file`, with the file's own ISA as its limit.
pub fn stand_in(
    name: &str,
    path: &RelPath,
    file: &PtxFile,
    toolchain: Arc<Toolchain>,
) -> Option<Output> {
    let interface = file.interface.as_ref().ok()?;
    Some(Output {
        name: name.to_owned(),
        path: path.clone(),
        source: path.clone(),
        arch: interface.target,
        std: Standard::CPP17,
        include: Vec::new(),
        // What is left to refuse is that it calls out, which has a warning of its own.
        flags: file.refusal.iter().map(|_| Flag::relocatable()).collect(),
        assemble: true,
        is_linked: false,
        folder: path.parent(),
        types: TypesWanted::No,
        resources: Vec::new(),
        toolchain,
        policy: Policy { ceiling: interface.version, gpus: Vec::new(), max_spill_bytes: None },
    })
}
