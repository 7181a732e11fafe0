//! What differs between two versions of a fat binary or a cubin.

use super::DiffStatus;
use super::pairs::{Pair, Version};
use crate::diagnostic::{Code, Finding, Result};
use crate::images::Overview;
use crate::images::image::Label;
use crate::ptx::names;

#[derive(Debug)]
pub struct BinaryDiff {
    pub path: String,
    pub status: DiffStatus,
    pub old: Option<Overview>,
    pub new: Option<Overview>,
    /// Why a version could not be read.
    pub faults: Vec<Finding>,
}

impl BinaryDiff {
    pub fn of(pair: &Pair) -> Result<Self> {
        let mut faults = Vec::new();
        let mut load = |version: &Option<Version>| -> Result<Option<Overview>> {
            let Some(version) = version else { return Ok(None) };
            match Overview::read(&version.read()?, &version.name) {
                Ok(side) => return Ok(Some(side)),
                Err(cause) => faults.push(cause.into_finding(&version.name)?),
            }
            Ok(None)
        };
        let (old, new) = (load(&pair.old)?, load(&pair.new)?);
        let status = match (&old, &new) {
            _ if pair.old.is_none() => DiffStatus::Added,
            _ if pair.new.is_none() => DiffStatus::Removed,
            (Some(old), Some(new)) if old.hash == new.hash => DiffStatus::Identical,
            (Some(old), Some(new)) if old.images == new.images => DiffStatus::Equivalent,
            (Some(_), Some(_)) => DiffStatus::Changed,
            _ => DiffStatus::Invalid,
        };
        // Nobody can mend history.
        let history = pair.old.as_ref().filter(|old| old.may_be_invalid && old.name != pair.path);
        let is_history = |fault: &Finding| history.is_some_and(|it| fault.path() == Some(&it.name));
        let faults = faults.into_iter().map(|it| if is_history(&it) { it.warning() } else { it });
        Ok(Self { path: pair.path.clone(), status, old, new, faults: faults.collect() })
    }

    fn sides(&self) -> Option<(&Overview, &Overview)> {
        self.old.as_ref().zip(self.new.as_ref())
    }

    /// The images that both versions have, with other code.
    pub fn changed_images(&self) -> Vec<Label> {
        let Some((old, new)) = self.sides() else { return Vec::new() };
        let differs =
            |(label, code): &(&Label, _)| old.images.get(label).is_some_and(|was| was != *code);
        new.images.iter().filter(differs).map(|(label, _)| *label).collect()
    }

    pub fn added_entries(&self) -> Vec<&str> {
        self.sides().map(|(old, new)| new.entries_beyond(old)).unwrap_or_default()
    }

    pub fn removed_entries(&self) -> Vec<&str> {
        self.sides().map(|(old, new)| old.entries_beyond(new)).unwrap_or_default()
    }

    /// The PTX for the oldest architecture in each version, if both hold some.
    pub fn ptx(&self) -> Option<[&[u8]; 2]> {
        let (old, new) = self.sides()?;
        Some([old.ptx.values().next()?, new.ptx.values().next()?])
    }

    /// Machine code shows its entries' names, and no more of its interface.
    pub fn refusals(&self) -> Vec<Finding> {
        let kinds = [
            (Code::EntryRemoved, "has lost an entry point", self.removed_entries()),
            (Code::EntryAdded, "has gained an entry point", self.added_entries()),
        ];
        let present = kinds.into_iter().filter(|(.., entries)| !entries.is_empty());
        let finding = |(code, predicate, entries): (Code, &str, Vec<&str>)| {
            Finding::about(code, &self.path, predicate)
                .details(entries.into_iter().map(names::readable))
                .help("check that the host code agrees")
        };
        present.map(finding).collect()
    }
}
