//! The driver picks an image of a fat binary, so one launch must suit them all.

use std::collections::BTreeMap;

use super::host::HostView;
use crate::diagnostic::{Code, Finding};
use crate::graph::Binary;
use crate::ptx::Change;
use crate::types::compare::{Context, Contract};

/// Only a warning if they differ in no more than their launch bounds, since a launch can keep to all of those.
pub fn disagreement(binary: &Binary, records: &HostView) -> Option<Finding> {
    let inputs: BTreeMap<_, _> =
        binary.inputs().map(|it| ((&it.name, it.arch), &it.path)).collect();
    let contract = |((kernel, _), path)| Some((kernel, records.record(path)?.contract()?));
    let contracts: Vec<(_, Contract)> = inputs.into_iter().filter_map(contract).collect();
    let kernels = contracts.chunk_by(|one, other| one.0 == other.0);
    let context = Context { is_in_sources: &|_| false, is_looked_up: &|_| false };
    // By name, so that each entry is shown once.
    let (mut lines, mut is_error) = (BTreeMap::new(), false);
    for (one, siblings) in kernels.flat_map(|all| all.iter().map(move |(_, one)| (one, all))) {
        for (_, other) in siblings.iter().filter(|it| it.1.interface.target != one.interface.target)
        {
            let (here, there) = (one.interface.target, other.interface.target);
            for change in one.changes_to(*other, context) {
                let (name, was, is, reasons) = match change {
                    Change::Signature { old, new, reasons } => {
                        let (was, is) = (old.signature, new.signature);
                        is_error |= was.parameters != is.parameters || !reasons.is_empty();
                        (old.name, was.to_string(), is.to_string(), reasons)
                    }
                    Change::Variable { name, old: Some(old), new: Some(new), reasons }
                        if old != new || !reasons.is_empty() =>
                    {
                        is_error = true;
                        (name, old.to_string(), new.to_string(), reasons)
                    }
                    _ => continue,
                };
                let line = match reasons.first() {
                    Some(reason) => format!("{name}, from {here} to {there}: {reason}"),
                    None => format!("{name} is {was} on {here}, and {is} on {there}"),
                };
                lines.entry(name).or_insert(line);
            }
        }
    }
    if lines.is_empty() {
        return None;
    }
    let predicate = "has images that disagree, and the driver picks among them";
    let finding = Finding::about(Code::InvalidBinary, &binary.path, predicate);
    let finding = finding.details(lines.into_values());
    let keep_out = "keep `__CUDA_ARCH__` out of what the host sees, give each form a name of its own, \
                    or make a file for each architecture";
    Some(match is_error {
        true => finding.help(keep_out),
        false => finding.help("see that each launch suits the image of its GPU").warning(),
    })
}
