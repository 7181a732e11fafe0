//! What `diff` tells a reviewer beyond the code: why it changed, and what was not rebuilt.

use std::fs;

use crate::support::examples::REPOSITORY;
use crate::support::{Project, Run, kernel};

#[test]
fn a_change_that_was_not_rebuilt_is_named() {
    let project = Project::built(&["a", "b"]);
    project.commit().json("diff --base HEAD").ok().finds(&[]);
    project.write("gpu/a.cu", kernel("a", "2")).write("gpu/c.cu", kernel("c", "2"));
    let run = project.json("diff --base HEAD").ok().finds(&["stale ptx/a.ptx", "stale ptx/c.ptx"]);
    run.says("gpu/a.cu changed");
    project.json("diff --base HEAD ptx/b.ptx").ok().finds(&[]);
    project.run("diff --base HEAD --format markdown").ok().says("2 files not rebuilt");

    project.commit().git("checkout -q HEAD~ -- gpu/a.cu").ok();
    project.json("diff HEAD~..HEAD").ok().finds(&["stale ptx/a.ptx", "stale ptx/c.ptx"]);
}

#[test]
fn a_range_names_all_that_the_working_tree_does() {
    let project = Project::with_kernels(&["a"]);
    project.write("../outside/far.h", "").link("gpu/linked", "../../outside");
    project.write("gpu/a.cu", "#include \"linked/far.h\"\n".to_owned() + &kernel("a", "1"));
    project.append(
        "kernels.toml",
        "[[kernel]]\noutput = \"ptx/f.ptx\"\ninputs = [\"*.jl\"]\nfrozen = true\n",
    );
    project.write("f.jl", "").write("ptx/f.ptx", crate::audit_lab::ptx("8.7", "sm_75"));
    project.run("rebuild").ok();
    project.commit().git("tag base").ok();
    let both_say = |finding: &str, words: &str| {
        project.commit();
        for arguments in ["--base base", "base...HEAD -C gpu"] {
            project.json(&format!("diff {arguments}")).ok().finds(&[finding]).says(words);
        }
        project.git("reset --hard base").ok();
    };
    project.json("diff base..base").ok().finds(&[]);
    project.configure("flags = [\"-ftz=true\"]");
    both_say("stale ptx/a.ptx", "-ftz=true");
    project.replace("toolchains.toml", "12.8", "13.1");
    both_say("stale ptx/a.ptx", "13.1");
    project.write("g.jl", "");
    both_say("stale ptx/f.ptx", "frozen");
    project.write("gpu/a.cu", kernel("a", "2")).run("rebuild").ok();
    project.git("checkout ptx").ok();
    both_say("stale ptx/a.ptx", "not the file that kernels.lock describes");
    project.configure("nonsense = 1").commit().run("diff base..").ok().says("cannot be judged");
}

#[test]
fn a_range_follows_links_and_names_an_output_whose_source_is_gone() {
    let project = Project::with_kernels(&["a", "b"]);
    project.write("../lib/x.h", "").link("gpu/lib", "../../lib");
    project.append("gpu/a.cu", "#include \"lib/x.h\"\n").run("rebuild").ok();
    project.git("init -q ..").ok();
    let commit = || {
        project.git("add -A . ../lib").ok();
        project.git("commit -qm files").ok();
    };
    commit();
    let both_find = |project: &Project, finding: &str| {
        project.json("diff --base HEAD").ok().finds(&[finding]);
        commit();
        project.json("diff HEAD~..HEAD").ok().finds(&[finding]);
        project.git("reset -q --hard HEAD~").ok();
    };
    both_find(project.write("../lib/x.h", "int x;"), "stale ptx/a.ptx");
    both_find(project.remove("../lib/x.h"), "stale ptx/a.ptx");
    both_find(project.remove("gpu/b.cu"), "stale ptx/b.ptx");

    // Where an absolute link leads today says nothing of a revision.
    project.link("gpu/lib", project.sandbox.join("lib").to_str().unwrap());
    commit();
    project.write("../lib/x.h", "int x;").json("diff HEAD~..HEAD").ok().finds(&[]);
}

#[test]
fn the_cause_of_a_change_comes_from_both_locks_for_ptx_and_for_binaries() {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", "[[binary]]\noutput = \"bin\"\narch = \"sm_75\"\n");
    project.write("gpu/gain.h", "#define GAIN 1\n");
    project.write("gpu/a.cu", "#include \"gain.h\"\n".to_owned() + &kernel("a", "GAIN / out[1]"));
    project.run("rebuild").ok();
    project.commit().configure("flags = [\"--use_fast_math\"]").append("gpu/gain.h", "// why\n");
    project.run("rebuild").ok().says("new bytes");

    let expected = serde_json::json!([
        "`flags` changed from [] to [\"--use_fast_math\"]",
        "gpu/gain.h changed"
    ]);
    let gives_causes = |arguments: &str| {
        let causes = &project.json(&format!("diff {arguments}")).ok().finds(&[]).json()["causes"];
        assert_eq!([&causes["ptx/a.ptx"], &causes["bin/a.fatbin"]], [&expected; 2], "{arguments}");
    };
    gives_causes("--base HEAD");
    project.commit().remove("kernels.lock").remove("ptx/a.ptx");
    gives_causes("HEAD~..");
    gives_causes("HEAD~...HEAD -C gpu");
}

#[test]
fn a_file_of_a_revision_is_compared_with_another_or_with_one_on_disk() {
    let project = Project::built(&["a"]);
    project.commit().write("gpu/a.cu", kernel("a", "2")).run("rebuild").ok();
    let status = |arguments: &str| {
        project.json(&format!("diff {arguments}")).ok().rows("files", &["status"])
    };
    assert_eq!(status("HEAD:ptx/a.ptx ptx/a.ptx"), ["changed"]);
    assert_eq!(status("-C ptx HEAD:ptx/a.ptx HEAD:a.ptx"), ["identical"]);
    assert_eq!(status("HEAD:ptx/a.ptx ptx"), ["changed"]);
    project.run("diff --base HEAD gpu/a.cu").exits(2).says("not its source");
    project.run("diff HEAD:ptx/b.ptx ptx/a.ptx").exits(2).says("HEAD has no file ptx/b.ptx");
    project.run("diff nowhere..HEAD").exits(2).says("no revision `nowhere`");
}

#[test]
fn the_actions_patch_mends_a_branch_and_changes_no_interface_unless_told_to() {
    let mut scripts = include_str!("../../action.yml").split("run: |\n").skip(1);
    let script = scripts.find(|it| it.contains("packaging/patch")).unwrap();
    let mut project = Project::with_kernels(&["a"]);
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_ptxbuild"));
    project.put_first_on_path("/usr/bin".as_ref()).put_first_on_path(binary.parent().unwrap());
    project.append("kernels.toml", "[[binary]]\noutput = \"bin\"\narch = \"sm_75\"\n");
    project.run("rebuild").ok();
    let (summary, patch) =
        (project.sandbox.join("summary"), project.sandbox.join("ptxbuild/ptxbuild.patch"));
    // The runner has a checkout of its own, and so does the contributor.
    let step = |accept: &str| {
        project.git("clone -q . ../runner").ok();
        fs::write(project.sandbox.join("runner/left by an earlier step"), "").unwrap();
        let mut bash = project.program("bash");
        bash.current_dir(project.sandbox.join("runner/gpu")).env("ACCEPT", accept);
        bash.env("GITHUB_ACTION_PATH", REPOSITORY).env("RUNNER_TEMP", &project.sandbox);
        let run = Run::of(bash.env("GITHUB_STEP_SUMMARY", &summary).args([
            "-e",
            "-c",
            script.split("\n\n").next().unwrap(),
        ]));
        fs::remove_dir_all(project.sandbox.join("runner")).unwrap();
        run
    };
    let apply = || {
        project.run("check").exits(1);
        project.git(&format!("apply '{}'", patch.display())).ok();
        project.commit().json("check").ok().finds(&[]);
    };
    project.commit();
    step("false").ok();
    assert!(!patch.exists());

    project.write("gpu/a.cu", kernel("a", "2")).commit();
    step("false").exits(1).says("git apply ptxbuild.patch");
    assert!(fs::read_to_string(&summary).unwrap().contains("gpu/a.cu changed"));
    assert!(!fs::read_to_string(&patch).unwrap().contains("earlier step"));
    apply();

    project.append("gpu/a.cu", &kernel("more", "1")).write("gpu/b.cu", kernel("b", "1")).commit();
    step("false").exits(1).says("entry-added");
    assert!(!patch.exists());
    step("true").exits(1);
    apply();

    project.write("gpu/c.cu", kernel("c", "1")).write(".gitignore", "c.ptx\n").commit();
    step("true").exits(1);
    assert!(fs::read_to_string(&patch).unwrap().contains("b/ptx/c.ptx"));
    project.write(".gitattributes", "*.fatbin filter=lfs\n").commit();
    step("true").exits(1).says("Git LFS");
}
