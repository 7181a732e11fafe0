//! The changes of types that can break a host, in the terms of C++.
//!
//! A new name for a struct is no change, if the old name is gone. Nor is one for a parameter or
//! a field, unless an old name turns up in another place.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::discriminant;

use super::{Bits, Definition, Field, Parameter, Scalar, Type, Types, without_numbers};
use crate::ptx::{Change, Interface, names};
use crate::util::text;

/// An interface, with its types if they are known.
#[derive(Clone, Copy)]
pub struct Contract<'a> {
    pub interface: &'a Interface,
    pub types: Option<&'a Types>,
}

/// What a comparison needs to know of the project.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Whether the new side's source, or one of its headers, has this identifier.
    pub is_in_sources: &'a dyn Fn(&str) -> bool,
    /// Whether the host asks for a variable of this name.
    pub is_looked_up: &'a dyn Fn(&str) -> bool,
}

impl<'a> Contract<'a> {
    /// Every breaking difference from `self` to `new`.
    pub fn changes_to(self, new: Contract, context: Context) -> Vec<Change> {
        let mut changes = self.all_changes_to(new, context);
        let (were_constant, are_constant) = (self.constants(), new.constants());
        let variables = self.types.iter().flat_map(|types| types.variables.keys());
        let described: HashSet<_> = variables.map(|name| names::stable(name)).collect();
        // A `const` variable is a table of the kernel's own.
        changes.retain(|change| {
            let Change::Variable { name, .. } = change else { return true };
            let stable = names::stable(name);
            let constants =
                if described.contains(&stable) { &were_constant } else { &are_constant };
            let waits_for_the_host = new.interface.variables.contains_key(name)
                && !new.interface.initialised.contains(name)
                && !are_constant.contains(&stable);
            !constants.contains(&stable) || waits_for_the_host || (context.is_looked_up)(name)
        });
        changes
    }

    fn constants(self) -> HashSet<Cow<'a, str>> {
        self.types.iter().flat_map(|it| &it.constants).map(|name| names::stable(name)).collect()
    }

    fn all_changes_to(self, new: Contract, context: Context) -> Vec<Change> {
        let mut changes = self.interface.changes_to(new.interface);
        let differing = self.types.zip(new.types).filter(|(old, new)| old != new);
        let Some((old_types, new_types)) = differing else { return changes };
        let comparison = || Comparison::new(old_types, new_types, context);
        let mut explained = Vec::new();

        let new_entries = new.interface.entries_by_stable_name();
        for (name, old) in self.interface.entries_by_stable_name() {
            let Some(&new) = new_entries.get(&name) else { continue };
            let Some(was) = old_types.parameters.get(&old.name) else { continue };
            let Some(is) = new_types.parameters.get(&new.name) else { continue };
            let reasons = comparison().parameters(was, is);
            if !reasons.is_empty() {
                explained.push(Change::Signature { old: old.clone(), new: new.clone(), reasons });
            }
        }

        let old_names: HashMap<_, _> =
            old_types.variables.keys().map(|name| (names::stable(name), name)).collect();
        for (name, is) in &new_types.variables {
            let Some(&old_name) = old_names.get(&names::stable(name)) else { continue };
            let mut reasons = comparison().variable(&old_types.variables[old_name], is);
            if new_types.constants.contains(name) && !old_types.constants.contains(old_name) {
                reasons
                    .push("it is `const` now, so the code may not see what the host sets".into());
            }
            if !reasons.is_empty() {
                let old = self.interface.variables.get(old_name).cloned();
                let new = new.interface.variables.get(name).cloned();
                explained.push(Change::Variable { name: name.clone(), old, new, reasons });
            }
        }

        let topics: BTreeSet<_> = explained.iter().map(Change::topic).collect();
        changes.retain(|change| !topics.contains(&change.topic()));
        changes.extend(explained);
        changes
    }
}

/// A parameter or a field.
struct Member<'a> {
    name: Option<&'a str>,
    ty: &'a Type,
    /// The offset and the bits, if this is a field.
    place: Option<(u64, Option<Bits>)>,
}

impl<'a> Member<'a> {
    fn of_parameter(parameter: &'a Parameter) -> Self {
        Self { name: parameter.name.as_deref(), ty: &parameter.ty, place: None }
    }

    fn of_field(field: &'a Field) -> Self {
        Self { name: field.name.as_deref(), ty: &field.ty, place: Some((field.offset, field.bits)) }
    }

    /// Some parameters that are never used are known only as bytes. The PTX shows if their number changes.
    fn is_undescribed(&self) -> bool {
        self.place.is_none() && self.name.is_none() && matches!(self.ty, Type::Array(..))
    }

    fn label(&self, index: usize) -> String {
        self.name.map_or_else(|| format!("number {}", index + 1), |name| format!("`{name}`"))
    }
}

struct Comparison<'a> {
    old: &'a Types,
    new: &'a Types,
    context: Context<'a>,
    /// Named types that stand in the same place, each with its old name and its new one.
    met: BTreeSet<(&'a str, &'a str)>,
    pending: Vec<(&'a str, &'a str)>,
}

impl<'a> Comparison<'a> {
    fn new(old: &'a Types, new: &'a Types, context: Context<'a>) -> Self {
        Self { old, new, context, met: BTreeSet::new(), pending: Vec::new() }
    }

    fn parameters(mut self, old: &'a [Parameter], new: &'a [Parameter]) -> Vec<String> {
        let [old, new] =
            [old, new].map(|list| list.iter().map(Member::of_parameter).collect::<Vec<_>>());
        let reasons = self.members("parameter", &old, &new, true);
        self.with_definitions(reasons)
    }

    fn variable(mut self, old: &'a Type, new: &'a Type) -> Vec<String> {
        let reason =
            (!self.is_same(old, new)).then(|| format!("it was `{old}`, and is `{new}` now"));
        self.with_definitions(reason.into_iter().collect())
    }

    /// Adds what changed within the named types that were met, and within those that they lead to.
    fn with_definitions(mut self, mut reasons: Vec<String>) -> Vec<String> {
        while let Some((old, new)) = self.pending.pop() {
            reasons.extend(self.definition(old, new));
        }
        reasons.iter().map(|reason| without_numbers(reason)).collect()
    }

    /// Whether they are the same, leaving what is within a named type for later.
    fn is_same(&mut self, old: &'a Type, new: &'a Type) -> bool {
        match (old, new) {
            (Type::Scalar(Scalar::Char | Scalar::I8), Type::Scalar(Scalar::Char | Scalar::I8)) => {
                true
            }
            (Type::Pointer(old), Type::Pointer(new)) => self.is_same(old, new),
            (Type::Array(old, was), Type::Array(new, is)) => was == is && self.is_same(old, new),
            (Type::Named(old), Type::Named(new)) => {
                // CUDA's small floats differ in nothing but their names.
                let is_cudas = old.starts_with("__nv_") || new.starts_with("__nv_");
                let has = |types: &Types, name| types.definitions.contains_key(name);
                let has_gap = self.old.gaps.contains_key(old) != self.new.gaps.contains_key(new);
                if is_cudas || !(has_gap || has(self.old, old) && has(self.new, new)) {
                    return without_numbers(old) == without_numbers(new);
                }
                if self.met.insert((old, new)) {
                    self.pending.push((old, new));
                }
                true
            }
            _ => old == new,
        }
    }

    fn definition(&mut self, old_name: &str, new_name: &str) -> Option<String> {
        let both = self.old.definitions.get(old_name).zip(self.new.definitions.get(new_name));
        let Some((old, new)) = both else {
            return Some(match (self.old.gaps.get(old_name), self.new.gaps.get(new_name)) {
                (Some(cause), _) => format!("`{new_name}` may have had another layout: {cause}"),
                (_, cause) => format!("`{new_name}` may have another layout now: {}", cause?),
            });
        };
        let fields = |definition: &'a Definition| {
            definition.fields().iter().map(Member::of_field).collect::<Vec<_>>()
        };
        let mut reasons = match (old, new) {
            (Definition::Enum { values: old, .. }, Definition::Enum { values: new, .. }) => {
                enumerators(old, new)
            }
            _ if discriminant(old) == discriminant(new) => {
                let has_order = matches!(new, Definition::Struct { .. });
                self.members("field", &fields(old), &fields(new), has_order)
            }
            _ => vec!["it is another kind of type now".to_owned()],
        };
        let (was, is) = (old.size(), new.size());
        if reasons.is_empty() && was == is {
            reasons.extend(self.details(old_name, new_name));
        }
        let is_renamed = without_numbers(old_name) != without_numbers(new_name);
        let former = if is_renamed { &format!(", in place of `{old_name}`,") } else { "" };
        let mut sentence = match is.cmp(&was) {
            Ordering::Equal if reasons.is_empty() => return None,
            Ordering::Equal => format!("`{new_name}`{former} changed"),
            Ordering::Greater => format!("`{new_name}`{former} grew from {was} to {is} bytes"),
            Ordering::Less => format!("`{new_name}`{former} shrank from {was} to {is} bytes"),
        };
        if !reasons.is_empty() {
            sentence += &format!(": {}", reasons.join("; "));
        }
        Some(sentence)
    }

    /// What tells two named types of one size and the same fields apart.
    fn details(&self, old_name: &str, new_name: &str) -> Option<String> {
        let both = self.old.details.get(old_name).zip(self.new.details.get(new_name));
        let (mut was, mut is) = (without_numbers(old_name), without_numbers(new_name));
        if let Some((old, new)) = both {
            if old.align != new.align {
                return Some(format!("its alignment was {}, and is {} now", old.align, new.align));
            }
            if old.unsigned != new.unsigned {
                let sign = if new.unsigned { "unsigned" } else { "signed" };
                return Some(format!("its underlying type is {sign} now"));
            }
            (was, is) = (old.spelling.clone().unwrap_or(was), new.spelling.clone().unwrap_or(is));
        }
        let remains = |word: &str| {
            is_built_in(word)
                || self.new.definitions.contains_key(word)
                || (self.context.is_in_sources)(word)
        };
        // One that has no name is called after its first use, as `Params::flags`.
        let mut new_words = words(&is);
        let mut replaced = words(&was).filter(|word| new_words.next() != Some(word));
        let word = replaced.find(|word| !old_name.contains("::") && remains(word))?;
        Some(format!("`{is}` counts as another type than `{was}`, since `{word}` still exists"))
    }

    fn members(
        &mut self,
        noun: &str,
        old: &[Member<'a>],
        new: &[Member<'a>],
        has_order: bool,
    ) -> Vec<String> {
        let partners = partners(old, new);
        let kept: BTreeSet<usize> = partners.iter().flatten().copied().collect();
        let is_only_reordered = kept.len() == old.len() && kept.len() == new.len();
        let (mut reasons, mut shifts) = (Vec::new(), Vec::new());
        for (is_at, (member, partner)) in new.iter().zip(&partners).enumerate() {
            let label = member.label(is_at);
            let Some(was_at) = *partner else {
                reasons.push(format!("{noun} {label} is new"));
                continue;
            };
            if has_order && was_at != is_at {
                if partners.get(was_at) == Some(&Some(is_at)) {
                    reasons.extend((was_at < is_at).then(|| {
                        format!("{label} and {} traded places", new[was_at].label(was_at))
                    }));
                } else if is_only_reordered {
                    let (from, to) = (was_at + 1, is_at + 1);
                    reasons.push(format!("{label} moved from place {from} to {to}"));
                }
            }
            let before = &old[was_at];
            let (was, is) = (before.ty, member.ty);
            if !before.is_undescribed() && !member.is_undescribed() && !self.is_same(was, is) {
                reasons.push(format!("{noun} {label} was `{was}`, and is `{is}` now"));
            }
            let Some(((was, old_bits), (is, bits))) = before.place.zip(member.place) else {
                continue;
            };
            if was != is {
                shifts.push(format!("{noun} {label} moved from offset {was} to {is}"));
            } else if old_bits != bits {
                shifts.push(format!("{noun} {label} has other bits now"));
            }
        }
        let gone = old.iter().enumerate().filter(|(index, _)| !kept.contains(index));
        reasons
            .extend(gone.map(|(index, member)| format!("{noun} {} is gone", member.label(index))));
        // Any other change shifts all that follows it, and the first shift explains the rest.
        if reasons.is_empty() {
            reasons.extend(shifts.into_iter().next());
        }
        reasons
    }
}

/// A number, a keyword or one of CUDA's own types, which exist whether or not a source names them.
fn is_built_in(word: &str) -> bool {
    const WORDS: &str = "bool char const dim double false float int long longlong short signed \
                         true uchar uint ulong ulonglong unsigned ushort void";
    let stem = word.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    stem.is_empty() || stem.starts_with("__") || text::is_among(stem, WORDS)
}

fn words(spelling: &str) -> impl Iterator<Item = &str> {
    spelling.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// For each new member, the old one that it is: that of its name, or else a renamed one in its place.
fn partners(old: &[Member], new: &[Member]) -> Vec<Option<usize>> {
    let (old_places, new_places) = (places(old), places(new));
    let by_name = |member: &Member| {
        new_places.get(member.name?).copied()?.and(*old_places.get(member.name?)?)
    };
    let mut partners: Vec<Option<usize>> = new.iter().map(by_name).collect();
    let taken: BTreeSet<usize> = partners.iter().flatten().copied().collect();
    for (index, partner) in partners.iter_mut().enumerate().take(old.len()) {
        if partner.is_none() && !taken.contains(&index) {
            *partner = Some(index);
        }
    }
    partners
}

/// Where each name stands. One that repeats, as in a pack, has no place.
fn places<'a>(members: &[Member<'a>]) -> HashMap<&'a str, Option<usize>> {
    let mut places = HashMap::new();
    for (index, member) in members.iter().enumerate() {
        if let Some(name) = member.name {
            places.entry(name).and_modify(|place| *place = None).or_insert(Some(index));
        }
    }
    places
}

/// A new value breaks no caller, and a value that is only renamed keeps its meaning.
fn enumerators(old: &[(String, i64)], new: &[(String, i64)]) -> Vec<String> {
    let old_names: BTreeSet<&String> = old.iter().map(|(name, _)| name).collect();
    let renamed: BTreeSet<i64> =
        new.iter().filter(|(name, _)| !old_names.contains(name)).map(|(_, value)| *value).collect();
    let new: HashMap<&String, i64> = new.iter().map(|(name, value)| (name, *value)).collect();
    let reasons = old.iter().filter_map(|(name, was)| match new.get(name) {
        Some(is) => (is != was).then(|| format!("`{name}` was {was}, and is {is} now")),
        None => (!renamed.contains(was)).then(|| format!("`{name}` is gone")),
    });
    reasons.collect()
}
