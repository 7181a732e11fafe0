//! The one place that starts programs.
//!
//! Each child leads a tree of its own, because killing nvcc alone leaves its `cicc` running. Its
//! output is capped, it may have a time limit, and Ctrl-C ends it.

pub mod ansi;
mod command;
mod finished;
pub mod interrupt;
mod running;
mod tree;

pub use command::Command;
pub use finished::{Exit, Finished};
pub use running::{END_OF_ANSWER, Running};
