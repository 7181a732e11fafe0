//! The C++ types of a module, from the DWARF that `nvcc -ptx -G` writes. No I/O.
//!
//! An unchanged source gives equal types under every toolkit, on every machine and in every folder.

mod reader;
mod sections;
mod spelling;
mod tree;
mod unused;

use crate::ptx::Interface;
use crate::types::Types;

/// The types of what `interface` holds. `debug_ptx` is made from the same source, with `-G`.
///
/// A variable or a device function that the compiler does not describe, as one from inline assembly, gets none.
/// A parameter that it does not describe is an array of bytes with no name.
pub fn read_types(debug_ptx: &str, interface: &Interface) -> Result<Types, String> {
    let sections = sections::Sections::find(debug_ptx.as_bytes())?;
    let tree = tree::Tree::parse(&sections)
        .map_err(|cause| format!("the debug information is damaged: {cause}"))?;
    let mut types = reader::read(&tree, interface)?;
    unused::fill_in(&mut types, debug_ptx.as_bytes(), interface);
    types.disagreement(interface).map_or(Ok(types), Err)
}

#[cfg(test)]
mod tests;
