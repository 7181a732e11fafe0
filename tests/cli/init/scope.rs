//! Paths, `--exclude`, `-I` and `--flag`.

use super::{build, follow, project, recovered};
use crate::audit_lab::ptx;
use crate::support::{CUDA_12_8, Project, kernel};

/// With no toolkit: one kernel, and two older copies of it.
fn with_copies() -> Project {
    let project = Project::empty("project");
    for path in ["gpu/k.cu", "gpu/k_old.cu", "attic/2019/k.cu"] {
        project.write(path, kernel("k", "1"));
    }
    for path in ["ptx/k.ptx", "attic/2019/k.ptx", "build/k.ptx"] {
        project.write(path, ptx("8.7", "sm_75"));
    }
    project
}

#[test]
fn paths_and_exclusions_leave_copies_out() {
    let project = with_copies();
    let pairs = |arguments: &str| {
        project.json(&format!("init --force {arguments}")).ok().rows("files", &["path", "source"])
    };
    assert_eq!(pairs("."), ["attic/2019/k.ptx attic/2019/k.cu", "ptx/k.ptx gpu/k.cu"]);
    assert_eq!(pairs("gpu ./ptx/"), ["ptx/k.ptx gpu/k.cu"]);
    assert_eq!(pairs("gpu/k.cu build"), ["build/k.ptx gpu/k.cu"]);
    assert_eq!(pairs("--exclude attic --exclude '**/*_old.cu'"), ["ptx/k.ptx gpu/k.cu"]);

    project.write("gpu/fresh.cu", kernel("fresh", "1")).write("gpu/fresh_old.cu", "");
    project.json("check").finds(&["missing-output ptx/fresh.ptx", "unlocked ptx/k.ptx"]);
}

#[test]
fn a_path_folder_or_flag_that_cannot_be_meant_is_an_error_with_the_fix() {
    let project = with_copies();
    for (arguments, fix) in [
        ("gpu/k_odl.cu", "did you mean `gpu/k_old.cu`"),
        ("--exclude '*_old.cu'", "did you mean `**/*_old.cu`"),
        ("--exclude '*'", "exclude less"),
        ("../elsewhere", "in a folder above it"),
        ("-I nowhere", "name the folder that holds the headers"),
        ("-I '${UNSET}/include'", "set UNSET"),
        ("--flag -o", "`output` key"),
        ("--flag '-DA=$(id)'", "define the macro in a header"),
    ] {
        project.without_writing(&format!("init {arguments}")).exits(2).says(fix);
    }
}

#[test]
fn namesakes_in_folders_of_one_shape_share_a_glob_and_keep_their_own_settings() {
    let project = Project::empty("project");
    for (folder, target) in [("audio", "sm_75"), ("video", "sm_86")] {
        project
            .write(&format!("{folder}/gpu/k.cu"), kernel("k", "1"))
            .write(&format!("{folder}/gpu/k.ptx"), ptx("8.7", target));
    }
    project.run("init").ok();
    let toml = project.read("kernels.toml");
    assert!(toml.contains("kernels = [\"video/gpu/k.cu\"]\narch = \"sm_86\""), "{toml}");
    project.write("text/gpu/k.cu", kernel("k", "1")).run("check").says("text/gpu/k.ptx");
}

#[test]
fn given_flags_reach_every_kernel_and_the_search() {
    let project = project();
    project.write("gpu/first.h", "#define BASE 2\n");
    let flags = "-DTILE=48 -include gpu/first.h -std=c++20";
    build(&project, "k", &kernel("k", "TILE * BASE"), CUDA_12_8, flags);
    let run = project.json("init --flag -DTILE=48 --flag '-include gpu/first.h' --flag=-std=c++20");
    assert_eq!(recovered(&run), [r#"ptx/k.ptx reproduced ["-DTILE=48","-include gpu/first.h"]"#]);
    project.json("rebuild").ok().kernels(&["k cached"]);
}

#[test]
fn an_sdk_outside_the_project_becomes_a_variable_and_without_it_the_file_is_frozen() {
    let mut project = project();
    let header = "__device__ inline int index() { int i; asm(\"call (%0), _optix_get_launch_index_x, ();\" : \"=r\"(i)); return i; }";
    project.write("../ray sdk-9.0/include/optix.h", header);
    let source = format!("#include <optix.h>\n{}", kernel("__raygen__main", "index()"));
    build(&project, "ray", &source, CUDA_12_8, "'-I../ray sdk-9.0/include'");

    let run = project.json("init").ok().finds(&["compile-failed ptx/ray.ptx"]).says("-I DIR");
    assert_eq!(run.rows("files", &["reason"]), ["optix.h was not found when it was adopted"]);

    let run = project.commit().json("init --force -I '../ray sdk-9.0/include'").ok();
    let run = run.finds(&["replaced kernels.toml"]).says("frozen = true");
    let sdk = project.sandbox.join("ray sdk-9.0");
    assert_eq!(run.json()["variables"]["OPTIX_ROOT"], sdk.to_str().unwrap());
    let toml = project.read("kernels.toml");
    for line in ["include = [\"${OPTIX_ROOT}/include\"]", "assemble = false\nreason = \"an OptiX"] {
        assert!(toml.contains(line), "{toml}");
    }
    follow(&project, &run);

    project.set("MY_RAY_DIR", &sdk);
    let run = project.json("init --dry-run -I '../ray sdk-9.0/include'").ok();
    assert_eq!(run.rows("files", &["include"]), [r#"["${MY_RAY_DIR}/include"]"#]);
    let run = project.offer(&[]).json("init --dry-run").ok();
    assert_eq!(run.rows("files", &["frozen"]), ["true"]);
}

#[test]
fn what_git_would_not_commit_is_named() {
    let project = with_copies();
    project.write(".gitignore", "*.lock\n").git("init").ok();
    project.json("init gpu ptx").ok().finds(&["ignored kernels.lock", "unverified ptx/k.ptx"]);
}
