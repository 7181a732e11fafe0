//! PTX from toolkits that no longer install, and sources that today's do not compile.

use super::{follow, project};
use crate::support::{Project, kernel};

/// As an nvcc of this build wrote it for `kernel("k", ..)`.
fn old_ptx(nvcc: &str, isa: &str, target: &str) -> String {
    let (release, _) = nvcc.rsplit_once('.').unwrap();
    format!(
        "// Cuda compilation tools, release {release}, V{nvcc}\n.version {isa}\n.target {target}\n\
         .address_size 64\n.visible .entry k(.param .u64 out, .param .u32 n)\n{{\nret;\n}}\n"
    )
}

fn with_two_generations() -> Project {
    let project = project();
    project
        .write("gpu/k.cu", kernel("k", "1"))
        .write("ptx/k-sm30.ptx", old_ptx("9.2.148", "6.2", "sm_30"))
        .write("ptx/k-sm61.ptx", old_ptx("11.2.152", "7.2", "sm_61"));
    project
}

fn with_old_kernel(source: &str) -> Project {
    let project = project();
    project.write("gpu/k.cu", source).write("ptx/k.ptx", old_ptx("10.1.243", "6.4", "sm_50"));
    project
}

#[test]
fn what_the_pin_cannot_build_is_frozen_and_the_rest_is_raised() {
    let project = with_two_generations();
    let before = project.read("ptx/k-sm30.ptx");
    project.run("init").ok().says("loses the drivers before R570").says("--arch sm_50");
    let run = project.json("init --force").ok();
    let run = run.finds(&["unsupported-arch ptx/k-sm30.ptx", "unverified ptx/k-sm61.ptx"]);
    assert_eq!(
        run.rows("files", &["target", "reason"]),
        ["sm_30 CUDA 12.0 and later cannot build sm_30", "sm_61 null"]
    );
    follow(&project, &run);
    assert_eq!(project.read("ptx/k-sm30.ptx"), before);
    for file in ["kernels.toml", "toolchains.toml"] {
        let text = project.read(file);
        assert!(!text.contains("R570") && !text.contains("ISA 8.7"), "{text}");
    }
    project.write("gpu/fresh.cu", kernel("fresh", "1")).run("check").says("ptx/fresh-sm61.ptx");
}

#[test]
fn with_an_architecture_it_moves_and_the_lost_gpus_are_named() {
    let project = with_two_generations();
    project.without_writing("init --arch sm_35").exits(2).says("cannot build it");
    project.without_writing("init --cuda 9.2").exits(2).says("nothing before 11.4");
    project.run("init --arch sm_50").ok().says("loses the GPUs of sm_30, sm_32, sm_35, sm_37\n");
    let run = project.json("init --force --arch sm_50").ok();
    assert_eq!(run.rows("files", &["moved_from", "target"]), ["null sm_61", "sm_30 sm_50"]);
    follow(&project, &run);
    assert!(project.read("ptx/k-sm30.ptx").contains(".target sm_50"));
}

#[test]
fn a_project_that_is_all_frozen_is_locked_with_no_cuda_and_its_next_kernel_can_be_built() {
    let mut project = with_two_generations();
    project.offer(&[]).remove("ptx/k-sm61.ptx");
    follow(&project, &project.json("init").ok());
    project.write("gpu/fresh.cu", kernel("fresh", "1")).run("check").says("ptx/fresh-sm50.ptx");
}

#[test]
fn a_source_that_the_pin_refuses_is_frozen_or_if_new_left_out() {
    let source = format!("texture<float> image;\n{}", kernel("k", "tex1Dfetch(image, n)"));
    let project = with_old_kernel(&source);
    let run = project.json("init").ok().finds(&["compile-failed ptx/k.ptx"]).says("texture");
    follow(&project, &run);

    project.remove("ptx/k.ptx").remove("kernels.lock");
    project.without_writing("init --force").exits(2).says("cannot be built");
    let run = project.write("gpu/fine.cu", kernel("fine", "1")).json("init --force").ok();
    assert_eq!(run.json()["left_out"][0], "gpu/k.cu");
    follow(&project, &run);
}

#[test]
fn a_flag_that_nvcc_asks_for_is_added() {
    let source =
        format!("constexpr int twice(int n) {{ return 2 * n; }}\n{}", kernel("k", "twice(n)"));
    let project = with_old_kernel(&source);
    let run = project.json("init").ok();
    assert_eq!(run.rows("files", &["frozen", "flags"]), [r#"false ["--expt-relaxed-constexpr"]"#]);
    follow(&project, &run);
}

#[test]
fn only_an_assert_that_the_compiler_sees_suggests_ndebug() {
    let flags = |project: &Project| project.json("init").ok().rows("files", &["flags"]);
    let head =
        "#include <assert.h>\n// assert(0);\n/*\n#include <curand_kernel.h>\nassert(0); */\n";
    let mut project = with_old_kernel(&format!("{head}{}", kernel("k", "1")));
    assert_eq!(flags(project.offer(&[])), ["[]"]);
    assert!(!project.read("toolchains.toml").contains("libraries"));

    let project = with_old_kernel(&format!("#if 0\nassert(0);\n#endif\n{}", kernel("k", "1")));
    assert_eq!(flags(&project), ["[]"]);
    let project = with_old_kernel(&format!("{head}{}", kernel("k", "(assert(n), 1)")));
    assert_eq!(flags(&project), [r#"["-DNDEBUG"]"#]);
}

#[test]
fn flags_of_cmake_and_of_a_readme_are_kept_where_no_compile_can_find_them() {
    let mut project = with_old_kernel(&kernel("k", "TILE + WIDE"));
    let cmake = "project(k CUDA)\nadd_library(k OBJECT gpu/k.cu)\n#[[\nadd_definitions(--restrict)\n]]\n\
                 set_property(TARGET k PROPERTY CUDA_PTX_COMPILATION ON)\n\
                 set(CMAKE_CUDA_FLAGS \"--expt-relaxed-constexpr -DTILE=4 -DHOST_ONLY\")\n\
                 if(WIDE)\n  add_definitions(-DWIDE)\nendif()\n";
    project.offer(&[]).write("CMakeLists.txt", cmake);
    let flags = || project.json("init --force").ok().rows("files", &["flags"]);
    let scripted = [r#"["--expt-relaxed-constexpr","-DTILE=4"]"#];
    assert_eq!(flags(), scripted);
    project.write("README.md", "Run:\n\n    nvcc --ptx --restrict gpu/k.cu -o ptx/k.ptx\n");
    assert_eq!(flags(), [r#"["--restrict"]"#]);
    project.remove("README.md").remove("ptx/k.ptx");
    assert_eq!(flags(), scripted);
}

#[test]
fn a_library_s_header_asks_for_that_library() {
    let mut project = with_old_kernel(&format!("#include \"random.cuh\"\n{}", kernel("k", "1")));
    project.offer(&[]).write("gpu/random.cuh", "#include <curand_kernel.h>\n");
    project.run("init").ok().says("`ptxbuild toolchain install`");
    assert!(project.read("toolchains.toml").contains("libraries = [\"curand\"]"));
}

#[test]
fn a_failed_install_is_reported_even_where_another_build_stands_in() {
    let project = with_old_kernel(&kernel("k", "1"));
    project.write("ptx/k.ptx", old_ptx("12.8.61", "8.7", "sm_50"));
    let run = project.json("init --install").ok().says("cannot install CUDA 12.8.61");
    assert_eq!(
        run.says("127.0.0.1:1").rows("findings", &["code"]),
        ["install-failed", "unverified"]
    );
}

#[test]
fn a_toolkit_that_fails_to_install_gives_way_to_one_that_is_here() {
    let project = with_old_kernel(&kernel("k", "1"));
    project.write("ptx/k.ptx", old_ptx("12.5.82", "8.5", "sm_50"));
    assert_eq!(project.json("init --dry-run").ok().json()["cuda"], "12.5");
    let run = project.json("init --install").ok().says("cannot install CUDA 12.5");
    assert_eq!(run.json()["cuda"], "12.8");
    follow(&project, &run);
}
