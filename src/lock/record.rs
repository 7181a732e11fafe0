//! What a lock knows of one file: its bytes, what they were made from, and what its host relies on.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::inputs::{Inputs, Seen};
use super::recipe::Recipe;
use super::resources::Resources;
use crate::config::{InputPath, RelPath};
use crate::cuda::{Arch, NvccVersion};
use crate::ptx::Interface;
use crate::types::Types;
use crate::types::compare::Contract;
use crate::util::hash::Hash;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub path: RelPath,
    /// Empty for bindings, which belong to no one kernel.
    pub kernel: String,
    pub hash: Hash,
    pub origin: Origin,
    pub types: RecordedTypes,
    pub resources: Resources,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Compiled(Compilation),
    Frozen(Frozen),
    Assembled(Assembly),
    /// Bindings follow from the other records.
    Generated,
}

/// What went into a PTX file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compilation {
    pub recipe: Recipe,
    pub inputs: Inputs,
    /// [`Inputs::seal`], as of the compile.
    pub seal: Hash,
    /// The build of the recipe's compiler.
    pub nvcc: NvccVersion,
    /// Where it ran, if that is known.
    pub system: Option<System>,
    /// Its entries are sorted by name.
    pub interface: Interface,
}

/// A PTX file as it stood when it was frozen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frozen {
    /// The source as it was when these bytes were accepted.
    pub source: Option<(RelPath, Hash)>,
    /// Those that its last compile read.
    pub headers: Hashes,
    /// By each pattern of `inputs`.
    pub inputs: BTreeMap<String, Hashes>,
    /// Whether ptxas has accepted these bytes.
    pub is_assembled: bool,
    /// Its entries are sorted by name.
    pub interface: Interface,
}

pub type Hashes = BTreeMap<InputPath, Hash>;

/// What went into a fat binary, a cubin or OptiX-IR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assembly {
    /// The architectures of its machine code.
    pub images: Vec<Arch>,
    /// The targets of the PTX in it.
    pub ptx: Vec<Arch>,
    /// The kernels that are linked in it, if it is linked.
    pub linked: Vec<String>,
    /// One hash over the PTX and the flags that it was made from.
    pub seal: Hash,
    pub size: u64,
    pub nvcc: NvccVersion,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum RecordedTypes {
    #[default]
    None,
    /// They were asked for, and the compile for them failed.
    Failed,
    Known(Arc<Types>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    Windows,
}

impl Record {
    /// A record with no types and no resources.
    pub fn new(path: RelPath, kernel: String, hash: Hash, origin: Origin) -> Self {
        Self { path, kernel, hash, origin, types: RecordedTypes::None, resources: Resources::new() }
    }

    pub fn compilation(&self) -> Option<&Compilation> {
        match &self.origin {
            Origin::Compiled(compilation) => Some(compilation),
            _ => None,
        }
    }

    pub fn assembly(&self) -> Option<&Assembly> {
        match &self.origin {
            Origin::Assembled(assembly) => Some(assembly),
            _ => None,
        }
    }

    pub fn frozen(&self) -> Option<&Frozen> {
        match &self.origin {
            Origin::Frozen(frozen) => Some(frozen),
            _ => None,
        }
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen().is_some()
    }

    /// Whether ptxas has accepted this PTX.
    pub fn is_assembled(&self) -> bool {
        self.compilation().is_some_and(|compiled| compiled.recipe.assemble)
            || self.frozen().is_some_and(|frozen| frozen.is_assembled)
    }

    pub fn has_foreign_headers(&self) -> bool {
        self.compilation().is_some_and(|compiled| compiled.inputs.has_foreign_headers)
    }

    /// Those that its last compile read, with the hashes that they had.
    pub fn headers(&self) -> impl Iterator<Item = (&InputPath, Hash)> {
        let seen = self.compilation().into_iter().flat_map(|compiled| &compiled.inputs.seen);
        let read = seen.filter_map(|seen| match seen {
            Seen::Header(path, hash) => Some((path, hash)),
            _ => None,
        });
        let kept = self.frozen().into_iter().flat_map(|frozen| &frozen.headers);
        read.chain(kept).map(|(path, hash)| (path, *hash))
    }

    pub fn contract(&self) -> Option<Contract<'_>> {
        Some(Contract { interface: self.interface()?, types: self.types.known() })
    }

    pub fn interface(&self) -> Option<&Interface> {
        match &self.origin {
            Origin::Compiled(Compilation { interface, .. })
            | Origin::Frozen(Frozen { interface, .. }) => Some(interface),
            Origin::Assembled(_) | Origin::Generated => None,
        }
    }

    /// The source, with the hash that it had.
    pub fn source(&self) -> Option<(&RelPath, Hash)> {
        match &self.origin {
            Origin::Compiled(compiled) => Some((&compiled.recipe.source, compiled.inputs.source)),
            Origin::Frozen(frozen) => frozen.source.as_ref().map(|(path, hash)| (path, *hash)),
            Origin::Assembled(_) | Origin::Generated => None,
        }
    }

    pub fn source_path(&self) -> Option<&RelPath> {
        self.source().map(|(path, _)| path)
    }

    /// The toolkit that made the file, if one did.
    pub fn nvcc(&self) -> Option<NvccVersion> {
        match &self.origin {
            Origin::Compiled(Compilation { nvcc, .. })
            | Origin::Assembled(Assembly { nvcc, .. }) => Some(*nvcc),
            Origin::Frozen(_) | Origin::Generated => None,
        }
    }
}

impl RecordedTypes {
    pub fn known(&self) -> Option<&Types> {
        match self {
            Self::Known(types) => Some(types),
            Self::None | Self::Failed => None,
        }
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
