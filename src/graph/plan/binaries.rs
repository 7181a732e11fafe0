//! From a `[[binary]]` table to the files that it asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::config::{Archs, BinaryTable, FileKind, PtxChoice, RelPath};
use crate::cuda::{Arch, Suffix, compat};
use crate::diagnostic::{Error, Result};
use crate::graph::binary::Binary;
use crate::graph::build_time::{BuildTime, Targets};
use crate::graph::output::Output;
use crate::util::text;

/// The PTX outputs of one kernel, by their targets.
pub type Ptx<'a> = BTreeMap<Arch, &'a Arc<Output>>;

/// The output that runs best on `arch`.
fn nearest<'a>(ptx: &Ptx<'a>, arch: Arch) -> Option<&'a Arc<Output>> {
    Some(ptx[&compat::nearest_ptx(ptx.keys().copied(), arch)?])
}

impl BinaryTable {
    /// The binaries of one kernel, or of all that are linked. `build` is `None` for those that are committed.
    pub fn binaries(
        &self,
        kernels: &[Ptx],
        build: Option<&BuildTime>,
        fallback: &[Arch],
    ) -> Result<Vec<Binary>> {
        let mut outputs = kernels.iter().flat_map(Ptx::values);
        let Some(first) = outputs.next() else { return Ok(Vec::new()) };
        if let Some(other) = outputs.find(|it| it.toolchain != first.toolchain) {
            let problem =
                format!("`{}` and `{}` have different toolchains", first.name, other.name);
            return Err(self
                .output
                .place
                .error(problem, "give the kernels of one binary the same"));
        }
        let (toolchain, ceiling, template) =
            (&first.toolchain, first.policy.ceiling, &self.output.value);
        let archs = Targets { build, fallback, toolchain, ceiling }.of(&self.arch)?;
        if template.kind == FileKind::Cubin && archs.real.len() > 1 && !template.has_arch() {
            let help = "put {arch} in `output`, as in \"gpu/bin/{name}_{arch}.cubin\"; or let it end in .fatbin";
            return Err(self
                .output
                .place
                .error("a cubin holds one architecture, and there are several", help));
        }
        let name = template.common_name().filter(|_| self.is_linked).unwrap_or(first.name.clone());
        let held = self.held_ptx(&kernels[0], &archs)?;
        let images = archs.real.iter().map(|&arch| (arch, images(kernels, arch)));
        let (made, left_out): (Vec<_>, Vec<_>) = images.partition(|(_, images)| !images.is_empty());
        let left_out = BTreeSet::from_iter(left_out.into_iter().map(|(arch, _)| arch));
        let mut binaries: BTreeMap<RelPath, Binary> = BTreeMap::new();
        let empty = |arch: Arch, ptx: &[Arc<Output>]| -> Result<Binary> {
            let path = self.output.then(|it| it.expand(&first.name, &first.folder, Some(arch)))?;
            Ok(Binary {
                path: path.value,
                kind: template.kind,
                name: name.clone(),
                is_linked: self.is_linked,
                images: Vec::new(),
                left_out: left_out.clone(),
                ptx: ptx.to_vec(),
            })
        };
        for (arch, images) in made {
            let new = empty(arch, &held)?;
            let binary = binaries.entry(new.path.clone()).or_insert(new);
            if binary.images.iter().all(|old| old.0 != images[0].0) {
                binary.images.extend(images);
                binary.images.sort_by_key(|(arch, _)| *arch);
            }
        }
        // PTX alone goes into one file, unless the path has room for each architecture.
        for ptx in held.iter().filter(|_| archs.real.is_empty()) {
            let new = empty(ptx.arch, &[])?;
            let binary = binaries.entry(new.path.clone()).or_insert(new);
            if binary.ptx.is_empty() || template.kind == FileKind::FatBinary {
                binary.ptx.push(Arc::clone(ptx));
            }
        }
        if binaries.is_empty() {
            return Err(self.serves_nothing(kernels, &archs.all()));
        }
        Ok(binaries.into_values().collect())
    }

    fn held_ptx(&self, kernel: &Ptx, archs: &Archs) -> Result<Vec<Arc<Output>>> {
        let wanted = match (self.ptx.as_ref().map(|set| &set.value), &archs.with_ptx) {
            _ if self.is_linked || self.output.value.kind == FileKind::Cubin => Vec::new(),
            _ if self.output.value.kind == FileKind::OptixIr => kernel.keys().copied().collect(),
            (Some(PtxChoice::For(archs)), _) => archs.clone(),
            (None, Some(archs)) => archs.iter().copied().collect(),
            (Some(PtxChoice::All), _) | (None, None) => kernel.keys().copied().collect(),
        };
        let held =
            BTreeSet::from_iter(wanted.iter().filter_map(|it| Some(nearest(kernel, *it)?.arch)));
        if held.is_empty() && !wanted.is_empty() {
            return Err(self.serves_nothing(std::slice::from_ref(kernel), &wanted));
        }
        Ok(held.iter().map(|arch| Arc::clone(kernel[arch])).collect())
    }

    fn serves_nothing(&self, kernels: &[Ptx], archs: &[Arch]) -> Error {
        let newest =
            kernels.iter().max_by_key(|ptx| ptx.keys().next()).filter(|_| !archs.is_empty());
        let Some((ptx, output)) = newest.and_then(|ptx| Some((ptx, ptx.values().next()?))) else {
            let help =
                "name an architecture, such as \"sm_75\"; only a fat binary can hold PTX alone";
            return self
                .arch
                .place
                .error("`arch` is empty, so this binary would hold nothing", help);
        };
        let (targets, archs) = (text::join(ptx.keys(), ", "), text::join(archs, ", "));
        self.arch.place.error(
            format!("`{}` is built for {targets}, which runs on none of {archs}", output.name),
            "add an architecture that it runs on, or leave it out of this table's `kernels`",
        )
    }
}

/// What goes into the machine code for `arch`. Nothing does, unless each of the kernels runs there.
fn images(kernels: &[Ptx], arch: Arch) -> Vec<(Arch, Arc<Output>)> {
    let outputs: Option<Vec<_>> = kernels.iter().map(|ptx| nearest(ptx, arch)).collect();
    let outputs = outputs.unwrap_or_default();
    // If one needs a suffix, all get it.
    let targets = outputs.iter().map(|output| compat::machine_target(output.arch, arch));
    let target = targets.max_by_key(|it| (it.suffix == Suffix::Specific, *it)).unwrap_or(arch);
    outputs.into_iter().map(|output| (target, Arc::clone(output))).collect()
}
