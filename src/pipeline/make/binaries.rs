//! Makes cubins and fat binaries from the outputs' PTX.

use std::collections::{BTreeMap, HashMap};

use super::order::Order;
use super::ptx::{Built, Outputs};
use super::tasks::{Done, Finished, Step, Task};
use super::toolkits::Reuse;
use super::workshop::Workshop;
use crate::check::binary::{self, BinaryStatus};
use crate::compile::Provenance;
use crate::compile::machine::does_not_assemble;
use crate::config::{FileKind, RelPath};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Binary, Output};
use crate::lock::BinaryRecord;
use crate::pipeline::spool::Spooled;
use crate::util::hash::Hash;

pub struct BuiltBinary {
    pub record: BinaryRecord,
    pub content: Spooled,
    pub provenance: Provenance,
    pub warning: Option<Finding>,
}

/// A binary that has to be made, and all of whose PTX is there.
pub struct Due<'a, 'b> {
    status: &'a BinaryStatus<'a>,
    seal: Hash,
    inputs: HashMap<&'a RelPath, (&'a Output, &'b Built)>,
}

type Binaries = BTreeMap<RelPath, Result<BuiltBinary, Finding>>;

pub fn due<'a, 'b>(
    workshop: &Workshop<'a>,
    order: &Order<'a>,
    outputs: &'b Outputs,
) -> Vec<Due<'a, 'b>> {
    let project = workshop.project;
    let due = order.binaries.iter().filter_map(|&status| {
        let input = |path| Some((path, (project.output(path)?, outputs.get(path)?.as_ref().ok()?)));
        let inputs: HashMap<_, _> = status.binary.inputs().map(input).collect::<Option<_>>()?;
        let seal =
            binary::seal(project, status.binary, |path| Some(inputs.get(path)?.1.record.hash))?;
        let is_as_it_was = status.is_described()
            && status.record.is_some_and(|old| {
                old.seal == seal && status.binary.toolchain.pin.accepts(old.build)
            });
        (!is_as_it_was || workshop.reuse != Reuse::All).then_some(Due { status, seal, inputs })
    });
    due.collect()
}

impl<'a> Due<'a, '_> {
    fn task(&self, input: &RelPath, step: impl FnOnce(&Built) -> Step) -> Task<'a> {
        let (output, built) = self.inputs[input];
        Task {
            path: &self.status.binary.path,
            build: self.status.record.map(|record| record.build),
            ..built.task(output, step(built))
        }
    }
}

/// One for each image. Two binaries that hold the same one share it.
pub fn tasks<'a>(due: &[Due<'a, '_>]) -> Vec<Task<'a>> {
    let mut tasks = BTreeMap::new();
    for due in due {
        for (&arch, input) in &due.status.binary.images {
            tasks
                .entry((input, arch))
                .or_insert_with(|| due.task(input, |built| Step::Image(arch, built.ptx.clone())));
        }
    }
    tasks.into_values().collect()
}

/// Packs the images among `done`.
pub fn finish(workshop: &mut Workshop, due: &[Due], done: &[(&Task, Done)]) -> Result<Binaries> {
    let images = done.iter().filter_map(|(task, result)| match task.step {
        Step::Image(arch, _) => Some(((&task.output.path, arch), result)),
        _ => None,
    });
    let images: HashMap<(&RelPath, Arch), &Done> = images.collect();

    let (mut binaries, mut packing, mut tasks) = (Binaries::new(), Vec::new(), Vec::new());
    for due in due {
        let Binary { path, kind, images: planned, ptx, .. } = due.status.binary;
        let own = planned.iter().map(|(&arch, input)| match images[&(input, arch)] {
            Ok(image) => Ok((arch, image)),
            Err(lines) => Err(does_not_assemble(due.inputs[input].0, path, arch, lines)),
        });
        let own: Vec<(Arch, &Finished)> = match own.collect() {
            Ok(own) => own,
            Err(failure) => {
                binaries.insert(path.clone(), Err(failure));
                continue;
            }
        };
        if let (FileKind::Cubin, [(_, image)]) = (kind, &own[..]) {
            binaries.insert(path.clone(), Ok(built(due, image, &[])?));
        } else if let Some(first) = planned.values().next() {
            let images = own.iter().map(|(arch, image)| (*arch, image.content.clone())).collect();
            let ptx =
                ptx.iter().map(|(arch, input)| (*arch, due.inputs[input].1.ptx.clone())).collect();
            tasks
                .push(Task { inputs: due.seal, ..due.task(first, |_| Step::Pack { images, ptx }) });
            packing.push((due, own));
        }
    }
    for ((due, images), result) in packing.into_iter().zip(workshop.run(&tasks)?) {
        let path = &due.status.binary.path;
        let attempt = match result {
            Ok(packed) => Ok(built(due, &packed, &images)?),
            Err(lines) => Err(Finding::about(Code::AssembleFailed, path, "could not be packed")
                .details(lines)
                .help("run `ptxbuild doctor`; fatbinary is part of the toolkit")),
        };
        binaries.insert(path.clone(), attempt);
    }
    Ok(binaries)
}

fn built(due: &Due, file: &Finished, parts: &[(Arch, &Finished)]) -> Result<BuiltBinary> {
    let (binary, bytes) = (due.status.binary, file.content.bytes()?);
    let steps = || parts.iter().map(|(_, part)| *part).chain([file]);
    let mut messages: Vec<&String> = steps().flat_map(|step| &step.messages).collect();
    messages.sort();
    messages.dedup();
    let warning = (!messages.is_empty()).then(|| {
        Finding::about(Code::CompilerWarning, &binary.path, "drew a message from ptxas")
            .details(messages)
            .help("fix it, or silence it with -Xptxas=-w")
            .warning()
    });
    let record = BinaryRecord {
        path: binary.path.clone(),
        kernel: binary.name.clone(),
        images: binary.images.keys().copied().collect(),
        ptx: binary.ptx.keys().copied().collect(),
        seal: due.seal,
        hash: binary.kind.hash(&bytes),
        size: bytes.len() as u64,
        build: file.build,
    };
    let is_cached = steps().all(|step| step.provenance == Provenance::Cached);
    let provenance = if is_cached { Provenance::Cached } else { Provenance::Compiled };
    Ok(BuiltBinary { record, content: file.content.clone(), provenance, warning })
}
