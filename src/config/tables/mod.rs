//! Each table of the two files, with its keys.

pub mod binary;
pub mod host;
pub mod kernels;
pub mod settings;
pub mod toolchains;
