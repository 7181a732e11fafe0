//! `ptxbuild check`

use std::path::PathBuf;

use serde_json::{Value, json};

use super::context::Context;
use super::render::Report;
use super::{moves, rebuilt};
use crate::commands::check::{self, CheckReport, CheckedModule};
use crate::cuda::{Driver, Isa};
use crate::diagnostic::Result;
use crate::util::text::{self, Invalid};

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// PTX files, or folders of them or of projects [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The newest ISA to allow, in place of the policy's; with paths, no project is needed
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| text.parse::<Isa>()?.as_ceiling())]
    max_ptx_version: Option<Isa>,
    /// The same, by the oldest driver to support
    #[arg(long, value_name = "DRIVER", conflicts_with = "max_ptx_version", value_parser = ceiling_of_driver)]
    min_driver: Option<Isa>,
}

impl CheckArgs {
    pub fn uses_project(&self) -> bool {
        self.paths.is_empty() || self.max_ptx_version.or(self.min_driver).is_none()
    }
}

pub fn ceiling_of_driver(text: &str) -> Result<Isa, Invalid> {
    text.parse::<Driver>()?.ceiling()
}

pub fn run(args: &CheckArgs, context: &Context) -> Result<Report> {
    let checked =
        check::run(context.environment, &args.paths, args.max_ptx_version.or(args.min_driver))?;
    Ok(report(checked, context))
}

fn report(checked: CheckReport, context: &Context) -> Report {
    let CheckReport { findings, modules, binaries, bindings, left_for_build } = checked;
    let mut report = Report { findings, ..Report::default() };
    if context.verbose {
        let rows = modules.iter().map(|CheckedModule { path, interface: module, .. }| {
            vec![
                path.clone(),
                module.version.to_string(),
                module.target.to_string(),
                module.entries.len().to_string(),
            ]
        });
        report.table(&["file", "ISA", "target", "entries"], rows.collect());
    }
    let described = modules.iter().map(|CheckedModule { path, interface: module, resources }| {
let resources = resources.iter().flat_map(|(gpu, entries)| entries.iter().map(move |(entry, usage)| {
    let mut described = moves::usage(*usage);
    (described["entry"], described["gpu"]) = (json!(entry), json!(gpu));
    described
}));
        let entries: Vec<&str> = module.entries.iter().map(|entry| &*entry.name).collect();
        json!({ "path": path, "version": module.version, "target": module.target, "entries": entries, "resources": resources.collect::<Value>() })
    });
    report.field("modules", described.collect::<Vec<_>>());

    let others = [(binaries, "binary"), (bindings, "bindings file")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let files = text::join(
        [(modules.len(), "PTX file")]
            .into_iter()
            .chain(others)
            .map(|(count, noun)| text::count(count, noun)),
        ", ",
    );
    report.summary.extend(rebuilt::left_for_build(left_for_build));
    let newest = modules.iter().map(|module| module.interface.version).max();
    report.summary.push(
        match (report.findings.iter().filter(|finding| finding.is_error()).count(), newest) {
            (0, None) => format!("ok: {files}"),
            (0, Some(isa)) => {
                let drivers = isa
                    .oldest_driver()
                    .map(|driver| format!(", which drivers from {driver} on load"));
                format!("ok: {files}, at most ISA {isa}{}", drivers.unwrap_or_default())
            }
            (errors, _) => format!("failed: {}", text::count(errors, "error")),
        },
    );
    report
}
