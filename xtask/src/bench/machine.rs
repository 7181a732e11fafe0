//! Fat binaries, beside Ninja running `nvcc -fatbin` for the same images.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::measure::{Table, time};
use super::peers::Peers;
use super::tools::Tools;
use super::{cases, workload};

const ARCHS: [&str; 6] = ["sm_80", "sm_86", "sm_90", "sm_89", "sm_100", "sm_120"];
const THREADS: &str = "--threads=0";

pub fn run(tools: &Tools, root: &Path, rounds: u32, table: &mut Table) -> Result<()> {
    let plan = |archs: &[&str]| {
        let archs = archs.to_vec();
        let binary = toml::toml! { output = "bench/{name}.fatbin" arch = archs };
        workload::configure(root, "binary", vec![binary].into())
    };
    let ours = |archs: &[&str]| {
        plan(archs).and_then(|()| time(&mut tools.ptxbuild(root, &["rebuild", "--accept-changes"])))
    };
    workload::configure(root, "types", false.into())?;
    let (three, four) = (&ARCHS[..3], &ARCHS[..4]);
    ours(three)?;
    let peers = Peers::new(tools, root)?;
    for round in 1..=rounds {
        eprintln!("binaries: round {round} of {rounds}");
        plan(three)?;
        fs::remove_dir_all(root.join("bench"))?;
        let cold = cases::cold(tools, root, &peers)?;
        table.add("cold, three architectures", cold, "Ninja", peers.fat_binaries(three, "", true)?);
        table.add("a fourth added", ours(four)?, "Ninja", peers.fat_binaries(four, "", false)?);
    }

    ours(&ARCHS)?;
    for flag in ["", THREADS] {
        peers.fat_binaries(&ARCHS, flag, false)?;
    }
    let size = |path: &str| root.join(path).metadata().map_or(0, |file| file.len());
    let largest =
        peers.outputs.iter().max_by_key(|output| size(&output.path)).context("no output")?;
    let source = fs::read_to_string(root.join(&largest.source))?;
    for round in 1..=rounds {
        eprintln!("binaries: changing {}, round {round} of {rounds}", largest.source);
        // A comment would leave the PTX as it is, and ptxbuild would not assemble it again.
        let added = format!("\nextern \"C\" __global__ void added(int* x) {{ *x = {round}; }}\n");
        fs::write(root.join(&largest.source), source.clone() + &added)?;
        let (case, changed) = ("the largest kernel changed, six architectures", ours(&ARCHS)?);
        table.add(case, changed, "Ninja", peers.fat_binaries(&ARCHS, "", false)?);
        table.add(
            case,
            changed,
            "Ninja with `nvcc --threads 0`",
            peers.fat_binaries(&ARCHS, THREADS, false)?,
        );
    }
    Ok(())
}
