//! Differences for people: first what can break a caller, then the bodies, all on one screen.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use crate::check::policy;
use crate::cli::render::{self, Report};
use crate::commands::diff::{BodyDiff, DiffStatus, FileDiff, Side};
use crate::commit::gate::what_changed;
use crate::ptx::diff::{Change, ItemKind, Measures, Topic};
use crate::ptx::{Entry, names};
use crate::util::text;

/// Changed bodies to list without `-v`. Changes of entry points are always listed in full.
const MOST_BODIES: usize = 12;
const MOST_NAMES: usize = 4;
const VARIABLE: &str = "variable";

pub fn describe(report: &mut Report, files: &[FileDiff], verbose: bool) {
    // A single file needs no column of its own.
    let first = usize::from(files.len() == 1);
    let placed = |file: &FileDiff, cells: &[String]| {
        [&file.path].into_iter().chain(cells).skip(first).cloned().collect()
    };
    modules(report, files, verbose);

    let changes =
        files.iter().flat_map(|file| entry_rows(file).into_iter().map(move |row| (file, row)));
    let (variables, entries): (Vec<_>, Vec<_>) =
        changes.partition(|(_, [change, _])| change == VARIABLE);
    if !entries.is_empty() {
        report.heading("Entry points");
        let rows = entries.iter().map(|(file, cells)| placed(file, cells));
        report.table(&["file", "change", "entry"][first..], rows);
    }

    let (edits, hidden) = bodies(files, if verbose { usize::MAX } else { MOST_BODIES });
    if !edits.is_empty() {
        report.heading(if hidden.is_empty() { "Bodies" } else { "Bodies, the most changed" });
        let rows = edits.iter().map(|(file, edit)| placed(file, &body_row(edit)));
        report.table(&["file", "kernel", "instructions", "shared bytes", ""][first..], rows);
    }
    if !hidden.is_empty() {
        let paths: BTreeSet<&str> = hidden.iter().map(|(file, _)| &*file.path).collect();
        let (more, files) = (hidden.len(), text::count(paths.len(), "file"));
        report.line(format!("  and {more} more in {files}; -v shows all, with their code"));
    }
    if !variables.is_empty() {
        report.heading("Variables that the host fills or reads");
        let rows = variables.iter().map(|(file, cells)| placed(file, &cells[1..]));
        report.long_table(&["file", "variable"][first..], rows);
    }
    for (file, edit) in edits {
        if let Some(hunks) = edit.diff.as_ref().filter(|hunks| !hunks.is_empty()) {
            report.heading(format!("{}: {}", file.path, names::spelled(&edit.name)));
            report.code("diff", hunks);
        }
    }
    report.summary.push(tally(files));
}

type Bodies<'a> = Vec<(&'a FileDiff, &'a BodyDiff)>;

/// The changed bodies to show, kernels first, and the rest. No file has two kernels shown while another has none.
fn bodies(files: &[FileDiff], most: usize) -> (Bodies<'_>, Bodies<'_>) {
    let mut ranked = Vec::new();
    for file in files {
        // A new toolkit explains a small change; with the same toolkit, any change is the author's.
        let [old, new] = [&file.old, &file.new].map(|side| side.as_ref().map(|side| side.build));
        // The host's variables have a table of their own.
        let listed: HashSet<_> = file.changes.iter().map(Change::topic).collect();
        let is_listed =
            |edit: &BodyDiff| listed.contains(&Topic::Variable(names::stable(&edit.name)));
        let mut edits: Vec<&BodyDiff> = file.edits.iter().filter(|edit| !is_listed(edit)).collect();
        edits.sort_by_key(|edit| (edit.kind, Reverse(share_changed(edit))));
        let places = edits.into_iter().enumerate();
        ranked.extend(places.map(|(place, edit)| {
            ((edit.kind, place, old != new, Reverse(share_changed(edit))), (file, edit))
        }));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut shown: Bodies = ranked.into_iter().map(|(_, body)| body).collect();
    let hidden = shown.split_off(most.min(shown.len()));
    shown.sort_by_key(|(file, edit)| (edit.kind, &file.path, &edit.name));
    (shown, hidden)
}

/// How much of a body changed, in thousandths of its larger version.
fn share_changed(edit: &BodyDiff) -> usize {
    let size = edit.old.iter().chain(&edit.new).map(|side| side.instructions).max();
    edit.distance * 1000 / size.unwrap_or(0).max(1)
}

/// Files with the same news share a line.
fn modules(report: &mut Report, files: &[FileDiff], verbose: bool) {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for file in files {
        let news = module_news(file);
        match groups.iter_mut().find(|(known, _)| *known == news) {
            Some((_, paths)) => paths.push(&file.path),
            None if news.is_empty() => {}
            None => groups.push((news, vec![&file.path])),
        }
    }
    // A lone file that drifted matters more than the many that moved together.
    groups.sort_by_key(|(_, paths)| paths.len());
    let rows = groups.iter().map(|(news, paths)| {
        let most = if verbose || paths.len() <= MOST_NAMES { paths.len() } else { 1 };
        vec![news.clone(), text::join_some(paths.iter(), most)]
    });
    if !groups.is_empty() {
        report.heading("Modules");
        report.table(&["change", "files"], rows);
    }
}

fn module_news(file: &FileDiff) -> String {
    let whole = |verb: &str, Side { interface, .. }: &Side| {
        format!("{verb}: ISA {}, {}", interface.version, interface.target)
    };
    let (old, new) = match (&file.old, &file.new) {
        (Some(old), Some(new)) => (old, new),
        (None, Some(new)) if file.status == DiffStatus::Added => return whole("new file", new),
        (None, Some(new)) => return whole("now valid", new),
        (Some(old), None) if file.status == DiffStatus::Removed => {
            return whole("file removed", old);
        }
        _ => return String::new(),
    };
    let nvcc = |side: &Side| side.build.map_or("unknown".to_owned(), |build| build.to_string());
    let (from, to) = (old.interface.version, new.interface.version);
    let rise = if to > from { format!(" ({})", policy::who_refuses(to)) } else { String::new() };
    let news = [
        moved(from, to).map(|isa| format!("ISA {isa}{rise}")),
        moved(nvcc(old), nvcc(new)).map(|nvcc| format!("nvcc {nvcc}")),
        moved(old.interface.target, new.interface.target).map(|target| format!("target {target}")),
        file.line_information
            .map(|came| format!("line information {}", if came { "added" } else { "removed" })),
    ];
    text::join(news.into_iter().flatten(), ", ")
}

fn moved<T: Display + PartialEq>(old: T, new: T) -> Option<String> {
    (old != new).then(|| format!("{old} -> {new}"))
}

fn entry_rows(file: &FileDiff) -> Vec<[String; 2]> {
    let row = |change: &str, text: String| [change.to_owned(), text];
    let whole = |entry: &Entry| format!("{} {}", names::readable(&entry.name), entry.signature);
    let renamed: HashSet<&str> =
        file.renames.iter().flat_map(|(old, new)| [&*old.name, &*new.name]).collect();
    let is_renamed = |entry: &Entry| renamed.contains(&*entry.name);
    let mut rows = Vec::new();
    for (old, new) in &file.renames {
        let [from, to] = [old, new].map(|entry| names::readable(&entry.name));
        rows.push(row("probably renamed", format!("{from} -> {to}")));
        if !old.signature.matches(&new.signature) {
            rows.push(row("signature", format!("{} -> {}", whole(old), new.signature)));
        }
    }
    rows.extend(file.changes.iter().filter_map(|change| match change {
        Change::Removed(entry) if !is_renamed(entry) => Some(row("removed", whole(entry))),
        Change::Added(entry) if !is_renamed(entry) => Some(row("added", whole(entry))),
        Change::Signature { .. } => Some(row("signature", what_changed(change).join("; "))),
        Change::Variable { .. } => Some(row(VARIABLE, what_changed(change).join("; "))),
        _ => None,
    }));
    let (change, side) = match file.status {
        DiffStatus::Added => ("added", file.new.as_ref()),
        DiffStatus::Removed => ("removed", file.old.as_ref()),
        _ => ("", None),
    };
    let entries = side.iter().flat_map(|side| &side.interface.entries);
    rows.extend(entries.map(|entry| row(change, whole(entry))));
    for BodyDiff { name, kind, old, new, .. } in &file.edits {
        if let (ItemKind::Kernel, Some(old), Some(new)) = (kind, old, new)
            && let Some(moved) = moved(&old.heading, &new.heading)
        {
            rows.push(row("directives", format!("{}: {moved}", names::spelled(name))));
        }
    }
    rows
}

fn body_row(edit: &BodyDiff) -> Vec<String> {
    let cell = |measure: fn(&Measures) -> u64| {
        let [old, new] = [&edit.old, &edit.new].map(|side| side.as_ref().map_or(0, measure));
        moved(old, new).unwrap_or_else(|| if new == 0 { String::new() } else { new.to_string() })
    };
    let note = match (edit.kind, &edit.old, &edit.new) {
        (ItemKind::Kernel, ..) if edit.through.is_empty() => String::new(),
        (ItemKind::Kernel, ..) => {
            format!("uses {}", text::join(edit.through.iter().map(|name| names::base(name)), ", "))
        }
        (kind, None, _) => format!("{kind}, added"),
        (kind, _, None) => format!("{kind}, removed"),
        (kind, ..) => kind.to_string(),
    };
    let instructions = cell(|side| side.instructions as u64);
    vec![names::spelled(&edit.name), instructions, cell(|side| side.shared_bytes), note]
}

/// `2 changed, 1 identical`
pub fn statuses(all: impl Iterator<Item = DiffStatus> + Clone) -> String {
    let kinds = [
        (DiffStatus::Changed, "changed"),
        (DiffStatus::Added, "added"),
        (DiffStatus::Removed, "removed"),
        (DiffStatus::Invalid, "not comparable"),
        (DiffStatus::Equivalent, "with the same code"),
        (DiffStatus::Identical, "identical"),
    ];
    let count = |status| all.clone().filter(|own| *own == status).count();
    render::tally(kinds.map(|(status, label)| (count(status), label)))
}

fn tally(files: &[FileDiff]) -> String {
    let counts = statuses(files.iter().map(|file| file.status));
    let counts = format!("{}: {counts}", text::count(files.len(), "file"));
    if files.is_empty() {
        return "no PTX to compare".to_owned();
    }
    let same = [DiffStatus::Identical, DiffStatus::Equivalent];
    if files.iter().all(|file| same.contains(&file.status)) {
        return format!("no changes in {counts}");
    }
    let kernels =
        files.iter().flat_map(|file| &file.edits).filter(|edit| edit.kind == ItemKind::Kernel);
    let breaking = match files.iter().map(FileDiff::breaking_changes).sum() {
        0 => "no breaking change".to_owned(),
        some => text::count(some, "breaking change"),
    };
    format!("{counts}; {} with other code; {breaking}", text::count(kernels.count(), "kernel"))
}
