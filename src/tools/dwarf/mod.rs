//! The C++ types of a module, from the DWARF that `nvcc -ptx -G` writes and the C that it lowers the source to. No I/O.
//!
//! An unchanged source gives equal types under every toolkit, on every machine and in every folder.

mod details;
mod gaps;
mod lowered;
mod questions;
mod reader;
mod sections;
mod spelling;
mod tree;
mod unused;

pub use questions::ask_for_details;

use crate::cuda::NvccVersion;
use crate::ptx::Interface;
use crate::types::Types;

/// Parts the PTX of a compile with `-G` from its lowered C.
pub const SEPARATOR: char = '\0';

/// The types of what `interface` holds. `debug` is what a compile of the same source with `-G` gave.
///
/// A variable or a device function that the compiler does not describe, as one from inline assembly, gets none.
/// A parameter that it does not describe is an array of bytes with no name. [`ask_for_details`] completes the types.
pub fn read_types(debug: &str, interface: &Interface) -> Result<Types, String> {
    let (ptx, lowered) = debug.split_once(SEPARATOR).unwrap_or((debug, ""));
    let sections = sections::Sections::find(ptx.as_bytes())?;
    let tree = tree::Tree::parse(&sections)
        .map_err(|cause| format!("the debug information is damaged: {cause}"))?;
    let mut types = reader::read(&tree, interface)?;
    unused::fill_in(&mut types, ptx.as_bytes(), interface);
    let heading = ptx.split(".version").next().unwrap_or_default();
    gaps::cut_out_the_untrue(&mut types, interface, NvccVersion::from_banner(heading));
    if let Some(cause) = types.disagreement(interface) {
        return Err(cause);
    }
    types.details = details::find(&types, &lowered::Lowered::read(lowered));
    Ok(types)
}

#[cfg(test)]
mod tests;
