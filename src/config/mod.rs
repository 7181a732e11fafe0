//! The two TOML files as they are written, and the paths and flags in them.

pub mod document;
pub mod flags;
mod include;
#[allow(missing_docs)] // Outside this crate, only xtask sees it.
pub mod keys;
pub mod paths;
pub mod shell;
mod standard;
mod stray;
mod tables;

use std::path::Path;

pub use include::{Include, OUT_VARIABLE};
pub use keys::Scope;
pub use paths::root::{self, KERNELS_FILE, LOCK_FILE, TOOLCHAINS_FILE};
pub use paths::{FileKind, Glob, InputPath, OUT, RelPath, Roots, Template, is_absolute};
pub use standard::Standard;
pub use tables::arch::{ArchChoice, Archs};
pub use tables::binary::{BinaryTable, PtxChoice};
pub use tables::host::{Bindings, HostCode, Language};
pub use tables::kernels::{Kernel, Kernels, SOURCE_EXAMPLE};
pub use tables::settings::{Policy, Settings};
pub use tables::toolchains::{CompilerChoice, Toolchain, Toolchains};

use crate::diagnostic::Result;

/// The bytes of the two TOML files.
#[derive(Clone)]
pub struct Configuration {
    pub kernels: Vec<u8>,
    pub toolchains: Vec<u8>,
}

impl Configuration {
    pub fn read(root: &Path) -> Result<Self> {
        Ok(Self {
            kernels: document::read(root, KERNELS_FILE)?,
            toolchains: document::read(root, TOOLCHAINS_FILE)?,
        })
    }
}
