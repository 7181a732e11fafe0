//! How entries' registers and memory moved from one build to the next.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Display;

use crate::check::Status;
use crate::cuda::Arch;
use crate::cuda::block::{MOST_THREADS, largest_block};
use crate::diagnostic::{Code, Finding};
use crate::lock::{Record, Resources, Usage};
use crate::ptx::{Interface, names};
use crate::util::text;

#[derive(Debug, Clone)]
pub struct Move {
    pub path: String,
    pub entry: String,
    pub gpu: Arch,
    pub old: Usage,
    pub new: Usage,
}

/// Of the entries that both sides have.
pub fn moves(path: impl Display, old: &Resources, new: &Resources) -> Vec<Move> {
    let mut moves = Vec::new();
    for (&gpu, entries) in new {
        let before = old.get(&gpu).into_iter().flatten();
        let before: HashMap<_, _> =
            before.map(|(name, usage)| (names::stable(name), *usage)).collect();
        for (entry, &new) in entries {
            if let Some(&old) = before.get(&names::stable(entry)).filter(|old| **old != new) {
                moves.push(Move { path: path.to_string(), entry: entry.clone(), gpu, old, new });
            }
        }
    }
    moves
}

/// From the artifact's record to `new`.
pub fn moves_of(status: &Status, new: &Record) -> Vec<Move> {
    status
        .record
        .or(status.predecessor)
        .map(|old| moves(&new.path, &old.resources, &new.resources))
        .unwrap_or_default()
}

/// New spills first, and then by how far the registers moved.
#[cfg(feature = "cli")]
pub fn sort_by_weight(moves: &mut [Move]) {
    moves.sort_by_key(|it| {
        Reverse((
            it.new.spill_bytes.saturating_sub(it.old.spill_bytes),
            it.new.registers.abs_diff(it.old.registers),
        ))
    });
}

impl Move {
    pub fn name(&self) -> String {
        names::without_parameters(&self.entry).unwrap_or_else(|| self.entry.clone())
    }

    /// `32 -> 40 registers, 0 -> 16 bytes spilled`
    #[cfg(feature = "cli")]
    pub fn describe(&self) -> String {
        let Self { old, new, .. } = self;
        let figures = [
            (old.registers, new.registers, "registers"),
            (old.spill_bytes, new.spill_bytes, "bytes spilled"),
            (old.stack_bytes, new.stack_bytes, "bytes of stack"),
            (old.shared_bytes, new.shared_bytes, "bytes of shared memory"),
        ];
        text::join(
            figures
                .iter()
                .filter(|(old, new, _)| old != new)
                .map(|(old, new, unit)| format!("{old} -> {new} {unit}")),
            ", ",
        )
    }
}

/// `moves` are those of one file.
pub fn more_spills(moves: &[Move]) -> Option<Finding> {
    let worse: Vec<&Move> =
        moves.iter().filter(|it| it.new.spill_bytes > it.old.spill_bytes).collect();
    let lines = worse.iter().map(|it| {
        format!(
            "{} on {}: {} -> {} bytes",
            it.name(),
            it.gpu,
            it.old.spill_bytes,
            it.new.spill_bytes
        )
    });
    let finding = Finding::about(
        Code::Spills,
        &worse.first()?.path,
        "spills more registers to memory than before",
    );
    Some(
        finding
            .details(lines)
            .help("time it on that GPU; `max-spill-bytes` in [policy] makes this an error")
            .warning(),
    )
}

/// For each entry whose registers allow a smaller block than before, and than it may be launched with.
pub fn block_limit<'a>(
    old: Option<&Record>,
    new: &Record,
    interfaces: impl IntoIterator<Item = &'a Interface>,
) -> Option<Finding> {
    let before = old.iter().flat_map(|old| &old.resources).flat_map(|(gpu, entries)| {
        entries.iter().map(move |(name, usage)| ((*gpu, names::stable(name)), usage.registers))
    });
    let before: HashMap<_, _> = before.collect();
    let mut lines = Vec::new();
    for entry in interfaces.into_iter().flat_map(|it| &it.entries) {
        let wanted = entry.signature.most_threads().unwrap_or(MOST_THREADS);
        for (&gpu, entries) in &new.resources {
            let Some(Usage { registers, .. }) = entries.get(&entry.name) else { continue };
            let block = largest_block(*registers, gpu);
            let was =
                before.get(&(gpu, names::stable(&entry.name))).map(|it| largest_block(*it, gpu));
            if block < wanted && was.is_none_or(|was| block < was) {
                let name =
                    names::without_parameters(&entry.name).unwrap_or_else(|| entry.name.clone());
                lines.push(format!(
                    "{name} on {gpu}: {registers} registers allow {block} threads, not {wanted}"
                ));
            }
        }
    }
    let finding =
        Finding::about(Code::BlockLimit, &new.path, "has an entry whose registers limit its block");
    let help = "launch it with no more; __launch_bounds__(N) makes ptxas leave room for N threads";
    (!lines.is_empty()).then(|| finding.details(lines).help(help).warning())
}
