//! kernels.lock: what was built.

mod conflict;
mod inputs;
mod notes;
mod parse;
mod recipe;
mod record;
mod render;
mod resources;
mod sets;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use std::path::Path;

use crate::config::{FileKind, LOCK_FILE, RelPath, Roots};
use crate::diagnostic::Result;
use crate::util::hash::Hash;
use crate::util::text;
pub use inputs::{Inputs, Seen};
pub use parse::Contents;
pub use recipe::Recipe;
pub use record::{BinaryRecord, FrozenRecord, Locked, Record, RecordedTypes, System};
pub use resources::{Resources, Usage};

#[derive(Debug, Default, PartialEq)]
pub struct Lock {
    /// One record for each path, except after a merge, which may leave one from each side.
    records: BTreeMap<RelPath, Vec<Locked>>,
    binaries: BTreeMap<RelPath, Vec<BinaryRecord>>,
    /// Only so that a file which is no longer planned is known to be ours.
    pub bindings: BTreeSet<RelPath>,
    pub is_conflicted: bool,
    pub has_older_format: bool,
    /// Of the file as it is on disk; `None` if there is none yet.
    pub hash: Option<Hash>,
}

impl Lock {
    pub fn load(root: &Path) -> Result<Self> {
        let bytes = FileKind::Lock.read(&Roots::new(root), &RelPath::root().join(LOCK_FILE))?;
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let decoded = text::without_encoding(bytes);
        let text = String::from_utf8_lossy(&decoded);
        let has_older_format = parse::format_of(&text)? < parse::FORMAT;
        let has_markers = text::find_conflict_marker(text.as_bytes()).is_some();
        let mut lock = Self {
            hash: Some(FileKind::Lock.hash(bytes)),
            is_conflicted: has_markers,
            has_older_format,
            ..Self::default()
        };
        if has_markers {
            conflict::contents(&text).into_iter().for_each(|side| lock.add(side));
        } else {
            lock.add(parse::Tables::parse(&text)?.into_contents());
        }
        Ok(lock)
    }

    fn add(&mut self, contents: Contents) {
        /// Returns whether there was one already.
        fn add_version<T: PartialEq>(versions: &mut Vec<T>, record: T) -> bool {
            let had_one = !versions.is_empty();
            if !versions.contains(&record) {
                versions.push(record);
            }
            had_one
        }
        for record in contents.outputs {
            self.is_conflicted |=
                add_version(self.records.entry(record.path().clone()).or_default(), record);
        }
        for record in contents.binaries {
            self.is_conflicted |=
                add_version(self.binaries.entry(record.path.clone()).or_default(), record);
        }
        self.bindings.extend(contents.bindings);
    }

    /// Adds the records of the lock in a build's folder, which is then the one that `hash` is of.
    pub fn add_build(&mut self, out: &Path) -> Result<()> {
        let bytes = FileKind::Lock.read(&Roots::new(out), &RelPath::root().join(LOCK_FILE))?;
        self.hash = bytes.as_ref().map(|bytes| FileKind::Lock.hash(bytes));
        // One that is damaged, or from a later release, only costs the time to build again.
        let own = bytes.and_then(|bytes| Self::parse(&bytes).ok()).unwrap_or_default();
        self.add(own.contents_where(|path| path.in_out().is_some()));
        Ok(())
    }

    /// One record for each path that passes.
    pub fn contents_where(&self, keep: impl Fn(&RelPath) -> bool) -> Contents {
        Contents {
            outputs: self.all().filter(|record| keep(record.path())).cloned().collect(),
            binaries: self.binaries().filter(|record| keep(&record.path)).cloned().collect(),
            bindings: self.bindings.iter().filter(|path| keep(path)).cloned().collect(),
        }
    }

    pub fn has_records_of(&self, other: &Self) -> bool {
        self.all().eq(other.all())
            && self.binaries().eq(other.binaries())
            && self.bindings == other.bindings
    }

    /// Like [`Self::versions`].
    pub fn binary_versions(&self, path: &RelPath) -> &[BinaryRecord] {
        self.binaries.get(path).map_or(&[], Vec::as_slice)
    }

    /// One record for each path, sorted.
    pub fn binaries(&self) -> impl Iterator<Item = &BinaryRecord> {
        self.binaries.values().filter_map(|versions| versions.first())
    }

    /// The record for `path`; or after a merge, each side's.
    pub fn versions(&self, path: &RelPath) -> &[Locked] {
        self.records.get(path).map_or(&[], Vec::as_slice)
    }

    /// One record for each path, sorted.
    pub fn all(&self) -> impl Iterator<Item = &Locked> {
        self.records.values().filter_map(|versions| versions.first())
    }

    /// Those of [`Self::all`] that describe a compile.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.all().filter_map(Locked::compiled)
    }

    /// The text for a build's own folder, which nobody commits.
    pub fn text_for_build(&self) -> String {
        self.text(render::BUILD_PREAMBLE)
    }

    fn text(&self, preamble: &str) -> String {
        let (records, binaries): (Vec<_>, Vec<_>) =
            (self.all().collect(), self.binaries().collect());
        render::render(preamble, &records, &binaries, &self.bindings)
    }
}

impl From<Contents> for Lock {
    fn from(contents: Contents) -> Self {
        let mut lock = Self::default();
        lock.add(contents);
        lock
    }
}

/// The file's text, in the latest format.
impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(render::PREAMBLE))
    }
}
