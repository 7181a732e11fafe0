//! fatbinary, run as nvcc would run it.

use std::collections::HashMap;
use std::fs;

use super::product::{Attempt, Input, Product};
use super::run::{PRODUCT_FILE, Run, drew_messages};
use crate::cuda::{Arch, Compiler, Pin};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::graph::{Action, Binary};
use crate::toolchain::{Toolkit, install};
use crate::util::text;

pub fn could_not_pack(binary: &Binary) -> Finding {
    Finding::about(Code::AssembleFailed, &binary.path, "could not be packed")
        .help("run `ptxbuild doctor`; fatbinary is part of the toolkit")
}

/// Why `toolkit` cannot pack at all.
pub fn missing(toolkit: &Toolkit, binary: &Binary) -> Option<Finding> {
    if toolkit.compiler() == Compiler::Nvcc || toolkit.program("fatbinary").is_file() {
        return None;
    }
    let install = install::command(Pin::Release(toolkit.facts.build.release), Compiler::Nvrtc);
    let finding = Finding::about(Code::AssembleFailed, &binary.path, "cannot be packed");
    let finding = finding.detail("NVIDIA's wheels for CUDA 12 have no fatbinary");
    Some(finding.help(format!("run `{install}`, which fetches one")))
}

/// Its warnings include those of its images.
pub fn pack(run: &Run, binary: &Binary, inputs: &HashMap<Action, Input>) -> Attempt<Product> {
    if let Some(finding) = missing(run.toolkit, binary) {
        return Err(finding.into());
    }
    let scratch = run.machine.scratch_folder()?;
    let folder = scratch.path();
    let part = |kind: &str, arch: Arch, bytes: &[u8]| -> Result<String> {
        let name = format!("{arch}.{kind}");
        fs::write(folder.join(&name), bytes).cannot("write to", folder)?;
        let number = arch.to_string().replace("sm_", "");
        Ok(format!("--image3=kind={kind},sm={number},file={name}"))
    };
    let command = run.toolkit.command("fatbinary", folder).arg(format!("--create={PRODUCT_FILE}"));
    let linked = |option: &String| {
        if binary.is_linked && option == "--device-c" { "-link".to_owned() } else { option.clone() }
    };
    let (mut command, images) =
        (command.args(run.options()?.fatbinary.iter().map(linked)), Action::cubins(binary));
    for &image in &images {
        command = command.arg(part("elf", image.arch(), &inputs[&image].bytes)?);
    }
    for output in &binary.ptx {
        let ptx = text::trimmed_runs(&inputs[&Action::Compile(output)].bytes).concat();
        command = command.arg(part("ptx", output.arch, &ptx)?);
    }
    let (mut product, _) = run.product("fatbinary", command, folder)?;
    forget_the_system(&mut product.bytes);

    let of_images = images.iter().flat_map(|image| &inputs[image].notes.warnings);
    let lines = of_images.chain(&product.notes.warnings).flat_map(|it| it.details.clone());
    product.notes.warnings = Vec::from_iter(drew_messages(&binary.path, lines.collect()));
    Ok(product)
}

/// Each entry has a flag for the system that packed it. The driver takes either, so all say Linux.
fn forget_the_system(fatbin: &mut [u8]) {
    const FLAGS: usize = 40;
    const LINUX: u8 = 0x10;
    const WINDOWS: u8 = 0x40;
    let length = |bytes: &[u8], at: usize, width: usize| -> Option<usize> {
        let field = bytes.get(at..at.checked_add(width)?)?;
        field
            .iter()
            .rev()
            .try_fold(0_usize, |sum, &byte| sum.checked_mul(256)?.checked_add(byte.into()))
    };
    let mut next = length(fatbin, 6, 2);
    while let Some(entry) =
        next.and_then(|at| fatbin.get_mut(at..)).filter(|entry| entry.len() > FLAGS)
    {
        if entry[FLAGS] & WINDOWS != 0 {
            entry[FLAGS] = entry[FLAGS] & !WINDOWS | LINUX;
        }
        let header = length(entry, 4, 4).filter(|header| *header > FLAGS);
        next =
            header.and_then(|header| next?.checked_add(header)?.checked_add(length(entry, 8, 8)?));
    }
}
