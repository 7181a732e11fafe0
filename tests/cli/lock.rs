//! kernels.lock under real merges, and across releases.

mod sets;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel};

/// Commits `ours` on main and `theirs` on a branch, each after a rebuild, and merges them.
fn merge(
    project: &Project,
    ours: impl Fn(&Project) -> &Project,
    theirs: impl Fn(&Project) -> &Project,
) -> Run {
    let commit = || {
        project.run("rebuild --accept-changes").ok();
        project.git("add -A").ok();
        project.git("commit -qm change").ok();
    };
    project.git("init -q").ok();
    commit();
    project.git("checkout -qb theirs").ok();
    theirs(project);
    commit();
    project.git("checkout -q main").ok();
    ours(project);
    commit();
    let merged = project.git("-c merge.conflictStyle=diff3 merge theirs");
    project.run("cache clear").ok();
    merged
}

#[test]
fn branches_that_touch_neighbouring_kernels_merge_cleanly() {
    let project = Project::with_kernels(&["a", "b"]);
    merge(
        &project,
        |p| p.append("gpu/a.cu", &kernel("z", "1")),
        |p| p.write("gpu/b.cu", kernel("b", "2")),
    )
    .ok();
    project.run("check").ok();
}

#[test]
fn a_conflict_between_added_kernels_is_repaired_without_cuda() {
    let mut project = Project::with_kernels(&["a"]);
    merge(
        &project,
        |p| p.write("gpu/b.cu", kernel("b", "1")),
        |p| p.write("gpu/c.cu", kernel("c", "1")),
    )
    .exits(1);
    for arguments in ["check", "check ptx", "check ptx/a.ptx"] {
        project.json(arguments).exits(1).finds(&["lock-conflict kernels.lock"]);
    }
    project.offer(&[]).json("rebuild").ok().kernels(&["a fresh", "b fresh", "c fresh"]);
    project.json("check").ok().finds(&[]);
}

#[test]
fn a_kernel_that_both_sides_changed_is_compiled_and_what_each_accepted_stands() {
    let project = Project::with_kernels(&["a", "b"]);
    let prepend: fn(&Project) -> &Project =
        |p| p.write("gpu/a.cu", kernel("first", "1") + &p.read("gpu/a.cu"));
    merge(&project, prepend, |p| p.append("gpu/a.cu", &kernel("last", "1"))).exits(1);
    project.json("rebuild").ok().kernels(&["a compiled", "b fresh"]);
    assert_eq!(
        project.json("check").ok().rows("modules", &["entries"])[1],
        r#"["first","a","last"]"#
    );
}

#[test]
fn a_merge_resolved_to_what_neither_side_had_is_gated() {
    let project = Project::with_kernels(&["a"]);
    merge(
        &project,
        |p| p.replace("gpu/a.cu", "int n", "short n"),
        |p| p.replace("gpu/a.cu", "int n", "long long n").append("gpu/a.cu", &kernel("extra", "1")),
    )
    .exits(1);
    project.write("gpu/a.cu", kernel("a", "1").replace("int n", "char n"));
    project
        .without_writing("rebuild")
        .exits(1)
        .says("entry-removed")
        .says("(u64, u16) -> (u64, u8)")
        .says("(u64, u64) -> (u64, u8)");
}

#[test]
fn a_merge_that_loses_what_one_side_changed_is_gated_and_one_that_keeps_it_is_not() {
    let project = Project::with_kernels(&["a"]);
    let with_variable: fn(&Project) -> &Project = |p| {
        p.replace("gpu/a.cu", "int n", "short n").append("gpu/a.cu", "__device__ int gain = 2;\n")
    };
    merge(&project, with_variable, |p| p.replace("gpu/a.cu", "= 1", "= 2")).exits(1);
    let lost = ["signature-changed ptx/a.ptx", "variable-changed ptx/a.ptx"];
    // With the PTX too, nothing is left to compile.
    for files in ["gpu/a.cu", "gpu/a.cu ptx/a.ptx"] {
        project.git(&format!("checkout theirs -- {files}")).ok();
        project.without_writing("rebuild").exits(1).finds(&lost);
    }
    project.git("checkout main -- gpu/a.cu ptx/a.ptx").ok();
    project.json("rebuild --dry-run").ok().finds(&[]);
}

#[test]
fn edits_to_two_inputs_of_one_kernel_never_merge_into_a_fresh_record() {
    let project = Project::with_kernels(&[]);
    // Each edit alone leaves the PTX as it is, and both together change it.
    project
        .write("gpu/on.h", "#define ON 0\n")
        .write("gpu/a.cu", "#include \"on.h\"\n".to_owned() + &kernel("a", "ON * 0"));
    merge(&project, |p| p.replace("gpu/on.h", "0", "1"), |p| p.replace("gpu/a.cu", "* 0", "* 5"))
        .exits(1);
    let conflicted = project.read("kernels.lock");
    let (start, rest) = conflicted.split_once("<<<<<<< HEAD\n").unwrap();
    let (ours, end) =
        (rest.split("|||||||").next().unwrap(), rest.split_once(">>>>>>> theirs\n").unwrap().1);
    project
        .write("kernels.lock", [start, ours, end].concat())
        .run("check")
        .exits(1)
        .says("describes no compile that ran");
    project.write("kernels.lock", conflicted).json("rebuild").ok().kernels(&["a compiled"]);
}

#[test]
fn a_later_or_damaged_lock_is_refused_and_never_rewritten() {
    let project = Project::built(&["a"]);
    let good = project.read("kernels.lock");
    for (text, advice) in [
        (good.replace("format = 3", "format = 4\nnew syntax!"), "upgrade ptxbuild"),
        (good[..good.len() - 30].to_owned(), "is damaged"),
        (good.replace("ptx/a.ptx", "../a.ptx"), "not a .ptx file inside the project"),
        (good.replace("ptx/a.ptx", "gpu/a.cu"), "not a .ptx file inside the project"),
    ] {
        project.write("kernels.lock", text);
        project
            .without_writing("rebuild --force --accept-changes")
            .exits(2)
            .finds(&["invalid-lock kernels.lock"])
            .says(advice);
    }
}

#[test]
fn a_lock_that_lies_about_its_file_fails_the_check() {
    let project = Project::built(&["a"]);
    project
        .replace("kernels.lock", "(u64, u32)", "(u64)")
        .json("check")
        .exits(1)
        .finds(&["edited ptx/a.ptx"]);
}

/// These files are as users stored them. Never regenerate them: add a folder for a new format.
fn stored(format: &str) -> Project {
    let project = Project::empty("stored");
    let fixture = format!("{}/tests/fixtures/format-{format}/.", env!("CARGO_MANIFEST_DIR"));
    Run::of(std::process::Command::new("cp").args(["-R", &fixture]).arg(&project.root)).ok();
    project
}

#[test]
fn the_files_of_each_format_open_whole_and_are_left_as_they_are() {
    for (format, modules) in [("1", 4), ("2", 5)] {
        let project = stored(format);
        assert_eq!(project.json("check").ok().finds(&[]).rows("modules", &["path"]).len(), modules);
        project.without_writing("rebuild").ok();
        project
            .append("gpu/include/element.h", "\n")
            .run("check")
            .exits(1)
            .says("element.h changed");
    }
}

#[test]
fn the_first_write_migrates_format_1_and_compiles_only_what_changed() {
    let mut project = stored("1");
    project.replace("kernels.toml", "launcher", "# launcher");
    project.offer(&[CUDA_13_1]).without_writing("rebuild --force fill_wide").ok();
    let old = project.read("kernels.lock");
    project.append("gpu/fill_wide.cu", "// a comment\n");
    project.run("rebuild").ok().says("1 compiled, 3 fresh").says("newer format");

    let new = project.read("kernels.lock");
    assert_eq!(new.matches("\nhost = ").count(), 4);
    for record in old.split("[[output]]").skip(1).filter(|record| !record.contains("fill_wide")) {
        let lost = record.lines().find(|line| !new.contains(line));
        assert_eq!(lost, None);
    }
    let trimmed = project.read("gpu/ptx/int.ptx").trim_end().to_owned();
    project.write("gpu/ptx/int.ptx", trimmed).json("check").ok().finds(&[]);
}

#[test]
fn a_lock_with_types_and_bindings_checks_and_is_left_alone_and_format_2_migrates_whole() {
    let [mut old, new] = ["2-types", "3"].map(stored);
    new.json("check").ok().finds(&[]).never_says("partial-types");
    new.without_writing("rebuild").ok();

    old.offer(&[CUDA_12_8]).json("check").ok().finds(&[]).says("partial-types");
    old.without_writing("rebuild").ok();
    old.json("verify").ok();
    let before = old.read("kernels.lock");
    old.write("gpu/more.cu", kernel("more", "1"));
    old.json("rebuild").ok().kernels(&["blur fresh", "kept frozen", "more compiled"]);
    let after = old.read("kernels.lock");
    let is_lost = |line: &&str| !after.contains(line) && !line.starts_with("format");
    assert_eq!(before.lines().find(is_lost), None);
    assert!(after.contains("initialised.\"gain\"") && after.contains("assembled = true"));

    old.replace("gpu/blur.cu", "gain", "level").run("rebuild").exits(1).says("gain: it is gone");
    old.replace("gpu/blur.cu", "level", "gain").append("gpu/blur.cu", "// An edit.\n");
    old.run("rebuild --force").ok().says("recorded in part, so this once");
    old.json("check").ok().never_says("partial-types");
}

#[test]
fn white_space_at_the_ends_of_lines_is_no_change_to_ptx() {
    let project = Project::built(&["a"]);
    let built = project.read("ptx/a.ptx");
    for saved in [built.trim_end().to_owned(), built.replace('\n', " \t\n"), built.clone() + "\n\n"]
    {
        project.write("ptx/a.ptx", saved).json("check").ok().finds(&[]);
        project.without_writing("rebuild --force").ok();
    }
    project.run("verify").ok();
    project
        .write("ptx/a.ptx", built.replace("\tret;", "ret;"))
        .json("check")
        .exits(1)
        .finds(&["edited ptx/a.ptx"]);
}

#[test]
fn the_same_bytes_keep_the_record_of_the_other_system() {
    let project = Project::built(&["a"]);
    project
        .replace("kernels.lock", "\"linux\"", "\"windows\"")
        .without_writing("rebuild --force")
        .ok();
    project.write("gpu/a.cu", kernel("a", "2")).run("rebuild").ok();
    assert!(project.read("kernels.lock").contains("host = \"linux\""));
}
