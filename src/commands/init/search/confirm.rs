//! Compiles each file as `rebuild` will, so that what `init` writes builds. It mends the settings
//! where nvcc's message says how, and otherwise finds the obstacle.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::adopted::{Adopted, Proof, entry_names};
use super::failure::missing_library;
use super::freeze::Obstacle;
use super::reproduce::{Recovery, TrialResult};
use super::trials::{self, CompiledPtx};
use crate::commands::init::hints::settings::{BuildSettings, KnownFlag, NO_ASSERTS};
use crate::commands::init::hints::subject::{Hints, Subject};
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::Executor;
use crate::ptx::Change;
use crate::toolchain::Toolkit;

const MOST_TRIALS: usize = 12;

pub struct Confirmer<'a> {
    pub executor: &'a Executor<'a>,
    pub hints: &'a Hints<'a>,
    pub compiles: AtomicUsize,
}

impl Confirmer<'_> {
    /// `file` with what the pin's `toolkit` made of it. `searched` is a search with that same toolkit.
    pub fn confirm(
        &self,
        subject: &Subject,
        file: &Adopted,
        toolkit: &Toolkit,
        searched: Option<&Recovery>,
    ) -> Result<Adopted> {
        let (mut file, release) = (file.clone(), toolkit.facts.build.release);
        if !toolkit.can_build(file.arch) {
            file.freeze(Obstacle::Arch(file.arch, release));
            return Ok(file);
        }
        let built = match searched.map(|recovery| &recovery.best.result) {
            // The search has tried all that could be tried here.
            Some(TrialResult::Failed(failure)) => Err(failure.clone()),
            _ => self.first_that_compiles(subject, &file, toolkit)?,
        };
        let (mut settings, compiled) = match built {
            Ok(built) => built,
            Err(failure) => {
                match missing_library(&failure) {
                    // That is the toolkit's lack, which an install mends.
                    Some(library) => file.libraries.push(library),
                    None => file.freeze(Obstacle::Compile(failure, release)),
                }
                return Ok(file);
            }
        };
        if file.proof != Proof::Reproduced {
            settings = self.without_idle_ndebug(subject, &file, settings, &compiled, toolkit)?;
        } else if settings != file.settings {
            file.proof = Proof::Unverified;
        }
        if let Some(committed) = &subject.committed {
            let changes = committed.interface.changes_to(&compiled.interface);
            file.breaks_interface = changes
                .iter()
                .any(|change| !matches!(change, Change::IsaRaised { .. } | Change::Target { .. }));
        }
        let unneeded = toolkit.missing_libraries(&file.libraries);
        file.libraries.retain(|library| !unneeded.contains(library));
        let entries = entry_names(&compiled.interface);
        Ok(Adopted { settings, entries, is_confirmed: true, ..file })
    }

    fn first_that_compiles(
        &self,
        subject: &Subject,
        file: &Adopted,
        toolkit: &Toolkit,
    ) -> Result<Result<(BuildSettings, CompiledPtx), Finding>> {
        let mut current = file.settings.clone();
        let mut failure = match self.compile(subject, file, &current, toolkit)? {
            Ok(compiled) => return Ok(Ok((current, compiled))),
            Err(failure) => failure,
        };
        let mut tried = vec![current.clone()];
        while tried.len() < MOST_TRIALS
            && failure.code == Code::CompileFailed
            && missing_library(&failure).is_none()
        {
            let remedies = subject.remedies(&current, &failure, self.hints);
            let Some(next) = remedies.into_iter().find(|next| !tried.contains(next)) else { break };
            tried.push(next.clone());
            match self.compile(subject, file, &next, toolkit)? {
                Ok(compiled) => return Ok(Ok((next, compiled))),
                Err(other) if is_progress(&failure, &other) => (current, failure) = (next, other),
                Err(_) => {}
            }
        }
        Ok(Err(failure))
    }

    /// The text suggests `-DNDEBUG` even for an `assert` that the compiler never sees, as under `#if 0`.
    fn without_idle_ndebug(
        &self,
        subject: &Subject,
        file: &Adopted,
        settings: BuildSettings,
        compiled: &CompiledPtx,
        toolkit: &Toolkit,
    ) -> Result<BuildSettings> {
        let flags = settings.flags.toggled(&KnownFlag::known(NO_ASSERTS));
        let without = self.hints.given.apply(BuildSettings { flags, ..settings.clone() });
        if !settings.flags.has(NO_ASSERTS) || subject.is_scripted(NO_ASSERTS) {
            return Ok(settings);
        }
        let other = self.compile(subject, file, &without, toolkit)?;
        Ok(if other.is_ok_and(|other| other.ptx == compiled.ptx) { without } else { settings })
    }

    fn compile(
        &self,
        subject: &Subject,
        file: &Adopted,
        settings: &BuildSettings,
        toolkit: &Toolkit,
    ) -> Result<Result<CompiledPtx, Finding>> {
        let output = trials::output(subject, file.arch, settings, toolkit);
        let (compiled, was_cached) = trials::compile(self.executor, &output, toolkit)?;
        self.compiles.fetch_add(usize::from(!was_cached), Ordering::Relaxed);
        Ok(compiled.and_then(|mut compiled| compiled.unassembled.take().map_or(Ok(compiled), Err)))
    }
}

/// Whether the fault that `old` names is gone, though another remains.
fn is_progress(old: &Finding, new: &Finding) -> bool {
    let (old_text, new_text) = (old.message(), new.message());
    let is_mended = |sign: &&str| old_text.contains(sign) && !new_text.contains(sign);
    ["No such file", "relaxed-constexpr", "extended-lambda"].iter().any(is_mended)
}
