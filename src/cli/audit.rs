//! `ptxbuild audit`

use std::path::PathBuf;

use serde::Serialize;

use super::context::Context;
use super::render::{self, Report};
use crate::commands::audit::{self, AuditOptions, AuditReport, EmbeddedRow, ImageRow, VerdictRow};
use crate::config::root;
use crate::cuda::{Driver, Gpu};
use crate::diagnostic::{Code, Error, Result, usage_error};
use crate::graph::Project;
use crate::images::fit::Runs;
use crate::images::load::Load;
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct AuditArgs {
    /// PTX, cubins, fat binaries, objects, archives, libraries, executables, wheels or folders
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A GPU that the files must run on: sm_80, 8.0, A100, "RTX 4090". Repeat it, or list several
    /// with commas [default: `gpus` in the project's policy]
    #[arg(long, value_name = "GPU")]
    gpu: Vec<String>,
    /// The driver that they must run with: 580, 580.65.06, or a CUDA version such as 13.0
    #[arg(long)]
    driver: Option<Driver>,
    /// Fail where the driver would have to compile PTX
    #[arg(long)]
    require_native: bool,
    /// Only warn where some of a file runs, as in a library that picks kernels by GPU
    #[arg(long)]
    allow_partial: bool,
    /// Search every file for code held as data, even one with kernels in a device section
    #[arg(long)]
    embedded: bool,
    /// Also load the files with this machine's driver, and look up each kernel
    #[arg(long)]
    load: bool,
    /// List every image
    #[arg(long)]
    list: bool,
}

pub fn run(args: &AuditArgs, context: &Context) -> Result<Report> {
    let cwd = context.environment.cwd();
    let mut gpus = named_gpus(&args.gpu)?;
    if gpus.is_empty() && !args.load {
        let project = root::find(cwd).map(Project::load).transpose()?;
        gpus = project.map(|project| project.policy.gpus).unwrap_or_default();
        if gpus.is_empty() && args.require_native {
            let problem = "`--require-native` needs a GPU to require it of";
            return Err(Error::new(Code::Usage, problem, "name one, such as `--gpu sm_80`"));
        }
    }
    let options = AuditOptions {
        paths: args.paths.clone(),
        gpus,
        driver: args.driver,
        require_native: args.require_native,
        allow_partial: args.allow_partial,
        embedded: args.embedded,
        load: args.load,
        list: args.list,
        verbose: context.verbose,
    };
    Ok(report(audit::run(&options, cwd)?))
}

#[derive(Serialize)]
struct AuditJson<'a> {
    verdicts: &'a [&'a VerdictRow],
    embedded: Vec<&'a EmbeddedRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    images: Option<&'a [ImageRow]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loads: Option<&'a [Load]>,
}

pub fn report(mut audited: AuditReport) -> Report {
    let mut report =
        Report { findings: std::mem::take(&mut audited.findings), ..Report::default() };
    let verdicts: Vec<&VerdictRow> = audited.verdicts.iter().flatten().collect();
    report.set_json(AuditJson {
        verdicts: &verdicts,
        embedded: audited.embedded.iter().flatten().collect(),
        images: audited.images.as_deref(),
        loads: audited.loads.as_deref(),
    });
    report.summary.extend(audited.embedded.iter().filter_map(|rows| embedded_line(rows)));
    if let Some(images) = &audited.images {
        report.heading("Images");
        report.table(&["file", "unit", "image", "bytes"], images.iter().map(image_cells).collect());
        report.heading("Verdicts");
    }
    if audited.is_survey {
        survey(&mut report, &audited);
    } else {
        let rows = verdicts.iter().copied().map(verdict_cells).collect();
        report.table(&["file", "GPU", "runs", "oldest driver", "why"], rows);
        report.summary.push(tally(audited.verdicts.len(), &verdicts));
    }
    if let Some(loads) = &audited.loads {
        report.heading("On this machine");
        let rows = loads.iter().map(load_cells).collect();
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
    vec![image.path.clone(), unit, image.label.clone() + note, image.bytes.to_string()]
}

fn verdict_cells(verdict: &VerdictRow) -> Vec<String> {
    let driver = match verdict.oldest_driver {
        Some(branch) => format!("R{branch}"),
        None if verdict.runs == Runs::No => "-".to_owned(),
        None => "unknown".to_owned(),
    };
    let VerdictRow { path, gpu, runs, reason, .. } = verdict;
    vec![path.clone(), gpu.to_string(), runs.to_string(), driver, reason.clone()]
}

fn load_cells(load: &Load) -> Vec<String> {
    let answer = match &load.error {
        _ if load.loaded => format!("loads, with {}", text::count(load.entries, "entry")),
        Some(error) => error.clone(),
        None => "not tried".to_owned(),
    };
    let gpu = format!("{} ({})", load.device, load.gpu);
    vec![load.path.clone(), gpu, load.predicted.to_string(), answer]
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
    report.table(&header, audited.verdicts.iter().map(cells).collect());
    let hint = "Name a GPU with `--gpu` to have it checked, with the reason and the oldest driver.";
    report.summary.push(hint.to_owned());
}

fn tally(files: usize, verdicts: &[&VerdictRow]) -> String {
    let counts = [Runs::Native, Runs::Jit, Runs::Unknown, Runs::No]
        .map(|runs| (verdicts.iter().filter(|row| row.runs == runs).count(), runs));
    format!("{} audited: {}", text::count(files, "file"), render::tally(counts))
}

fn named_gpus(values: &[String]) -> Result<Vec<Gpu>> {
    let mut gpus = Vec::new();
    for value in values {
        gpus.extend(audit::gpus::parse_list(value).map_err(usage_error)?);
    }
    Ok(gpus)
}
