//! What is made from the PTX outputs of a kernel, or of several that are linked.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Output;
use crate::config::{FileKind, RelPath};
use crate::cuda::{Arch, Gpu, Suffix, compat};
use crate::util::hash::Hash;

/// A fat binary, a cubin or OptiX-IR that the project plans.
#[derive(Debug, Clone, PartialEq)]
pub struct Binary {
    pub path: RelPath,
    pub kind: FileKind,
    /// Its kernel's; or if it is linked, its own.
    pub name: String,
    pub is_linked: bool,
    /// Each architecture, with the PTX output that its machine code is made from; or with each, if it is linked. Sorted.
    pub images: Vec<(Arch, Arc<Output>)>,
    /// The architectures of its table on which none of its kernel's PTX runs.
    pub left_out: BTreeSet<Arch>,
    /// The PTX outputs that it holds as they are, sorted by their targets. OptiX-IR is a twin of its one.
    pub ptx: Vec<Arc<Output>>,
}

/// What a driver takes from a binary.
pub struct Loaded<'a> {
    /// Whether it is machine code.
    pub is_native: bool,
    pub arch: Arch,
    /// The PTX that it is, or is made from.
    pub outputs: Vec<&'a Output>,
}

impl Binary {
    /// The driver takes the nearest machine code that runs on the GPU, or else the nearest PTX.
    pub fn loaded_on(&self, gpu: Gpu) -> Option<Loaded<'_>> {
        if let Some(&(arch, _)) = self.images.iter().rfind(|it| compat::cubin_runs_on(it.0, gpu)) {
            return Some(Loaded {
                is_native: true,
                arch,
                outputs: self.outputs_for(arch).collect(),
            });
        }
        let own = Arch { number: gpu.number, suffix: Suffix::Specific };
        let arch = compat::nearest_ptx(self.ptx.iter().map(|output| output.arch), own)?;
        let output = self.ptx.iter().find(|output| output.arch == arch)?;
        Some(Loaded { is_native: false, arch, outputs: vec![output] })
    }

    /// Those whose machine code makes its image for `arch`.
    pub fn outputs_for(&self, arch: Arch) -> impl Iterator<Item = &Output> {
        self.images.iter().filter(move |it| it.0 == arch).map(|(_, output)| output.as_ref())
    }

    /// The output that gives it its toolchain.
    pub fn first(&self) -> &Output {
        self.images.first().map_or_else(|| &self.ptx[0], |(_, output)| output)
    }

    /// If it is linked, each kernel's output for its oldest architecture.
    pub fn members(&self) -> impl Iterator<Item = &Output> {
        let oldest = self.images.first().filter(|_| self.is_linked);
        oldest.into_iter().flat_map(|(arch, _)| self.outputs_for(*arch))
    }

    /// What its record calls each member: its source, or the name that a `[[kernel]]` gave it.
    pub fn member_names(&self) -> Vec<String> {
        let name = |it: &Output| match it.name == it.source.stem() {
            true => it.source.to_string(),
            false => it.name.clone(),
        };
        self.members().map(name).collect()
    }

    /// Whether its record says what each entry takes once it is linked.
    pub fn counts_resources(&self) -> bool {
        self.is_linked && self.inputs().any(|output| !output.resources.is_empty())
    }

    /// The PTX outputs that go into it. One may come several times.
    pub fn inputs(&self) -> impl Iterator<Item = &Output> {
        self.images.iter().map(|(_, output)| output).chain(&self.ptx).map(Arc::as_ref)
    }

    pub fn image_archs(&self) -> Vec<Arch> {
        self.images.chunk_by(|a, b| a.0 == b.0).map(|alike| alike[0].0).collect()
    }

    pub fn ptx_archs(&self) -> Vec<Arch> {
        self.ptx.iter().map(|output| output.arch).collect()
    }

    /// One hash over all that it is made from, if `ptx_of` has the hash of each input. For OptiX-IR that
    /// is the seal of the input's compile, since it is made from the source.
    pub fn seal<'a>(&'a self, ptx_of: impl Fn(&'a Output) -> Option<Hash>) -> Option<Hash> {
        let images = self.images.iter().map(|(arch, output)| ("image", *arch, output));
        let ptx = self.ptx.iter().map(|output| ("ptx", output.arch, output));
        // Stored seals depend on this very spelling.
        let parts = images.chain(ptx).map(|(kind, arch, output)| {
            Some(format!("{kind} {arch} {}", output.for_ptxas(ptx_of(output)?)))
        });
        let how = [(self.is_linked, "linked"), (self.counts_resources(), "counted")];
        let parts = parts.chain(how.into_iter().filter(|it| it.0).map(|it| Some(it.1.to_owned())));
        Some(Hash::of_parts(parts.collect::<Option<Vec<_>>>()?))
    }
}
