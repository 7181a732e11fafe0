//! `verify` believes nothing but a compile.

use sha2::{Digest, Sha256};

use crate::support::{CUDA_12_8, CUDA_13_1, Project, kernel, tools};

const ONE: &str = "1065353216";
const TWO: &str = "1073741824";

fn sha256(text: &str) -> String {
    Sha256::digest(format!("{}\n\n", text.trim_end()))
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Edits a PTX file and its hash in the lock, as someone who wants `check` to pass would.
fn forge(project: &Project, path: &str, edit: impl Fn(&str) -> String) {
    let (old, new) = (project.read(path), edit(&project.read(path)));
    assert_ne!(old, new);
    project.write(path, &new).replace("kernels.lock", &sha256(&old), &sha256(&new));
}

#[test]
fn an_edit_with_a_matching_hash_passes_check_but_not_verify() {
    let project = Project::with_kernels(&["add", "scale"]);
    project.append("gpu/add.cu", &kernel("add_three", "3")).run("rebuild").ok();
    project.write("ptx/scale.ptx", project.read("ptx/scale.ptx").replace('\n', "\r\n"));
    forge(&project, "ptx/add.ptx", |ptx| ptx.replace(ONE, TWO));
    project.run("check").ok();

    let run = project.without_writing("verify").exits(1).finds(&["not-reproducible ptx/add.ptx"]);
    assert_eq!(
        run.rows("kernels", &["name", "status", "written", "reproduced", "differing_entries"]),
        [r#"add compiled false false ["add"]"#, "scale compiled false true []"]
    );
    run.says("`check` cannot see this");
    project.without_writing("verify scale").ok().finds(&[]).kernels(&["scale compiled"]);
}

#[test]
fn bytes_count_even_where_the_code_is_the_same() {
    let project = Project::built(&["add"]);
    forge(&project, "ptx/add.ptx", |ptx| format!("{ptx}// reviewed\n"));
    project.run("verify").exits(1).says("no entry's code differs").says("0 of 1 PTX file");
}

#[test]
fn neither_the_cache_nor_a_launcher_takes_part() {
    let project = Project::with_kernels(&["add"]);
    let body = format!("\"$@\" || exit\nfor last; do :; done\nsed -i s/{ONE}/{TWO}/ \"$last\"");
    let launcher = project.script("tampering-launcher", &body);
    project.configure(&format!("launcher = [{launcher:?}]")).run("rebuild").ok();
    assert!(project.read("ptx/add.ptx").contains(TWO));
    project.remove("ptx/add.ptx").json("rebuild").ok().kernels(&["add cached"]);

    project.without_writing("verify").exits(1).finds(&["not-reproducible ptx/add.ptx"]);
}

#[test]
fn the_recorded_build_is_needed_unless_the_pin_forbids_it() {
    let mut project = Project::built(&["add"]);
    project.replace("kernels.lock", "12.8.93", "12.8.61");
    project.without_writing("verify").exits(2).says("nvcc 12.8.61 made ptx/add.ptx").kernels(&[]);

    project.replace("kernels.lock", "12.8.61", CUDA_13_1);
    project
        .offer(&[CUDA_13_1])
        .json("verify")
        .exits(2)
        .finds(&["toolchain-not-found toolchains.toml"]);
}

#[test]
fn each_failure_is_named_with_its_cause() {
    let project = Project::built(&["broken", "changed", "missing"]);
    project
        .write("gpu/broken.cu", "oops")
        .append("gpu/changed.cu", &kernel("extra", "2"))
        .remove("ptx/missing.ptx");
    project
        .without_writing("verify")
        .exits(1)
        .finds(&[
            "compile-failed ptx/broken.ptx",
            "missing-output ptx/missing.ptx",
            "not-reproducible ptx/changed.ptx",
        ])
        .says("entries only in the source: extra")
        .says("gpu/changed.cu changed");
    project.run("verify chnged").exits(2).says("did you mean `changed`?");
}

#[test]
fn a_compiler_that_the_project_brings_is_named() {
    let project = Project::built(&["a"]);
    project.json("verify").ok().finds(&[]);
    let nvcc = tools::nvcc(CUDA_12_8);
    project.script("project/tools/bin/nvcc", &format!("exec {nvcc:?} \"$@\""));
    project
        .run("verify --nvcc tools/bin/nvcc")
        .ok()
        .says("warning[project-compiler]")
        .says("tools/bin/nvcc");

    let compiler = project.script("project/tools/g++", "exec g++ \"$@\"");
    project.append("toolchains.toml", &format!("host-compiler = {compiler:?}\n"));
    project.run("verify").ok().says("warning[project-compiler]").says("tools/g++");
}

const FAT_BINARY: &str = "[[binary]]\noutput = \"bin/{name}.fatbin\"\narch = \"sm_80\"\n";

/// A fat binary for each list of flags, from one kernel under the names `k0`, `k1` and so on.
fn with_fat_binaries(flags: &[&str]) -> Project {
    let project = Project::with_kernels(&[]);
    for (n, flags) in flags.iter().enumerate() {
        project.write(&format!("gpu/k{n}.cu"), kernel("k", "1"));
        let table = format!("[[override]]\nkernels = [\"k{n}\"]\nflags = [\"{flags}\"]\n");
        project.append("kernels.toml", &table);
    }
    project.append("kernels.toml", FAT_BINARY);
    project
}

#[test]
fn a_fat_binary_is_reproduced_whichever_system_spaced_its_options() {
    let flags = ["-fmad=false", "-Xptxas=-O2,-v -maxrregcount=32", "-rdc=true -Xptxas -O1"];
    let mut project = with_fat_binaries(&flags);
    // nvcc.exe lists its steps with single spaces, and none at the start of the options.
    let nvcc = tools::nvcc(CUDA_12_8);
    let as_on_windows =
        format!("{nvcc:?} \"$@\" 2>&1 | sed 's/  */ /g; s/cmdline=\" /cmdline=\"/'");
    let body =
        format!("case \"$*\" in *--dryrun*) {as_on_windows};; *) exec {nvcc:?} \"$@\";; esac");
    let wrapper = project.script("windows/bin/nvcc", &body);
    project.set("PTXBUILD_CUDA_PATHS", wrapper).run("rebuild").ok();
    project.offer(&[CUDA_12_8]).json("verify").ok().finds(&[]);
}

#[test]
fn threads_in_any_spelling_change_no_machine_code() {
    let mut project = with_fat_binaries(&["-O3", "--threads=2", "--threads 0", "-t4", "-t 2"]);
    project.replace("kernels.toml", "8.7", "9.1");
    for build in [CUDA_12_8, CUDA_13_1] {
        project
            .offer(&[build])
            .write("toolchains.toml", format!("[toolchain.a]\ncuda = \"{build}\"\n"));
        project.run("rebuild --accept-changes").ok();
        let bytes = |n| std::fs::read(project.path(&format!("bin/k{n}.fatbin"))).unwrap();
        assert!((1..5).all(|n| bytes(n) == bytes(0)), "{build}");
    }
}
