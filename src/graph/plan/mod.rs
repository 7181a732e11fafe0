//! From kernels.toml to the list of outputs: find the sources, apply the overrides, name the files.

mod binaries;
mod layers;
mod sources;
mod unapplied;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::output::search_folders;
use super::{Binary, BuildTime, FrozenOutput, Output, TypesWanted};
use crate::config::document::{Place, Placed};
use crate::config::{Bindings, FileKind, Glob, Kernel, Kernels, RelPath, Toolchains, paths};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, Result};
use crate::lock::Record;
use binaries::Ptx;
use layers::Layers;

/// Each list is sorted by path.
#[derive(Default)]
pub struct Plan {
    pub outputs: Vec<Arc<Output>>,
    pub frozen: Vec<FrozenOutput>,
    pub binaries: Vec<Binary>,
    pub bindings: Vec<Bindings>,
    /// The sources of the kernels that go to `{out}`, which only a build plans.
    pub left_for_build: BTreeSet<RelPath>,
    /// The header folders that are written as absolute paths.
    pub absolute_folders: BTreeSet<String>,
    pub warnings: Vec<Finding>,
    /// Says that a pattern for generated sources matches nothing yet.
    pub awaited: Option<Finding>,
    /// The kernels that a build was not asked for.
    unwished: Vec<Kernel>,
}

impl Plan {
    pub fn make(
        root: &Path,
        file: &Kernels,
        toolchains: &Toolchains,
        recorded: &[&Record],
        build: Option<&BuildTime>,
    ) -> Result<Self> {
        let (mut plan, mut owners) = (Self::default(), Owners::default());
        let kernels = plan.kernels(root, file, recorded, build)?;
        for kernel in &kernels {
            let layers = Layers::of(kernel, file);
            let is_build_time = layers.is_build_time()?;
            plan.absolute_folders.extend(layers.absolute_folders(root)?);
            if layers.is_frozen()? {
                for output in layers.frozen_outputs(root, toolchains)? {
                    owners.claim_for(
                        kernel,
                        &output.path,
                        format!("`{}` (frozen)", output.name),
                    )?;
                    plan.frozen.push(output);
                }
            } else if is_build_time && build.is_none() {
                plan.left_for_build.extend(kernel.source.clone());
            } else {
                let build = if is_build_time { build } else { None };
                for mut output in layers.outputs(root, toolchains, build)? {
                    // Those under {out} count too, or `rebuild` would not record the types that a build needs.
                    if file.bindings.iter().any(|table| {
                        describes(table, &output.name, Some(&output.source), &output.path)
                    }) {
                        output.types = TypesWanted::Needed;
                    }
                    owners.claim_for(
                        kernel,
                        &output.path,
                        format!("{} ({})", output.source, output.arch),
                    )?;
                    plan.outputs.push(Arc::new(output));
                }
            }
        }
        plan.outputs.sort_by(|a, b| a.path.cmp(&b.path));
        plan.frozen.sort_by(|a, b| a.path.cmp(&b.path));
        plan.warnings = unapplied::spill_limits(&plan.outputs, &plan.frozen);
        if plan.left_for_build.is_empty() && !plan.outputs.is_empty() {
            plan.warnings.extend(unapplied::resources(file, &plan.outputs));
        }
        plan.add_binaries(file, &kernels, build, &mut owners)?;
        plan.add_bindings(file, build, &mut owners)?;
        Ok(plan)
    }

    fn kernels(
        &mut self,
        root: &Path,
        file: &Kernels,
        recorded: &[&Record],
        build: Option<&BuildTime>,
    ) -> Result<Vec<Kernel>> {
        let mut kernels = sources::find(root, file, recorded)?;
        let generated;
        (generated, self.awaited) = sources::generated(file, build.map(|build| build.out))?;
        for kernel in &generated {
            if !Layers::of(kernel, file).is_build_time()? {
                let problem = "a source that the build generates cannot have a committed output";
                return Err(kernel.place.error(problem, "start its `output` with {out}"));
            }
        }
        // Until the build has generated them, nothing tells which kernels a pattern gives.
        kernels.extend(generated);
        if self.awaited.is_none() {
            sources::check_patterns_match(file, &kernels)?;
        }
        let Some(build) = build else { return Ok(kernels) };
        self.unwished = sources::keep_wished(file, &mut kernels, &build.wishes.kernels)?;
        self.left_for_build.extend(self.unwished.iter().flat_map(|kernel| kernel.source.clone()));
        for kernel in
            kernels.iter_mut().filter(|it| it.source.as_ref().is_some_and(sources::is_generated))
        {
            sources::place_generated(kernel, root, build.out)?;
        }
        let given = search_folders(&build.wishes.include, &build.wishes.flags);
        self.absolute_folders.extend(given.filter(|it| paths::is_absolute(it)).map(str::to_owned));
        Ok(kernels)
    }

    fn add_binaries(
        &mut self,
        file: &Kernels,
        all: &[Kernel],
        build: Option<&BuildTime>,
        owners: &mut Owners,
    ) -> Result<()> {
        let is_partial = build.is_some() && (self.awaited.is_some() || !self.unwished.is_empty());
        for table in &file.binaries {
            let is_build_time = table.output.value.is_build_time();
            let lacks_member = table.is_linked && self.unwished.iter().any(|it| table.takes(it));
            if is_build_time && (build.is_none() || lacks_member) {
                continue;
            }
            let build = if is_build_time { build } else { None };
            // The name of a `[[kernel]]` was chosen, so its namesakes are meant to serve together.
            let chosen: BTreeSet<&str> = file.named.iter().map(|kernel| &*kernel.name).collect();
            let mut kernels: BTreeMap<(&str, Option<&RelPath>), Ptx> = BTreeMap::new();
            let is_for_optix = table.output.value.kind == FileKind::OptixIr;
            for output in self.outputs.iter().filter(|output| output.assemble || is_for_optix) {
                if draws_on(
                    &table.kernels,
                    is_build_time,
                    &output.name,
                    Some(&output.source),
                    &output.path,
                ) {
                    let source = Some(&output.source).filter(|_| !chosen.contains(&*output.name));
                    kernels.entry((&output.name, source)).or_default().insert(output.arch, output);
                }
            }
            let help = "a binary is made from PTX that is not frozen, that ptxas can judge, \
                        and that is committed if the binary is";
            if kernels.is_empty() && !is_partial {
                return Err(table.output.place.error("no PTX serves this [[binary]]", help));
            }
            let drawn = BTreeSet::from_iter(kernels.keys().map(|(name, _)| *name));
            let mut named = all.iter().filter(|it| !table.kernels.is_empty() && table.takes(it));
            if let Some(lost) = named.find(|it| table.is_linked && !drawn.contains(&*it.name)) {
                let problem = format!("`{}` cannot be linked into this [[binary]]", lost.name);
                return Err(table.output.place.error(problem, help));
            }
            let mut unused: Option<BTreeSet<Arch>> = None;
            let kernels = Vec::from_iter(kernels.into_values());
            for module in kernels.chunk_by(|_, _| table.is_linked) {
                for binary in table.binaries(module, build, &file.fallback_archs)? {
                    unused = Some(&binary.left_out & unused.as_ref().unwrap_or(&binary.left_out));
                    self.warnings
                        .extend(build.and_then(|it| unapplied::wishes(it.wishes, &binary)));
                    let owner = format!("the binary of {}", binary.first().source);
                    let help = "put {name} or {dir} in `output`, or give each [[binary]] a folder of its own";
                    owners.claim(&binary.path, owner, &table.output.place, help)?;
                    self.binaries.push(binary);
                }
            }
            let (unused, effect) = (&unused.unwrap_or_default(), "no machine code is made for");
            self.warnings.extend(unapplied::unused_archs(
                Code::NoImage,
                &table.arch,
                unused,
                effect,
            ));
        }
        self.binaries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }

    fn add_bindings(
        &mut self,
        file: &Kernels,
        build: Option<&BuildTime>,
        owners: &mut Owners,
    ) -> Result<()> {
        for table in &file.bindings {
            let is_build_time = table.path.in_out().is_some();
            if is_build_time && build.is_none() {
                continue;
            }
            let compiled = self.outputs.iter().map(|it| (&it.name, Some(&it.source), &it.path));
            let frozen = self.frozen.iter().map(|it| (&it.name, it.source.as_ref(), &it.path));
            let described = compiled.chain(frozen).filter(|it| describes(table, it.0, it.1, it.2));
            let mut modules: Vec<RelPath> = described.map(|(.., path)| path.clone()).collect();
            modules.sort();
            if modules.is_empty() && !self.left_for_build.is_empty() && !is_build_time {
                let help = "start this path with {out}: bindings that are committed can describe only PTX that is";
                return Err(table.place.error("these bindings have no kernel to describe", help));
            }
            owners.claim(
                &table.path,
                format!("the bindings of line {}", table.place.line()),
                &table.place,
                "give each [[bindings]] a `path` of its own",
            )?;
            self.bindings.push(Bindings { modules, ..table.clone() });
        }
        self.bindings.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }
}

fn describes(table: &Bindings, name: &str, source: Option<&RelPath>, path: &RelPath) -> bool {
    draws_on(&table.kernels, table.path.in_out().is_some(), name, source, path)
}

/// Whether a table with these `kernels` uses the PTX at `path`. What is committed uses only what is.
fn draws_on(
    kernels: &[Placed<Glob>],
    is_build_time: bool,
    name: &str,
    source: Option<&RelPath>,
    path: &RelPath,
) -> bool {
    let is_named = kernels.is_empty()
        || kernels.iter().any(|pattern| pattern.value.names_kernel(name, source));
    is_named && (is_build_time || path.in_out().is_none())
}

/// Who has each path. Windows and macOS ignore letter case, and one plan serves every machine.
#[derive(Default)]
struct Owners(HashMap<String, (RelPath, String)>);

impl Owners {
    fn claim(&mut self, path: &RelPath, owner: String, place: &Place, help: &str) -> Result<()> {
        let claim = (path.clone(), owner.clone());
        let Some((first_path, first)) = self.0.insert(path.as_str().to_lowercase(), claim) else {
            return Ok(());
        };
        let case = if first_path == *path { "" } else { ", letter case aside" };
        Err(place.error(format!("{first} and {owner} would both be written to {path}{case}"), help))
    }

    fn claim_for(&mut self, kernel: &Kernel, path: &RelPath, owner: String) -> Result<()> {
        let help = match kernel.source {
            Some(_) => {
                "put {dir} in `output`; or give one another `name` or `output` in a [[kernel]], and `exclude` its source from `sources`"
            }
            None => {
                "to freeze a kernel that `sources` has already, set `frozen = true` in an [[override]]"
            }
        };
        self.claim(path, owner, &kernel.place, help)
    }
}
