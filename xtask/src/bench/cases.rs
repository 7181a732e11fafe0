//! What is measured.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;

use super::measure::{Sample, Table, interleaved, mebibytes, own_peak_bytes, time, time_watching};
use super::peers::Peers;
use super::tools::Tools;
use super::workload;

pub fn build(
    tools: &Tools,
    root: &Path,
    rounds: u32,
    everything: bool,
    table: &mut Table,
) -> Result<()> {
    let ours = |command: &str| time(&mut tools.ptxbuild(root, &[command]));
    // No peer reads types, so they have a case of their own.
    workload::configure(root, "types", false.into())?;
    // This installs and probes the toolkit, and fills the page cache for everyone.
    time(&mut tools.ptxbuild(root, &["rebuild", "--force", "--accept-changes"]))?;
    let peers = Peers::new(tools, root)?;
    let remove_outputs =
        || peers.outputs.iter().try_for_each(|output| fs::remove_file(root.join(&output.path)));
    let touch_sources = || {
        let touch = |path| File::options().write(true).open(path)?.set_modified(SystemTime::now());
        peers.outputs.iter().try_for_each(|output| touch(root.join(&output.source)))
    };
    let mut least_cpu = f64::MAX;
    for round in 1..=rounds {
        eprintln!("build: round {round} of {rounds}");
        let cold = cold(tools, root, &peers)?;
        table.add("cold", cold, "Ninja", peers.ninja(true)?);
        if everything || round == 1 {
            let serial = peers.serial()?;
            table.add("cold", cold, "serial script", serial);
            least_cpu = least_cpu.min(serial.cpu.as_secs_f64());
        }
        if !everything {
            continue;
        }
        let [sccache_cold, sccache_warm] = peers.sccache()?;
        table.add("cold", cold, "Ninja with cold sccache", sccache_cold);

        let [idle, check, ninja] =
            interleaved([&mut || ours("rebuild"), &mut || ours("check"), &mut || {
                peers.ninja(false)
            }])?;
        table.add("nothing to do", idle, "Ninja", ninja);
        table.add("`check`", check, "Ninja, nothing to do", ninja);
        let mut touched = || touch_sources().map_err(Into::into).and_then(|()| ours("rebuild"));
        let mut restored = || remove_outputs().map_err(Into::into).and_then(|()| ours("rebuild"));
        let [touched, restored] = interleaved([&mut touched, &mut restored])?;
        table.add("every file touched", touched, "Ninja", peers.ninja(false)?);
        table.add("restored from a warm cache", restored, "Ninja with warm sccache", sccache_warm);
    }
    let (kernels, cores) = (peers.outputs.len(), peers.cores);
    table.note(format!("{kernels} outputs on {cores} cores. The limit from cold, nvcc's CPU time over the cores, is {:.2} s.", least_cpu / cores as f64));
    Ok(())
}

/// A rebuild with no PTX, lock or cache.
pub fn cold(tools: &Tools, root: &Path, peers: &Peers) -> Result<Sample> {
    peers.outputs.iter().try_for_each(|output| fs::remove_file(root.join(&output.path)))?;
    fs::remove_file(root.join("kernels.lock"))?;
    fs::remove_dir_all(tools.home.join("cache"))?;
    time(&mut tools.ptxbuild(root, &["rebuild"]))
}

pub fn types(tools: &Tools, root: &Path, rounds: u32, table: &mut Table) -> Result<()> {
    time(&mut tools.ptxbuild(root, &["rebuild", "--force", "--accept-changes"]))?;
    let peers = Peers::new(tools, root)?;
    let with_types = |is_on: bool| {
        workload::configure(root, "types", is_on.into()).and_then(|()| cold(tools, root, &peers))
    };
    for round in 1..=rounds {
        eprintln!("types: round {round} of {rounds}");
        table.add(
            "cold, without `types`",
            with_types(false)?,
            "the same with them",
            with_types(true)?,
        );
    }
    Ok(())
}

pub fn doctor(tools: &Tools, folder: &Path, table: &mut Table) -> Result<()> {
    let toolkits = ["12.8.93", "13.0.88", "13.1.115"].map(|build| tools.toolkit(build));
    let toolkits = std::env::join_paths(toolkits.into_iter().collect::<Result<Vec<_>>>()?)?;
    let doctor = |home: &str| {
        let mut command = tools.ptxbuild(folder, &["doctor", "-v"]);
        command.env("PTXBUILD_CUDA_PATHS", &toolkits).env("PTXBUILD_HOME", folder.join(home));
        command
    };
    let first = time(&mut doctor("timed"))?;
    table.add("`doctor`, second run", time(&mut doctor("timed"))?, "its first run", first);
    let probes = || {
        Ok::<_, anyhow::Error>(
            String::from_utf8(doctor("counted").output()?.stderr)?.matches("probing").count(),
        )
    };
    table.note(format!(
        "`doctor` probes {} toolkits on its first run, and {} on its second.",
        probes()?,
        probes()?
    ));
    Ok(())
}

pub fn scale(
    tools: &Tools,
    folder: &Path,
    cuda: &str,
    rounds: u32,
    table: &mut Table,
) -> Result<()> {
    let (small, large) = (folder.join("60"), folder.join("600"));
    workload::even(&small, cuda, 60)?;
    workload::even(&large, cuda, 600)?;
    eprintln!("scale: compiling 600 kernels");
    let (_, own_peak) = time_watching(&mut tools.ptxbuild(&large, &["rebuild"]), own_peak_bytes)?;
    time(&mut tools.ptxbuild(&small, &["rebuild"]))?;
    for _ in 0..rounds {
        for (case, command) in
            [("nothing to do, 60 kernels", "rebuild"), ("`check`, 60 kernels", "check")]
        {
            let run = |root| time(&mut tools.ptxbuild(root, &[command]));
            let [few, many] = interleaved([&mut || run(&small), &mut || run(&large)])?;
            table.add(case, few, "the same with 600", many);
        }
    }
    table.note(format!(
        "While it compiles 600 kernels, ptxbuild's own process peaks at {}.",
        mebibytes(own_peak)
    ));
    Ok(())
}

pub fn audit(tools: &Tools, library: &Path, rounds: u32, table: &mut Table) -> Result<()> {
    let (library, cuobjdump) =
        (library.canonicalize()?, tools.peer("cuobjdump", "cuda-cuobjdump")?);
    let ours = || time(tools.ptxbuild(Path::new("."), &["audit", "--gpu", "sm_90"]).arg(&library));
    let theirs = || time(Command::new(&cuobjdump).args(["-lelf", "-lptx"]).arg(&library));
    theirs()?;
    for _ in 0..rounds {
        table.add("`audit`", ours()?, "cuobjdump -lelf -lptx", theirs()?);
    }
    table.note(format!("The audited library is {}.", mebibytes(library.metadata()?.len())));
    Ok(())
}
