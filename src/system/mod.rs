//! This machine: its environment, programs, `PTXBUILD_HOME`, git and NVIDIA's driver.

pub mod capacity;
pub mod cargo;
pub mod driver;
mod environment;
mod folder_lock;
#[cfg(feature = "cli")]
pub mod git;
mod home;
mod machine;
mod memo;
pub mod nvrtc;
pub mod process;
pub mod room;
mod scratch;
mod size;
pub mod write;

pub use environment::{Environment, Variables};
pub use home::Home;
pub use machine::{Machine, Progress};
pub use scratch::is_plain_path;
pub use size::Size;

use crate::lock::System;

pub const THIS_SYSTEM: System = if cfg!(windows) { System::Windows } else { System::Linux };
