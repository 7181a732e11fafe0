//! What a command's result looks like: the formats, and progress.

pub mod github;
pub mod human;
pub mod json;
pub mod markdown;
pub mod msbuild;
mod progress;
mod report;
pub mod step_summary;
mod table;

pub use progress::{Terminal, Verbosity};
pub(crate) use report::row;
pub use report::{Block, Report, tally};
