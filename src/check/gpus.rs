//! Whether each kernel runs on every GPU that its policy names.

use std::collections::{BTreeMap, BTreeSet};

use super::file::PtxFile;
use super::status::Status;
use crate::config::RelPath;
use crate::cuda::{Arch, Gpu, compat};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Artifact, Binary, Output, Project};
use crate::util::text;

/// `read` gives the PTX at a path.
pub fn findings(
    project: &Project,
    statuses: &[Status],
    read: impl Fn(&RelPath) -> Result<Option<Vec<u8>>>,
) -> Result<Vec<Finding>> {
    let (mut coverage, mut findings) = (Vec::new(), Vec::new());
    for Status { artifact, file, .. } in statuses {
        let (kernel, path) = (artifact.kernel(), artifact.path());
        let (target, policy, refusal) =
            match (artifact, file.as_ref().and_then(|it| it.ptx.as_ref())) {
                (Artifact::Ptx(output), _) => {
                    let may_call_out =
                        output.assemble && output.is_relocatable() && !output.is_linked;
                    let ptx = if may_call_out && !output.policy.gpus.is_empty() {
                        read(path)?
                    } else {
                        None
                    };
                    (output.arch, &output.policy, ptx.and_then(|ptx| PtxFile::of(&ptx).refusal))
                }
                (
                    Artifact::Frozen(output),
                    Some(PtxFile { interface: Ok(interface), refusal, .. }),
                ) => {
                    (interface.target, &output.policy, refusal.clone().filter(|_| output.assemble))
                }
                _ => continue,
            };
        let source = if project.has_chosen(kernel) { None } else { artifact.source() };
        coverage.push(Coverage { kernel, source, path, target, gpus: &policy.gpus });
        if let Some(refusal) = refusal.filter(|it| it.needs_link() && !policy.gpus.is_empty()) {
            let predicate =
                "runs on none of its `gpus`, and nor does machine code that is made from it";
            let help = "link it to what it lacks, in a [[binary]] with `link = true`; or if the host links it, give it `gpus = []` in an [[override]]";
            findings.push(
                Finding::about(Code::NoImage, path, predicate)
                    .detail(format!("it {refusal}"))
                    .help(help),
            );
        }
    }
    Ok([findings, unserved_by_ptx(coverage.into_iter()), unserved_by_binaries(project)].concat())
}

/// One output, as far as `gpus` is concerned.
struct Coverage<'a> {
    kernel: &'a str,
    /// `None` if it counts for every kernel of its name.
    source: Option<&'a RelPath>,
    path: &'a RelPath,
    target: Arch,
    gpus: &'a [Gpu],
}

/// Kernels with no output for one of their `gpus`. Namesakes in different folders are different kernels.
fn unserved_by_ptx<'a>(outputs: impl Iterator<Item = Coverage<'a>>) -> Vec<Finding> {
    let mut kernels: BTreeMap<&str, Vec<Coverage>> = BTreeMap::new();
    for output in outputs {
        kernels.entry(output.kernel).or_default().push(output);
    }
    let mut findings = Vec::new();
    for namesakes in kernels.values().filter(|all| all.iter().any(|output| !output.gpus.is_empty()))
    {
        let mut folders: BTreeMap<Option<RelPath>, Vec<&Coverage>> = BTreeMap::new();
        for output in namesakes {
            folders.entry(output.source.map(RelPath::parent)).or_default().push(output);
        }

        let sourceless =
            if folders.len() > 1 { folders.remove(&None).unwrap_or_default() } else { Vec::new() };
        for mut outputs in folders.into_values() {
            outputs.extend(&sourceless);
            findings.extend(unserved(&outputs));
        }
    }
    findings
}

fn unserved(outputs: &[&Coverage]) -> Option<Finding> {
    let wanted: BTreeSet<Gpu> = outputs.iter().flat_map(|output| output.gpus).copied().collect();
    let is_served = |gpu: Gpu| outputs.iter().any(|output| compat::ptx_runs_on(output.target, gpu));
    let unserved = text::join(wanted.into_iter().filter(|gpu| !is_served(*gpu)), ", ");
    if unserved.is_empty() {
        return None;
    }
    let first = outputs.first()?;
    let targets = text::join(outputs.iter().map(|output| output.target), ", ");
    Some(
        Finding::about(
            Code::NoImage,
            first.path,
            format!("does not run on {unserved}, which `gpus` requires"),
        )
        .detail(format!("`{}` is built for {targets}", first.kernel))
        .help("lower its `arch`, add a second one, or give it its own `gpus` in an [[override]]"),
    )
}

/// Binaries are loaded in place of the PTX, so one of each kernel's should run wherever `gpus` says.
fn unserved_by_binaries(project: &Project) -> Vec<Finding> {
    let mut kernels: BTreeMap<_, (&Output, Vec<&Binary>)> = BTreeMap::new();
    for binary in project.binaries() {
        for output @ Output { name, source, .. } in binary.members().chain([binary.first()]) {
            let source = (!project.has_chosen(name)).then_some(source);
            let (_, binaries) = kernels.entry((name, source)).or_insert((output, Vec::new()));
            binaries.extend((binaries.last() != Some(&binary)).then_some(binary));
        }
    }
    let finding = |(output, binaries): (&Output, Vec<&Binary>)| {
        let gpus = &output.policy.gpus;
        let is_served = |gpu: &Gpu| binaries.iter().any(|binary| binary.loaded_on(*gpu).is_some());
        let unserved = text::join(gpus.iter().filter(|gpu| !is_served(gpu)), ", ");
        if unserved.is_empty() {
            return None;
        }
        let (first, predicate) =
            (binaries[0], format!("does not run on {unserved}, which `gpus` names"));
        let others = format!("nor does any other binary of `{}`", output.name);
        let finding = Finding::about(Code::NoImage, &first.path, predicate);
        let finding = finding.details((binaries.len() > 1).then_some(others));
        let help = "add to the `arch` of its [[binary]]";
        Some(match (output.is_linked, output.path.is_unkept()) {
            (true, _) => finding.help(help),
            (_, true) => finding.help(format!("{help}, or let a fat binary hold the PTX")),
            _ => finding
                .help(format!(
                    "{help}, or let a fat binary hold the PTX; until then, load the PTX there"
                ))
                .warning(),
        })
    };
    let mut findings = Vec::from_iter(kernels.into_values().filter_map(finding));
    // The kernels of one link all say the same.
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    findings.dedup_by(|a, b| a.headline() == b.headline());
    findings
}
