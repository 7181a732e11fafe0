//! `[[host]]`: each entry that the host's code asks for by name must exist.

use crate::support::{Project, Run, kernel};

const HOST: &str = "\n[[host]]\nfiles = [\"src/**/*.cs\"]\nlookups = [\"GetFunction\"]\n";
const GOOD: &str = "module.GetFunction(\"softmax\");\n";
const BAD: &str = "module.GetFunction(\"softmx\");\n";

/// The kernel `softmax`, built, and C# that asks for it.
fn project() -> Project {
    let project = Project::built(&["softmax"]);
    project.write("src/Good.cs", GOOD).append("kernels.toml", HOST);
    project
}

fn places(run: &Run) -> Vec<String> {
    run.rows("findings", &["severity", "code", "path", "line"])
}

#[test]
fn a_name_that_no_output_has_fails_at_its_line_with_the_nearest_name() {
    let project = project();
    let harmless = format!("// {BAD}/* {BAD} */ GetFunction(\"softmax_\" + type);\n");
    project.write("src/Gpu/Load.cs", harmless);
    project.json("check").ok().finds(&[]);

    project.append("src/Gpu/Load.cs", "GetFunction(\n    module,\n    \"softmx\");\n");
    let run = project.json("check").exits(1).says("the nearest name is `softmax`");
    assert_eq!(places(&run), ["error unknown-entry src/Gpu/Load.cs 6"]);
    project.run("check").exits(1).says("src/Gpu/Load.cs:6 asks for the entry `softmx`");
}

#[test]
fn an_optional_miss_is_a_warning_and_an_allowed_one_is_nothing() {
    let project = project();
    project
        .write("src/Try.cs", "TryGetFunction(\"probe\");")
        .append("kernels.toml", "optional = [\"TryGetFunction\"]\n");
    assert_eq!(places(&project.json("check").ok()), ["warning unknown-entry src/Try.cs 1"]);

    project.append("src/Try.cs", "GetFunction(\"probe\");");
    project.json("check").exits(1);
    project.append("kernels.toml", "allow = [\"probe\"]\n");
    project.json("check").ok().finds(&[]);
}

#[test]
fn a_kernel_that_lacks_extern_c_is_named_as_the_cause() {
    let project = Project::with_kernels(&["softmax"]);
    project.replace("gpu/softmax.cu", "extern \"C\" ", "").run("rebuild").ok();
    project.write("src/Good.cs", GOOD).append("kernels.toml", HOST);
    project.run("check").exits(1).says("`_Z7softmaxPfi`").says("extern \"C\"");
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let project = project();
    let text = format!("\u{FEFF}{GOOD}// é\n{BAD}").replace('\n', "\r\n");
    let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let latin1 = text.chars().skip(1).map(|c| c as u8).collect();
    for bytes in
        [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1]
    {
        let run = project.write("src/Load.cs", bytes).json("check").exits(1);
        assert_eq!(places(&run), ["error unknown-entry src/Load.cs 3"]);
    }
    let run = project.write("src/Load.cs", text.replace("\r\n", "\r")).json("check").exits(1);
    assert_eq!(places(&run), ["error unknown-entry src/Load.cs 3"]);
}

#[test]
fn what_cannot_be_found_or_read_is_never_a_silent_pass() {
    let project = project();
    project.link("src/Gone.cs", "nowhere").run("check").exits(2).says("src/Gone.cs");
    project.remove("src/Gone.cs");

    // UTF-32, in which no call would be seen.
    let wide: Vec<u8> =
        format!("\u{FEFF}{BAD}").chars().flat_map(|c| (c as u32).to_le_bytes()).collect();
    let run = project.write("src/Wide.cs", wide).json("check").ok().says("UTF-8 or UTF-16");
    run.finds(&["skipped src/Wide.cs"]);
    project.remove("src/Wide.cs");

    project.replace("kernels.toml", "\"GetFunction\"", "\"GetFuncton\"");
    project.json("check").ok().finds(&["skipped kernels.toml"]).says("`GetFuncton`");

    project.replace("kernels.toml", "*.cs\"", "*.cs\", \"app/*.cs\"");
    project.run("check").exits(2).says("`app/*.cs` matches no file");
}

#[test]
fn wildcards_pass_over_what_a_build_left_and_what_is_excluded() {
    let project = project();
    for folder in ["obj", "old", "node_modules/x", "build-debug", ".cache"] {
        project.write(&format!("src/{folder}/A.cs"), BAD);
    }
    project.json("check").exits(1).finds(&[
        "unknown-entry src/build-debug/A.cs",
        "unknown-entry src/obj/A.cs",
        "unknown-entry src/old/A.cs",
    ]);
    project
        .write("src/obj/project.assets.json", "")
        .write("src/build-debug/CMakeCache.txt", "")
        .append("kernels.toml", "exclude = [\"src/old\"]\n");
    project.json("check").ok().finds(&[]);

    project.replace("kernels.toml", "*.cs\"", "*.cs\", \"src/**/obj/*.cs\"");
    project.json("check").exits(1).finds(&["unknown-entry src/obj/A.cs"]);
}

#[test]
fn a_folder_stands_for_its_code_and_a_miss_is_reported_once() {
    let project = project();
    project
        .write("src/Bad.cs", BAD)
        .write("src/tools/run.py", format!("# {BAD}{BAD}"))
        .write("src/notes.md", BAD)
        .link("src/again", "tools")
        .append("kernels.toml", &HOST.replace("src/**/*.cs", "src"));
    assert_eq!(
        places(&project.json("check").exits(1)),
        ["error unknown-entry src/Bad.cs 1", "error unknown-entry src/tools/run.py 2"]
    );
}

#[test]
fn a_constant_is_reported_once_where_it_is_defined() {
    let project = project();
    let code = "const string Name = \"softmax\";\nGetFunction(Name);\nGetFunction(a ? Name : b);\n";
    project.write("src/Load.cs", code).json("check").ok().finds(&[]);
    let run = project.replace("src/Load.cs", "softmax", "softmx").json("check").exits(1);
    assert_eq!(places(&run), ["error unknown-entry src/Load.cs 1"]);
}

#[test]
fn an_entry_must_be_in_the_module_that_is_asked() {
    let project = Project::built(&["scale", "sum"]);
    project.append("kernels.toml", &HOST.replace("GetFunction", "gpu.Load( _,module , name )"));
    let load = |module: &str, name: &str| {
        project.write("src/A.cs", format!("Load(\"why\", \"{module}\", \"{name}\");")).run("check")
    };
    for module in ["scale", "scale.cu", "gpu/scale.cu", "scale.ptx", "/opt/app/scale.ptx"] {
        load(module, "scale").ok().never_says("warning");
        load(module, "sum").exits(1).says("does not have").says("it is in `sum`");
    }
    for module in ["scale.ptz", "scale.fatbin"] {
        load(module, "scale").exits(1).says("which is no kernel's");
    }
    let choice = |other| format!("Load(why, a ? \"scale\" : \"{other}\", \"scale\");");
    project.write("src/A.cs", choice("sum")).run("check").ok().says("1 lookup that cannot be");
    project.write("src/A.cs", choice("shift")).run("check").exits(1).says("`shift`, which is no");
    load("shift.cu", "scale").exits(1).says("`shift.cu`, which is no kernel's");
    project.append("kernels.toml", "allow = [\"shift.cu\"]\n").run("check").ok();

    let sound = project.read("kernels.toml");
    for list in ["module", "name, name", "file, name", "module, module, name", "name,"] {
        project.write("kernels.toml", sound.replace(" _,module , name ", list));
        project.run("check").exits(2).says("which argument is which");
    }
}

#[test]
fn a_variable_is_not_an_entry_and_an_entry_is_not_a_variable() {
    let project = Project::with_kernels(&["softmax"]);
    let source = format!("__constant__ float gain;\n{}", kernel("softmax", "gain"));
    project
        .write("gpu/softmax.cu", source)
        .write("src/A.cs", format!("{GOOD}GetGlobal(out p, \"gain\");\n"));
    project.append("kernels.toml", &format!("{HOST}variables = [\"GetGlobal\"]\n"));
    project.json("rebuild").ok().finds(&[]);

    project
        .write("src/B.cs", "GetGlobal(\"gian\");\nGetGlobal(\"softmax\");\nGetFunction(\"gain\");");
    let run = project.json("check").exits(1).says("the variable `gian`").says("name is `gain`");
    assert_eq!(places(&run), [1, 2, 3].map(|line| format!("error unknown-entry src/B.cs {line}")));
}

#[test]
fn a_name_must_be_in_the_code_that_each_gpu_of_the_policy_loads() {
    let project = Project::with_kernels(&["k"]);
    let (old, new) = (kernel("old", "1"), kernel("recent", "2"));
    project.write("gpu/k.cu", format!("#if __CUDA_ARCH__ < 800\n{old}#else\n{new}#endif\n"));
    project.write("src/A.cs", "GetFunction(\"old\");\nGetFunction(\"recent\");");
    let lacking = |gpus: &str, binary: &str| {
        let kernels =
            "sources = ['gpu/*.cu']\noutput = 'ptx/{name}_{cc}.ptx'\narch = ['sm_75', 'sm_80']";
        let policy = format!("[policy]\nmax-ptx-version = '8.7'\ngpus = [{gpus}]");
        project.write("kernels.toml", format!("{kernels}\n{policy}\n{HOST}{binary}"));
        project.run("rebuild --accept-changes").ok();
        project.json("check").ok()
    };
    let run = lacking("'sm_75'", "").says("`recent`, which the code for sm_75 lacks");
    assert_eq!(places(&run), ["warning unknown-entry src/A.cs 2"]);
    // sm_75's PTX runs there too, but the nearest is loaded.
    let run = lacking("'sm_86', 'sm_90'", "").says("`old`, which the code for sm_86, sm_90 lacks");
    assert_eq!(places(&run), ["warning unknown-entry src/A.cs 1"]);
    let binary = "[[binary]]\noutput = 'bin/{name}.fatbin'\narch = ['sm_75', 'sm_80']\n";
    assert_eq!(places(&lacking("'sm_75', 'sm_86'", binary)).len(), 2);
    lacking("", binary).finds(&[]);
}

#[test]
fn a_const_variable_is_guarded_once_the_host_looks_it_up() {
    let project = Project::with_kernels(&["softmax"]);
    let table = "extern \"C\" __constant__ const float gains[2] = {1, 2};";
    project
        .write("gpu/softmax.cu", format!("{table}\n{}", kernel("softmax", "gains[threadIdx.x]")));
    project.configure("types = true").write("src/A.cs", GOOD);
    project.append("kernels.toml", &format!("{HOST}variables = [\"GetGlobal\"]\n"));
    project.run("rebuild").ok();
    project.replace("gpu/softmax.cu", "gains[2]", "gains[3]").json("rebuild --dry-run").ok();
    project.append("src/A.cs", "GetGlobal(\"gains\");");
    project.without_writing("rebuild").exits(1).finds(&["variable-changed ptx/softmax.ptx"]);
}

#[test]
fn the_last_line_counts_the_lookups_that_cannot_be_followed() {
    let project = project();
    project.run("check").ok().never_says("on trust");
    project.write("src/A.cs", "GetFunction(\"soft\" + a); GetFunction(other);");
    project.run("check").ok().says("on trust: 2 lookups that cannot be followed");
    assert_eq!(project.json("check").rows("trusted", &["kind", "count"]), ["lookup 2"]);
}
