//! An artifact's record, put together from the results of its actions.

use std::sync::Arc;

use super::outcome::{Done, Outcomes, Provenance};
use super::spool::Spooled;
use crate::check::policy;
use crate::diagnostic::{Code, Finding};
use crate::graph::{Action, Artifact, Output, TypesWanted};
use crate::lock::{Assembly, Compilation, Origin, Record, RecordedTypes, Resources};
use crate::ptx::Interface;
use crate::system::THIS_SYSTEM;
use crate::tools::{Attempt, ptxas};

pub struct Made {
    pub record: Record,
    pub content: Spooled,
    pub provenance: Provenance,
    /// Warnings, unless bindings lack its types.
    pub findings: Vec<Finding>,
}

/// `kept` is the record of PTX that was not compiled again. `None` for a binary whose PTX failed.
pub fn of<'a>(
    artifact: &'a Artifact,
    kept: Option<&Record>,
    outcomes: &Outcomes<'a>,
) -> Attempt<Option<Made>> {
    if let Some(binary) = artifact.binary() {
        if let Some(input) = binary.inputs().find(|input| outcomes.ptx_of(input).is_none()) {
            // Nothing else tells of a compile for another store.
            if input.path.in_out().is_some() != binary.path.in_out().is_some() {
                outcomes.get(Action::Compile(input)).transpose()?;
            }
            return Ok(None);
        }
        for image in Action::images(binary) {
            if let Some(Err(failure)) = outcomes.get(image) {
                let finding = ptxas::does_not_assemble(image.output(), &binary.path, image.arch());
                let is_usual = failure.help
                    == ptxas::does_not_assemble(image.output(), &image.output().path, image.arch())
                        .help;
                let finding = finding.details(failure.details);
                return Err(if is_usual { finding } else { finding.help(failure.help) }.into());
            }
        }
    }
    let Some(done) = artifact.action().and_then(|it| outcomes.get(it)).transpose()? else {
        return Ok(None);
    };
    let Some(origin) =
        kept.map(|it| it.origin.clone()).or_else(|| origin(artifact, &done, outcomes))
    else {
        return Ok(None);
    };
    let (path, kernel) = (artifact.path().clone(), artifact.kernel().to_owned());
    let mut findings: Vec<_> = done.notes.warnings.iter().map(|it| it.clone().at(&path)).collect();
    let (types, resources) = match artifact.output() {
        Some(output) => {
            outcomes.get(Action::Verdict(output)).transpose()?;
            (types(output, kept, outcomes, &mut findings)?, resources(output, kept, outcomes)?)
        }
        None => (RecordedTypes::None, linked_resources(artifact, outcomes)?),
    };
    let record = Record { path, kernel, hash: done.hash, origin, types, resources };
    Ok(Some(Made { record, content: done.content.clone(), provenance: done.provenance, findings }))
}

fn origin<'a>(artifact: &'a Artifact, done: &Done, outcomes: &Outcomes<'a>) -> Option<Origin> {
    let nvcc = done.nvcc?;
    if let Some(binary) = artifact.binary() {
        let (images, ptx) = (binary.image_archs(), binary.ptx_archs());
        let seal = binary.seal(|input| outcomes.basis_of(binary, input))?;
        let linked = binary.member_names();
        return Some(Origin::Assembled(Assembly {
            images,
            ptx,
            linked,
            seal,
            size: done.size,
            nvcc,
        }));
    }
    let (recipe, inputs) = (artifact.output()?.recipe(), done.notes.inputs.clone()?);
    let (seal, interface) = (inputs.seal(&recipe), done.notes.interface.clone()?);
    let system = Some(THIS_SYSTEM);
    Some(Origin::Compiled(Compilation { recipe, inputs, seal, nvcc, system, interface }))
}

/// Whether the compile of `output` has failed, or has given PTX without a symbol.
pub fn has_no_types<'a>(output: &'a Output, outcomes: &Outcomes<'a>) -> bool {
    outcomes.get(Action::Compile(output)).is_some_and(|compiled| {
        compiled.map_or(true, |done| done.notes.interface.iter().all(Interface::is_empty))
    })
}

fn types<'a>(
    output: &'a Output,
    kept: Option<&Record>,
    outcomes: &Outcomes<'a>,
    findings: &mut Vec<Finding>,
) -> Attempt<RecordedTypes> {
    Ok(match outcomes.get(Action::Types(output)) {
        _ if output.types == TypesWanted::No => RecordedTypes::None,
        _ if has_no_types(output, outcomes) => RecordedTypes::Known(Arc::default()),
        None => kept.map(|record| record.types.clone()).unwrap_or_default(),
        Some(Ok(done)) => {
            let types = done.json()?;
            findings.extend(policy::gaps(output, &types));
            RecordedTypes::Known(Arc::new(types))
        }
        Some(Err(failure)) if failure.code == Code::Stale => return Err(failure.into()),
        Some(Err(failure)) => {
            findings.push(policy::no_types(output).details(failure.details));
            RecordedTypes::Failed
        }
    })
}

fn linked_resources<'a>(artifact: &'a Artifact, outcomes: &Outcomes<'a>) -> Attempt<Resources> {
    let mut resources = Resources::new();
    for action in artifact.binary().into_iter().flat_map(Action::counts) {
        if let Some(done) = outcomes.get(action).transpose()? {
            resources.insert(action.arch(), done.json()?);
        }
    }
    Ok(resources)
}

fn resources<'a>(
    output: &'a Output,
    kept: Option<&Record>,
    outcomes: &Outcomes<'a>,
) -> Attempt<Resources> {
    let mut resources = Resources::new();
    for &gpu in &output.resources {
        let entries = match outcomes.get(Action::resources(output, gpu)).transpose()? {
            Some(done) => Some(done.json()?),
            None => kept.and_then(|record| record.resources.get(&gpu).cloned()),
        };
        resources.extend(entries.map(|entries| (gpu, entries)));
    }
    Ok(resources)
}
