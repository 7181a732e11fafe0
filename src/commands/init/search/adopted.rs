//! An output, as `init` will write it into kernels.toml.

use std::collections::BTreeSet;

use super::freeze::Obstacle;
use super::pins::{Pinned, Proposal};
use super::reproduce::{Recovery, TrialResult};
use crate::commands::init::hints::settings::{self, BuildSettings};
use crate::commands::init::hints::subject::Subject;
use crate::commands::init::hints::targets::Targets;
use crate::commands::init::scan::device::Reference;
use crate::commands::shared::sources::optix::is_callable;
use crate::config::{FileKind, RelPath};
use crate::cuda::{Arch, Compiler, Isa, Library, NvccVersion};
use crate::ptx::Interface;
use crate::util::text;

#[derive(Debug, Clone)]
pub struct Adopted {
    pub path: RelPath,
    pub source: RelPath,
    pub arch: Arch,
    /// Those of a binary.
    pub targets: Option<Targets>,
    /// Those that a binary had, or was to have, and that its toolkit cannot build.
    pub lost_archs: BTreeSet<Arch>,
    /// The committed file's target, if that is another.
    pub moved_from: Option<Arch>,
    pub frozen: Option<Obstacle>,
    /// Whether the pin has compiled it with these settings.
    pub is_confirmed: bool,
    pub libraries: Vec<Library>,
    pub settings: BuildSettings,
    pub toolchain: Pinned,
    pub compiler: Compiler,
    /// The one that reproduced it.
    pub made_by: Option<Compiler>,
    pub assemble: bool,
    /// The ISA that the committed file's header gives.
    pub isa: Option<Isa>,
    pub build: Option<NvccVersion>,
    pub proof: Proof,
    /// The entries after `rebuild`. With neither PTX nor a compile to go by, they are all its source's words.
    pub entries: Vec<String>,
    pub variables: Vec<String>,
    pub differing_entries: Vec<String>,
    /// Whether `rebuild` will give it other entry points.
    pub breaks_interface: bool,
    /// Whether the file has no compiler's heading, so that `rebuild` takes it for a person's.
    pub is_unsigned: bool,
    /// Whether a command that was fully read gives its flags.
    pub is_followed: bool,
    /// Whether its compile has shown that it holds nothing to load.
    pub is_barren: bool,
    /// The variables of the SDKs in which its compile found a header.
    pub sdks: BTreeSet<String>,
}

/// How much stands behind a file's settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    Reproduced,
    /// The toolkit that made it gives something else.
    NotReproduced,
    /// The toolkit that made it is not at hand.
    Unverified,
    /// There is no PTX to go by.
    New,
}

impl Adopted {
    pub(super) fn new(subject: &Subject, searched: Option<&Recovery>, proposal: &Proposal) -> Self {
        let committed = subject.committed.as_ref();
        let build = committed.and_then(|file| file.build);
        let best = searched.map(|recovery| &recovery.best);
        let difference = best.and_then(|best| match &best.result {
            TrialResult::Differs(difference) => Some(difference),
            _ => None,
        });
        let is_by_maker = |it: &Recovery| build == Some(it.maker.facts.build);
        let proof = match searched {
            _ if committed.is_none() => Proof::New,
            Some(search) if search.best.reproduces() => Proof::Reproduced,
            // Its heading does not tell which compiler made it, and most files are nvcc's.
            Some(search) if search.maker.compiler() == Compiler::Nvrtc => Proof::Unverified,
            Some(search) if is_by_maker(search) || difference.is_none() => Proof::NotReproduced,
            _ => Proof::Unverified,
        };
        let mut settings = best.map_or_else(|| subject.only_guess(), |best| best.settings.clone());
        for flag in &subject.mentioned {
            if proof != Proof::Reproduced && settings::LANGUAGE.contains(&flag.as_str()) {
                settings.flags.set(flag.clone(), true);
            }
        }
        let is_buildable = !proposal.unbuildable.contains(&subject.arch);
        let moves = !is_buildable && (proposal.moves_files || committed.is_none());
        let arch = if moves { proposal.usable_arch } else { subject.arch };
        let toolchain = proposal.for_arch(arch);
        let frozen =
            (!is_buildable && !moves).then(|| Obstacle::Arch(arch, toolchain.pin.release()));
        let mut file = Self {
            path: subject.path.clone(),
            source: subject.source.path.clone(),
            arch,
            targets: None,
            lost_archs: BTreeSet::new(),
            moved_from: (moves && committed.is_some()).then_some(subject.arch),
            frozen,
            is_confirmed: false,
            libraries: subject.source.libraries.clone(),
            settings,
            toolchain,
            compiler: proposal.compiler,
            made_by: searched.filter(|it| it.best.reproduces()).map(|it| it.maker.compiler()),
            assemble: !subject.is_optix(),
            isa: (committed.filter(|file| !matches!(file.reference, Reference::Cubin)))
                .map(|file| file.interface.version),
            build,
            proof,
            entries: match committed {
                Some(file) => entry_names(file.interface),
                None => subject.source.words.iter().cloned().collect(),
            },
            variables: committed
                .iter()
                .flat_map(|it| it.interface.variables.keys().cloned())
                .collect(),
            differing_entries: difference.map(|it| it.entries.clone()).unwrap_or_default(),
            breaks_interface: difference.is_some_and(|difference| difference.breaks_interface),
            is_unsigned: false,
            is_followed: subject.is_followed(),
            is_barren: false,
            sdks: BTreeSet::new(),
        };
        if let Some(targets) =
            searched.and_then(|it| it.targets.as_ref()).or(subject.targets.as_ref())
        {
            file.fit(targets, proposal);
        }
        file
    }

    /// Gives a binary the toolkit that builds most of `wanted`. Only `--arch` lets one that is
    /// committed lose the rest.
    fn fit(&mut self, wanted: &Targets, proposal: &Proposal) {
        let all = wanted.all();
        let lost = |toolchain: Pinned| {
            BTreeSet::from_iter(all.iter().copied().filter(|it| !proposal.builds(toolchain, *it)))
        };
        let others = proposal.others.values().copied();
        let best = [proposal.main].into_iter().chain(others).min_by_key(|it| lost(*it).len());
        self.toolchain = best.unwrap_or(proposal.main);
        self.lost_archs = lost(self.toolchain);
        let mut targets = wanted.only(|arch| !self.lost_archs.contains(&arch));
        if targets.compiled.is_empty() {
            let usable = Targets::of(proposal.usable_arch);
            targets =
                FileKind::of_code(&self.path).and_then(|it| usable.of_kind(it)).unwrap_or(targets);
        }
        if !targets.all().contains(&self.arch) {
            self.arch = targets.oldest().unwrap_or(self.arch);
        }
        let may_lose = proposal.moves_files || self.proof == Proof::New;
        let obstacle = |arch: &Arch| Obstacle::Arch(*arch, self.toolchain.pin.release());
        self.frozen = self.lost_archs.first().filter(|_| !may_lose).map(obstacle);
        (self.targets, self.moved_from) = (Some(targets), None);
    }

    pub fn is_ptx(&self) -> bool {
        self.targets.is_none()
    }

    /// `3 PTX files`, or `3 files` if some are binaries.
    pub fn count(files: &[Self]) -> String {
        text::count(files.len(), if files.iter().all(Self::is_ptx) { "PTX file" } else { "file" })
    }

    /// Only PTX that is committed can be frozen.
    pub fn is_left_out(&self) -> bool {
        self.frozen.is_some() && (self.proof == Proof::New || self.targets.is_some())
    }

    /// Whether `rebuild` will change what a program depends on.
    pub fn needs_accepting(&self) -> bool {
        let is_changed = self.raised_from().is_some()
            || self.moved_from.is_some()
            || self.breaks_interface
            || (self.proof != Proof::New && !self.lost_archs.is_empty());
        self.frozen.is_none() && is_changed
    }

    /// Its ISA today, if its toolchain emits a later one.
    pub fn raised_from(&self) -> Option<Isa> {
        self.isa.filter(|isa| *isa < self.toolchain.isa)
    }

    /// A frozen file keeps its bytes, and so its target and its entry points.
    pub(super) fn freeze(&mut self, obstacle: Obstacle) {
        self.arch = self.moved_from.take().unwrap_or(self.arch);
        self.breaks_interface = false;
        self.frozen = Some(obstacle);
    }
}

/// With OptiX's callable programs, which are asked for in the same way.
pub fn entry_names(interface: &Interface) -> Vec<String> {
    let callables = interface.functions.iter().filter(|function| is_callable(&function.name));
    interface.entries.iter().chain(callables).map(|entry| entry.name.clone()).collect()
}
