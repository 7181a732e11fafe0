//! Whether a record still describes what its actions would do today. Times are never consulted.
//!
//! | input                             | tracked by                                        |
//! |-----------------------------------|---------------------------------------------------|
//! | source, project headers           | their hashes                                      |
//! | an SDK's headers                  | their hashes, where its variable is set           |
//! | headers in an absolute folder     | their hashes, where that folder is                |
//! | `arch`, `std`, `include`, `flags` | the recipe                                        |
//! | nvcc or NVRTC                     | the recipe                                        |
//! | a new file that shadows a header  | the absent paths, searched names and lookalikes   |
//! | a link that leads elsewhere       | paths as they were opened; the climbed folders    |
//! | nvcc and its headers              | the build, which must satisfy the pin             |
//! | host compiler, system headers     | nothing: they were not seen to change the PTX     |
//! | environment, folder, time         | nothing: `tools` keeps them from the compiler     |
//! | what a frozen file was made from  | the hashes of its source, headers and `inputs`    |
//! | the PTX and flags of a binary     | its seal                                          |
//! | all that bindings follow from     | generating them again                             |

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use super::host::HostView;
use super::{Library, Snapshot};
use crate::config::{FileKind, Include, InputPath, RelPath};
use crate::cuda::{Arch, Compiler, NvccVersion, Pin};
use crate::diagnostic::Result;
use crate::graph::{Artifact, Binary, FrozenOutput, Output};
use crate::lock::{Assembly, Compilation, Inputs, Origin, Recipe, Record, Seen};
use crate::util::hash::Hash;
use crate::util::text;

/// nvcc pre-includes this by a bare name, which the working folder answers first.
pub const RUNTIME_HEADER: &str = "cuda_runtime.h";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Staleness {
    Setting {
        key: &'static str,
        old: String,
        new: String,
    },
    Pin {
        compiler: Compiler,
        nvcc: NvccVersion,
        pin: Pin,
    },
    Changed(InputPath),
    Vanished(InputPath),
    Appeared(InputPath),
    Relinked(InputPath),
    /// A new file matches a pattern of `inputs`.
    Added(InputPath),
    NoSdk {
        variable: String,
        folder: PathBuf,
    },
    Unsealed,
    Architectures {
        old: Vec<Arch>,
        new: Vec<Arch>,
    },
    EmbeddedPtx,
    Linked,
    Ptx,
    /// Generating it again gives other text.
    Text,
    /// It cannot be generated while this file, or its record, is missing.
    Unbuilt(RelPath),
}

/// Every reason why `record` does not hold for `artifact`. None means that it is fresh.
///
/// `found` is the hash of its file. `others` has the records of the artifacts that it is made from.
pub fn of(
    artifact: &Artifact,
    record: Option<&Record>,
    found: Option<Hash>,
    snapshot: &Snapshot,
    others: &HostView,
) -> Result<Vec<Staleness>> {
    match (artifact, record.map(|record| &record.origin)) {
        (Artifact::Ptx(output), Some(Origin::Compiled(compiled))) => {
            of_compilation(output, compiled, snapshot)
        }
        (Artifact::Binary(binary), Some(Origin::Assembled(assembly))) => {
            let basis = |record: &Record| match binary.kind {
                FileKind::OptixIr => Some(record.compilation()?.seal),
                _ => Some(record.hash),
            };
            Ok(of_assembly(binary, assembly, |input| basis(others.record(&input.path)?)))
        }
        (Artifact::Frozen(output), _) => record
            .zip(found)
            .map_or(Ok(Vec::new()), |(it, found)| of_frozen(output, it, found, snapshot)),
        (Artifact::Bindings(table), _) => {
            Ok(match others.bindings(table, |kind, path| kind.read(snapshot.roots, path))? {
                Ok(text) if found == Some(FileKind::Bindings.hash(text.as_bytes())) => Vec::new(),
                Ok(_) => vec![Staleness::Text],
                Err(missing) => vec![Staleness::Unbuilt(missing)],
            })
        }
        _ => Ok(Vec::new()),
    }
}

/// `record` may still be that of its last compile. New bytes count as made from today's inputs.
pub fn of_frozen(
    output: &FrozenOutput,
    record: &Record,
    found: Hash,
    snapshot: &Snapshot,
) -> Result<Vec<Staleness>> {
    if found != record.hash {
        return Ok(Vec::new());
    }
    let source = output.source.as_ref().map(InputPath::from);
    let mut recorded: BTreeMap<&InputPath, Hash> = record.headers().collect();
    recorded.extend(source.as_ref().zip(record.source().map(|(_, hash)| hash)));
    let mut reasons = Vec::new();
    for (pattern, files) in &output.inputs {
        let Some(frozen) = record.frozen() else { break };
        let Some(then) = frozen.inputs.get(pattern.as_str()) else {
            // A pattern that is spelled anew still holds its files to the hashes that they had.
            for hashes in frozen.inputs.values() {
                recorded.extend(files.iter().filter_map(|path| Some((path, *hashes.get(path)?))));
            }
            continue;
        };
        recorded.extend(then.iter().map(|(path, hash)| (path, *hash)));
        let new = files.iter().filter(|path| !then.contains_key(path));
        reasons.extend(new.cloned().map(Staleness::Added));
    }
    for (path, hash) in recorded.into_iter().filter(|(path, _)| snapshot.roots.reaches(path)) {
        reasons.extend(of_file(path, hash, snapshot)?);
    }
    Ok(reasons)
}

fn of_file(path: &InputPath, recorded: Hash, snapshot: &Snapshot) -> Result<Option<Staleness>> {
    Ok(match snapshot.hash(path)? {
        None => Some(Staleness::Vanished(path.clone())),
        Some(hash) => (hash != recorded).then(|| Staleness::Changed(path.clone())),
    })
}

pub fn of_compilation(
    output: &Output,
    compiled: &Compilation,
    snapshot: &Snapshot,
) -> Result<Vec<Staleness>> {
    let mut reasons = Vec::new();
    let recipe = output.recipe();
    if recipe != compiled.recipe {
        reasons.extend(Staleness::between(&compiled.recipe, &recipe));
    }
    reasons.extend(of_toolkit(output, compiled.recipe.compiler, compiled.nvcc));
    reasons.extend(changed_inputs(output, &compiled.inputs, snapshot)?);
    // A record that lost some of its facts takes the files that they were about for new ones.
    let is_new_file = |reason: &Staleness| matches!(reason, Staleness::Appeared(_));
    if reasons.iter().all(is_new_file) && compiled.seal != compiled.inputs.seal(&compiled.recipe) {
        return Ok(vec![Staleness::Unsealed]);
    }
    Ok(reasons)
}

/// `ptx_of` gives the hash of each input's PTX.
pub fn of_assembly<'a>(
    binary: &'a Binary,
    assembly: &Assembly,
    ptx_of: impl Fn(&'a Output) -> Option<Hash>,
) -> Vec<Staleness> {
    let mut reasons = Vec::new();
    let archs = binary.image_archs();
    if archs != assembly.images {
        reasons.push(Staleness::Architectures { old: assembly.images.clone(), new: archs });
    } else if binary.member_names() != assembly.linked {
        reasons.push(Staleness::Linked);
    } else if binary.ptx_archs() != assembly.ptx {
        reasons.push(Staleness::EmbeddedPtx);
    } else if binary.seal(ptx_of) != Some(assembly.seal) {
        reasons.push(Staleness::Ptx);
    }
    let first = binary.first();
    reasons.extend(of_toolkit(first, first.toolchain.compiler, assembly.nvcc));
    reasons
}

fn of_toolkit(output: &Output, compiler: Compiler, nvcc: NvccVersion) -> Option<Staleness> {
    let pin = output.toolchain.pin;
    (!pin.accepts(nvcc)).then_some(Staleness::Pin { compiler, nvcc, pin })
}

/// What has changed among the files that a compile of `output` saw.
pub fn changed_inputs(
    output: &Output,
    inputs: &Inputs,
    snapshot: &Snapshot,
) -> Result<Vec<Staleness>> {
    let source = Seen::Header((&output.source).into(), inputs.source);
    let mut reasons = Vec::new();
    for variable in output.include.iter().filter_map(Include::variable) {
        if let Some(folder) = snapshot.roots.sdk(variable).filter(|folder| !folder.is_dir()) {
            return Ok(vec![Staleness::NoSdk {
                variable: variable.to_owned(),
                folder: folder.to_owned(),
            }]);
        }
    }
    // Where an SDK's variable is unset, its headers are taken on trust.
    let in_reach = inputs.seen.iter().filter(|seen| snapshot.roots.reaches(seen.path()));
    for seen in [&source].into_iter().chain(in_reach) {
        match seen {
            Seen::Header(path, recorded) => reasons.extend(of_file(path, *recorded, snapshot)?),
            Seen::Present(path) if !snapshot.is_file(path)? => {
                reasons.push(Staleness::Vanished(path.clone()))
            }
            Seen::Climbed(folder) if !snapshot.roots.climbs_to_parent(folder) => {
                reasons.push(Staleness::Relinked(folder.clone()))
            }
            _ => {}
        }
    }
    reasons.extend(shadows(output, inputs, snapshot)?.into_iter().map(Staleness::Appeared));
    Ok(reasons)
}

/// The files that the compile's searches would find today, and of which `inputs` say nothing.
pub fn shadows(
    output: &Output,
    inputs: &Inputs,
    snapshot: &Snapshot,
) -> Result<BTreeSet<InputPath>> {
    let mut folders = output.search_folders();
    // A record with foreign headers may say nothing of what these folders held.
    folders.retain(|folder| !inputs.has_foreign_headers || !folder.is_in_absolute_folder());
    let source = InputPath::from(&output.source);
    let was_found = |path: &InputPath| {
        *path == source
            || inputs.has_read(path)
            || inputs.seen.contains(&Seen::Present(path.clone()))
    };
    let mut places = vec![InputPath::root().join(RUNTIME_HEADER)];
    for seen in &inputs.seen {
        match seen {
            Seen::Absent(path) => places.push(path.clone()),
            Seen::Searched(name) => {
                let paths = folders.iter().map(|folder| folder.join(name.as_str()));
                places.extend(paths.take_while(|path| !was_found(path)));
            }
            _ => {}
        }
    }
    let knows_cudas_names = matches!(inputs.seen.last(), Some(Seen::Searched(_)));
    for folder in &folders {
        places.extend(snapshot.lookalikes(Library::System, folder)?);
        if !knows_cudas_names {
            places.extend(snapshot.lookalikes(Library::Cuda, folder)?);
        }
    }

    let mut found = BTreeSet::new();
    for path in places {
        if snapshot.is_file(&path)?
            && !was_found(&path)
            && !inputs.seen.contains(&Seen::Lookalike(path.clone()))
        {
            found.insert(path);
        }
    }
    Ok(found)
}

impl Staleness {
    /// The settings in which two recipes differ.
    pub fn between(old: &Recipe, new: &Recipe) -> impl Iterator<Item = Self> + use<> {
        let changed = old.facts().into_iter().zip(new.facts()).filter(|(old, new)| old != new);
        changed.map(|((key, old), (_, new))| Self::Setting { key, old, new })
    }
}

impl fmt::Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { key, old, new } => write!(f, "`{key}` changed from {old} to {new}"),
            Self::Pin { compiler, nvcc, pin } => {
                write!(
                    f,
                    "it was built by {compiler} {nvcc}, and toolchains.toml now asks for CUDA {pin}"
                )
            }
            Self::Changed(path) => write!(f, "{path} changed"),
            Self::Vanished(path) => write!(f, "{path} is gone"),
            Self::Appeared(path) => {
                write!(f, "{path} is new, and would shadow a header or answer a __has_include")
            }
            Self::Added(path) => write!(f, "{path} is new among its `inputs`"),
            Self::Relinked(folder) => write!(f, "{folder}/.. leads to another folder now"),
            Self::NoSdk { variable, folder } => write!(
                f,
                "`{variable}` is {}, which is not a folder: correct it, or unset it",
                folder.display()
            ),
            Self::Architectures { old, new } => {
                let [old, new] = [old, new].map(|archs| text::join(archs, ", "));
                write!(f, "its architectures changed from {old} to {new}")
            }
            Self::EmbeddedPtx => f.write_str("it is to hold other PTX than it does"),
            Self::Ptx => f.write_str("its PTX, or that PTX's flags, changed"),
            Self::Linked => f.write_str("other kernels are linked in it"),
            Self::Text => f.write_str("it is not what kernels.lock and the outputs give"),
            Self::Unbuilt(path) => write!(f, "{path} is not built"),
            Self::Unsealed => {
                f.write_str("its record was merged or edited, and describes no compile that ran")
            }
        }
    }
}
