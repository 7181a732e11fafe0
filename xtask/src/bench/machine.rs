//! Fat binaries, beside Ninja running `nvcc -fatbin` for the same images.

use std::fs;

use anyhow::{Context, Result};

use super::contender::{Contender, each};
use super::measure::Table;
use super::peers::Peers;
use super::workload;

const ARCHS: [&str; 6] = ["sm_80", "sm_86", "sm_90", "sm_89", "sm_100", "sm_120"];
const THREADS: &str = "--threads=0";

pub fn run(all: &[Contender], rounds: u32, table: &mut Table) -> Result<()> {
    let plan = |it: &Contender, archs: &[&str]| {
        let archs = archs.to_vec();
        let binary = toml::toml! { output = "bench/{name}.fatbin" arch = archs };
        workload::configure(&it.root, "binary", vec![binary].into())
    };
    let ours = |archs: &[&str]| {
        each(all, |it| plan(it, archs).and_then(|()| it.time(&["rebuild", "--accept-changes"])))
    };
    all.iter().try_for_each(|it| it.set_types(false))?;
    let (root, three, four) = (&all[0].root, &ARCHS[..3], &ARCHS[..4]);
    ours(three)?;
    let peers = Peers::new(all[0].tools, root)?;
    for round in 1..=rounds {
        eprintln!("binaries: round {round} of {rounds}");
        let cold = each(all, |it| {
            plan(it, three)?;
            fs::remove_dir_all(it.root.join("bench"))?;
            it.cold(&peers)
        })?;
        let ninja = peers.fat_binaries(three, "", true)?;
        table.add_all("cold, three architectures", &cold, &[("Ninja", ninja)]);
        let (added, ninja) = (ours(four)?, peers.fat_binaries(four, "", false)?);
        table.add_all("a fourth added", &added, &[("Ninja", ninja)]);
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
        all.iter().try_for_each(|it| it.write(&largest.source, &(source.clone() + &added)))?;
        let changed = ours(&ARCHS)?;
        let ninjas = [
            ("Ninja", peers.fat_binaries(&ARCHS, "", false)?),
            ("Ninja with `nvcc --threads 0`", peers.fat_binaries(&ARCHS, THREADS, false)?),
        ];
        table.add_all("the largest kernel changed, six architectures", &changed, &ninjas);
    }
    Ok(())
}
