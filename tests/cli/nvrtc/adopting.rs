//! `init` and `upgrade`. Before CUDA 13.1 the two compilers address shared memory differently.

use super::{offer_both, project};
use crate::support::{CUDA_12_8, Project, kernel};

fn tiled(name: &str) -> String {
    let body = "__shared__ float tile[64]; tile[threadIdx.x] = *x; __syncthreads(); *x = tile[n];";
    format!("extern \"C\" __global__ void {name}(float* x, int n) {{ {body} }}\n")
}

fn without_ptxbuild(project: &Project) -> &Project {
    project.remove("kernels.toml").remove("toolchains.toml").remove("kernels.lock")
}

#[test]
fn upgrade_moves_between_the_compilers_and_says_what_changes() {
    let mut project = Project::with_kernels(&["plain"]);
    offer_both(&mut project, CUDA_12_8);
    project.write("gpu/tiled.cu", tiled("tiled")).run("rebuild").ok();
    let before = project.files();
    project.without_writing("upgrade --compiler nvrtc --dry-run").ok();
    let report = project.run("upgrade --compiler nvrtc").ok().says("changed in 1 of 2 kernels");
    report.says("CUDA 12.8 with nvcc -> 12.8 with NVRTC").says("registers");
    assert!(project.read("toolchains.toml").contains("compiler = \"nvrtc\""));
    project.json("check").ok().finds(&[]);
    project.run("upgrade 12.8 --compiler nvcc").ok();
    assert_eq!(project.read("kernels.lock").as_bytes(), before["kernels.lock"]);
    project.run("upgrade").exits(2).says("<VERSION>");
}

#[test]
fn init_takes_it_where_no_host_compiler_works_and_the_sources_compile() {
    let mut project = project();
    project.write("gpu/a.cu", kernel("a", "1")).remove("kernels.toml").remove("toolchains.toml");
    project.run("init").ok().says("chose CUDA 12.8, with NVRTC");
    project.run("rebuild").ok();

    // With nvcc and nothing for it to preprocess with, the help offers NVRTC.
    offer_both(&mut project, CUDA_12_8);
    project.set("PATH", "").replace("toolchains.toml", "\"nvrtc\"", "\"nvcc\"");
    project.run("rebuild").exits(2).says("upgrade --compiler nvrtc");
    project.run("upgrade --compiler nvrtc").ok();
    project.run("upgrade 12.4 --compiler nvcc").exits(2).says("install 12.4 --compiler nvcc`");

    without_ptxbuild(&project)
        .write("gpu/b.cu", "#include <vector>\n".to_owned() + &kernel("b", "1"));
    project.write(
        "ptx/b.ptx",
        project.read("ptx/a.ptx").replace(" a(", " b(").replace("a_param", "b_param"),
    );
    assert_eq!(project.json("init").ok().says("no host compiler works").json()["compiler"], "nvcc");
    let asked =
        project.json("init --force --compiler nvrtc").ok().says("with NVRTC 12.8").says("is nvcc");
    assert_eq!(asked.rows("files", &["compiler", "frozen"]), ["nvrtc false", "nvrtc true"]);
}

#[test]
fn init_finds_which_compiler_made_each_file() {
    let mut project = project();
    offer_both(&mut project, CUDA_12_8);
    project.write("gpu/a.cu", tiled("a")).write("gpu/plain.cu", kernel("plain", "1"));
    project.run("rebuild").ok();
    let adopt = |expected: &[&str]| {
        let run = without_ptxbuild(&project).json("init").ok().finds(&[]);
        assert_eq!(run.rows("files", &["compiler", "status"]), expected);
        project.run("rebuild").ok().says("0 PTX files written");
    };
    adopt(&["nvrtc reproduced"; 2]);

    project.write("gpu/b.cu", tiled("b")).nvcc(CUDA_12_8, "-ptx -arch=sm_75 gpu/b.cu -o ptx/b.ptx");
    adopt(&["nvcc reproduced", "nvcc reproduced", "nvrtc reproduced"]);
    let asked = project.run("init --force --compiler nvrtc").ok();
    asked.says("nvcc reproduced these, so NVRTC may give them other code: ptx/b.ptx");
}
