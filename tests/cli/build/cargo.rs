//! examples/build-time under Cargo. All copies share a target folder, so each test's crate has its own name.

use std::env::{join_paths, split_paths};
use std::path::Path;

use super::native::{WITH_GPU, WITHOUT_GPU, install_driver};
use super::times;
use crate::support::examples::{cargo, cargo_command, example};
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel, tools};

/// What Cargo prints with `-v` when it runs the script.
const RAN: &str = "build-script-build`";

/// With `-vv`, Cargo also shows each command that the script logs.
fn run(project: &Project) -> Run {
    cargo(project, "run -vv -p build-time")
}

#[track_caller]
fn compiled(run: &Run) -> Vec<&'static str> {
    let was_compiled = |name: &&str| {
        let source = format!("gpu/{name}.cu");
        run.stderr.lines().any(|line| line.contains("nvcc") && line.contains(&source))
    };
    ["clip", "new", "scale"].into_iter().filter(was_compiled).collect()
}

#[test]
fn cargo_reruns_the_script_for_all_that_matters_and_nothing_else() {
    let mut project = example();
    project.set("CUDA_COMPUTE_CAP", "75");
    cargo(&project, "clean -p build-time").ok();
    let before = times(&project.path("build-time"));
    let first = run(&project).ok().says(RAN).says(".entry scale").says("255;");
    assert_eq!(compiled(&first), ["clip", "scale"], "{first}");
    assert_eq!(times(&project.path("build-time")), before);
    run(&project).ok().never_says(RAN);
    project.append("build-time/src/main.rs", "// An edit.\n");
    run(&project).ok().never_says(RAN);

    cargo(&project, "clean -p build-time").ok();
    assert!(compiled(&run(&project).ok().says(RAN)).is_empty());

    project.replace("build-time/gpu/limit.cuh", "255", "127");
    assert_eq!(compiled(&run(&project).ok().says("127;")), ["clip"]);

    let warning = "warning: build-time@0.0.0: warning[compiler-warning]";
    project.write("build-time/gpu/new.cu", format!("#warning mind\n{}", kernel("fill", "1")));
    project.append("build-time/gpu/limit.cuh", "#error slip\n");
    for _ in 0..2 {
        let failed = cargo(&project, "build -p build-time").exits(101).never_says("mind");
        failed
            .says("1 warning left out")
            .says("error: build-time@0.0.0: error[compile-failed]")
            .says("#error slip");
    }
    project.replace("build-time/gpu/limit.cuh", "#error slip\n", "");
    cargo(&project, "build -p build-time").ok().says(warning).says("#warning mind");
    project.remove("build-time/gpu/new.cu");
    run(&project).ok().never_says("#warning");

    run(project.set("CUDA_COMPUTE_CAP", "86")).ok().says(".target sm_86").says(".version 8.7");
    run(project.offer(&[CUDA_13_1])).ok().says(".version 9.1");
    run(&project).ok().never_says(RAN);

    run(project.offer(&[])).exits(101).says("toolchain install");
    cargo(project.set("DOCS_RS", "1"), "run -p build-time")
        .ok()
        .never_says(".entry")
        .never_says("warning");
}

/// The example with one kernel, as a crate of this name.
fn renamed(name: &str) -> Project {
    let mut project = example();
    project.replace("build-time/Cargo.toml", "build-time", name).remove("build-time/gpu/clip.cu");
    let print =
        |file| format!("print!(\"{{}}\", include_str!(concat!(env!(\"OUT_DIR\"), \"/{file}\")));");
    let main = format!("fn main() {{ {} {} }}", print("kernels.rs"), print("scale.ptx"));
    project.set("CUDA_COMPUTE_CAP", "75").write("build-time/src/main.rs", main);
    project.root.push("build-time");
    cargo(&project, &format!("clean -p {name}")).ok();
    project
}

/// Runs Cargo with `folder` first on `PATH`.
fn cargo_with(project: &Project, folder: &Path, arguments: &str) -> std::process::Command {
    #[expect(clippy::disallowed_methods, reason = "the real PATH leads to Rust")]
    let real = std::env::var_os("PATH").unwrap();
    let path = [folder.to_owned()].into_iter().chain(split_paths(&real));
    let mut cargo = cargo_command(project);
    cargo.env("PATH", join_paths(path).unwrap()).args(arguments.split(' '));
    cargo
}

/// Runs the crate twice: the script must run the first time, and not the second.
#[track_caller]
fn reruns_once(project: &Project) -> Run {
    let run = cargo(project, "run -v").ok().says(RAN);
    cargo(project, "build -v").ok().never_says(RAN);
    run
}

#[test]
fn cargo_notices_a_source_in_any_folder_though_the_root_holds_the_build() {
    let project = renamed("new-sources");
    project.link("target", tools::shared("examples").to_str().unwrap()).write("docs/notes.md", "");
    project.replace("kernels.toml", "\"gpu/*.cu\"", "\"*.cu\", \"*/*.cu\", \"*/kernels/*.cu\"");
    project.write("first.cu", kernel("first", "1")).write("a/kernels/a.cu", kernel("a", "1"));
    reruns_once(&project);
    project.write("docs/notes.md", "An edit.").append("src/main.rs", "// An edit.\n");
    cargo(&project, "build -v").ok().never_says(RAN);
    for (folder, name) in [(".", "beside"), ("docs", "in_docs"), ("new/kernels", "deep")] {
        project.write(&format!("{folder}/{name}.cu"), kernel(name, "1"));
        reruns_once(&project).says(&format!("{name}.ptx"));
    }
}

#[test]
fn cargo_notices_another_toolkit_driver_or_path_where_that_matters() {
    let mut project = renamed("new-machine");
    let sandbox = project.sandbox.clone();
    let [older, newer] = [CUDA_12_8, CUDA_13_1].map(tools::toolkit);
    let isa =
        |project: &Project, isa: &str| reruns_once(project).says(&format!(".version {isa}\n"));
    project.link("../../cuda", older.to_str().unwrap());
    isa(project.offer(&[]).set("CUDA_PATH", sandbox.join("cuda")), "8.7");
    isa(project.link("../../cuda", newer.to_str().unwrap()), "9.1");

    // With a variable for each, neither PATH nor the GPUs count.
    let with_path = |project: &Project, toolkit: &Path| {
        Run::of(&mut cargo_with(project, &toolkit.join("bin"), "build -vv")).ok()
    };
    with_path(project.set("CUDA_VISIBLE_DEVICES", "1"), &older).never_says(RAN);
    with_path(project.set("CUDA_PATH", ""), &older).says("using nvcc 12.8");
    with_path(&project, &older).never_says(RAN);
    with_path(&project, &newer).says("using nvcc 13.1");

    isa(project.offer(&[CUDA_12_8]), "8.7");
    project.link("../../home/toolkits/cuda-13.1.115", newer.to_str().unwrap());
    isa(&project, "9.1");

    project.set("CUDA_COMPUTE_CAP", "").set("LD_LIBRARY_PATH", sandbox.join("project"));
    install_driver(&project, WITHOUT_GPU);
    isa(&project, "9.1").says(".target sm_75");
    install_driver(&project, WITH_GPU);
    isa(&project, "8.7").says(".target sm_90");
}

#[test]
fn a_build_script_installs_nothing_when_cargo_is_offline() {
    let mut project = renamed("offline");
    let client = project.script("conda/micromamba", "echo >> \"$0.log\"; exit 1");
    project.write("toolchains.toml", "auto-install = true\n[toolchain.any]\ncuda = \"12.8\"\n");
    // With a mirror named, the client would not be asked.
    project.offer(&[]).set("PTXBUILD_MIRROR", "");
    // This also completes Cargo.lock, so Cargo itself needs no network below.
    cargo(&project, "build").exits(101).says("--offline keeps");
    let installs = |arguments: &str| {
        let mut cargo = cargo_with(&project, client.parent().unwrap(), arguments);
        Run::of(cargo.env_remove("CARGO_NET_OFFLINE")).exits(101).says("error[");
        std::fs::remove_file(client.with_extension("log")).is_ok()
    };
    project.write(".cargo/config.toml", "[alias]\nx = \"y\"\ny = [\"build\", \"--offline\"]\n");
    for arguments in ["build --frozen", "--offline build", "build --config net.offline=true", "x"] {
        assert!(!installs(arguments), "{arguments}");
    }
    assert!(installs("run --locked -- --offline"));
    project.write(".cargo/config.toml", "[net]\noffline = true\n");
    assert!(!installs("build"));
}

#[test]
fn a_crate_for_an_old_rust_builds_and_fails_readably() {
    let project = renamed("old-rust");
    project.replace("Cargo.toml", "\"2024\"", "\"2021\"\nrust-version = \"1.70\"");
    project.append("gpu/scale.cu", "#warning mind\n");
    reruns_once(&project).says("#warning mind");
    project.append("gpu/scale.cu", "#error slip\n");
    cargo(&project, "build").exits(101).says("error[compile-failed]").says("#error slip");

    // The guard, with a file that was never built.
    project.replace("build.rs", "::build(", "::guard_build(");
    project.write("kernels.toml", crate::support::KERNELS).replace(
        "toolchains.toml",
        ">=12.0",
        "12.8",
    );
    cargo(&project, "build")
        .exits(101)
        .says("error[missing-output]")
        .never_says("rerun-if-changed");
}

#[test]
fn a_packaged_crate_does_not_find_the_project_above_it() {
    let project = Project::built(&["a"]);
    project.write("app/Cargo.toml", "[package]\nname = \"app\"\nversion = \"1.0.0\"\n");
    project.write("app/src/lib.rs", "").write("app/Cargo.toml.orig", "").run("-C app check").ok();
    project.remove("app/Cargo.toml.orig");
    cargo(&project, "package --manifest-path app/Cargo.toml --target-dir target").ok();
    project.run("-C target/package/app-1.0.0 check").exits(2).says("in the packaged crate");
}

#[test]
fn cargo_notices_what_a_frozen_file_follows_and_a_header_with_no_hash() {
    let project = renamed("frozen-inputs");
    let frozen =
        "[[kernel]]\nname = 'old'\noutput = 'old/old.ptx'\nfrozen = true\ninputs = 'zig/*.zig'\n";
    let ptx = ".version 5.0\n.target sm_30\n.address_size 64\n.visible .entry old() { ret; }\n";
    project.write("old/old.ptx", ptx).write("zig/a.zig", "1");
    project.append("kernels.toml", &format!("{frozen}[policy]\nmax-ptx-version = '9.1'\n"));
    project.run("rebuild").ok();
    reruns_once(&project);
    for file in ["zig/a.zig", "zig/b.zig"] {
        cargo(project.write(file, "2"), "build").exits(101).says("stale");
        project.run("rebuild --accept stale").ok();
        reruns_once(&project);
    }

    let header = project.home().with_file_name("far.h");
    let source = format!("#include \"{}\"\n{}", header.display(), kernel("scale", "GAIN"));
    project.write("gpu/scale.cu", source);
    for (gain, bits) in [("2", "1073741824"), ("4", "1082130432")] {
        std::fs::write(&header, format!("#define GAIN {gain}\n")).unwrap();
        cargo(&project, "run").ok().says(bits);
    }
}
