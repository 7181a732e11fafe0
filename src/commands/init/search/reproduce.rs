//! Finds the settings that reproduce one file, by compiling.
//!
//! From the first guess it tries one step at a time, and goes on from any step that comes closer.

use std::borrow::Cow;
use std::collections::HashSet;

use super::failure::{missing_header, missing_library};
use super::trials::{self, Runner};
use crate::commands::init::hints::command::NvccCommand;
use crate::commands::init::hints::settings::{self, BuildSettings, KnownFlag};
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::hints::targets::Targets;
use crate::commands::init::scan::device::{Committed, Reference};
use crate::commands::shared::sources::pairing;
use crate::config::Standard;
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::ptx::Interface;
use crate::ptx::diff::{Comparison, Program};
use crate::toolchain::Toolkit;
use crate::util::files::{self, Limit};

/// For one file, in the search itself. Confirming what it found takes a few more.
const MOST_TRIALS: usize = 24;

#[derive(Debug, Clone)]
pub struct Trial {
    pub settings: BuildSettings,
    pub result: TrialResult,
    /// Why ptxas refuses what came out.
    pub unassembled: Option<Finding>,
}

#[derive(Debug, Clone)]
pub enum TrialResult {
    /// But for line ends, comments and the builder's folder.
    Same,
    Differs(Difference),
    Failed(Finding),
}

#[derive(Debug, Clone, Default)]
pub struct Difference {
    pub entries: Vec<String>,
    pub details: Vec<String>,
    /// Whether `rebuild` will need `--accept-changes`.
    pub breaks_interface: bool,
    pub is_unrelated: bool,
    lines: usize,
}

/// A finished search.
#[derive(Debug, Clone)]
pub struct Recovery {
    /// The toolkit that it compiled with.
    pub maker: Toolkit,
    pub best: Trial,
    /// Those that give all of a binary's machine code.
    pub targets: Option<Targets>,
    trials: Vec<Trial>,
    /// Commands of scripts that were compiled, and gave other PTX than `best` does.
    pub refuted: Vec<NvccCommand>,
}

pub struct Search<'a> {
    runner: &'a Runner<'a>,
    subject: &'a Subject<'a>,
    file: &'a Committed<'a>,
    toolkit: &'a Toolkit,
    /// `None` for machine code.
    committed: Option<Program>,
    trials: Vec<Trial>,
}

impl Trial {
    pub fn reproduces(&self) -> bool {
        matches!(self.result, TrialResult::Same)
    }

    pub fn failure(&self) -> Option<&Finding> {
        if let TrialResult::Failed(failure) = &self.result { Some(failure) } else { None }
    }

    fn distance(&self) -> Distance {
        match &self.result {
            TrialResult::Same => Distance::None,
            TrialResult::Differs(Difference { entries, lines, .. }) => {
                Distance::Differs { entries: entries.len(), lines: *lines }
            }
            TrialResult::Failed(_) => Distance::Failed,
        }
    }

    /// Against stale PTX a wrong flag can come a little closer by chance, and must not be kept for that.
    fn is_clearly_closer_than(&self, other: &Self) -> bool {
        const MARGIN: usize = 4;
        match self.distance() {
            Distance::Differs { entries, lines } => {
                Distance::Differs { entries, lines: lines * MARGIN } < other.distance()
            }
            own => own < other.distance(),
        }
    }
}

/// How far a trial is from the committed file. Less is closer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    None,
    Differs { entries: usize, lines: usize },
    Failed,
}

impl<'a> Search<'a> {
    pub fn new(
        runner: &'a Runner,
        subject: &'a Subject,
        file: &'a Committed,
        toolkit: &'a Toolkit,
    ) -> Result<Self> {
        let (path, root) = (&subject.path, &subject.hints.given.roots.project);
        let ptx = match file.reference {
            Reference::File => {
                Some(files::read(&path.under(root), Limit::PTX).cannot("read", path)?)
            }
            Reference::Ptx(ptx) => Some(ptx.clone()),
            Reference::Cubin => None,
        };
        let committed = (ptx.as_deref().map(Program::read).transpose())
            .map_err(|fault| Finding::about(Code::InvalidPtx, path, fault.to_string()))?;
        Ok(Self { runner, subject, file, toolkit, committed, trials: Vec::new() })
    }

    pub fn recover(mut self) -> Result<Recovery> {
        let best = self.best_trial()?;
        let mut best = self.without_idle_flags(best)?;
        let mut refuted = Vec::new();
        for claim in self.subject.claims.iter().filter(|claim| claim.is_complete) {
            if best.reproduces() && !self.file.evidence.rules_out(&claim.flags) {
                let flags = claim.flags.clone();
                let trial = self.attempt(BuildSettings { flags, ..best.settings.clone() })?;
                if !trial.reproduces() {
                    refuted.push(claim.clone());
                } else if !self.is_scripted(&best.settings) {
                    // Of two sets of flags that give these bytes, the author meant the script's.
                    best = trial;
                }
            }
        }
        let targets = self.targets_that_give_its_images(&mut best)?;
        Ok(Recovery { maker: self.toolkit.clone(), best, targets, trials: self.trials, refuted })
    }

    /// One image of a binary came out the same. That counts only if all its machine code does, which may
    /// also have been made from the PTX that it holds.
    fn targets_that_give_its_images(&self, best: &mut Trial) -> Result<Option<Targets>> {
        // Such machine code holds paths.
        let has_lines =
            [settings::LINE_INFO, settings::DEBUG].iter().any(|it| best.settings.flags.has(it));
        let Some(likeliest) =
            self.subject.targets.as_ref().filter(|_| best.reproduces() && !has_lines)
        else {
            return Ok(None);
        };
        let from_its_ptx = Targets { compiled: likeliest.ptx.clone(), ..likeliest.clone() };
        'targets: for targets in [likeliest.clone(), from_its_ptx] {
            for (&image, hash) in self.file.cubins {
                let Some(arch) = targets.compiled_for(image) else { continue 'targets };
                let output = trials::output(self.subject, arch, &best.settings, self.toolkit);
                if self.runner.assemble(&output, image, self.toolkit)? != Some(*hash) {
                    continue 'targets;
                }
            }
            return Ok(Some(targets));
        }
        let detail = "only machine code differs, as it does with other options for ptxas";
        best.result = TrialResult::Differs(Difference {
            details: vec![detail.to_owned()],
            ..Difference::default()
        });
        Ok(None)
    }

    /// `recovery` with the standard `std`, if that serves this file as well.
    pub fn with_standard(mut self, recovery: &Recovery, std: Standard) -> Result<Recovery> {
        self.trials.clone_from(&recovery.trials);
        let trial = self.attempt(BuildSettings { std, ..recovery.best.settings.clone() })?;
        // A binary's verdict covers more than this one trial.
        let is_worse = recovery.best.is_clearly_closer_than(&trial) || !self.file.cubins.is_empty();
        let best = if is_worse { recovery.best.clone() } else { trial };
        Ok(Recovery { best, trials: self.trials, ..recovery.clone() })
    }

    fn is_scripted(&self, settings: &BuildSettings) -> bool {
        self.subject.claims.iter().any(|claim| claim.flags == settings.flags)
    }

    fn best_trial(&mut self) -> Result<Trial> {
        let mut current = self.attempt(self.subject.first_guess())?;
        let mut best = current.clone();
        // A macro might switch that `#include` off, and so pass for the closest flags.
        if current.failure().and_then(missing_library).is_some() {
            return Ok(best);
        }
        while !current.reproduces() && self.trials.len() < MOST_TRIALS {
            let neighbours = self.subject.nearby(&current.settings, current.failure());
            let is_new = |settings: &BuildSettings| {
                self.trials.iter().all(|trial| trial.settings != *settings)
            };
            let Some(next) = neighbours.into_iter().find(is_new) else { break };
            let trial = self.attempt(next)?;
            if trial.is_clearly_closer_than(&best) {
                best = trial.clone();
            }
            // Another error means that the first is mended, as when a header is found at last.
            let is_progress = match (trial.failure(), current.failure()) {
                (Some(new), Some(old)) => {
                    missing_header(old).is_some() && missing_header(new).is_none()
                }
                _ => trial.distance() < current.distance(),
            };
            if is_progress {
                current = trial;
            }
        }
        Ok(best)
    }

    /// Drops each guessed flag that makes no difference. A script's flags stay: they tell what the author wants.
    fn without_idle_flags(&mut self, mut best: Trial) -> Result<Trial> {
        let is_guessed = |switch: &&KnownFlag| {
            switch.as_str() != settings::DEBUG
                && !self.subject.claims.iter().any(|claim| claim.flags.has(switch.as_str()))
        };
        let guessed: Vec<KnownFlag> =
            best.settings.flags.iter().filter(is_guessed).cloned().collect();
        for switch in guessed {
            let flags = best.settings.flags.toggled(&switch);
            if !self.file.evidence.rules_out(&flags) && best.failure().is_none() {
                let trial = self.attempt(BuildSettings { flags, ..best.settings.clone() })?;
                // Without -rdc the PTX may be the same, and no longer assemble.
                let assembles_as_well = trial.unassembled.is_none() || best.unassembled.is_some();
                if trial.distance() == best.distance() && assembles_as_well {
                    best = trial;
                }
            }
        }
        Ok(best)
    }

    fn attempt(&mut self, settings: BuildSettings) -> Result<Trial> {
        let settings = self.subject.hints.given.apply(settings);
        if let Some(known) = self.trials.iter().find(|trial| trial.settings == settings) {
            return Ok(known.clone());
        }
        let output = trials::output(self.subject, self.subject.arch, &settings, self.toolkit);
        let (result, unassembled) = match self.runner.compile(&output, self.toolkit)? {
            Ok(compiled) => {
                let (image, cubins) = (self.file.interface.target, self.file.cubins);
                let result = match &self.committed {
                    Some(committed) => self.compare(committed, &compiled.ptx)?,
                    None if self.runner.assemble(&output, image, self.toolkit)?.as_ref()
                        == cubins.get(&image) =>
                    {
                        TrialResult::Same
                    }
                    None => self.compare_names(&compiled.interface),
                };
                (result, compiled.unassembled)
            }
            Err(failure) => (TrialResult::Failed(failure), None),
        };
        let trial = Trial { settings, result, unassembled };
        self.trials.push(trial.clone());
        Ok(trial)
    }

    /// No flag gives a `.version` that was lowered by hand, so that must not count against any.
    fn with_committed_version<'p>(&self, ptx: &'p [u8]) -> Cow<'p, [u8]> {
        let written = self.file.interface.version;
        if self.file.emitted_isa() <= written {
            return Cow::Borrowed(ptx);
        }
        let [emitted, lowered] =
            [self.toolkit.facts.isa, written].map(|isa| format!("\n.version {isa}"));
        Cow::Owned(String::from_utf8_lossy(ptx).replacen(&emitted, &lowered, 1).into_bytes())
    }

    fn compare(&self, committed: &Program, ptx: &[u8]) -> Result<TrialResult> {
        let program = Program::read(&self.with_committed_version(ptx)).map_err(|fault| {
            Finding::about(Code::CompileFailed, &self.subject.path, fault.to_string())
        })?;
        if program.fingerprint == committed.fingerprint {
            return Ok(TrialResult::Same);
        }
        let comparison = Comparison::of(committed, &program);
        Ok(TrialResult::Differs(Difference {
            is_unrelated: are_unrelated(&committed.interface, &program.interface),
            entries: comparison.differing_entries(),
            details: comparison.against_source(),
            breaks_interface: !comparison.changes.is_empty(),
            lines: comparison.edits.iter().map(|edit| edit.distance).sum(),
        }))
    }

    /// Of machine code that differs, only its entries' names can be compared.
    fn compare_names(&self, new: &Interface) -> TrialResult {
        let entries = pairing::unshared_entries(self.file.interface, new);
        TrialResult::Differs(Difference {
            is_unrelated: are_unrelated(self.file.interface, new),
            details: vec!["it holds no PTX, so its machine code was compared".to_owned()],
            breaks_interface: !entries.is_empty(),
            entries,
            lines: 1,
        })
    }
}

/// Whether both have entries, and none of one name.
fn are_unrelated(old: &Interface, new: &Interface) -> bool {
    let [old, new] = [old, new].map(|it| HashSet::<_>::from_iter(pairing::entry_names(it)));
    !old.is_empty() && !new.is_empty() && old.is_disjoint(&new)
}
