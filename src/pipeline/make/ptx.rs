//! Gets each output's PTX, and then what its record holds besides: types and resources.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::order::{Order, resource_arch};
use super::tasks::{Done, Step, Task, proves_loading};
use super::toolkits::Reuse;
use super::workshop::Workshop;
use crate::check::status::OutputStatus;
use crate::check::{Snapshot, policy};
use crate::compile::machine::does_not_assemble;
use crate::compile::schedule::Job;
use crate::compile::{Compiled, Provenance, Wanted};
use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Output;
use crate::lock::{Record, RecordedTypes};
use crate::pipeline::spool::Spooled;
use crate::toolchain::isa_above_ceiling;
use crate::types::Types;
use crate::util::hash::Hash;
use crate::util::parallel;

pub struct Built {
    pub record: Record,
    pub ptx: Spooled,
    pub provenance: Provenance,
    /// Warnings, unless bindings lack its types.
    pub findings: Vec<Finding>,
    size: u64,
    is_assembled: bool,
}

pub type Outputs = BTreeMap<RelPath, Result<Built, Finding>>;

pub fn make(workshop: &mut Workshop, order: &Order, snapshot: &Snapshot) -> Result<Outputs> {
    let Workshop { project, compiler, cache, spool, reuse, .. } = *workshop;
    let keep = |compiled: Compiled, provenance| -> Result<Result<Built, Finding>> {
        let Compiled { record, ptx, warnings, is_assembled, .. } = compiled;
        Ok(Ok(Built {
            record,
            size: ptx.len() as u64,
            ptx: spool.put(ptx)?,
            provenance,
            findings: warnings,
            is_assembled,
        }))
    };
    let restore = |output: &Output, wanted: Option<Wanted>| {
        let cached = wanted
            .filter(|_| reuse == Reuse::All)
            .and_then(|wanted| cache.get(output, wanted, snapshot));
        let allowed =
            cached.filter(|cached| cached.record.interface.version <= output.policy.ceiling);
        allowed.map(|cached| keep(cached, Provenance::Cached)).transpose()
    };

    let wanted: Vec<_> = order
        .stale
        .iter()
        .map(|status| (status, workshop.toolkits.cached(&status.output.toolchain)))
        .collect();
    // Restoring an output reads its headers too, so each counts as several files.
    let threads = parallel::threads_for_files(4 * wanted.len());
    let restored =
        parallel::map(&wanted, threads, |(status, wanted)| restore(status.output, *wanted));
    let mut attempts: Vec<_> = restored.into_iter().collect::<Result<_>>()?;
    let mut jobs = Vec::new();
    for (attempt, (status, wanted)) in
        attempts.iter_mut().zip(wanted).filter(|(attempt, _)| attempt.is_none())
    {
        let output = status.output;
        let toolkit = workshop.toolkits.get(
            output,
            &output.path,
            status.record.map(|record| record.build),
        )?;
        let own = Some(Wanted::MadeBy(compiler.maker(&toolkit)));
        if let Some(refusal) = isa_above_ceiling(output, &toolkit) {
            *attempt = Some(Err(refusal));
        } else if wanted != own {
            *attempt = restore(output, own)?;
        }
        if attempt.is_none() {
            jobs.push(Job::for_output(&project.root, output, (output, toolkit)));
        }
    }
    let attempts = workshop.fill(attempts, &jobs, |(output, toolkit)| {
        let is_proved_later =
            order.machine_archs(output).iter().any(|(_, arch)| proves_loading(output, *arch));
        match if is_proved_later {
            compiler.compile_only(output, toolkit)?
        } else {
            compiler.compile(output, toolkit)?
        } {
            Ok(compiled) => {
                if reuse != Reuse::Distrust {
                    cache.put(&compiled);
                }
                keep(compiled, Provenance::Compiled)
            }
            Err(failure) => Ok(Err(failure)),
        }
    })?;

    let mut outputs: Outputs =
        order.stale.iter().map(|status| status.output.path.clone()).zip(attempts).collect();
    for status in &order.fresh {
        outputs.insert(status.output.path.clone(), as_it_stands(workshop, status)?);
    }
    Ok(outputs)
}

fn as_it_stands(workshop: &Workshop, status: &OutputStatus) -> Result<Result<Built, Finding>> {
    let path = &status.output.path;
    let ptx = FileKind::Ptx.read(&workshop.project.roots, path)?.unwrap_or_default();
    let Some(record) =
        status.current_record().filter(|record| record.hash == FileKind::Ptx.hash(&ptx))
    else {
        return Ok(Err(Finding::about(Code::Io, path, "changed while ptxbuild was reading it")
            .help("run the command again")));
    };
    let (size, ptx) = (ptx.len() as u64, workshop.spool.put(ptx)?);
    Ok(Ok(Built {
        record,
        ptx,
        size,
        provenance: Provenance::Fresh,
        findings: Vec::new(),
        is_assembled: true,
    }))
}

impl Built {
    /// A task that starts from this PTX, for its own record.
    pub(super) fn task<'a>(&self, output: &'a Output, step: Step) -> Task<'a> {
        Task {
            output,
            path: &output.path,
            step,
            inputs: self.record.hash,
            size: self.size,
            build: Some(self.record.build),
        }
    }
}

fn each_built<'a, 'b>(
    order: &Order<'a>,
    outputs: &'b Outputs,
) -> impl Iterator<Item = (&'a Output, &'b Built)> {
    order.outputs().filter_map(|status| {
        Some((status.output, outputs.get(&status.output.path)?.as_ref().ok()?))
    })
}

/// For the types and resources that the records lack. PTX without a symbol has no types to ask for.
pub fn tasks<'a>(order: &Order<'a>, outputs: &mut Outputs) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    for OutputStatus { output, .. } in
        order.outputs().filter(|status| order.selected.contains(&status.output.path))
    {
        let Some(Ok(built)) = outputs.get_mut(&output.path) else { continue };
        let interface = &built.record.interface;
        if output.lacks_types(&built.record) {
            if interface.entries.is_empty()
                && interface.functions.is_empty()
                && interface.variables.is_empty()
            {
                built.record.types = RecordedTypes::Known(Arc::default());
            } else {
                let inputs = Hash::of_parts(
                    [built.record.hash, built.record.seal].map(|hash| hash.to_string()),
                );
                tasks.push(Task {
                    inputs,
                    ..built.task(output, Step::Types(Box::new(built.record.clone())))
                });
            }
        }
        for gpu in output.resources.iter().filter(|gpu| !built.record.resources.contains_key(gpu)) {
            tasks.push(
                built.task(output, Step::Usage(resource_arch(output, *gpu), built.ptx.clone())),
            );
        }
    }
    tasks
}

/// For the PTX that ptxas has not judged yet, and will not in one of `others`.
pub fn gate_tasks<'a>(order: &Order<'a>, outputs: &Outputs, others: &[Task]) -> Vec<Task<'a>> {
    let proving = others.iter().filter(|task| matches!(task.step, Step::Usage(arch, _) | Step::Image(arch, _) if proves_loading(task.output, arch)));
    let proved: HashSet<&RelPath> = proving.map(|task| &task.output.path).collect();
    let unproved = each_built(order, outputs)
        .filter(|(output, built)| !built.is_assembled && !proved.contains(&output.path));
    unproved
        .map(|(output, built)| {
            built.task(output, Step::Gate(built.ptx.clone(), built.record.interface.entries.len()))
        })
        .collect()
}

pub fn finish(outputs: &mut Outputs, done: &[(&Task, Done)]) {
    for (Task { output, step, .. }, result) in done {
        let Some(attempt) = outputs.get_mut(&output.path) else { continue };
        let Ok(built) = attempt else { continue };
        let result = result.as_ref().map_err(Vec::clone);
        let failure = match *step {
            Step::Types(_) => {
                let types = result.and_then(|finished| finished.json::<Types>());
                built.add_types(output, types);
                None
            }
            Step::Usage(arch, _) => match result
                .and_then(|finished| finished.json::<BTreeMap<_, _>>())
            {
                Ok(entries) => {
                    for gpu in
                        output.resources.iter().filter(|gpu| resource_arch(output, **gpu) == arch)
                    {
                        built.record.resources.insert(*gpu, entries.clone());
                    }
                    None
                }
                Err(lines) => Some((arch, lines)),
            },
            Step::Gate(..) => result.err().map(|lines| (output.arch, lines)),
            Step::Image(..) | Step::Pack { .. } => None,
        };
        if let Some((arch, lines)) = failure {
            *attempt = Err(does_not_assemble(output, &output.path, arch, &lines));
        }
    }
}

impl Built {
    fn add_types(&mut self, output: &Output, types: Result<Types, Vec<String>>) {
        let checked = types.and_then(|types| match types.disagreement(&self.record.interface) {
            Some(reason) => Err(vec![format!("with -G, {reason}")]),
            None => Ok(types),
        });
        self.record.types = match checked {
            Ok(types) => RecordedTypes::Known(Arc::new(types)),
            Err(lines) => {
                self.findings.push(policy::no_types(output).details(lines));
                RecordedTypes::Failed
            }
        };
    }
}
