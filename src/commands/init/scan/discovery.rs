//! From the project's files to the outputs to adopt. It starts no compiler.

use std::collections::{BTreeMap, BTreeSet};

use super::device::{Found, Maker};
use super::inventory::ProjectFiles;
use super::new_outputs::{self, Planned, USUAL_FOLDER};
use super::on_disk::OnDisk;
use crate::commands::init::hints::claims::Claims;
use crate::commands::init::hints::given::Given;
use crate::commands::init::hints::logs::Logs;
use crate::commands::init::hints::scripts::{self, Script};
use crate::commands::init::hints::subject::{Hints, Subject};
use crate::commands::init::hints::targets::Targets;
use crate::commands::init::search::pins::USUAL_ARCH;
use crate::commands::init::search::vote::most_common;
use crate::commands::shared::sources::pairing;
use crate::commands::shared::sources::{Source, SourceReader};
use crate::config::{FileKind, RelPath, shell};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, Result};
use crate::util::text::Invalid;

const EXAMPLE_PATH: &str = "kernels/saxpy.cu";

/// What `init` was given to go by.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub inventory: &'a ProjectFiles<'a>,
    pub given: &'a Given,
    pub logs: &'a Logs,
    /// The binaries of the tables that `--force` keeps.
    pub kept: &'a BTreeSet<RelPath>,
    pub build_time: bool,
}

/// What compiles have shown to be wrong of an earlier discovery.
#[derive(Clone, Default)]
pub struct RuledOut {
    /// Files, each with a source that does not make it.
    pub pairs: BTreeSet<(RelPath, RelPath)>,
    /// Sources with nothing to load.
    pub sources: BTreeMap<RelPath, Barren>,
}

/// What says that a source has nothing to load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Barren {
    Compiler,
    /// Only its text, since it was not compiled, or did not compile.
    Text,
}

pub struct Discovery<'a> {
    pub ground: Ground<'a>,
    pub hints: Hints<'a>,
    pub sources: Vec<Source>,
    pub claims: Claims<'a>,
    pub found: Vec<Found>,
    pub outputs: Vec<Planned>,
    pub ruled_out: RuledOut,
    /// Whether the project has no kernel, so that one must be written for the configuration to load.
    pub needs_example: bool,
    pub findings: Vec<Finding>,
}

impl<'a> Discovery<'a> {
    pub fn of(ground: Ground<'a>, ruled_out: RuledOut) -> Result<Self> {
        let Ground { inventory, given, logs, kept, build_time } = ground;
        let mut scripts = scripts::find(inventory);
        scripts.retain(|script| !logs.paths.contains(&script.path));
        let hinted = scripts.iter().flat_map(Script::include_folders).collect();
        let reader = SourceReader(&OnDisk::new(inventory, given, hinted));
        let (mut sources, mut findings) = (Vec::new(), inventory.skipped.clone());
        for path in inventory.sources() {
            match shell::check_path(path.as_str()) {
                Ok(()) => sources.push(reader.read(path)),
                Err(Invalid { problem, help }) => {
                    let finding = Finding::about(Code::InvalidConfig, path, "is left out");
                    findings.push(finding.detail(problem).help(help).warning());
                }
            }
        }
        let committed = inventory.device_code().filter(|it| !build_time && !kept.contains(it));
        let found: Vec<Found> =
            committed.map(|path| Found::read(inventory, path)).collect::<Result<_>>()?;
        let paths = sources.iter().map(|it| &it.path).chain(found.iter().map(|it| &it.path));
        let claims = Claims::new(inventory, scripts, logs, &paths.map(RelPath::stem).collect());
        let hints = Hints {
            given,
            std: claims.usual_standard(!found.is_empty()),
            switches: claims.switches(),
        };
        let (outputs, needs_example) = (Vec::new(), false);
        let mut discovery = Self {
            ground,
            hints,
            sources,
            claims,
            found,
            outputs,
            ruled_out,
            needs_example,
            findings,
        };

        discovery.outputs = discovery.found.iter().filter_map(|it| discovery.pair(it)).collect();
        let new = discovery.new_outputs()?;
        discovery.outputs.extend(new);
        let was_asked = !inventory.scope.paths.is_empty() || !logs.paths.is_empty();
        if discovery.outputs.is_empty() && discovery.found.is_empty() && !was_asked {
            let source = new_outputs::unused(inventory, RelPath::root().join(EXAMPLE_PATH));
            let path = RelPath::root().join(&format!("{USUAL_FOLDER}/{}.ptx", source.stem()));
            let path = new_outputs::unused(inventory, path);
            discovery.sources.push(reader.read(&source));
            discovery.outputs.push(Planned { path, source, command: None });
            discovery.needs_example = true;
        }
        let used = discovery.outputs.iter().map(|output| output.source.clone()).collect();
        reader.share_folders(&mut discovery.sources, &used);
        Ok(discovery)
    }

    fn pair(&self, found: &Found) -> Option<Planned> {
        let Found { path, file, maker, fault, .. } = found;
        if *maker == Maker::Llvm || fault.is_some() {
            return None;
        }
        let scripted = |source: &RelPath| self.claims.name_both(source, path);
        let possible = self.sources.iter().filter(|source| {
            !self
                .ruled_out
                .pairs
                .iter()
                .any(|(output, tried)| output == path && *tried == source.path)
        });
        let interface = file.interface.as_ref().ok();
        let source = pairing::source_of(
            path,
            &interface.map(pairing::entry_names).unwrap_or_default(),
            scripted,
            possible,
        )?;
        let is_linked =
            !found.is_ptx() && pairing::takes_several(interface?, source, &self.sources);
        (!is_linked).then(|| Planned {
            path: path.clone(),
            source: source.path.clone(),
            command: None,
        })
    }

    /// For each source that a log or the user names. Where the project ships no device code of
    /// its own and nothing is logged, for all.
    fn new_outputs(&self) -> Result<Vec<Planned>> {
        let Ground { inventory, logs, build_time, .. } = self.ground;
        let is_open = |it: &&Source| !self.ruled_out.sources.contains_key(&it.path);
        let open = Vec::from_iter(self.sources.iter().filter(is_open));
        let is_bare = self.outputs.is_empty()
            && logs.paths.is_empty()
            && self.found.iter().all(|found| found.is_ptx() && found.maker == Maker::Nvidia);
        let is_scripted =
            |it: &Source| self.claims.of(&it.path, None).iter().any(|it| it.is_specific);
        let starters = if is_bare { new_outputs::starters(&open, is_scripted) } else { Vec::new() };
        let starters = BTreeSet::from_iter(starters.into_iter().map(|source| &source.path));

        let mut new = Vec::new();
        for Source { path: source, .. } in open {
            let own = Vec::from_iter(self.outputs.iter().filter(|it| it.source == *source));
            let is_wanted =
                starters.contains(source) || (inventory.scope.names(source) && own.is_empty());
            let mut commands = self.claims.of(source, None);
            if !is_wanted {
                let can_be_made = |kind| build_time || kind != FileKind::OptixIr;
                commands.retain(|it| it.logged.is_some() && it.kind.is_some_and(can_be_made));
            }
            if is_wanted || !commands.is_empty() {
                let mut outputs = new_outputs::of_source(source, &commands, build_time);
                for found in
                    own.iter().filter_map(|own| self.found.iter().find(|it| it.path == own.path))
                {
                    new_outputs::drop_maker_of(found, &mut outputs, inventory);
                }
                new.extend(outputs);
            }
        }
        let folder = most_common(self.outputs.iter().map(|output| output.path.parent()));
        let moves = |it: &&mut Planned| build_time || !new_outputs::is_lasting(inventory, &it.path);
        let folder = folder.unwrap_or_else(|| RelPath::root().join(USUAL_FOLDER));
        new_outputs::gather(new.iter_mut().filter(moves).collect(), &folder, &self.outputs);
        // What lies there was not made from this source, unless a command says so.
        new.retain(|output| {
            let is_taken = self.outputs.iter().any(|other| other.path == output.path);
            let is_in_the_way = self.found.iter().any(|found| found.path == output.path);
            !is_taken && (output.command.is_some() || !is_in_the_way)
        });
        if !build_time {
            new_outputs::refuse_to_duplicate(inventory, &new)?;
        }
        Ok(new)
    }

    /// `arch` is for outputs that have no target to keep.
    pub fn subjects(&self, arch: Option<Arch>) -> Vec<Subject<'_>> {
        let files = self.found.iter().filter_map(Found::committed);
        let usual = most_common(files.map(|file| file.interface.target));
        let subjects = self.outputs.iter().filter_map(|Planned { path, source, command }| {
            let source = self.sources.iter().find(|known| known.path == *source)?;
            let found = self.found.iter().find(|found| found.path == *path);
            let committed = found.and_then(Found::committed);
            let target = committed.as_ref().map(|file| file.interface.target);
            let mut claims = match command {
                Some(command) => vec![command.clone()],
                None => self.claims.for_output(&source.path, path, found.is_some()),
            };
            let mentioned =
                if claims.is_empty() { self.claims.mentioned_for(source) } else { Vec::new() };
            // Commands for a source's other architectures say nothing of this file.
            let has = |targets: &Targets| target.is_some_and(|it| targets.all().contains(&it));
            if claims.iter().any(|claim| has(&claim.targets)) {
                claims.retain(|claim| claim.targets.oldest().is_none() || has(&claim.targets));
            }
            let scripted =
                claims.iter().map(|claim| &claim.targets).find(|it| it.oldest().is_some());
            let targets = match found.and_then(|found| found.targets.as_ref()) {
                // A file does not tell from which PTX its machine code was made.
                Some(held) => {
                    scripted.filter(|it| it.real == held.real).map_or(held.clone(), |it| Targets {
                        compiled: &it.compiled | &held.ptx,
                        ..held.clone()
                    })
                }
                None if claims.iter().any(|it| it.logged.is_some()) && scripted.is_some() => {
                    scripted?.clone()
                }
                None => (arch.map(Targets::of).or(scripted.cloned()))
                    .unwrap_or_else(|| Targets::of(usual.unwrap_or(USUAL_ARCH))),
            };
            Some(Subject {
                path: path.clone(),
                source,
                hints: &self.hints,
                arch: match (target, found.is_some_and(|found| !found.is_ptx())) {
                    (Some(image), true) => targets.compiled_for(image).unwrap_or(image),
                    _ => target.or(targets.oldest())?,
                },
                targets: targets.of_kind(FileKind::of_code(path)?),
                committed,
                claims,
                mentioned,
            })
        });
        subjects.collect()
    }

    /// The files of device code that no source makes.
    pub fn unpaired(&self) -> impl Iterator<Item = &Found> {
        self.found.iter().filter(|found| self.outputs.iter().all(|it| it.path != found.path))
    }

    /// Says why `file` was left without a source, if a source has its name.
    pub fn namesake_note(&self, file: &RelPath) -> Option<String> {
        let source = self.sources.iter().find(|it| pairing::is_namesake(file, &it.path))?;
        Some(format!("{} has its name, but none of its entry points", source.path))
    }
}
