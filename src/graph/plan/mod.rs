//! From kernels.toml to the list of outputs: find the sources, apply the overrides, name the files.

mod binaries;
mod layers;
mod sources;
mod unapplied;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::{Binary, BuildTime, FrozenOutput, Output, TypesWanted};
use crate::config::document::{Place, Placed};
use crate::config::{Bindings, Glob, Kernel, Kernels, RelPath, Toolchains};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::lock::Record;
use crate::util::files;
use layers::Layers;
use sources::{check_patterns_match, find_sources, no_such_source};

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
}

impl Plan {
    pub fn make(
        root: &Path,
        file: &Kernels,
        toolchains: &Toolchains,
        recorded: &[&Record],
        build: Option<&BuildTime>,
    ) -> Result<Self> {
        let found = find_sources(root, file, recorded)?;
        for kernel in &file.named {
            if let Some(source) = &kernel.source
                && !files::is_file(&source.under(root)).cannot("read", source)?
            {
                return Err(no_such_source(root, source, &kernel.place));
            }
        }
        let kernels: Vec<&Kernel> = found.iter().chain(&file.named).collect();
        check_patterns_match(file, &kernels)?;

        let (mut plan, mut owners) = (Self::default(), Owners::default());
        for kernel in kernels {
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
        plan.add_binaries(file, build, &mut owners)?;
        plan.add_bindings(file, build, &mut owners)?;
        Ok(plan)
    }

    fn add_binaries(
        &mut self,
        file: &Kernels,
        build: Option<&BuildTime>,
        owners: &mut Owners,
    ) -> Result<()> {
        for table in &file.binaries {
            let is_build_time = table.output.value.is_build_time();
            if is_build_time && build.is_none() {
                continue;
            }
            let build = if is_build_time { build } else { None };
            // The name of a `[[kernel]]` was chosen, so its namesakes are meant to serve together.
            let chosen: BTreeSet<&str> = file.named.iter().map(|kernel| &*kernel.name).collect();
            let mut kernels: BTreeMap<(&str, Option<&RelPath>), Vec<&Arc<Output>>> =
                BTreeMap::new();
            for output in self.outputs.iter().filter(|output| output.assemble) {
                if draws_on(
                    &table.kernels,
                    is_build_time,
                    &output.name,
                    Some(&output.source),
                    &output.path,
                ) {
                    let source = Some(&output.source).filter(|_| !chosen.contains(&*output.name));
                    kernels.entry((&output.name, source)).or_default().push(output);
                }
            }
            if kernels.is_empty() {
                return Err(table.output.place.error(
                    "no PTX serves this [[binary]]",
                    "it is made from PTX that is not frozen, that ptxas can judge, \
                     and that is committed if the binary is",
                ));
            }
            let mut unused: Option<BTreeSet<Arch>> = None;
            for outputs in kernels.values() {
                for binary in table.binaries(outputs, build, &file.fallback_archs)? {
                    unused = Some(&binary.left_out & unused.as_ref().unwrap_or(&binary.left_out));
                    let owner = format!("the binary of {}", outputs[0].source);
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
            if modules.is_empty() && !self.left_for_build.is_empty() {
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
