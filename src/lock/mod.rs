//! kernels.lock: a record of each file that was made.

mod conflict;
mod inputs;
mod migrate;
mod notes;
mod parse;
mod recipe;
mod record;
#[cfg(feature = "build")]
mod render;
mod resources;
#[cfg(feature = "build")]
mod sets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::config::{FileKind, InputPath, LOCK_FILE, RelPath, Roots};
use crate::diagnostic::Result;
use crate::util::hash::Hash;
use crate::util::text;

pub use inputs::{Inputs, Seen};
pub use recipe::Recipe;
pub use record::{Assembly, Compilation, Frozen, Hashes, Origin, Record, RecordedTypes, System};
pub use resources::{Resources, Usage};

#[derive(Debug, Default, PartialEq)]
pub struct Lock {
    /// One record for each path, except after a merge, which may leave one from each side.
    records: BTreeMap<RelPath, Vec<Record>>,
    /// In a build folder, the way from there to the project whose lock this is.
    pub project: Option<String>,
    /// The PTX files whose records hold their entries' parameters, and no more of their interface.
    pub partly_known: BTreeSet<RelPath>,
    pub is_conflicted: bool,
    /// Whether writing it would move it to a later format.
    pub is_outdated: bool,
    /// The hash of the file, or `None` if there is none yet.
    pub hash: Option<Hash>,
}

impl Lock {
    /// The lock that the project at `root` commits.
    pub fn of_project(root: &Path) -> Result<Self> {
        Self::load(&Roots::new(root), &RelPath::root().join(LOCK_FILE))
    }

    /// It is empty if there is no file at `path`.
    pub fn load(roots: &Roots, path: &RelPath) -> Result<Self> {
        let Some(bytes) = FileKind::Lock.read(roots, path)? else { return Ok(Self::default()) };
        Self::parse(&bytes, |path| FileKind::of(path)?.read(roots, path).ok()?)
    }

    /// `read` gives the bytes of a recorded file, from which a migration fills in what a record lacks.
    pub fn parse(bytes: &[u8], read: impl Fn(&RelPath) -> Option<Vec<u8>>) -> Result<Self> {
        let decoded = text::without_encoding(bytes);
        let text = String::from_utf8_lossy(&decoded);
        let format = parse::format_of(&text)?;
        let mut lock = Self { hash: Some(FileKind::Lock.hash(bytes)), ..Self::default() };
        if text::find_conflict_marker(text.as_bytes()).is_some() {
            lock.is_conflicted = true;
            lock.add(conflict::records(&text));
        } else {
            let mut tables = parse::Tables::parse(&text)?;
            lock.project = tables.project.take();
            lock.add(tables.into_records());
        }
        if format < parse::FORMAT {
            let records = lock.records.values_mut().flatten();
            lock.partly_known = migrate::update(format, records, read);
            lock.is_outdated = true;
        }
        Ok(lock)
    }

    fn add(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            let versions = self.records.entry(record.path.clone()).or_default();
            self.is_conflicted |= !versions.is_empty();
            if !versions.contains(&record) {
                versions.push(record);
            }
        }
    }

    /// The record for `path`; or after a merge, each side's.
    pub fn versions(&self, path: &RelPath) -> &[Record] {
        self.records.get(path).map_or(&[], Vec::as_slice)
    }

    /// The records of the PTX that `record` is, or that its binary was made from.
    #[cfg(feature = "cli")]
    pub fn ptx_of<'a>(&'a self, record: &'a Record) -> Vec<&'a Record> {
        let Some(assembly) = record.assembly() else { return vec![record] };
        let is_member = |it: &&Record| {
            let is_linked = |name: &String| {
                *name == it.kernel || it.source_path().is_some_and(|source| source.as_str() == name)
            };
            it.kernel == record.kernel || assembly.linked.iter().any(is_linked)
        };
        self.records().filter(|it| it.compilation().is_some()).filter(is_member).collect()
    }

    /// The project's own files that the file of `record` was made from, with the hashes that they had.
    #[cfg(feature = "cli")]
    pub fn inputs_of(&self, record: &Record) -> BTreeMap<InputPath, Hash> {
        let mut inputs = BTreeMap::new();
        for ptx in self.ptx_of(record) {
            let listed = ptx.frozen().into_iter().flat_map(|it| it.inputs.values().flatten());
            let all = ptx.headers().chain(listed.map(|(path, hash)| (path, *hash)));
            let own = all.filter(|(path, _)| path.in_sdk().is_none());
            inputs.extend(own.map(|(path, hash)| (path.clone(), hash)));
            inputs.extend(ptx.source().map(|(path, hash)| (path.into(), hash)));
        }
        inputs
    }

    /// One record for each path, sorted.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values().filter_map(|versions| versions.first())
    }
}
