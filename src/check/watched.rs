//! What a build system must watch, to know when to ask again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::config::{InputPath, KERNELS_FILE, LOCK_FILE, RelPath, TOOLCHAINS_FILE};
use crate::diagnostic::Result;
use crate::graph::{Artifact, Output, Project};
use crate::host::lookups;
use crate::lock::{Record, Seen};

/// Every file that the check reads, and the folders in which a new file would change its result.
///
/// `records` name the headers.
pub fn watched<'a>(
    project: &Project,
    records: impl Iterator<Item = &'a Record>,
) -> Result<Vec<PathBuf>> {
    let mut files: BTreeSet<RelPath> =
        [KERNELS_FILE, TOOLCHAINS_FILE].map(|name| RelPath::root().join(name)).into();
    files.extend(project.paths().filter(|path| path.in_out().is_none()).cloned());
    // A file that is absent counts as changed on every run, and with nothing committed there is no lock.
    if files.len() > 2 {
        files.insert(RelPath::root().join(LOCK_FILE));
    }
    files.extend(project.artifacts().iter().filter_map(Artifact::source).cloned());
    files.extend(lookups::files(&project.root, &project.hosts)?);
    let mut files: BTreeSet<InputPath> = files.iter().map(InputPath::from).collect();
    let mut folders: BTreeSet<InputPath> =
        project.outputs().flat_map(Output::search_folders).collect();
    for seen in records.filter_map(Record::compilation).flat_map(|compiled| &compiled.inputs.seen) {
        match seen {
            Seen::Header(path, _) | Seen::Present(path) => drop(files.insert(path.clone())),
            Seen::Absent(path) => folders.extend(path.parent()),
            _ => {}
        }
    }
    folders.extend(files.iter().filter_map(InputPath::parent));
    folders.extend(project.source_folders().iter().map(InputPath::from));
    // Cargo watches a folder with all below it, and the root or a folder above holds `target`.
    let holds_the_build =
        |place: &PathBuf| project.roots.out.as_ref().is_some_and(|out| out.starts_with(place));
    let is_safe = |place: PathBuf| place.is_dir() && !holds_the_build(&place);
    files.extend(
        folders
            .into_iter()
            .filter(|folder| folder.parent().is_some() && is_safe(project.roots.locate(folder))),
    );
    Ok(files
        .iter()
        .filter(|path| project.roots.reaches(path))
        .map(|path| project.roots.locate(path))
        .collect())
}
