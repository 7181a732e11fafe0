//! `init` recovers flags by compiling, on projects that were built by hand.

mod account;
mod commands;
mod doubts;
mod host;
mod old_toolkits;
mod scope;
mod shipped;
mod slips;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel};

/// Fast math, `-fmad` and `-ftz` each change this.
const ARITHMETIC: &str = "out[0] * out[1] + out[2] / out[3]";

fn project() -> Project {
    let mut project = Project::empty("project");
    project.offer(&[CUDA_12_8, CUDA_13_1]);
    std::fs::create_dir(project.path("ptx")).unwrap();
    project
}

/// Writes `gpu/NAME.cu`, and compiles it to `ptx/NAME.ptx`.
fn build(project: &Project, name: &str, source: &str, nvcc: &str, flags: &str) {
    project.write(&format!("gpu/{name}.cu"), source);
    let arch = if flags.contains("-arch") { "" } else { "-arch=sm_75" };
    project.nvcc(nvcc, &format!("-ptx {arch} {flags} gpu/{name}.cu -o ptx/{name}.ptx"));
}

fn recovered(run: &Run) -> Vec<String> {
    run.rows("files", &["path", "status", "flags"])
}

/// Runs the commands that `init` suggests in a shell, and then `check` in the project's own environment.
#[track_caller]
fn follow(project: &Project, init: &Run) {
    let mut script =
        format!("set -e; ptxbuild() {{ '{}' \"$@\"; }}", env!("CARGO_BIN_EXE_ptxbuild"));
    for command in init.json()["next"].as_array().unwrap() {
        script += &format!("\n{}", command.as_str().unwrap());
    }
    Run::of(project.program("sh").args(["-c", &script])).ok();
    project.json("check").ok().finds(&[]);
}

#[test]
fn mixed_flags_of_two_toolkits_are_recovered_and_survive_the_rebuild() {
    let project = project();
    build(&project, "fast", &kernel("fast", ARITHMETIC), CUDA_13_1, "--use_fast_math");
    build(&project, "exact", &kernel("exact", ARITHMETIC), CUDA_12_8, "-fmad=false");
    build(&project, "ampere", &kernel("ampere", ARITHMETIC), CUDA_13_1, "-arch=sm_86");
    let pair = kernel("kept", ARITHMETIC) + &kernel("forgotten", "5");
    build(&project, "pair", &pair, CUDA_12_8, "-ftz=true");
    project.replace("gpu/pair.cu", "= 5", "= 6");
    let before = project.files();

    let run = project
        .json("init")
        .ok()
        .finds(&["not-reproducible ptx/pair.ptx"])
        .says("entries that differ: forgotten\"");
    assert_eq!(
        recovered(&run),
        [
            "ptx/ampere.ptx reproduced []",
            r#"ptx/exact.ptx reproduced ["-fmad=false"]"#,
            r#"ptx/fast.ptx reproduced ["--use_fast_math"]"#,
            r#"ptx/pair.ptx not-reproduced ["-ftz=true"]"#,
        ]
    );
    let mut after = project.files();
    after.retain(|path, _| !path.ends_with(".toml"));
    assert!(after == before, "init changed more than its two files");
    assert!(project.read("kernels.toml").contains("only the closest found: pair.ptx"));
    assert_eq!(project.json("init --force").ok().json()["compiles"], 0);

    project.json("rebuild").ok().kernels(&[
        "ampere cached",
        "exact cached",
        "fast cached",
        "pair cached",
    ]);
    let modules = project.json("check").ok().finds(&[]).rows("modules", &["version", "target"]);
    assert_eq!(modules, ["8.7 sm_75", "8.7 sm_75", "8.7 sm_75", "8.7 sm_86"]);
    assert!(project.read("ptx/fast.ptx").contains("div.approx.ftz"));
    assert!(
        !project.read("ptx/exact.ptx").contains("fma.")
            && project.read("ptx/ampere.ptx").contains("fma.rn.f32")
    );
    project.run("verify").ok();
}

#[test]
fn a_file_from_another_folder_and_system_is_still_reproduced() {
    let project = project();
    let source = "#include <assert.h>\n#include \"scale.cuh\"\n\
                  namespace { __device__ __noinline__ float scaled(float x) { return x * SCALE; } }\n\
                  extern \"C\" __global__ void k(float* out, int n) { assert(n > 0); out[n] = scaled(out[0]); }\n";
    let elsewhere = project.sandbox.join("else where");
    for folder in ["../else where", "."] {
        project
            .write(&format!("{folder}/gpu/k.cu"), source)
            .write(&format!("{folder}/common/scale.cuh"), "#define SCALE 3\n");
    }
    project.nvcc(
        CUDA_12_8,
        &format!(
            "-ptx -arch=sm_75 -lineinfo '-I{0}/common' '{0}/gpu/k.cu' -o ptx/k.ptx",
            elsewhere.display()
        ),
    );
    let ptx = project.read("ptx/k.ptx");
    assert!(ptx.contains("else where") && ptx.contains("_GLOBAL__N_"));
    project.write("ptx/k.ptx", ptx.replace('\n', "\r\n") + "\r\n");

    let run = project.json("init").ok().finds(&[]);
    assert_eq!(
        run.rows("files", &["status", "flags", "include"]),
        [r#"reproduced ["-lineinfo"] ["common"]"#]
    );
}

#[test]
fn a_standard_that_one_file_needs_becomes_the_default_and_macros_are_found() {
    let project = project();
    build(&project, "old", &kernel("old", "__cplusplus"), CUDA_12_8, "-std=c++14");
    let switched = format!(
        "#include <assert.h>\n#ifdef WIDE\n{}#else\n{}#endif\n",
        kernel("k", "(assert(n), 2)"),
        kernel("k", "1")
    );
    build(&project, "switched", &switched, CUDA_12_8, "-std=c++14 -DWIDE -DNDEBUG");
    build(
        &project,
        "rounded",
        &kernel("rounded", "__fadd_rn(out[0], out[1])"),
        CUDA_12_8,
        "-std=c++14",
    );

    assert_eq!(
        project.json("init").ok().finds(&[]).rows("files", &["path", "std", "flags"]),
        [
            "ptx/old.ptx c++14 []",
            "ptx/rounded.ptx c++14 []",
            r#"ptx/switched.ptx c++14 ["-DNDEBUG","-DWIDE"]"#
        ]
    );
    assert_eq!(project.read("kernels.toml").matches("std = ").count(), 1);
}

#[test]
fn a_script_gives_hints_is_corrected_and_is_never_run() {
    let project = project();
    build(&project, "tiled", &kernel("tiled", "TILE"), CUDA_12_8, "-DTILE=48");
    build(&project, "fused", &kernel("fused", "out[0] * out[1] + out[2]"), CUDA_12_8, "");
    project.write("build_ptx", "#!/bin/sh\ntouch ran\nSIZE=48\nnvcc -ptx \\\n  -DTILE=$SIZE gpu/tiled.cu\nnvcc -ptx -fmad=false gpu/fused.cu\n");

    let run = project.json("init").ok().finds(&["script-mismatch build_ptx"]);
    assert_eq!(
        recovered(&run),
        ["ptx/fused.ptx reproduced []", r#"ptx/tiled.ptx reproduced ["-DTILE=48"]"#]
    );
    run.says("line 6 gives -fmad=false, but built with no flags: fused\"");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_source_that_gained_an_entry_or_no_longer_compiles_is_said_so() {
    let project = project();
    build(&project, "grown", &kernel("grown", "1"), CUDA_12_8, "");
    project.append("gpu/grown.cu", &kernel("extra", "2"));
    project
        .write("ptx/broken.ptx", project.read("ptx/grown.ptx"))
        .write("gpu/broken.cu", "#include \"absent.h\"\n");
    project.replace("ptx/broken.ptx", "grown", "broken");
    project
        .run("init")
        .ok()
        .says("entries only in the source: extra")
        .says("its source does not compile")
        .says("absent.h")
        .says("`ptxbuild rebuild --accept-changes`");
}

#[test]
fn another_patch_release_can_confirm_a_file_but_cannot_condemn_it() {
    let project = project();
    build(&project, "same", &kernel("same", "1"), CUDA_12_8, "");
    project.replace("ptx/same.ptx", "V12.8.93", "V12.8.61");
    project
        .write("ptx/other.ptx", project.read("ptx/same.ptx").replace("same", "other"))
        .write("gpu/other.cu", kernel("other", "2"));
    let run = project.json("init").ok().finds(&["unverified ptx/other.ptx"]);
    assert_eq!(recovered(&run), ["ptx/other.ptx unverified []", "ptx/same.ptx reproduced []"]);
}

#[test]
fn an_empty_folder_gets_a_starter_that_builds() {
    let project = project();
    project.run("init").ok().says("kernels/saxpy.cu").says("`ptxbuild check`");
    project.json("rebuild").ok().kernels(&["saxpy compiled"]);
    project.json("check").ok().finds(&[]);
}

#[test]
fn a_second_build_of_one_source_and_an_optix_program_keep_their_own_settings() {
    let project = project();
    let source = format!("#ifndef VALUE\n#define VALUE 1\n#endif\n{}", kernel("fill", "VALUE"));
    build(&project, "fill", &source, CUDA_12_8, "");
    let seven = "-ptx -arch=sm_80 -DVALUE=7 gpu/fill.cu -o ptx/fill_seven.ptx";
    project
        .nvcc(CUDA_12_8, seven)
        .write("CMakeLists.txt", format!("add_custom_command(OUTPUT x\n  COMMAND nvcc {seven})"));
    let ray = "extern \"C\" __global__ void ray(int* out) { asm(\"call (%0), _optix_get_launch_index_x, ();\" : \"=r\"(*out)); }";
    build(&project, "ray", ray, CUDA_12_8, "");

    assert_eq!(
        recovered(&project.json("init").ok().finds(&[])),
        [
            "ptx/fill.ptx reproduced []",
            r#"ptx/fill_seven.ptx reproduced ["-DVALUE=7"]"#,
            "ptx/ray.ptx reproduced []"
        ]
    );
    let rebuilt = project.json("rebuild").ok().rows("kernels", &["name", "status", "written"]);
    assert_eq!(rebuilt, ["fill cached false", "fill_seven cached false", "ray cached false"]);
}

#[test]
fn committed_ptx_that_does_not_assemble_is_reproduced_and_frozen() {
    let project = project();
    build(&project, "gemm", include_str!("../../native/kernels/gemm_mma.cu"), CUDA_12_8, "");
    let run = project.json("init").ok().finds(&["assemble-failed ptx/gemm.ptx"]);
    assert_eq!(recovered(&run), ["ptx/gemm.ptx reproduced []"]);
    // No driver loads it, and freezing does not hide that.
    project.without_writing("rebuild").exits(1).finds(&["assemble-failed ptx/gemm.ptx"]);
}
