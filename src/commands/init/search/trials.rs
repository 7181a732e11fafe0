//! Compiles a subject as kernels.toml will plan it, so that the next `rebuild` finds it in the cache.

use std::sync::Arc;

use crate::check::Snapshot;
use crate::commands::init::hints::settings::BuildSettings;
use crate::commands::init::hints::subject::Subject;
use crate::compile::schedule::Scheduler;
use crate::compile::{Cache, Compiled, Compiler, Wanted};
use crate::config::{HostChoice, Policy, Roots, Toolchain};
use crate::cuda::{Arch, Library, Pin};
use crate::diagnostic::{Finding, Result};
use crate::graph::{Output, TypesWanted};
use crate::toolchain::Toolkit;

pub struct TrialCompiler<'a> {
    compiler: Compiler<'a>,
    cache: &'a Cache,
    snapshot: Snapshot<'a>,
}

impl<'a> TrialCompiler<'a> {
    pub fn new(scheduler: &'a Scheduler<'a>, roots: &'a Roots, cache: &'a Cache) -> Result<Self> {
        let compiler = Compiler::new(scheduler, roots)?.with_cache(cache);
        Ok(Self { compiler, cache, snapshot: Snapshot::new(roots) })
    }

    /// Also says whether the cache had it.
    pub fn compile(
        &self,
        output: &Output,
        toolkit: &Toolkit,
    ) -> Result<(Result<Compiled, Finding>, bool)> {
        let Self { compiler, cache, snapshot } = self;
        if let Some(cached) = cache.get(output, Wanted::MadeBy(compiler.maker(toolkit)), snapshot) {
            return Ok((Ok(cached), true));
        }
        Ok((compiler.compile(output, toolkit)?.inspect(|compiled| cache.put(compiled)), false))
    }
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
        toolchain: Arc::new(toolchain_for(pin, &subject.source.libraries, HostChoice::default())),
        policy: Policy { ceiling: toolkit.facts.isa, gpus: Vec::new(), max_spill_bytes: None },
    }
}

/// A toolchain that no file describes.
pub fn toolchain_for(pin: Pin, libraries: &[Library], host: HostChoice) -> Toolchain {
    Toolchain { name: pin.to_string(), pin, libraries: libraries.to_vec(), reason: None, host }
}
