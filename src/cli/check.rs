//! `ptxbuild check`

use std::path::PathBuf;

use serde::Serialize;

use super::context::Context;
use super::moves::UsageJson;
use super::rebuilt;
use super::render::{Report, row};
use crate::commands::check::{self, CheckReport, CheckedModule, Trust};
use crate::config::RelPath;
use crate::cuda::{Arch, Driver, Isa};
use crate::diagnostic::Result;
use crate::lock::Usage;
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// PTX files, or folders of them or of projects [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The newest ISA to allow, in place of the policy's; with paths, no project is needed
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| text.parse::<Isa>()?.as_ceiling())]
    max_ptx_version: Option<Isa>,
    /// The same, by the oldest driver to support
    #[arg(long, value_name = "DRIVER", conflicts_with = "max_ptx_version", value_parser = |text: &str| text.parse::<Driver>()?.ceiling())]
    min_driver: Option<Isa>,
}

impl CheckArgs {
    pub fn uses_project(&self) -> bool {
        self.paths.is_empty() || self.max_ptx_version.or(self.min_driver).is_none()
    }
}

#[derive(Serialize)]
struct ModuleJson<'a> {
    path: &'a str,
    version: Isa,
    target: Arch,
    entries: Vec<&'a str>,
    resources: Vec<ResourcesJson<'a>>,
}

#[derive(Serialize)]
struct ResourcesJson<'a> {
    #[serde(flatten, with = "UsageJson")]
    usage: Usage,
    entry: &'a str,
    gpu: Arch,
}

#[derive(Serialize)]
struct TrustJson {
    kind: String,
    count: usize,
    description: String,
}

fn module_json(CheckedModule { path, interface, resources, .. }: &CheckedModule) -> ModuleJson<'_> {
    let resources = resources.iter().flat_map(|(&gpu, entries)| {
        entries.iter().map(move |(entry, &usage)| ResourcesJson { usage, entry, gpu })
    });
    let entries = interface.entries.iter().map(|entry| &*entry.name).collect();
    let (version, target) = (interface.version, interface.target);
    ModuleJson { path, version, target, entries, resources: resources.collect() }
}

pub fn run(args: &CheckArgs, context: &Context) -> Result<Report> {
    let checked =
        check::run(context.environment, &args.paths, args.max_ptx_version.or(args.min_driver))?;
    let trust_json = |(kind, count): (&Trust, usize)| TrustJson {
        kind: kind.to_string(),
        count,
        description: kind.describe(count),
    };
    let trusted: Vec<TrustJson> = checked.trusted().into_iter().map(trust_json).collect();
    let CheckReport { findings, modules, binaries, bindings, left_for_build, .. } = checked;
    let modules: Vec<ModuleJson> = modules.iter().map(module_json).collect();
    let mut report = Report::of(findings);
    if context.verbose {
        let rows = modules.iter().map(|it| row![it.path, it.version, it.target, it.entries.len()]);
        report.table(&["file", "ISA", "target", "entries"], rows);
    }

    let kept = modules.iter().filter(|it| !RelPath::root().join(it.path).is_unkept());
    let files = rebuilt::count_files(kept.count(), binaries, bindings);
    let errors = report.findings.iter().filter(|finding| finding.is_error()).count();
    report.summary.extend(rebuilt::left_for_build(left_for_build));
    let isa = modules.iter().map(|module| module.version).max();
    let mut last_line = match (isa, isa.and_then(Isa::oldest_driver)) {
        _ if errors > 0 => format!("failed: {}", text::count(errors, "error")),
        (None, _) => format!("ok: {files}"),
        (Some(isa), None) => format!("ok: {files}, at most ISA {isa}"),
        (Some(isa), Some(driver)) => {
            format!("ok: {files}, at most ISA {isa}, which drivers from {driver} on load")
        }
    };
    if !trusted.is_empty() {
        last_line +=
            &format!("; on trust: {}", text::join(trusted.iter().map(|it| &it.description), ", "));
    }
    report.summary.push(last_line);
    report.field("modules", modules);
    report.field("trusted", trusted);
    Ok(report)
}
