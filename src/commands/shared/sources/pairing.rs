//! Which source made which PTX file, going by names, entry points and folders.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Source, distance};
use crate::config::RelPath;
use crate::cuda::Arch;
use crate::ptx::{Interface, names};

/// How a PTX file's name follows from a source's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    Unrelated,
    /// `reduce_f16.ptx` from `reduce.cu`.
    Variant,
    /// `reduce_sm_86.ptx`, `reduce.compute_86.ptx`.
    WithArch,
    /// `reduce.ptx`, `reduce.cu.ptx`.
    Same,
}

pub fn is_namesake(ptx: &RelPath, source: &RelPath) -> bool {
    naming(ptx, source) >= Naming::WithArch
}

/// The entries' names as a source spells them, without namespaces.
pub fn entry_names(interface: &Interface) -> Vec<String> {
    own_names(interface.entries.iter().map(|entry| &entry.name))
}

pub fn own_names<'a>(entries: impl Iterator<Item = &'a String>) -> Vec<String> {
    let meant = entries.filter(|name| !names::is_library_filler(name));
    let own_name = |base: String| base.rsplit("::").next().unwrap_or_default().to_owned();
    meant.map(|name| own_name(names::base(name))).collect()
}

/// The entries that only one of the two has.
pub fn unshared_entries(old: &Interface, new: &Interface) -> Vec<String> {
    let [old, new] = [old, new].map(|interface| {
        BTreeSet::from_iter(interface.entries.iter().map(|it| names::stable(&it.name).to_string()))
    });
    old.symmetric_difference(&new).cloned().collect()
}

fn naming(ptx: &RelPath, source: &RelPath) -> Naming {
    let (built, own) = (ptx.stem().to_lowercase(), source.stem().to_lowercase());
    let Some((before, after)) = built.split_once(&own) else { return Naming::Unrelated };
    let is_gap = |c: char| "_-.".contains(c);
    let after = after.strip_prefix(".cu").unwrap_or(after);
    let is_whole =
        before.chars().next_back().is_none_or(is_gap) && after.chars().next().is_none_or(is_gap);
    match format!("{before}{after}").trim_matches(is_gap) {
        _ if !is_whole => Naming::Unrelated,
        "" => Naming::Same,
        rest if is_arch(rest) => Naming::WithArch,
        _ => Naming::Variant,
    }
}

fn is_arch(text: &str) -> bool {
    // A bare 20 or 32 is more likely a size.
    let is_spelled_out = text.starts_with(char::is_alphabetic);
    text.parse::<Arch>().is_ok_and(|arch| {
        arch.first_release().is_some() || (is_spelled_out && arch.lowest_isa().is_some())
    })
}

/// The source of `ptx`. A damaged file has no `entries`, and `scripted` says whether a
/// script names a source and this file in one command.
pub fn source_of<'a>(
    ptx: &RelPath,
    entries: &[String],
    scripted: impl Fn(&RelPath) -> bool,
    sources: impl DoubleEndedIterator<Item = &'a Source>,
) -> Option<&'a Source> {
    let ranked = sources.filter_map(|source| {
        let naming = naming(ptx, &source.path);
        let found = entries.iter().filter(|entry| source.mentions(entry)).count();
        let own = entries.iter().filter(|entry| source.words.contains(*entry)).count();
        let has_all = found > 0 && found == entries.len() && source.mentions("__global__");
        let is_scripted = scripted(&source.path);
        // A file's name is not enough, unless there is nothing else to go by.
        let is_namesake = naming >= Naming::WithArch
            && (found > 0
                || entries.is_empty()
                || source.hides_kernels
                || entries.iter().any(|entry| source.could_paste(entry)));
        let is_plausible =
            is_scripted || is_namesake || has_all || (naming == Naming::Variant && found > 0);
        let nearness = Reverse(distance(ptx, &source.path));
        let shared = shared_folders(ptx, &source.path);
        // Host code names the entries that it launches, so it must not outrank a namesake with kernels.
        let rank = (is_scripted, is_namesake, found, naming, own, nearness, shared);
        is_plausible.then_some((rank, source))
    });
    ranked.rev().max_by_key(|(rank, _)| *rank).map(|(_, source)| source)
}

/// Whether some entries are another source's than that of `own`, as in a module that was linked.
pub fn takes_several(interface: &Interface, own: &Source, all: &[Source]) -> bool {
    let mut others = entry_names(interface).into_iter().filter(|entry| !own.mentions(entry));
    others.any(|entry| all.iter().any(|source| source.words.contains(&entry)))
}

/// Counts the folder names in both paths, since trees may mirror each other:
/// `src/a/k.cu` and `ptx/a/k.ptx`.
fn shared_folders(ptx: &RelPath, source: &RelPath) -> usize {
    let folders = source.as_str().rsplit('/').skip(1);
    folders.filter(|folder| ptx.as_str().rsplit('/').skip(1).any(|other| other == *folder)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_carry_an_architecture_or_a_variant() {
        let of = |ptx: &str| naming(&ptx.parse().unwrap(), &"gpu/add.cu".parse().unwrap());
        assert_eq!(["add.ptx", "add.cu.ptx"].map(of), [Naming::Same; 2]);
        assert_eq!(
            ["add_sm_90a.ptx", "add.compute_75.ptx", "sm80-add.ptx"].map(of),
            [Naming::WithArch; 3]
        );
        assert_eq!(["add_f32.ptx", "bias_add.ptx", "add_16.ptx"].map(of), [Naming::Variant; 3]);
        assert_eq!(["padding.ptx", "adder.ptx"].map(of), [Naming::Unrelated; 2]);
    }
}
