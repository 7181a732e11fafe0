//! The reader of each table of the two files.

pub mod arch;
pub mod binary;
pub mod host;
pub mod kernels;
pub mod settings;
pub mod toolchains;
