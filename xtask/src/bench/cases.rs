//! The small cases: `doctor`, many kernels, and `audit`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::{Table, interleaved, mebibytes, own_peak_bytes, time, time_watching};
use super::tools::Tools;
use super::workload;

pub fn doctor(tools: &Tools, folder: &Path, table: &mut Table) -> Result<()> {
    let builds = ["12.8.93", "13.0.88", "13.1.115"];
    let toolkits = match builds.iter().map(|it| tools.toolkit(it, folder)).collect() {
        Ok(toolkits) => std::env::join_paths::<Vec<_>, _>(toolkits)?,
        Err(error) => {
            eprintln!("doctor: {error:#}");
            table.note("`doctor` is not timed: its toolkits could not be installed.".to_owned());
            return Ok(());
        }
    };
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
        (library.canonicalize()?, crate::programs::find("cuobjdump", "cuda-cuobjdump")?);
    let ours = || {
        time(
            tools
                .ptxbuild(Path::new("."), &["audit", "--gpu", "sm_90", "--allow-partial"])
                .arg(&library),
        )
    };
    let theirs = || time(Command::new(&cuobjdump).args(["-lelf", "-lptx"]).arg(&library));
    theirs()?;
    for _ in 0..rounds {
        table.add("`audit`", ours()?, "cuobjdump -lelf -lptx", theirs()?);
    }
    table.note(format!("The audited library is {}.", mebibytes(library.metadata()?.len())));
    Ok(())
}
