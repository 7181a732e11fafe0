//! A project's root, and the three files in it.

use std::path::Path;

use crate::diagnostic::{Code, Error, Result};

pub const KERNELS_FILE: &str = "kernels.toml";
pub const TOOLCHAINS_FILE: &str = "toolchains.toml";
pub const LOCK_FILE: &str = "kernels.lock";

/// The nearest folder at or above `start` that has a kernels.toml.
pub fn find(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(KERNELS_FILE).symlink_metadata().is_ok())
}

pub fn require(start: &Path) -> Result<&Path> {
    find(start).ok_or_else(|| {
        Error::new(
            Code::InvalidConfig,
            format!("there is no {KERNELS_FILE} in {} or any folder above it", start.display()),
            "`ptxbuild init` writes one; `-C DIR` chooses another project, \
             and `ptxbuild check .` checks all below here",
        )
    })
}
