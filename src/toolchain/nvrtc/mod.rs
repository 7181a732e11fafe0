//! What is particular to a toolkit whose compiler is NVRTC.

pub mod log;
mod parts;
mod probe;
pub mod supplied;

pub use parts::{Part, Parts, libraries_in};
pub use probe::{how_to_get, identify, probe};
