//! From the project's files to what will be written of each: pair, search, pin, confirm.

use std::collections::{BTreeMap, BTreeSet};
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
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::options::InitOptions;
use crate::commands::init::scan::device::{Found, Maker};
use crate::commands::init::scan::discovery::{Barren, Discovery, Ground, RuledOut};
use crate::commands::init::scan::foreign::Foreign;
use crate::config::{Include, RelPath, Standard};
use crate::cuda::{Arch, Compiler};
use crate::diagnostic::Result;
use crate::exec::{CacheUse, Executor, Job};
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
    pub foreign: Vec<Foreign>,
}

impl Adoption<'_> {
    /// Drops what kernels.toml has no use for, and returns the files among that. Afterwards the
    /// files no longer match the subjects.
    pub fn settle(&mut self, options: &InitOptions) -> Vec<Adopted> {
        let failed = self.files.extract_if(.., |file| file.is_left_out()).collect();
        let Self { files, proposal, foreign, discovery, .. } = self;
        proposal.others.retain(|_, other| files.iter().any(|file| file.toolchain == *other));
        if files.is_empty() && options.asked().ceiling.is_none() {
            let isas = foreign.iter().map(|file| file.interface.version);
            proposal.ceiling = isas.max().unwrap_or(proposal.ceiling);
        }
        // A log names the folders of host code too, and each would need a variable.
        if files.iter().all(|file| file.is_confirmed || file.frozen.is_some()) {
            let read = BTreeSet::from_iter(files.iter().flat_map(|file| file.sdks.clone()));
            let is_needed = |folder: &Include| {
                folder.variable().is_none_or(|it| read.contains(it))
                    || discovery.ground.given.include.contains(folder)
            };
            files.iter_mut().for_each(|file| file.settings.include.retain(is_needed));
        }
        failed
    }

    fn failures(&self) -> usize {
        self.files.iter().filter(|file| matches!(file.frozen, Some(Obstacle::Compile(..)))).count()
    }
}

pub struct Adopter<'a> {
    pub machine: &'a Machine<'a>,
    pub ground: Ground<'a>,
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
        // A compile can show that a pair is wrong, or a source barren. Then all starts again, with the cache warm.
        let mut ruled_out = RuledOut::default();
        loop {
            let discovery = Discovery::of(self.ground, ruled_out.clone())?;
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
                ruled_out.pairs.extend(wrong);
                continue;
            }

            let mut files: Vec<Adopted> = Vec::new();
            for (subject, recovery) in subjects.iter().zip(&recoveries) {
                let mut file = Adopted::new(subject, recovery.as_ref(), &proposal);
                // A file keeps the compiler that alone reproduces it.
                file.compiler = self.compiler.or(file.made_by).unwrap_or(compiler);
                let is_its_own = |found: &&Found| found.path == file.path;
                let found = discovery.found.iter().find(is_its_own);
                file.is_unsigned = found.is_some_and(|found| found.maker != Maker::Nvidia);
                files.push(file);
            }
            // The example has no file yet, and is known to build.
            if !discovery.needs_example {
                self.confirm(&subjects, &recoveries, &mut files, toolkits)?;
            } else if let [example] = &mut files[..] {
                example.is_confirmed =
                    toolkits.for_pin(compiler, example.toolchain.pin, &[])?.is_some();
            }
            let barren = subjects.iter().zip(&files).filter(|_| !discovery.needs_example);
            let barren =
                Vec::from_iter(barren.filter_map(|(subject, file)| self.barren(subject, file)));
            if !barren.is_empty() {
                ruled_out.sources.extend(barren);
                continue;
            }
            let foreign = self.foreign(&discovery, &proposal, toolkits)?;
            return Ok(Adoption { discovery, proposal, files, recoveries, foreign });
        }
    }

    /// Text only proposes a new output. The compiler decides, where it can.
    fn barren(&self, subject: &Subject, file: &Adopted) -> Option<(RelPath, Barren)> {
        let source = subject.source;
        let is_built = subject.claims.iter().any(|it| it.logged.is_some() && it.kind.is_some());
        let exists = subject.path.under(self.ground.inventory.root).exists();
        let is_expected =
            source.seems_to_have_kernels() || self.ground.inventory.scope.names(&source.path);
        let witness = match file.is_confirmed {
            _ if is_built || (exists && !self.ground.build_time) => None,
            true => file.is_barren.then_some(Barren::Compiler),
            false => (!is_expected).then_some(Barren::Text),
        };
        Some((source.path.clone(), witness?))
    }

    /// The PTX to freeze for want of a source, with the verdict that `rebuild` would get from ptxas.
    fn foreign(
        &self,
        discovery: &Discovery,
        proposal: &Proposal,
        toolkits: &mut Toolkits,
    ) -> Result<Vec<Foreign>> {
        let inventory = self.ground.inventory;
        let mut all = Foreign::among(inventory, discovery.unpaired());
        let is_judged = |found: &&Found| all.iter().any(|it| it.path == found.path && !it.is_optix);
        let jobs = Vec::from_iter(
            discovery
                .unpaired()
                .filter(is_judged)
                .map(|it| Job::new(it.path.to_string(), &it.path, 0, it)),
        );
        if !jobs.is_empty()
            && let Some(toolkit) = toolkits.for_pin(proposal.compiler, proposal.main.pin, &[])?
        {
            let runner = self.runner()?;
            let judge =
                |it: &&Found| Ok((it.path.clone(), runner.judge(it, inventory.root, &toolkit)?));
            let mut verdicts = BTreeMap::from_iter(runner.executor.queue.run(&jobs, judge)?);
            for file in &mut all {
                file.unassembled = verdicts.remove(&file.path).flatten();
            }
        }
        Ok(all)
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
        let count = text::count(jobs.len(), "file");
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
        let (roots, jobs) = (&self.ground.given.roots, self.options.jobs);
        let executor = Executor::new(self.machine, roots, jobs, &[], CacheUse::ReadAndWrite)?;
        Ok(Runner { executor, compiles: &self.compiles })
    }
}
