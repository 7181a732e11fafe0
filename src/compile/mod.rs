//! One output's compile: the command, what it read, ptxas, the cache, and the schedule of many.

mod cache;
mod compiled;
mod compiler;
pub mod dwarf;
mod findings;
mod flags;
mod headers;
pub mod includes;
mod launcher;
pub mod machine;
mod maker;
mod origins;
pub mod portability;
pub mod schedule;
mod source_file;
mod spelling;

pub use cache::{Cache, Wanted};
pub use compiled::{Compiled, Outcome, Product, Provenance};
pub use compiler::Compiler;
pub use maker::Maker;
