//! The kinds of file that ptxbuild writes.
//!
//! The plan, the lock, `check` and the commit ask here how a file is recognised, read and hashed.

use crate::config::{KERNELS_FILE, LOCK_FILE, Language, RelPath, Roots, TOOLCHAINS_FILE};
use crate::diagnostic::{IoContext, Result};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;
use crate::util::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Ptx,
    FatBinary,
    Cubin,
    OptixIr,
    Bindings,
    Lock,
    /// One of the two TOML files.
    Configuration,
}

impl FileKind {
    /// The kinds of device code, by their files' endings.
    pub const CODE: &[(&str, Self)] = &[
        ("ptx", Self::Ptx),
        ("fatbin", Self::FatBinary),
        ("cubin", Self::Cubin),
        ("optixir", Self::OptixIr),
    ];

    /// `None` for a path that ptxbuild would never write, and so must never replace or delete.
    pub fn of(path: &RelPath) -> Option<Self> {
        match path.in_out().unwrap_or(path.as_str()) {
            _ if path.leaves_root() => None,
            name if Self::is_lock_name(name) => Some(Self::Lock),
            KERNELS_FILE | TOOLCHAINS_FILE => Some(Self::Configuration),
            _ if Language::ALL.iter().any(|language| language.suits(path)) => Some(Self::Bindings),
            _ => Self::of_code(path),
        }
    }

    /// Projects that share a build folder each have a lock there, under a name of their own.
    pub fn is_lock_name(name: &str) -> bool {
        name == LOCK_FILE || (name.starts_with("kernels-") && name.ends_with(".lock"))
    }

    /// The kind of device code that has such a name.
    pub fn of_code(path: &RelPath) -> Option<Self> {
        Self::CODE.iter().find(|(ending, _)| path.has_extension(ending)).map(|(_, kind)| *kind)
    }

    #[cfg(feature = "cli")]
    pub fn ending(self) -> Option<&'static str> {
        Self::CODE.iter().find(|(_, kind)| *kind == self).map(|(ending, _)| *ending)
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::FatBinary | Self::Cubin | Self::OptixIr)
    }

    pub fn limit(self) -> Limit {
        match self {
            Self::Ptx => Limit::PTX,
            Self::FatBinary | Self::Cubin | Self::OptixIr | Self::Bindings => Limit::BINARY,
            Self::Lock => Limit::LOCK,
            Self::Configuration => Limit::CONFIG,
        }
    }

    /// Equal for two files that count as the same.
    pub fn hash(self, bytes: &[u8]) -> Hash {
        match self {
            Self::Ptx => Hash::of_trimmed_text(bytes),
            Self::FatBinary | Self::Cubin | Self::OptixIr | Self::Configuration => {
                Hash::of_bytes(bytes)
            }
            Self::Bindings => Hash::of_trimmed_text(&text::without_encoding(bytes)),
            Self::Lock => Hash::of_text(bytes),
        }
    }

    /// `None` if there is no such file.
    pub fn read(self, roots: &Roots, path: &RelPath) -> Result<Option<Vec<u8>>> {
        files::read_if_present(&roots.place(path), self.limit()).cannot("read", path)
    }
}
