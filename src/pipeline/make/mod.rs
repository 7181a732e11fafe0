//! Makes what an order asks for, from the cache where it can. It writes nothing in the project.
//!
//! The stages are: PTX; the tasks that start from PTX; and packing fat binaries.

mod binaries;
mod order;
mod ptx;
mod tasks;
mod toolkits;
mod workshop;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use binaries::BuiltBinary;
pub use order::Order;
pub use ptx::Built;
pub use toolkits::Reuse;

use super::RebuildOptions;
use super::spool::{Spool, Spooled};
use crate::check::Snapshot;
use crate::compile::schedule::Scheduler;
use crate::compile::{Cache, Compiler};
use crate::config::RelPath;
use crate::cuda::Arch;
use crate::diagnostic::{Finding, Result};
use crate::graph::{Output, Project};
use crate::lock::Resources;
use crate::system::Machine;
use crate::toolchain::Toolkit;
use crate::util::hash::Hash;
use tasks::{Step, Task};
use toolkits::Toolkits;
use workshop::Workshop;

/// Every failure is in here, not just the first.
#[derive(Default)]
pub struct Made {
    pub outputs: BTreeMap<RelPath, Result<Built, Finding>>,
    /// Without those whose PTX failed, or came out as it was.
    pub binaries: BTreeMap<RelPath, Result<BuiltBinary, Finding>>,
    /// For each file that needed one.
    pub toolkits: BTreeMap<RelPath, Arc<Toolkit>>,
}

pub struct Builder<'a> {
    pub machine: &'a Machine<'a>,
    pub project: &'a Project,
    pub options: &'a RebuildOptions,
    pub reuse: Reuse,
}

impl Builder<'_> {
    pub fn make(&self, order: &Order, snapshot: &Snapshot) -> Result<Made> {
        if order.is_empty() {
            return Ok(Made::default());
        }
        self.in_workshop(|workshop| {
            workshop.toolkits.check_archs(order)?;
            let mut outputs = ptx::make(workshop, order, snapshot)?;
            let mut tasks = ptx::tasks(order, &mut outputs);
            let due = binaries::due(workshop, order, &outputs);
            tasks.extend(binaries::tasks(&due));
            tasks.extend(ptx::gate_tasks(order, &outputs, &tasks));

            let results = workshop.run(&tasks)?;
            let done: Vec<_> = tasks.iter().zip(results).collect();
            let binaries = binaries::finish(workshop, &due, &done)?;
            ptx::finish(&mut outputs, &done);
            Ok(Made { outputs, binaries, toolkits: std::mem::take(&mut workshop.toolkits.used) })
        })
    }

    /// What each PTX takes of its GPU, by this project's ptxas. `None` where that does not assemble it.
    pub fn measure(&self, subjects: &[(&Output, Vec<u8>, Arch)]) -> Result<Vec<Option<Resources>>> {
        self.in_workshop(|workshop| {
            let mut tasks = Vec::new();
            for (output, ptx, gpu) in subjects {
                let (inputs, size) = (Hash::of_trimmed_text(ptx), ptx.len() as u64);
                let ptx: Spooled = workshop.spool.put(ptx.clone())?;
                tasks.push(Task {
                    output,
                    path: &output.path,
                    step: Step::Usage(*gpu, ptx),
                    inputs,
                    size,
                    build: None,
                });
            }
            let read = |(result, (.., gpu)): (tasks::Done, &(_, _, Arch))| {
                Some([(*gpu, result.ok()?.json().ok()?)].into())
            };
            Ok(workshop.run(&tasks)?.into_iter().zip(subjects).map(read).collect())
        })
    }

    fn in_workshop<T>(&self, work: impl FnOnce(&mut Workshop) -> Result<T>) -> Result<T> {
        let Self { machine, project, options, reuse } = *self;
        let (scheduler, cache) = (Scheduler::new(machine, options.jobs), Cache::open(machine)?);
        let mut compiler = Compiler::new(&scheduler, &project.roots)?.with_lock(&project.lock);
        if reuse != Reuse::Distrust {
            compiler = compiler.with_launcher(&project.launcher)?;
        }
        if reuse == Reuse::All {
            compiler = compiler.with_cache(&cache);
        }
        let toolkits = Toolkits::new(machine, project, &options.toolkits, &compiler, reuse)?;
        let spool = Spool::new(machine);
        let mut workshop = Workshop {
            project,
            scheduler: &scheduler,
            compiler: &compiler,
            cache: &cache,
            spool: &spool,
            toolkits,
            reuse,
            has_run: false,
        };
        let result = work(&mut workshop)?;
        if workshop.has_run && reuse != Reuse::Distrust {
            cache.evict();
        }
        Ok(result)
    }
}
