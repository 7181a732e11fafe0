//! What `init` found and wrote, for programs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::summary;
use crate::commands::init::{self, Adopted, InitOptions, InitReport, Proof, losses};
use crate::config::{Include, RelPath, Standard};
use crate::cuda::{Arch, Gpu, Isa, NvccVersion};

#[derive(Serialize)]
pub struct InitJson<'a> {
    files: Vec<FileJson<'a>>,
    cuda: String,
    max_ptx_version: Option<Isa>,
    min_driver: Option<u16>,
    left_out: &'a [RelPath],
    #[serde(serialize_with = "as_object")]
    variables: &'a [(String, PathBuf)],
    next: Vec<String>,
    compiles: usize,
    written: Vec<&'a RelPath>,
}

fn as_object<S: Serializer>(variables: &[(String, PathBuf)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(variables.iter().map(|(name, folder)| (name, folder.to_string_lossy())))
}

pub fn describe<'a>(adoption: &'a InitReport, options: &InitOptions) -> InitJson<'a> {
    let proposal = &adoption.proposal;
    let pin = proposal.main.pin.to_string();
    let ceiling = options.has_ceiling().then_some(proposal.ceiling);
    let written = if options.dry_run { &[] } else { &adoption.written[..] };
    InitJson {
        files: adoption.files.iter().map(file).collect(),
        cuda: if options.takes_any_toolkit(proposal) { init::ANY_TOOLKIT.to_owned() } else { pin },
        max_ptx_version: ceiling,
        min_driver: ceiling.and_then(Isa::oldest_driver).map(|driver| driver.branch),
        left_out: &adoption.unbuilt,
        variables: &adoption.variables,
        next: summary::next_commands(adoption, options),
        compiles: adoption.compiles,
        written: written.iter().map(|(path, _)| path).collect(),
    }
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a RelPath,
    source: &'a RelPath,
    status: Proof,
    nvcc: Option<NvccVersion>,
    version: Option<Isa>,
    target: Arch,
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
        nvcc: file.build,
        version: file.isa,
        target: file.arch,
        std: file.settings.std,
        flags: file.settings.all_flags(),
        include: file.settings.include.iter().map(Include::as_str).collect(),
        differing_entries: &file.differing_entries,
        frozen: file.frozen.is_some(),
        reason: file.frozen.as_ref().map(|obstacle| obstacle.reason()),
        confirmed: file.is_confirmed,
        moved_from: file.moved_from,
        lost_gpus: file
            .moved_from
            .map_or_else(BTreeSet::new, |old| losses::lost_gpus(old, file.arch)),
    }
}
