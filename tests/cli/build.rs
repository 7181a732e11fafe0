//! `build`: what goes to `{out}`, and what it leaves alone.

mod cargo;
mod init;
mod native;
mod systems;
mod wishes;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel};

const BUILD: &str = "build --out-dir ../out";

/// Kernels that go to `{out}`, for sm_75, by any toolkit. Only CUDA 12.8 is in reach.
fn project(kernels: &[&str]) -> Project {
    let project = Project::with_kernels(kernels);
    let layout = "sources = [\"gpu/*.cu\"]\noutput = \"{out}/{name}.ptx\"\narch = \"sm_75\"\n";
    project
        .write("kernels.toml", layout)
        .write("toolchains.toml", "[toolchain.any]\ncuda = \">=12.0\"\n");
    project
}

/// When each file and folder at or below `top` last changed.
fn times(top: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let entries = walkdir::WalkDir::new(top).into_iter().map(Result::unwrap);
    entries.map(|it| (it.path().into(), it.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn out_follows_the_plan_and_the_project_is_never_written() {
    let project = project(&["a", "b"]);
    // Permissions do not stop root, but a folder's time shows even a file that came and went.
    let build = || {
        let before = times(&project.root);
        let run = project.json(BUILD);
        assert_eq!(times(&project.root), before, "{run}");
        run
    };
    let time = |name: &str| project.path(name).metadata().unwrap().modified().unwrap();
    let listed = project.run(&format!("{BUILD} --list")).ok();
    assert_eq!(listed.stdout, "../out/a.ptx\n../out/b.ptx\n");
    assert!(!project.path("../out").exists());

    build().ok().finds(&[]).kernels(&["a compiled", "b compiled"]);
    assert!(project.read("../out/a.ptx").contains(".entry a("));
    assert!(!project.read("../out/kernels.lock").contains("Commit it"));
    let first = times(&project.path("../out"));
    build().ok().kernels(&["a fresh", "b fresh"]);
    assert_eq!(times(&project.path("../out")), first);

    let written = time("../out/a.ptx");
    project.append("gpu/a.cu", "// The same code.\n");
    build().ok().kernels(&["a compiled", "b fresh"]);
    assert_eq!(time("../out/a.ptx"), written);

    project.write("gpu/a.cu", kernel("renamed", "1")).write("gpu/b.cu", "mistake");
    build().exits(1).finds(&["compile-failed {out}/b.ptx"]);
    assert_eq!(time("../out/a.ptx"), written);

    // Neither the new entry nor the removal needs accepting.
    project.remove("gpu/b.cu").write("../out/theirs.txt", "");
    build().ok().finds(&[]).kernels(&["a cached"]);
    assert!(project.read("../out/a.ptx").contains(".entry renamed("));
    assert!(!project.path("../out/b.ptx").exists() && project.path("../out/theirs.txt").exists());

    project.remove("../out/a.ptx").run(BUILD).ok().says("same bytes");
    project.write("../out/kernels.lock", "damaged");
    build().ok().finds(&[]).kernels(&["a cached"]);
}

#[test]
fn a_build_takes_neither_a_project_s_folder_nor_a_stranger_s_file() {
    let project = project(&["a"]);
    project.without_writing("build --out-dir .").exits(2).says("a folder of its own");
    project.write("../out/a.ptx", "// By hand.\n");
    project.json(BUILD).exits(1).finds(&["unlocked {out}/a.ptx"]).says("move it away");
    assert_eq!(project.read("../out/a.ptx"), "// By hand.\n");
}

#[test]
fn builds_into_two_folders_run_at_once_each_for_its_arch() {
    let mut project = project(&["a"]);
    // Neither compile goes on until both have started.
    project.fake_nvcc("echo >> ../log; until [ $(wc -l < ../log) -ge 2 ]; do sleep 0.02; done");
    project.set("PTXBUILD_COMPILE_TIMEOUT", "120");
    let archs = ["sm_80", "sm_86"];
    let builds = archs.map(|arch| {
        let mut build = project.command(&format!("build --out-dir ../{arch} --arch {arch}"));
        build.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for (build, arch) in builds.into_iter().zip(archs) {
        Run::from(build.wait_with_output().unwrap()).ok();
        assert!(project.read(&format!("../{arch}/a.ptx")).contains(&format!(".target {arch}")));
    }
    project.run(&format!("{BUILD} --arch pascal")).exits(2).says("pascal");
}

#[test]
fn a_build_needs_no_writable_home() {
    let mut project = project(&["a"]);
    // Not even root can make a folder below a file.
    let home = project.write("../file", "").path("../file/home");
    project.set("PTXBUILD_HOME", "").set("HOME", home);
    project.without_writing(BUILD).ok().finds(&[]).kernels(&["a compiled"]);
    assert!(project.read("../out/a.ptx").contains(".entry a("));
}

#[test]
fn build_checks_what_is_committed_and_rebuild_passes_over_out() {
    let mut project = Project::with_kernels(&["kept", "made"]);
    let made = "[[kernel]]\nname = \"made\"\nsource = \"gpu/made.cu\"\noutput = \"{out}\"\n";
    project.append("kernels.toml", made).replace("kernels.toml", "gpu/*.cu", "gpu/kept.cu");
    project.without_writing(BUILD).exits(1).finds(&["missing-output ptx/kept.ptx"]);
    project.json("rebuild").ok().kernels(&["kept compiled"]);
    assert!(!project.read("kernels.lock").contains("made") && !project.path("{out}").exists());
    project.without_writing(BUILD).ok().finds(&[]).kernels(&["made cached"]);
    assert!(!project.read("../out/kernels.lock").contains("kept"));

    project.write("gpu/made.cu", "mistake");
    project.run("check").ok().says("left for `ptxbuild build`: 1 source");
    project.without_writing("rebuild").ok().kernels(&["kept fresh"]);

    project.write("gpu/made.cu", kernel("made", "1")).write("gpu/kept.cu", kernel("kept", "2"));
    project.without_writing(BUILD).exits(1).finds(&["stale ptx/kept.ptx"]);

    project.offer(&[]).replace("toolchains.toml", "12.8", ">=12.0");
    project.run("check").exits(2).says("range");
    project.replace("toolchains.toml", ">=12.0", "12.8").replace("kernels.toml", "sm_75", "native");
    project.run("check").exits(2).says("not an architecture for a file that is committed");
}

#[test]
fn a_build_makes_binaries_and_bindings_and_checks_lookups() {
    let project = project(&["scale"]);
    let binary = "[[binary]]\noutput = \"{out}/bin/{name}.fatbin\"\narch = [\"sm_80\"]\n";
    let bindings = "[[bindings]]\nlanguage = \"c\"\npath = \"{out}/kernels.h\"\n";
    let host = "[[host]]\nfiles = [\"*.c\"]\nlookups = [\"find\"]\n";
    project.append("kernels.toml", &[host, bindings, binary].concat());
    project.write("main.c", "void f() { find(\"scael\"); }\n");
    project.json(BUILD).exits(1).finds(&["unknown-entry main.c"]);

    project.replace("main.c", "scael", "scale").without_writing(BUILD).ok().finds(&[]);
    project.run("audit ../out/bin/scale.fatbin --gpu sm_80").ok();
    assert!(project.read("../out/kernels.h").contains("bin/scale.fatbin"));
    // With nothing to compile, too.
    project.write("other.c", "void g() { find(\"absent\"); }\n");
    project.json(BUILD).exits(1).finds(&["unknown-entry other.c"]);

    project.remove("other.c").replace("kernels.toml", &[bindings, binary].concat(), "");
    project.json(BUILD).ok().finds(&[]);
    for gone in ["../out/bin/scale.fatbin", "../out/kernels.h"] {
        assert!(!project.path(gone).exists(), "{gone}");
    }
}

#[test]
fn with_no_toolkit_nothing_is_downloaded_without_auto_install() {
    let mut project = project(&["a"]);
    let client = project.script("conda/micromamba", "echo \"$@\" >> \"$0.log\"; exit 1");
    // With a mirror named, the client would not be asked.
    project.offer(&[]).put_first_on_path(client.parent().unwrap()).set("PTXBUILD_MIRROR", "");
    project.run(&format!("{BUILD} --list")).ok();
    project.run(BUILD).exits(2).says("no nvcc was found in").says("ptxbuild toolchain install");
    assert!(!project.path("../conda/micromamba.log").exists());

    project.write(
        "toolchains.toml",
        "auto-install = true\n[toolchain.any]\ncuda = \">=12.0, <12.8\"\n",
    );
    project.run(BUILD).exits(2);
    assert!(project.read("../conda/micromamba.log").contains("=12.6"), "12.7 has no toolkit");
}

#[test]
fn with_a_depfile_the_stamp_moves_only_when_something_was_written() {
    let project = project(&["a", "b"]);
    let build = format!("{BUILD} --depfile ../a.d --stamp ../stamp");
    let stamp = || {
        project.run(&build).ok();
        project.path("../stamp").metadata().unwrap().modified().unwrap()
    };
    // As release 0.1 wrote it.
    project.write("../a.d", "../stamp: \\\n  /p/kernels.toml\n\n/p/kernels.toml: \n");
    let first = stamp();
    // Older CMake needs the last space.
    let rule = ": \\\n  ptxbuild-runs-every-time\n\nptxbuild-runs-every-time: \n";
    assert_eq!(project.read("../a.d"), format!("../stamp{rule}"));
    assert_eq!(stamp(), first);
    project.remove("gpu/b.cu");
    assert!(stamp() > first);

    project.run(&format!("{BUILD} --depfile ../a.d")).ok();
    assert_eq!(project.read("../a.d"), format!("../out/a.ptx{rule}"));
    project.remove("../stamp").write("gpu/a.cu", "#error\n").run(&build).exits(1);
    assert!(!project.path("../stamp").exists());
}

#[test]
fn an_edit_made_during_a_build_is_newer_than_its_stamp() {
    let mut project = project(&["a"]);
    project.fake_nvcc("sleep 0.05; touch ../edited");
    project.run(&format!("{BUILD} --stamp ../stamp")).ok();
    let times = times(&project.sandbox);
    assert!(times[&project.sandbox.join("stamp")] < times[&project.sandbox.join("edited")]);
}

#[test]
fn only_the_names_of_a_depfile_s_targets_must_suit_make() {
    let project = Project::empty("a=b%").configured(&["a"]);
    project.replace("kernels.toml", "\"ptx\"", "\"{out}\"");
    project.run(&format!("{BUILD} --depfile ../a.d")).ok();
    project.run("build --out-dir ../A=1 --depfile ../a.d").exits(2).says("a depfile cannot hold");
    assert!(!project.path("../A=1").exists());
}

#[test]
fn a_build_folder_does_not_keep_what_another_patch_release_made() {
    let mut project = project(&["a"]);
    project.replace("toolchains.toml", ">=12.0", "12.4");
    for builds in [&["12.4.99"][..], &["12.4.99", "12.4.131"]] {
        project.offer(builds).run(BUILD).ok();
        assert!(project.read("../out/a.ptx").contains(builds[builds.len() - 1]));
    }
    project.offer(&[]).json(BUILD).ok().kernels(&["a fresh"]);
}

#[test]
fn no_number_of_warnings_hides_the_error() {
    let project = project(&[]);
    let unused = (0..80).map(|n| format!("__global__ void k{n}() {{ int unused{n}; }}\n"));
    project.write("gpu/a.cu", String::from_iter(unused) + "__global__ void last() { slip; }\n");
    let failed = project.run(BUILD).exits(1).says("\"slip\" is undefined").says("unused1");
    failed.never_says("unused2").says("more of its warnings");
}

#[test]
fn doctor_selects_the_toolkit_that_a_build_would() {
    let mut project = project(&["a"]);
    project.offer(&[CUDA_12_8, CUDA_13_1]).replace("kernels.toml", "sm_75", "sm_61");
    project.without_writing("doctor").ok();
    project.run("doctor").says("cuda-12.8.93/bin/nvcc: it is the newest").says("sm_61");
    project.replace("toolchains.toml", ">=12.0", "13.1").run("doctor").exits(1).says("sm_61");
}
