//! nvcc: its command, what a compile read, and what it tells the other tools.

mod command;
mod compiler;
mod dryrun;
mod findings;
mod headers;
pub mod includes;
mod launcher;
mod origins;
mod portability;
mod source_file;
mod spelling;

pub use compiler::Nvcc;
pub use dryrun::{DryRuns, Options};
pub use findings::stale_already;
