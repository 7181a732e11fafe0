//! How registers and memory moved, as `rebuild`, `diff` and `upgrade` show it.

use serde_json::{Value, json};

use super::render::Report;
use crate::commit::resources::{self, Move};
use crate::lock::Usage;

/// Adds a table, if anything moved, and the field `resources`.
pub fn describe(report: &mut Report, heading: &str, moves: &[Move]) {
    let mut moves = moves.to_vec();
    resources::sort_by_weight(&mut moves);
    if !moves.is_empty() {
        report.heading(heading);
        report.long_table(
            &["kernel", "GPU", "change"],
            moves.iter().map(|it| vec![it.name(), it.gpu.to_string(), it.describe()]).collect(),
        );
    }
    let described = moves.iter().map(|it| json!({ "path": it.path, "entry": it.entry, "gpu": it.gpu, "old": usage(it.old), "new": usage(it.new) }));
    report.field("resources", described.collect::<Value>());
}

pub fn usage(Usage { registers, spill_bytes, stack_bytes, shared_bytes }: Usage) -> Value {
    json!({ "registers": registers, "spill_bytes": spill_bytes, "stack_bytes": stack_bytes, "shared_bytes": shared_bytes })
}
