//! The differences, for programs.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::commands::diff::{BinaryDiff, BodyDiff, DiffStatus, FileDiff, Side};
use crate::cuda::{Arch, Isa, NvccVersion};
use crate::images::Overview;
use crate::ptx::diff::Change;
use crate::ptx::{Entry, Shape, Signature, names};

#[derive(Serialize)]
pub struct FileJson<'a> {
    path: &'a str,
    status: DiffStatus,
    breaking: bool,
    old: Option<SideJson<'a>>,
    new: Option<SideJson<'a>>,
    added: Vec<EntryJson<'a>>,
    removed: Vec<EntryJson<'a>>,
    renamed: Vec<RenameJson<'a>>,
    signatures: Vec<ChangeJson<'a, Signature>>,
    variables: Vec<ChangeJson<'a, Option<Shape>>>,
    bodies: &'a [BodyDiff],
}

#[derive(Serialize)]
struct RenameJson<'a> {
    old: &'a str,
    new: &'a str,
}

#[derive(Serialize)]
struct ChangeJson<'a, T> {
    name: &'a str,
    old: &'a T,
    new: &'a T,
    reasons: &'a [String],
}

pub fn file(file: &FileDiff) -> FileJson<'_> {
    let renames = file.renames.iter();
    let mut json = FileJson {
        path: &file.path,
        status: file.status,
        breaking: file.breaking_changes() > 0,
        old: file.old.as_ref().map(side),
        new: file.new.as_ref().map(side),
        added: Vec::new(),
        removed: Vec::new(),
        renamed: renames.map(|(old, new)| RenameJson { old: &old.name, new: &new.name }).collect(),
        signatures: Vec::new(),
        variables: Vec::new(),
        bodies: &file.edits,
    };
    for change in &file.changes {
        match change {
            Change::Added(new) => json.added.push(entry(new)),
            Change::Removed(old) => json.removed.push(entry(old)),
            Change::Signature { old, new: Entry { name, signature: new }, reasons } => {
                json.signatures.push(ChangeJson { name, old: &old.signature, new, reasons });
            }
            Change::Variable { name, old, new, reasons } => {
                json.variables.push(ChangeJson { name, old, new, reasons });
            }
            Change::IsaRaised { .. } | Change::Target { .. } => {}
        }
    }
    json
}

#[derive(Serialize)]
struct SideJson<'a> {
    version: Isa,
    target: Arch,
    nvcc: Option<NvccVersion>,
    entries: Vec<&'a str>,
}

fn side(Side { interface, build }: &Side) -> SideJson<'_> {
    let entries = interface.entries.iter().map(|entry| &*entry.name).collect();
    SideJson { version: interface.version, target: interface.target, nvcc: *build, entries }
}

#[derive(Serialize)]
struct EntryJson<'a> {
    name: &'a str,
    demangled: Option<String>,
    signature: &'a Signature,
}

fn entry(Entry { name, signature }: &Entry) -> EntryJson<'_> {
    EntryJson { name, demangled: names::demangle(name), signature }
}

#[derive(Serialize)]
pub struct BinaryJson<'a> {
    path: &'a str,
    status: DiffStatus,
    old: Option<OverviewJson<'a>>,
    new: Option<OverviewJson<'a>>,
    changed: Vec<String>,
    added: Vec<&'a str>,
    removed: Vec<&'a str>,
}

pub fn binary(binary: &BinaryDiff) -> BinaryJson<'_> {
    BinaryJson {
        path: &binary.path,
        status: binary.status,
        old: binary.old.as_ref().map(binary_side),
        new: binary.new.as_ref().map(binary_side),
        changed: binary.changed_images().iter().map(ToString::to_string).collect(),
        added: binary.added_entries(),
        removed: binary.removed_entries(),
    }
}

#[derive(Serialize)]
struct OverviewJson<'a> {
    images: Vec<String>,
    entries: &'a BTreeSet<String>,
    bytes: usize,
}

fn binary_side(side: &Overview) -> OverviewJson<'_> {
    let images = side.images.keys().map(ToString::to_string).collect();
    OverviewJson { images, entries: &side.entries, bytes: side.bytes }
}
