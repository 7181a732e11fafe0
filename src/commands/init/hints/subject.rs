//! One output to adopt, with all that is known of it before any compile, and the guesses that follow.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::command::{Logged, NvccCommand};
use super::given::Given;
use super::settings::{self, BuildSettings, KnownFlag, KnownFlags};
use super::targets::Targets;
use crate::commands::init::scan::device::Committed;
use crate::commands::init::search::failure::missing_header;
use crate::commands::shared::sources::Source;
use crate::commands::shared::sources::optix::{is_callable, is_optix_word};
use crate::config::{FileKind, Include, RelPath, Standard};
use crate::cuda::Arch;
use crate::diagnostic::Finding;

const MOST_MATHS: usize = 6;
const MOST_TESTED_MACROS: usize = 6;

pub struct Subject<'a> {
    pub path: RelPath,
    pub source: &'a Source,
    pub hints: &'a Hints<'a>,
    /// That of its trials.
    pub arch: Arch,
    /// Those of a binary.
    pub targets: Option<Targets>,
    /// `None` if there is no file yet, or a damaged one.
    pub committed: Option<Committed<'a>>,
    pub claims: Vec<NvccCommand>,
    /// Where no script has a command for it, the flags that scripts seem to give it.
    pub mentioned: Vec<KnownFlag>,
}

/// What holds for the project as a whole.
pub struct Hints<'a> {
    pub given: &'a Given,
    pub std: Standard,
    /// Every flag that any script mentions.
    pub switches: BTreeSet<KnownFlag>,
}

impl Subject<'_> {
    /// The scripts' commands, the most credible first.
    fn credible_claims(&self) -> Vec<&NvccCommand> {
        let mut claims: Vec<&NvccCommand> = self.claims.iter().collect();
        claims.sort_by_key(|claim| {
            let doubts =
                self.committed.as_ref().map(|file| file.evidence.doubts(claim.flags.math()));
            let votes = self.claims.iter().filter(|other| other.flags == claim.flags).count();
            (doubts, Reverse(claim.is_specific), Reverse(votes), claim.flags.iter().count())
        });
        claims
    }

    pub fn is_optix(&self) -> bool {
        match &self.committed {
            Some(file) => file.evidence.is_optix,
            None if FileKind::of_code(&self.path) == Some(FileKind::OptixIr) => true,
            None => self.source.words.iter().any(|word| is_optix_word(word)),
        }
    }

    /// All that its toolkit must build.
    pub fn archs(&self) -> BTreeSet<Arch> {
        self.targets.as_ref().map_or([self.arch].into(), Targets::all)
    }

    pub fn logged(&self) -> Option<&Logged> {
        self.credible_claims().first()?.logged.as_ref()
    }

    /// Whether some command gives all its flags.
    pub fn is_followed(&self) -> bool {
        self.claims.iter().any(NvccCommand::is_followed)
    }

    pub fn is_scripted(&self, flag: &str) -> bool {
        self.claims.iter().any(|claim| claim.flags.has(flag))
            || self.mentioned.iter().any(|mentioned| mentioned.as_str() == flag)
    }

    /// What the most credible command says, corrected by what the file shows.
    pub fn first_guess(&self) -> BuildSettings {
        self.guess(&[])
    }

    /// The same with all that the scripts mention, for when no search can tell what is needed.
    pub fn only_guess(&self) -> BuildSettings {
        self.guess(&self.mentioned)
    }

    fn guess(&self, more: &[KnownFlag]) -> BuildSettings {
        let claim = self.credible_claims().first().copied();
        let claimed = claim.iter().flat_map(|claim| claim.flags.iter());
        let implied = self.logged().into_iter().flat_map(|logged| &logged.implied);
        let implied =
            implied.filter(|it| it.macro_name().is_some_and(|name| self.source.mentions(name)));
        let mut flags: KnownFlags = claimed.chain(more).chain(implied).cloned().collect();
        // nvcc drops a function that nothing calls, unless the code is relocatable.
        if !self.is_followed() && self.source.words.iter().any(|word| is_callable(word)) {
            flags.set(KnownFlag::known(settings::RELOCATABLE), true);
        }
        self.hints.given.apply(BuildSettings {
            std: claim.and_then(|claim| claim.std).unwrap_or(self.hints.std),
            flags: match &self.committed {
                Some(file) => file.evidence.correct(&flags, self.source.asserts),
                None => flags,
            },
            other_flags: claim.map(|claim| claim.other_flags.clone()).unwrap_or_default(),
            include: match self.logged() {
                Some(logged) => logged.include.clone(),
                None => self.include_with(&self.source.includes[0]),
            },
        })
    }

    /// Settings one step from `from`, the likeliest first. `failure` is nvcc's, if it did not compile.
    pub fn nearby(&self, from: &BuildSettings, failure: Option<&Finding>) -> Vec<BuildSettings> {
        let Some(Committed { evidence, .. }) = &self.committed else { return Vec::new() };
        let with_flags = |flags: KnownFlags| BuildSettings { flags, ..from.clone() };
        let toggled = |switch: &KnownFlag| with_flags(from.flags.toggled(switch));
        let claimed =
            self.credible_claims().into_iter().map(|claim| with_flags(claim.flags.clone()));
        let tested = self.source.tested_macros.iter().take(MOST_TESTED_MACROS);
        let tested = Vec::from_iter(tested.filter_map(|it| KnownFlag::parse("-D", || Some(it))));
        let macros = self.relevant_switches().chain(&tested).map(toggled);

        let mut all: Vec<BuildSettings> = Vec::new();
        if let Some(failure) = failure {
            all.extend(self.remedies(from, failure));
            all.extend(claimed.chain(macros));
        } else {
            all.extend(self.with_each_standard(from).into_iter().chain(claimed));
            for math in evidence.maths().into_iter().take(MOST_MATHS) {
                all.push(with_flags(from.flags.with_math(math)));
            }
            if self.source.mentions("assert") {
                all.push(toggled(&KnownFlag::known(settings::NO_ASSERTS)));
            }
            all.extend(macros.chain(self.with_each_include(from)));
            all.push(BuildSettings { std: Standard::CPP20, ..from.clone() });
            for flag in [settings::RESTRICT, settings::RELOCATABLE] {
                all.push(toggled(&KnownFlag::known(flag)));
            }
        }
        all.retain(|settings| !evidence.rules_out(&settings.flags));
        all.into_iter().map(|settings| self.hints.given.apply(settings)).collect()
    }

    /// Steps that may mend a failed compile. They define no macro that the scripts do not have, which
    /// could make another program of the source.
    pub fn remedies(&self, from: &BuildSettings, failure: &Finding) -> Vec<BuildSettings> {
        let with_flag = |flag: &KnownFlag| {
            let mut settings = from.clone();
            settings.flags.set(flag.clone(), true);
            settings
        };
        let (message, mut all) = (failure.message(), Vec::new());
        // nvcc names these when the source needs them.
        for flag in settings::LANGUAGE {
            if message.contains(flag.trim_start_matches('-')) {
                all.push(with_flag(&KnownFlag::known(flag)));
            }
        }
        if message.contains("requires separate compilation") {
            all.push(with_flag(&KnownFlag::known(settings::RELOCATABLE)));
        }
        all.extend(self.with_each_include(from));
        if missing_header(failure).is_none() {
            all.extend(self.with_each_standard(from));
            all.push(BuildSettings { std: Standard::CPP20, ..from.clone() });
        }
        let macros = self.relevant_switches().filter(|flag| flag.macro_name().is_some());
        all.extend(macros.map(with_flag));
        all.into_iter().map(|settings| self.hints.given.apply(settings)).collect()
    }

    fn relevant_switches(&self) -> impl Iterator<Item = &KnownFlag> {
        self.hints.switches.iter().filter(|switch| {
            !switch.is_math() && switch.macro_name().is_none_or(|name| self.source.mentions(name))
        })
    }

    fn with_each_standard(&self, from: &BuildSettings) -> Vec<BuildSettings> {
        let claimed = self.credible_claims().into_iter().filter_map(|claim| claim.std);
        let all = claimed.chain([Standard::CPP17, Standard::CPP14]);
        all.map(|std| BuildSettings { std, ..from.clone() }).collect()
    }

    fn with_each_include(&self, from: &BuildSettings) -> Vec<BuildSettings> {
        let all = self.source.includes.iter();
        all.map(|it| BuildSettings { include: self.include_with(it), ..from.clone() }).collect()
    }

    /// A log's folders stay first.
    fn include_with(&self, folders: &[RelPath]) -> Vec<Include> {
        let logged = self.logged().map_or(&[][..], |logged| &logged.include);
        let others = folders.iter().cloned().map(Include::Relative);
        logged.iter().cloned().chain(others.filter(|it| !logged.contains(it))).collect()
    }
}
