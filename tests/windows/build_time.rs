//! examples/build-time: its build script on Windows, and its crate compiled for Windows on Linux.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::machine::{BUILD, Windows, dos, given, place};
use crate::support::examples::{REPOSITORY, cargo, example};
use crate::support::{Project, Run, tools};

const TARGET: &str = "x86_64-pc-windows-msvc";

/// Does Cargo's part, since the rig has no Cargo for Windows: compiles `source` with these variables.
fn compile(windows: &Windows, source: &str, variables: &[(&str, &str)]) -> PathBuf {
    let setting = |name| given(&format!("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_{name}"));
    let built = given("PTXBUILD_EXE").parent().unwrap().to_owned();
    let host = Path::new(env!("CARGO_BIN_EXE_ptxbuild")).parent().unwrap();
    let program =
        windows.sandbox.join(Path::new(source).with_extension("exe").file_name().unwrap());
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "--target", TARGET])
        .args(setting("RUSTFLAGS").to_str().unwrap().split(' '))
        .arg(format!("-Clinker={}", setting("LINKER").display()))
        .arg(format!("--extern=ptxbuild={}/libptxbuild.rlib", built.display()))
        .args([&built, host].map(|folder| format!("-Ldependency={}/deps", folder.display())))
        .envs(variables.iter().copied());
    Run::of(rustc.arg(windows.path(source)).arg("-o").arg(&program)).ok();
    program
}

#[test]
fn the_build_script_runs_on_windows_with_no_writable_home() {
    let project = Project::empty("My Crates (x64)/app");
    place(&Path::new(REPOSITORY).join("examples/build-time"), &project.root);
    let mut windows = Windows::of(project);
    let out = windows.sandbox.join("target/out");
    let home = dos(&windows.write("../file", "").sandbox.join("My Crates (x64)/file/home"));
    windows.set("OUT_DIR", &dos(&out)).set("PTXBUILD_HOME", &home).set("CUDA_COMPUTE_CAP", "86");
    let script = compile(&windows, "build.rs", &[("CARGO_MANIFEST_DIR", &dos(&windows.root))]);
    let run = |program: &Path| windows.finish(windows.start_program(program, "")).ok();

    let before = windows.files();
    let header = format!("cargo:rerun-if-changed={}\n", dos(&windows.path("gpu/limit.cuh")));
    run(&script).never_says("cargo::error").never_says("cargo:warning").says(&header);
    assert!(windows.files() == before);

    windows.replace("gpu/limit.cuh", "255", "127");
    let log = run(&script).never_says("cargo::error").stderr;
    assert!(log.contains("clip.cu") && !log.contains("scale.cu"), "{log}");
    let app = compile(&windows, "src/main.rs", &[("OUT_DIR", out.to_str().unwrap())]);
    run(&app).says(".target sm_86").says("127;").says(".entry scale");

    windows.append("gpu/limit.cuh", "#error slip\n");
    run(&script).says("cargo::error=error[compile-failed]").says("slip");
}

#[test]
fn an_idle_build_leaves_the_stamp_alone() {
    let windows = Windows::with_kernels(&["a"]);
    windows.replace("kernels.toml", "\"ptx\"", "\"{out}\"");
    let stamp = || {
        windows.run("build --out-dir ../out --stamp ../stamp --depfile ../a.d").ok();
        windows.path("../stamp").metadata().unwrap().modified().unwrap()
    };
    assert_eq!(stamp(), stamp());
    assert!(windows.read("../a.d").starts_with("../stamp: \\\n  ptxbuild-runs-every-time"));
}

#[test]
fn a_cross_compilation_uses_the_builder_s_toolkit() {
    let mut project = example();
    project.offer(&[BUILD]).set("CUDA_COMPUTE_CAP", "80").set("CXX", "clang-cl");
    // tests/cli may be building `build-time` in the same folder.
    project.replace("build-time/Cargo.toml", "build-time", "crossed");
    cargo(&project, &format!("build -p crossed --target {TARGET}")).ok();
    let app = tools::shared("examples").join(TARGET).join("debug/crossed.exe");
    let windows = Windows::bare(project);
    windows.finish(windows.start_program(&app, "")).ok().says(".target sm_80");
}
