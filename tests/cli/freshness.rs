//! Freshness is content: what makes an output stale, with its reason, and what does not.

mod lookups;

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::{Project, kernel};

/// `a` includes a project header and `<float.h>`; `b` includes nothing.
fn with_headers() -> Project {
    let project = Project::with_kernels(&["b"]);
    project.configure("include = ['first', 'second']").write("second/value.h", "#define VALUE 1\n");
    let extra = "#if __has_include(\"tuning.h\")\n#undef VALUE\n#define VALUE 9\n#endif\n";
    project.write(
        "gpu/a.cu",
        format!("#include <float.h>\n#include \"value.h\"\n{extra}{}", kernel("a", "VALUE")),
    );
    project.run("rebuild").ok();
    project
}

fn set_modified(project: &Project, path: &str, time: SystemTime) {
    File::options().write(true).open(project.path(path)).unwrap().set_modified(time).unwrap();
}

fn modified(project: &Project, path: &str) -> SystemTime {
    project.path(path).metadata().unwrap().modified().unwrap()
}

#[test]
fn touched_files_and_a_crlf_checkout_are_fresh() {
    let mut project = with_headers();
    for path in project.files().keys() {
        project.write(path, project.read(path).replace('\n', "\r\n"));
        set_modified(&project, path, SystemTime::now() + Duration::from_secs(3600));
    }
    project.json("check").ok().finds(&[]);
    project.offer(&[]).without_writing("rebuild").ok().kernels(&["a fresh", "b fresh"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_stale() {
    let project = Project::built(&["a"]);
    let before = modified(&project, "gpu/a.cu");
    project.replace("gpu/a.cu", "= 1", "= 2");
    set_modified(&project, "gpu/a.cu", before);
    project.json("check").exits(1).finds(&["stale ptx/a.ptx"]).says("gpu/a.cu changed");
    project.json("rebuild").ok().kernels(&["a compiled"]);
}

#[test]
fn a_header_makes_only_its_own_kernels_stale() {
    let project = with_headers();
    project.write("second/value.h", "#define VALUE 2\n");
    project.json("check").exits(1).finds(&["stale ptx/a.ptx"]).says("second/value.h changed");
    project.json("rebuild").ok().kernels(&["a compiled", "b fresh"]);
    project.remove("second/value.h").json("check").exits(1).says("second/value.h is gone");
}

#[test]
fn a_new_file_that_the_compiler_would_find_is_stale_and_any_other_is_not() {
    let project = with_headers();
    for path in [
        "gpu/value.h",
        "first/value.h",
        "second/float.h",
        "gpu/tuning.h",
        "first/math.h",
        "cuda_runtime.h",
    ] {
        project.write(path, "").json("check").exits(1).says(&format!("{path} is new"));
        project.remove(path);
    }
    project.write("gpu/float.h", "").write("first/unrelated.h", "").json("check").ok();

    project.write("gpu/tuning.h", "").run("rebuild").ok();
    project.remove("gpu/tuning.h").json("check").exits(1).finds(&["stale ptx/a.ptx"]);
}

#[test]
fn headers_named_by_a_macro_or_a_flag_are_tracked() {
    let project = Project::with_kernels(&[]);
    project
        .configure("flags = '-Iunused,inc -include forced.h'")
        .write("inc/picked.h", "#define ONE 1\n")
        .write("forced.h", "#define TWO 2\n");
    project.write(
        "gpu/a.cu",
        "#define PICK \"picked.h\"\n#include PICK\n".to_owned() + &kernel("a", "ONE + TWO"),
    );
    project.run("rebuild").ok();
    project.append("forced.h", "\n").write("gpu/picked.h", "");
    project.json("check").exits(1).says("forced.h changed").says("gpu/picked.h is new");
}

#[test]
fn files_that_count_without_being_read_are_tracked() {
    let project = Project::with_kernels(&[]);
    let twin = "#pragma once\n#define ONE 1\n";
    project.write("gpu/a/twin.h", twin).write("gpu/b/twin.h", twin).write("gpu/unused.h", "");
    set_modified(&project, "gpu/b/twin.h", modified(&project, "gpu/a/twin.h"));
    let includes = "#include \"a/twin.h\"\n#include \"b/twin.h\"\n#define TUNING \"tuning.h\"\n\
                    #if __has_include(TUNING)\n#include \"unused.h\"\n#endif\n";
    project.write("gpu/a.cu", includes.to_owned() + &kernel("a", "ONE")).run("rebuild").ok();
    project.append("gpu/unused.h", "\n").run("check").ok();
    project.append("gpu/b/twin.h", "\n").write("gpu/tuning.h", "");
    project.run("check").exits(1).says("gpu/b/twin.h changed").says("gpu/tuning.h is new");
}

#[test]
fn a_header_that_appears_or_goes_during_the_compile_is_stale() {
    for (action, path) in
        [("echo >", "gpu/value.h"), ("echo >", "inc/math.h"), ("rm", "inc/value.h")]
    {
        let mut project = Project::with_kernels(&[]);
        project.configure("include = 'inc'").write("inc/value.h", "#define VALUE 1\n");
        project.write("gpu/a.cu", "#include \"value.h\"\n".to_owned() + &kernel("a", "VALUE"));
        project.fake_nvcc(&format!("\"$real\" \"$@\"; {action} {path}; exit"));
        project.json("rebuild").exits(1).says(&format!("{path} changed during its compile"));
    }
}

#[test]
fn each_changed_setting_is_stale_with_its_reason() {
    let project = Project::with_kernels(&["a"]).without_std();
    project.run("rebuild").ok();
    let original = project.read("kernels.toml");
    for (line, reason) in [
        ("flags = ['-DX']", "`flags` changed from [] to [\"-DX\"]"),
        ("std = 'c++20'", "`std` changed from c++17 to c++20"),
        ("include = 'inc'", "`include` changed"),
    ] {
        project.write("kernels.toml", &original).configure(line).run("check").exits(1).says(reason);
    }
    project
        .write("kernels.toml", &original)
        .replace("toolchains.toml", "12.8", "12.8.93")
        .run("check")
        .ok();
    project
        .replace("toolchains.toml", "12.8.93", "12.6")
        .run("check")
        .exits(1)
        .says("toolchains.toml now asks for CUDA 12.6");
}

#[test]
fn an_output_whose_bytes_are_unchanged_is_not_touched() {
    let project = Project::built(&["a"]);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    set_modified(&project, "ptx/a.ptx", long_ago);
    let run = project.append("gpu/a.cu", "// a comment\n").json("rebuild").ok();
    assert_eq!(run.rows("kernels", &["status", "written"]), ["compiled false"]);
    assert_eq!(modified(&project, "ptx/a.ptx"), long_ago);
    project.run("check").ok();
}

#[test]
fn a_header_above_the_root_or_in_an_absolute_folder_is_hashed() {
    let project = Project::with_kernels(&[]);
    let headers = ["../common/up.h", "../far/far.h", "../far/in/near.h", "../system/sys.h"];
    for header in headers {
        project.write(header, "\n");
    }
    let [far, system] = ["far", "system"].map(|name| project.sandbox.join(name));
    project.configure(&format!("include = [{far:?}]\nflags = ['-isystem', {system:?}]"));
    let includes = "#include \"../../common/up.h\"\n#include <far.h>\n#include <sys.h>\n";
    project.write("gpu/a.cu", includes.to_owned() + &kernel("a", "1"));
    project.write("../far/far.h", "#include \"in/near.h\"\n").json("rebuild").ok().finds(&[]);
    assert!(!project.read("kernels.lock").contains(project.sandbox.to_str().unwrap()));
    for header in headers.into_iter().chain(["../far/sys.h"]) {
        let before = std::fs::read(project.path(header));
        project.json("check").ok().finds(&[]);
        project.write(header, "// edited\n").json("check").exits(1).finds(&["stale ptx/a.ptx"]);
        before.map_or_else(|_| project.remove(header), |bytes| project.write(header, bytes));
    }
    std::fs::remove_dir_all(far).unwrap();
    project.run("check").ok().says("on trust: 2 headers in an absolute folder that is not here");
}

#[test]
fn what_includes_a_header_by_its_absolute_path_is_compiled_every_time() {
    let project = Project::with_kernels(&[]);
    let include = format!("#include {:?}\n", project.sandbox.join("far.h"));
    project.write("../far.h", "#define FAR 1\n").write("gpu/a.cu", include + &kernel("a", "FAR"));
    project.json("rebuild").ok().finds(&["foreign-header ptx/a.ptx"]).says("far.h");
    project.json("check").ok().finds(&["foreign-header ptx/a.ptx"]);
    let before = project.read("ptx/a.ptx");
    project.write("../far.h", "#define FAR 2\n").run("rebuild").ok();
    assert_ne!(project.read("ptx/a.ptx"), before);
}

#[test]
fn a_source_or_header_edited_during_its_compile_is_stale_and_never_cached() {
    for edited in ["gpu/a.cu", "gpu/value.h"] {
        let mut project = Project::with_kernels(&[]);
        project
            .write("gpu/value.h", "#define VALUE 1\n")
            .write("gpu/a.cu", "#include \"value.h\"\n".to_owned() + &kernel("a", "VALUE"));
        project.fake_nvcc(&format!(
            "[ -e ../edited ] || {{ \"$real\" \"$@\"; echo >> {edited}; touch ../edited; exit; }}"
        ));
        project
            .json("rebuild")
            .exits(1)
            .finds(&["stale ptx/a.ptx"])
            .says(&format!("{edited} changed during its compile"));
        assert!(!project.path("kernels.lock").exists());
        project.json("rebuild").ok().kernels(&["a compiled"]);
    }
}
