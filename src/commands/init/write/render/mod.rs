//! Writes the two TOML files as a person would. What their comments say stays true when the pin moves.

mod host;
mod kernels;
mod toml;
mod toolchains;

pub use host::host;
pub use kernels::kernels;
pub use toolchains::{ANY_TOOLKIT, toolchains};
