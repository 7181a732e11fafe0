//! Writes the two TOML files as a person would. What their comments say stays true when the pin moves.

mod binaries;
pub mod kept;
pub mod kernels;
pub mod layout;
pub mod patterns;
pub mod save;
mod toml;
pub mod toolchains;
