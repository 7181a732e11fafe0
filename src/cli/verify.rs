//! `ptxbuild verify`

use serde_json::json;

use super::context::Context;
use super::rebuild::Compiling;
use super::render::Report;
use crate::commands::shared::rebuilt::RebuildOptions;
use crate::commands::verify::{self, Verification, VerifyReport};
use crate::config::root;
use crate::diagnostic::Result;
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct VerifyArgs {
    /// Verify only these kernels (names or globs)
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    #[command(flatten)]
    compiling: Compiling,
}

pub fn run(args: &VerifyArgs, context: &Context) -> Result<Report> {
    let options = RebuildOptions { kernels: args.kernels.clone(), ..args.compiling.options() };
    let root = root::require(context.environment.cwd())?;
    let VerifyReport { verdicts, binaries, findings } =
        verify::run(&context.machine(), root, &options)?;

    let mut report = Report::default();
    if context.verbose {
        let rows = verdicts.iter().chain(&binaries).map(|verdict| {
            let result = if verdict.is_reproduced { "reproduced" } else { "not reproduced" };
            vec![verdict.path.to_string(), verdict.build.to_string(), result.to_owned()]
        });
        report.table(&["file", "nvcc", "result"], rows.collect());
    }
    let described = |verdict: &Verification| {
        json!({
            "name": verdict.name,
            "path": verdict.path,
            "status": verdict.provenance,
            "written": false,
            "nvcc": verdict.build,
            "reproduced": verdict.is_reproduced,
            "differing_entries": verdict.differing_entries})
    };
    report.field("kernels", verdicts.iter().map(described).collect::<Vec<_>>());
    report.field("binaries", binaries.iter().map(described).collect::<Vec<_>>());
    let reproduced =
        verdicts.iter().chain(&binaries).filter(|verdict| verdict.is_reproduced).count();
    let files = text::count(
        verdicts.len() + binaries.len(),
        if binaries.is_empty() { "PTX file" } else { "file" },
    );
    report.findings = verdicts
        .into_iter()
        .chain(binaries)
        .flat_map(|verdict| verdict.findings)
        .chain(findings)
        .collect();
    let result = if report.is_ok() { "ok" } else { "failed" };
    report.summary.push(format!("{result}: {reproduced} of {files} reproduced byte for byte"));
    Ok(report)
}
