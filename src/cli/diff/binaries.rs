//! Differences between binaries, for people.

use super::prose;
use crate::cli::render::Report;
use crate::commands::diff::{BinaryDiff, DiffStatus};
use crate::images::Overview;
use crate::ptx::names;
use crate::util::text;

pub fn describe(report: &mut Report, binaries: &[BinaryDiff]) {
    let rows = binaries.iter().map(|binary| vec![binary.path.clone(), news(binary)]);
    let rows: Vec<Vec<String>> = rows.filter(|row| !row[1].is_empty()).collect();
    if !rows.is_empty() {
        report.heading("Machine code");
        report.long_table(&["file", "change"], rows);
    }
    if !binaries.is_empty() {
        let statuses = prose::statuses(binaries.iter().map(|binary| binary.status));
        report.summary.push(format!("{}: {statuses}", text::count(binaries.len(), "binary")));
    }
}

fn news(binary: &BinaryDiff) -> String {
    let (old, new) = match (binary.status, &binary.old, &binary.new) {
        (DiffStatus::Changed, Some(old), Some(new)) => (old, new),
        (DiffStatus::Added, _, Some(new)) => {
            return format!("new file: {}", text::join(new.images.keys(), ", "));
        }
        (DiffStatus::Removed, ..) => return "file removed".to_owned(),
        _ => return String::new(),
    };
    let beyond = |side: &Overview, other: &Overview| {
        text::join(side.images.keys().filter(|label| !other.images.contains_key(label)), ", ")
    };
    let entries = |entries: Vec<&str>| text::join(entries.into_iter().map(names::readable), ", ");
    let parts = [
        ("loses entry", entries(binary.removed_entries())),
        ("gains entry", entries(binary.added_entries())),
        ("loses", beyond(old, new)),
        ("gains", beyond(new, old)),
        ("new code for", text::join(binary.changed_images(), ", ")),
    ];
    let present = parts.iter().filter(|(_, list)| !list.is_empty());
    let parts = present.map(|(verb, list)| format!("{verb} {list}"));
    let size = (old.bytes != new.bytes).then(|| format!("{} -> {} bytes", old.bytes, new.bytes));
    text::join(parts.chain(size), "; ")
}
