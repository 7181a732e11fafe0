//! Whose file is it? Bytes that ptxbuild did not write are never destroyed, by any command.

mod build_folders;

use std::fs;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel};

/// One file of each kind of output. `DIR` is their folder.
const EVERY_KIND: &str = "sources = [\"gpu/*.cu\"]\noutput = \"DIR\"\narch = \"sm_75\"\n\
    [policy]\nmax-ptx-version = \"9.1\"\n\
    [[binary]]\noutput = \"DIR/{name}.fatbin\"\narch = \"sm_80\"\n\
    [[binary]]\noutput = \"DIR/{name}.cubin\"\narch = \"sm_80\"\n\
    [[binary]]\noutput = \"DIR/{name}-ptx.fatbin\"\narch = []\n\
    [[binary]]\noutput = \"DIR/a.h.fatbin\"\narch = \"sm_80\"\nlink = true\n\
    [[bindings]]\nlanguage = \"c\"\npath = \"DIR/a.h\"\n";
const FILES: [&str; 6] = ["a-ptx.fatbin", "a.cubin", "a.fatbin", "a.h", "a.h.fatbin", "a.ptx"];

fn every_kind(folder: &str) -> Project {
    let mut project = Project::with_kernels(&["a"]);
    project.offer(&[CUDA_12_8, CUDA_13_1]).write("kernels.toml", EVERY_KIND.replace("DIR", folder));
    project
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    fs::read(project.path(path)).unwrap()
}

/// Adds bytes that leave the file what it was to the eye, and to its readers.
fn patch(project: &Project, path: &str) -> Vec<u8> {
    let addition: &[u8] = if path.ends_with("bin") { &[0; 8] } else { b"// by hand\n" };
    let patched = [&bytes(project, path), addition].concat();
    project.write(path, &patched);
    patched
}

/// Asserts that the run names a copy of `path`, which holds `old`.
#[track_caller]
fn keeps_a_copy(project: &Project, run: &Run, path: &str, old: &[u8]) {
    let messages = run.rows("findings", &["message"]);
    let copy =
        messages.iter().filter_map(|it| it.split_once("kept as ")).find(|it| it.1.ends_with(path));
    assert_eq!(bytes(project, copy.unwrap_or_else(|| panic!("no copy of {path}{run}")).1), old);
}

#[test]
fn verify_and_upgrade_notice_an_edit_of_each_kind() {
    let project = every_kind("made");
    project.run("rebuild").ok();
    for path in FILES.map(|name| format!("made/{name}")) {
        let own = bytes(&project, &path);
        patch(&project, &path);
        assert_eq!(project.json("verify").exits(1).rows("findings", &["path"]), [&*path]);
        project.write(&path, own);
    }
    patch(&project, "made/a.ptx");
    project.run("upgrade 13.1 --dry-run --accept-changes").ok().says("mixes that change");
}

#[test]
fn in_the_project_a_users_file_needs_accepting_and_is_copied() {
    for command in ["rebuild", "rebuild --force", "upgrade 13.1"] {
        let project = every_kind("made");
        let paths = FILES.map(|name| format!("made/{name}"));
        for path in &paths {
            project.write(path, path);
        }
        let refused = project.without_writing(command).exits(1).rows("findings", &["code", "path"]);
        assert!(
            paths.iter().all(|path| refused.contains(&format!("unlocked {path}"))),
            "{refused:?}"
        );
        project.without_writing(&format!("{command} --accept unlocked --dry-run")).ok();

        let run = project.json(&format!("{command} --accept unlocked")).ok();
        paths.iter().for_each(|path| keeps_a_copy(&project, &run, path, path.as_bytes()));
        project.json("check").ok().finds(&[]);
    }
}

#[test]
fn in_the_project_an_edited_output_is_copied_unless_git_has_it() {
    for command in ["rebuild", "upgrade 13.1"] {
        let project = every_kind("made");
        project.json("rebuild").ok().finds(&[]);
        project.commit();
        let paths = FILES.map(|name| format!("made/{name}"));
        let patched = paths.each_ref().map(|path| patch(&project, path));
        let run = project.json(command).ok();
        paths.iter().zip(patched).for_each(|(path, old)| keeps_a_copy(&project, &run, path, &old));
        project.git("status --porcelain --untracked-files").ok().never_says(".ptxbuild");

        paths.iter().for_each(|path| drop(patch(&project, path)));
        project.commit().json("rebuild").ok().finds(&[]);
        assert!(!project.read("made/a.h").contains("by hand"));
    }
}

#[test]
fn an_edited_output_that_is_no_longer_planned_stays_in_either_store() {
    let stores = [
        ("made", "made", "rebuild --accept-changes"),
        ("made", "made", "upgrade 13.1 --accept-changes"),
        ("{out}", "../out", "build --out-dir ../out"),
    ];
    for (output, folder, command) in stores {
        let project = every_kind(output);
        project.write("gpu/b.cu", kernel("b", "1"));
        project.run(if output == "made" { "rebuild" } else { command }).ok();
        let paths = FILES.map(|name| format!("{folder}/{name}"));
        let patched = paths.each_ref().map(|path| patch(&project, path));
        project.remove("gpu/a.cu").replace("kernels.toml", "/a.h", "/other.h");
        project.run(command).ok().says("is kept although its record is removed");
        assert_eq!(paths.each_ref().map(|path| bytes(&project, path)), patched, "{command}");
    }
}

#[test]
fn a_later_copy_never_replaces_an_earlier_one() {
    let project = Project::built(&["a"]);
    let patched = patch(&project, "ptx/a.ptx");
    let message = project.json("rebuild").ok().rows("findings", &["message"]).remove(0);
    let first = message.split_once("kept as ").unwrap().1;
    project.write(first, "worked on since").write("ptx/a.ptx", &patched);
    keeps_a_copy(&project, &project.json("rebuild").ok(), "ptx/a.ptx", &patched);
    assert_eq!(project.read(first), "worked on since");
}

#[test]
fn where_no_copy_can_be_made_nothing_is_replaced() {
    let project = Project::built(&["a"]);
    patch(&project, "ptx/a.ptx");
    project.write(".ptxbuild", "a file in the folder's way").without_writing("rebuild").exits(2);
}

#[test]
fn thawing_copies_the_file_that_was_frozen() {
    let project = Project::built(&["a"]);
    let (patched, freeze) =
        (patch(&project, "ptx/a.ptx"), "[[override]]\nkernels = 'a'\nfrozen = true\n");
    project.append("kernels.toml", freeze).run("rebuild --accept edited").ok();
    let run = project.replace("kernels.toml", freeze, "").json("rebuild").ok();
    keeps_a_copy(&project, &run, "ptx/a.ptx", &patched);
}

#[test]
fn an_unrecorded_binary_goes_through_the_gate() {
    let cases = [
        ("-cubin -arch=sm_80", "a.cubin", kernel("a", "1") + &kernel("more", "1"), "entry-removed"),
        ("-cubin -arch=sm_86", "a.cubin", kernel("a", "1"), "target-mismatch"),
        (
            "-fatbin -gencode=arch=compute_75,code=[sm_80,compute_75]",
            "a.fatbin",
            kernel("a", "1").replace("int n", "long n"),
            "signature-changed",
        ),
    ];
    for (options, name, source, code) in cases {
        let (project, path) = (every_kind("made"), format!("made/{name}"));
        project
            .write("old.cu", source)
            .write(&path, "")
            .nvcc(CUDA_12_8, &format!("{options} old.cu -o {path}"));
        let old = bytes(&project, &path);
        project.without_writing("rebuild").exits(1).finds(&[&format!("{code} {path}")]);
        keeps_a_copy(
            &project,
            &project.json(&format!("rebuild --accept {code}")).ok(),
            &path,
            &old,
        );
    }
}

#[test]
fn init_copies_what_it_replaces_keeps_the_tables_that_fit_and_names_the_rest() {
    let project = Project::built(&["a"]);
    let kept = "\n[[host]]\nfiles = [\"*.c\"]\nlookups = [\"mine\"]\n";
    let dropped = "[[kernel]]\nsource = \"gone.cu\"\n[[binary]]\nkernels = \"gone\"\noutput = \"old\"\narch = \"sm_80\"\n";
    project.configure("resources = \"sm_86\"\ntypes = false");
    project.append("kernels.toml", &[kept, dropped].concat());
    project.append("toolchains.toml", "[toolchain.other]\ncuda = \"13.1\"\n");
    let old = ["kernels.toml", "toolchains.toml"].map(|name| (name, bytes(&project, name)));

    project.without_writing("init --dry-run").ok().says("resources");
    let run = project.json("init --force").ok();
    old.iter().for_each(|(name, old)| keeps_a_copy(&project, &run, name, old));
    assert!(project.read("kernels.toml").ends_with(kept));
    let lost = [
        "resources = ",
        "types = false",
        "[[kernel]] with source",
        "[[binary]] with kernels",
        "toolchain.other.cuda",
    ];
    lost.into_iter()
        .fold(run, Run::says)
        .never_says("[[host]] with")
        .never_says("output = \\\"ptx");
}

#[test]
fn init_does_not_confirm_cached_ptx_that_ptxas_refused() {
    let project = Project::with_kernels(&["a"]);
    let too_new =
        "unsigned r; asm volatile(\"redux.sync.add.u32 %0, 1, 1;\" : \"=r\"(r)); out[n] = r";
    project.write("gpu/b.cu", kernel("b", "1").replace("out[n] = 1", too_new));
    project.configure("resources = \"sm_75\"").json("rebuild").exits(1).says("assemble-failed");
    project
        .remove("kernels.toml")
        .remove("toolchains.toml")
        .json("init")
        .ok()
        .says("assemble-failed");
}
