//! The changes of an interface that can break a caller.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::cuda::{Arch, Isa};
use crate::ptx::{Entry, Interface, Shape, Signature, names};

/// A difference that can break a caller, and so needs accepting.
///
/// `reasons` are in the terms of C++, if the types are known. PTX may show none of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    IsaRaised { old: Isa, new: Isa },
    Target { old: Arch, new: Arch },
    Added(Entry),
    Removed(Entry),
    Signature { old: Entry, new: Entry, reasons: Vec<String> },
    Variable { name: String, old: Option<Shape>, new: Option<Shape>, reasons: Vec<String> },
}

/// What a change is about.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic<'a> {
    Version,
    Target,
    Entry(Cow<'a, str>),
    Variable(Cow<'a, str>),
}

impl Change {
    pub fn topic(&self) -> Topic<'_> {
        match self {
            Self::IsaRaised { .. } => Topic::Version,
            Self::Target { .. } => Topic::Target,
            Self::Variable { name, .. } => Topic::Variable(names::stable(name)),
            Self::Added(entry) | Self::Removed(entry) | Self::Signature { new: entry, .. } => {
                Topic::Entry(names::stable(&entry.name))
            }
        }
    }
}

impl Interface {
    /// The entries and functions that a caller could mean, by a name that does not depend on the compile's folder.
    pub fn entries_by_stable_name(&self) -> BTreeMap<Cow<'_, str>, &Entry> {
        let all = self.entries.iter().chain(&self.functions);
        let meant = all.filter(|entry| !names::is_library_filler(&entry.name));
        meant.map(|entry| (names::stable(&entry.name), entry)).collect()
    }

    /// Every breaking difference from `self` to `new`. A rename is a removal and an addition.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        if new.version > self.version {
            changes.push(Change::IsaRaised { old: self.version, new: new.version });
        }
        if new.target != self.target {
            changes.push(Change::Target { old: self.target, new: new.target });
        }
        let mut added = new.entries_by_stable_name();
        for (name, old) in self.entries_by_stable_name() {
            match added.remove(&name) {
                None => changes.push(Change::Removed(old.clone())),
                Some(new) if !old.signature.matches(&new.signature) => {
                    let (old, new) = (old.clone(), new.clone());
                    changes.push(Change::Signature { old, new, reasons: Vec::new() });
                }
                Some(_) => {}
            }
        }
        changes.extend(added.into_values().cloned().map(Change::Added));
        changes.extend(self.variable_changes_to(new));
        changes
    }

    fn variable_changes_to(&self, new: &Self) -> Vec<Change> {
        let mut sides = BTreeMap::new();
        for (side, interface) in [self, new].into_iter().enumerate() {
            for (name, shape) in &interface.variables {
                let both = &mut sides.entry(names::stable(name)).or_insert((name, [None; 2])).1;
                both[side] = Some((shape, interface.initialised.contains(name)));
            }
        }
        let mut changes = Vec::new();
        for (name, [old, new]) in sides.into_values() {
            let has_value = |side: Option<(_, bool)>| side.is_some_and(|(_, has_value)| has_value);
            let is_harmless = match (old, new) {
                // One that loses its initial value now waits for the host, as a new one would.
                (Some((was, _)), Some((is, _))) => {
                    same_variable(was, is) && (has_value(new) || !has_value(old))
                }
                _ => has_value(new),
            };
            if !is_harmless {
                let [old, new] = [old, new].map(|side| side.map(|(shape, _)| shape.clone()));
                let name = name.clone();
                changes.push(Change::Variable { name, old, new, reasons: Vec::new() });
            }
        }
        changes
    }
}

impl Signature {
    /// Whether a launch that is right for this one is right for `other`.
    pub fn matches(&self, other: &Self) -> bool {
        self.bounds == other.bounds
            && (self.needs_dynamic_shared || !other.needs_dynamic_shared)
            && self.result.as_ref().map(Shape::size) == other.result.as_ref().map(Shape::size)
            && self.parameters.len() == other.parameters.len()
            && self.parameters.iter().zip(&other.parameters).all(|(a, b)| same_parameter(a, b))
    }
}

/// Newer compilers write the untyped `b32` where older ones wrote `u32` or `f32`.
fn same_parameter(a: &Shape, b: &Shape) -> bool {
    let (a, b) = (a.as_str(), b.as_str());
    a == b || ((a.starts_with('b') || b.starts_with('b')) && a.get(1..) == b.get(1..))
}

/// The host only copies a variable's bytes, so its alignment is no concern.
fn same_variable(a: &Shape, b: &Shape) -> bool {
    let is_untyped = |shape: &Shape| shape.as_str().starts_with('b');
    a == b || (a.size() == b.size() && (is_untyped(a) || is_untyped(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interface(version: &str, entries: &[(&str, &str)]) -> Interface {
        let entry = |(name, signature): &(&str, &str)| Entry {
            name: name.to_string(),
            signature: signature.parse().unwrap(),
        };
        Interface {
            entries: entries.iter().map(entry).collect(),
            ..Interface::empty(version.parse().unwrap(), Arch::plain(75))
        }
    }

    #[test]
    fn a_lower_isa_untyped_parameters_and_cub_filler_break_nothing() {
        let old =
            interface("9.1", &[("k", "(b64, b32)"), ("_ZN3cub3V1311EmptyKernelIvEEvv", "()")]);
        assert_eq!(old.changes_to(&interface("8.7", &[("k", "(u64, f32)")])), []);
    }

    #[test]
    fn a_parameter_of_another_size_or_type_or_a_new_bound_is_a_change() {
        let old = interface("8.7", &[("k", "(u32)")]);
        for signature in ["(u64)", "(b64)", "(f32)", "(u32, u32)", "(u32) maxntid 64"] {
            let changes = old.changes_to(&interface("8.7", &[("k", signature)]));
            assert!(matches!(changes[..], [Change::Signature { .. }]), "{signature}");
        }
    }

    #[test]
    fn a_rename_is_a_removal_and_an_addition() {
        let changes =
            interface("8.7", &[("a", "()")]).changes_to(&interface("8.10", &[("b", "()")]));
        assert!(matches!(
            changes[..],
            [Change::IsaRaised { .. }, Change::Removed(_), Change::Added(_)]
        ));
    }
}
