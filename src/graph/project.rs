//! A project: its settings, its artifacts and its stores.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::artifact::Artifact;
use super::binary::Binary;
use super::build_time::BuildTime;
use super::output::Output;
use super::plan::Plan;
use super::store::{BuildFolder, Store};
use crate::config::document::{Place, Table};
use crate::config::{
    Configuration, FileKind, Glob, HostCode, KERNELS_FILE, Kernels, OUT, OUT_VARIABLE, Policy,
    RelPath, Roots, TOOLCHAINS_FILE, Toolchains,
};
use crate::cuda::Compiler;
use crate::cuda::Isa;
use crate::diagnostic::{Finding, Result};
use crate::lock::Record;

#[derive(Debug, PartialEq)]
pub struct Project {
    pub root: PathBuf,
    /// No SDK is in reach until [`Self::with_sdks`].
    pub roots: Roots,
    /// Each variable that an `include` starts with, and where it first stands.
    pub sdk_variables: BTreeMap<String, Place>,
    pub toolchains: Toolchains,
    /// The `[policy]` table. Each output has its own copy, with its overrides applied.
    pub policy: Policy,
    pub launcher: Vec<String>,
    pub hosts: Vec<HostCode>,
    /// The sources of the kernels that go to `{out}`. Only a build plans those, and then this has any that it was not asked for.
    pub left_for_build: BTreeSet<RelPath>,
    /// About settings that do nothing.
    pub warnings: Vec<Finding>,
    /// Says that a pattern for generated sources matches nothing. Only a build that compiles minds.
    pub awaited: Option<Finding>,
    pub source_patterns: Vec<Glob>,
    pub exclude: Vec<Glob>,
    /// Those of the `[[kernel]]` tables.
    chosen_names: BTreeSet<String>,
    /// By kind and then by path, so each comes after those that it is made from.
    artifacts: Vec<Artifact>,
    positions: HashMap<RelPath, usize>,
    pub committed: Store,
    build_folder: Option<Store>,
}

impl Project {
    /// `root` must be canonical.
    pub fn load(root: &Path) -> Result<Self> {
        Self::plan(root, &Configuration::read(root)?, None)
    }

    /// Without `build`, all that goes to `{out}` is left out.
    pub fn plan(
        root: &Path,
        configuration: &Configuration,
        build: Option<&BuildTime>,
    ) -> Result<Self> {
        let kernels = Kernels::read(&Table::decode(KERNELS_FILE, &configuration.kernels)?)?;
        let toolchains =
            Toolchains::read(&Table::decode(TOOLCHAINS_FILE, &configuration.toolchains)?)?;
        let (committed, mut roots) = (Store::of_project(root)?, Roots::new(root));
        roots.out = build.map(|build| build.out.to_owned());
        build.inspect(|build| roots.set(OUT_VARIABLE, build.out.to_owned()));
        let build_folder = build.map(|build| BuildFolder::read(&roots, build));

        let built = build_folder.iter().flat_map(BuildFolder::records);
        let recorded: Vec<&Record> = committed.lock.records().chain(built).collect();
        let Plan {
            outputs,
            frozen,
            binaries,
            bindings,
            left_for_build,
            absolute_folders,
            warnings,
            awaited,
            ..
        } = Plan::make(root, &kernels, &toolchains, &recorded, build)?;
        absolute_folders.iter().for_each(|folder| roots.add_absolute(folder));
        let mut artifacts: Vec<Artifact> = outputs.into_iter().map(Artifact::Ptx).collect();
        artifacts.extend(frozen.into_iter().map(Artifact::Frozen));
        artifacts.extend(binaries.into_iter().map(Artifact::Binary));
        artifacts.extend(bindings.into_iter().map(Artifact::Bindings));
        let positions: HashMap<_, _> =
            artifacts.iter().map(|artifact| artifact.path().clone()).zip(0..).collect();
        let has_nvcc = toolchains.all.iter().any(|it| it.compiler == Compiler::Nvcc);
        Ok(Self {
            root: root.to_owned(),
            roots,
            sdk_variables: kernels.sdk_variables(root),
            chosen_names: kernels.named.iter().map(|kernel| kernel.name.clone()).collect(),
            toolchains,
            policy: kernels.policy,
            launcher: if has_nvcc { kernels.launcher } else { Vec::new() },
            source_patterns: (kernels.sources.into_iter().map(|pattern| pattern.value))
                .filter(|pattern| !pattern.as_str().starts_with(OUT))
                .collect(),
            exclude: kernels.exclude.into_iter().map(|pattern| pattern.value).collect(),
            hosts: kernels.hosts,
            left_for_build,
            warnings,
            awaited,
            committed,
            build_folder: build_folder.map(|it| it.into_store(|path| positions.contains_key(path))),
            artifacts,
            positions,
        })
    }

    /// `folder_of` gives a variable's value, if it is set.
    pub fn with_sdks(mut self, folder_of: impl Fn(&str) -> Option<PathBuf>) -> Self {
        for variable in self.sdk_variables.keys() {
            if let Some(folder) = folder_of(variable) {
                self.roots.set(variable, folder);
            }
        }
        self
    }

    /// The same project, with a setting that this machine or the command line decides.
    #[cfg(feature = "build")]
    pub fn with_outputs(mut self, adjust: impl Fn(&mut Output)) -> Self {
        for artifact in &mut self.artifacts {
            match artifact {
                Artifact::Ptx(output) => adjust(Arc::make_mut(output)),
                Artifact::Binary(Binary { images, ptx, .. }) => {
                    let inputs = images.iter_mut().map(|(_, output)| output).chain(ptx);
                    inputs.for_each(|output| adjust(Arc::make_mut(output)));
                }
                Artifact::Frozen(_) | Artifact::Bindings(_) => {}
            }
        }
        self
    }

    /// The same project, with one ISA limit for all its files.
    #[cfg(feature = "cli")]
    pub fn with_ceiling(mut self, ceiling: Isa) -> Self {
        self.policy.ceiling = ceiling;
        for artifact in &mut self.artifacts {
            if let Artifact::Frozen(output) = artifact {
                output.policy.ceiling = ceiling;
            }
        }
        self.with_outputs(|output| output.policy.ceiling = ceiling)
    }

    pub fn artifacts(&self) -> &[Artifact] {
        &self.artifacts
    }

    /// Where the artifact at `path` stands among [`Self::artifacts`].
    pub fn position(&self, path: &RelPath) -> Option<usize> {
        self.positions.get(path).copied()
    }

    pub fn artifact(&self, path: &RelPath) -> Option<&Artifact> {
        self.artifacts.get(self.position(path)?)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.artifacts.iter().filter_map(Artifact::output)
    }

    pub fn binaries(&self) -> impl Iterator<Item = &Binary> {
        self.artifacts.iter().filter_map(Artifact::binary)
    }

    /// Those of its files.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.artifacts.iter().map(Artifact::path).filter(|path| !path.is_unkept())
    }

    /// The paths of its PTX, even if that is frozen, or not kept.
    pub fn ptx_paths(&self) -> impl Iterator<Item = &RelPath> {
        self.artifacts.iter().filter(|it| it.kind() == FileKind::Ptx).map(Artifact::path)
    }

    /// The one store that this run may write to.
    pub fn store(&self) -> &Store {
        self.build_folder.as_ref().unwrap_or(&self.committed)
    }

    /// The record for `path`; or after a merge, each side's.
    pub fn versions(&self, path: &RelPath) -> &[Record] {
        let store = if self.store().holds(path) { self.store() } else { &self.committed };
        store.lock.versions(path)
    }

    /// One record for each path, from every store.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        [&self.committed].into_iter().chain(&self.build_folder).flat_map(|it| it.lock.records())
    }

    /// The name of a `[[kernel]]` was chosen, so its namesakes are meant to serve together.
    pub fn has_chosen(&self, name: &str) -> bool {
        self.chosen_names.contains(name)
    }
}
