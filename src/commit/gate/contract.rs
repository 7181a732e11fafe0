//! New PTX is compared with the lock, and with a file that the lock does not describe.

use std::collections::{HashMap, HashSet};

use super::portability;
use super::refusal::refusal;
use crate::check::{FoundFile, Status};
use crate::commit::update::{FileUpdate, Update};
use crate::diagnostic::Finding;
use crate::lock::{Compilation, Lock, Record};
use crate::ptx::Change;
use crate::types::compare::Contract;

/// For each of the update's files, the changes of its interface.
pub fn changes(update: &Update) -> Vec<Vec<Change>> {
    let lock = &update.survey.project.store().lock;
    update.files.iter().map(|file| changes_of(lock, file)).collect()
}

fn changes_of(lock: &Lock, file: &FileUpdate) -> Vec<Change> {
    let Some((record, Compilation { interface: new, .. })) =
        file.record.as_ref().and_then(|record| Some((record, record.compilation()?)))
    else {
        return Vec::new();
    };
    let locked = lock.versions(&record.path);
    let comparable =
        if lock.partly_known.contains(&record.path) { &new.entries_alone() } else { new };
    let from = |old: &Record| {
        let old = Contract { interface: old.interface()?, types: old.types.known() };
        Some(old.changes_to(Contract { interface: comparable, types: record.types.known() }))
    };
    // After a merge there are two sides. What agrees with either was accepted there, but a missing
    // entry may as well be one side's addition that the merge lost, so that is always asked.
    let sides: Vec<Vec<Change>> = locked.iter().filter_map(from).collect();
    let topics: Vec<HashSet<_>> =
        sides.iter().map(|side| side.iter().map(Change::topic).collect()).collect();
    let mut asked = HashMap::new();
    let mut changes = Vec::new();
    for change in sides.iter().flatten() {
        let topic = change.topic();
        let is_news =
            matches!(change, Change::Removed(_)) || topics.iter().all(|side| side.contains(&topic));
        if is_news && !asked.contains_key(&topic) {
            asked.insert(topic, change);
            changes.push(change.clone());
        }
    }

    // During a merge the file may be either side's, or git's blend of both.
    let on_disk =
        file.status.file.as_ref().filter(|it| !locked.iter().any(|old| it.is_described_by(old)));
    if let Some(old) = on_disk.and_then(FoundFile::interface) {
        let from_disk = old.changes_to(new).into_iter();
        changes.extend(from_disk.filter(|change| {
            !asked.get(&change.topic()).is_some_and(|known| says_as_much(known, change))
        }));
    }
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
    let Some(compiled) = new.compilation() else { return Vec::new() };
    // A file that its record does not describe may come from anywhere.
    let old = status.record.filter(|old| status.file.as_ref().is_none_or(|it| it.hash == old.hash));
    let causes = portability::causes(changes, old.and_then(Record::compilation), compiled);
    changes
        .iter()
        .zip(causes)
        .map(|(change, cause)| refusal(&new.path, change).details(cause))
        .collect()
}
