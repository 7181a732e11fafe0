//! `check` with a `[[host]]` table, beside ripgrep's search for the same calls.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::measure::{Table, interleaved, time};
use super::tools::Tools;
use super::workload;

#[derive(Deserialize)]
struct Host {
    files: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    lookups: Vec<String>,
    #[serde(default)]
    optional: Vec<String>,
}

/// `project` must pass `check`. Without one, a workload is generated.
pub fn run(
    tools: &Tools,
    folder: &Path,
    project: Option<&Path>,
    cuda: &str,
    rounds: u32,
    table: &mut Table,
) -> Result<()> {
    let (with, without) = (folder.join("with"), folder.join("without"));
    match project {
        Some(project) => workload::copy(project, &with)?,
        None => generate(tools, &with, cuda)?,
    }
    workload::copy(&with, &without)?;
    let mut config: toml::Table = fs::read_to_string(with.join("kernels.toml"))?.parse()?;
    let hosts: Vec<Host> =
        config.remove("host").context("kernels.toml has no [[host]] table")?.try_into()?;
    fs::write(without.join("kernels.toml"), config.to_string())?;

    let mut ripgrep = ripgrep(&crate::programs::find("rg", "ripgrep")?, &with, &hosts);
    let check = |root| time(&mut tools.ptxbuild(root, &["check"]));
    for round in 1..=rounds {
        let [ours, plain, theirs] =
            interleaved([&mut || check(&with), &mut || check(&without), &mut || {
                time(&mut ripgrep)
            }])?;
        table.add("`check` with lookups", ours, "ripgrep", theirs);
        table.add("`check` with lookups", ours, "`check` without them", plain);
        let [ours, plain, theirs] = [ours, plain, theirs].map(|sample| sample.cpu);
        table.note(format!(
            "CPU time in round {round}: `check` {ours:.1?} with lookups \
             and {plain:.1?} without, ripgrep {theirs:.1?}."
        ));
    }
    Ok(())
}

/// At its quickest: fixed strings, and no ignore files to read.
fn ripgrep(program: &Path, root: &Path, hosts: &[Host]) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root).args([
        "--no-config",
        "--no-ignore",
        "--line-number",
        "--fixed-strings",
    ]);
    for host in hosts {
        command.args(host.files.iter().map(|glob| format!("--glob={glob}")));
        command.args(host.exclude.iter().map(|glob| format!("--glob=!{glob}")));
        let functions = host.lookups.iter().chain(&host.optional);
        command.args(functions.map(|name| format!("--regexp={name}")));
    }
    command.arg(".");
    command
}

/// 24 kernels and 600 files of C#, of which every 25th looks one up.
fn generate(tools: &Tools, root: &Path, cuda: &str) -> Result<()> {
    workload::even(root, cuda, 24)?;
    time(&mut tools.ptxbuild(root, &["rebuild"]))?;
    for index in 0..600 {
        let mut code = format!("class C{index}\n{{\n");
        for member in 0..150 {
            writeln!(code, "    /// <summary>Step {member}.</summary>")?;
            writeln!(code, "    int M{member}(int x) => Log(\"step\", x * {member});")?;
        }
        if index % 25 == 0 {
            writeln!(code, "    nint Load() => module.GetFunction(\"k{}_0\");", index / 25)?;
        }
        let folder = root.join(format!("src/part{}", index / 10));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("C{index}.cs")), code + "}\n")?;
    }
    let config = root.join("kernels.toml");
    let host = "\n[[host]]\nfiles = [\"src/**/*.cs\"]\nlookups = [\"GetFunction\"]\n";
    Ok(fs::write(&config, fs::read_to_string(&config)? + host)?)
}
