//! How registers and memory moved, as `rebuild`, `diff` and `upgrade` show it.

use serde::Serialize;

use super::render::Report;
use crate::commit::resources::{self, Move};
use crate::cuda::Arch;
use crate::lock::Usage;

#[derive(Serialize)]
pub struct MoveJson {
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

/// Adds a table, if anything moved, and returns the same rows for JSON.
pub fn describe(report: &mut Report, heading: &str, mut moves: Vec<Move>) -> Vec<MoveJson> {
    resources::sort_by_weight(&mut moves);
    if !moves.is_empty() {
        report.heading(heading);
        let rows = moves.iter().map(|it| vec![it.name(), it.gpu.to_string(), it.describe()]);
        report.long_table(&["kernel", "GPU", "change"], rows.collect());
    }
    let json = |Move { path, entry, gpu, old, new }| MoveJson { path, entry, gpu, old, new };
    moves.into_iter().map(json).collect()
}
