//! `diff`: reads pairs of files, and keeps what differs. `ptx::diff` does the comparing of PTX.

mod binaries;
pub mod pairs;
pub mod records;
pub mod revisions;
mod unbuilt;

use serde::Serialize;

use crate::check::{PtxFile, policy};
use crate::commit::gate::Surroundings;
use crate::commit::gate::refusal;
use crate::commit::resources::{self, Move};
use crate::config::FileKind;
use crate::config::Roots;
use crate::cuda::{Isa, NvccVersion};
use crate::diagnostic::{Finding, Result};
use crate::lock::Record;
use crate::ptx::diff::{Change, Comparison, Edit, ItemKind, Measures, Program};
use crate::ptx::{Entry, Interface, names};
use crate::types::compare::Contract;
use crate::util::parallel;
pub use binaries::BinaryDiff;
use pairs::{Pair, Version};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffStatus {
    Changed,
    Added,
    Removed,
    /// One version is not PTX, so there is nothing to compare.
    #[default]
    Invalid,
    /// The bytes differ, but only in noise.
    Equivalent,
    Identical,
}

#[derive(Debug, Default)]
pub struct FileDiff {
    pub path: String,
    pub status: DiffStatus,
    pub old: Option<Side>,
    pub new: Option<Side>,
    pub changes: Vec<Change>,
    pub renames: Vec<(Entry, Entry)>,
    pub edits: Vec<BodyDiff>,
    /// From the lock, where a revision is compared.
    pub moves: Vec<Move>,
    /// `Some` if line information came or went: whether it came.
    pub line_information: Option<bool>,
    /// What is wrong with the old version's bytes, and with the new one's.
    pub faults: [Vec<Finding>; 2],
}

#[derive(Debug)]
pub struct Side {
    pub interface: Interface,
    pub build: Option<NvccVersion>,
}

/// An [`Edit`] that outlives its modules.
#[derive(Debug, Serialize)]
pub struct BodyDiff {
    pub name: String,
    demangled: Option<String>,
    #[serde(serialize_with = "as_text")]
    pub kind: ItemKind,
    pub old: Option<Measures>,
    pub new: Option<Measures>,
    pub through: Vec<String>,
    #[serde(skip)]
    pub distance: usize,
    pub diff: Option<String>,
}

fn as_text<S: serde::Serializer>(kind: &ItemKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(kind)
}

#[derive(Debug, Default)]
pub struct Differences {
    pub files: Vec<FileDiff>,
    pub binaries: Vec<BinaryDiff>,
}

/// `with_hunks` adds the normalised diff of each body, which costs more than all the rest.
pub fn compare(pairs: &[Pair], with_hunks: bool) -> Result<Differences> {
    let (binaries, ptx): (Vec<&Pair>, Vec<&Pair>) = pairs.iter().partition(|pair| pair.is_binary());
    let threads = parallel::threads_for_files(binaries.len());
    let binaries = parallel::map(&binaries, threads, |pair| BinaryDiff::of(pair));
    let binaries: Vec<BinaryDiff> = binaries.into_iter().collect::<Result<_>>()?;
    // Beside the files that they were made from, the PTX in binaries would say everything twice.
    let has_no_files = ptx.iter().all(|pair| pair.is_only_recorded());
    let changed = binaries.iter().filter(|it| has_no_files && it.status == DiffStatus::Changed);
    let inner = Vec::from_iter(changed.filter_map(|it| Some(Pair::in_memory(&it.path, it.ptx()?))));
    let ptx: Vec<&Pair> = ptx.into_iter().chain(&inner).collect();
    let threads = parallel::threads_for_files(ptx.len());
    let files = parallel::map(&ptx, threads, |pair| FileDiff::of(pair, with_hunks));
    Ok(Differences { files: files.into_iter().collect::<Result<_>>()?, binaries })
}

struct Loaded {
    bytes: Vec<u8>,
    file: PtxFile,
    faults: Vec<Finding>,
}

fn load(version: &Version) -> Result<Loaded> {
    let bytes = version.read()?;
    let file = PtxFile::of(&bytes);
    let faults = policy::file_findings(&version.name, &file, Isa::UNLIMITED);
    match faults.last() {
        Some(fault) if file.interface.is_err() && !version.may_be_invalid => {
            Err(fault.clone().into())
        }
        _ => Ok(Loaded { bytes, file, faults }),
    }
}

impl FileDiff {
    fn of(pair: &Pair, with_hunks: bool) -> Result<Self> {
        if let Some(records) = pair.records.as_ref().filter(|_| pair.is_only_recorded()) {
            let side =
                |it: &Record| Some(Side { interface: it.interface()?.clone(), build: it.nvcc() });
            let (path, [old, new]) = (pair.path.clone(), records.1.each_ref().map(side));
            let mut diff = Self { path, old, new, status: DiffStatus::Changed, ..Self::default() };
            diff.compare_records(records);
            return Ok(diff);
        }
        let old = pair.old.as_ref().map(load).transpose()?;
        let new = pair.new.as_ref().map(load).transpose()?;
        let side = |loaded: &Option<Loaded>| {
            let file = &loaded.as_ref()?.file;
            Some(Side { interface: file.interface.clone().ok()?, build: file.build })
        };
        let faults = [&old, &new].map(|it| it.iter().flat_map(|it| it.faults.clone()).collect());
        let path = pair.path.clone();
        let mut diff = Self { path, old: side(&old), new: side(&new), faults, ..Self::default() };
        let describes = |record: &Record, loaded: &Option<Loaded>| {
            loaded.as_ref().is_some_and(|loaded| FileKind::Ptx.hash(&loaded.bytes) == record.hash)
        };
        let records = pair
            .records
            .as_ref()
            .filter(|(_, [was, is])| describes(was, &old) && describes(is, &new));
        match (old, new) {
            (None, _) => diff.status = DiffStatus::Added,
            (_, None) => diff.status = DiffStatus::Removed,
            (Some(old), Some(new)) if old.bytes == new.bytes => diff.status = DiffStatus::Identical,
            (Some(old), Some(new)) => {
                if let (Ok(old), Ok(new)) = (Program::read(&old.bytes), Program::read(&new.bytes)) {
                    diff.compare(&old, &new, with_hunks);
                }
            }
        }
        if let Some(records) = records {
            diff.compare_records(records);
        }
        Ok(diff)
    }

    /// Types can change where not one byte of the PTX does.
    fn compare_records(&mut self, (roots, [was, is]): &(Roots, [Record; 2])) {
        let Some((old, new)) = self.old.as_ref().zip(self.new.as_ref()) else { return };
        let old = Contract { interface: &old.interface, types: was.types.known() };
        let new = Contract { interface: &new.interface, types: is.types.known() };
        self.changes =
            Surroundings::new(roots, &[]).around(is, |context| old.changes_to(new, context));
        self.moves = resources::moves(&self.path, &was.resources, &is.resources);
        if !self.changes.is_empty() {
            self.status = DiffStatus::Changed;
        }
    }

    fn compare(&mut self, old: &Program, new: &Program, with_hunks: bool) {
        let comparison = Comparison::of(old, new);
        self.line_information = (old.has_line_information != new.has_line_information)
            .then_some(new.has_line_information);
        let is_same = comparison.is_empty()
            && (old.interface.version, old.build) == (new.interface.version, new.build)
            && self.line_information.is_none()
            && self.faults[0].len() == self.faults[1].len();
        self.status = if is_same { DiffStatus::Equivalent } else { DiffStatus::Changed };
        let keep = |edit: &Edit| BodyDiff {
            name: edit.name.to_owned(),
            demangled: names::demangle(edit.name),
            kind: edit.kind,
            old: edit.old.clone(),
            new: edit.new.clone(),
            through: edit.through.iter().map(ToString::to_string).collect(),
            distance: edit.distance,
            diff: with_hunks.then(|| edit.hunks()),
        };
        self.edits = comparison.edits.iter().map(keep).collect();
        (self.changes, self.renames) = (comparison.changes, comparison.renames);
    }

    /// What `rebuild` would refuse, had it made this change. A new file is not refused.
    pub fn refusals(&self) -> Vec<Finding> {
        let lost: Vec<Change> = self.lost_entries().iter().cloned().map(Change::Removed).collect();
        self.changes.iter().chain(&lost).map(|change| refusal(&self.path, change)).collect()
    }

    /// How many refusals there are.
    pub fn breaking_changes(&self) -> usize {
        self.changes.len() + self.lost_entries().len()
    }

    fn lost_entries(&self) -> &[Entry] {
        match &self.old {
            Some(old) if self.status == DiffStatus::Removed => &old.interface.entries,
            _ => &[],
        }
    }
}
