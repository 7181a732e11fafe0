//! Whether the other system having built a file explains how a new compile differs. No I/O.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::config::Standard;
use crate::lock::{Compilation, System};
use crate::ptx::{Change, Entry, names};
use crate::system::THIS_SYSTEM;

const LINE_INFO_FLAGS: [&str; 4] = ["lineinfo", "generate-line-info", "G", "device-debug"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Difference {
    TypedefInName,
    LongInSignature,
    StructLayout,
    AnonymousNamespace,
    LineInfo,
    OldStandard,
    /// The records do not show which.
    Unknown,
}

/// Why the bytes of `new` differ from those of `old` with no change of source: the cause and the fix.
pub fn cause(old: &Compilation, new: &Compilation) -> Option<String> {
    let changes = old.interface.changes_to(&new.interface);
    if let Some(cause) = causes(&changes, Some(old), new).into_iter().flatten().next() {
        return Some(cause);
    }
    if !only_the_system_differs(old, new) {
        return None;
    }
    let asks_for_lines = |flag: &String| LINE_INFO_FLAGS.contains(&flag.trim_start_matches('-'));
    let is_anonymous = |entry: &Entry| names::is_in_anonymous_namespace(&entry.name);
    let difference = if new.interface.entries.iter().any(is_anonymous) {
        Difference::AnonymousNamespace
    } else if new.recipe.flags.iter().any(asks_for_lines) {
        Difference::LineInfo
    } else if new.recipe.std < Standard::CPP14 {
        Difference::OldStandard
    } else {
        Difference::Unknown
    };
    Some(format!("it was built on {}: {}", other_system(new), difference.explanation()))
}

/// For each of `changes`, the cause and the fix, if the other system having built the old file
/// explains it. `old` is that file's record, if it has one.
pub fn causes(
    changes: &[Change],
    old: Option<&Compilation>,
    new: &Compilation,
) -> Vec<Option<String>> {
    let there = other_system(new);
    let is_unedited = old.is_some_and(|old| has_same_inputs(old, new));
    let verb = match old.map(|old| old.system) {
        Some(Some(host)) if host == there => "was built",
        // The system was left out where it was thought not to matter.
        Some(None) if is_unedited => "seems to have been built",
        None => "seems to have been built",
        Some(_) => return vec![None; changes.len()],
    };
    let nothing_else_differs = old.is_some_and(|old| only_the_system_differs(old, new));
    let mut causes = Vec::new();
    for (change, is_renamed) in changes.iter().zip(renamed_by_typedefs(changes, there)) {
        let unknown = nothing_else_differs.then_some(Difference::Unknown);
        let difference = match change {
            _ if is_renamed => Some(Difference::TypedefInName),
            Change::Signature { old, new, .. } => {
                let (linux, windows) = if there == System::Linux { (old, new) } else { (new, old) };
                difference_in_parameters(linux, windows, is_unedited).or(unknown)
            }
            Change::IsaRaised { .. } | Change::Target { .. } | Change::Variable { .. } => None,
            _ => unknown,
        };
        causes.push(difference.map(|it| format!("it {verb} on {there}: {}", it.explanation())));
    }
    causes
}

fn other_system(new: &Compilation) -> System {
    match new.system.unwrap_or(THIS_SYSTEM) {
        System::Linux => System::Windows,
        System::Windows => System::Linux,
    }
}

/// Nothing says whether foreign headers have changed.
fn only_the_system_differs(old: &Compilation, new: &Compilation) -> bool {
    old.system == Some(other_system(new))
        && old.nvcc == new.nvcc
        && has_same_inputs(old, new)
        && !new.inputs.has_foreign_headers
}

/// The seals cannot tell: under `#ifdef _WIN32`, each system reads headers of its own.
fn has_same_inputs(old: &Compilation, new: &Compilation) -> bool {
    old.recipe == new.recipe && old.inputs.agrees_with(&new.inputs)
}

/// For each change, whether it is half of a pair of names that differ only in that Windows has
/// `long long` where Linux has `long`.
fn renamed_by_typedefs(changes: &[Change], old_system: System) -> Vec<bool> {
    struct Name {
        is_of_linux: bool,
        narrowed: String,
        length: usize,
    }
    let name_in = |change: &Change| {
        let (entry, is_of_linux) = match change {
            Change::Removed(entry) => (entry, old_system == System::Linux),
            Change::Added(entry) => (entry, old_system != System::Linux),
            _ => return None,
        };
        let spelled = names::demangle(&names::stable(&entry.name))?;
        let narrowed = spelled.replace("long long", "long");
        Some(Name { is_of_linux, narrowed, length: spelled.len() })
    };
    let names: Vec<Option<Name>> = changes.iter().map(name_in).collect();

    // Of the names that narrow to the same, Linux's shortest and Windows' longest.
    let mut lengths: HashMap<&str, (usize, usize)> = HashMap::new();
    for name in names.iter().flatten() {
        let (on_linux, on_windows) = lengths.entry(&name.narrowed).or_insert((usize::MAX, 0));
        if name.is_of_linux {
            *on_linux = name.length.min(*on_linux);
        } else {
            *on_windows = name.length.max(*on_windows);
        }
    }
    let has_partner = |name: &Name| {
        lengths.get(&*name.narrowed).is_some_and(|&(on_linux, on_windows)| {
            if name.is_of_linux { name.length < on_windows } else { name.length > on_linux }
        })
    };
    names.iter().map(|name| name.as_ref().is_some_and(has_partner)).collect()
}

/// An edit changes sizes far more often than a system does. So after one, only a number's size
/// counts, and only under a mangled name, which shows that its type has stayed the same.
fn difference_in_parameters(
    linux: &Entry,
    windows: &Entry,
    is_unedited: bool,
) -> Option<Difference> {
    let parameters = |entry: &Entry| -> Vec<String> {
        let signature = entry.signature.to_string();
        let list = signature.split(')').next().unwrap_or_default().trim_start_matches('(');
        list.split(", ").map(str::to_owned).collect()
    };
    let numbers = |parameter: &str| -> Vec<u64> {
        parameter.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect()
    };
    let types_are_the_same = is_unedited || names::demangle(&linux.name).is_some();
    let (on_linux, on_windows) = (parameters(linux), parameters(windows));
    if !types_are_the_same || on_linux.len() != on_windows.len() {
        return None;
    }
    for (on_linux, on_windows) in on_linux.iter().zip(&on_windows) {
        match (&numbers(on_linux)[..], &numbers(on_windows)[..]) {
            ([64], [32]) => return Some(Difference::LongInSignature),
            // A struct is `b8[size] align n`.
            ([8, linux @ ..], [8, windows @ ..]) if is_unedited && linux > windows => {
                return Some(Difference::LongInSignature);
            }
            ([8, linux @ ..], [8, windows @ ..]) if is_unedited && linux < windows => {
                return Some(Difference::StructLayout);
            }
            _ => {}
        }
    }
    None
}

impl Difference {
    fn explanation(self) -> &'static str {
        match self {
            Self::TypedefInName => {
                "`size_t`, `int64_t` and their kind are `long` on Linux and `long long` on Windows, which \
                 changes a mangled name. Declare the kernel `extern \"C\"`, or write `unsigned long long`"
            }
            Self::LongInSignature => {
                "`long` has 8 bytes on Linux and 4 on Windows. Write `long long`, or `int`"
            }
            Self::StructLayout => {
                "MSVC makes a struct larger if it has bit-fields of several types, or a base class that \
                 ends in padding or is empty. Give the bit-fields one type, and make the base a member"
            }
            Self::AnonymousNamespace => {
                "a kernel in an anonymous namespace is `.visible` on Windows and not on Linux. \
                 Give the namespace a name"
            }
            Self::LineInfo => {
                "line information has columns, and each system's preprocessor spaces the code its own \
                 way. Drop -lineinfo, or build this file on one system only"
            }
            Self::OldStandard => "MSVC builds nothing older than C++14. Set `std` to that or later",
            Self::Unknown => {
                "nothing else has changed. The systems differ in `long`, `size_t` in mangled names, \
                 structs with bit-fields or bases, `assert`, `__FILE__` and `_WIN32`. Avoid those, or \
                 build this file on one system only"
            }
        }
    }
}
