//! The examples and the GitHub Action, run as their users run them. Each guard must also fail.

use std::fs;
use std::path::Path;

use crate::support::examples::{REPOSITORY, cargo, example};
use crate::support::{Project, Run, tools};

fn edit_the_kernel(project: &Project) {
    project.replace("gpu/scale.cu", "*= factor", "+= factor");
}

#[test]
fn the_guard_test_fails_on_an_edit_until_the_xtask_rebuilds() {
    let mut project = example();
    // The suite's own build has most of the dependencies.
    project.set("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    let guard = || cargo(&project, "test -p xtask --test ptx");
    guard().ok().says("1 passed");
    edit_the_kernel(&project);
    guard().exits(101).says("error[stale]: gpu/ptx/scale.ptx");
    cargo(&project, "xtask rebuild-ptx").ok().says("1 PTX file written");
    guard().ok().says("1 passed");

    // This xtask leaves the downloader out.
    project.offer(&[]);
    cargo(&project, "xtask rebuild-ptx --force").exits(2).says("without its `download` feature");
}

#[test]
fn build_rs_stops_the_build_on_an_edit_or_a_new_kernel() {
    let project = example();
    let run = || cargo(&project, "run -p build-rs");
    run().ok().says("mul.f32");
    edit_the_kernel(&project);
    run().exits(101).says("error[stale]: gpu/ptx/scale.ptx");
    project.run("rebuild").ok();
    run().ok().says("add.f32");
    project.write("gpu/new.cu", "");
    run().exits(101).says("error[missing-output]: gpu/ptx/new.ptx");

    project.remove("gpu/new.cu").replace("kernels.toml", "gpu/*.cu", "**/*.cu");
    project.configure("exclude = [\"bindings\", \"build-time\"]");
    project.append("kernels.toml", "[[host]]\nfiles = [\"*/src/*.rs\"]\nlookups = [\"find\"]\n");
    for (file, text, error) in
        [("new.cu", "", "missing-output"), ("cmake/src/a.rs", "find(\"b\");", "unknown-entry")]
    {
        run().ok();
        cargo(&project, "build -v -p build-rs").ok().never_says("build-script-build`");
        project.write(file, text);
        run().exits(101).says(error);
        project.remove(file);
    }
}

#[test]
fn cmake_ships_no_stale_ptx_and_has_a_target_that_rebuilds() {
    let mut project = example();
    project.put_first_on_path(&tools::build_systems());
    let cmake = |arguments: &str| Run::of(project.program("cmake").args(arguments.split(' ')));
    cmake("-G Ninja -S cmake -B build").ok();
    cmake("--build build").ok();
    edit_the_kernel(&project);
    cmake("--build build").exits(1).says("error[stale]: gpu/ptx/scale.ptx");
    cmake("--build build --target ptx-rebuild").ok();
    cmake("--build build").ok();
    assert!(project.read("build/ptx/scale.ptx").contains("add.f32"));
}

#[test]
fn the_action_annotates_the_file_by_its_path_in_the_workspace() {
    let mut scripts = include_str!("../../action.yml").split("run: |\n").skip(1);
    let script =
        scripts.find(|it| it.contains("--format github")).unwrap().split("\n\n").next().unwrap();
    let project = example();
    let step = |args: &str| {
        let mut bash = project.program(which::which("bash").unwrap());
        bash.env("GITHUB_WORKSPACE", &project.sandbox).env("ARGS", args);
        Run::of(bash.args(["-e", "-c", script]))
    };
    step("check").ok().never_says("::error");
    step("check gpu/ptx\n--max-ptx-version 8.0").exits(1).says("title=isa-too-new");
    edit_the_kernel(&project);
    step("check").exits(1).says("::error file=project/gpu/ptx/scale.ptx,title=stale::");
}

#[test]
fn the_manual_quotes_the_examples_as_they_are() {
    let manual = concat!(
        include_str!("../../docs/integration.md"),
        include_str!("../../docs/dotnet.md"),
        include_str!("../../docs/build-time.md")
    );
    let quotes: Vec<_> = manual.split("<!-- from ").skip(1).collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        let (path, rest) = quote.split_once(" -->\n```").unwrap();
        let (_, code) = rest.split("```").next().unwrap().split_once('\n').unwrap();
        let file = fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap();
        assert!(file.contains(code), "{path} no longer holds:\n{code}");
    }
}
