//! `ptxbuild audit`

use super::context::Context;
use super::render::{self, Report, row};
use crate::commands::audit::{self, AuditOptions, AuditReport, EmbeddedRow, ImageRow, VerdictRow};
use crate::cuda::Gpu;
use crate::diagnostic::Result;
use crate::images::fit::Runs;
use crate::images::load::Load;
use crate::util::text;

pub fn run(options: &AuditOptions, context: &Context) -> Result<Report> {
    Ok(report(audit::run(options, context.environment.cwd(), context.verbose)?))
}

pub fn report(mut audited: AuditReport) -> Report {
    let mut report = Report::of(std::mem::take(&mut audited.findings));
    let verdicts: Vec<&VerdictRow> = audited.verdicts.iter().flatten().collect();
    report.field("verdicts", &verdicts);
    report.field("embedded", Vec::from_iter(audited.embedded.iter().flatten()));

    report.summary.extend(audited.embedded.iter().filter_map(|rows| embedded_line(rows)));
    if let Some(images) = &audited.images {
        report.field("images", images);
        report.heading("Images");
        report.table(&["file", "unit", "image", "bytes"], images.iter().map(image_cells));
        report.heading("Verdicts");
    }
    if audited.is_survey {
        survey(&mut report, &audited);
    } else {
        let rows = verdicts.iter().copied().map(verdict_cells);
        report.table(&["file", "GPU", "runs", "oldest driver", "why"], rows);
        report.summary.push(tally(audited.verdicts.len(), &verdicts));
    }
    if let Some(loads) = &audited.loads {
        report.field("loads", loads);
        report.heading("On this machine");
        let rows = loads.iter().map(load_cells);
        report.table(&["file", "GPU", "predicted", "the driver says"], rows);
    }
    report
}

/// What one file holds as data.
fn embedded_line(rows: &[EmbeddedRow]) -> Option<String> {
    let EmbeddedRow { path, member, offset } = rows.first()?;
    let modules = text::count(rows.len(), "module");
    let first = if rows.len() > 1 { "the first " } else { "" };
    let member = member.as_ref().map(|member| format!(" of {member}")).unwrap_or_default();
    Some(format!("{path} holds {modules} as data, {first}at byte {offset}{member}"))
}

fn image_cells(image: &ImageRow) -> Vec<String> {
    let note = if image.relocatable { ", relocatable" } else { "" };
    let unit = image.unit.clone().unwrap_or_default();
    row![image.path, unit, image.label.clone() + note, image.bytes]
}

fn verdict_cells(verdict: &VerdictRow) -> Vec<String> {
    let driver = match verdict.oldest_driver {
        Some(branch) => format!("R{branch}"),
        None if verdict.runs == Runs::No => "-".to_owned(),
        None => "unknown".to_owned(),
    };
    row![verdict.path, verdict.gpu, verdict.runs, driver, verdict.reason]
}

fn load_cells(load: &Load) -> Vec<String> {
    let answer = match &load.error {
        _ if load.loaded => format!("loads, with {}", text::count(load.entries, "entry")),
        Some(error) => error.clone(),
        None => "not tried".to_owned(),
    };
    row![load.path, format!("{} ({})", load.device, load.gpu), load.predicted, answer]
}

/// A row for each file, and a column for each generation.
fn survey(report: &mut Report, audited: &AuditReport) {
    let gpus: Vec<String> = audited.gpus.iter().map(Gpu::to_string).collect();
    let header: Vec<&str> = ["file"].into_iter().chain(gpus.iter().map(String::as_str)).collect();
    let cell =
        |row: &VerdictRow| if row.partial { "partly".to_owned() } else { row.runs.to_string() };
    let cells = |rows: &Vec<VerdictRow>| {
        let path = rows.first().map(|row| row.path.clone());
        path.into_iter().chain(rows.iter().map(cell)).collect()
    };
    report.table(&header, audited.verdicts.iter().map(cells));
    let hint = "Name a GPU with `--gpu` to have it checked, with the reason and the oldest driver.";
    report.summary.push(hint.to_owned());
}

fn tally(files: usize, verdicts: &[&VerdictRow]) -> String {
    let counts = [Runs::Native, Runs::Jit, Runs::Unknown, Runs::No]
        .map(|runs| (verdicts.iter().filter(|row| row.runs == runs).count(), runs));
    format!("{} audited: {}", text::count(files, "file"), render::tally(counts))
}
