//! What each kernel offers to the host's lookups, on each GPU of its policy.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::RelPath;
use crate::cuda::{Arch, Gpu, Suffix, compat};
use crate::diagnostic::Result;
use crate::graph::{Artifact, Binary, Project};
use crate::host::lookups::{self, Catalog, Checked, Kernel, Symbol};
use crate::ptx::Interface;

/// The files of one kernel.
#[derive(Default)]
struct Files<'a> {
    sources: BTreeSet<&'a RelPath>,
    ptx: BTreeMap<&'a RelPath, &'a Interface>,
    binaries: Vec<&'a Binary>,
    gpus: BTreeSet<Gpu>,
}

/// Nothing while an output's entries are unknown, since each of them would be a false alarm.
pub fn check<'a>(
    project: &'a Project,
    interface_of: impl Fn(&RelPath) -> Option<&'a Interface>,
) -> Result<Checked> {
    if project.hosts.is_empty() || !project.left_for_build.is_empty() {
        return Ok(Checked::default());
    }
    let mut kernels: BTreeMap<_, Files> = BTreeMap::new();
    for artifact in project.artifacts() {
        let (source, policy) = match artifact {
            Artifact::Ptx(output) => (Some(&output.source), &output.policy),
            Artifact::Frozen(output) => (output.source.as_ref(), &output.policy),
            Artifact::Binary(binary) => {
                (Some(&binary.first().source).filter(|_| !binary.is_linked), &binary.first().policy)
            }
            Artifact::Bindings(_) => continue,
        };
        // Namesakes in different folders are different kernels, unless the name was chosen.
        let name = artifact.kernel();
        let folder = if project.has_chosen(name) { None } else { source.map(RelPath::parent) };
        let files = kernels.entry((name, folder)).or_default();
        files.sources.extend(source);
        files.gpus.extend(&policy.gpus);
        if let Some(binary) = artifact.binary() {
            files.binaries.push(binary);
            let linked = binary.inputs().filter(|_| binary.is_linked);
            files.ptx.extend(linked.filter_map(|it| Some((&it.path, interface_of(&it.path)?))));
        } else if let Some(interface) = interface_of(artifact.path()) {
            files.ptx.insert(artifact.path(), interface);
        } else {
            return Ok(Checked::default());
        }
    }
    let kernels = kernels.into_iter().map(|((name, _), files)| files.kernel(name));
    lookups::check(&project.root, &project.hosts, &Catalog::new(kernels.collect()))
}

fn symbols(interface: &Interface) -> impl Iterator<Item = (Symbol, &str)> {
    // OptiX looks its callable programs up as it does the others.
    let callables = interface.functions.iter().filter(|it| it.name.contains("_callable__"));
    let entries = interface.entries.iter().chain(callables).map(|it| (Symbol::Entry, &*it.name));
    entries.chain(interface.variables.keys().map(|name| (Symbol::Variable, &**name)))
}

impl<'a> Files<'a> {
    fn kernel(&self, name: &'a str) -> Kernel<'a> {
        let own =
            self.ptx.keys().copied().filter(|it| {
                !it.is_unkept() && !self.sources.is_empty() || self.binaries.is_empty()
            });
        let outputs = own.chain(self.binaries.iter().map(|it| &it.path));
        let loaded =
            |&gpu: &Gpu| Some((gpu, self.loaded_on(gpu)?.into_iter().flat_map(symbols).collect()));
        Kernel {
            name,
            paths: self.sources.iter().copied().chain(outputs).collect(),
            symbols: self.ptx.values().copied().flat_map(symbols).collect(),
            by_gpu: self.gpus.iter().filter_map(loaded).collect(),
        }
    }

    /// The driver takes a binary's machine code before its PTX, and a binary stands in for the PTX files.
    fn loaded_on(&self, gpu: Gpu) -> Option<Vec<&'a Interface>> {
        let loaded = self.binaries.iter().filter_map(|binary| binary.loaded_on(gpu));
        if let Some(loaded) = loaded.max_by_key(|it| (it.is_native, it.arch)) {
            return loaded.outputs.iter().map(|it| self.ptx.get(&it.path).copied()).collect();
        }
        let arch = Arch { number: gpu.number, suffix: Suffix::Specific };
        let target = compat::nearest_ptx(self.ptx.values().map(|it| it.target), arch)?;
        Some(vec![self.ptx.values().find(|interface| interface.target == target)?])
    }
}
