//! Turns what an older lock says into today's records. No other code knows how the formats differ.
//!
//! | format | what it lacks |
//! |---|---|
//! | 1 | functions, variables and dynamic shared memory; its hash of PTX counts trailing white space |
//! | 2 | variables with initial values; types' details; the headers in absolute folders; a frozen file's headers, types and verdict; the hash of bindings; in a build folder, the project |
//!
//! Each format only added keys, so one parser reads them all.

use std::collections::BTreeSet;

use super::record::{Frozen, Origin, Record};
use crate::config::{FileKind, RelPath};
use crate::ptx::{Interface, Module};
use crate::util::hash::Hash;
use crate::util::text;

/// Returns the paths whose records stay incomplete, since their files are gone or have changed.
pub fn update<'a>(
    format: u64,
    records: impl Iterator<Item = &'a mut Record>,
    read: impl Fn(&RelPath) -> Option<Vec<u8>>,
) -> BTreeSet<RelPath> {
    let mut incomplete = BTreeSet::new();
    for Record { path, hash, origin, .. } in records {
        let interface = match origin {
            Origin::Compiled(compiled) => {
                let mut settings = compiled.recipe.include.iter().chain(&compiled.recipe.flags);
                compiled.inputs.has_foreign_headers |= settings.any(|it| it.contains("<absolute "));
                &mut compiled.interface
            }
            Origin::Frozen(frozen) => &mut frozen.interface,
            Origin::Assembled(_) | Origin::Generated => continue,
        };
        match read(path).and_then(|ptx| completed(*hash, interface, &ptx)) {
            Some(whole) => (*hash, *interface) = whole,
            None if format == 1 => drop(incomplete.insert(path.clone())),
            None => {}
        }
    }
    incomplete
}

/// Today's hash and interface of `ptx`, if it is the file that was recorded.
fn completed(hash: Hash, recorded: &Interface, ptx: &[u8]) -> Option<(Hash, Interface)> {
    let interface = Module::scan(&text::without_encoding(ptx)).ok()?.interface.sorted();
    let today = FileKind::Ptx.hash(ptx);
    let is_recorded = hash == today || hash == Hash::of_text(ptx);
    // Format 2 kept a record of format 1 as it was, if its file was gone when the lock moved on.
    let agrees =
        interface.without_initialised() == *recorded || interface.entries_alone() == *recorded;
    (is_recorded && agrees).then_some((today, interface))
}

/// That alone is no reason to write the lock, which would shut out everyone with an older release.
#[cfg(feature = "build")]
pub fn lacks_only_what_is_new(old: &Record, new: &Record) -> bool {
    let mut old = old.clone();
    match &mut old.origin {
        Origin::Frozen(Frozen { is_assembled, .. }) => *is_assembled = true,
        _ if old.hash == Hash::UNKNOWN => old.hash = new.hash,
        _ => {}
    }
    old == *new
}
