//! Files that no artifact stands for: those that were recorded once, and PTX that never was.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::file::PtxFile;
use super::policy;
use crate::config::{FileKind, KERNELS_FILE, RelPath};
use crate::cuda::Isa;
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Artifact, Output, Project};
use crate::lock::{Compilation, Origin, Record};
use crate::util::{text, walk};

/// A file that a lock records, and that the configuration no longer asks for.
pub struct Departed<'a> {
    pub record: &'a Record,
    /// The output that has its kernel and its source now.
    successor: Option<&'a Output>,
    is_frozen_now: bool,
}

pub fn departed(project: &Project) -> Vec<Departed<'_>> {
    let successors = LazyCell::new(|| {
        let mut first = HashMap::new();
        for output in project.outputs() {
            first.entry((&output.name, Some(&output.source))).or_insert(output);
        }
        first
    });
    let frozen = project.artifacts().iter().filter(|it| matches!(it, Artifact::Frozen(_)));
    let frozen: BTreeSet<&str> = frozen.map(Artifact::kernel).collect();
    let mut departed = Vec::new();
    for record in project.records().filter(|record| project.artifact(&record.path).is_none()) {
        // In a merge, a record without a file is one that the other side already removed.
        if !project.committed.lock.is_conflicted || project.roots.place(&record.path).exists() {
            let successor = successors.get(&(&record.kernel, record.source_path())).copied();
            departed.push(Departed {
                record,
                successor,
                is_frozen_now: frozen.contains(&*record.kernel),
            });
        }
    }
    departed
}

impl Departed<'_> {
    pub fn finding(&self) -> Finding {
        let removed = |predicate| Finding::about(Code::EntryRemoved, &self.record.path, predicate);
        match (&self.record.origin, self.successor) {
            (Origin::Compiled(_), Some(output)) => {
                let help = "once nothing loads the old path, `ptxbuild rebuild --accept-changes` removes it";
                removed("is no longer an output: its `output` or `arch` changed")
                    .detail(format!("`{}` now goes to {}", output.name, output.path))
                    .help(help)
            }
            (Origin::Compiled(Compilation { recipe, interface, .. }), None) => {
                let entries = text::join(interface.entries.iter().map(|entry| &entry.name), ", ");
                let entries = if entries.is_empty() { "none" } else { &entries };
                let help = "restore the source; or `ptxbuild rebuild --accept-changes` removes the file and its record";
                removed("is no longer an output: its source was deleted, renamed or excluded")
                    .detail(format!(
                        "it was built from {}, with the entries: {entries}",
                        recipe.source
                    ))
                    .help(help)
            }
            (Origin::Frozen(_), _) => {
                let help = "restore whichever is missing; or `ptxbuild rebuild --accept-changes` removes its record, and keeps the file";
                removed("was frozen, and either the file or its table in kernels.toml is gone")
                    .help(help)
            }
            (Origin::Assembled(_), _) => {
                let help =
                    "once nothing loads it, `ptxbuild rebuild --accept entry-removed` removes it";
                let cause = format!(
                    "`{}` is frozen, and no binary is made from a frozen file",
                    self.record.kernel
                );
                let cause = self.is_frozen_now.then_some(cause);
                removed("is no longer made by any [[binary]]").details(cause).help(help)
            }
            (Origin::Generated, _) => {
                let predicate = "is no longer written by any [[bindings]]";
                Finding::about(Code::StaleBindings, &self.record.path, predicate)
                    .help("`ptxbuild rebuild` removes it")
            }
        }
    }
}

pub fn orphans(project: &Project) -> Result<Vec<(RelPath, PtxFile)>> {
    let recorded = project.records().filter(|record| record.interface().is_some());
    let known: BTreeSet<&RelPath> =
        project.ptx_paths().chain(recorded.map(|it| &it.path)).collect();
    // A pattern that was meant for sources, such as a folder, hides no PTX.
    let for_ptx = || project.exclude.iter().filter(|it| it.as_str().ends_with(".ptx"));
    let is_stray = |path: &RelPath| !known.contains(path) && !for_ptx().any(|it| it.covers(path));
    let mut orphans = Vec::new();
    for path in ptx_among(project, &known)?.into_iter().filter(is_stray) {
        if let Some(bytes) = FileKind::Ptx.read(&project.roots, &path)? {
            orphans.push((path, PtxFile::of(&bytes)));
        }
    }
    Ok(orphans)
}

pub fn of_orphan(path: &RelPath, ptx: &PtxFile, ceiling: Isa) -> Vec<Finding> {
    let help = "delete it if nothing loads it, or name it in `exclude`; or add its source to kernels.toml, or a [[kernel]] with `frozen = true`";
    let orphan = Finding::about(Code::Orphan, path, "has no source and no record").help(help);
    let warnings = [orphan].into_iter().chain(policy::what_ptxas_would_refuse(path, ptx));
    warnings.map(Finding::warning).chain(policy::file_findings(path, ptx, ceiling)).collect()
}

/// The `.ptx` files in the folders of `outputs`, and below those that are for outputs alone.
fn ptx_among(project: &Project, outputs: &BTreeSet<&RelPath>) -> Result<BTreeSet<RelPath>> {
    // A build's folder may hold what others made.
    let folders: BTreeSet<RelPath> = outputs
        .iter()
        .filter(|path| path.in_out().is_none() && !path.is_unkept())
        .map(|path| path.parent())
        .collect();
    let mut above_sources = BTreeSet::from([RelPath::root()]);
    for source in project.artifacts().iter().filter_map(Artifact::source).map(RelPath::as_str) {
        above_sources
            .extend(source.match_indices('/').map(|(end, _)| RelPath::root().join(&source[..end])));
    }
    let mut found = BTreeSet::new();
    for folder in folders {
        let holds_sources = above_sources.contains(&folder);
        let place = folder.under(&project.root);
        let enter = |below: &Path| !holds_sources && !place.join(below).join(KERNELS_FILE).exists();
        for path in walk::ptx_files(&place, enter)? {
            found.insert(folder.join_found(&path)?);
        }
    }
    Ok(found)
}
