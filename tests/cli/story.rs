//! The case that the tool was made for: files that drifted to a newer ISA, and the right toolkit
//! hidden behind a stub and a newer one.

use crate::support::{CUDA_12_8, CUDA_13_1, Project, TOOLCHAINS, kernel, tools};

pub fn drifted_project() -> Project {
    let mut project = Project::with_kernels(&["add", "scale"]);
    project.append("gpu/add.cu", &kernel("add_twice", "2"));
    project.write("gpu/gemm_mma.cu", include_str!("../../native/kernels/gemm_mma.cu"));
    project.append("kernels.toml", "[[override]]\nkernels = [\"*_mma\"]\narch = \"sm_86\"\n");
    std::fs::create_dir(project.path("ptx")).unwrap();
    project.nvcc(CUDA_13_1, "-ptx -arch=sm_75 gpu/add.cu -o ptx/add.ptx");
    project.nvcc(CUDA_13_1, "-ptx -arch=sm_86 gpu/gemm_mma.cu -o ptx/gemm_mma.ptx");
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 gpu/scale.cu -o ptx/scale.ptx");

    let banner = "echo 'Cuda compilation tools, release 12.8, V12.8.93'";
    let stub = project.script("v12.8/bin/nvcc", &format!("[ \"$1\" = --version ] && {banner}"));
    project
        .offer(&[])
        .put_first_on_path(&tools::toolkit(CUDA_13_1).join("bin"))
        .put_first_on_path(stub.parent().unwrap());
    project
}

#[test]
fn drifted_files_are_named_and_rebuilt_with_the_toolkit_that_path_hides() {
    let project = drifted_project();
    project.write(
        "toolchains.toml",
        format!("search = [{:?}]\n{TOOLCHAINS}", tools::toolkit(CUDA_12_8)),
    );

    let before = project.json("check").exits(1).says("drivers before R590 refuse it");
    let too_new: Vec<_> = before
        .rows("findings", &["code", "path"])
        .into_iter()
        .filter(|row| row.starts_with("isa"))
        .collect();
    assert_eq!(too_new, ["isa-too-new ptx/add.ptx", "isa-too-new ptx/gemm_mma.ptx"]);

    assert_eq!(
        project
            .json("doctor")
            .ok()
            .rows("toolkits", &["version", "ptx_version", "usable", "selected"]),
        ["12.8.93 8.7 true true", "12.8.93 null false false", "13.1.115 9.1 true false"]
    );

    project
        .run("rebuild")
        .ok()
        .says("ISA 9.1 -> 8.7, sm_75, 2 entries, same interface")
        .says("ISA 9.1 -> 8.7, sm_86, 1 entry, same interface");
    let after = project.json("check").ok().finds(&[]);
    assert_eq!(after.rows("modules", &["version"]), ["8.7"; 3]);
    let interface = ["path", "target", "entries"];
    assert_eq!(after.rows("modules", &interface), before.rows("modules", &interface));
    project.without_writing("rebuild").ok().kernels(&[
        "add fresh",
        "gemm_mma fresh",
        "scale fresh",
    ]);
}

#[test]
fn without_the_pinned_toolkit_nothing_is_rebuilt_with_another() {
    let project = drifted_project();
    project
        .without_writing("rebuild")
        .exits(2)
        .finds(&["toolchain-not-found toolchains.toml"])
        .says("which is another version");
    project.json("doctor").exits(1).finds(&["toolchain-not-found toolchains.toml"]);
}
