//! A project: its two TOML files as a plan of outputs, and its lock.

mod document;
pub mod flags;
mod glob;
mod host;
mod include;
mod input_path;
mod inputs;
mod kernels;
mod kind;
mod layers;
pub mod lock;
mod output;
mod path;
mod plan;
mod record;
pub mod root;
mod roots;
mod settings;
pub mod shell;
pub mod toolchains;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use glob::Glob;
pub use host::{Bindings, HostCode, Language};
pub use include::Include;
pub use input_path::InputPath;
pub use inputs::{Inputs, Seen};
pub use kind::FileKind;
pub use lock::Lock;
pub use output::{FrozenOutput, Output, Policy, Recipe, Standard};
pub use path::RelPath;
pub use record::{FrozenRecord, Locked, Record, System};
pub use root::{KERNELS_FILE, LOCK_FILE, TOOLCHAINS_FILE};
pub use roots::Roots;
pub use toolchains::{Toolchain, Toolchains};

use crate::diagnostic::Result;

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
    /// Sorted by path.
    pub outputs: Vec<Output>,
    /// Sorted by path.
    pub frozen: Vec<FrozenOutput>,
    /// Those of the `[[kernel]]` tables.
    pub chosen_names: BTreeSet<String>,
    pub bindings: Vec<Bindings>,
    pub hosts: Vec<HostCode>,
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
        let kernels = kernels::Kernels::load(root)?;
        let toolchains = Toolchains::load(root)?;
        let lock = Lock::load(root)?;
        let plan::Plan { outputs, frozen } = plan::Plan::make(root, &kernels, &toolchains, &lock)?;
        let chosen_names = kernels.named.iter().map(|kernel| kernel.name.clone()).collect();
        let sdk_variables = kernels.sdk_variables(root);
        let (policy, launcher, roots) = (kernels.policy, kernels.launcher, Roots::new(root));
        Ok(Self {
            root: root.to_owned(),
            roots,
            sdk_variables,
            toolchains,
            policy,
            launcher,
            outputs,
            frozen,
            chosen_names,
            bindings: kernels.bindings,
            hosts: kernels.hosts,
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

    /// Every output's path, frozen or not.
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
