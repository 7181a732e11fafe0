//! The one place that starts programs.
//!
//! Each child leads a tree of its own, because killing nvcc alone leaves its `cicc` running. Its
//! output is capped, it may have a time limit, and Ctrl-C ends it.

pub mod ansi;
mod command;
mod finished;
pub mod interrupt;
#[cfg(feature = "cli")]
mod piped;
mod running;
mod tree;

pub use command::Command;
pub use finished::{Exit, Finished};
#[cfg(feature = "cli")]
pub use piped::Piped;
pub use running::{END_OF_ANSWER, Running};
