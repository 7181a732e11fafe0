//! A contract belongs to its kernel, wherever that goes.

use std::fs;

use crate::support::Project;

const CROP: &str = "extern \"C\" __global__ void crop(int rows, int cols, int* x) { *x = rows; }\n";
const FREEZE: &str = "[[override]]\nkernels = 'a'\nfrozen = true\n";

fn project() -> Project {
    let project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", CROP).configure("types = true").run("rebuild").ok();
    project
}

fn swap(project: &Project, source: &str) {
    project.replace(source, "int rows, int cols", "int cols, int rows");
}

#[test]
fn it_survives_a_new_output_path() {
    let project = project();
    project.replace("kernels.toml", "\"ptx\"", "\"new\"");
    project.json("rebuild --dry-run --accept entry-removed").ok().finds(&[]);
    swap(&project, "gpu/a.cu");
    project.replace("kernels.toml", "sm_75", "sm_80");
    let run = project.without_writing("rebuild --accept entry-removed").exits(1);
    run.finds(&["signature-changed new/a.ptx", "target-mismatch new/a.ptx"]);
}

#[test]
fn it_survives_a_new_name_for_the_source() {
    let project = project();
    project.remove("gpu/a.cu").write("gpu/b.cu", CROP);
    project.json("rebuild --dry-run --accept entry-removed").ok().finds(&[]);
    swap(&project, "gpu/b.cu");
    let run = project.without_writing("rebuild --accept entry-removed").exits(1);
    run.finds(&["signature-changed ptx/b.ptx"]);
}

#[test]
fn it_survives_freezing_moving_and_thawing_and_so_do_the_bindings() {
    let project = project();
    project
        .append("kernels.toml", "[[bindings]]\nlanguage = 'c'\npath = 'k.h'\n")
        .run("rebuild")
        .ok();
    let bindings = project.read("k.h");
    project.append("kernels.toml", FREEZE).run("rebuild").ok();
    assert_eq!(project.read("k.h"), bindings);

    fs::rename(project.path("ptx"), project.path("new")).unwrap();
    project.replace("kernels.toml", "\"ptx\"", "\"new\"");
    swap(&project, "gpu/a.cu");
    project.without_writing("rebuild --accept entry-removed").exits(1).finds(&["stale new/a.ptx"]);
    project.run("rebuild --accept entry-removed,stale").ok();

    project.replace("kernels.toml", FREEZE, "");
    project.without_writing("rebuild").exits(1).finds(&["signature-changed new/a.ptx"]);
}

#[test]
fn a_frozen_file_is_compared_at_its_new_path() {
    let project = project();
    project.append("kernels.toml", FREEZE).run("rebuild").ok();
    project
        .write("new/a.ptx", project.read("ptx/a.ptx").replace("crop", "cut"))
        .remove("ptx/a.ptx");
    project.replace("kernels.toml", "\"ptx\"", "\"new\"");
    project
        .without_writing("rebuild --accept entry-removed")
        .exits(1)
        .finds(&["entry-added new/a.ptx"]);
}

#[test]
fn a_table_whose_kernel_was_renamed_stops_every_command() {
    let tables = [
        "[[override]]\nflags = '-fmad=false'",
        "[[binary]]\noutput = 'bin'\narch = 'sm_80'",
        "[[bindings]]\nlanguage = 'c'\npath = 'k.h'",
    ];
    for table in tables {
        let project = project();
        project.append("kernels.toml", &format!("{table}\nkernels = 'a'\n")).run("rebuild").ok();
        project.remove("gpu/a.cu").write("gpu/b.cu", CROP);
        for command in ["rebuild --accept-changes", "check", "verify"] {
            project.without_writing(command).exits(2).says("`a` matches no kernel");
        }
    }
}
