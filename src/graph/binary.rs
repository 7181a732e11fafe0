//! Machine code, made from a kernel's PTX outputs.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Output;
use crate::config::{FileKind, RelPath};
use crate::cuda::Arch;
use crate::util::hash::Hash;

/// A fat binary or a cubin that the project plans.
#[derive(Debug, Clone, PartialEq)]
pub struct Binary {
    pub path: RelPath,
    pub kind: FileKind,
    /// Each architecture, with the PTX output that its machine code is made from. Sorted, and never empty.
    pub images: Vec<(Arch, Arc<Output>)>,
    /// The architectures of its table on which none of its kernel's PTX runs.
    pub left_out: BTreeSet<Arch>,
    /// The PTX outputs that it holds as they are, sorted by their targets.
    pub ptx: Vec<Arc<Output>>,
}

impl Binary {
    /// The output that gives it its kernel's name and its toolchain.
    pub fn first(&self) -> &Output {
        &self.images[0].1
    }

    /// The PTX outputs that go into it. One may come several times.
    pub fn inputs(&self) -> impl Iterator<Item = &Output> {
        self.images.iter().map(|(_, output)| output).chain(&self.ptx).map(Arc::as_ref)
    }

    pub fn image_archs(&self) -> Vec<Arch> {
        self.images.iter().map(|(arch, _)| *arch).collect()
    }

    pub fn ptx_archs(&self) -> Vec<Arch> {
        self.ptx.iter().map(|output| output.arch).collect()
    }

    /// One hash over all that it is made from, if `ptx_of` has the hash of each input.
    pub fn seal<'a>(&'a self, ptx_of: impl Fn(&'a Output) -> Option<Hash>) -> Option<Hash> {
        let images = self.images.iter().map(|(arch, output)| ("image", *arch, output));
        let ptx = self.ptx.iter().map(|output| ("ptx", output.arch, output));
        // Stored seals depend on this very spelling.
        let parts = images.chain(ptx).map(|(kind, arch, output)| {
            Some(format!("{kind} {arch} {}", output.for_ptxas(ptx_of(output)?)))
        });
        Some(Hash::of_parts(parts.collect::<Option<Vec<_>>>()?))
    }
}
