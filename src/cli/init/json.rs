//! What `init` found and wrote, for programs.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::summary;
use crate::cli::render::Report;
use crate::commands::init::account::{Item, Sort};
use crate::commands::init::{self, Adopted, Foreign, InitOptions, InitReport, Proof, pins};
use crate::config::{Include, RelPath, Standard};
use crate::cuda::{Arch, Compiler, Gpu, Isa, NvccVersion};

pub fn describe(report: &mut Report, adoption: &InitReport, options: &InitOptions) {
    let proposal = &adoption.proposal;
    let pin = proposal.main.pin.to_string();
    let cuda = if options.takes_any_toolkit(proposal) { init::ANY_TOOLKIT } else { &pin };
    let ceiling = options.has_ceiling().then_some(proposal.ceiling);
    let written = if options.dry_run { &[] } else { &adoption.written[..] };
    let variables = adoption.variables.iter();
    let variables = variables.map(|(name, folder)| (name.as_str(), folder.to_string_lossy()));
    report.field("files", Vec::from_iter(adoption.files.iter().map(file)));
    report.field("cuda", cuda);
    report.field("compiler", proposal.compiler);
    report.field("max_ptx_version", ceiling);
    report.field("min_driver", ceiling.and_then(Isa::oldest_driver).map(|driver| driver.branch));
    let account = || adoption.account.iter();
    let left_out = account().filter(|item| item.sort == Sort::Source && item.omission.is_some());
    report.field("left_out", Vec::from_iter(left_out.map(|item| &item.path)));
    report.field("account", Vec::from_iter(account().map(item)));
    report.field("sourceless", Vec::from_iter(adoption.foreign.iter().map(sourceless)));
    let steps =
        adoption.overwriters.iter().map(|(path, line)| json!({ "path": path, "line": line }));
    report.field("overwriters", Vec::from_iter(steps));
    report.field("variables", Value::from_iter(variables));
    report.field("next", summary::next_commands(adoption, options));
    report.field("compiles", adoption.compiles);
    report.field("written", Vec::from_iter(written.iter().map(|(path, _)| path)));
}

fn item(Item { path, sort, omission }: &Item) -> Value {
    let (reason, remedy) = omission.as_ref().map(|it| (&it.reason, &it.remedy)).unzip();
    json!({ "path": path, "kind": sort, "adopted": reason.is_none(), "reason": reason, "remedy": remedy })
}

fn sourceless(file: &Foreign) -> Value {
    json!({ "path": file.path, "inputs": file.inputs, "reason": file.reason() })
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a RelPath,
    source: &'a RelPath,
    status: Proof,
    compiler: Compiler,
    nvcc: Option<NvccVersion>,
    version: Option<Isa>,
    target: Arch,
    images: Option<String>,
    std: Standard,
    flags: Vec<&'a str>,
    include: Vec<&'a str>,
    differing_entries: &'a [String],
    frozen: bool,
    reason: Option<String>,
    confirmed: bool,
    moved_from: Option<Arch>,
    lost_gpus: BTreeSet<Gpu>,
}

fn file(file: &Adopted) -> FileJson<'_> {
    FileJson {
        path: &file.path,
        source: &file.source,
        status: file.proof,
        compiler: file.compiler,
        nvcc: file.build,
        version: file.isa,
        target: file.arch,
        images: file.targets.as_ref().map(ToString::to_string),
        std: file.settings.std,
        flags: file.settings.all_flags(),
        include: file.settings.include.iter().map(Include::as_str).collect(),
        differing_entries: &file.differing_entries,
        frozen: file.frozen.is_some(),
        reason: file.frozen.as_ref().map(|obstacle| obstacle.reason()),
        confirmed: file.is_confirmed,
        moved_from: file.moved_from,
        lost_gpus: file.moved_from.map(|old| pins::lost_gpus(old, file.arch)).unwrap_or_default(),
    }
}
