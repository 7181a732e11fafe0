//! Compiles a subject as kernels.toml will plan it, so that the next `rebuild` finds it in the cache.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::commands::init::hints::settings::BuildSettings;
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::scan::device::Found;
use crate::config::{CompilerChoice, Policy, Roots, Toolchain};
use crate::cuda::{Arch, Compiler, Library, Pin, compat};
use crate::diagnostic::{Finding, IoContext, Result};
use crate::exec::{Executor, Job, Outcomes, Provenance, frozen};
use crate::graph::{Action, Output, TypesWanted, guess_ptx_size};
use crate::lock::Seen;
use crate::ptx::Interface;
use crate::toolchain::Toolkit;
use crate::tools::Product;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// PTX from one compile.
pub struct CompiledPtx {
    pub ptx: Vec<u8>,
    pub interface: Interface,
    /// Why ptxas refuses it.
    pub unassembled: Option<Finding>,
    /// The variables of the SDKs in which it found a header.
    pub sdks: BTreeSet<String>,
}

/// Runs the trials of a search, or those that confirm its results.
pub struct Runner<'a> {
    pub executor: Executor<'a>,
    /// How many compiles the cache did not have.
    pub compiles: &'a AtomicUsize,
}

impl Runner<'_> {
    pub fn compile(
        &self,
        output: &Output,
        toolkit: &Toolkit,
    ) -> Result<Result<CompiledPtx, Finding>> {
        let outcomes = Outcomes::default();
        let done = self.executor.perform(Action::Compile(output), toolkit, &outcomes)?;
        if !done.as_ref().is_ok_and(|done| done.provenance == Provenance::Cached) {
            self.compiles.fetch_add(1, Ordering::Relaxed);
        }
        let done = match done {
            Ok(done) => done,
            Err(failure) => return Ok(Err(failure)),
        };
        let mut unassembled = None;
        if output.assemble {
            unassembled = self.executor.perform(Action::Verdict(output), toolkit, &outcomes)?.err();
        }
        let empty = || Interface::empty(toolkit.facts.isa, output.arch);
        let interface = done.notes.interface.clone().unwrap_or_else(empty);
        let seen = done.notes.inputs.iter().flat_map(|inputs| &inputs.seen);
        let found = seen.filter(|seen| matches!(seen, Seen::Header(..) | Seen::Present(_)));
        let sdks = found.filter_map(|seen| Some(seen.path().in_sdk()?.0.to_owned())).collect();
        let ptx = done.content.bytes()?.into_owned();
        Ok(Ok(CompiledPtx { ptx, interface, unassembled, sdks }))
    }

    /// The hash of its machine code, if it gives any.
    pub fn assemble(&self, output: &Output, gpu: Arch, toolkit: &Toolkit) -> Result<Option<Hash>> {
        let action = Action::Image(output, compat::machine_target(output.arch, gpu));
        Ok(self.executor.perform(action, toolkit, &Outcomes::default())?.ok().map(|done| done.hash))
    }

    /// Why ptxas refuses PTX that is at hand, if it knows the file's target and ISA.
    pub fn judge(&self, found: &Found, root: &Path, toolkit: &Toolkit) -> Result<Option<Finding>> {
        let (path, pin) = (&found.path, Pin::Build(toolkit.facts.build));
        let toolchain = toolchain_for(pin, toolkit.compiler(), &[], CompilerChoice::default());
        let output = frozen::stand_in(path.stem(), path, &found.file, Arc::new(toolchain));
        let is_known =
            |it: &Output| toolkit.can_build(it.arch) && toolkit.facts.isa >= it.policy.ceiling;
        let Some(output) = &output.filter(is_known) else { return Ok(None) };
        let bytes = files::read(&path.under(root), Limit::PTX).cannot("read", path)?;
        let (product, outcomes) = (Product { bytes, ..Product::default() }, Outcomes::default());
        self.executor.take_as_done(Action::Compile(output), product, &outcomes)?;
        Ok(self.executor.perform(Action::Verdict(output), toolkit, &outcomes)?.err())
    }
}

/// The job of trying settings for `subject`.
pub fn job<T>(Subject { path, source, hints, .. }: &Subject, input: T) -> Job<T> {
    let size = guess_ptx_size(&Roots::new(&hints.given.roots.project), &source.path, path);
    Job::new(path.to_string(), path, size, input)
}

pub fn output(
    subject: &Subject,
    arch: Arch,
    settings: &BuildSettings,
    toolkit: &Toolkit,
) -> Output {
    let pin = Pin::Build(toolkit.facts.build);
    let toolchain = toolchain_for(
        pin,
        toolkit.compiler(),
        &subject.source.libraries,
        CompilerChoice::default(),
    );
    Output {
        name: subject.source.path.stem().to_owned(),
        path: subject.path.clone(),
        types: TypesWanted::No,
        resources: Vec::new(),
        source: subject.source.path.clone(),
        folder: subject.source.path.parent(),
        is_linked: false,
        arch,
        std: settings.std,
        include: settings.include.clone(),
        flags: settings.nvcc_flags(),
        assemble: !subject.is_optix(),
        toolchain: Arc::new(toolchain),
        policy: Policy { ceiling: toolkit.facts.isa, gpus: Vec::new(), max_spill_bytes: None },
    }
}

/// A toolchain that no file describes.
pub fn toolchain_for(
    pin: Pin,
    compiler: Compiler,
    libraries: &[Library],
    host_compiler: CompilerChoice,
) -> Toolchain {
    let libraries = libraries.to_vec();
    Toolchain { name: pin.to_string(), pin, compiler, libraries, reason: None, host_compiler }
}
