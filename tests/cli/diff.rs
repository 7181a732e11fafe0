//! `diff` on files, folders and revisions, and as git's driver.

use serde_json::json;

use crate::audit_lab::run_unprivileged;
use crate::support::{CUDA_12_8, Project, Run};

const SAXPY: &str = include_str!("../../native/ptx/saxpy.ptx");
const SOFTMAX: &str = include_str!("../../native/ptx/softmax.ptx");

fn with_versions(old: &str, new: &str) -> Project {
    let project = Project::empty("project");
    project.write("old.ptx", old).write("new.ptx", new);
    project
}

#[track_caller]
fn edited(ptx: &str, old: &str, new: &str) -> String {
    assert!(ptx.contains(old), "the sample lacks `{old}`");
    ptx.replace(old, new)
}

fn with_other_code(ptx: &str) -> String {
    edited(ptx, "\tret;", "\tmembar.gl;\n\tret;")
}

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::empty("project");
    for (path, text) in files {
        project.write(path, text);
    }
    for command in ["init", "add .", "commit -m first"] {
        project.git(command).ok();
    }
    project
}

fn statuses(run: &Run) -> Vec<String> {
    run.rows("files", &["path", "status"])
}

#[test]
fn renumbering_comments_and_line_ends_are_no_change() {
    let renumbered = edited(&edited(SOFTMAX, "%rd", "%rd1"), "%rd1<", "%rd<1");
    let noisy = edited(&renumbered, "$L__BB0_", "LBB7_").replace('\n', " // note\r\n");
    let project = with_versions(SOFTMAX, &noisy);
    project.run("diff old.ptx new.ptx --exit-code").ok().says("no changes");
}

#[test]
fn white_space_at_the_ends_of_lines_and_of_the_file_is_no_change() {
    for spaced in
        [SAXPY.trim_end().to_owned(), SAXPY.replace('\n', " \t\n"), format!("{SAXPY}\n\n")]
    {
        let run = with_versions(SAXPY, &spaced).json("diff old.ptx new.ptx --exit-code").ok();
        assert_eq!(statuses(&run), ["new.ptx equivalent"]);
    }
}

#[test]
fn a_printed_text_is_code_and_the_builder_s_folder_is_not() {
    let mut project = Project::empty("project");
    project.offer(&[CUDA_12_8]);
    let absolute = project.path("gpu/k.cu").display().to_string();
    let compile = |format: &str, source: &str, output: &str| {
        let code = format!("__global__ void say(int n) {{ printf(\"{format}\", n, __FILE__); }}");
        project.write("gpu/k.cu", format!("#include <cstdio>\n{code}"));
        project.nvcc(CUDA_12_8, &format!("-ptx -arch=sm_75 {source} -o {output}"));
    };
    compile("%d in/x.h %s", "gpu/k.cu", "old.ptx");
    for (format, source, status) in [
        ("%d in/x.h %s", absolute.as_str(), "new.ptx equivalent"),
        ("%d out/x.h %s", "gpu/k.cu", "new.ptx changed"),
        ("%d %%in/x.h %s", "gpu/k.cu", "new.ptx changed"),
    ] {
        compile(format, source, "new.ptx");
        assert_eq!(statuses(&project.json("diff old.ptx new.ptx").ok()), [status], "{format}");
    }
}

#[test]
fn ten_thousand_renamed_entries_are_paired_within_a_limit_of_memory() {
    let module = |namespace: &str| {
        let entry = |at| format!(".visible .entry _ZN3{namespace}6k{at:05}Ev() {{ ret; }}\n");
        ".version 8.7\n.target sm_75\n".to_owned() + &(0..10_000).map(entry).collect::<String>()
    };
    let project = with_versions(&module("old"), &module("new"));
    let script = "ulimit -d 200000 && exec \"$0\" diff old.ptx new.ptx";
    let run = Run::of(project.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_ptxbuild")]));
    let run = run.ok().says("[old::k09999()] -> _ZN3new6k09999Ev");
    assert_eq!(run.stdout.matches("probably renamed").count(), 10_000);
}

#[test]
fn a_changed_body_is_counted_and_shown_but_breaks_nothing() {
    let project = with_versions(SAXPY, &with_other_code(SAXPY));
    let body =
        &project.json("diff old.ptx new.ptx --exit-code").ok().json()["files"][0]["bodies"][0];
    let count = |side: &str| body[side]["instructions"].as_u64().unwrap();
    assert_eq!((&body["name"], count("new")), (&json!("saxpy"), count("old") + 1));
    project.run("diff old.ptx new.ptx").ok().says("no breaking change").never_says("membar");
    project
        .run("diff old.ptx new.ptx -v --format markdown")
        .ok()
        .says("| saxpy |")
        .says("```diff")
        .says("\n+membar.gl\n");
}

#[test]
fn what_rebuild_would_refuse_fails_only_with_exit_code() {
    for (old, new, shown, codes) in [
        (
            ".version 8.7",
            ".version 9.1",
            "ISA 8.7 -> 9.1 (drivers before R590",
            &["isa-too-new"][..],
        ),
        (".target sm_75", ".target sm_86", "target sm_75 -> sm_86", &["target-mismatch"]),
        (".param .f32", ".param .f64", "f64", &["signature-changed"]),
        (")\n{", ")\n.maxntid 64, 1, 1\n{", "maxntid 64", &["signature-changed"]),
        (
            "saxpy",
            "_Z5saxpyf",
            "probably renamed  saxpy -> _Z5saxpyf [saxpy(float)]",
            &["entry-added", "entry-removed"],
        ),
        ("//\n// Generated", "\u{FEFF}//\n// Generated", "byte order mark", &["unloadable-bytes"]),
    ] {
        let project = with_versions(SAXPY, &edited(SAXPY, old, new));
        project.run("diff old.ptx new.ptx").ok().says(shown);
        assert_eq!(
            project.json("diff old.ptx new.ptx --exit-code").exits(1).rows("findings", &["code"]),
            codes
        );
    }
    let lowered = with_versions(SAXPY, &edited(SAXPY, ".version 8.7", ".version 8.5"));
    lowered.run("diff old.ptx new.ptx --exit-code").ok().says("ISA 8.7 -> 8.5");
}

#[test]
fn folders_are_compared_by_name_and_only_a_lost_file_is_refused() {
    let project = Project::empty("project");
    project
        .write("a/deep/same.ptx", SAXPY)
        .write("b/deep/same.ptx", SAXPY)
        .write("b/new.ptx", SOFTMAX);
    assert_eq!(
        statuses(&project.json("diff a b --exit-code").ok()),
        ["deep/same.ptx identical", "new.ptx added"]
    );
    project.json("diff b a --exit-code").exits(1).finds(&["entry-removed new.ptx"]);
}

#[test]
fn a_rebuild_of_many_files_fits_one_screen_and_still_shows_what_breaks() {
    let project = Project::empty("project");
    for number in 0..40 {
        project.write(&format!("a/k{number}.ptx"), edited(SAXPY, ".version 8.7", ".version 9.1"));
        project.write(&format!("b/k{number}.ptx"), with_other_code(SAXPY));
    }
    project.replace("b/k39.ptx", "saxpy", "daxpy");
    let run = project.run("diff a b").ok().says("saxpy -> daxpy").says("and 28 more");
    assert!(run.stdout.lines().count() <= 30, "{run}");
}

#[test]
fn a_revision_is_compared_with_the_working_tree_from_any_folder() {
    let files =
        ["gpu/same.ptx", "gpu/chängé d.ptx", "gpu/gone.ptx", "other.ptx"].map(|path| (path, SAXPY));
    let project =
        committed(&[&files[..], &[("gpu/mended.ptx", ""), (".gitignore", "build/")]].concat());
    project.write("gpu/chängé d.ptx", with_other_code(SAXPY)).remove("gpu/gone.ptx");
    project
        .write("gpu/new.ptx", SAXPY)
        .write("gpu/mended.ptx", SAXPY)
        .write("gpu/build/ignored.ptx", SAXPY);

    let run = project
        .without_writing("-C gpu diff --base HEAD")
        .ok()
        .finds(&["invalid-ptx HEAD:mended.ptx"]);
    assert_eq!(
        statuses(&run),
        [
            "chängé d.ptx changed",
            "gone.ptx removed",
            "mended.ptx invalid",
            "new.ptx added",
            "same.ptx identical"
        ]
    );
    assert_eq!(
        statuses(&project.json("-C gpu diff --base main ../other.ptx").ok()),
        ["../other.ptx identical"]
    );
    project
        .json("diff --base HEAD --exit-code gpu/gone.ptx")
        .exits(1)
        .finds(&["entry-removed gpu/gone.ptx"]);
}

#[test]
fn a_file_outside_a_sparse_checkout_is_compared_as_git_holds_it() {
    let paths = ["here/a.ptx", "here/gone.ptx", "far/same.ptx", "far/changed.ptx", "far/gone.ptx"];
    let project = committed(&paths.map(|path| (path, SAXPY)));
    project.write("far/changed.ptx", with_other_code(SAXPY)).write("far/new.ptx", SAXPY);
    project.remove("far/gone.ptx");
    for command in ["add -A", "commit -m second", "sparse-checkout set --sparse-index here"] {
        project.git(command).ok();
    }
    assert!(!project.path("far").exists());
    project.json("diff --base HEAD --exit-code").ok().finds(&[]);
    project.json("-C here diff --base HEAD --exit-code ../far").ok().finds(&[]);
    assert_eq!(
        statuses(&project.remove("here/gone.ptx").json("diff --base HEAD~").ok()),
        [
            "far/changed.ptx changed",
            "far/gone.ptx removed",
            "far/new.ptx added",
            "far/same.ptx identical",
            "here/a.ptx identical",
            "here/gone.ptx removed"
        ]
    );
}

#[test]
fn a_file_that_became_a_link_or_cannot_be_reached_was_not_removed() {
    let project = committed(&[("linked.ptx", SAXPY), ("private/k.ptx", SAXPY)]);
    project.remove("linked.ptx");
    std::os::unix::fs::symlink("private/k.ptx", project.path("linked.ptx")).unwrap();
    assert_eq!(
        statuses(&project.json("diff --base HEAD linked.ptx").ok()),
        ["linked.ptx identical"]
    );
    run_unprivileged(&project, &["private"], "diff --base HEAD private/k.ptx")
        .exits(2)
        .says("cannot read private/k.ptx");
}

#[test]
fn git_can_use_it_as_the_driver_for_changed_added_deleted_and_renamed_files() {
    let project = committed(&[
        ("changed.ptx", SAXPY),
        ("gone.ptx", &edited(SAXPY, "\t", " ")),
        ("moved.ptx", SOFTMAX),
        (".gitattributes", "*.ptx diff=ptx"),
    ]);
    project
        .write("changed.ptx", with_other_code(SAXPY))
        .write("added.ptx", include_str!("../../native/ptx/transpose.ptx"));
    project
        .write("damaged.ptx", "oops")
        .remove("gone.ptx")
        .remove("moved.ptx")
        .write("renamed.ptx", with_other_code(SOFTMAX));
    project.git("add -A").ok();
    project
        .git(&format!("config diff.ptx.command \"'{}' diff --\"", env!("CARGO_BIN_EXE_ptxbuild")))
        .ok();
    project
        .git("diff --cached -M")
        .ok()
        .says("diff --ptx changed.ptx")
        .says("1 kernel with other code")
        .says("new file: ISA 8.7")
        .says("file removed: ISA 8.7")
        .says("diff --ptx moved.ptx -> renamed.ptx")
        .says("damaged.ptx is not PTX");
}

#[test]
fn bad_input_is_an_error_that_names_it() {
    let project = with_versions(SAXPY, "int main() {}");
    project.run("diff old.ptx new.ptx").exits(2).says("new.ptx is not PTX");
    project.run("diff new.ptx new.ptx").exits(2).says("new.ptx is not PTX");
    project.run("diff old.ptx absent.ptx").exits(2).says("cannot read absent.ptx");
    project.run("diff old.ptx").exits(2).says("needs two files");
    project.run("diff --base HEAD").exits(2).says("no repository");

    let project = committed(&[("k.ptx", SAXPY)]);
    for revision in ["nowhere", "--all", "HEAD..nowhere"] {
        let run =
            project.json(&format!("diff --base={revision}")).exits(2).says("git knows no revision");
        assert_eq!(statuses(&run), [""; 0]);
    }
    project.run("diff --base HEAD typo").exits(2).says("no .ptx file at typo");
}
