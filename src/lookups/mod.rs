//! The entries that the host's code asks for by name.

use std::collections::BTreeSet;
use std::path::Path;

use crate::diagnostic::{Finding, Result};
use crate::project::{HostCode, RelPath};

/// The files that `hosts` name, sorted.
pub fn files(_root: &Path, _hosts: &[HostCode]) -> Result<Vec<RelPath>> {
    Ok(Vec::new())
}

/// What there is to say of the lookups in those files, if the outputs have `entries`.
pub fn findings(
    _root: &Path,
    _hosts: &[HostCode],
    _entries: &BTreeSet<&str>,
) -> Result<Vec<Finding>> {
    Ok(Vec::new())
}
