//! A project: its two TOML files as a plan of outputs, and its lock.

mod binary;
mod build_time;
mod output;
mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::path::{Path, PathBuf};

pub use binary::Binary;
pub use build_time::BuildTime;
pub use output::{FrozenOutput, Output, TypesWanted};

use crate::config::document::{self, Table};
use crate::config::{
    Bindings, Configuration, Glob, HostCode, KERNELS_FILE, Kernels, Policy, RelPath, Roots,
    TOOLCHAINS_FILE, Toolchains, root,
};
use crate::diagnostic::Result;
use crate::lock::Lock;
use plan::Plan;

#[derive(Debug, PartialEq)]
pub struct Project {
    pub root: PathBuf,
    /// No SDK is in reach until [`Self::with_sdks`].
    pub roots: Roots,
    /// Each variable that an `include` starts with, and where it first stands.
    pub sdk_variables: BTreeMap<String, document::Place>,
    pub toolchains: Toolchains,
    /// The `[policy]` table. Each output has its own copy, with its overrides applied.
    pub policy: Policy,
    pub launcher: Vec<String>,
    pub source_patterns: Vec<Glob>,
    /// Sorted by path.
    pub outputs: Vec<Output>,
    /// Sorted by path.
    pub frozen: Vec<FrozenOutput>,
    /// Those of the `[[kernel]]` tables.
    pub chosen_names: BTreeSet<String>,
    /// Sorted by path.
    pub binaries: Vec<Binary>,
    /// Sorted by path.
    pub bindings: Vec<Bindings>,
    /// The sources of the kernels that go to `{out}`. Only a build plans those, and then this is empty.
    pub left_for_build: BTreeSet<RelPath>,
    pub hosts: Vec<HostCode>,
    /// In a build, it also has the records of that build's own lock.
    pub lock: Lock,
}

impl Project {
    pub fn find(start: &Path) -> Result<Self> {
        Self::load(root::require(start)?)
    }

    pub fn output(&self, path: &RelPath) -> Option<&Output> {
        self.outputs
            .binary_search_by(|output| output.path.cmp(path))
            .ok()
            .map(|index| &self.outputs[index])
    }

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
        let (mut lock, mut roots) = (Lock::load(root)?, Roots::new(root));
        if let Some(build) = build {
            lock.add_build(build.out)?;
            roots.out = Some(build.out.to_owned());
        }
        let Plan { outputs, frozen, binaries, bindings, left_for_build } =
            Plan::make(root, &kernels, &toolchains, &lock, build)?;
        Ok(Self {
            root: root.to_owned(),
            roots,
            sdk_variables: kernels.sdk_variables(root),
            chosen_names: kernels.named.iter().map(|kernel| kernel.name.clone()).collect(),
            toolchains,
            policy: kernels.policy,
            launcher: kernels.launcher,
            source_patterns: kernels.sources.into_iter().map(|pattern| pattern.value).collect(),
            hosts: kernels.hosts,
            outputs,
            frozen,
            binaries,
            bindings,
            left_for_build,
            lock,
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

    /// Every file that it plans: PTX, binaries and bindings.
    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        let binaries = self.binaries.iter().map(|binary| &binary.path);
        self.paths().chain(binaries).chain(self.bindings.iter().map(|bindings| &bindings.path))
    }

    /// Where a new file may be a new kernel: each pattern's folder, and those from it to its sources.
    pub fn source_folders(&self) -> BTreeSet<RelPath> {
        let mut folders = BTreeSet::new();
        for pattern in &self.source_patterns {
            let Some(base) = pattern.base(&self.root) else { continue };
            for output in self.outputs.iter().filter(|output| pattern.covers(&output.source)) {
                let above = successors(Some(output.source.parent()), |it| Some(it.parent()));
                folders.extend(above.take_while(|it| *it != base && it.file_name() != ".."));
            }
            folders.insert(base);
        }
        folders
    }

    pub fn binary(&self, path: &RelPath) -> Option<&Binary> {
        self.binaries
            .binary_search_by(|binary| binary.path.cmp(path))
            .ok()
            .map(|index| &self.binaries[index])
    }

    /// Every PTX output's path, frozen or not.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.outputs
            .iter()
            .map(|output| &output.path)
            .chain(self.frozen.iter().map(|output| &output.path))
    }

    pub fn plans(&self, path: &RelPath) -> bool {
        self.output(path).is_some()
            || self.frozen.binary_search_by(|output| output.path.cmp(path)).is_ok()
    }
}
