//! From a `[[binary]]` table to the files that it asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::config::{BinaryTable, FileKind, RelPath};
use crate::cuda::{Arch, compat};
use crate::diagnostic::Result;
use crate::graph::binary::Binary;
use crate::graph::build_time::{self, BuildTime};
use crate::graph::output::Output;
use crate::util::text;

impl BinaryTable {
    /// The binaries of one kernel, whose PTX `outputs` are. `build` is `None` for those that are committed.
    pub fn binaries(
        &self,
        outputs: &[&Arc<Output>],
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
        let ptx: BTreeMap<Arch, Arc<Output>> =
            outputs.iter().map(|output| (output.arch, Arc::clone(output))).collect();
        let mut binaries: BTreeMap<RelPath, Binary> = BTreeMap::new();
        let nearest = |arch| compat::nearest_ptx(ptx.keys().copied(), arch);
        for &arch in &archs {
            let Some(target) = nearest(arch) else { continue };
            let path = self
                .output
                .then(|template| template.expand(&first.name, &first.source.parent(), Some(arch)))?
                .value;
            let binary = binaries.entry(path.clone()).or_insert_with(|| Binary {
                path,
                kind: template.kind,
                images: Vec::new(),
                left_out: archs.iter().copied().filter(|arch| nearest(*arch).is_none()).collect(),
                ptx: if self.with_ptx { ptx.values().cloned().collect() } else { Vec::new() },
            });
            binary.images.push((compat::machine_target(target, arch), Arc::clone(&ptx[&target])));
            binary.images.sort_by_key(|(arch, _)| *arch);
            binary.images.dedup_by_key(|(arch, _)| *arch);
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
