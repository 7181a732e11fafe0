//! `ptxbuild verify`

use serde::Serialize;

use super::context::Context;
use super::rebuild::Compiling;
use super::render::Report;
use crate::commands::shared::rebuilt::RebuildOptions;
use crate::commands::verify::{self, Verification, VerifyReport};
use crate::config::{RelPath, root};
use crate::cuda::NvccVersion;
use crate::diagnostic::Result;
use crate::exec::Provenance;
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct VerifyArgs {
    /// Verify only these kernels (names or globs)
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    #[command(flatten)]
    compiling: Compiling,
}

#[derive(Serialize)]
struct VerifyJson<'a> {
    kernels: Vec<FileJson<'a>>,
    binaries: Vec<FileJson<'a>>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    name: &'a str,
    path: &'a RelPath,
    status: Provenance,
    written: bool,
    nvcc: NvccVersion,
    reproduced: bool,
    differing_entries: &'a [String],
}

fn file_json(file: &Verification) -> FileJson<'_> {
    FileJson {
        name: &file.name,
        path: &file.path,
        status: file.provenance,
        written: false,
        nvcc: file.build,
        reproduced: file.is_reproduced,
        differing_entries: &file.differing_entries,
    }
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
            let result = if verdict.is_reproduced { "reproduced" } else { "not reproduced" };
            vec![verdict.path.to_string(), verdict.build.to_string(), result.to_owned()]
        });
        report.table(&["file", "nvcc", "result"], rows.collect());
    }
    report.set_json(VerifyJson {
        kernels: verdicts.iter().map(file_json).collect(),
        binaries: binaries.iter().map(file_json).collect(),
    });
    report.findings = files.iter().flat_map(|file| file.findings.clone()).chain(findings).collect();
    let reproduced = files.iter().filter(|file| file.is_reproduced).count();
    let files = text::count(files.len(), if binaries.is_empty() { "PTX file" } else { "file" });
    let result = if report.is_ok() { "ok" } else { "failed" };
    report.summary.push(format!("{result}: {reproduced} of {files} reproduced byte for byte"));
    Ok(report)
}
