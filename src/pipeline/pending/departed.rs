//! Files that the lock has, and the plan no longer.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Pending;
use crate::check::Survey;
use crate::config::RelPath;
use crate::diagnostic::{Code, Finding};
use crate::graph::Project;
use crate::lock::{Locked, Record};
use crate::util::hash::Hash;

impl Pending<'_> {
    pub(in crate::pipeline) fn add_departed(&mut self, survey: &Survey) {
        let Self { project, selection, .. } = *self;
        let planned = LazyCell::new(|| OutputFiles::of(project));
        for (record, file) in &survey.departed {
            let (path, on_disk) = (record.path(), file.as_ref().map(|file| file.hash));
            if self.may_remove(
                survey.departure(record),
                path,
                on_disk,
                selection.has_record(record),
            ) {
                let is_edited = file.as_ref().is_some_and(|file| !file.has_hash(record.hash()));
                let kept_as = if record.compiled().is_none() {
                    Some("frozen")
                } else {
                    is_edited.then_some("edited")
                };
                self.remove(path, on_disk, kept_as, &planned);
                continue;
            }
            if let (Locked::Compiled(old), Some(file)) = (record, file)
                && file.has_hash(old.hash)
            {
                self.migrations.insert(path.clone(), Record { hash: file.hash, ..old.clone() });
            }
            self.next.outputs.push((*record).clone());
        }
        for leftover in &survey.leftovers {
            let (path, on_disk) = (leftover.path, leftover.on_disk);
            let goes = match leftover.record {
                Some(record) => self.may_remove(
                    leftover.finding(),
                    path,
                    on_disk,
                    selection.has_leftover(&record.kernel, path),
                ),
                // Its absence is an error of the host's own compiler, so nothing needs accepting.
                None => selection.may_write(path),
            };
            match leftover.record {
                _ if goes => {
                    self.remove(path, on_disk, (!leftover.is_ours).then_some("edited"), &planned)
                }
                Some(record) => self.next.binaries.push(record.clone()),
                None => {
                    self.report.findings.push(leftover.finding());
                    self.next.bindings.push(path.clone());
                }
            }
        }
    }

    fn may_remove(
        &mut self,
        refusal: Finding,
        path: &RelPath,
        on_disk: Option<Hash>,
        is_selected: bool,
    ) -> bool {
        if !is_selected {
            self.add_findings([refusal], false);
            return false;
        }
        self.settle(vec![refusal], self.accepted_before.has_removal(path, on_disk))
    }

    /// `kept_as` says why a file is not ours to delete.
    fn remove(
        &mut self,
        path: &RelPath,
        on_disk: Option<Hash>,
        kept_as: Option<&str>,
        planned: &OutputFiles,
    ) {
        match kept_as.filter(|_| on_disk.is_some()) {
            _ if on_disk.is_some() && planned.has(&self.project.roots.place(path)) => {}
            Some(state) => {
                let kept = Finding::about(
                    Code::Orphan,
                    path,
                    format!("was {state}, so it is kept although its record is removed"),
                );
                self.report
                    .findings
                    .push(kept.help("delete it yourself if nothing loads it").warning());
            }
            None => self.commit.remove(path, on_disk),
        }
        self.report.removed.push(path.clone());
    }
}

/// The files of the planned outputs. One of them may be a departed output under a new name: through
/// a link, or in another letter case.
struct OutputFiles(HashMap<String, Vec<PathBuf>>);

impl OutputFiles {
    fn key(path: &Path) -> Option<String> {
        Some(dunce::canonicalize(path).ok()?.to_string_lossy().to_lowercase())
    }

    fn of(project: &Project) -> Self {
        let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
        for path in project.files().map(|path| project.roots.place(path)) {
            if let Some(key) = Self::key(&path) {
                files.entry(key).or_default().push(path);
            }
        }
        Self(files)
    }

    fn has(&self, path: &Path) -> bool {
        let mut alike = Self::key(path).and_then(|key| self.0.get(&key)).into_iter().flatten();
        alike.any(|other| same_file::is_same_file(path, other).unwrap_or(false))
    }
}
