//! The report of a rebuild, which `build` and `upgrade` give too.

use serde::Serialize;

use super::moves;
use super::render::{self, Report, row};
use crate::commands::shared::rebuilt::RebuildReport;
use crate::commands::shared::summary::Summary;
use crate::config::RelPath;
use crate::diagnostic::Finding;
use crate::exec::Provenance;
use crate::util::text;

#[derive(Serialize)]
struct FileJson<'a> {
    name: &'a str,
    path: &'a RelPath,
    status: Provenance,
    written: bool,
    reasons: &'a [String],
}

#[derive(Serialize)]
struct BindingsJson<'a> {
    path: &'a RelPath,
    written: bool,
}

#[derive(Serialize)]
struct AcceptedJson<'a> {
    code: &'a str,
    path: Option<&'a str>,
    message: String,
}

pub fn report(rebuilt: &RebuildReport, verbose: bool) -> Report {
    let mut report = Report::default();
    let files = rebuilt.kernels.iter().chain(&rebuilt.binaries).chain(&rebuilt.bindings);
    let mut rows = Vec::from_iter(files.filter(|file| !file.description.is_empty()));
    // Files first, since a long table is cut.
    rows.sort_by_key(|file| file.path.is_unkept());
    let rows = rows.into_iter().map(|file| row![file.path, file.description, why(file, verbose)]);
    let removed = rebuilt.removed.iter().map(|(path, is_kept)| {
        row![path, if *is_kept { "record removed; the file is kept" } else { "removed" }]
    });
    report.long_table(&[], removed.chain(rows));
    moves::describe(&mut report, "Registers and memory", rebuilt.moves.clone());
    conclude(&mut report, rebuilt);
    report
}

/// Adds what was accepted, the findings, the closing line and the files' JSON.
pub fn conclude<'a>(report: &mut Report, rebuilt: &'a RebuildReport) {
    if !rebuilt.accepted.is_empty() {
        report.heading(if rebuilt.committed { "Accepted" } else { "Accepted, but not written" });
        let rows = rebuilt.accepted.iter().map(|change| {
            let what = if change.details.is_empty() {
                // `would change its target from sm_75 to sm_86` is a fact by now.
                let predicate = change.predicate().unwrap_or_default();
                predicate.strip_prefix("would change ").unwrap_or(predicate).to_owned()
            } else {
                change.details.join("; ")
            };
            row![change.code(), change.path().unwrap_or_default(), what]
        });
        report.long_table(&["change", "file", "what"], rows);
    }

    report.findings.extend(rebuilt.findings.iter().cloned());
    if rebuilt.migrated {
        let note = "kernels.lock has a newer format now: \
                    everyone who works on it needs this ptxbuild, or a later one";
        report.summary.push(note.to_owned());
    }
    report.summary.extend(left_for_build(rebuilt.left_for_build));
    report.summary.push(tally(rebuilt, report.is_ok()));

    let written = |file: &Summary| file.differs && rebuilt.committed && !file.path.is_unkept();
    let file_json = |file: &'a Summary| {
        let Summary { name, path, provenance, reasons, .. } = file;
        FileJson { name, path, status: *provenance, written: written(file), reasons }
    };
    let bindings_json =
        |file: &'a Summary| BindingsJson { path: &file.path, written: written(file) };
    let accepted_json =
        |it: &'a Finding| AcceptedJson { code: it.code(), path: it.path(), message: it.message() };
    report.field("kernels", Vec::from_iter(rebuilt.kernels.iter().map(file_json)));
    let removed = rebuilt.removed.iter().filter(|_| rebuilt.committed);
    report.field("removed", Vec::from_iter(removed.map(|(path, _)| path)));
    report.field("binaries", Vec::from_iter(rebuilt.binaries.iter().map(file_json)));
    report.field("bindings", Vec::from_iter(rebuilt.bindings.iter().map(bindings_json)));
    report.field("accepted", Vec::from_iter(rebuilt.accepted.iter().map(accepted_json)));
}

/// Counts files by kind, as in `2 PTX files, 1 binary`.
pub fn count_files(ptx: usize, binaries: usize, bindings: usize) -> String {
    let mut counts = vec![text::count(ptx, "PTX file")];
    counts.extend((binaries > 0).then(|| text::count(binaries, "binary")));
    counts.extend((bindings > 0).then(|| text::count(bindings, "bindings file")));
    counts.join(", ")
}

pub fn left_for_build(sources: usize) -> Option<String> {
    let counted = text::count(sources, "source");
    let which = "whose output starts with {out}, and any lookups";
    (sources > 0).then(|| format!("left for `ptxbuild build`: {counted} {which}"))
}

fn why(file: &Summary, verbose: bool) -> String {
    match &file.reasons[..] {
        [] => String::new(),
        [first, _, ..] if !verbose => format!("({first}, and {} more)", file.reasons.len() - 1),
        all => format!("({})", all.join("; ")),
    }
}

fn tally(rebuilt: &RebuildReport, passed: bool) -> String {
    let kinds = [
        (Provenance::Compiled, "compiled"),
        (Provenance::Cached, "cached"),
        (Provenance::Fresh, "fresh"),
        (Provenance::Frozen, "frozen"),
        (Provenance::Failed, "failed"),
    ];
    let counts = render::tally(kinds.map(|(kind, label)| {
        (rebuilt.kernels.iter().filter(|kernel| kernel.provenance == kind).count(), label)
    }));
    let [ptx, binaries, bindings] = [&rebuilt.kernels, &rebuilt.binaries, &rebuilt.bindings]
        .map(|files| files.iter().filter(|file| file.differs && !file.path.is_unkept()).count());
    let effect = if !passed {
        "nothing was written".to_owned()
    } else if rebuilt.committed {
        format!("{} written", count_files(ptx, binaries, bindings))
    } else {
        format!("a dry run: {} would be written", text::count(ptx + binaries + bindings, "output"))
    };
    if counts.is_empty() { effect } else { format!("{counts}; {effect}") }
}
