//! What a program that loads a module depends on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Shape, Signature};
use crate::cuda::{Arch, Isa};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    pub version: Isa,
    pub target: Arch,
    pub entries: Vec<Entry>,
    /// The device functions that relocatable code offers to other modules.
    pub functions: Vec<Entry>,
    /// Those that a host can name.
    pub variables: BTreeMap<String, Shape>,
    /// Which of them have an initial value, and so work if the host never fills them.
    pub initialised: BTreeSet<String>,
}

impl Interface {
    pub fn empty(version: Isa, target: Arch) -> Self {
        let (entries, functions, variables, initialised) = Default::default();
        Self { version, target, entries, functions, variables, initialised }
    }

    /// Whether it has nothing that a host could name.
    #[cfg(feature = "build")]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.functions.is_empty() && self.variables.is_empty()
    }

    /// Adds what a link with `other` adds for the host. Both may have an instance of one template.
    pub fn absorb(&mut self, other: &Self) {
        (self.version, self.target) =
            (self.version.max(other.version), self.target.max(other.target));
        self.entries.extend_from_slice(&other.entries);
        self.entries.sort_by(|a, b| a.name.cmp(&b.name));
        self.entries.dedup_by(|a, b| a.name == b.name);
        self.variables.extend(other.variables.clone());
        self.initialised.extend(other.initialised.clone());
    }

    /// With its entries and functions by name, as the lock keeps them.
    pub fn sorted(&self) -> Self {
        let mut sorted = self.clone();
        for list in [&mut sorted.entries, &mut sorted.functions] {
            list.sort_by(|a, b| a.name.cmp(&b.name));
        }
        sorted
    }

    /// Without the variables that have an initial value.
    pub fn without_initialised(&self) -> Self {
        let mut rest = self.clone();
        rest.variables.retain(|name, _| !self.initialised.contains(name));
        rest.initialised.clear();
        rest
    }

    /// Without its functions, its variables, and any entry's need of dynamic shared memory.
    pub fn entries_alone(&self) -> Self {
        let mut entries = self.entries.clone();
        for entry in &mut entries {
            entry.signature.needs_dynamic_shared = false;
        }
        Self { entries, ..Self::empty(self.version, self.target) }
    }
}
