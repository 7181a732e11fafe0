//! The rules that any shipped PTX must meet, however it was built.

use std::fmt::Display;

use super::PtxFile;
use crate::cuda::{Isa, NvccVersion};
use crate::diagnostic::{Code, Finding};
use crate::graph::{Output, TypesWanted};
use crate::lock::{Inputs, Record};
use crate::ptx::{Refusal, ScanError};
use crate::types::Types;
use crate::util::text;

/// Faults of the file itself: bytes that do not load, text that is not PTX or that no driver takes,
/// an ISA too new.
pub fn file_findings(path: impl Display, file: &PtxFile, ceiling: Isa) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(fault) = file.unloadable {
        let finding =
            Finding::about(Code::UnloadableBytes, &path, fault.to_string()).on_line(fault.line());
        findings.push(finding.help(
            "rebuild it, or save it as plain ASCII; PowerShell's `>` and some editors do not",
        ));
    }
    match &file.interface {
        Ok(interface) if interface.version > ceiling => {
            findings.push(isa_too_new(&path, interface.version, ceiling, file.build))
        }
        Ok(_) => {}
        Err(fault) => {
            let help = match fault {
                ScanError::LfsPointer => "run `git lfs pull`; in CI, check out with LFS",
                _ => "build it again from its source",
            };
            findings.push(
                Finding::about(Code::InvalidPtx, &path, fault.to_string())
                    .on_line(fault.line())
                    .help(help),
            );
        }
    }
    if let Some(refusal) = file.refusal.as_ref().filter(|refusal| !refusal.is_for_ptxas()) {
        findings.push(refused(&path, refusal));
    }
    findings
}

/// For a file that ptxbuild did not compile.
pub fn what_ptxas_would_refuse(path: impl Display, file: &PtxFile) -> Option<Finding> {
    let refusal = file.refusal.as_ref().filter(|refusal| refusal.is_for_ptxas())?;
    Some(refused(path, refusal))
}

fn refused(path: impl Display, refusal: &Refusal) -> Finding {
    Finding::about(Code::InvalidPtx, path, refusal.to_string())
        .on_line(refusal.line())
        .detail("no driver loads it as it is")
        .help(refusal.help())
}

fn isa_too_new(path: impl Display, isa: Isa, ceiling: Isa, build: Option<NvccVersion>) -> Finding {
    let maker = build.map(|build| format!("built by CUDA {} (nvcc {build})", build.release));
    Finding::about(Code::IsaTooNew, path, format!("is PTX ISA {isa}; the policy allows {ceiling}"))
        .detail(text::join(maker.into_iter().chain([who_refuses(isa)]), "; "))
        .help(match ceiling.release() {
            Some(release) => format!("build it with CUDA {release} or older"),
            None => format!("build it with a toolkit that emits ISA {ceiling} or older"),
        })
}

pub fn who_refuses(isa: Isa) -> String {
    match isa.oldest_driver() {
        Some(driver) => format!("drivers before {driver} refuse it"),
        None => "the oldest driver that loads it is unknown".to_owned(),
    }
}

pub fn foreign_headers(output: &Output, inputs: &Inputs) -> Option<Finding> {
    inputs.has_foreign_headers.then(|| {
        let problem = "may depend on headers that the lock has no hash of, \
                       so `check` cannot vouch for it";
        let help = "reach them through a folder of `include`, and rebuild; \
                    until then each `rebuild` compiles it";
        Finding::about(Code::ForeignHeader, &output.path, problem).help(help).warning()
    })
}

/// The compile that tells an output's types has failed.
pub fn no_types(output: &Output) -> Finding {
    let about = |predicate| Finding::about(Code::NoTypes, &output.path, predicate);
    match output.types {
        TypesWanted::Needed => about("has no C++ types, and its bindings need them")
            .help("make it compile with -G, or leave it out of the `kernels` of [[bindings]]"),
        _ => about("has no C++ types, so only the sizes of its parameters are guarded")
            .help("make it compile with -G, or give it `types = false` in an [[override]]")
            .warning(),
    }
}

#[cfg(feature = "build")]
pub fn gaps(output: &Output, types: &Types) -> Option<Finding> {
    let name = |name| types.names.get(name).unwrap_or(name);
    let lines = types.gaps.iter().map(|(key, cause)| format!("{}: {cause}", name(key)));
    let predicate =
        "has C++ types that cannot be described, so a change within them may pass unseen";
    let finding = Finding::about(Code::NoTypes, &output.path, predicate).details(lines);
    let help = "its other types are guarded; change these, or check their callers yourself";
    (!types.gaps.is_empty()).then(|| finding.help(help).warning())
}

pub fn too_many_spills(output: &Output, record: &Record) -> Option<Finding> {
    let most = output.policy.max_spill_bytes?;
    let mut lines = Vec::new();
    for (gpu, entries) in record.resources.iter().filter(|(gpu, _)| output.resources.contains(gpu))
    {
        for (entry, usage) in entries.iter().filter(|(_, usage)| usage.spill_bytes > most) {
            let name =
                record.types.known().and_then(|types| types.names.get(entry)).unwrap_or(entry);
            lines.push(format!("{name} spills {} bytes on {gpu}", usage.spill_bytes));
        }
    }
    let problem = format!("spills more than the {most} bytes that `max-spill-bytes` allows");
    let help = "loosen its __launch_bounds__ or -maxrregcount, or give it a `max-spill-bytes` of its own in an [[override]]";
    (!lines.is_empty())
        .then(|| Finding::about(Code::Spills, &output.path, problem).details(lines).help(help))
}
