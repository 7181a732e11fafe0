//! New PTX is compared with what the lock knows of its kernel, and with a file that the lock does not describe.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::portability;
use super::refusal::refusal;
use super::surroundings::Surroundings;
use crate::check::{FoundFile, Status};
use crate::commit::update::{FileUpdate, Update};
use crate::config::LOCK_FILE;
use crate::diagnostic::{Finding, Result};
use crate::graph::Project;
use crate::lock::{Lock, Record};
use crate::ptx::Change;
use crate::system::Machine;
use crate::system::git::{Git, Tree};
use crate::types::compare::{Context, Contract};

/// For each of the update's files, the changes of its interface.
pub fn changes(machine: &Machine, update: &Update) -> Result<Vec<Vec<Change>>> {
    let project = update.survey.project;
    let base = LazyCell::new(|| merge_base(machine, project));
    let mut departed_entries = HashMap::new();
    for record in update.survey.departed.iter().map(|departed| departed.record) {
        let entries = record.interface().into_iter().flat_map(|it| it.entries_by_stable_name());
        departed_entries.extend(entries.map(|(name, _)| (name, record)));
    }
    let surroundings = Surroundings::new(&project.roots, &project.hosts);
    let of_file = |FileUpdate { status, record, .. }: &FileUpdate| {
        let (record, lock) = (record.as_ref()?, &project.store().lock);
        let new = record.contract()?;
        Some(surroundings.around(record, |context| {
            let mut changes = match (lock.versions(&record.path), status.predecessor) {
                ([], Some(old)) => from_record(lock, old, new, context),
                ([], None) => of_moved_entries(lock, &departed_entries, new, context),
                ([old], _) => from_record(lock, old, new, context),
                (_, _) => after_merge(lock, base.as_ref(), record, context),
            };
            changes.extend(from_disk(lock, status, new, &changes, context));
            changes
        }))
    };
    let changes = update.files.iter().map(|file| of_file(file).unwrap_or_default()).collect();
    surroundings.finish().map(|()| changes)
}

fn from_record(lock: &Lock, old: &Record, new: Contract, context: Context) -> Vec<Change> {
    let is_partial = lock.partly_known.contains(&old.path);
    let interface = if is_partial { &new.interface.entries_alone() } else { new.interface };
    let changes = old.contract().map(|old| old.changes_to(Contract { interface, ..new }, context));
    changes.unwrap_or_default()
}

/// A new kernel may have any entries. But those of a source that was renamed or split keep their callers.
fn of_moved_entries(
    lock: &Lock,
    departed: &HashMap<Cow<str>, &Record>,
    new: Contract,
    context: Context,
) -> Vec<Change> {
    let entries = new.interface.entries_by_stable_name();
    let mut seen = HashSet::new();
    let homes =
        entries.keys().filter_map(|name| departed.get(name)).filter(|it| seen.insert(&it.path));
    let mut changes: Vec<_> = homes.flat_map(|old| from_record(lock, old, new, context)).collect();
    changes.retain(|change| {
        matches!(
            change,
            Change::Signature { .. } | Change::Variable { old: Some(_), new: Some(_), .. }
        )
    });
    changes
}

/// The lock that both sides of a merge started from, while git still has the conflict.
fn merge_base(machine: &Machine, project: &Project) -> Option<Lock> {
    let git = Git::open(machine.environment, &project.root).ok()?;
    Lock::parse(&git.read(&Tree::merge_base(), LOCK_FILE).ok()?, |_| None).ok()
}

/// A side that changed something has host code that relies on it. Only one that is as the base was can be overruled.
fn after_merge(lock: &Lock, base: Option<&Lock>, record: &Record, context: Context) -> Vec<Change> {
    let Some(new) = record.contract() else { return Vec::new() };
    let versions = lock.versions(&record.path);
    let sides: Vec<Vec<Change>> =
        versions.iter().map(|old| from_record(lock, old, new, context)).collect();
    let topics: Vec<HashSet<_>> =
        sides.iter().map(|side| side.iter().map(Change::topic).collect()).collect();
    let base = base.and_then(|base| base.versions(&record.path).first()?.contract());
    let (mut asked, mut changes) = (HashMap::new(), Vec::new());
    for (old, side) in versions.iter().zip(&sides) {
        // One way round, some changes break nothing, such as a new variable with an initial value.
        let own = base.zip(old.contract()).map(|(base, old)| {
            [base.changes_to(old, context), old.changes_to(base, context)].concat()
        });
        let own: Option<HashSet<_>> =
            own.as_ref().map(|own| own.iter().map(Change::topic).collect());
        for change in side {
            let topic = change.topic();
            let is_news = own.as_ref().is_none_or(|own| own.contains(&topic))
                || topics.iter().all(|side| side.contains(&topic));
            // The two sides may have changed one entry in two ways.
            if is_news && asked.insert(topic, change) != Some(change) {
                changes.push(change.clone());
            }
        }
    }
    changes
}

/// What `known` does not say already. During a merge the file may be either side's, or git's blend of both.
fn from_disk(
    lock: &Lock,
    status: &Status,
    new: Contract,
    known: &[Change],
    context: Context,
) -> Vec<Change> {
    let locked = lock.versions(status.path());
    // In a conflict, git may have merged the other side's interface into the record of this file.
    let is_locked = |file: &FoundFile| {
        locked
            .iter()
            .any(|old| file.is_described_by(old) || locked.len() > 1 && old.hash == file.hash)
    };
    let on_disk = status.file.as_ref().filter(|file| !is_locked(file));
    let Some(interface) = on_disk.and_then(FoundFile::interface) else { return Vec::new() };
    let known: HashMap<_, _> = known.iter().map(|change| (change.topic(), change)).collect();
    let mut changes = Contract { interface, types: None }.changes_to(new, context);
    changes.retain(|change| !known.get(&change.topic()).is_some_and(|it| says_as_much(it, change)));
    changes
}

/// The lock's types may have added reasons to what the PTX alone shows.
fn says_as_much(known: &Change, change: &Change) -> bool {
    match (known, change) {
        (Change::Signature { old: was, .. }, Change::Signature { old, .. }) => was == old,
        (Change::Variable { old: was, .. }, Change::Variable { old, .. }) => was == old,
        _ => known == change,
    }
}

pub fn refusals(status: &Status, new: &Record, changes: &[Change]) -> Vec<Finding> {
    // A file that its record does not describe may come from anywhere.
    let old = status.record.filter(|old| status.file.as_ref().is_none_or(|it| it.hash == old.hash));
    let old = old.or(status.predecessor).and_then(Record::compilation);
    let causes = new.compilation().map(|new| portability::causes(changes, old, new));
    let mut causes = causes.into_iter().flatten();
    changes
        .iter()
        .map(|change| refusal(&new.path, change).details(causes.next().flatten()))
        .collect()
}
