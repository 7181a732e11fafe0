//! The host's contract: each change that can break a host is refused, and nothing else is.

mod cases;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, TOOLCHAINS, tools};
use cases::{Case, HARMLESS, SEEN_IN_PTX, SEEN_IN_TYPES};

/// A built project with one kernel for each case.
fn before(cases: &[Case], keys: &str) -> Project {
    built_with(Project::with_kernels(&[]), cases, keys)
}

fn built_with(project: Project, cases: &[Case], keys: &str) -> Project {
    project.configure(keys);
    if cases.iter().any(|case| case.name.starts_with("rdc_")) {
        project.append("kernels.toml", cases::RELOCATABLE);
    }
    for case in cases {
        project.write(&case.source_path(), case.source);
    }
    project.json("rebuild").ok().finds(&[]);
    project
}

fn after(cases: &[Case], keys: &str) -> Project {
    edited(before(cases, keys), cases)
}

fn edited(project: Project, cases: &[Case]) -> Project {
    for case in cases {
        project.replace(&case.source_path(), case.old, case.new);
    }
    project
}

#[track_caller]
fn each_is_refused(project: &Project, cases: &[Case]) {
    let run = project.without_writing("rebuild").exits(1);
    let findings = run.json()["findings"].as_array().unwrap().clone();
    for case in cases {
        let is_own =
            |it: &&serde_json::Value| it["path"] == case.ptx_path() && it["severity"] == "error";
        let own: Vec<_> = findings.iter().filter(is_own).collect();
        let (code, reason) = case.refusal.split_once(": ").unwrap();
        assert!(own.iter().all(|it| it["code"] == code), "{}{run}", case.name);
        assert!(own.iter().any(|it| it.to_string().contains(reason)), "{}{run}", case.name);
    }
}

#[test]
fn variables_dynamic_shared_memory_and_relocatable_functions_are_guarded_without_types() {
    each_is_refused(&after(SEEN_IN_PTX, ""), SEEN_IN_PTX);
}

#[test]
fn a_change_of_types_is_refused_in_the_terms_of_cpp() {
    each_is_refused(&after(SEEN_IN_TYPES, "types = true"), SEEN_IN_TYPES);
}

/// The newest toolkit, and a target with a suffix.
fn move_to_the_newest(project: &mut Project) {
    project.set("PTXBUILD_CUDA_PATHS", tools::newest_toolkit());
    project.write("toolchains.toml", TOOLCHAINS.replace("12.8", "13.5"));
    let limit = project.read("kernels.toml").replace("8.7", "9.5").replace("9.1", "9.5");
    project.write("kernels.toml", limit.replace("sm_75", "sm_120a"));
}

#[test]
fn so_it_is_with_the_newest_toolkit() {
    let mut project = Project::with_kernels(&[]);
    move_to_the_newest(&mut project);
    let project = edited(built_with(project, SEEN_IN_TYPES, "types = true"), SEEN_IN_TYPES);
    each_is_refused(&project, SEEN_IN_TYPES);
}

#[test]
fn a_type_that_cannot_be_described_is_named_and_costs_only_itself() {
    let project = Project::with_kernels(&[]);
    let source = "extern \"C\" __global__ void a(long double wide, float* x) { *x = 0; }\n";
    project.write("gpu/a.cu", source).configure("types = true\nflags = '-w'");
    project.json("rebuild").ok().finds(&["no-types ptx/a.ptx"]).says("known only as 8 bytes");
    project.run("check").ok().says("on trust: 1 type that cannot be described");
    project.replace("gpu/a.cu", "float*", "int*").run("rebuild").exits(1).says("`x` was `float*`");
}

#[test]
fn a_struct_that_cuda_13_1_lays_out_otherwise_than_it_says_is_not_believed() {
    let mut project = Project::with_kernels(&[]).without_std();
    let source = "struct Tag {};
        struct Queue { float* slots; [[no_unique_address]] Tag tag; };
        struct Sound { [[no_unique_address]] Tag tag; float* slots; };
        struct Job { Queue queue; int ticket; };
        extern \"C\" __global__ void a(Job* job, Sound sound) { *sound.slots = job->ticket; }";
    project.offer(&[CUDA_12_8, CUDA_13_1]).write("gpu/a.cu", source);
    project.configure("types = true\nstd = 'c++20'").json("rebuild").ok().finds(&[]);
    assert!(project.read("ptx/a.ptx").contains("+8]"));
    let upgrade = "upgrade 13.1 --max-ptx-version 9.1";
    project.run(upgrade).exits(1).says("`Job` may have another layout now").never_says("Sound");
    project
        .run(&format!("{upgrade} --accept signature-changed"))
        .ok()
        .says("put such members first");
    assert!(project.read("ptx/a.ptx").contains("+16]"));
    assert!(!project.read("kernels.lock").contains("ticket"));
}

#[test]
fn a_const_variable_is_guarded_if_the_host_looks_it_up() {
    let case = *HARMLESS.iter().find(|case| case.name == "table_grown").unwrap();
    let project = after(&[case], "types = true");
    project
        .write("host.c", "void f() { get(module, \"table\"); }\n")
        .append("kernels.toml", "[[host]]\nfiles = 'host.c'\nvariables = 'get'\n");
    project.without_writing("rebuild").exits(1).finds(&["variable-changed ptx/table_grown.ptx"]);
}

#[test]
fn without_types_a_change_that_keeps_each_size_passes() {
    after(&SEEN_IN_TYPES[..4], "").json("rebuild").ok().finds(&[]);
}

#[test]
fn what_breaks_no_host_passes() {
    let project = after(HARMLESS, "types = true");
    assert_eq!(project.json("rebuild").ok().finds(&[]).rows("accepted", &["code"]), [""; 0]);
    project.json("check").ok().finds(&[]);
}

#[test]
fn accept_takes_only_the_named_kinds_and_lists_each_change() {
    let cases = [SEEN_IN_PTX[0], SEEN_IN_TYPES[0]];
    let project = after(&cases, "types = true");
    let [variable, signature] =
        ["variable-changed ptx/variable_added.ptx", "signature-changed ptx/traded.ptx"];
    project.without_writing("rebuild --accept variable-changed").exits(1).finds(&[signature]);
    project
        .without_writing("rebuild --accept signature-changed --accept entry-added")
        .exits(1)
        .finds(&[variable]);
    project.without_writing("rebuild --accept signature-change").exits(2).says("signature-changed");

    project.run("rebuild --dry-run --accept-changes").ok().says("traded places").says("gain");
    let run = project.json("rebuild --accept variable-changed,signature-changed").ok().finds(&[]);
    assert_eq!(run.rows("accepted", &["code", "path"]), [signature, variable]);
    assert!(
        run.rows("accepted", &["message"]).concat().contains("`rows` and `cols` traded places"),
        "{run}"
    );
    project.json("check").ok().finds(&[]);
}

#[test]
fn asking_for_types_changes_no_ptx_and_needs_no_acceptance() {
    let project = before(&SEEN_IN_TYPES[..1], "");
    let ptx = project.read("ptx/traded.ptx");
    assert!(!project.read("kernels.lock").contains("rows: int"));
    project.configure("types = true").json("check").exits(1);
    project.json("rebuild").ok().finds(&[]);
    assert!(project.read("kernels.lock").contains("rows: int"));
    assert_eq!(project.read("ptx/traded.ptx"), ptx);
}

/// Every kind of type, with bindings that show all that is known of them.
fn every_type(folder: &str) -> Project {
    let mut project = Project::empty(folder).configured(&[]).without_std();
    project
        .offer(&[CUDA_12_8, CUDA_13_1])
        .configure("flags = [\"--extended-lambda\", \"-w\"]")
        .replace("kernels.toml", "8.7", "9.1")
        .append("kernels.toml", cases::RELOCATABLE)
        .append("kernels.toml", "[[bindings]]\nlanguage = \"json\"\npath = \"kernels.json\"\n")
        .write("gpu/plain.cu", include_str!("../../fuzz/seeds/types.cu"))
        .write("gpu/rdc_types.cu", include_str!("../../fuzz/seeds/types.cu"));
    project.json("rebuild").ok().finds(&[]);
    project
}

#[test]
fn an_unchanged_source_has_the_same_types_in_another_folder_and_under_cuda_13() {
    let (mut project, elsewhere) = (every_type("project"), every_type("else where"));
    let (lock, bindings) = (project.read("kernels.lock"), project.read("kernels.json"));
    assert_eq!(lock, elsewhere.read("kernels.lock"));
    assert!(!lock.contains(project.sandbox.to_str().unwrap()));
    for known in [
        "in: const float*",
        "rows: float[3]*",
        "n: __nv_bfloat16",
        "weight: double at 8",
        "across: unsigned int at 5 bits 4..34",
        "inner: Inner[2][3] at 20",
        "_: unsigned char[200]",
        "size: const Size*",
        "geo::scale<float>",
        "types.details.\"Aligned\" = { align = 32 }",
        "types.details.\"Axis\" = { align = 1, unsigned = true }",
        "types.details.\"Packed\" = { align = 1 }",
        "types.details.\"float4\" = { align = 16 }",
        "spelling = \"geo::Row<float, 3>\"",
        "types.constants = [\"table\"]",
    ] {
        assert!(lock.contains(known), "{known}\n{lock}");
    }

    project.replace("toolchains.toml", "12.8", "13.1");
    let run = project.json("rebuild --accept isa-too-new").ok().finds(&[]);
    assert_eq!(run.rows("accepted", &["code"]), ["isa-too-new"; 2]);
    assert_eq!(project.read("kernels.json"), bindings);

    move_to_the_newest(&mut project);
    project.json("rebuild --accept isa-too-new,target-mismatch").ok().finds(&[]);
    assert_eq!(project.read("kernels.json").replace("sm_120a", "sm_75"), bindings);
}

#[test]
fn diff_with_a_base_sees_types_change_where_the_ptx_does_not() {
    let project = Project::with_kernels(&[]);
    let source =
        |parameters: &str| format!("extern \"C\" __global__ void crop({parameters}) {{}}\n");
    project
        .write("gpu/a.cu", source("int rows, int cols"))
        .configure("types = true")
        .run("rebuild")
        .ok();
    project
        .commit()
        .write("gpu/a.cu", source("int cols, int rows"))
        .run("rebuild --accept-changes")
        .ok();
    project.git("diff --exit-code ptx").ok();
    for command in ["diff --base HEAD --exit-code", "-C gpu diff --base HEAD --exit-code ../ptx"] {
        project.run(command).exits(1).says("traded places");
    }
    project
        .write("kernels.lock", "not a lock")
        .json("diff --base HEAD")
        .ok()
        .finds(&["skipped kernels.lock"]);
}

#[test]
fn types_are_not_lost_without_accepting() {
    let mut project = before(&SEEN_IN_TYPES[..1], "types = true");
    project
        .fake_nvcc("case \"$*\" in *' -G'*) echo no debugging; exit 1;; esac")
        .append("gpu/traded.cu", "// edited\n");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["no-types ptx/traded.ptx"])
        .says("no debugging");
    project.run("rebuild --accept no-types").ok();
    project.json("check").ok().finds(&["no-types ptx/traded.ptx"]);
}

#[test]
fn a_new_entry_changes_nothing_for_the_instances_of_a_template_that_others_use() {
    let project = Project::with_kernels(&[]);
    let entry = |name: &str, ty: &str| {
        format!("extern \"C\" __global__ void {name}(Span<{ty}> s, Handle<{ty}>* h) {{}}\n")
    };
    let templates =
        "template <class T> struct Span { T* data; };\ntemplate <class T> struct Handle;\n";
    project.write("gpu/a.cu", [templates, &entry("m", "float"), &entry("n", "int")].concat());
    project
        .append("kernels.toml", "[[bindings]]\nlanguage = \"rust\"\npath = \"k.rs\"\n")
        .run("rebuild")
        .ok();
    let has_both = || {
        ["struct SpanFloatPtr ", "struct SpanIntPtr "].map(|it| project.read("k.rs").contains(it))
    };
    assert_eq!(has_both(), [true; 2]);
    project.append("gpu/a.cu", &entry("a", "double")).run("rebuild --accept entry-added").ok();
    assert_eq!(has_both(), [true; 2]);
    project.write("gpu/b.cu", [templates, &entry("b", "char")].concat()).run("rebuild").ok();
    assert_eq!(has_both(), [true; 2]);
}

#[test]
fn bindings_that_cannot_be_brought_up_to_date_are_named() {
    let project = Project::with_kernels(&["a"]);
    project
        .append("kernels.toml", "[[bindings]]\nlanguage = \"rust\"\npath = \"src/k.rs\"\n")
        .run("rebuild")
        .ok();
    project.write("gpu/b.cu", crate::support::kernel("b", "1"));
    for command in ["check src/k.rs", "check src"] {
        project.json(command).finds(&["skipped src/k.rs"]);
    }
    project
        .run("rebuild a")
        .ok()
        .says("src/k.rs may be out of date, because ptx/b.ptx is not built");
}

#[test]
fn the_types_are_the_same_whether_their_compile_runs_after_the_other_or_beside_it() {
    let locks = [("-j1", 1), ("-j2", 2)].map(|(jobs, preprocessed)| {
        let project = Project::with_kernels(&[]);
        project.configure("types = true\nflags = [\"--extended-lambda\", \"-w\"]");
        project.write("gpu/a.cu", include_str!("../../fuzz/seeds/types.cu"));
        let run = project.run(&format!("rebuild -v {jobs}")).ok();
        let compiles: Vec<_> = run.stderr.lines().filter(|line| line.contains("--keep")).collect();
        let from_source = compiles.iter().filter(|line| line.contains("gpu/a.cu -o")).count();
        assert_eq!((compiles.len(), from_source), (3, preprocessed), "{run}");
        project.read("kernels.lock")
    });
    assert_eq!(locks[0], locks[1]);
}
