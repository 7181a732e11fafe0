//! Runs NVRTC in other processes, so that a crash or a hang ends one compile.

mod library;
mod pool;
mod worker;

pub use pool::Workers;
pub use worker::Job;
