//! The driver picks an image of a fat binary, so one launch must suit them all.

use std::collections::BTreeMap;

use super::host::HostView;
use crate::diagnostic::{Code, Finding};
use crate::graph::Binary;
use crate::ptx::Change;
use crate::types::compare::{Context, Contract};

pub fn disagreement(binary: &Binary, records: &HostView) -> Option<Finding> {
    let inputs: BTreeMap<_, _> = binary.inputs().map(|input| (input.arch, &input.path)).collect();
    let contract = |path| records.record(path)?.contract();
    let contracts: Vec<Contract> = inputs.into_values().filter_map(contract).collect();
    let context = Context { is_in_sources: &|_| false, is_looked_up: &|_| false };
    // By name, so that each entry is shown once.
    let mut lines = BTreeMap::new();
    for one in &contracts {
        for other in contracts.iter().filter(|it| it.interface.target != one.interface.target) {
            let (here, there) = (one.interface.target, other.interface.target);
            for change in one.changes_to(*other, context) {
                let (name, was, is, reasons) = match change {
                    Change::Signature { old, new, reasons } => {
                        (old.name, old.signature.to_string(), new.signature.to_string(), reasons)
                    }
                    Change::Variable { name, old: Some(old), new: Some(new), reasons }
                        if !one.interface.initialised.contains(&name) =>
                    {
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
    let predicate = "has images that disagree, and the driver picks among them";
    let help = "keep `__CUDA_ARCH__` out of what the host sees, give each form a name of its own, \
                or make a file for each architecture";
    let finding = Finding::about(Code::InvalidBinary, &binary.path, predicate).help(help);
    (!lines.is_empty()).then(|| finding.details(lines.into_values()))
}
