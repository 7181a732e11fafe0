//! `frozen = true`

use crate::support::{CUDA_12_8, Project, kernel};

const OLD: &str = ".version 5.0\n.target sm_30\n.address_size 64\n.visible .entry old(.param .u64 x)\n{\n\tret;\n}\n";
const FREEZE_A: &str = "[[override]]\nkernels = 'a'\nfrozen = true\n";

/// A file that a person wrote, and no CUDA.
fn handwritten() -> Project {
    let mut project = Project::with_kernels(&[]);
    project
        .offer(&[])
        .replace("kernels.toml", "sources = [\"gpu/*.cu\"]\n", "")
        .write("ptx/old.ptx", OLD);
    project.append("kernels.toml", "[[kernel]]\noutput = 'ptx/old.ptx'\nfrozen = true\n");
    project
}

#[test]
fn it_is_recorded_with_no_cuda_and_new_bytes_need_accepting() {
    let project = handwritten();
    project.json("check").exits(1).finds(&["unlocked ptx/old.ptx"]);
    project.json("rebuild").ok().kernels(&["old frozen"]);
    assert_eq!(project.json("check").ok().finds(&[]).rows("modules", &["target"]), ["sm_30"]);
    project.without_writing("rebuild --force").ok();
    project.json("verify").ok().finds(&["skipped ptx/old.ptx"]);

    let edited = OLD.replace(".u64", ".u32");
    project.write("ptx/old.ptx", &edited);
    for command in ["check", "rebuild"] {
        project.without_writing(command).exits(1).finds(&["edited ptx/old.ptx"]);
    }
    project.run("rebuild").says("old (u64) -> (u32)");
    project.run("rebuild --accept-changes").ok();
    project.run("check").ok();
    assert_eq!(project.read("ptx/old.ptx"), edited);
}

#[test]
fn it_is_held_to_the_policy() {
    let project = handwritten();
    for (text, finding) in
        [(OLD.replace("5.0", "9.1"), "isa-too-new"), ("notes".to_owned(), "invalid-ptx")]
    {
        project
            .write("ptx/old.ptx", text)
            .without_writing("rebuild --accept-changes")
            .exits(1)
            .says(finding);
    }
    project
        .write("ptx/old.ptx", OLD.replace("5.0", "8.0").replace("sm_30", "sm_90"))
        .append("kernels.toml", "gpus = 'sm_86'\n");
    project.without_writing("rebuild").exits(1).finds(&["no-image ptx/old.ptx"]);
}

#[test]
fn a_missing_file_or_a_missing_source_is_an_error_at_its_line() {
    let project = handwritten();
    project
        .remove("ptx/old.ptx")
        .run("check")
        .exits(2)
        .says("ptx/old.ptx is frozen")
        .says("kernels.toml:8");
    project
        .replace("kernels.toml", "frozen = true\n", "")
        .run("check")
        .exits(2)
        .says("`source` is missing");
}

#[test]
fn a_changed_source_or_header_is_an_error_until_that_is_accepted_or_the_bytes_are_new() {
    let mut project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", "#include \"gain.h\"\n".to_owned() + &kernel("a", "GAIN"));
    project.write("gpu/gain.h", "#define GAIN 1\n").run("rebuild").ok();
    let built = project.read("ptx/a.ptx");
    project.offer(&[]).append("kernels.toml", FREEZE_A).json("check").ok().finds(&[]);
    // At first the record is still that of the compile.
    for (file, accept) in
        [("gpu/gain.h", "--accept stale"), ("gpu/a.cu", "--accept-changes a")].repeat(2)
    {
        project.append(file, "// edited\n");
        for command in ["check", "rebuild", "rebuild --accept-changes"] {
            project.without_writing(command).exits(1).finds(&["stale ptx/a.ptx"]).says(file);
        }
        project.run(&format!("rebuild {accept}")).ok();
        project.json("check").ok().finds(&[]);
    }
    assert_eq!(project.read("ptx/a.ptx"), built);

    project.append("gpu/gain.h", "\n").append("ptx/a.ptx", "// made again\n");
    project.run("rebuild --accept edited").ok();
    project.json("check").ok().finds(&[]);
    project.remove("gpu/gain.h").run("check").exits(1).says("gpu/gain.h is gone");
}

#[test]
fn inputs_guard_the_ptx_of_another_compiler() {
    let project = handwritten();
    project
        .write("jl/old.jl", "1")
        .write("lib/deep/a.jl", "1")
        .write("lib/b.jl", "1")
        .run("rebuild")
        .ok();
    project.append("kernels.toml", "inputs = ['jl/{name}.jl', 'lib']\n");
    project.run("check").exits(1).says("lacks its inputs `jl/old.jl`");
    project.run("rebuild").ok();
    type Edit = fn(&Project) -> &Project;
    let edits: [(Edit, _); 3] = [
        (|p| p.write("jl/old.jl", "2"), "jl/old.jl changed"),
        (|p| p.write("lib/deep/c.jl", "1"), "lib/deep/c.jl is new"),
        (|p| p.remove("lib/b.jl"), "lib/b.jl is gone"),
    ];
    for (edit, reason) in edits {
        project.json("check").ok().finds(&[]);
        edit(&project).json("check").exits(1).finds(&["stale ptx/old.ptx"]).says(reason);
        project.run("rebuild --accept stale").ok();
    }
    project
        .replace("kernels.toml", "'lib'", "'lip'")
        .run("check")
        .exits(2)
        .says("no file matches `lip`");
}

#[test]
fn ptxas_judges_it_once_where_the_toolkit_is_at_hand() {
    let mut project = handwritten();
    let sound = OLD.replace("5.0", "8.0").replace("sm_30", "sm_75");
    project.write("ptx/old.ptx", sound.replace("ret;", "cp.async.wait_all;")).run("rebuild").ok();
    project.run("check").ok().says("on trust: 1 frozen file, 1 file that ptxas has not judged");
    for command in ["rebuild", "verify"] {
        project.offer(&[CUDA_12_8]).without_writing(command).exits(1).says("assemble-failed");
    }
    project.write("ptx/old.ptx", sound).run("rebuild -v --accept edited").ok().says("/ptxas ");
    project.run("rebuild -v").ok().never_says("/ptxas ");
    project.run("check").ok().never_says("ptxas");
}

#[test]
fn thawing_passes_the_gate_and_leaving_the_plan_keeps_the_file() {
    let project = Project::with_kernels(&["a", "b"]);
    project.write("ptx/a.ptx", OLD).append("kernels.toml", FREEZE_A).run("rebuild").ok();

    project.replace("kernels.toml", FREEZE_A, "").remove("ptx/a.ptx");
    project.without_writing("rebuild b").ok();
    project.without_writing("rebuild").exits(1).says("entry-removed").says("target-mismatch");

    project.write("ptx/a.ptx", OLD).remove("gpu/a.cu");
    project.json("check").exits(1).finds(&["entry-removed ptx/a.ptx"]);
    project.json("rebuild --accept-changes").ok().finds(&["orphan ptx/a.ptx"]);
    assert_eq!(project.read("ptx/a.ptx"), OLD);
}

#[test]
fn neither_a_new_name_nor_a_respelled_pattern_makes_it_fresh() {
    let project = Project::with_kernels(&["a"]);
    let source = format!("#include \"k.h\"\n{}", project.read("gpu/a.cu"));
    project.write("gpu/a.cu", &source).write("gpu/k.h", "").write("more/m.txt", "");
    project.run("rebuild").ok();
    project.append("kernels.toml", &format!("{FREEZE_A}inputs = 'more/*.txt'\n"));
    project.run("rebuild").ok();

    project.append("more/m.txt", "new").replace("kernels.toml", "more/*.txt", "more");
    project.without_writing("rebuild").exits(1).says("more/m.txt changed");
    project.run("rebuild --accept stale").ok();

    project.write("gpu/c.cu", source).write("ptx/c.ptx", project.read("ptx/a.ptx"));
    project.remove("gpu/a.cu").remove("ptx/a.ptx").replace("kernels.toml", "'a'", "'c'");
    project.append("gpu/k.h", "// new");
    project.without_writing("rebuild --accept entry-removed").exits(1).says("gpu/k.h changed");
}

#[test]
fn one_table_covers_a_folder_of_another_compilers_files() {
    let mut project = Project::built(&["a", "b"]);
    let table = "[[kernel]]\noutput = 'ptx'\nfrozen = true\ninputs = ['gpu/{name}.cu']\n";
    project
        .write("kernels.toml", format!("policy.max-ptx-version = '8.7'\n{table}"))
        .remove("kernels.lock");
    project.offer(&[]).json("rebuild").ok().kernels(&["a frozen", "b frozen"]);
    project.append("gpu/b.cu", "\n").json("check").exits(1).finds(&["stale ptx/b.ptx"]);
    project.write("gpu/c.cu", "").write("ptx/c.ptx", project.read("ptx/a.ptx")).remove("ptx/a.ptx");
    let expected = ["entry-removed ptx/a.ptx", "stale ptx/b.ptx", "unlocked ptx/c.ptx"];
    project.json("check").exits(1).finds(&expected);
    project.replace("kernels.toml", "'ptx'", "'ptz'").run("check").exits(2).says("no file matches");
}
