//! A library that crashes, hangs or is damaged. A wrapper stands in, since the real one does none on demand.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use super::NVRTC;
use crate::support::examples::{cargo, example};
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, eventually, kernel, tools};

/// Makes a toolkit in the sandbox the only one in reach.
fn wrap(project: &mut Project) {
    let (real, own) = (tools::nvrtc(CUDA_12_8), project.sandbox.join("wrapped"));
    fs::create_dir_all(own.join("lib")).unwrap();
    for part in ["bin", "targets"] {
        std::os::unix::fs::symlink(real.join(part), own.join(part)).unwrap();
    }
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/nvrtc/wrapper.c");
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-Wall", "-Werror", source, "-ldl", "-o"]);
    gcc.arg(own.join("lib/libnvrtc.so.12"));
    Run::of(gcc.arg(format!("-DREAL={:?}", real.join("lib/libnvrtc.so.12")))).ok();
    project.set("PTXBUILD_CUDA_PATHS", own);
}

#[test]
fn a_crash_a_hang_or_ctrl_c_ends_one_compile_and_changes_nothing() {
    let mut project = super::project();
    wrap(&mut project);
    project.write("gpu/a.cu", kernel("a", "1")).write("gpu/b.cu", kernel("b", "1"));
    project.run("rebuild").ok();
    project.replace("gpu/a.cu", "= 1", "= 2").append("gpu/b.cu", "// crash\n");
    let crashed = project.without_writing("rebuild").exits(1).says("NVRTC was killed");
    crashed.finds(&["compile-failed ptx/b.ptx"]).kernels(&["a compiled", "b failed"]);

    project.replace("gpu/b.cu", "crash", "hang");
    let before = project.files();
    let mut child = project.command("rebuild").stderr(Stdio::null()).spawn().unwrap();
    eventually("the worker hangs", || project.path("../hanging").exists());
    Run::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).ok();
    assert!(!child.wait().unwrap().success());
    let worker = Path::new("/proc").join(project.read("../hanging"));
    eventually("the worker is gone", || !worker.join("cwd").exists());
    assert!(project.files() == before);

    project.set("PTXBUILD_COMPILE_TIMEOUT", "1");
    project.without_writing("rebuild").exits(1).says("NVRTC did not finish in 1 s");
}

#[test]
fn other_numbers_for_the_same_registers_are_no_change() {
    let mut project = super::project();
    wrap(&mut project);
    project.write("gpu/a.cu", kernel("a", "1")).run("rebuild").ok();
    let before = project.read("ptx/a.ptx");
    project.write("../renumber", "").without_writing("verify").ok();
    project.without_writing("rebuild --force").ok();
    // The cache has what NVRTC gave.
    project.remove("kernels.lock").remove("ptx/a.ptx").json("rebuild").kernels(&["a cached"]);
    assert_ne!(project.read("ptx/a.ptx"), before);
    let before = project.remove("../renumber").read("ptx/a.ptx");
    // Only the very same compile keeps its bytes.
    project.append("gpu/a.cu", "// edited\n").run("rebuild").ok();
    assert_ne!(project.read("ptx/a.ptx"), before);
}

#[test]
fn a_build_script_is_its_own_worker_and_outlives_a_crash() {
    let mut project = example();
    wrap(&mut project);
    project.replace("build-time/Cargo.toml", "build-time", "with-nvrtc");
    project.set("CUDA_COMPUTE_CAP", "75").root.push("build-time");
    project.append("toolchains.toml", NVRTC);
    cargo(&project, "clean -p with-nvrtc").ok();
    cargo(&project, "run -vv").ok().says("using NVRTC 12.8.93").says(".entry scale");
    project.append("gpu/clip.cu", "// crash\n");
    cargo(&project, "build").exits(101).says("error[compile-failed]").says("NVRTC was killed");
}

#[test]
fn a_library_that_does_not_load_or_has_another_releases_parts_is_passed_over() {
    let mut project = super::project();
    wrap(&mut project);
    project.write("gpu/a.cu", kernel("a", "1"));
    let (own, newer) = (project.sandbox.join("wrapped"), tools::nvrtc(CUDA_13_1));
    for (part, name) in [("targets", "cuda_fp16.h"), ("bin", "ptxas")] {
        project.link(&format!("../wrapped/{part}"), newer.join(part).to_str().unwrap());
        project.run("doctor").exits(1).says(&format!("but {name} is from CUDA 13.1"));
    }
    fs::write(own.join("lib/libnvrtc.so.12"), "cut short").unwrap();
    project.run("doctor").exits(1).says("cannot compile a probe").says("file too short");
    let both = std::env::join_paths([own, tools::nvrtc(CUDA_12_8)]).unwrap();
    project.set("PTXBUILD_CUDA_PATHS", both).run("rebuild").ok();
}
