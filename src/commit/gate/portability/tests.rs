use System::{Linux, Windows};

use super::*;
use crate::lock::{Inputs, Recipe, Seen};
use crate::ptx::Interface;
use crate::util::hash::Hash;

fn entry(name: &str, signature: &str) -> Entry {
    Entry { name: name.into(), signature: signature.parse().unwrap() }
}

fn record(host: Option<System>, name: &str, signature: &str) -> Compilation {
    let hash = Hash::of_text(b"");
    let arch = "sm_75".parse().unwrap();
    let entries = vec![entry(name, signature)];
    Compilation {
        recipe: Recipe {
            compiler: Default::default(),
            source: "k.cu".parse().unwrap(),
            arch,
            std: "c++17".parse().unwrap(),
            include: Vec::new(),
            flags: Vec::new(),
            assemble: true,
        },
        inputs: Inputs { source: hash, seen: [].into(), has_foreign_headers: false },
        seal: hash,
        nvcc: "12.8.93".parse().unwrap(),
        system: host,
        interface: Interface { entries, ..Interface::empty("8.7".parse().unwrap(), arch) },
    }
}

fn edited(mut record: Compilation) -> Compilation {
    record.inputs.source = Hash::of_text(b"edited");
    record
}

fn gate_says(old: &Compilation, is_locked: bool, new: &Compilation) -> Option<String> {
    let changes = old.interface.changes_to(&new.interface);
    causes(&changes, is_locked.then_some(old), new).remove(0)
}

#[test]
fn each_difference_is_named_with_its_own_fix_in_both_directions() {
    let anonymous = "_ZN36_GLOBAL__N__910f7923_4_k_cu_49ad9c111aEv";
    for (on_linux, on_windows, fix) in [
        (("_Z1km", "(u64)"), ("_Z1ky", "(u64)"), "`extern \"C\"`, or write `unsigned long long`"),
        (("k", "(f32, u64)"), ("k", "(f32, u32)"), "`long long`, or `int`"),
        (("k", "(b8[16] align 8)"), ("k", "(b8[8] align 4)"), "`long long`, or `int`"),
        (("k", "(b8[4] align 4)"), ("k", "(b8[8] align 4)"), "Give the bit-fields one type"),
        ((anonymous, "()"), (anonymous, "()"), "Give the namespace a name"),
        (("k", "()"), ("k", "()"), "nothing else has changed"),
        (("k", "()"), ("for_windows", "()"), "`_WIN32`"),
    ] {
        let linux = record(Some(Linux), on_linux.0, on_linux.1);
        let windows = record(Some(Windows), on_windows.0, on_windows.1);
        for (old, new, there) in [(&linux, &windows, Linux), (&windows, &linux, Windows)] {
            let cause = cause(old, new).unwrap();
            let start = format!("it was built on {there}");
            assert!(cause.starts_with(&start) && cause.contains(fix), "{cause}");
        }
    }
}

#[test]
fn line_information_and_an_old_standard_are_causes_of_their_own() {
    let with = |change: fn(&mut Recipe)| {
        let [old, new] = [Linux, Windows].map(|host| {
            let mut record = record(Some(host), "k", "()");
            change(&mut record.recipe);
            record
        });
        cause(&old, &new).unwrap()
    };
    assert!(with(|recipe| recipe.flags.push("-lineinfo".into())).contains("Drop -lineinfo"));
    assert!(with(|recipe| recipe.std = "c++11".parse().unwrap()).contains("older than C++14"));
}

#[test]
fn other_bytes_are_not_blamed_on_a_system_when_anything_else_explains_them() {
    let mut old = record(Some(Linux), "k", "()");
    old.inputs.seen.extend([
        Seen::Header("a.h".parse().unwrap(), old.seal),
        Seen::Absent("shadow.h".parse().unwrap()),
        Seen::Searched("sub/found.h".parse().unwrap()),
    ]);
    let blames = |change: &dyn Fn(&mut Compilation)| {
        let mut new = record(Some(Windows), "k", "()");
        change(&mut new);
        cause(&old, &new).is_some()
    };
    let reads = |new: &mut Compilation, header: &str| {
        new.inputs.seen.insert(Seen::Header(header.parse().unwrap(), Hash::of_text(b"other")));
    };
    assert!(blames(&|new| reads(new, "only_on_windows.h")));
    assert!(!blames(&|new| reads(new, "a.h")));
    assert!(!blames(&|new| reads(new, "shadow.h")));
    assert!(!blames(&|new| reads(new, "include/sub/found.h")));
    assert!(!blames(&|new| new.inputs.seen.extend([Seen::Absent("a.h".parse().unwrap())])));
    assert!(!blames(&|new| *new = edited(new.clone())));
    assert!(!blames(&|new| new.recipe.flags.push("-DFAST".into())));
    assert!(!blames(&|new| new.nvcc = "12.8.61".parse().unwrap()));
    assert!(!blames(&|new| new.system = Some(Linux)));
    assert_eq!(cause(&record(None, "k", "()"), &record(Some(Windows), "k", "()")), None);
}

#[test]
fn a_file_of_an_unknown_system_is_known_by_its_names() {
    let (old, new) = (record(None, "_Z1ky", "(u64)"), record(Some(Linux), "_Z1km", "(u64)"));
    for is_locked in [false, true] {
        let cause = gate_says(&old, is_locked, &new).unwrap();
        assert!(cause.starts_with("it seems to have been built on Windows"), "{cause}");
    }
    assert_eq!(gate_says(&old, true, &edited(new)), None);
    let (old, new) = (record(None, "k", "(u32)"), record(Some(Linux), "k", "(u64)"));
    assert_eq!(gate_says(&old, false, &new), None);
}

#[test]
fn after_an_edit_only_what_a_mangled_name_shows_is_blamed_on_a_system() {
    for (on_linux, on_windows, is_blamed) in [
        (("_Z1km", "(u64)"), ("_Z1ky", "(u64)"), true),
        (("_Z1kl", "(u64)"), ("_Z1kl", "(u32)"), true),
        (("_Z1km", "(u64)"), ("_Z1jy", "(u64)"), false),
        (("_Z1ky", "(u64)"), ("_Z1km", "(u32)"), false),
        (("k", "(u64)"), ("k", "(u32)"), false),
        (("_Z1k1S", "(b8[4] align 4)"), ("_Z1k1S", "(b8[8] align 4)"), false),
    ] {
        let old = record(Some(Linux), on_linux.0, on_linux.1);
        let new = edited(record(Some(Windows), on_windows.0, on_windows.1));
        assert_eq!(gate_says(&old, true, &new).is_some(), is_blamed, "{on_linux:?}");
        assert_eq!(gate_says(&old, true, &Compilation { system: Some(Linux), ..new }), None);
    }
}

#[test]
fn each_of_very_many_changes_gets_its_own_answer() {
    const COUNT: usize = 5000;
    let (mut old, mut new) = (record(Some(Linux), "k", "()"), record(Some(Windows), "k", "()"));
    for number in 0..COUNT {
        let new_type = if number % 2 == 0 { 'y' } else { 'f' };
        old.interface.entries.push(entry(&format!("_Z5k{number:04}m"), "(u64)"));
        new.interface.entries.push(entry(&format!("_Z5k{number:04}{new_type}"), "(u64)"));
    }
    let changes = old.interface.changes_to(&new.interface);
    let answers = causes(&changes, Some(&old), &edited(new));
    let explained: Vec<bool> = answers.iter().map(Option::is_some).collect();
    assert!(explained == [true, false].repeat(COUNT));
}
