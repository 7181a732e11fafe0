//! What only a build knows: its folder, and the GPUs that it is for.

use std::path::Path;

use crate::config::ArchChoice;
use crate::config::document::Placed;
use crate::cuda::Arch;
use crate::diagnostic::Result;

pub struct BuildTime<'a> {
    /// Canonical.
    pub out: &'a Path,
    /// Whether no other project builds there, as in Cargo's `OUT_DIR`. Then any checkout of this one may.
    pub is_private: bool,
    /// Replaces the top-level `arch`.
    pub arch: Option<&'a ArchChoice>,
    /// What `native` means here, given `fallback-arch`. Sorted, and never empty.
    pub native: &'a dyn Fn(&[Arch]) -> Result<Vec<Arch>>,
}

/// The architectures that `choice` stands for. `build` is `None` for an output that is committed.
pub fn archs(
    choice: &Placed<ArchChoice>,
    build: Option<&BuildTime>,
    fallback: &[Arch],
) -> Result<Vec<Arch>> {
    match (&choice.value, build) {
        (ArchChoice::Named(archs), _) => Ok(archs.clone()),
        (ArchChoice::Native, Some(build)) => (build.native)(fallback),
        (ArchChoice::Native, None) => Err(choice.place.error(
            "`native` is not an architecture for a file that is committed",
            "its meaning depends on the machine: \
             name one, such as sm_75, or start `output` with {out}",
        )),
    }
}
