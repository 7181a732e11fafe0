//! Turns what was found into the two TOML files.

pub mod kept;
pub mod layout;
pub mod patterns;
pub mod render;
pub mod save;
