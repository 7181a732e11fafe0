//! `init` finds the calls that look entries up, and writes `[[host]]`.

use super::{build, follow, project};
use crate::support::Project;
use crate::support::{CUDA_12_8, kernel};

#[test]
fn lookups_are_found_and_the_names_that_are_missing_today_are_allowed() {
    let project = project();
    build(&project, "pair", &(kernel("scale", "1") + &kernel("sum", "2")), CUDA_12_8, "");
    let calls = "GetFunction(\"scale\");\nGetFunction(\"sum\");\nGetFunction(\"sun\");\n";
    project
        .write("app/gpu/Load.cs", calls)
        .write("app/Probe.cs", "TryGetFunction(\"probe\"); GetEntryPoint(\"main\"); Log(\"sum\");")
        .write("app/old/Load.cs", "GetFunction(\"ancient\");")
        .write("run.jl", "CuFunction(mod, \"sum\")");

    let run = project.json("init --exclude app/old").ok();
    assert_eq!(
        run.rows("findings", &["severity", "code", "path", "line"]),
        ["warning unknown-entry app/Probe.cs 1", "warning unknown-entry app/gpu/Load.cs 3"]
    );
    let toml = project.read("kernels.toml");
    let (_, table) = toml.split_once("[[host]]\n").unwrap();
    assert_eq!(
        table.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>(),
        [
            r#"files = ["app/**/*.cs", "**/*.jl"]"#,
            r#"exclude = ["app/old"]"#,
            r#"lookups = ["CuFunction", "GetFunction"]"#,
            r#"optional = ["TryGetFunction"]"#,
            r#"allow = ["probe", "sun"]"#,
        ]
    );
    follow(&project, &run);

    project.write("app/new/More.cs", "GetFunction(\"scael\");");
    project.json("check").exits(1).finds(&["unknown-entry app/new/More.cs"]);
}

#[test]
fn a_lookup_whose_name_is_not_its_first_string_gets_a_form() {
    let project = project();
    build(&project, "pair", &(kernel("scale", "1") + &kernel("sum", "2")), CUDA_12_8, "");
    build(&project, "fill", &kernel("fill", "1"), CUDA_12_8, "");
    let calls = [
        r#"static final String PAIR = "pair.cu";"#,
        r#"getKernel(PAIR, "scale"); getKernel("fill.cu", "fill");"#,
        r#"getKernel(PAIR, "fill");"#,
        r#"getKernel("sum"); tryGetKernel("gone.cu", "probe");"#,
        r#"loadFunction(context, "for the log", "sum"); findEntry("fill", "fill", 1);"#,
    ];
    let run = project.write("app/Load.java", calls.join("\n")).json("init").ok();
    assert_eq!(run.rows("findings", &["code", "line"]), ["unknown-entry 3", "unknown-entry 4"]);
    let toml = project.read("kernels.toml");
    for text in [
        "findEntry(module, name, _)",
        "getKernel(name)",
        "getKernel(module, name)",
        "loadFunction(_, _, name)",
        "tryGetKernel(module, name)",
        r#"allow = ["fill", "gone.cu"]"#,
    ] {
        assert!(toml.contains(text), "{text}: {toml}");
    }
    follow(&project, &run);
    project.append("app/Load.java", r#"getKernel("fill.cu", "sum");"#);
    project.json("check").exits(1).finds(&["unknown-entry app/Load.java"]);
}

#[test]
fn names_are_judged_by_what_the_source_compiles_to() {
    let project = project();
    let source = format!("#define TYPED(name) name##_f32\n{}", kernel("TYPED(fill)", "1"));
    project
        .write("gpu/fill.cu", source)
        .write("src/main.rs", "m.get_function(\"fill_f32\");\nm.get_function(\"fill\");");
    let run = project.json("init").ok().finds(&["unknown-entry src/main.rs"]);
    assert!(project.read("kernels.toml").contains("allow = [\"fill\"]"));
    follow(&project, &run);
}

#[test]
fn calls_that_name_no_entry_get_no_table() {
    let project = project();
    build(&project, "scale", &kernel("scale", "1"), CUDA_12_8, "");
    project.write("plugin.py", "get_function('main') # get_function('scale')");
    project.json("init").ok().finds(&[]);
    assert!(!project.read("kernels.toml").contains("[[host]]"));
}

#[test]
fn a_folder_with_brackets_in_its_name_is_still_checked() {
    let project = project();
    build(&project, "scale", &kernel("scale", "1"), CUDA_12_8, "");
    project.write("app/[id]/page.ts", "getFunction('scale');\n");
    follow(&project, &project.json("init").ok());
    project.append("app/[id]/page.ts", "getFunction('shift');\n");
    project.json("check").exits(1).finds(&["unknown-entry app/[id]/page.ts"]);
}

#[test]
fn force_keeps_the_tables_of_binaries_and_bindings() {
    let project = Project::built(&["a"]);
    let tables = "\n# For the host.\n[[bindings]]\nlanguage = \"c\"\npath = \"k.h\"\n\n[[binary]]\noutput = \"bin\"\narch = \"sm_86\"\n";
    project.append("kernels.toml", tables);
    for line_end in ["\n", "\r\n", "\r"] {
        project.write("kernels.toml", project.read("kernels.toml").replace('\n', line_end));
        project.run("init --force").ok();
        assert!(project.read("kernels.toml").ends_with(tables), "{}", project.read("kernels.toml"));
    }
}
