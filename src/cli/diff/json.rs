//! A file's differences, for programs.

use serde_json::{Value, json};

use crate::commands::diff::{BodyDiff, FileDiff, Side};
use crate::ptx::diff::{Change, Measures};
use crate::ptx::{Entry, names};

pub fn file(file: &FileDiff) -> Value {
    let [mut added, mut removed, mut signatures, mut variables] = [const { Vec::new() }; 4];
    for change in &file.changes {
        match change {
            Change::Added(new) => added.push(entry(new)),
            Change::Removed(old) => removed.push(entry(old)),
            Change::Signature { old, new, reasons } => signatures.push(json!({ "name": new.name, "old": old.signature, "new": new.signature, "reasons": reasons })),
Change::Variable { name, old, new, reasons } => variables.push(json!({ "name": name, "old": old, "new": new, "reasons": reasons })),
            Change::IsaRaised { .. } | Change::Target { .. } => {}
        }
    }
    let renamed = file.renames.iter().map(|(old, new)| json!({ "old": old.name, "new": new.name }));
    json!({
        "path": file.path,
        "status": file.status,
        "breaking": file.breaking_changes() > 0,
        "old": file.old.as_ref().map(side),
        "new": file.new.as_ref().map(side),
        "added": added,
        "removed": removed,
        "renamed": renamed.collect::<Value>(),
        "signatures": signatures,
        "variables": variables,
        "bodies": file.edits.iter().map(body).collect::<Value>(),
    })
}

fn side(Side { interface, build }: &Side) -> Value {
    let entries: Vec<&str> = interface.entries.iter().map(|entry| &*entry.name).collect();
    json!({ "version": interface.version, "target": interface.target, "nvcc": build, "entries": entries })
}

fn entry(Entry { name, signature }: &Entry) -> Value {
    json!({ "name": name, "demangled": names::demangle(name), "signature": signature })
}

fn body(edit: &BodyDiff) -> Value {
    let measures = |side: &Measures| json!({ "instructions": side.instructions, "shared_bytes": side.shared_bytes, "directives": side.heading });
    json!({
        "name": edit.name,
        "demangled": names::demangle(&edit.name),
        "kind": edit.kind.to_string(),
        "old": edit.old.as_ref().map(measures),
        "new": edit.new.as_ref().map(measures),
        "through": edit.through,
        "diff": edit.hunks,
    })
}
