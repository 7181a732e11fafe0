//! `cargo xtask package`: this machine's wheel; then the NuGet packages and bare binaries, from every wheel at hand.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{programs, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How the name of a wheel ends, and what .NET calls its system.
const SYSTEMS: [(&str, &str); 3] = [
    ("2014_x86_64.whl", "linux-x64"),
    ("2014_aarch64.whl", "linux-arm64"),
    ("win_amd64.whl", "win-x64"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Build no wheel: take those that are in target/dist
    #[arg(long)]
    no_build: bool,
    /// Build without optimising, to try the packages
    #[arg(long, conflicts_with = "no_build")]
    debug: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let dist = repository().join("target/dist");
    if !args.no_build {
        build_wheel(&dist, args.debug)?;
    }
    let work = tempfile::tempdir()?;
    let binaries = work.path().join("binaries");
    for entry in fs::read_dir(&dist).with_context(|| format!("cannot read {}", dist.display()))? {
        let (path, name) = entry.map(|it| (it.path(), it.file_name().display().to_string()))?;
        let system = SYSTEMS.iter().find(|(end, _)| name.ends_with(end));
        if let Some((_, system)) =
            system.filter(|_| name.starts_with(&format!("ptxbuild-{VERSION}-")))
        {
            let binary = take_binary(&path, &binaries.join(system))?;
            fs::copy(
                &binary,
                dist.join(format!("ptxbuild-{system}"))
                    .with_extension(binary.extension().unwrap_or_default()),
            )?;
        }
    }
    ensure!(binaries.exists(), "{} has no wheel of version {VERSION}", dist.display());

    let dotnet = programs::install("dotnet", "dotnet-sdk=8")?;
    for package in ["PtxBuild", "PtxBuild.Tool"] {
        let mut pack = Command::new(&dotnet);
        pack.args(["pack", "--nologo", "--verbosity", "quiet", "--disable-build-servers"]);
        pack.arg(repository().join("packaging/nuget").join(package));
        pack.arg("--output").arg(&dist).arg("--artifacts-path").arg(work.path().join("artifacts"));
        // They need no other package, so no feed is asked.
        pack.arg("--source").arg(&binaries).arg(format!("-p:Version={VERSION}"));
        pack.env("DOTNET_CLI_TELEMETRY_OPTOUT", "1")
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        programs::run(pack.env("Binaries", &binaries))?;
    }
    println!("the packages are in {}", dist.canonicalize()?.display());
    Ok(())
}

fn build_wheel(dist: &Path, is_debug: bool) -> Result<()> {
    let mut maturin = Command::new(programs::install("maturin", "maturin=1.12")?);
    maturin.current_dir(repository()).args(["build", "--locked", "--strip", "--out"]).arg(dist);
    maturin.args((!is_debug).then_some("--release"));
    if OS == "linux" {
        // Zig links against glibc 2.17, the oldest that CUDA 12 runs on. A static binary could load neither NVRTC nor the driver.
        let zig = programs::install("zig", "zig=0.14")?;
        maturin.args([
            "--zig",
            "--compatibility",
            "manylinux2014",
            "--target",
            &format!("{ARCH}-unknown-linux-gnu"),
        ]);
        maturin.env("CARGO_ZIGBUILD_ZIG_PATH", zig);
    } else {
        maturin.env("RUSTFLAGS", "-C target-feature=+crt-static");
    }
    programs::run(&mut maturin)
}

fn take_binary(wheel: &Path, folder: &Path) -> Result<PathBuf> {
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    let unpacked = tempfile::tempdir()?;
    archive.extract(&unpacked)?;
    let scripts = unpacked.path().join(format!("ptxbuild-{VERSION}.data/scripts"));
    let binary = fs::read_dir(scripts)?.next().context("the wheel has no binary")??;
    fs::create_dir_all(folder)?;
    fs::copy(binary.path(), folder.join(binary.file_name()))?;
    Ok(folder.join(binary.file_name()))
}
