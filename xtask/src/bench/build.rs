//! Rebuilding PTX with `types = true`, as `init` sets it, beside peers that read no types.

use std::fs::{self, File};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::contender::{Contender, each};
use super::measure::{QUICK_REPEATS, Sample, Table, medians};
use super::peers::Peers;

const EDIT_REPEATS: usize = 7;

pub fn run(all: &[Contender], rounds: u32, everything: bool, table: &mut Table) -> Result<()> {
    for contender in all {
        contender.set_types(true)?;
        // This installs and probes the toolkit, and fills the page cache for everyone.
        contender.time(&["rebuild", "--force", "--accept-changes"])?;
    }
    let peers = Peers::new(all[0].tools, &all[0].root)?;
    let sccache = everything.then(|| crate::programs::find("sccache", "sccache")).transpose();
    let sccache = sccache.unwrap_or_else(|error| {
        table.note(format!("sccache is not timed: {error:#}"));
        None
    });
    let mut least_cpu = f64::MAX;
    for round in 1..=rounds {
        eprintln!("build: round {round} of {rounds}");
        let cold = |types| each(all, |it| it.set_types(types).and_then(|()| it.cold(&peers)));
        let (untyped, ninja, typed) = (cold(false)?, peers.ninja(true)?, cold(true)?);
        let (mut cold_peers, mut warm_peer) = (vec![("Ninja", ninja)], ("Ninja, cold", ninja));
        if everything {
            cold_peers.push(("serial script", peers.serial()?));
        }
        least_cpu = cold_peers.iter().map(|(_, it)| it.cpu.as_secs_f64()).fold(least_cpu, f64::min);
        if let Some(sccache) = &sccache {
            let [cold, warm] = peers.sccache(sccache)?;
            cold_peers.push(("Ninja with cold sccache", cold));
            warm_peer = ("Ninja with warm sccache", warm);
        }
        table.add_all("cold", &typed, &cold_peers);
        table.add_all("cold, without `types`", &untyped, &[("Ninja", ninja)]);

        let (idle, ninja) = beside_ninja(all, &peers, QUICK_REPEATS, |it| it.time(&["rebuild"]))?;
        table.add_all("nothing to do", &idle, &[("Ninja", ninja)]);
        if everything {
            unchanged_sources(all, &peers, warm_peer, table)?;
        }
        small_edit(all, &peers, table)?;
    }
    let (kernels, cores) = (peers.outputs.len(), peers.cores);
    let limit = least_cpu / cores as f64;
    table.note(format!("{kernels} outputs on {cores} cores."));
    table.note(format!("The limit from cold, nvcc's CPU time over the cores, is {limit:.2} s."));
    Ok(())
}

/// The median of each contender's runs, and of the runs of Ninja that follow them.
fn beside_ninja(
    all: &[Contender],
    peers: &Peers,
    repeats: usize,
    run: impl Fn(&Contender) -> Result<Sample>,
) -> Result<(Vec<Sample>, Sample)> {
    let mut ours = medians(repeats, || Ok([each(all, &run)?, vec![peers.ninja(false)?]].concat()))?;
    let ninja = ours.remove(all.len());
    Ok((ours, ninja))
}

/// The cases in which ptxbuild compiles nothing.
fn unchanged_sources(
    all: &[Contender],
    peers: &Peers,
    warm_peer: (&'static str, Sample),
    table: &mut Table,
) -> Result<()> {
    let (check, ninja) = beside_ninja(all, peers, QUICK_REPEATS, |it| it.time(&["check"]))?;
    table.add_all("`check`", &check, &[("Ninja, nothing to do", ninja)]);

    let touch = |it: &Contender| {
        for output in &peers.outputs {
            let source = File::options().write(true).open(it.root.join(&output.source))?;
            source.set_modified(SystemTime::now())?;
        }
        it.time(&["rebuild"])
    };
    let touched = medians(QUICK_REPEATS, || each(all, touch))?;
    table.add_all("every file touched", &touched, &[("Ninja", peers.ninja(false)?)]);

    let restore = |it: &Contender| it.remove_outputs(peers).and_then(|()| it.time(&["rebuild"]));
    let restored = medians(QUICK_REPEATS, || each(all, restore))?;
    table.add_all("restored from a warm cache", &restored, &[warm_peer]);
    Ok(())
}

/// Each run gives the smallest source a function that no cache has seen. It is no part of the
/// interface, so nothing needs accepting.
fn small_edit(all: &[Contender], peers: &Peers, table: &mut Table) -> Result<()> {
    let size = |path: &str| all[0].root.join(path).metadata().map_or(0, |file| file.len());
    let smallest = peers.outputs.iter().min_by_key(|it| size(&it.source)).context("no output")?;
    let source = fs::read_to_string(all[0].root.join(&smallest.source))?;
    let (edited, ninja) = beside_ninja(all, peers, EDIT_REPEATS, |it| {
        let name = format!("edit_{}", SystemTime::UNIX_EPOCH.elapsed()?.as_nanos());
        let added = format!("__device__ __attribute__((used)) int {name}(int x) {{ return -x; }}");
        it.write(&smallest.source, &format!("{source}\n{added}\n"))?;
        let sample = it.time(&["rebuild"])?;
        // With the same PTX, ptxbuild would skip ptxas and seem faster than it is.
        let ptx = fs::read_to_string(it.root.join(&smallest.path))?;
        ensure!(ptx.contains(&name), "nvcc dropped the function added to {}", smallest.source);
        Ok(sample)
    })?;
    table.add_all("one small kernel edited", &edited, &[("Ninja", ninja)]);
    all.iter().try_for_each(|it| it.write(&smallest.source, &source))
}
