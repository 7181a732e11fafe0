//! `output = false`, and the choice of the PTX in a fat binary.

use std::fs;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, kernel};

const RECORD: &str = "{unkept}/gpu/a.sm_75.ptx";

fn only_a_binary(keys: &str) -> Project {
    let project = Project::with_kernels(&["a"]);
    project.replace("kernels.toml", "\"ptx\"", "false");
    project.append("kernels.toml", &format!("[[binary]]\noutput = 'bin'\n{keys}\n"));
    project
}

/// The architectures of the binary's machine code, and of its PTX.
fn contents(lock: &str) -> String {
    let lines = lock.lines().filter(|it| it.starts_with("images = ") || it.starts_with("ptx = "));
    lines.collect::<Vec<_>>().join("; ").replace(['"', '[', ']', ','], "").replace("sm_", "")
}

#[test]
fn no_ptx_is_written_and_its_record_still_guards() {
    let mut project = only_a_binary("arch = 'sm_80'");
    project
        .configure("types = true")
        .json("check")
        .exits(1)
        .finds(&["missing-output bin/a.fatbin", &format!("unlocked {RECORD}")]);
    project.run("rebuild").ok().says("0 PTX files, 1 binary written");
    assert!(project.files().keys().all(|path| !path.contains("ptx")));
    project.without_writing("verify").ok().finds(&[]);
    project.offer(&[]).without_writing("rebuild").ok().kernels(&["a fresh"]);
    project.offer(&[CUDA_12_8]);

    project
        .replace("gpu/a.cu", "float*", "int*")
        .json("check")
        .exits(1)
        .finds(&[&format!("stale {RECORD}")]);
    project.without_writing("rebuild").exits(1).finds(&[&format!("signature-changed {RECORD}")]);
    project.run("rebuild --accept-changes").ok();

    // With no cache either, a new image or count needs a new compile.
    for (old, new) in [("'sm_80'", "['sm_80', 'sm_90']"), ("types", "resources = 'sm_86'\ntypes")] {
        fs::remove_dir_all(project.home().join("cache")).unwrap();
        project.replace("kernels.toml", old, new).json("rebuild").ok().kernels(&["a compiled"]);
        project.json("check").ok().finds(&[]);
    }
}

#[test]
fn the_contract_survives_dropping_the_ptx() {
    let project = Project::built(&["a", "b"]);
    project.append("kernels.toml", "[[override]]\nkernels = 'a'\noutput = false\n");
    project.run("check").exits(2).says("keeps no PTX, and no [[binary]]");
    project.append("kernels.toml", "[[binary]]\nkernels = 'a'\noutput = 'bin'\narch = 'sm_80'\n");
    project.replace("gpu/a.cu", "int n", "long n");
    project.without_writing("rebuild --accept entry-removed").exits(1).says("signature-changed");
    project.run("rebuild --accept-changes").ok();
    assert!(!project.path("ptx/a.ptx").exists() && project.path("ptx/b.ptx").exists());
}

#[test]
fn a_gpu_that_no_binary_serves_is_an_error() {
    let project = only_a_binary("arch = 'sm_80'\nptx = false");
    project.replace("kernels.toml", "[policy]", "[policy]\ngpus = 'sm_90'");
    project.without_writing("rebuild").exits(1).finds(&["no-image bin/a.fatbin"]);
    project.replace("kernels.toml", "ptx = false", "").json("rebuild").ok().finds(&[]);
}

#[test]
fn upgrade_compares_what_is_not_kept_or_says_why_not() {
    let mut project = only_a_binary("arch = 'sm_80'");
    project
        .write("gpu/a.cu", include_str!("../../../native/kernels/histogram.cu"))
        .run("rebuild")
        .ok();
    let upgrade = "upgrade 13.1 --dry-run --min-driver 590";
    project.offer(&[CUDA_12_8, CUDA_13_1]).run(upgrade).ok().says("none is new on sm_75");
    fs::remove_dir_all(project.home().join("cache")).unwrap();
    project.offer(&[CUDA_13_1]).run(upgrade).ok().says("no PTX is kept, and the toolkit");
}

#[test]
fn a_fat_binary_holds_the_ptx_that_is_asked_for() {
    for (keys, expected) in [
        ("arch = [80, 90]", "images = 80 90; ptx = 75 90"),
        ("arch = [80, 90]\nptx = ['sm_90']", "images = 80 90; ptx = 90"),
        ("arch = []", "ptx = 75 90"),
        ("arch = []\nptx = 86", "ptx = 75"),
        ("arch = '80-real;90'", "images = 80 90; ptx = 90"),
        ("arch = ['75-virtual', '90-real']", "images = 90; ptx = 75"),
    ] {
        let project = only_a_binary(keys);
        project
            .replace("kernels.toml", "\"sm_75\"", "['75-virtual', '90-real']")
            .json("rebuild")
            .ok()
            .finds(&[]);
        assert_eq!(contents(&project.read("kernels.lock")), expected, "{keys}");
        project.run("audit bin/a.fatbin --gpu sm_120 --driver 580").ok();
    }
    only_a_binary("arch = []\nptx = false").run("check").exits(2).says("would hold nothing");
    only_a_binary("arch = 'all'")
        .run("check")
        .exits(2)
        .says("`all` is not an architecture for a file that is committed");
}

#[test]
fn all_is_what_the_toolkit_builds() {
    let mut project = only_a_binary("arch = 'native'");
    project.replace("kernels.toml", "'bin'", "'{out}'").replace(
        "kernels.toml",
        "\"sm_75\"",
        "'native'",
    );
    project.replace("kernels.toml", "8.7", "9.1").replace("toolchains.toml", "12.8", ">=12.0");
    project.write("gpu/a.cu", kernel("a", "__CUDA_ARCH__"));
    project.offer(&[CUDA_13_1]);
    project.run("build --out-dir ../out --arch all-major").ok();
    assert_eq!(
        contents(&project.read("../out/kernels.lock")),
        "images = 75 80 90 100 110 120; ptx = 120"
    );
    project.replace("kernels.toml", "'{out}'", "'{out}/{cc}.cubin'");
    for (build, has_volta) in [(CUDA_12_8, true), (CUDA_13_1, false)] {
        let files = project
            .offer(&[build])
            .run("build --out-dir out --arch all --list")
            .ok()
            .says("out/86.cubin")
            .stdout;
        assert_eq!((files.contains("70.cubin"), files.contains("ptx")), (has_volta, false));
    }
}

#[test]
fn the_help_names_the_form_of_the_target_that_has_an_instruction() {
    let project = Project::with_kernels(&[]);
    project
        .write("gpu/a.cu", r#"__global__ void a() { asm volatile("wgmma.fence.sync.aligned;"); }"#);
    project.replace("kernels.toml", "sm_75", "sm_90").run("rebuild").exits(1).says("sm_90a has it");
    project.replace("kernels.toml", "sm_90", "sm_80").run("rebuild").exits(1).never_says("has it");
}

#[test]
fn its_record_cannot_be_edited_and_diff_reads_it() {
    let project = only_a_binary("arch = 'sm_80'\nptx = false");
    project.configure("types = true").run("rebuild").ok();
    project.commit().replace("kernels.lock", "entries.\"a\"", "entries.\"z\"");
    project.run("check").exits(1).says("merged or edited");
    project.run("verify").exits(1).says("its entries or variables differ");
    project.git("checkout kernels.lock").ok();

    project.replace("gpu/a.cu", "float*", "int*").run("rebuild --accept-changes").ok();
    let diff = project.json("diff --base HEAD --exit-code").exits(1);
    diff.finds(&[&format!("signature-changed {RECORD}")]);
}
