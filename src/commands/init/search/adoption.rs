//! From the project's files to what will be written of each: pair, search, pin, confirm.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;

use super::adopted::Adopted;
use super::confirm::Confirmer;
use super::failure::missing_library;
use super::freeze::Obstacle;
use super::pins::{PinOptions, Proposal};
use super::reproduce::{Recovery, SearchContext, TrialResult};
use super::toolkits::Toolkits;
use super::{recovery, trials};
use crate::commands::init::hints::given::Given;
use crate::commands::init::hints::subject::{Hints, Subject};
use crate::commands::init::options::InitOptions;
use crate::commands::init::scan::discovery::Discovery;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::exec::{CacheUse, Executor};
use crate::system::Machine;
use crate::toolchain::Toolkit;
use crate::util::text;

/// The first with bfloat16 and asynchronous copies.
const NEWER_ARCH: Arch = Arch::plain(80);

pub struct Adoption {
    pub discovery: Discovery,
    pub proposal: Proposal,
    /// These three are in the order of the discovery's subjects.
    pub files: Vec<Adopted>,
    pub makers: Vec<Option<Toolkit>>,
    pub recoveries: Vec<Option<Recovery>>,
    pub compiles: usize,
}

impl Adoption {
    fn failures(&self) -> usize {
        self.files.iter().filter(|file| matches!(file.frozen, Some(Obstacle::Compile(..)))).count()
    }
}

pub struct Adopter<'a> {
    pub machine: &'a Machine<'a>,
    pub inventory: &'a ProjectFiles<'a>,
    pub given: &'a Given,
    pub options: &'a InitOptions,
}

impl Adopter<'_> {
    pub fn adopt(&self, toolkits: &mut Toolkits) -> Result<Adoption> {
        let asked = self.options.asked;
        let first = self.adopt_as(asked, toolkits)?;
        if !self.options.takes_native_arch() || first.failures() == 0 {
            return Ok(first);
        }
        // Many kernels are written for newer GPUs than the usual fallback, and only a compile tells.
        let second = self.adopt_as(PinOptions { arch: Some(NEWER_ARCH), ..asked }, toolkits)?;
        let compiles = first.compiles + second.compiles;
        Ok(Adoption {
            compiles,
            ..if second.failures() < first.failures() { second } else { first }
        })
    }

    fn adopt_as(&self, mut asked: PinOptions, toolkits: &mut Toolkits) -> Result<Adoption> {
        // A compile can show that a pair is wrong. Then its file is paired again, with the cache warm.
        let (mut ruled_out, mut compiles) = (BTreeSet::new(), 0);
        loop {
            let discovery =
                Discovery::of(self.inventory, self.given, &ruled_out, self.options.build_time)?;
            let (subjects, hints) = (discovery.subjects(asked.arch), discovery.hints(self.given));
            let mut makers: Vec<_> =
                subjects.iter().map(|subject| toolkits.maker_of(subject)).collect::<Result<_>>()?;
            if self.options.wants_any_toolkit() {
                asked.pin = toolkits.newest_for(&subjects, asked.ceiling)?;
            }
            let proposal = Proposal::make(&subjects, &toolkits.supply()?, asked)?;
            let mut recoveries = self.search(&subjects, &makers, &hints)?;
            let trials = recoveries.iter().flatten().flat_map(|recovery| &recovery.trials);
            compiles += trials.filter(|trial| !trial.was_cached).count();
            // A toolkit that lacks a library has said nothing about the flags.
            for (recovery, maker) in recoveries.iter_mut().zip(&mut makers) {
                if let Some(TrialResult::Failed(failure)) =
                    recovery.as_ref().map(|it| &it.best.result)
                    && missing_library(failure).is_some()
                {
                    (*recovery, *maker) = (None, None);
                }
            }
            let wrong = recovery::wrong_pairs(&subjects, &recoveries);
            if !wrong.is_empty() {
                ruled_out.extend(wrong);
                continue;
            }

            let searches: Vec<_> =
                recoveries.iter().zip(&makers).map(|(a, b)| a.as_ref().zip(b.as_ref())).collect();
            let mut files: Vec<Adopted> = Vec::new();
            for (subject, searched) in subjects.iter().zip(&searches) {
                files.push(Adopted::new(subject, *searched, &hints, &proposal));
            }
            // The example has no file yet, and is known to build.
            if !discovery.needs_example {
                compiles += self.confirm(&subjects, &searches, &mut files, toolkits, &hints)?;
            } else if let [example] = &mut files[..] {
                example.is_confirmed = toolkits.for_pin(example.toolchain.pin, &[])?.is_some();
            }
            return Ok(Adoption { discovery, proposal, files, makers, recoveries, compiles });
        }
    }

    fn search(
        &self,
        subjects: &[Subject],
        makers: &[Option<Toolkit>],
        hints: &Hints,
    ) -> Result<Vec<Option<Recovery>>> {
        if makers.iter().all(Option::is_none) {
            return Ok(vec![None; subjects.len()]);
        }
        self.with_executor(|executor| {
            let context = SearchContext { root: self.inventory.root, executor, hints };
            recovery::recover(self.machine, &context, subjects, makers)
        })
    }

    /// Returns how many compiles it ran.
    fn confirm(
        &self,
        subjects: &[Subject],
        searches: &[Option<(&Recovery, &Toolkit)>],
        files: &mut [Adopted],
        toolkits: &mut Toolkits,
        hints: &Hints,
    ) -> Result<usize> {
        let mut jobs = Vec::new();
        for (index, (subject, file)) in subjects.iter().zip(&mut *files).enumerate() {
            if file.frozen.is_some() {
                continue;
            }
            if let Some(toolkit) = toolkits.for_pin(file.toolchain.pin, &file.libraries)? {
                let (root, path) = (self.inventory.root, &subject.path);
                jobs.push(trials::job(root, &file.source, path, (index, toolkit)));
            } else if subject.source.lacks_optix && subject.is_optix() {
                // No toolkit has that header, so this much is known without one.
                file.freeze(Obstacle::NoOptix);
            }
        }
        if jobs.is_empty() {
            return Ok(0);
        }
        let count = text::count(jobs.len(), "PTX file");
        self.machine.progress.status(&format!("confirming that the chosen CUDA builds {count}"));
        self.with_executor(|executor| {
            let confirmer = Confirmer { executor, hints, compiles: AtomicUsize::new(0) };
            let confirmed = executor.queue.run(&jobs, |(index, toolkit)| {
                let (subject, file) = (&subjects[*index], &files[*index]);
                let searched = searches[*index]
                    .filter(|(_, maker)| maker.nvcc == toolkit.nvcc && file.arch == subject.arch)
                    .map(|(recovery, _)| recovery);
                Ok((*index, confirmer.confirm(subject, file, toolkit, searched)?))
            })?;
            for (index, file) in confirmed {
                files[index] = file;
            }
            Ok(confirmer.compiles.into_inner())
        })
    }

    fn with_executor<T>(&self, work: impl FnOnce(&Executor) -> Result<T>) -> Result<T> {
        work(&Executor::new(
            self.machine,
            &self.given.roots,
            self.options.jobs,
            &[],
            CacheUse::ReadAndWrite,
        )?)
    }
}
