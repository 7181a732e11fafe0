//! Machine code, made from a kernel's PTX outputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Output;
use super::build_time::{self, BuildTime};
use crate::config::{BinaryTable, FileKind, RelPath, Toolchain};
use crate::cuda::{Arch, compat};
use crate::diagnostic::Result;
use crate::util::text;

/// A fat binary or a cubin that the project plans.
#[derive(Debug, Clone, PartialEq)]
pub struct Binary {
    /// The kernel's name.
    pub name: String,
    pub path: RelPath,
    pub kind: FileKind,
    /// Each architecture, with the PTX output that its machine code is made from. Never empty.
    pub images: BTreeMap<Arch, RelPath>,
    /// The PTX outputs that it holds as they are, by their targets.
    pub ptx: BTreeMap<Arch, RelPath>,
    pub toolchain: Arc<Toolchain>,
}

impl Binary {
    /// The PTX outputs that go into it. One may come several times.
    pub fn inputs(&self) -> impl Iterator<Item = &RelPath> {
        self.images.values().chain(self.ptx.values())
    }
}

impl BinaryTable {
    /// The binaries of one kernel, whose PTX `outputs` are. `build` is `None` for those that are committed.
    pub fn binaries(
        &self,
        outputs: &[&Output],
        build: Option<&BuildTime>,
        fallback: &[Arch],
    ) -> Result<Vec<Binary>> {
        let Some(first) = outputs.first() else { return Ok(Vec::new()) };
        let template = &self.output.value;
        let archs = build_time::archs(&self.arch, build, fallback)?;
        if template.kind == FileKind::Cubin && archs.len() > 1 && !template.has_arch() {
            let help = "put {arch} in `output`, as in \"gpu/bin/{name}_{arch}.cubin\"; or let it end in .fatbin";
            return Err(self
                .output
                .place
                .error("a cubin holds one architecture, and there are several", help));
        }
        let ptx: BTreeMap<Arch, RelPath> =
            outputs.iter().map(|output| (output.arch, output.path.clone())).collect();
        let mut binaries: BTreeMap<RelPath, Binary> = BTreeMap::new();
        for &arch in &archs {
            let Some(target) = compat::nearest_ptx(ptx.keys().copied(), arch) else { continue };
            let path = self
                .output
                .then(|template| template.expand(&first.name, &first.source.parent(), Some(arch)))?
                .value;
            let binary = binaries.entry(path.clone()).or_insert_with(|| Binary {
                name: first.name.clone(),
                path,
                kind: template.kind,
                images: BTreeMap::new(),
                ptx: if self.with_ptx { ptx.clone() } else { BTreeMap::new() },
                toolchain: Arc::clone(&first.toolchain),
            });
            binary.images.insert(compat::machine_target(target, arch), ptx[&target].clone());
        }
        if binaries.is_empty() {
            return Err(self.arch.place.error(
                format!(
                    "`{}` is built for {}, which runs on none of {}",
                    first.name,
                    text::join(ptx.keys(), ", "),
                    text::join(&archs, ", ")
                ),
                "add an architecture that it runs on, or leave it out of this table's `kernels`",
            ));
        }
        Ok(binaries.into_values().collect())
    }
}
