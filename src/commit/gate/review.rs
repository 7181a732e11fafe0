//! What needs accepting in an update, and whether it is accepted.

use super::accept::Accept;
use super::refusal::refusal;
use super::{binaries, contract};
use crate::check::Status;
use crate::commit::ownership::Owner;
use crate::commit::update::{FileUpdate, Removal, Update};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Artifact, Project};
use crate::lock::{Origin, Record, RecordedTypes};
use crate::ptx::Change;

/// Adds each refusal to the update's findings, unless it is accepted. Returns those that are.
///
/// `changes` has the [changes](super::changes) of each of its files.
pub fn review(
    update: &mut Update,
    changes: &[Vec<Change>],
    accept: &Accept,
) -> Result<Vec<Finding>> {
    let Update { survey, files, removals, findings, interrupted, .. } = update;
    let mut accepted = Vec::new();
    let mut settle = |refusals: Vec<Finding>, was_accepted: bool, findings: &mut Vec<Finding>| {
        let (lifted, standing): (Vec<_>, Vec<_>) =
            refusals.into_iter().partition(|refusal| was_accepted || accept.has(refusal.code));
        let is_accepted = !lifted.is_empty() && standing.is_empty();
        accepted.extend(lifted);
        findings.extend(standing);
        is_accepted
    };
    for (file, changes) in files.iter_mut().zip(changes) {
        let Some(new) = &file.record else { continue };
        let mut refusals = match file.status.artifact {
            Artifact::Ptx(_) => {
                let mut refusals = contract::refusals(file.status, new, changes);
                refusals.extend(lost_types(survey.project, file.status, new, findings));
                refusals
            }
            Artifact::Frozen(_) if file.status.is_edited() => {
                Vec::from_iter(new_frozen_bytes(file.status, new, changes))
            }
            Artifact::Frozen(_) => {
                let refusals = contract::refusals(file.status, new, changes).into_iter();
                refusals.chain(file.status.stale()).collect()
            }
            Artifact::Binary(binary) => binaries::refusals(&survey.project.roots, binary, file)?,
            Artifact::Bindings(_) => Vec::new(),
        };
        refusals.extend(users_file(file));
        file.is_accepted = settle(refusals, interrupted.has_accepted(new), findings);
    }
    removals.retain(|&Removal { departed, found, .. }| {
        let was_accepted = interrupted.has_removal(&departed.record.path, found);
        // Without its bindings the host does not compile, so nobody needs to be warned of that.
        departed.record.origin == Origin::Generated
            || settle(vec![departed.finding()], was_accepted, findings)
    });
    Ok(accepted)
}

/// A file that no tool seems to have made may be somebody's only copy.
fn users_file(file: &FileUpdate) -> Option<Finding> {
    let (maker, to_keep) = match file.status.artifact {
        _ if file.owner != Owner::User => return None,
        Artifact::Ptx(_) | Artifact::Frozen(_) => {
            ("nvcc", "set `frozen = true` in an [[override]], or change `output`")
        }
        Artifact::Binary(_) => ("nvcc", "change the `output` of its [[binary]]"),
        Artifact::Bindings(_) => ("ptxbuild", "change the `path` of its [[bindings]]"),
    };
    let predicate = format!("was not made by {maker}, so replacing it may lose the only copy");
    let help = format!("to keep it, {to_keep}; `ptxbuild rebuild --accept-changes` replaces it");
    Some(Finding::about(file.foreign_code(), file.status.path(), predicate).help(help))
}

/// They need accepting whatever they change. The details say what that is.
fn new_frozen_bytes(status: &Status, new: &Record, changes: &[Change]) -> Option<Finding> {
    let line = |change| refusal(&new.path, change).message().replace('\n', ": ");
    let had_types = status.record?.types.known().is_some();
    let loss = had_types.then_some("the C++ types of its last compile will no longer be guarded");
    Some(status.unrecorded()?.details(changes.iter().map(line)).details(loss))
}

/// Takes the `no-types` warning out of `findings` if the lock has types. Their loss would hide any change of them.
fn lost_types(
    project: &Project,
    status: &Status,
    new: &Record,
    findings: &mut Vec<Finding>,
) -> Option<Finding> {
    let mut old = project.versions(status.path()).iter().chain(status.predecessor);
    if old.all(|old| old.types.known().is_none()) || new.types != RecordedTypes::Failed {
        return None;
    }
    let is_the_warning = |it: &Finding| {
        it.code == Code::NoTypes && !it.is_error() && it.path() == Some(new.path.as_str())
    };
    let warning = findings.remove(findings.iter().position(is_the_warning)?);
    let predicate = "would lose its C++ types, so a change of them would pass unseen";
    let help =
        "make it compile with -G; or check its callers, and run again with `--accept no-types`";
    Some(Finding::about(Code::NoTypes, &new.path, predicate).details(warning.details).help(help))
}
