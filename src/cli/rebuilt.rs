//! The report of a rebuild, which `build` and `upgrade` give too.

use serde_json::{Value, json};

use super::moves;
use super::render::{self, Report};
use crate::commands::shared::rebuilt::RebuildReport;
use crate::commands::shared::summary::Summary;
use crate::exec::Provenance;
use crate::util::text;

pub fn report(rebuilt: &RebuildReport, verbose: bool) -> Report {
    let mut report = Report::default();
    let rows = files(rebuilt).filter(|file| !file.description.is_empty());
    let rows =
        rows.map(|file| vec![file.path.to_string(), file.description.clone(), why(file, verbose)]);
    let removed = rebuilt.removed.iter().map(|path| vec![path.to_string(), "removed".to_owned()]);
    report.long_table(&[], removed.chain(rows).collect());
    moves::describe(&mut report, "Registers and memory", &rebuilt.moves);
    conclude(&mut report, rebuilt);
    report
}

fn files(rebuilt: &RebuildReport) -> impl Iterator<Item = &Summary> {
    rebuilt.kernels.iter().chain(&rebuilt.binaries).chain(&rebuilt.bindings)
}

/// Adds what was accepted, the findings, the JSON fields and the closing line.
pub fn conclude(report: &mut Report, rebuilt: &RebuildReport) {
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
            vec![change.code().to_owned(), change.path().unwrap_or_default().to_owned(), what]
        });
        report.long_table(&["change", "file", "what"], rows.collect());
    }

    let described = |files: &[Summary]| -> Value {
        let described = files.iter().map(|file| {
            let written = file.differs && rebuilt.committed;
            json!({ "name": file.name, "path": file.path, "status": file.provenance, "written": written, "reasons": file.reasons })
        });
        described.collect()
    };
    report.field("kernels", described(&rebuilt.kernels));
    report
        .field("removed", rebuilt.removed.iter().filter(|_| rebuilt.committed).collect::<Vec<_>>());
    report.field("binaries", described(&rebuilt.binaries));
    let bindings = rebuilt
        .bindings
        .iter()
        .map(|file| json!({ "path": file.path, "written": file.differs && rebuilt.committed }));
    report.field("bindings", bindings.collect::<Value>());
    let accepted = rebuilt.accepted.iter().map(|change| json!({ "code": change.code(), "path": change.path(), "message": change.message() }));
    report.field("accepted", accepted.collect::<Value>());

    report.findings.extend(rebuilt.findings.iter().cloned());
    if rebuilt.migrated {
        report.summary.push("kernels.lock has a newer format now: everyone who works on it needs this ptxbuild, or a later one".to_owned());
    }
    report.summary.extend(left_for_build(rebuilt.left_for_build));
    report.summary.push(tally(rebuilt, report.is_ok()));
}

pub fn left_for_build(sources: usize) -> Option<String> {
    (sources > 0).then(|| {
        format!(
            "left for `ptxbuild build`: {} whose output starts with {{out}}, and any lookups",
            text::count(sources, "source")
        )
    })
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
    let differing = |files: &[Summary]| files.iter().filter(|file| file.differs).count();
    let others =
        [(differing(&rebuilt.binaries), "binary"), (differing(&rebuilt.bindings), "bindings file")];
    let others = others
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| text::count(count, noun));
    let effect = match (passed, rebuilt.committed) {
        (false, _) => "nothing was written".to_owned(),
        (true, false) => format!(
            "a dry run: {} would be written",
            text::count(files(rebuilt).filter(|file| file.differs).count(), "output")
        ),
        (true, true) => format!(
            "{} written",
            text::join(
                [text::count(differing(&rebuilt.kernels), "PTX file")].into_iter().chain(others),
                ", "
            )
        ),
    };
    if counts.is_empty() { effect } else { format!("{counts}; {effect}") }
}
