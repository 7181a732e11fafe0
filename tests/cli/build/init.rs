//! `init --build-time`

use super::BUILD;
use crate::support::{CUDA_12_8, CUDA_13_1, Project, kernel};

#[test]
fn init_writes_a_configuration_that_builds_with_the_script_s_flags() {
    let mut project = Project::empty("project");
    project.offer(&[CUDA_12_8]).set("CUDA_COMPUTE_CAP", "86");
    let script = "fn main() {\n    Builder::new()\n        .arg(\"--use_fast_math\")\n        \
                  .arg(\"-DVALUE=2\")\n        .build_ptx(); // with nvcc\n    \
                  println!(\"cargo::rustc-env=CUDA=1\");\n}\n";
    project.write("build.rs", script).write("src/a.cu", kernel("a", "VALUE"));
    project.run("init --build-time").ok().says("ptxbuild build --out-dir");

    let written: Vec<String> = project.files().into_keys().collect();
    assert_eq!(written, ["build.rs", "kernels.toml", "src/a.cu", "toolchains.toml"]);
    let kernels = project.read("kernels.toml");
    for expected in ["{out}", "arch = \"native\"", "fallback-arch", "--use_fast_math", "-DVALUE=2"]
    {
        assert!(kernels.contains(expected), "{expected} is not in:\n{kernels}");
    }
    assert!(project.read("toolchains.toml").contains(">=12.0"));
    project.without_writing(BUILD).ok().finds(&[]);
    assert!(project.read("../out/a.ptx").contains(".target sm_86"));
    project.without_writing("check").ok().finds(&[]);
}

#[test]
fn init_tries_the_toolkit_that_a_build_would_take_and_a_newer_fallback() {
    let mut project = Project::empty("project");
    project.offer(&[CUDA_12_8, CUDA_13_1]);
    let demands = "#if __CUDACC_VER_MAJOR__ < 13 || __CUDA_ARCH__ < 800\n#error too old\n#endif\n";
    project.write("a.cu", demands.to_owned() + &kernel("a", "1"));
    project.write("b.cu", "#error never\n".to_owned() + &kernel("b", "1"));
    project.json("init --build-time").ok().finds(&["compile-failed {out}/b.ptx"]);
    assert!(project.read("kernels.toml").contains("fallback-arch = \"sm_80\""));

    // No toolkit in the usual range emits so old an ISA.
    project.run("init --build-time --force --min-driver 470").ok();
    assert!(project.read("toolchains.toml").contains("cuda = \"11.4\""));
}
