//! Machine code, made from a kernel's PTX outputs.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Output;
use crate::config::{FileKind, RelPath};
use crate::cuda::{Arch, Gpu, Suffix, compat};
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

/// What a driver takes from a binary.
pub struct Loaded<'a> {
    /// Whether it is machine code.
    pub is_native: bool,
    pub arch: Arch,
    /// The PTX that it is, or is made from.
    pub output: &'a Output,
}

impl Binary {
    /// The driver takes the nearest machine code that runs on the GPU, or else the nearest PTX.
    pub fn loaded_on(&self, gpu: Gpu) -> Option<Loaded<'_>> {
        if let Some((arch, output)) =
            self.images.iter().rfind(|it| compat::cubin_runs_on(it.0, gpu))
        {
            return Some(Loaded { is_native: true, arch: *arch, output });
        }
        let own = Arch { number: gpu.number, suffix: Suffix::Specific };
        let arch = compat::nearest_ptx(self.ptx.iter().map(|output| output.arch), own)?;
        let output = self.ptx.iter().find(|output| output.arch == arch)?;
        Some(Loaded { is_native: false, arch, output })
    }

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
