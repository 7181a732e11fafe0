//! What bindings are made from.

use crate::config::RelPath;
use crate::graph::Binary;
use crate::lock::Recipe;
use crate::ptx::{Entry, Interface, Shape, names};
use crate::types::Types;

/// One PTX output, or the kernels of one link, with all that bindings say of it.
pub struct Module<'a> {
    pub kernel: &'a str,
    /// How it was compiled, unless it is frozen.
    pub recipe: Option<&'a Recipe>,
    /// What tells it from the others: the path of its PTX, or of its first linked file.
    pub path: &'a RelPath,
    /// `None` if it is not kept, or does not load alone.
    pub ptx: Option<File<'a>>,
    /// The interface is sorted.
    pub interface: &'a Interface,
    /// They [agree](Types::disagreement) with the interface. A file that ptxbuild never compiled has none.
    pub types: Option<&'a Types>,
    /// The machine code that is made from it, sorted by path.
    pub binaries: Vec<(&'a Binary, File<'a>)>,
}

pub struct File<'a> {
    pub path: &'a RelPath,
    /// What a shipped program knows it by.
    pub shipped: String,
    /// The way to it from the folder of the bindings, with `/`. It is absolute if only one of the two is under `{out}`.
    pub way: String,
    /// The content, if [`needs_bytes`](super::needs_bytes). PTX has LF line ends, and no white space before them.
    pub bytes: Option<Vec<u8>>,
}

impl<'a> Module<'a> {
    /// Whether this is `other`, or the same code for a later architecture. For an earlier one, an entry may be a stub.
    pub fn may_stand_for(&self, other: &Self) -> bool {
        let is_alike = |(own, other): (&Recipe, &Recipe)| {
            own.arch > other.arch && Recipe { arch: other.arch, ..own.clone() } == *other
        };
        self.path == other.path || self.recipe.zip(other.recipe).is_some_and(is_alike)
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.interface.entries.iter().filter(|entry| !names::is_library_filler(&entry.name))
    }

    /// One with an initial value may be a mere table, unless its type shows that a host can set it.
    pub fn variables(&self) -> impl Iterator<Item = (&'a String, &'a Shape)> {
        let is_settable = |name| {
            self.types
                .is_some_and(|it| it.variables.contains_key(name) && !it.constants.contains(name))
        };
        let Interface { variables, initialised, .. } = self.interface;
        variables.iter().filter(move |(name, _)| !initialised.contains(*name) || is_settable(*name))
    }
}

impl File<'_> {
    /// Its path from [`Self::base`].
    pub fn shown_path(&self) -> &str {
        self.path.in_out().unwrap_or(self.path.as_str())
    }

    pub fn base(&self) -> &'static str {
        self.path.in_out().map_or("the folder of kernels.toml", |_| "the build's folder")
    }
}
