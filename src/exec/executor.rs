//! The one way to an action's result: look in the cache, run its tool, store.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cache::{Cache, Key, Wanted};
use super::outcome::{Done, Goal, Outcome, Outcomes, Provenance};
use super::queue::{Job, Queue};
use super::spool::Spool;
use super::toolkits::Toolkits;
use crate::check::Snapshot;
use crate::config::Roots;
use crate::cuda::NvccVersion;
use crate::diagnostic::Result;
use crate::graph::{Action, Project};
use crate::lock::Inputs;
use crate::system::Machine;
use crate::toolchain::Toolkit;
use crate::tools::{Input, Product, Stop, Tools};
use crate::util::hash::Hash;
use crate::util::parallel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CacheUse {
    ReadAndWrite,
    WriteOnly,
    None,
}

pub struct Executor<'a> {
    pub queue: Queue<'a>,
    tools: Tools<'a>,
    snapshot: Snapshot<'a>,
    cache: Cache,
    cache_use: CacheUse,
    has_stored: AtomicBool,
    spool: Spool<'a>,
}

impl<'a> Executor<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        roots: &'a Roots,
        jobs: Option<NonZero<usize>>,
        launcher: &[String],
        cache_use: CacheUse,
    ) -> Result<Self> {
        Ok(Self {
            queue: Queue::new(machine.progress, jobs),
            cache: Cache::open(machine)?,
            tools: Tools::new(machine, roots, launcher)?,
            snapshot: Snapshot::new(roots),
            cache_use,
            has_stored: AtomicBool::new(false),
            spool: Spool::new(machine),
        })
    }

    /// Lets compiles expect the headers that the records of `project` name.
    pub fn expecting(mut self, project: &'a Project) -> Self {
        self.tools.compiles.project = Some(project);
        self
    }

    /// Adds the outcome of each goal to `outcomes`, unless it turns out that it `is_needless`.
    pub fn run<'g>(
        &self,
        goals: &[Goal<'g>],
        outcomes: &Outcomes<'g>,
        toolkits: &mut Toolkits,
        is_needless: impl Fn(Action<'g>) -> bool + Sync,
    ) -> Result<()> {
        let open = self.restore_all(goals, outcomes, toolkits, &is_needless)?;
        // So whatever no toolkit here can do is refused before anything compiles.
        let chosen: Vec<_> = open.iter().map(|goal| toolkits.get(*goal)).collect::<Result<_>>()?;

        let places: HashMap<Action, usize> = open.iter().map(|goal| goal.action).zip(0..).collect();
        let place = |action: &Action<'g>| places.get(action).copied();
        let jobs = open.iter().zip(chosen).map(|(&Goal { action, file }, toolkit)| Job {
            after: action.inputs().iter().filter_map(place).collect(),
            // What the one leaves for the other takes room until then.
            follows: match action {
                Action::DebugCompile(output) => place(&Action::Compile(output)),
                Action::Types(output) => place(&Action::DebugCompile(output)),
                _ => None,
            },
            ..Job::new(
                action.to_string(),
                file,
                action.cost(self.snapshot.roots),
                (action, toolkit),
            )
        });
        self.queue.run(&jobs.collect::<Vec<_>>(), |(action, toolkit)| {
            if is_needless(*action) {
                Ok(())
            } else {
                self.perform(*action, toolkit, outcomes).map(drop)
            }
        })?;
        Ok(())
    }

    /// Takes what it can from the cache, which needs no toolkit. Returns what is left to run.
    fn restore_all<'g>(
        &self,
        goals: &[Goal<'g>],
        outcomes: &Outcomes<'g>,
        toolkits: &mut Toolkits,
        is_needless: impl Fn(Action<'g>) -> bool,
    ) -> Result<Vec<Goal<'g>>> {
        // The keys of all other actions follow from the compiles' results.
        let (mut now, mut later): (Vec<Goal>, Vec<Goal>) =
            goals.iter().partition(|goal| matches!(goal.action, Action::Compile(_)));
        let (mut open, mut seen) = (Vec::new(), HashSet::new());
        while !now.is_empty() || !later.is_empty() {
            now.retain(|&Goal { action, .. }| {
                seen.insert(action) && outcomes.get(action).is_none() && !is_needless(action)
            });
            if self.cache_use == CacheUse::ReadAndWrite {
                let wanted = |goal: &Goal<'g>| {
                    Some((
                        goal.action,
                        toolkits.wanted(&goal.action.output().toolchain, &self.tools)?,
                    ))
                };
                let wanted: Vec<_> = now.iter().filter_map(wanted).collect();
                // Restoring a compile reads its headers too, so each counts as several files.
                let threads = parallel::threads_for_files(4 * wanted.len());
                let restore = |&(action, wanted): &_| self.restore(action, wanted, outcomes);
                parallel::map(&wanted, threads, restore).into_iter().collect::<Result<Vec<_>>>()?;
            }
            for goal in now.into_iter().filter(|goal| outcomes.get(goal.action).is_none()) {
                later
                    .extend(goal.action.inputs().into_iter().map(|action| Goal { action, ..goal }));
                open.push(goal);
            }
            now = mem::take(&mut later);
        }
        Ok(open)
    }

    /// Carries out `action` on this thread, after each of its inputs that `outcomes` lacks.
    pub fn perform<'g>(
        &self,
        action: Action<'g>,
        toolkit: &Toolkit,
        outcomes: &Outcomes<'g>,
    ) -> Result<Outcome> {
        let compiler = self.tools.compiles.id(toolkit);
        if self.cache_use == CacheUse::ReadAndWrite
            && let Some(outcome) = self.restore(action, Wanted::MadeBy(compiler), outcomes)?
        {
            return Ok(outcome);
        }
        let mut earlier = Vec::new();
        for input in action.inputs() {
            match outcomes.get(input).map_or_else(|| self.perform(input, toolkit, outcomes), Ok)? {
                Ok(done) => earlier.push((input, done)),
                failure => return Ok(outcomes.set(action, failure)),
            }
        }
        let mut inputs = HashMap::new();
        for (input, done) in &earlier {
            inputs.insert(*input, Input { bytes: done.content.bytes()?, notes: &done.notes });
        }
        let outcome = match self.tools.run(action, toolkit, &inputs, self.queue.idle_cores()) {
            Ok(product) => {
                let hash = action.hash_of(&product.bytes);
                if self.cache_use != CacheUse::None
                    && let Some(key) = self.key(action, outcomes, product.notes.inputs.as_ref())
                {
                    self.cache.put(key, compiler, &product, hash);
                    self.has_stored.store(true, Ordering::Relaxed);
                }
                self.keep(action, product, hash, Some(compiler.version), Provenance::Compiled)?
            }
            Err(Stop::Failed(finding)) => Err(finding),
            Err(Stop::Error(error)) => return Err(error),
        };
        Ok(outcomes.set(action, outcome))
    }

    fn restore<'g>(
        &self,
        action: Action<'g>,
        wanted: Wanted,
        outcomes: &Outcomes<'g>,
    ) -> Result<Option<Outcome>> {
        let key = self.key(action, outcomes, None);
        let Some((product, hash)) = key.and_then(|key| self.cache.get(key, wanted, &self.snapshot))
        else {
            return Ok(None);
        };
        let outcome =
            self.keep(action, product, hash, Some(wanted.version()), Provenance::Cached)?;
        Ok(Some(outcomes.set(action, outcome)))
    }

    /// `None` for what is not cached, or while an input is unknown. `seen` is what the action read, once it has run.
    fn key<'g>(
        &self,
        action: Action<'g>,
        outcomes: &Outcomes<'g>,
        seen: Option<&Inputs>,
    ) -> Option<Key<'g>> {
        let output = action.output();
        let mut facts = action.description(|output| outcomes.ptx_of(output))?;
        match action {
            // It is large, and of no use once its types are read.
            Action::DebugCompile(_) => return None,
            Action::Compile(_) => {
                let today = || self.snapshot.hash(&(&output.source).into()).ok()?;
                facts.push(seen.map(|seen| seen.source).or_else(today)?.to_string());
            }
            // Two headers may give the same PTX, and other types.
            Action::Types(_) => {
                let compiled = outcomes.get(Action::Compile(output))?.ok()?;
                let inputs = compiled.notes.inputs.as_ref().filter(|it| !it.has_foreign_headers)?;
                facts.push(inputs.seal(&output.recipe()).to_string());
            }
            _ => {}
        }
        Some(Key { action, facts: Hash::of_parts(facts) })
    }

    /// Gives `action` a result that is at hand, such as PTX that is fresh.
    pub fn take_as_done<'g>(
        &self,
        action: Action<'g>,
        product: Product,
        outcomes: &Outcomes<'g>,
    ) -> Result<Hash> {
        let hash = action.hash_of(&product.bytes);
        let _ = outcomes.set(action, self.keep(action, product, hash, None, Provenance::Fresh)?);
        Ok(hash)
    }

    fn keep(
        &self,
        action: Action,
        mut product: Product,
        mut hash: Hash,
        nvcc: Option<NvccVersion>,
        provenance: Provenance,
    ) -> Result<Outcome> {
        // After the cache, which one project's lock must not reach.
        if let Action::Compile(output) = action
            && let Some(recorded) = self.tools.compiles.as_recorded(output, &product, hash)
        {
            (product.bytes, hash) = recorded;
        }
        let Product { bytes, notes } = product;
        let (size, content) = (bytes.len() as u64, self.spool.put(bytes)?);
        Ok(Ok(Arc::new(Done { content, hash, size, notes, nvcc, provenance })))
    }
}

impl Drop for Executor<'_> {
    fn drop(&mut self) {
        if *self.has_stored.get_mut() {
            self.cache.prune(self.cache.limit);
        }
    }
}
