//! The record holds what the compiler read and where it looked, whatever the links, macros and flags.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Project, kernel};

fn with_source(top: &str) -> Project {
    let project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", format!("{top}\n{}", kernel("a", "GAIN")));
    project
}

#[track_caller]
fn assert_each_would_be_found(project: &Project, paths: &[&str]) {
    for path in paths {
        project.write(path, "").json("check").exits(1).says(&format!("{path} is new"));
        project.remove(path);
    }
}

#[test]
fn dotdot_after_a_link_follows_the_link_as_it_points_today() {
    let project = with_source("#include \"lib/api.h\"");
    for (version, gain) in [("v1", 1), ("v2", 2), ("copy", 1)] {
        project.write(&format!("{version}/lib/api.h"), "#include \"../gain.h\"\n");
        project.write(&format!("{version}/gain.h"), format!("#define GAIN {gain}\n"));
    }
    project.link("gpu/lib", "../v1/lib").run("rebuild").ok();
    project.link("gpu/lib", "../copy/lib").run("check").ok();
    project.link("gpu/lib", "../v2/lib").run("check").exits(1).says("gpu/lib/../gain.h changed");
    project.json("rebuild").ok().kernels(&["a compiled"]);
}

#[test]
fn a_folder_that_becomes_a_link_changes_where_dotdot_leads() {
    let project = with_source("#include \"lib/api.h\"");
    project
        .write("gpu/lib/api.h", "#include \"../gain.h\"\n")
        .write("gpu/gain.h", "#define GAIN 1\n");
    project.write("far/gain.h", "#define GAIN 2\n").run("rebuild").ok();
    fs::rename(project.path("gpu/lib"), project.path("far/lib")).unwrap();
    project.link("gpu/lib", "../far/lib").run("check").exits(1).says("gpu/lib/.. leads to another");
}

#[test]
fn a_relative_system_folder_is_hashed_and_stays_relative_however_long_it_is() {
    let deep = "d/".repeat(30);
    let project = Project::empty(&deep).configured(&[]);
    let third = "../".repeat(30) + "third";
    project.configure(&format!("flags = ['-isystem', 'first,{third}']"));
    project.write(&format!("{third}/gain.h"), "const int length = sizeof(__FILE__);\n");
    project.write("gpu/a.cu", "#include <gain.h>\n".to_owned() + &kernel("a", "length"));
    project.json("rebuild").ok().finds(&[]);
    let length = format!("{third}/gain.h").len() as f32 + 1.0;
    let ptx = project.read("ptx/a.ptx");
    assert!(ptx.contains(&length.to_bits().to_string()), "{ptx}");
    assert_each_would_be_found(&project, &["first/gain.h"]);
    project.append(&format!("{third}/gain.h"), "\n").run("check").exits(1).says("gain.h changed");
}

#[test]
fn has_include_is_followed_through_macros_and_flags() {
    let project = with_source(
        "#include \"has.h\"\n#define GAIN 1\n#define STR(name) #name\n\
         #if HAS(\"one.h\") || HAS(<two.h>) || HAS(STR(sub/three.h))\n#elif HAS_FOUR || \\\n HAS(FIVE)\n#endif",
    );
    project.configure(r#"include = 'inc'"#).configure(r#"flags = ['-DFIVE=\"five.h\"']"#);
    project.write(
        "inc/has.h",
        "#define HAS(name) __has_include(name)\n#define HAS_FOUR HAS(\"four.h\")\n",
    );
    project.json("rebuild").ok().finds(&[]);
    assert_each_would_be_found(
        &project,
        &["gpu/one.h", "inc/two.h", "gpu/sub/three.h", "gpu/four.h", "inc/five.h"],
    );

    // Only that it is there counts.
    project.write("gpu/one.h", "").run("rebuild").ok();
    project.write("gpu/one.h", "// edited\n").run("check").ok();
}

#[test]
fn a_name_that_macros_paste_together_is_watched_if_read_and_named_if_only_tested() {
    let paste = "#define STR(name) #name\n#define NAME(a, b) STR(a##b.h)\n";
    let project = with_source(&format!("{paste}#include NAME(ga, in)"));
    project.configure("include = ['first', 'second']").write("second/gain.h", "#define GAIN 1\n");
    project.json("rebuild").ok().finds(&[]);
    assert_each_would_be_found(&project, &["gpu/gain.h", "first/gain.h"]);
    project.append("second/gain.h", "\n").run("check").exits(1);

    project.append("gpu/a.cu", "#if __has_include(NAME(tun, ing))\n#endif\n");
    project.json("rebuild").ok().finds(&["skipped ptx/a.ptx"]).says("NAME(tun, ing)");
}

#[test]
fn an_include_that_a_guard_makes_idle_still_looks_beside_its_file() {
    let project = with_source("#include <gain.h>\n#include \"sub/user.h\"");
    project.configure("include = 'inc'").write("gpu/sub/user.h", "#/* */include \\\n\"gain.h\"\n");
    project.write("inc/gain.h", "#ifndef GAIN\n#define GAIN 1\n#endif\n").run("rebuild").ok();
    assert_each_would_be_found(&project, &["gpu/sub/gain.h"]);
}

#[test]
fn a_file_that_shadows_what_the_toolkits_headers_ask_for_is_stale() {
    let project = with_source("#include <cooperative_groups.h>\n#define GAIN 1");
    project.configure("include = 'inc'").run("rebuild").ok();
    assert_each_would_be_found(
        &project,
        &["inc/nv/target", "inc/cuda/std/type_traits", "inc/bits/types.h"],
    );
}

#[test]
fn a_file_for_which_the_compiler_never_looks_is_no_change() {
    let project = with_source(
        "#ifdef HAVE_CONFIG_H\n#include \"config.h\"\n#include <cuda_fp8.h>\n#endif\n\
         /*\n#include \"old.h\"\n*/\n#include <gain.h>",
    );
    project.configure("include = ['inc', '.']").write("inc/gain.h", "#define GAIN 1\n");
    project.run("rebuild").ok();
    for path in [
        "gpu/config.h",
        "config.h",
        "gpu/old.h",
        "cuda_fp8.h",
        "cuda.h",
        "gain.h",
        "version",
        "linux/Dockerfile",
        "linux/platform.h",
        "sys/notes",
        "crt/README",
    ] {
        project.write(path, "").json("check").ok().finds(&[]);
    }
}

#[test]
fn a_header_whose_name_is_not_utf8_is_named() {
    let project = Project::with_kernels(&[]);
    fs::create_dir(project.path("gpu")).unwrap();
    fs::write(project.root.join(std::ffi::OsStr::from_bytes(b"gpu/caf\xE9.h")), "").unwrap();
    project.write(
        "gpu/a.cu",
        [&b"#include \"caf\xE9.h\"\n"[..], kernel("a", "1").as_bytes()].concat(),
    );
    project.without_writing("rebuild").exits(1).says("is not UTF-8");
}

#[test]
fn a_swap_during_the_compile_is_never_recorded_or_cached() {
    let swap = "mv inc old; mv next inc; mv old next";
    let relink = "ln -sfn next inc";
    let edit = "cp inc/gain.h kept; cat next/gain.h > inc/gain.h";
    for (is_link, before, after) in [
        (false, ":", swap),
        (false, swap, swap),
        (true, ":", relink),
        (true, relink, "ln -sfn real inc"),
        (false, edit, "cat kept > inc/gain.h"),
    ] {
        let mut project = with_source("#include \"gain.h\"");
        project.configure("include = 'inc'").write("next/gain.h", "#define GAIN 2\n");
        project.write(if is_link { "real/gain.h" } else { "inc/gain.h" }, "#define GAIN 1\n");
        if is_link {
            project.link("inc", "real");
        }
        project.fake_nvcc(&format!(
            "[ -e ../done ] || {{ touch ../done; {before}; \"$real\" \"$@\"; {after}; exit; }}"
        ));
        project
            .json("rebuild")
            .exits(1)
            .finds(&["stale ptx/a.ptx"])
            .says("changed during its compile");
        project.json("rebuild").ok().kernels(&["a compiled"]);
    }
}

#[test]
fn a_header_that_nothing_foretold_is_compiled_again_under_watch() {
    let mut project = with_source(
        "#define STR(name) #name\n#define NAME(a, b) STR(a##b.h)\n#include NAME(ga, in)",
    );
    project.write("gpu/gain.h", "#define GAIN 1\n");
    project.fake_nvcc("echo >> ../compiles; [ -e ../done ] || { touch ../done; \"$real\" \"$@\"; echo '#define GAIN 2' > gpu/gain.h; exit; }");
    project.run("rebuild").ok();
    assert_eq!(project.read("../compiles").len(), 2);
    project.run("verify").ok();
    assert_eq!(project.read("../compiles").len(), 3, "the record foretells it");
}

#[test]
fn times_that_never_move_do_not_hide_an_edit() {
    let mut project = with_source("#include \"gain.h\"");
    project.write("gpu/gain.h", "#define GAIN 1\n");
    project.fake_nvcc("\"$real\" \"$@\"; echo '#define GAIN 2' > gpu/gain.h; exit");
    project.set("LD_PRELOAD", crate::support::tools::preload("frozen_times"));
    project.json("rebuild").exits(1).says("gpu/gain.h changed during its compile");
}

#[test]
fn an_include_folder_that_a_checkout_lacks_is_no_change() {
    let project = with_source("#include \"../common/gain.h\"");
    project
        .configure("include = ['build/gen', 'lib/inc']")
        .write("build/gen/a", "")
        .write("lib/inc/a", "");
    project.write("lib/common/gain.h", "#define GAIN 1\n").run("rebuild").ok();
    project.write("build/common/gain.h", "").run("check").exits(1).says("gain.h is new");
    fs::remove_dir_all(project.path("build")).unwrap();
    project.run("check").ok();
}

#[test]
fn comments_hide_no_test_and_strings_enter_no_file() {
    let project = with_source(
        "#if __has_include(\"tune.h\") // by tools/*/tune.py\n#endif\n#define GAIN 1\nconst char* shader = R\"(\n#line 1 \"a.glsl\"\n# 1 \"b.h\" 1\n)\";",
    );
    project.run("rebuild").ok();
    assert_each_would_be_found(&project, &["gpu/tune.h"]);
}

#[test]
fn a_test_for_a_header_in_an_absolute_folder_counts_once_that_folder_is_there() {
    let project = with_source("#if __has_include(<tune.h>)\n#endif\n#define GAIN 1");
    project.configure(&format!("include = {:?}", project.sandbox.join("far")));
    project.json("rebuild").ok().finds(&[]);
    project.write("../far/tune.h", "").run("check").exits(1).says("tune.h is new");
}
