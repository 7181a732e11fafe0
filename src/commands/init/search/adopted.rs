//! An output, as `init` will write it into kernels.toml.

use super::freeze::Obstacle;
use super::pins::{Pinned, Proposal};
use super::reproduce::{Recovery, TrialResult};
use crate::commands::init::hints::settings::{self, BuildSettings};
use crate::commands::init::hints::subject::Subject;
use crate::config::RelPath;
use crate::cuda::{Arch, Compiler, Isa, Library, NvccVersion};
use crate::ptx::Interface;

#[derive(Debug, Clone)]
pub struct Adopted {
    pub path: RelPath,
    pub source: RelPath,
    pub arch: Arch,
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
    pub differing_entries: Vec<String>,
    /// Whether `rebuild` will give it other entry points.
    pub breaks_interface: bool,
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
        Self {
            path: subject.path.clone(),
            source: subject.source.path.clone(),
            arch,
            moved_from: (moves && committed.is_some()).then_some(subject.arch),
            frozen,
            is_confirmed: false,
            libraries: subject.source.libraries.clone(),
            settings,
            toolchain,
            compiler: proposal.compiler,
            made_by: searched.filter(|it| it.best.reproduces()).map(|it| it.maker.compiler()),
            assemble: !subject.is_optix(),
            isa: committed.map(|file| file.interface.version),
            build,
            proof,
            entries: match committed {
                Some(file) => entry_names(&file.interface),
                None => subject.source.words.iter().cloned().collect(),
            },
            differing_entries: difference.map(|it| it.entries.clone()).unwrap_or_default(),
            breaks_interface: difference.is_some_and(|difference| difference.breaks_interface),
        }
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

pub fn entry_names(interface: &Interface) -> Vec<String> {
    interface.entries.iter().map(|entry| entry.name.clone()).collect()
}
