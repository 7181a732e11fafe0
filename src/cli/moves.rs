//! How registers and memory moved, as `rebuild`, `diff` and `upgrade` show it.

use serde::Serialize;

use super::render::{Report, row};
use crate::commit::resources::{self, Move};
use crate::cuda::Arch;
use crate::lock::Usage;

#[derive(Serialize)]
struct MoveJson {
    path: String,
    entry: String,
    gpu: Arch,
    #[serde(with = "UsageJson")]
    old: Usage,
    #[serde(with = "UsageJson")]
    new: Usage,
}

/// Writes a [`Usage`] as an object. In the lock it is one line of text.
#[derive(Serialize)]
#[serde(remote = "Usage")]
pub struct UsageJson {
    registers: u64,
    spill_bytes: u64,
    stack_bytes: u64,
    shared_bytes: u64,
}

/// Adds a table, if anything moved, and the same rows to the JSON.
pub fn describe(report: &mut Report, heading: &str, mut moves: Vec<Move>) {
    resources::sort_by_weight(&mut moves);
    if !moves.is_empty() {
        report.heading(heading);
        let rows = moves.iter().map(|it| row![it.name(), it.gpu, it.describe()]);
        report.long_table(&["kernel", "GPU", "change"], rows);
    }
    let json = |Move { path, entry, gpu, old, new }| MoveJson { path, entry, gpu, old, new };
    report.field("resources", Vec::from_iter(moves.into_iter().map(json)));
}
