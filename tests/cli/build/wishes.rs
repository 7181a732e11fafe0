//! What the build system says: flags, header folders, generated files, and the kernels to build.

use super::systems::{example, shell};
use crate::support::examples::{self, cargo};
use crate::support::{Project, kernel};

fn project() -> Project {
    let project = Project::with_kernels(&["b"]);
    project.replace("kernels.toml", "\"ptx\"", "'{out}'");
    project.write("gpu/a.cu", "#include <config.h>\n".to_owned() + &kernel("a", "ONE + TWO"));
    project
}

const THREE: &str = "1077936128";

#[test]
fn flags_folders_and_kernels_come_from_the_command_line() {
    let project = project();
    project.write("../made/config.h", "#define ONE 1\n");
    let build = |more: &str| {
        project.json(&format!("-C gpu build --out-dir ../../out -I ../../made {more}"))
    };
    build("--flag -DTWO=2").ok().finds(&[]).kernels(&["a compiled", "b compiled"]);
    assert!(project.read("../out/a.ptx").contains(THREE));
    project.write("../made/config.h", "#define ONE 2\n");
    build("--flag=-DTWO=2").ok().kernels(&["a compiled", "b fresh"]);
    build("--flag=-DTWO=1 a").ok().kernels(&["a compiled"]);
    assert!(project.read("../out/a.ptx").contains(THREE) && !project.path("../out/b.ptx").exists());
    build("c").exits(2).says("there is no kernel `c`");
    build("--flag=-arch=sm_80").exits(2).says("arch");
}

#[test]
fn generated_sources_and_headers_lie_in_out() {
    let project = project();
    project.configure("include = ['{out}/made']").replace(
        "kernels.toml",
        "\"gpu/*.cu\"",
        "'gpu/a.cu', '{out}/made/c.cu', '{out}/more/*.cu'",
    );
    project.json("check").ok().finds(&[]);
    project.run("build --out-dir ../one --list").ok().says("one/c.ptx");
    let texts = ["../one", "../other/place", "build"].map(|out| {
        project.write(
            &format!("{out}/made/config.h"),
            "#define ONE 1\n#define TWO 2\n__device__ char file[] = __FILE__;",
        );
        project
            .write(&format!("{out}/made/c.cu"), kernel("c", "1"))
            .write(&format!("{out}/more/d.cu"), kernel("d", "1"));
        project.json(&format!("build --out-dir {out} --force")).ok().finds(&[]).kernels(&[
            "a compiled",
            "c compiled",
            "d compiled",
        ]);
        project.read(&format!("{out}/a.ptx"))
    });
    assert!(texts[0].contains(THREE) && texts.iter().all(|it| *it == texts[0]));
    project.append("build/made/config.h", "\n").append("build/more/d.cu", "\n//");
    project.json("build --out-dir build").ok().kernels(&["a compiled", "c fresh", "d compiled"]);
    project.replace("kernels.toml", "more", "mroe").run("build --out-dir build --list").ok();
    project.run("build --out-dir build").exits(2).says("no source file matches `{out}/mroe/*.cu`");
    project
        .replace("kernels.toml", "'{out}'", "'ptx'")
        .run("check")
        .exits(2)
        .says("cannot have a committed output");
}

#[test]
fn cmake_has_a_say() {
    let project = example();
    project
        .replace("gpu/scale.cu", "factor;", "factor * ONE * TWO;")
        .write("one.in", "#define ONE 3.0f\n");
    project.write("gpu/scale.cu", "#include <one.h>\n".to_owned() + &project.read("gpu/scale.cu"));
    let call = r#"add_custom_command(OUTPUT one.h COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/one.in" one.h DEPENDS one.in)
        ptxbuild_add_kernels(kernels KERNELS scale ARCH 80-real FLAGS -lineinfo "$<1:-DTWO=1$<SEMICOLON>-w>" "$<0:-G>"
            INCLUDE "${PROJECT_BINARY_DIR}" DEPENDS one.h)"#;
    project.replace("CMakeLists.txt", "ptxbuild_add_kernels(kernels)", call);
    shell(&project, "cmake -G Ninja -B build && cmake --build build --target kernels_build")
        .ok()
        .says("1 compiled");
    let ptx = project.read("build/kernels/scale.ptx");
    assert!([".target sm_80", ".loc", "40400000"].iter().all(|it| ptx.contains(it)), "{ptx}");
}

#[test]
fn a_build_script_chooses_its_flags_by_the_target() {
    let mut project = examples::example();
    project.replace("build-time/Cargo.toml", "build-time", "with-a-say");
    project.set("CUDA_COMPUTE_CAP", "86").root.push("build-time");
    let script = r##"fn main() {
        let mut build = ptxbuild::Build::new(env!("CARGO_MANIFEST_DIR"));
        let (target, out) = (build.target(), std::env::var("OUT_DIR").unwrap());
        std::fs::write(format!("{out}/minor.h"), format!("#define MINOR {}\n", target.cuda.1)).unwrap();
        build.flag(format!("-DCC={}", target.compute_capability())).include(out).run();
    }"##;
    project
        .write("build.rs", script)
        .append("gpu/scale.cu", "#include <minor.h>\n__device__ int told = 1000 * CC + MINOR;\n");
    cargo(&project, "clean -p with-a-say").ok();
    cargo(&project, "run").ok().says("86008");
    cargo(&project, "build -v").ok().never_says("build-script-build`");
    project.set("CUDA_COMPUTE_CAP", "nine");
    cargo(&project, "build").exits(101).says("is not an architecture");
}
