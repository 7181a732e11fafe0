//! `native` and ranges, with a stand-in for the driver, so that a real GPU changes nothing.

use super::{BUILD, project};
use crate::audit_load::DRIVER;
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, tools};

pub const WITH_GPU: u32 = 0;
pub const WITHOUT_GPU: u32 = 100;

/// One kernel for `native`, with both toolkits in reach.
fn native_project() -> Project {
    let mut project = project(&["a"]);
    let sandbox = project.sandbox.clone();
    project.offer(&[CUDA_12_8, CUDA_13_1]).set("LD_LIBRARY_PATH", sandbox);
    project.replace("kernels.toml", "sm_75", "native");
    project
}

/// Driver 580, which supports CUDA 13.0. Its GPUs are two sm_90.
pub fn install_driver(project: &Project, init_status: u32) {
    project.write("../driver.c", DRIVER);
    let arguments = format!("-shared -fPIC -DINIT={init_status} ../driver.c -o ../libcuda.so.1");
    Run::of(project.program("gcc").args(arguments.split(' '))).ok();
}

/// Builds, and returns the PTX's ISA and target.
#[track_caller]
fn built(project: &Project, options: &str) -> String {
    project.run(&format!("{BUILD} {options}")).ok();
    let ptx = project.read("../out/a.ptx");
    let value = |key| ptx.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    format!("{} {}", value(".version "), value(".target "))
}

#[test]
fn native_is_the_variable_or_the_gpu_or_the_fallback() {
    let mut project = native_project();
    project.replace("kernels.toml", "{name}", "{arch}");
    let native = |project: &Project| project.run(&format!("{BUILD} --list"));
    install_driver(&project, WITHOUT_GPU);
    let error = project.run(BUILD).exits(2);
    error.says("CUDA_COMPUTE_CAP is not set").says("NO_DEVICE").says("no `fallback-arch`");

    project.configure("fallback-arch = \"sm_80\"");
    assert_eq!(native(&project).ok().stdout, "../out/sm_80.ptx\n");
    install_driver(&project, WITH_GPU);
    assert_eq!(native(&project).ok().stdout, "../out/sm_90.ptx\n");
    for list in ["8.9\n8.6\n8.9\n", "compute_cap\r\n8.6\r\n8.9\r\n", "86\t89", "89,8.6"] {
        let listed = native(project.set("CUDA_COMPUTE_CAP", list)).ok();
        assert_eq!(listed.stdout, "../out/sm_86.ptx\n../out/sm_89.ptx\n");
    }
    // Where they share one file, the oldest serves them all, unless it runs on nothing newer.
    project.replace("kernels.toml", "{arch}", "{name}");
    assert_eq!(built(&project, ""), "9.1 sm_86");
    native(project.set("CUDA_COMPUTE_CAP", "90a,100")).exits(2).says("put {arch} in `output`");
    project.replace("kernels.toml", "{name}", "{arch}");

    project.set("CUDA_COMPUTE_CAP", "ampere");
    native(&project).exits(2).says("CUDA_COMPUTE_CAP");
    assert_eq!(project.run(&format!("{BUILD} --list --arch 75")).ok().stdout, "../out/sm_75.ptx\n");
}

#[test]
fn a_range_takes_the_newest_toolkit_that_suits_the_arch_and_the_policy() {
    let project = native_project();
    assert_eq!(built(&project, "--arch sm_90"), "9.1 sm_90");
    // CUDA 13 dropped this one.
    assert_eq!(built(&project, "--arch sm_70"), "8.7 sm_70");

    project.replace("toolchains.toml", ">=12.0", ">=12.0, <13");
    assert_eq!(built(&project, "--arch sm_90"), "8.7 sm_90");
    project.replace("toolchains.toml", ">=12.0, <13", ">=13.0");
    project.run(&format!("{BUILD} --arch sm_70")).exits(2).says("cannot build sm_70");

    project.append("kernels.toml", "[policy]\nmax-ptx-version = \"9.0\"\n");
    let refused = project.run(&format!("{BUILD} --arch sm_90")).exits(2);
    refused.says("the policy allows 9.0").says("toolchain install 13.0");
    project.replace("toolchains.toml", ">=13.0", ">=12.0");
    assert_eq!(built(&project, "--arch sm_90"), "8.7 sm_90");
}

#[test]
fn no_ptx_is_made_for_this_machine_that_its_driver_would_refuse() {
    let mut project = native_project();
    install_driver(&project, WITH_GPU);
    // The variable may speak of another machine.
    assert_eq!(built(project.set("CUDA_COMPUTE_CAP", "90"), ""), "9.1 sm_90");
    assert_eq!(built(project.set("CUDA_COMPUTE_CAP", ""), ""), "8.7 sm_90");

    let refused = project.offer(&[CUDA_13_1]).run(BUILD).exits(2);
    refused.says("this machine's driver refuses").says("toolchain install 13.0");
    let refused = project.replace("toolchains.toml", ">=12.0", "13.1").run(BUILD).exits(2);
    refused.says("this machine's driver refuses").says("update the driver");
}

#[test]
fn the_arch_option_stands_for_each_native() {
    let mut project = native_project();
    project.replace("kernels.toml", "{name}", "{name}_{arch}").append(
        "kernels.toml",
        "[[override]]\nkernels = [\"a\"]\narch = \"native\"\n\
         [[binary]]\noutput = \"{out}/{name}_{arch}.cubin\"\narch = \"native\"\n",
    );
    let listed = project.set("CUDA_COMPUTE_CAP", "90").run(&format!("{BUILD} --list --arch 86"));
    assert_eq!(listed.ok().stdout, "../out/a_sm_86.ptx\n../out/a_sm_86.cubin\n");
}

#[test]
fn within_a_range_a_named_toolkit_comes_first_or_a_warning_says_why_not() {
    let (older, newer) = (tools::toolkit(CUDA_12_8), tools::toolkit(CUDA_13_1));
    let mut project = native_project();
    project.replace("kernels.toml", "native", "sm_75");
    for variable in ["CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH", "CUDACXX", "NVCC"] {
        // Each is stronger than those before it, which name the newer one.
        let is_for_nvcc = !variable.contains('_');
        project.set(variable, if is_for_nvcc { older.join("bin/nvcc") } else { older.clone() });
        project.json(BUILD).ok().finds(&[]);
        assert_eq!(built(&project, ""), "8.7 sm_75", "{variable}");
        project.run("doctor").says(&format!("{variable} names it"));
        project.set(variable, &newer);
    }

    let warned = |project: &Project, options: &str| {
        project.json(&format!("{BUILD} {options}")).ok().finds(&["skipped toolchains.toml"])
    };
    warned(&project, "--arch sm_70").says("NVCC names").says("cannot build sm_70");
    warned(project.replace("toolchains.toml", ">=12.0", "<13"), "").says("another version");
    let mut project = native_project();
    warned(project.set("NVCC", "/no/nvcc"), "--arch 75").says("which does not exist");
}
