//! examples/build-time under CMake, make and Meson.

use std::fs;
use std::path::Path;

use super::native::{WITH_GPU, WITHOUT_GPU, install_driver};
use crate::support::examples::{self, REPOSITORY};
use crate::support::{CUDA_13_1, Project, Run, kernel, tools};

/// ptxbuild's closing line, when it had nothing to do.
const IDLE: &str = " 0 PTX files written";

/// examples/build-time, below a folder of this name.
fn example_in(folder: &str) -> Project {
    let mut project = examples::example();
    // Where CMakeLists.txt looks for it.
    let module = "share/cmake/Ptxbuild.cmake";
    project.write(&format!("../{module}"), fs::read(Path::new(REPOSITORY).join(module)).unwrap());
    let renamed = project.sandbox.join(folder);
    fs::rename(&project.root, &renamed).unwrap();
    project.root = renamed.join("build-time");
    project.put_first_on_path(&tools::build_systems());
    project.set("CUDA_COMPUTE_CAP", "75").set("CC", "gcc");
    project
}

pub fn example() -> Project {
    example_in("my examples")
}

pub fn shell(project: &Project, line: &str) -> Run {
    Run::of(project.program("sh").args(["-c", line]))
}

/// Runs `build` twice: the first must be enough, and the second must leave the program alone.
#[track_caller]
fn settled(project: &Project, build: &str) -> Run {
    let run = shell(project, build).ok();
    let time = || project.path("build/app").metadata().unwrap().modified().unwrap();
    let linked = time();
    shell(project, build).ok().says(IDLE).never_says("main.c");
    assert_eq!(time(), linked);
    run
}

/// `build` makes build/app, with `out` for `{out}`.
fn follows_each_change(project: &mut Project, build: &str, out: &str) {
    let app_says = |project: &Project, text: &str| shell(project, "build/app").ok().says(text);
    settled(project, build).says("2 compiled");
    app_says(project, ".entry scale").says("255;");

    project.replace("gpu/limit.cuh", "255", "127");
    settled(project, build).says("1 compiled, 1 fresh");
    app_says(project, "127;");

    project.append("gpu/limit.cuh", "#error slip\n");
    for _ in 0..2 {
        let failed = shell(project, build).says("error[compile-failed]").says("#error slip");
        assert_ne!(failed.code, Some(0), "{failed}");
    }
    // The same PTX again, so the program is left alone.
    project.replace("gpu/limit.cuh", "#error", "//");
    settled(project, build).never_says("main.c");

    project.remove(&format!("{out}/scale.ptx"));
    settled(project, build).says("1 cached, 1 fresh");

    project.write("empty/main.c", "").replace("kernels.toml", "gpu/*.cu", "**/*.cu");
    settled(project, build);
    for source in ["empty/deep/new.cu", "new.cu"] {
        project.write(source, kernel("fill", "1"));
        settled(project, build).says("new.ptx");
        project.remove(source);
        settled(project, build).says("removed");
    }

    settled(project.set("CUDA_COMPUTE_CAP", "86"), build);
    app_says(project, ".target sm_86");
}

#[test]
fn cmake_with_ninja() {
    let mut project = example();
    shell(&project, "cmake -G Ninja -B build").ok();
    follows_each_change(&mut project, "cmake --build build", "build/kernels");
}

#[test]
fn cmake_with_make() {
    let mut project = example();
    shell(&project, "cmake -G 'Unix Makefiles' -B build").ok();
    follows_each_change(&mut project, "cmake --build build -j 2", "build/kernels");
}

#[test]
fn make() {
    follows_each_change(&mut example(), "make -j 2", "build/kernels");
}

#[test]
fn meson() {
    // Ninja cannot read a `^` in a depfile.
    let mut project = example_in("my^ examples");
    shell(&project, "meson setup build").ok();
    follows_each_change(&mut project, "ninja -C build", "build");
}

#[test]
fn a_build_follows_the_gpu_the_toolkit_and_an_sdk_s_variable() {
    let mut project = example();
    let sandbox = project.sandbox.clone();
    let app = |project: &Project| {
        settled(project, "make");
        shell(project, "build/app").ok()
    };
    project.configure("include = [\"${SDK}\"]").write("gpu/limit.cuh", "#include <sdk.h>\n");
    for (sdk, limit) in [("one", "111"), ("two", "222")] {
        let header = include_str!("../../../examples/build-time/gpu/limit.cuh");
        project.write(&format!("../../{sdk}/sdk.h"), header.replace("255", limit));
        app(project.set("SDK", sandbox.join(sdk))).says(&format!("{limit};"));
    }
    project.set("CUDA_COMPUTE_CAP", "").set("LD_LIBRARY_PATH", sandbox.join("my examples"));
    install_driver(&project, WITH_GPU);
    app(&project).says(".target sm_90").says(".version 8.7");
    install_driver(&project, WITHOUT_GPU);
    app(project.offer(&[CUDA_13_1])).says(".target sm_75").says(".version 9.1");
}

/// Projects hold copies of the module of release 0.1, which had this rule.
#[test]
fn cmake_s_own_rule_with_a_stamp_and_a_depfile_runs_every_time() {
    let mut project = example();
    let lists = r#"
        cmake_minimum_required(VERSION 3.21)
        project(old LANGUAGES NONE)
        set(k "${CMAKE_BINARY_DIR}/k")
        add_custom_command(OUTPUT "${k}.stamp" BYPRODUCTS "${k}/scale.ptx" DEPFILE "${k}.d" VERBATIM
            COMMAND ptxbuild -C "${CMAKE_SOURCE_DIR}" build --out-dir "${k}" --stamp "${k}.stamp" --depfile "${k}.d")
        add_custom_target(kernels ALL DEPENDS "${k}.stamp")
    "#;
    project.write("CMakeLists.txt", lists).remove("gpu/clip.cu");
    for (generator, build) in [("Ninja", "n"), ("'Unix Makefiles'", "m")] {
        shell(&project, &format!("cmake -G {generator} -B {build}")).ok();
        for cap in ["75", "86", "75"] {
            shell(project.set("CUDA_COMPUTE_CAP", cap), &format!("cmake --build {build}")).ok();
            assert!(project.read(&format!("{build}/k/scale.ptx")).contains(&format!("sm_{cap}")));
        }
    }
}

#[test]
fn the_cmake_module_works_below_a_folder_of_any_name() {
    // CMake itself refuses a `<` in the build folder.
    for (name, build) in [("a[b", "build"), ("<Zoë>", "../../build"), ("a^b", "build")] {
        let mut project = example_in(name);
        project.remove("gpu/clip.cu").replace("c/main.c", "gpu_clip_ptx", "\"\"");
        shell(&project, &format!("cmake -G Ninja -B {build}")).ok();
        let ninja = format!("ninja -C {build}");
        for cap in ["75", "86"] {
            shell(project.set("CUDA_COMPUTE_CAP", cap), &ninja).ok();
            shell(&project, &format!("{build}/app")).ok().says(&format!(".target sm_{cap}"));
        }
        shell(&project, &ninja).ok().says(IDLE).never_says("Re-running CMake");
        shell(project.append("kernels.toml", "# An edit.\n"), &ninja).ok().says("Re-running CMake");
    }
}

#[test]
fn cmake_installs_a_new_source_s_file_and_never_an_old_list() {
    for generator in ["Ninja", "'Unix Makefiles'"] {
        let mut project = example();
        let install = |project: &Project| shell(project, "cmake --build build --target install");
        project.remove("gpu/clip.cu").replace("kernels.toml", "gpu/*.cu", "*/**/*.cu");
        project.replace("kernels.toml", "{name}", "{name}_{arch}");
        project.replace("CMakeLists.txt", "LANGUAGES C", "LANGUAGES NONE");
        let lists = project.read("CMakeLists.txt");
        let (start, _) = lists.split_once("ptxbuild_add_kernels").unwrap();
        let rest = "ptxbuild_add_kernels(k OUTPUTS files)\ninstall(FILES ${files} DESTINATION .)";
        project.write("CMakeLists.txt", format!("{start}{rest}"));
        shell(&project, &format!("cmake -G {generator} -B build --install-prefix \"$PWD/to\""))
            .ok();

        install(project.write("c/deep/new.cu", kernel("fill", "1"))).ok();
        assert!(project.path("to/new_sm_75.ptx").exists());
        let stopped = install(project.set("CUDA_COMPUTE_CAP", "75,86")).says("build once more");
        assert_ne!(stopped.code, Some(0), "{stopped}");
        install(&project).ok();
        assert!(project.path("to/new_sm_86.ptx").exists());
    }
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
