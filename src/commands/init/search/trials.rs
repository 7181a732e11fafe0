//! Compiles a subject as kernels.toml will plan it, so that the next `rebuild` finds it in the cache.

use std::path::Path;
use std::sync::Arc;

use crate::commands::init::hints::settings::BuildSettings;
use crate::commands::init::hints::subject::Subject;
use crate::config::{CompilerChoice, Policy, RelPath, Roots, Toolchain};
use crate::cuda::{Arch, Library, Pin};
use crate::diagnostic::{Finding, Result};
use crate::exec::{Executor, Job, Outcomes, Provenance};
use crate::graph::{Action, Output, TypesWanted, guess_ptx_size};
use crate::ptx::Interface;
use crate::toolchain::Toolkit;

/// PTX from one compile.
pub struct CompiledPtx {
    pub ptx: Vec<u8>,
    pub interface: Interface,
    /// Why ptxas refuses it.
    pub unassembled: Option<Finding>,
}

/// Also says whether the cache had it.
pub fn compile(
    executor: &Executor,
    output: &Output,
    toolkit: &Toolkit,
) -> Result<(Result<CompiledPtx, Finding>, bool)> {
    let outcomes = Outcomes::default();
    let done = match executor.perform(Action::Compile(output), toolkit, &outcomes)? {
        Ok(done) => done,
        Err(failure) => return Ok((Err(failure), false)),
    };
    let mut unassembled = None;
    if output.assemble {
        unassembled = executor.perform(Action::Verdict(output), toolkit, &outcomes)?.err();
    }
    let empty = || Interface::empty(toolkit.facts.isa, output.arch);
    let interface = done.notes.interface.clone().unwrap_or_else(empty);
    let compiled = CompiledPtx { ptx: done.content.bytes()?.into_owned(), interface, unassembled };
    Ok((Ok(compiled), done.provenance == Provenance::Cached))
}

/// The job of trying settings for the PTX file at `path`.
pub fn job<T>(root: &Path, source: &RelPath, path: &RelPath, input: T) -> Job<T> {
    Job::new(path.to_string(), path, guess_ptx_size(&Roots::new(root), source, path), input)
}

pub fn output(
    subject: &Subject,
    arch: Arch,
    settings: &BuildSettings,
    toolkit: &Toolkit,
) -> Output {
    let pin = Pin::Build(toolkit.facts.build);
    Output {
        name: subject.source.path.stem().to_owned(),
        path: subject.path.clone(),
        types: TypesWanted::No,
        resources: Vec::new(),
        source: subject.source.path.clone(),
        arch,
        std: settings.std,
        include: settings.include.clone(),
        flags: settings.nvcc_flags(),
        assemble: !subject.is_optix(),
        toolchain: Arc::new(toolchain_for(
            pin,
            &subject.source.libraries,
            CompilerChoice::default(),
        )),
        policy: Policy { ceiling: toolkit.facts.isa, gpus: Vec::new(), max_spill_bytes: None },
    }
}

/// A toolchain that no file describes.
pub fn toolchain_for(pin: Pin, libraries: &[Library], host_compiler: CompilerChoice) -> Toolchain {
    Toolchain {
        name: pin.to_string(),
        pin,
        libraries: libraries.to_vec(),
        reason: None,
        host_compiler,
    }
}
