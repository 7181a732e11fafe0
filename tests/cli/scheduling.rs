//! How many compiles run at once, and in which order.

use crate::support::{Project, Run, tools};

/// Logs `+` as each compile starts and `-` as it ends. The first waits until `together` have started.
fn logging_project(together: usize) -> Project {
    let mut project = Project::with_kernels(&["a", "b", "c", "d"]);
    project.fake_nvcc(&format!(
        "echo + >> ../log; until [ $(grep -c + ../log) -ge {together} ]; do sleep 0.02; done; \
         \"$real\" \"$@\"; echo - >> ../log; exit"
    ));
    project.set("PTXBUILD_COMPILE_TIMEOUT", "120");
    project
}

fn most_at_once(project: &Project) -> i32 {
    let log = project.read("../log");
    let running = log.lines().scan(0, |running, mark| {
        *running += if mark == "+" { 1 } else { -1 };
        Some(*running)
    });
    running.max().unwrap()
}

#[test]
fn jobs_sets_how_many_compiles_run_at_once() {
    let project = logging_project(3);
    project.run("rebuild -j3").ok();
    assert_eq!(most_at_once(&project), 3);
}

#[test]
fn makes_jobserver_limits_the_compiles() {
    let project = logging_project(2);
    project
        .write("Makefile", format!("all:\n\t+'{}' rebuild -j4\n", env!("CARGO_BIN_EXE_ptxbuild")));
    Run::of(project.program(tools::build_systems().join("make")).arg("-j2")).ok();
    assert_eq!(most_at_once(&project), 2);
}

#[test]
fn the_largest_kernel_starts_first() {
    let project = Project::with_kernels(&["a", "b"]);
    let run = project.append("gpu/b.cu", &"// more\n".repeat(100)).run("rebuild -j1 -v").ok();
    assert!(run.stderr.find("gpu/b.cu").unwrap() < run.stderr.find("gpu/a.cu").unwrap(), "{run}");
}
