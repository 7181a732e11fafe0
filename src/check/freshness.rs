//! Whether a record still describes what a compile would do today. Times are never consulted.
//!
//! | input                             | tracked by                                        |
//! |-----------------------------------|---------------------------------------------------|
//! | source, project headers           | their hashes                                      |
//! | an SDK's headers                  | their hashes, where its variable is set           |
//! | `arch`, `std`, `include`, `flags` | the recipe                                        |
//! | a new file that shadows a header  | the absent paths, searched names and lookalikes   |
//! | a link that leads elsewhere       | paths as they were opened; the climbed folders    |
//! | nvcc and its headers              | the build, which must satisfy the pin             |
//! | host compiler, system headers     | nothing: they were not seen to change the PTX     |
//! | environment, folder, time         | nothing: `compile::Compiler` keeps them from nvcc |

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::{Library, Snapshot};
use crate::config::{Include, InputPath};
use crate::cuda::{NvccVersion, Pin};
use crate::diagnostic::Result;
use crate::graph::Output;
use crate::lock::{Inputs, Record, Seen};

/// nvcc pre-includes this by a bare name, which the working folder answers first.
pub const RUNTIME_HEADER: &str = "cuda_runtime.h";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Staleness {
    Setting { key: &'static str, old: String, new: String },
    Pin { build: NvccVersion, pin: Pin },
    Changed(InputPath),
    Vanished(InputPath),
    Appeared(InputPath),
    Relinked(InputPath),
    NoSdk { variable: String, folder: PathBuf },
    Unsealed,
}

/// Every reason why `record` does not hold for `output`. None means that it is fresh.
pub fn staleness(output: &Output, record: &Record, snapshot: &Snapshot) -> Result<Vec<Staleness>> {
    let mut reasons = Vec::new();
    let recipe = output.recipe();
    if recipe != record.recipe {
        let facts =
            record.recipe.facts().into_iter().zip(recipe.facts()).filter(|(old, new)| old != new);
        reasons.extend(facts.map(|((key, old), (_, new))| Staleness::Setting { key, old, new }));
    }
    if !output.toolchain.pin.accepts(record.build) {
        reasons.push(Staleness::Pin { build: record.build, pin: output.toolchain.pin });
    }
    reasons.extend(changed_inputs(output, &record.inputs, snapshot)?);
    // A record that lost some of its facts takes the files that they were about for new ones.
    let is_new_file = |reason: &Staleness| matches!(reason, Staleness::Appeared(_));
    if reasons.iter().all(is_new_file) && !record.is_sealed() {
        return Ok(vec![Staleness::Unsealed]);
    }
    Ok(reasons)
}

fn changed_inputs(output: &Output, inputs: &Inputs, snapshot: &Snapshot) -> Result<Vec<Staleness>> {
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
            Seen::Header(path, recorded) => match snapshot.hash(path)? {
                None => reasons.push(Staleness::Vanished(path.clone())),
                Some(hash) if hash != *recorded => reasons.push(Staleness::Changed(path.clone())),
                Some(_) => {}
            },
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
    let folders = output.search_folders();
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

impl fmt::Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { key, old, new } => write!(f, "`{key}` changed from {old} to {new}"),
            Self::Pin { build, pin } => {
                write!(
                    f,
                    "it was built by nvcc {build}, and toolchains.toml now asks for CUDA {pin}"
                )
            }
            Self::Changed(path) => write!(f, "{path} changed"),
            Self::Vanished(path) => write!(f, "{path} is gone"),
            Self::Appeared(path) => {
                write!(f, "{path} is new, and would shadow a header or answer a __has_include")
            }
            Self::Relinked(folder) => write!(f, "{folder}/.. leads to another folder now"),
            Self::NoSdk { variable, folder } => write!(
                f,
                "`{variable}` is {}, which is not a folder: correct it, or unset it",
                folder.display()
            ),
            Self::Unsealed => {
                f.write_str("its record was merged or edited, and describes no compile that ran")
            }
        }
    }
}
