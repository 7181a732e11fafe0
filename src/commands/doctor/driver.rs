//! Whether this machine's driver loads the project's PTX.

use std::collections::BTreeMap;

use crate::diagnostic::Finding;
use crate::graph::{Output, Project};
use crate::images::load::Load;
use crate::images::read;
use crate::images::span::Span;
use crate::system::driver::{Device, LiveDriver};

/// How many of the project's kernels load on one GPU.
#[derive(Debug, Clone, Copy)]
pub struct Loadable {
    pub loaded: usize,
    pub total: usize,
}

/// Warns of each kernel that has no output that loads on `device`. Nothing here is an error:
/// neither `rebuild` nor `check` needs a GPU.
pub fn load_kernels(
    live: &LiveDriver,
    device: &Device,
    project: &Project,
    findings: &mut Vec<Finding>,
) -> Loadable {
    // A file that is absent or not PTX is `check`'s to report.
    let load = |output: &Output| {
        let path = output.path.under(&project.root);
        let units = read::units(&Span::open(&path).ok()?, &path).ok()?.units?;
        Load::new(live, device, output.path.as_str(), &units).ok()
    };
    let mut kernels: BTreeMap<&str, Vec<Load>> = BTreeMap::new();
    // What ptxas cannot judge, such as an OptiX program, is not for the driver to load either.
    for output in project.outputs().filter(|output| output.assemble) {
        if let Some(load) = load(output).filter(Load::was_tried) {
            kernels.entry(&output.name).or_default().push(load);
        }
    }
    let total = kernels.len();
    kernels.retain(|_, loads| !loads.iter().any(|load| load.loaded));
    let faults = kernels.values().flatten().filter_map(|load| load.finding(false));
    findings.extend(faults.map(Finding::warning));
    Loadable { loaded: total - kernels.len(), total }
}
