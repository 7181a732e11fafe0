//! ptxas, run as nvcc would run it.

mod usage;

use std::fs;

use super::product::{Attempt, Input, OUTPUT_FILE, Product, Stop};
use super::run::{PRODUCT_FILE, Run};
use crate::config::RelPath;
use crate::cuda::{Arch, Suffix};
use crate::diagnostic::{Code, Finding, IoContext};
use crate::graph::Output;
use crate::system::process::Finished;
use crate::util::text;
pub(super) use usage::number_before;

/// `path` is the file that needs `output`'s code for `arch`.
pub fn does_not_assemble(output: &Output, path: &RelPath, arch: Arch) -> Finding {
    let finding = |problem: String| Finding::about(Code::AssembleFailed, path, problem);
    if arch == output.arch && *path == output.path {
        let help = "fix the source, or raise its `arch` in an [[override]]; `assemble = false` is for PTX that ptxas cannot judge";
        finding(format!("does not assemble for {arch}, so no driver would load it")).help(help)
    } else {
        finding(format!("does not assemble for {arch}"))
            .help("fix the source or its flags, or leave that architecture out for this kernel")
    }
}

/// Whether a driver would load `ptx`. `nvcc -ptx` accepts inline assembly that the target lacks: only ptxas notices.
pub(super) fn verdict(run: &Run, ptx: &Input, idle_cores: usize) -> Attempt<Product> {
    let Output { arch, flags, .. } = run.output;
    // Such an option may turn what only optimisation finds, a spill say, into an error.
    if flags.iter().any(|flag| flag.is_for_ptxas()) {
        return image(run, ptx, *arch).map(|_| Product::default());
    }
    // A virtual target would miss too much shared memory and undefined functions. -O0 does not.
    let mut arguments = vec![format!("-arch={arch}"), "-O0".to_owned()];
    if run.output.is_relocatable() {
        arguments.push("-c".to_owned());
    }
    // The largest file ends last, with cores idle. Older toolkits lack this option, so only its success counts.
    let entries = ptx.notes.interface.as_ref().map_or(0, |interface| interface.entries.len());
    let threads = entries.min(1 + idle_cores);
    if threads > 1 {
        let in_parallel = [&arguments[..], &[format!("--split-compile={threads}")]].concat();
        match assemble(run, ptx, &in_parallel) {
            Err(Stop::Failed(_)) => {}
            done => return done.map(|_| Product::default()),
        }
    }
    assemble(run, ptx, &arguments).map(|_| Product::default())
}

/// A cubin.
pub(super) fn image(run: &Run, ptx: &Input, arch: Arch) -> Attempt<Product> {
    Ok(assemble(run, ptx, &run.options()?.ptxas(arch))?.0)
}

/// Each entry's [`Usage`](crate::lock::Usage), as JSON. A cubin records its options, so `-v` needs a run of its own.
pub(super) fn resources(run: &Run, ptx: &Input, arch: Arch) -> Attempt<Product> {
    let mut arguments = run.options()?.ptxas(arch);
    if !arguments.iter().any(|argument| argument == "-v" || argument == "--verbose") {
        arguments.push("-v".to_owned());
    }
    let (_, finished) = assemble(run, ptx, &arguments)?;
    let relocatable = run.output.is_relocatable().then_some(&*ptx.bytes);
    Ok(Product::json(&usage::parse(&finished.text(), relocatable)))
}

fn assemble(run: &Run, ptx: &Input, arguments: &[String]) -> Attempt<(Product, Finished)> {
    start(run, &ptx.bytes, arguments).map_err(|stop| match stop {
        Stop::Failed(finding) if finding.message().contains("not supported on .target") => {
            match form_that_has_it(run, ptx) {
                Some(form) => finding
                    .help(format!(
                        "{form} has it: give this kernel `arch = \"{form}\"` in an [[override]]"
                    ))
                    .into(),
                None => finding.into(),
            }
        }
        other => other,
    })
}

/// The `f` or `a` form of the target for which the PTX assembles. The first runs on more GPUs.
fn form_that_has_it(run: &Run, ptx: &Input) -> Option<Arch> {
    let (own, text) = (run.output.arch, String::from_utf8_lossy(&ptx.bytes));
    let forms = [Suffix::Family, Suffix::Specific].map(|suffix| Arch { suffix, ..own });
    forms.into_iter().filter(|form| *form != own).find(|form| {
        let ptx = text.replacen(&format!(".target {own}"), &format!(".target {form}"), 1);
        start(run, ptx.as_bytes(), &[format!("-arch={form}"), "-O0".to_owned(), "-c".to_owned()])
            .is_ok()
    })
}

fn start(run: &Run, ptx: &[u8], arguments: &[String]) -> Attempt<(Product, Finished)> {
    let scratch = run.machine.scratch_folder()?;
    let folder = scratch.path();
    // With -lineinfo the text enters the cubin, so a checkout's line ends must not.
    fs::write(folder.join(OUTPUT_FILE), text::trimmed_runs(ptx).concat())
        .cannot("write to", folder)?;
    let command = run.toolkit.command("ptxas", folder).args(arguments);
    run.product("ptxas", command.args([OUTPUT_FILE, "-o", PRODUCT_FILE]), folder)
}
