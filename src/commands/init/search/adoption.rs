//! From the project's files to what will be written of each: pair, search, pin, confirm.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;

use super::adopted::Adopted;
use super::confirm::Confirmer;
use super::failure::missing_library;
use super::freeze::Obstacle;
use super::pins::{PinOptions, Proposal};
use super::recovery;
use super::reproduce::Recovery;
use super::toolkits::Toolkits;
use super::trials::{self, Runner};
use crate::commands::init::hints::given::Given;
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::options::InitOptions;
use crate::commands::init::scan::discovery::Discovery;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::config::Standard;
use crate::cuda::{Arch, Compiler};
use crate::diagnostic::Result;
use crate::exec::{CacheUse, Executor};
use crate::system::Machine;
use crate::toolchain::{Toolkit, host_compiler};
use crate::util::text;

/// The first with bfloat16 and asynchronous copies.
const NEWER_ARCH: Arch = Arch::plain(80);

pub struct Adoption<'a> {
    pub discovery: Discovery<'a>,
    pub proposal: Proposal,
    /// These two are in the order of the discovery's subjects.
    pub files: Vec<Adopted>,
    pub recoveries: Vec<Option<Recovery>>,
}

impl Adoption<'_> {
    fn failures(&self) -> usize {
        self.files.iter().filter(|file| matches!(file.frozen, Some(Obstacle::Compile(..)))).count()
    }
}

pub struct Adopter<'a> {
    pub machine: &'a Machine<'a>,
    pub inventory: &'a ProjectFiles<'a>,
    pub given: &'a Given,
    pub options: &'a InitOptions,
    /// The one that was asked for, for every file.
    pub compiler: Option<Compiler>,
    /// How many compiles it has run.
    pub compiles: AtomicUsize,
}

impl<'a> Adopter<'a> {
    pub fn adopt(&self, toolkits: &mut Toolkits) -> Result<Adoption<'a>> {
        if let Some(compiler) = self.compiler {
            return self.adopt_with(compiler, toolkits);
        }
        if host_compiler::discover(self.machine, &toolkits.host_compiler)?.working.is_empty() {
            let adoption = self.adopt_with(Compiler::Nvrtc, toolkits)?;
            if adoption.failures() == 0 && adoption.files.iter().any(|file| file.is_confirmed) {
                return Ok(adoption);
            }
        }
        let adoption = self.adopt_with(Compiler::Nvcc, toolkits)?;
        // Where NVRTC made some files, it may have made them all, and most come out the same from both.
        if adoption.files.iter().any(|file| file.compiler == Compiler::Nvrtc) {
            let other = self.adopt_with(Compiler::Nvrtc, toolkits)?;
            if other.files.iter().all(|it| it.compiler == Compiler::Nvrtc)
                && other.failures() <= adoption.failures()
            {
                return Ok(other);
            }
        }
        Ok(adoption)
    }

    fn adopt_with(&self, compiler: Compiler, toolkits: &mut Toolkits) -> Result<Adoption<'a>> {
        let asked = self.options.asked();
        let first = self.adopt_as(compiler, asked, toolkits)?;
        if !self.options.takes_native_arch() || first.failures() == 0 {
            return Ok(first);
        }
        // Many kernels are written for newer GPUs than the usual fallback, and only a compile tells.
        let second =
            self.adopt_as(compiler, PinOptions { arch: Some(NEWER_ARCH), ..asked }, toolkits)?;
        Ok(if second.failures() < first.failures() { second } else { first })
    }

    fn adopt_as(
        &self,
        compiler: Compiler,
        mut asked: PinOptions,
        toolkits: &mut Toolkits,
    ) -> Result<Adoption<'a>> {
        // A compile can show that a pair is wrong. Then its file is paired again, with the cache warm.
        let mut ruled_out = BTreeSet::new();
        loop {
            let discovery =
                Discovery::of(self.inventory, self.given, &ruled_out, self.options.build_time)?;
            let subjects = discovery.subjects(asked.arch);
            let maker = |subject| toolkits.maker_of(compiler, subject, true);
            let makers: Vec<_> = subjects.iter().map(maker).collect::<Result<_>>()?;
            if self.options.wants_any_toolkit() {
                asked.pin = toolkits.newest_for(compiler, &subjects, asked.ceiling)?;
            }
            let proposal = Proposal::make(&subjects, &toolkits.supply(compiler)?, asked)?;
            let mut recoveries = self.recover(&subjects, &makers, discovery.hints.std)?;
            self.try_the_other(
                compiler,
                &subjects,
                &mut recoveries,
                discovery.hints.std,
                toolkits,
            )?;
            let wrong = recovery::wrong_pairs(&subjects, &recoveries);
            if !wrong.is_empty() {
                ruled_out.extend(wrong);
                continue;
            }

            let mut files: Vec<Adopted> = Vec::new();
            for (subject, recovery) in subjects.iter().zip(&recoveries) {
                let mut file = Adopted::new(subject, recovery.as_ref(), &proposal);
                // A file keeps the compiler that alone reproduces it.
                file.compiler = self.compiler.or(file.made_by).unwrap_or(compiler);
                files.push(file);
            }
            // The example has no file yet, and is known to build.
            if !discovery.needs_example {
                self.confirm(&subjects, &recoveries, &mut files, toolkits)?;
            } else if let [example] = &mut files[..] {
                example.is_confirmed =
                    toolkits.for_pin(compiler, example.toolchain.pin, &[])?.is_some();
            }
            return Ok(Adoption { discovery, proposal, files, recoveries });
        }
    }

    fn recover(
        &self,
        subjects: &[Subject],
        makers: &[Option<Toolkit>],
        std: Standard,
    ) -> Result<Vec<Option<Recovery>>> {
        if makers.iter().all(Option::is_none) {
            return Ok(vec![None; subjects.len()]);
        }
        let mut recoveries =
            recovery::recover(self.machine, &self.runner()?, subjects, makers, std)?;
        // A toolkit that lacks a library has said nothing about the flags.
        for recovery in &mut recoveries {
            recovery.take_if(|it| it.best.failure().and_then(missing_library).is_some());
        }
        Ok(recoveries)
    }

    /// Both compilers write the same heading, so what `tried` did not reproduce may be the other's.
    fn try_the_other(
        &self,
        tried: Compiler,
        subjects: &[Subject],
        recoveries: &mut [Option<Recovery>],
        std: Standard,
        toolkits: &mut Toolkits,
    ) -> Result<()> {
        let other = if tried == Compiler::Nvcc { Compiler::Nvrtc } else { Compiler::Nvcc };
        let maker = |(subject, recovery): (_, &Option<Recovery>)| match recovery {
            Some(recovery) if recovery.best.reproduces() => Ok(None),
            _ => toolkits.maker_of(other, subject, false),
        };
        let makers: Vec<_> = subjects.iter().zip(&*recoveries).map(maker).collect::<Result<_>>()?;
        for (known, new) in recoveries.iter_mut().zip(self.recover(subjects, &makers, std)?) {
            if new.as_ref().is_some_and(|new| new.best.reproduces() || other == Compiler::Nvcc) {
                *known = new;
            }
        }
        Ok(())
    }

    fn confirm(
        &self,
        subjects: &[Subject],
        recoveries: &[Option<Recovery>],
        files: &mut [Adopted],
        toolkits: &mut Toolkits,
    ) -> Result<()> {
        let mut jobs = Vec::new();
        for (index, (subject, file)) in subjects.iter().zip(&mut *files).enumerate() {
            if file.frozen.is_some() {
                continue;
            }
            if let Some(toolkit) =
                toolkits.for_pin(file.compiler, file.toolchain.pin, &file.libraries)?
            {
                jobs.push(trials::job(subject, (index, toolkit)));
            } else if subject.source.lacks_optix && subject.is_optix() {
                // No toolkit has that header, so this much is known without one.
                file.freeze(Obstacle::NoOptix);
            }
        }
        if jobs.is_empty() {
            return Ok(());
        }
        let count = text::count(jobs.len(), "PTX file");
        self.machine.progress.status(&format!("confirming that the chosen CUDA builds {count}"));
        let runner = &self.runner()?;
        let confirmed = runner.executor.queue.run(&jobs, |&(index, ref toolkit)| {
            let (subject, file) = (&subjects[index], &files[index]);
            let confirmer = Confirmer { runner, subject, file, toolkit };
            Ok((index, confirmer.confirm(recoveries[index].as_ref())?))
        })?;
        for (index, file) in confirmed {
            files[index] = file;
        }
        Ok(())
    }

    fn runner(&self) -> Result<Runner<'_>> {
        let (roots, jobs) = (&self.given.roots, self.options.jobs);
        let executor = Executor::new(self.machine, roots, jobs, &[], CacheUse::ReadAndWrite)?;
        Ok(Runner { executor, compiles: &self.compiles })
    }
}
