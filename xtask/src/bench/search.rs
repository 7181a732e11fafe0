//! `audit`'s search for code held as data, beside grep on the same file.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::{Table, interleaved, mebibytes, time};
use super::tools::Tools;

const LEAST_BYTES: usize = 256 << 20;
const MODULE: &[u8] = b".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n";

/// The file is real machine code and data: copies of ptxbuild, and then one module.
pub fn run(tools: &Tools, folder: &Path, rounds: u32, table: &mut Table) -> Result<()> {
    let mut audit = tools.ptxbuild(folder, &["audit", "program", "--gpu", "sm_90"]);
    let mut grep = Command::new("grep");
    grep.args(["-caF", ".version", "program"]).current_dir(folder).env("LC_ALL", "C");

    let copy = fs::read(audit.get_program())?;
    let mut program = File::create(folder.join("program"))?;
    for _ in 0..LEAST_BYTES.div_ceil(copy.len()) {
        program.write_all(&copy)?;
    }
    program.write_all(MODULE)?;
    let size = mebibytes(program.metadata()?.len());

    for _ in 0..rounds {
        let [ours, theirs] = interleaved([&mut || time(&mut audit), &mut || time(&mut grep)])?;
        table.add("`audit`'s search", ours, "grep -caF .version", theirs);
        let (ours, theirs) = (ours.cpu, theirs.cpu);
        table.note(format!(
            "Searching {size} took {ours:.0?} of processor time, and grep {theirs:.0?}."
        ));
    }
    Ok(())
}
