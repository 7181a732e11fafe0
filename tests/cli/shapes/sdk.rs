//! `include = ["${SDK}/include"]`

use crate::support::{Project, kernel};

const HEADER: &str = "#include \"../detail/gain.h\"\n#include <cassert>\n\
                      __device__ inline float gain(int n) { assert(n); return GAIN; }\n";

fn with_sdk(folder: &str) -> Project {
    let mut project = Project::with_kernels(&[]);
    project.configure("include = '${SDK}/include'\nflags = '-lineinfo'");
    project
        .write(&format!("{folder}/include/sdk.h"), HEADER)
        .write(&format!("{folder}/detail/gain.h"), "#define GAIN 1\n");
    project.write("gpu/a.cu", "#include <sdk.h>\n".to_owned() + &kernel("a", "gain(n)"));
    project.set("SDK", project.path(folder));
    project
}

#[test]
fn the_ptx_and_the_lock_are_the_same_wherever_the_sdk_lies() {
    let [first, rest @ ..] = ["../sdk", "../Zoë's SDK (9.0), new", "vendor/sdk"].map(|folder| {
        let project = with_sdk(folder);
        if folder == "vendor/sdk" {
            std::fs::rename(project.path("vendor/sdk/include"), project.path("vendor/sdk/real"))
                .unwrap();
            project.link("vendor/sdk/include", "real");
        }
        project.json("rebuild").ok().finds(&[]);
        [project.read("ptx/a.ptx"), project.read("kernels.lock")]
    });
    assert!(first[1].contains("headers.\"${SDK}/detail/gain.h\""), "{}", first[1]);
    for other in rest {
        assert_eq!(other, first);
    }
}

#[test]
fn its_headers_are_checked_where_the_variable_is_set_and_trusted_where_it_is_not() {
    let mut project = with_sdk("../sdk");
    project.run("rebuild").ok();
    project.write("../sdk/detail/gain.h", "#define GAIN 2\n");
    project.run("check").exits(1).says("${SDK}/detail/gain.h changed");

    project
        .set("SDK", "/nowhere")
        .run("check")
        .exits(1)
        .says("`SDK` is /nowhere, which is not a folder");
    project.set("SDK", "").json("check").ok().finds(&[]);
    project.run("check").says("on trust: 2 headers under the unset SDK");
    project.without_writing("rebuild").ok();
    project.run("doctor").exits(1).says("`SDK` is not set");
    // Not even the cache may stand in for a compile here.
    project.remove("ptx/a.ptx");
    for command in ["rebuild", "verify"] {
        project.run(command).exits(2).says("`SDK` is not set").says("kernels.toml:1");
    }
    project
        .set("SDK", "/nowhere")
        .run("rebuild")
        .exits(2)
        .says("/nowhere/include, which is not a folder");
}

#[test]
fn a_variable_in_another_spelling_is_an_error_at_its_line() {
    for folder in ["$SDK/include", "%SDK%/include", "x/${SDK}", "${SDK}/$(id)", "${}/include"] {
        let project = Project::with_kernels(&["a"]);
        project.configure(&format!("include = '{folder}'"));
        project.run("check").exits(2).says("kernels.toml:1").says("${SDK_ROOT}/include");
    }
}
