//! The host program: the bindings that it is given, and the names that it looks up.

pub mod bindings;
pub mod lookups;
