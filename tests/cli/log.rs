//! `log`, on histories with and without a lock.

use super::support::{CUDA_12_8, Project, Run, kernel};

fn ptx(version: &str, target: &str, entry: &str, value: u32) -> String {
    format!(
        ".version {version}\n.target {target}\n.address_size 64\n\
         .visible .entry {entry}\n{{\n.reg .b32 %r<2>;\nmov.b32 %r1, {value};\nret;\n}}\n"
    )
}

fn commit(project: &Project, subject: &str) {
    for arguments in ["init -q", "add -A", &format!("commit -qm '{subject}'")] {
        project.git(arguments).ok();
    }
}

/// Each row as its subject, its path and the kinds of its events.
fn told(run: &Run) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let row = |row: &serde_json::Value| {
        let kinds = row["events"].as_array().unwrap().iter().map(|event| text(&event["kind"]));
        format!(
            "{}: {} {}",
            text(&row["subject"]),
            text(&row["path"]),
            Vec::from_iter(kinds).join(" ")
        )
    };
    run.json()["commits"].as_array().unwrap().iter().map(row).collect()
}

/// Each file that is behind, with the subject of the commit since which it is.
fn behind(project: &Project, arguments: &str) -> Vec<String> {
    let row = |row: &serde_json::Value| {
        let subject = project.git(&format!("log -1 --format=%s {}", row["since"])).stdout;
        format!("{} {}", row["path"].as_str().unwrap(), subject.trim())
    };
    let run = project.json(&format!("log {arguments}")).ok();
    run.json()["behind"].as_array().unwrap().iter().map(row).collect()
}

/// With no toolkit and no configuration.
fn started() -> Project {
    let project = Project::empty("project");
    project
        .write("gpu/k.cu", "#include <lib/scale.h>\n".to_owned() + &kernel("k", "SCALE"))
        .write("include/lib/scale.h", "#define SCALE 1\n")
        .write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 1));
    commit(&project, "start");
    project
}

#[test]
fn each_kind_of_change_is_told_and_noise_is_not() {
    let project = started();
    for (subject, path, text) in [
        ("raise", "ptx/k.ptx", ptx("8.7", "sm_75", "k()", 1)),
        ("retarget", "ptx/k.ptx", ptx("8.4", "sm_86", "k()", 1)),
        ("comment", "ptx/k.ptx", ptx("8.4", "sm_86", "k()", 1) + "// note\r\n"),
        ("constant", "ptx/k.ptx", ptx("8.4", "sm_86", "k()", 2)),
        ("opcode", "ptx/k.ptx", ptx("8.4", "sm_86", "k()", 2).replace("ret", "exit")),
        (
            "parameter",
            "ptx/k.ptx",
            ptx("8.4", "sm_86", "k(.param .u32 n)", 2).replace("ret", "exit"),
        ),
        ("reformat", "include/lib/scale.h", "// why\n#define   SCALE 1\n".to_owned()),
        ("header", "include/lib/scale.h", "#define SCALE 2\n".to_owned()),
        ("unrelated", "include/other.h", "int other;".to_owned()),
        ("wreck", "ptx/k.ptx", "wrecked".to_owned()),
    ] {
        commit(project.write(path, text), subject);
    }
    commit(project.remove("ptx/k.ptx"), "remove");
    let run = project.json("log ptx/k.ptx").ok().finds(&[]);
    assert_eq!(
        told(&run),
        [
            "remove: ptx/k.ptx removed",
            "wreck: ptx/k.ptx code-changed",
            "header: ptx/k.ptx not-rebuilt",
            "parameter: ptx/k.ptx interface-changed",
            "opcode: ptx/k.ptx code-changed",
            "constant: ptx/k.ptx code-changed",
            "retarget: ptx/k.ptx isa-lowered target-changed",
            "raise: ptx/k.ptx isa-raised",
            "start: ptx/k.ptx added",
        ]
    );
    project.run("log -v").ok().says("ISA raised from 8.0 to 8.7").says("code changed: k");
    assert_eq!(told(&project.json("log --since HEAD~2")).len(), 2);
}

#[test]
fn a_file_and_its_source_are_followed_through_renames() {
    let project = started();
    commit(project.replace("gpu/k.cu", "= SCALE", "= -SCALE"), "forget");
    project.git("mv ptx modules").ok();
    commit(&project, "move the PTX");
    project.git("mv gpu/k.cu gpu/fill.cu").ok();
    commit(&project, "rename the source");
    project.write("ptx/k.ptx", ptx("8.0", "sm_75", "another_one(.param .u64 a, .param .u64 b)", 7));
    commit(&project, "reuse the name");

    let expected = ["forget: ptx/k.ptx not-rebuilt", "start: ptx/k.ptx added"];
    assert_eq!(told(&project.json("log modules/k.ptx")), expected);
    assert_eq!(told(&project.json("log gpu/fill.cu")), expected);
    assert_eq!(behind(&project, ""), ["modules/k.ptx forget"]);
    assert_eq!(behind(&project, "-C gpu ../modules"), ["../modules/k.ptx forget"]);
}

#[test]
fn a_file_is_behind_until_a_build_has_seen_the_change_or_it_is_undone() {
    let project = started();
    project.git("switch -qc fix").ok();
    commit(project.write("include/lib/scale.h", "#define SCALE 2\n"), "fix");
    project.git("switch -q main").ok();
    commit(project.write("ptx/k.ptx", ptx("8.7", "sm_75", "k()", 1)), "rebuild without the fix");
    project.git("merge -q --no-edit fix").ok();
    commit(project.replace("gpu/k.cu", "= SCALE", "= -SCALE"), "second");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx fix"]);

    commit(project.write("ptx/k.ptx", ptx("8.7", "sm_75", "k()", 2)), "rebuild");
    assert_eq!(behind(&project, ""), [""; 0]);
    commit(project.write("include/lib/scale.h", "#define SCALE 3\n"), "try");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx try"]);
    project.git("revert --no-edit HEAD").ok();
    assert_eq!(behind(&project, ""), [""; 0]);
    project.git("mv gpu/k.cu gpu/moved.cu").ok();
    commit(&project, "move");
    assert_eq!(told(&project.json("log"))[0], "try: ptx/k.ptx not-rebuilt");
    commit(project.write("include/lib/scale.h", "#define SCALE 3\n"), "again");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx again"]);
}

#[test]
fn only_other_code_counts_as_a_build() {
    let project = started();
    project.append("ptx/k.ptx", "// a note\n");
    commit(project.write("include/lib/scale.h", "#define SCALE 2\n"), "fix");
    commit(
        project.write("ptx/k.ptx", project.read("ptx/k.ptx").replace('\n', "\r\n")),
        "line ends",
    );
    assert_eq!(behind(&project, ""), ["ptx/k.ptx fix"]);
    commit(project.write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 2)), "build");
    assert_eq!(behind(&project, ""), [""; 0]);
    commit(project.write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 1)), "undo the build");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx undo the build"]);
}

#[test]
fn without_a_lock_every_kind_of_edit_to_an_input_counts() {
    for (path, text) in [("gpu/f.c", Some("#define F (x)")), ("gpu/f.c", None), ("gpu/k.cu", None)]
    {
        let project = Project::empty("project");
        commit(project.write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 1)), "the PTX alone");
        project.write("gpu/k.cu", "#include \"f.c\"\n".to_owned() + &kernel("k", "1"));
        commit(project.write("gpu/f.c", "#define F(x)"), "its source");
        commit(text.map_or_else(|| project.remove(path), |text| project.write(path, text)), "edit");
        assert_eq!(behind(&project, "gpu"), ["ptx/k.ptx edit"], "{path}");
    }
}

#[test]
fn each_branch_keeps_its_own_names_and_a_merge_may_drop_a_build() {
    let project = started();
    project.git("switch -qc moved").ok();
    project.git("mv ptx modules").ok();
    commit(&project, "move");
    project.git("switch -q main").ok();
    commit(project.write("ptx/k.ptx", ptx("8.7", "sm_75", "k()", 1)), "raise");
    project.git("merge -q --no-edit moved").ok();
    let expected = ["raise: ptx/k.ptx isa-raised", "start: ptx/k.ptx added"];
    assert_eq!(told(&project.json("log modules/k.ptx")), expected);

    project.git("switch -qc fix").ok();
    project.write("include/lib/scale.h", "#define SCALE 2\n");
    commit(project.write("modules/k.ptx", ptx("8.7", "sm_75", "k()", 2)), "fix and build");
    project.git("switch -q main").ok();
    project.git("merge -q --no-ff --no-commit fix").ok();
    project.git("checkout HEAD modules").ok();
    commit(&project, "careless merge");
    assert_eq!(behind(&project, ""), ["modules/k.ptx careless merge"]);
}

#[test]
fn a_lock_vouches_only_for_the_file_that_it_describes_and_the_inputs_that_git_holds() {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", "[[binary]]\noutput = \"bin\"\narch = \"sm_75\"\n");
    project.write(".gitignore", "generated.h").write("gpu/generated.h", "");
    project.write("gpu/a.cu", "#include \"generated.h\"\n".to_owned() + &kernel("a", "1"));
    project.run("rebuild").ok();
    commit(&project, "start");
    assert_eq!(behind(&project, ""), [""; 0]);

    project.replace("gpu/a.cu", "a(", "a(int more, ").run("rebuild --accept-changes").ok();
    project.git("checkout ptx").ok();
    commit(&project, "half");
    assert_eq!(behind(&project, ""), ["ptx/a.ptx half"]);
    assert_eq!(
        told(&project.json("log bin"))[0],
        "half: bin/a.fatbin interface-changed code-changed"
    );
}

#[test]
fn a_lock_names_the_inputs_of_ptx_and_binaries_and_vouches_for_a_build_with_the_same_bytes() {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", "[[binary]]\noutput = \"bin\"\narch = \"sm_75\"\n");
    let source = "#define TABLE \"table.data\"\n#include TABLE\n".to_owned() + &kernel("a", "GAIN");
    project.write("gpu/a.cu", source).write("gpu/table.data", "#define GAIN 1\n");
    let rebuild = |subject| {
        project.run("rebuild").ok();
        commit(&project, subject);
    };
    rebuild("start");
    project.append("gpu/a.cu", "int host_only;\n");
    rebuild("same bytes");
    commit(project.write("gpu/table.data", "#define GAIN 2\n"), "forget");
    assert_eq!(behind(&project, ""), ["bin/a.fatbin forget", "ptx/a.ptx forget"]);
    rebuild("mend");
    assert_eq!(
        told(&project.json("log").ok().finds(&[])),
        [
            "mend: bin/a.fatbin code-changed",
            "mend: ptx/a.ptx code-changed",
            "forget: bin/a.fatbin not-rebuilt",
            "forget: ptx/a.ptx not-rebuilt",
            "start: bin/a.fatbin added",
            "start: ptx/a.ptx added",
        ]
    );
}

/// One with a lock and one without. `include/lib` is a link to `v/one`, whose header reads `../deep.h`.
fn linked() -> [Project; 2] {
    let projects = [Project::with_kernels(&[]), Project::empty("project")];
    for project in &projects {
        project
            .write("gpu/k.cu", "#include <lib/scale.h>\n".to_owned() + &kernel("k", "SCALE"))
            .write("v/one/scale.h", "#include \"../deep.h\"\n#define SCALE (DEEP + 1)\n")
            .write("v/two/scale.h", "#define SCALE 2\n")
            .write("v/deep.h", "#define DEEP 1\n")
            .write("include/other.h", "")
            .link("include/lib", "../v/one");
    }
    projects[0].configure("include = 'include'").run("rebuild").ok();
    projects[1].write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 1));
    projects.iter().for_each(|project| commit(project, "start"));
    projects
}

#[test]
fn inputs_are_followed_through_links() {
    for project in linked() {
        project.git("mv gpu/k.cu k.txt").ok();
        commit(project.link("gpu/k.cu", "../include/lib/../../k.txt"), "link");
        assert_eq!(told(&project.json("log")), ["start: ptx/k.ptx added"]);

        let is_behind_until_undone = |project: &Project| {
            commit(project, "edit");
            assert_eq!(behind(project, ""), ["ptx/k.ptx edit"]);
            project.git("revert --no-edit HEAD").ok();
            assert_eq!(behind(project, ""), [""; 0]);
        };
        is_behind_until_undone(project.replace("k.txt", "= SCALE", "= -SCALE"));
        is_behind_until_undone(project.replace("v/one/scale.h", "1", "3"));
        is_behind_until_undone(project.replace("v/deep.h", "1", "3"));
        is_behind_until_undone(project.remove("include/lib"));
        for target in ["../v/two", "../nowhere", "lib"] {
            is_behind_until_undone(project.link("include/lib", target));
        }
    }
}

#[test]
fn an_input_that_goes_out_of_sight_stays_as_it_was_last_seen() {
    for project in linked() {
        let hide = |expected: &[&str]| {
            for target in ["../../sdk", "/opt/sdk", "../module/lib"] {
                project.link("include/lib", target).git("add -A").ok();
                let id = project.git("rev-parse HEAD").stdout;
                project.git(&format!("update-index --add --cacheinfo 160000 {id} module")).ok();
                project.git("commit -qm hide").ok();
                assert_eq!(behind(&project, ""), expected, "{target}");
            }
            commit(project.link("include/lib", "../v/one"), "show");
        };
        hide(&[]);
        commit(project.replace("v/one/scale.h", "1", "3"), "edit");
        hide(&["ptx/k.ptx edit"]);
    }
}

#[test]
fn a_link_may_come_a_commit_after_its_folder_went() {
    let project = started();
    commit(project.write("one/scale.h", project.read("include/lib/scale.h")), "copy");
    commit(project.remove("include/lib/scale.h"), "remove");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx remove"]);
    std::fs::remove_dir(project.path("include/lib")).unwrap();
    commit(project.link("include/lib", "../one"), "link");
    assert_eq!(behind(&project, ""), [""; 0]);
}

#[test]
fn links_back_to_their_own_folder_end() {
    let project = started();
    project.link("gpu/x", ".").link("gpu/y", ".").append("gpu/k.cu", "#include \"a.h\"\n");
    project.write("gpu/a.h", "#pragma once\n#include \"x/a.h\"\n#include \"y/a.h\"\n");
    commit(project.write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", 2)), "build");
    commit(project.append("gpu/a.h", "int more;\n"), "edit");
    assert_eq!(behind(&project, ""), ["ptx/k.ptx edit"]);
}

#[test]
fn a_shallow_clone_says_where_its_sight_ends() {
    let project = started();
    for (subject, value) in [("edge", 2), ("seen", 3)] {
        commit(project.write("ptx/k.ptx", ptx("8.0", "sm_75", "k()", value)), subject);
    }
    project.git(&format!("clone -q --depth 2 'file://{}' ../shallow", project.root.display())).ok();
    assert_eq!(told(&project.json("-C ../shallow log")), ["seen: ptx/k.ptx code-changed"]);
    project.run("-C ../shallow log").ok().says("shallow").says("edge");
    project.run("log").ok().never_says("shallow");
}

#[test]
fn what_has_no_history_is_an_error_with_its_cause() {
    Project::empty("project").run("log").exits(2).says("no repository");
    let project = started();
    project.run("log ptx/absent.ptx").exits(2).says("no device code at ptx/absent.ptx");
    project.run("log --since nowhere").exits(2).says("no revision `nowhere`");
}

#[test]
fn init_names_the_commit_that_left_a_file_behind() {
    let mut project = Project::empty("project");
    project.offer(&[CUDA_12_8]).write("k.cu", kernel("k", "1"));
    commit(project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 k.cu"), "start");
    commit(project.write("k.cu", kernel("k", "2")), "the forgotten fix");
    project.json("init").ok().finds(&["not-reproducible k.ptx"]).says("the forgotten fix");
}
