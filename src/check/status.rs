//! One artifact, with its record and its file.

use super::file::FoundFile;
use super::host::HostView;
use super::snapshot::Snapshot;
use super::staleness::{self, Staleness};
use crate::config::RelPath;
use crate::diagnostic::Result;
use crate::graph::{Artifact, Project};
use crate::lock::Record;
#[cfg(feature = "build")]
use crate::util::hash::Hash;

pub struct Status<'a> {
    pub artifact: &'a Artifact,
    /// A frozen file may have the record of its last compile. One that was thawed has none.
    pub record: Option<&'a Record>,
    /// For PTX at a new path: the record of its kernel at a path that is no longer planned.
    pub predecessor: Option<&'a Record>,
    pub file: Option<FoundFile>,
    pub staleness: Vec<Staleness>,
}

impl<'a> Status<'a> {
    /// `others` has the records of the artifacts that it is made from.
    pub fn take(
        project: &'a Project,
        artifact: &'a Artifact,
        snapshot: &Snapshot,
        others: &HostView,
    ) -> Result<Self> {
        let versions = project.versions(artifact.path());
        let file = FoundFile::read(&project.roots, artifact.path(), versions)?;
        let found = file.as_ref().map(|file| file.hash);
        let judge = |record| staleness::of(artifact, record, found, snapshot, others);
        let is_thawed = |record: &Record| record.is_frozen() && artifact.output().is_some();
        let mut sides = versions.iter().filter(|record| !is_thawed(record));

        let record = sides.next();
        let mut status =
            Self { artifact, record, predecessor: None, file, staleness: judge(record)? };
        // After a merge there may be two records. Keep the one that is truer, or else ours.
        for theirs in sides {
            let (record, staleness) = (Some(theirs), judge(Some(theirs))?);
            let is_unkept = artifact.path().is_unkept();
            let file = if is_unkept { FoundFile::as_recorded(theirs) } else { status.file.clone() };
            let other = Self { record, file, staleness, ..status };
            let truth = |it: &Self| (it.is_fresh(), it.is_described(), it.lacking().is_empty());
            if truth(&other) > truth(&status) {
                status = other;
            }
        }
        Ok(status)
    }

    /// Moving a frozen file does not make it fresh.
    pub fn succeed(&mut self, predecessor: &'a Record, snapshot: &Snapshot) -> Result<()> {
        self.predecessor = Some(predecessor);
        if let (Artifact::Frozen(output), Some(file)) = (self.artifact, &self.file) {
            self.staleness = staleness::of_frozen(output, predecessor, file.hash, snapshot)?;
        }
        Ok(())
    }

    pub fn path(&self) -> &'a RelPath {
        self.artifact.path()
    }

    /// The hash of what lies on disk.
    #[cfg(feature = "build")]
    pub fn found(&self) -> Option<Hash> {
        Some(self.file.as_ref().filter(|_| !self.path().is_unkept())?.hash)
    }

    /// Whether the file is the one that the record describes.
    pub fn is_described(&self) -> bool {
        let both = self.record.zip(self.file.as_ref());
        both.is_some_and(|(record, file)| file.is_described_by(record))
    }

    /// The record that describes its file, even from another path.
    #[cfg(feature = "build")]
    pub fn origin_of_file(&self) -> Option<&'a Record> {
        let record = self.record.or(self.predecessor)?;
        self.file.as_ref()?.is_described_by(record).then_some(record)
    }

    /// Whether it has a record and a file, and they disagree.
    #[cfg(feature = "build")]
    pub fn is_edited(&self) -> bool {
        self.record.is_some() && self.file.is_some() && !self.is_described()
    }

    pub fn is_fresh(&self) -> bool {
        self.staleness.is_empty() && self.is_described()
    }

    /// What is asked for besides the file, and is not in its record.
    pub fn lacking(&self) -> Vec<String> {
        if let (Artifact::Frozen(output), Some(record)) = (self.artifact, self.record) {
            let is_recorded =
                |pattern: &str| record.frozen().is_some_and(|it| it.inputs.contains_key(pattern));
            let new = output.inputs.iter().map(|(it, _)| it.as_str()).filter(|it| !is_recorded(it));
            return new.map(|pattern| format!("its inputs `{pattern}`")).collect();
        }
        let (Some(output), Some(record)) = (self.artifact.output(), self.record) else {
            return Vec::new();
        };
        let gpus = output.resources.iter().filter(|gpu| !record.resources.contains_key(gpu));
        let types = output.lacks_types(&record.types).then(|| "its types".to_owned());
        types.into_iter().chain(gpus.map(|gpu| format!("its resources on {gpu}"))).collect()
    }
}
