//! From an empty home and an empty package cache to a first rebuild: NVRTC beside nvcc.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::contender::Contender;
use super::measure::{Sample, Table, time};

pub fn run(contender: &Contender, cuda: &str, rounds: u32, table: &mut Table) -> Result<()> {
    for _ in 0..rounds {
        let (ours, own_bytes) = first_rebuild(contender, cuda, "nvrtc")?;
        let (theirs, their_bytes) = first_rebuild(contender, cuda, "nvcc")?;
        table.add("a first rebuild with NVRTC", ours, "the same with nvcc", theirs);
        let [own, theirs] = [own_bytes, their_bytes].map(|bytes| bytes / 1_000_000);
        table.note(format!("The packages have {own} MB for NVRTC, and {theirs} MB for nvcc."));
    }
    Ok(())
}

/// Also returns the size of the packages that were fetched.
fn first_rebuild(contender: &Contender, cuda: &str, compiler: &str) -> Result<(Sample, u64)> {
    let machine = tempfile::tempdir()?;
    let [home, packages] = ["home", "packages"].map(|name| machine.path().join(name));
    let toolchains = format!(
        "auto-install = true\ntoolchain.bench = {{ cuda = '{cuda}', compiler = '{compiler}' }}"
    );
    contender.write("toolchains.toml", &toolchains)?;
    let mut rebuild =
        contender.tools.ptxbuild(&contender.root, &["rebuild", "--force", "--accept-changes"]);
    rebuild.env("PTXBUILD_HOME", home).env("CONDA_PKGS_DIRS", &packages);
    let sample =
        time(rebuild.env("PTXBUILD_NO_SYSTEM_SEARCH", "1").env_remove("PTXBUILD_CUDA_PATHS"))?;
    Ok((sample, size_of_packages(&packages)?))
}

fn size_of_packages(folder: &Path) -> Result<u64> {
    let mut size = 0;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            size += size_of_packages(&path)?;
        } else if path.extension().is_some_and(|ending| ending == "conda") {
            size += path.metadata()?.len();
        }
    }
    Ok(size)
}
