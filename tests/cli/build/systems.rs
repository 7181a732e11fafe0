//! examples/build-time under CMake, make and Meson.

use std::fs;
use std::path::Path;

use crate::support::examples::{self, REPOSITORY};
use crate::support::{Project, Run, kernel, tools};

/// ptxbuild's closing line has this whenever it runs and passes.
const RAN: &str = " written";

fn example() -> Project {
    let mut project = examples::example();
    // Where CMakeLists.txt looks for it.
    let module = "share/cmake/Ptxbuild.cmake";
    project.write(&format!("../{module}"), fs::read(Path::new(REPOSITORY).join(module)).unwrap());
    let renamed = project.sandbox.join("my examples");
    fs::rename(&project.root, &renamed).unwrap();
    project.root = renamed.join("build-time");
    project.put_first_on_path(&tools::build_systems());
    project.set("CUDA_COMPUTE_CAP", "75").set("CC", "gcc");
    project
}

fn shell(project: &Project, line: &str) -> Run {
    Run::of(project.program("sh").args(["-c", line]))
}

/// `build` makes build/app, with `out` for `{out}`. One run must always be enough.
fn follows_each_change(project: &Project, build: &str, out: &str) {
    let settled = || {
        let run = shell(project, build).ok().says(RAN);
        shell(project, build).ok().never_says(RAN).never_says("main.c");
        run
    };
    settled().says("2 compiled");
    shell(project, "build/app").ok().says(".entry scale").says("255;");

    project.replace("gpu/limit.cuh", "255", "127");
    settled().says("1 compiled, 1 fresh");
    shell(project, "build/app").ok().says("127;");

    project.append("gpu/limit.cuh", "#error slip\n");
    for _ in 0..2 {
        let failed = shell(project, build).says("error[compile-failed]").says("#error slip");
        assert_ne!(failed.code, Some(0), "{failed}");
    }
    // The same PTX again, so the program is left alone.
    project.replace("gpu/limit.cuh", "#error", "//");
    settled().never_says("main.c");

    project.remove(&format!("{out}/scale.ptx"));
    settled().says("1 cached, 1 fresh");

    project.write("gpu/new.cu", kernel("fill", "1"));
    settled().says("1 compiled, 2 fresh");
    project.remove("gpu/new.cu");
    settled().says("removed");
}

#[test]
fn cmake_with_ninja() {
    let project = example();
    shell(&project, "cmake -G Ninja -B build").ok();
    follows_each_change(&project, "cmake --build build", "build/kernels");
}

#[test]
fn cmake_with_make() {
    let project = example();
    shell(&project, "cmake -G 'Unix Makefiles' -B build").ok();
    follows_each_change(&project, "cmake --build build -j 2", "build/kernels");
}

#[test]
fn make() {
    follows_each_change(&example(), "make -j 2", "build/kernels");
}

#[test]
fn meson() {
    let project = example();
    shell(&project, "meson setup build").ok();
    follows_each_change(&project, "ninja -C build", "build");
}

#[test]
fn the_cmake_function_takes_its_keywords_and_follows_the_configuration() {
    let project = example();
    let lists = r#"
        cmake_minimum_required(VERSION 3.21)
        project(other LANGUAGES NONE)
        include(../../../share/cmake/Ptxbuild.cmake)
        ptxbuild_add_kernels(k PROJECT ../gpu OUT_DIR made ARCH sm_80 sm_86 OUTPUTS files)
        install(FILES ${files} DESTINATION .)
    "#;
    project.write("other/CMakeLists.txt", lists).remove("gpu/clip.cu");
    let configure =
        || shell(&project, "cmake -G Ninja -S other -B build --install-prefix \"$PWD/to\"");
    configure().exits(1).says("error[invalid-config]").says("{arch}");

    project.replace("kernels.toml", "{name}", "{name}_{arch}");
    configure().ok();
    project.replace("kernels.toml", "{name}_{arch}", "{name}-{arch}");
    shell(&project, "ninja -C build install").ok();
    assert!(project.read("to/scale-sm_86.ptx").contains(".target sm_86"));
    assert!(project.path("build/made/scale-sm_80.ptx").exists());

    project.replace("other/CMakeLists.txt", "PROJECT ../gpu", "FOLDER ../gpu");
    configure().exits(1).says("does not know");
}
