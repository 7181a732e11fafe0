//! The commands. Each returns data and prints nothing, and none imports another.

pub mod audit;
pub mod build;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod init;
pub mod install;
pub mod log;
pub mod rebuild;
pub mod shared;
pub mod upgrade;
pub mod verify;
