//! `ptxbuild verify`

use super::context::Context;
use super::rebuild::Compiling;
use super::render::{Report, row};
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
    let files: Vec<&Verification> = verdicts.iter().chain(&binaries).collect();
    if context.verbose {
        let rows = files.iter().map(|verdict| {
            let result = if verdict.reproduced { "reproduced" } else { "not reproduced" };
            row![verdict.path, verdict.nvcc, result]
        });
        report.table(&["file", "nvcc", "result"], rows);
    }
    report.field("kernels", &verdicts);
    report.field("binaries", &binaries);
    report.findings = files.iter().flat_map(|file| file.findings.clone()).chain(findings).collect();
    let reproduced = files.iter().filter(|file| file.reproduced).count();
    let files = text::count(files.len(), if binaries.is_empty() { "PTX file" } else { "file" });
    let result = if report.is_ok() { "ok" } else { "failed" };
    report.summary.push(format!("{result}: {reproduced} of {files} reproduced byte for byte"));
    Ok(report)
}
