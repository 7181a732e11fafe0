//! A frozen output is recorded as it stands. New bytes need accepting, whatever they change.

use super::refusal;
use crate::check::FrozenStatus;
use crate::diagnostic::Finding;
use crate::lock::{FrozenRecord, Locked};

/// `None` if the file is not PTX. Unless `is_up_to_date`, the record keeps the source's old hash.
pub fn record(status: &FrozenStatus, is_up_to_date: bool) -> Option<FrozenRecord> {
    let old = status.record.filter(|_| !is_up_to_date).and_then(Locked::source_hash);
    Some(FrozenRecord {
        path: status.output.path.clone(),
        kernel: status.output.name.clone(),
        source: status.output.source.clone().zip(old.or(status.source)),
        interface: status.file.interface.as_ref().ok()?.sorted(),
        hash: status.file.hash,
    })
}

/// For a file that its record does not describe: that, and what it means for callers.
pub fn edited(status: &FrozenStatus, old: &Locked, new: &FrozenRecord) -> Finding {
    let changes = old.interface().changes_to(&new.interface);
    let lines =
        changes.iter().map(|change| refusal(&new.path, change).message().replace('\n', ": "));
    status.edited().details(lines)
}
