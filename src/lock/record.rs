//! What is known of one compile: what went in, and what came out. The lock and the cache hold these.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Inputs, Recipe, Resources};
use crate::config::RelPath;
use crate::cuda::{Arch, NvccVersion};
use crate::ptx::Interface;
use crate::types::Types;
use crate::util::hash::Hash;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub path: RelPath,
    pub kernel: String,
    pub recipe: Recipe,
    pub inputs: Inputs,
    /// [`Inputs::seal`], as of the compile.
    pub seal: Hash,
    pub build: NvccVersion,
    /// `None` in a record from format 1, which left it out where both systems seemed to agree.
    pub host: Option<System>,
    /// Its entries are sorted by name.
    pub interface: Interface,
    pub hash: Hash,
    /// These two come from steps of their own, which the cache keeps apart.
    #[serde(skip)]
    pub types: RecordedTypes,
    #[serde(skip)]
    pub resources: Resources,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum RecordedTypes {
    #[default]
    None,
    /// They were asked for, and the compile for them failed.
    Failed,
    Known(Arc<Types>),
}

impl RecordedTypes {
    pub fn known(&self) -> Option<&Types> {
        match self {
            Self::Known(types) => Some(types),
            Self::None | Self::Failed => None,
        }
    }
}

/// What went into a fat binary or a cubin, and what came out.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BinaryRecord {
    pub path: RelPath,
    pub kernel: String,
    /// The architectures of its machine code.
    pub images: Vec<Arch>,
    /// The targets of the PTX in it.
    #[serde(default)]
    pub ptx: Vec<Arch>,
    /// One hash over the PTX and the flags that it was made from.
    pub seal: Hash,
    #[serde(rename = "sha256")]
    pub hash: Hash,
    #[serde(rename = "bytes")]
    pub size: u64,
    #[serde(rename = "nvcc")]
    pub build: NvccVersion,
}

/// A file as it stood when it was frozen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FrozenRecord {
    pub path: RelPath,
    pub kernel: String,
    /// As it was when these bytes were accepted.
    pub source: Option<(RelPath, Hash)>,
    /// Its entries are sorted by name.
    pub interface: Interface,
    pub hash: Hash,
}

/// What the lock holds for one output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Locked {
    Compiled(Record),
    Frozen(FrozenRecord),
}

/// A field that every kind of record has.
macro_rules! of_either {
    ($locked:expr, $field:ident) => {
        match $locked {
            Locked::Compiled(Record { $field, .. }) => $field,
            Locked::Frozen(FrozenRecord { $field, .. }) => $field,
        }
    };
}

impl Locked {
    pub fn path(&self) -> &RelPath {
        of_either!(self, path)
    }

    pub fn kernel(&self) -> &str {
        of_either!(self, kernel)
    }

    pub fn interface(&self) -> &Interface {
        of_either!(self, interface)
    }

    pub fn hash(&self) -> Hash {
        *of_either!(self, hash)
    }

    pub fn source(&self) -> Option<&RelPath> {
        match self {
            Self::Compiled(record) => Some(&record.recipe.source),
            Self::Frozen(record) => record.source.as_ref().map(|(path, _)| path),
        }
    }

    pub fn source_hash(&self) -> Option<Hash> {
        match self {
            Self::Compiled(record) => Some(record.inputs.source),
            Self::Frozen(record) => record.source.as_ref().map(|(_, hash)| *hash),
        }
    }

    pub fn types(&self) -> Option<&Types> {
        self.compiled()?.types.known()
    }

    pub fn compiled(&self) -> Option<&Record> {
        match self {
            Self::Compiled(record) => Some(record),
            Self::Frozen(_) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    Linux,
    Windows,
}

impl Record {
    pub fn is_sealed(&self) -> bool {
        self.seal == self.inputs.seal(&self.recipe)
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Linux => "Linux",
            Self::Windows => "Windows",
        })
    }
}
