//! Real programs for the tests, installed once into Cargo's target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Run;

pub const CUDA_12_8: &str = "12.8.93";
pub const CUDA_13_1: &str = "13.1.115";

pub fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// Runs `fill` on a shared folder once, however many tests and processes ask for it.
pub fn once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let (folder, done) = (shared(name), shared(&format!("{name}.done")));
    let lock = File::create(shared(&format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    if !done.exists() {
        let _ = fs::remove_dir_all(&folder);
        fill(&folder);
        fs::write(done, "").unwrap();
    }
    folder
}

/// The folder of this nvcc build, which ptxbuild itself installs.
pub fn toolkit(build: &str) -> PathBuf {
    installed(&format!("home-{build}"), &[build]).join(format!("toolkits/cuda-{build}"))
}

/// The same for NVRTC.
pub fn nvrtc(build: &str) -> PathBuf {
    let home = installed(&format!("home-nvrtc-{build}"), &[build, "--compiler=nvrtc"]);
    home.join(format!("toolkits/nvrtc-{build}"))
}

fn installed(name: &str, arguments: &[&str]) -> PathBuf {
    once(name, |home| {
        // Without a client, this would go to NVIDIA's server.
        conda_client();
        let mut install = Command::new(env!("CARGO_BIN_EXE_ptxbuild"));
        Run::of(install.args(["toolchain", "install"]).args(arguments).env("PTXBUILD_HOME", home))
            .ok();
    })
}

pub fn nvcc(build: &str) -> PathBuf {
    toolkit(build).join("bin/nvcc")
}

pub fn conda_client() -> PathBuf {
    let client =
        ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
    client.expect("the tests need micromamba, mamba or conda on PATH")
}

/// An environment with these conda-forge packages. Its programs are in `bin`.
pub fn conda_environment(name: &str, packages: &[&str]) -> PathBuf {
    once(name, |prefix| {
        let mut create = Command::new(conda_client());
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        Run::of(create.arg(prefix).args(packages)).ok();
    })
}

/// The oldest SDK that the bindings are for.
pub fn dotnet_root() -> PathBuf {
    conda_environment("dotnet-8", &["dotnet-sdk=8"]).join("lib/dotnet")
}

/// CUDA 13.5, whose DWARF is not that of the others. Only PyPI has it.
pub fn newest_toolkit() -> PathBuf {
    let wheels = [
        "nvidia-cuda-nvcc==13.5.79.post1",
        "nvidia-nvvm==13.5.*",
        "nvidia-cuda-crt==13.5.*",
        "nvidia-cuda-runtime==13.5.*",
        "nvidia-cuda-cccl==13.3.5.*",
    ];
    pip_folder("wheels-13.5.79", &wheels).join("nvidia/cu13")
}

/// What `pip install --target` makes of these wheels.
pub fn pip_folder(name: &str, wheels: &[&str]) -> PathBuf {
    once(name, |folder| {
        let mut pip = Command::new(conda_environment("pip", &["pip"]).join("bin/python"));
        Run::of(pip.args(["-m", "pip", "install", "-q", "--target"]).arg(folder).args(wheels)).ok();
    })
}

/// A folder for `PATH` with CMake, Ninja, Meson and make.
pub fn build_systems() -> PathBuf {
    conda_environment("build-systems", &["cmake", "ninja", "meson", "make"]).join("bin")
}

/// A folder for `PATH` with a host compiler and git, and surely no toolkit or conda client.
pub fn plain_path() -> PathBuf {
    once("plain-path", |folder| {
        fs::create_dir_all(folder).unwrap();
        for name in ["g++", "gcc", "as", "ld", "ar", "git", "sh"] {
            let program =
                which::which(name).unwrap_or_else(|_| panic!("the tests need {name} on PATH"));
            std::os::unix::fs::symlink(program, folder.join(name)).unwrap();
        }
    })
}

/// `support/NAME.c` as a library for `LD_PRELOAD`.
pub fn preload(name: &str) -> PathBuf {
    let source = format!("{}/tests/cli/support/{name}.c", env!("CARGO_MANIFEST_DIR"));
    once(&format!("{name}.so"), |library| {
        let mut gcc = Command::new("gcc");
        Run::of(
            gcc.args(["-shared", "-fPIC", "-Wall", "-Werror", &source, "-ldl", "-o"]).arg(library),
        )
        .ok();
    })
}
