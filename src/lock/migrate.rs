//! Turns what an older lock says into today's records. No other code knows how the formats differ.
//!
//! | format | what it lacks |
//! |---|---|
//! | 1 | functions, variables and dynamic shared memory; its hash of PTX counts trailing white space |
//! | 2 | the hash of bindings; in a build folder, the project |
//!
//! Each format only added keys, so one parser reads them all.

use std::collections::BTreeSet;

use super::record::{Origin, Record};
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
        // Format 2 kept such a record as it was, if its file was gone when the lock moved on.
        if let Origin::Compiled(compiled) = origin
            && (format == 1 || compiled.system.is_none())
        {
            match read(path).and_then(|ptx| completed(*hash, &compiled.interface, &ptx)) {
                Some(whole) => (*hash, compiled.interface) = whole,
                None if format == 1 => drop(incomplete.insert(path.clone())),
                None => {}
            }
        }
    }
    incomplete
}

/// Today's hash and interface of `ptx`, if it is the file that was recorded.
fn completed(hash: Hash, recorded: &Interface, ptx: &[u8]) -> Option<(Hash, Interface)> {
    let interface = Module::scan(&text::without_encoding(ptx)).ok()?.interface.sorted();
    let today = FileKind::Ptx.hash(ptx);
    let is_recorded = hash == today || hash == Hash::of_text(ptx);
    (is_recorded && interface.entries_alone() == *recorded).then_some((today, interface))
}

/// That alone is no reason to write the lock, which would shut out everyone with an older release.
#[cfg(feature = "build")]
pub fn lacks_only_the_hash(old: &Record, new: &Record) -> bool {
    old.hash == Hash::UNKNOWN && (&old.path, &old.origin) == (&new.path, &new.origin)
}
