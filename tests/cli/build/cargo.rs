//! examples/build-time under Cargo. It is one test, since all copies share a target folder.

use super::times;
use crate::support::examples::{cargo, example};
use crate::support::{CUDA_13_1, Project, Run, kernel};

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
        let failed = cargo(&project, "build -p build-time").exits(101).says(warning);
        failed.says("error: build-time@0.0.0: error[compile-failed]").says("#error slip");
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
