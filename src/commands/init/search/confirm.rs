//! Compiles each file as `rebuild` will, so that what `init` writes builds. It mends the settings
//! where nvcc's message says how, and otherwise finds the obstacle.

use super::adopted::{Adopted, Proof, entry_names};
use super::failure::missing_library;
use super::freeze::Obstacle;
use super::reproduce::Recovery;
use super::trials::{self, CompiledPtx, Runner};
use crate::commands::init::hints::settings::{BuildSettings, KnownFlag, NO_ASSERTS};
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::scan::device::Reference;
use crate::commands::shared::sources::pairing;
use crate::diagnostic::{Code, Finding, Result};
use crate::ptx::{Change, Interface};
use crate::toolchain::Toolkit;

const MOST_TRIALS: usize = 12;

pub struct Confirmer<'a> {
    pub runner: &'a Runner<'a>,
    pub subject: &'a Subject<'a>,
    pub file: &'a Adopted,
    /// The pin's.
    pub toolkit: &'a Toolkit,
}

impl Confirmer<'_> {
    /// The file with what the toolkit made of it. `searched` is the search for its settings.
    pub fn confirm(&self, searched: Option<&Recovery>) -> Result<Adopted> {
        let Self { subject, toolkit, .. } = self;
        let (mut file, release) = (self.file.clone(), toolkit.facts.build.release);
        if !toolkit.can_build(file.arch) {
            file.freeze(Obstacle::Arch(file.arch, release));
            return Ok(file);
        }
        let searched =
            searched.filter(|it| it.maker.path == toolkit.path && file.arch == subject.arch);
        let built = match searched.and_then(|recovery| recovery.best.failure()) {
            // The search has tried all that could be tried here.
            Some(failure) => Err(failure.clone()),
            None => self.first_that_compiles()?,
        };
        let (mut settings, compiled) = match built {
            Ok(built) => built,
            Err(failure) => {
                match missing_library(&failure) {
                    // That is the toolkit's lack, which an install mends.
                    Some(library) => file.libraries.push(library),
                    None => file.freeze(Obstacle::Compile(failure, file.compiler, release)),
                }
                return Ok(file);
            }
        };
        if file.proof != Proof::Reproduced {
            settings = self.without_idle_ndebug(settings, &compiled.ptx)?;
        } else if settings != file.settings {
            file.proof = Proof::Unverified;
        }
        if let Some(committed) = &subject.committed {
            let changes = committed.interface.changes_to(&compiled.interface);
            let is_of_header =
                |it: &Change| matches!(it, Change::IsaRaised { .. } | Change::Target { .. });
            file.breaks_interface = match committed.reference {
                Reference::Cubin => {
                    !pairing::unshared_entries(committed.interface, &compiled.interface).is_empty()
                }
                _ => !changes.iter().all(is_of_header),
            };
        }
        let unneeded = toolkit.missing_libraries(&file.libraries);
        file.libraries.retain(|library| !unneeded.contains(library));
        Ok(Adopted {
            entries: entry_names(&compiled.interface),
            variables: compiled.interface.variables.keys().cloned().collect(),
            is_barren: !self.has_use(&compiled.interface, &settings),
            sdks: compiled.sdks,
            settings,
            is_confirmed: true,
            ..file
        })
    }

    /// Whether a program could ask for something in it. Host code that calls Thrust has entries too,
    /// which only the runtime launches.
    fn has_use(&self, interface: &Interface, settings: &BuildSettings) -> bool {
        let source = self.subject.source;
        let is_own = |name: &String| source.mentions(name) || source.could_paste(name);
        let has_entry = match source.words.contains("__global__") {
            true => !pairing::entry_names(interface).is_empty(),
            false => {
                pairing::entry_names(interface).iter().any(is_own)
                    || interface.entries.iter().any(|entry| !entry.name.starts_with("_Z"))
            }
        };
        has_entry || (settings.keeps_functions() && !interface.functions.is_empty())
    }

    fn first_that_compiles(&self) -> Result<Result<(BuildSettings, CompiledPtx), Finding>> {
        let mut current = self.file.settings.clone();
        let mut failure = match self.compile(&current)? {
            Ok(compiled) => return Ok(Ok((current, compiled))),
            Err(failure) => failure,
        };
        let mut tried = vec![current.clone()];
        while tried.len() < MOST_TRIALS
            && failure.code == Code::CompileFailed
            && missing_library(&failure).is_none()
        {
            let remedies = self.subject.remedies(&current, &failure);
            let Some(next) = remedies.into_iter().find(|next| !tried.contains(next)) else { break };
            tried.push(next.clone());
            match self.compile(&next)? {
                Ok(compiled) => return Ok(Ok((next, compiled))),
                Err(other) if is_progress(&failure, &other) => (current, failure) = (next, other),
                Err(_) => {}
            }
        }
        Ok(Err(failure))
    }

    /// The text suggests `-DNDEBUG` even for an `assert` that the compiler never sees, as under `#if 0`.
    fn without_idle_ndebug(&self, settings: BuildSettings, ptx: &[u8]) -> Result<BuildSettings> {
        let flags = settings.flags.toggled(&KnownFlag::known(NO_ASSERTS));
        let without = self.subject.hints.given.apply(BuildSettings { flags, ..settings.clone() });
        if !settings.flags.has(NO_ASSERTS) || self.subject.is_scripted(NO_ASSERTS) {
            return Ok(settings);
        }
        let other = self.compile(&without)?;
        Ok(if other.is_ok_and(|other| other.ptx == ptx) { without } else { settings })
    }

    fn compile(&self, settings: &BuildSettings) -> Result<Result<CompiledPtx, Finding>> {
        let output = trials::output(self.subject, self.file.arch, settings, self.toolkit);
        let compiled = self.runner.compile(&output, self.toolkit)?;
        Ok(compiled.and_then(|mut compiled| compiled.unassembled.take().map_or(Ok(compiled), Err)))
    }
}

/// Whether the fault that `old` names is gone, though another remains.
fn is_progress(old: &Finding, new: &Finding) -> bool {
    let (old_text, new_text) = (old.message(), new.message());
    let is_mended = |sign: &&str| old_text.contains(sign) && !new_text.contains(sign);
    ["No such file", "relaxed-constexpr", "extended-lambda"].iter().any(is_mended)
}
