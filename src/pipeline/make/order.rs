//! What is to be made.

use std::collections::{HashMap, HashSet};

use crate::check::Survey;
use crate::check::binary::BinaryStatus;
use crate::check::status::OutputStatus;
use crate::config::RelPath;
use crate::cuda::{Arch, compat};
use crate::graph::Output;
use crate::pipeline::Selection;

pub struct Order<'a> {
    /// To be compiled.
    pub stale: Vec<&'a OutputStatus<'a>>,
    /// PTX that stays, but whose record lacks something, or that goes into one of `binaries`.
    pub fresh: Vec<&'a OutputStatus<'a>>,
    /// Those that are stale, or whose PTX is.
    pub binaries: Vec<&'a BinaryStatus<'a>>,
    /// The outputs and binaries whose faults count.
    pub selected: HashSet<&'a RelPath>,
    /// For each PTX output, the architectures that ptxas is to run for, each with the file that needs that.
    machine_archs: HashMap<&'a RelPath, Vec<(&'a RelPath, Arch)>>,
}

/// What ptxas is told, to count `output`'s resources on `gpu`.
pub fn resource_arch(output: &Output, gpu: Arch) -> Arch {
    compat::machine_target(output.arch, gpu)
}

impl<'a> Order<'a> {
    pub fn new(survey: &'a Survey<'a>, selection: &Selection, everything: bool) -> Self {
        let outputs = survey.outputs.iter().map(|status| status.output);
        let mut selected: HashSet<&RelPath> = outputs
            .filter(|output| selection.has_output(output))
            .map(|output| &output.path)
            .collect();
        for BinaryStatus { binary, .. } in &survey.binaries {
            if selection.has_binary(binary, binary.inputs().any(|path| selected.contains(path))) {
                selected.insert(&binary.path);
                selected.extend(binary.inputs().filter(|path| selection.may_write(path)));
            }
        }

        let is_stale = |status: &&OutputStatus| {
            selected.contains(&status.output.path) && (everything || !status.is_fresh())
        };
        let (stale, mut fresh): (Vec<_>, Vec<_>) = survey.outputs.iter().partition(is_stale);
        let changing: HashSet<&RelPath> = stale.iter().map(|status| &status.output.path).collect();
        let is_due = |status: &&BinaryStatus| {
            everything
                || !status.is_fresh()
                || status.binary.inputs().any(|path| changing.contains(path))
        };
        let binaries: Vec<_> = survey
            .binaries
            .iter()
            .filter(|status| selected.contains(&status.binary.path))
            .filter(is_due)
            .collect();

        let needed: HashSet<&RelPath> =
            binaries.iter().flat_map(|status| status.binary.inputs()).collect();
        fresh.retain(|status| {
            let path = &status.output.path;
            (needed.contains(path) || (selected.contains(path) && !status.lacking().is_empty()))
                && status.is_fresh()
        });

        let mut machine_archs: HashMap<_, Vec<_>> = HashMap::new();
        for OutputStatus { output, .. } in stale.iter().chain(&fresh) {
            let archs =
                output.resources.iter().map(|gpu| (&output.path, resource_arch(output, *gpu)));
            machine_archs.entry(&output.path).or_default().extend(archs);
        }
        for BinaryStatus { binary, .. } in &binaries {
            for (arch, input) in &binary.images {
                machine_archs.entry(input).or_default().push((&binary.path, *arch));
            }
        }
        Self { stale, fresh, binaries, selected, machine_archs }
    }

    pub fn is_empty(&self) -> bool {
        self.stale.is_empty() && self.fresh.is_empty()
    }

    pub fn outputs(&self) -> impl Iterator<Item = &'a OutputStatus<'a>> {
        self.stale.iter().chain(&self.fresh).copied()
    }

    pub fn machine_archs(&self, output: &Output) -> &[(&'a RelPath, Arch)] {
        self.machine_archs.get(&output.path).map_or(&[], Vec::as_slice)
    }
}
