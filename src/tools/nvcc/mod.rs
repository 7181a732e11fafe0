//! nvcc: its command, what it leaves behind, and what it tells the other tools.

mod command;
mod dryrun;
pub mod kept;
mod launcher;

pub use command::{LOWERED_FILE, command};
pub use dryrun::DryRuns;
pub use launcher::{Launcher, Places};
