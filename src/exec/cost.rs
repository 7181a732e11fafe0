//! Guesses at how long an action takes, in the bytes of PTX that nvcc makes in that time.

use crate::config::{RelPath, Roots};
use crate::graph::Action;

/// What each compile spends on CUDA's own headers.
const HEADERS: u64 = 200_000;
const PTX_BYTES_PER_SOURCE_BYTE: u64 = 4;

pub fn of(action: Action, roots: &Roots) -> u64 {
    let size = ptx_size(roots, &action.output().source, &action.output().path);
    match action {
        Action::Compile(_) => HEADERS + size,
        Action::DebugCompile(_) => HEADERS / 2 + size / 3,
        Action::Verdict(_) => size / 3,
        Action::Resources(..) | Action::Image(..) => size / 2,
        Action::Types(_) | Action::Pack(_) => 0,
    }
}

/// The size of the last PTX tells more than that of the source does.
pub fn ptx_size(roots: &Roots, source: &RelPath, ptx: &RelPath) -> u64 {
    let size = |path| roots.place(path).metadata().map(|file| file.len());
    size(ptx).unwrap_or_else(|_| size(source).unwrap_or(0) * PTX_BYTES_PER_SOURCE_BYTE)
}
