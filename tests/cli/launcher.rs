//! `launcher`: any wrapper around nvcc, and a real sccache shared between checkouts.

use crate::reproducibility::sensitive_project;
use crate::support::{Project, Run, tools};

/// Stops its server when the test ends, however it ends.
struct Sccache<'a>(&'a Project);

impl Drop for Sccache<'_> {
    fn drop(&mut self) {
        Run::of(self.0.program("sccache").arg("--stop-server"));
    }
}

#[test]
fn a_second_checkout_with_an_empty_cache_hits_sccache_and_gets_the_same_ptx() {
    let bin = tools::conda_environment("sccache", &["sccache"]).join("bin");
    let plain = sensitive_project("plain");
    plain.configure("types = true").run("rebuild").ok();
    let checkouts = ["first", "Zoë's (second), checkout"].map(|name| {
        let mut project = sensitive_project(name);
        project
            .put_first_on_path(&bin)
            .set("SCCACHE_DIR", plain.sandbox.join("store"))
            .set("HOME", &plain.sandbox);
        project
            .set("SCCACHE_SERVER_UDS", plain.sandbox.join("socket"))
            .configure("launcher = ['sccache']\ntypes = true");
        project
    });
    let _server = Sccache(&checkouts[0]);
    for (checkout, hits) in checkouts.iter().zip([0, 4]) {
        checkout.run("rebuild").ok().says("2 compiled");
        let stats =
            Run::of(checkout.program("sccache").args(["--show-stats", "--stats-format=json"]))
                .ok()
                .json();
        assert_eq!(
            stats["stats"]["cache_hits"]["counts"]["PTX"].as_u64().unwrap_or(0),
            hits,
            "{stats}"
        );
        assert_eq!(checkout.read("ptx/sensitive.ptx"), plain.read("ptx/sensitive.ptx"));
        assert_eq!(checkout.read("kernels.lock"), plain.read("kernels.lock"));
    }
    checkouts[1]
        .append("gpu/sensitive.cu", "int broken = typo;\n")
        .run("rebuild")
        .exits(1)
        .says("\"typo\" is undefined");
}

#[test]
fn any_other_launcher_wraps_nvcc_and_sees_only_a_caches_variables() {
    let mut project = Project::with_kernels(&["a"]);
    let launcher = project.script(
        "launcher",
        "echo \"$1 ${2##*/} $SCCACHE_BUCKET $NVCC_APPEND_FLAGS.\" > ../seen; shift; exec \"$@\"",
    );
    project
        .set("SCCACHE_BUCKET", "team")
        .set("NVCC_APPEND_FLAGS", "-G")
        .configure(&format!("launcher = [{launcher:?}, '--own']"));
    project.run("rebuild").ok();
    assert_eq!(project.read("../seen"), "--own nvcc team .\n");

    project.remove("../launcher").run("rebuild").ok();
    project.run("rebuild --force").exits(2).says("was not found");
}
