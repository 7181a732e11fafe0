//! What changed between two modules, kernel by kernel.
//!
//! Noise is what a compiler may vary with no change of code: comments, spacing, line information,
//! the numbers of registers and labels, the names of parameters and locals, the order of functions
//! and of shared memory, and the builder's folder in names and in `__FILE__`.

mod body;
mod glance;
mod literal;
mod program;
mod renames;
mod statements;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;

use body::Body;
pub use glance::is_edited;
use program::Item;
pub use program::{ItemKind, Program};

pub use super::change::{Change, Topic};
use super::{Entry, names};
use crate::util::text;

pub struct Comparison<'a> {
    /// What `rebuild` would refuse.
    pub changes: Vec<Change>,
    /// Pairs of those that are probably one kernel: its old entry, and its new one.
    pub renames: Vec<(Entry, Entry)>,
    /// Kernels that both have, then functions, variables and the rest, which either may lack.
    pub edits: Vec<Edit<'a>>,
}

/// An item whose code differs.
pub struct Edit<'a> {
    pub name: &'a str,
    pub kind: ItemKind,
    pub old: Option<Measures>,
    pub new: Option<Measures>,
    /// The changed functions and variables that a kernel uses.
    pub through: Vec<&'a str>,
    /// Roughly how many lines differ.
    pub distance: usize,
    bodies: [&'a Body; 2],
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Measures {
    pub instructions: usize,
    /// Static shared memory, with that of the variables and functions that it uses.
    pub shared_bytes: u64,
    #[serde(rename = "directives")]
    pub heading: String,
}

impl<'a> Comparison<'a> {
    pub fn of(old: &'a Program, new: &'a Program) -> Self {
        let changes = old.interface.changes_to(&new.interface);
        let renames = renames::find(old, new, &changes);
        let keys: BTreeSet<&String> = old.items.keys().chain(new.items.keys()).collect();
        let differs = |key: &str| match (old.items.get(key), new.items.get(key)) {
            (Some(old), Some(new)) => !old.has_code_of(new),
            // A string that comes or goes shows in the code that uses it.
            (old, new) => old.or(new).is_some_and(|item| item.folders.is_empty()),
        };
        let changed: BTreeSet<&str> =
            keys.iter().map(|key| key.as_str()).filter(|key| differs(key)).collect();
        let renamed =
            renames.iter().map(|(old, new)| [names::stable(&old.name), names::stable(&new.name)]);
        let pairs =
            keys.iter().map(|key| [key.as_str().into(), key.as_str().into()]).chain(renamed);
        let edit = |[was, is]: [Cow<str>; 2]| Edit::between([(old, &was), (new, &is)], &changed);
        let mut edits: Vec<Edit> = pairs.filter_map(edit).collect();
        edits.sort_by_key(|edit| edit.kind);
        Self { changes, renames, edits }
    }

    /// Whether the code is the same. The ISA may still have fallen.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.edits.is_empty()
    }

    /// The entries that differ in any way, by their names in the files.
    pub fn differing_entries(&self) -> Vec<String> {
        let of_interface = self.changes.iter().filter_map(|change| match change {
            Change::Added(entry)
            | Change::Removed(entry)
            | Change::Signature { new: entry, .. } => Some(&*entry.name),
            Change::IsaRaised { .. } | Change::Target { .. } | Change::Variable { .. } => None,
        });
        let kernels = self.edits.iter().filter(|edit| edit.kind == ItemKind::Kernel);
        let all: BTreeSet<&str> = of_interface.chain(kernels.map(|edit| edit.name)).collect();
        all.into_iter().map(str::to_owned).collect()
    }

    /// For a finding: how the source's PTX, the new side, differs from a committed file.
    pub fn against_source(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut list = |label: &str, items: Vec<&str>| {
            if !items.is_empty() {
                let items = text::join(items.into_iter().map(names::readable), ", ");
                lines.push(format!("{label}: {items}"));
            }
        };
        let edited = |is_kernel| {
            let edits =
                self.edits.iter().filter(|edit| (edit.kind == ItemKind::Kernel) == is_kernel);
            edits.map(|edit| edit.name).collect()
        };
        let (mut added, mut removed, mut retyped) = (Vec::new(), Vec::new(), Vec::new());
        for change in &self.changes {
            match change {
                Change::Added(entry) => added.push(&*entry.name),
                Change::Removed(entry) => removed.push(&*entry.name),
                Change::Signature { new, .. } => retyped.push(&*new.name),
                Change::IsaRaised { .. } | Change::Target { .. } | Change::Variable { .. } => {}
            }
        }
        list("entries that differ", edited(true));
        list("entries with another signature", retyped);
        list("entries only in the file", removed);
        list("entries only in the source", added);
        list("functions and variables that differ", edited(false));
        if lines.is_empty() {
            let noise = "only the header, comments, numbering or line information";
            lines.push(format!("no entry's code differs: {noise}"));
        }
        lines
    }
}

impl Item {
    fn has_code_of(&self, other: &Self) -> bool {
        if !self.folders.is_empty() {
            return literal::may_be_same_folders(&self.folders, &other.folders);
        }
        self.heading == other.heading && self.body == other.body
    }
}

impl<'a> Edit<'a> {
    fn between(sides: [(&'a Program, &str); 2], changed: &BTreeSet<&str>) -> Option<Self> {
        let [old, new] = sides.map(|(program, key)| {
            program.items.get_key_value(key).map(|(key, item)| (program, key, item))
        });
        let (program, key, item) = new.or(old)?;
        let both = old.zip(new).map(|((.., old), (.., new))| (old, new));
        if !item.folders.is_empty() && both.is_none() {
            return None;
        }
        let mut through = Vec::new();
        if item.kind == ItemKind::Kernel {
            // A kernel that comes or goes is a change of the interface.
            both?;
            let mut used = program.reached_from(key);
            used.retain(|used, _| used != key && changed.contains(used));
            through.extend(used.into_values().map(|item| &*item.name));
        }
        if through.is_empty() && both.is_some_and(|(old, new)| old.has_code_of(new)) {
            return None;
        }
        let bodies = [old, new].map(|side| side.map_or(Body::EMPTY, |(.., item)| &item.body));
        let distance = bodies[0].distance(bodies[1]);
        let [old, new] = [old, new].map(|side| {
            let (program, key, item) = side?;
            let reached = program.reached_from(key).into_values();
            let shared_bytes = reached.map(|item| item.shared_bytes).fold(0, u64::saturating_add);
            let (instructions, heading) = (item.instructions, item.heading.clone());
            Some(Measures { instructions, shared_bytes, heading })
        });
        Some(Self { name: &item.name, kind: item.kind, old, new, through, distance, bodies })
    }

    /// The normalised diff of its body. Empty if only its heading, or what it uses, changed.
    pub fn hunks(&self) -> String {
        self.bodies[0].hunks(self.bodies[1])
    }
}
