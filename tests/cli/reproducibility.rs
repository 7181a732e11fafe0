//! Same inputs, same bytes: in any folder, at any time, under any environment.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{CUDA_12_8, Project, Run, kernel, tools};

pub const SENSITIVE: &str = r#"
#include <cassert>
#include <cooperative_groups.h>
#include "vérifié.cuh"
namespace cg = cooperative_groups;
namespace {
__device__ int counter;
__global__ void hidden(int* out) { assert(out); *out = checked(counter++) + cg::tiled_partition(cg::this_thread_block(), *out).size(); }
}
void* keep() { return (void*)hidden; }
__device__ const char stamp[] = __DATE__ " " __TIME__ " " __TIMESTAMP__;
extern "C" __global__ void visible(char* out) { cg::this_grid().sync(); *out = stamp[*out]; }
"#;

/// With no external definition, nvcc would put its process id into this kernel's name.
const ONLY_PRIVATE: &str = "namespace { __global__ void only(int* out) { *out = 1; } }\nstatic void* __attribute__((used)) keep = (void*)only;\n";

pub fn sensitive_project(name: &str) -> Project {
    let project = Project::empty(name).configured(&[]);
    project.configure("flags = ['-lineinfo']\ninclude = [\"Zoë's, headers\"]");
    project.write(
        "Zoë's, headers/vérifié.cuh",
        "__device__ inline int checked(int x) { assert(x >= 0); return x; }\n",
    );
    project.write("gpu/sensitive.cu", SENSITIVE).write("gpu/only private, é.cu", ONLY_PRIVATE);
    project
}

#[test]
fn two_folders_toolkit_places_and_environments_give_the_same_ptx_and_lock() {
    let plain = sensitive_project("plain");
    plain.json("rebuild").ok();

    let mut odd = sensitive_project("Zoë's (other), copy");
    // A toolkit inside the project, as pixi keeps it, whose headers are still not the project's.
    let inside = odd.path(".pixi/envs/default");
    std::fs::create_dir_all(inside.parent().unwrap()).unwrap();
    Run::of(std::process::Command::new("cp").arg("-a").arg(tools::toolkit(CUDA_12_8)).arg(&inside))
        .ok();
    let home = odd.sandbox.join("Zoë's (home), too");
    odd.write("../poison/cassert", "#error CPATH reached the compiler\n");
    let poison = odd.sandbox.join("poison");
    odd.set("PTXBUILD_CUDA_PATHS", inside).set("PTXBUILD_HOME", home).set("CPATH", poison);
    odd.set("NVCC_APPEND_FLAGS", "-O0 -Dcounter=other")
        .set("TZ", "Asia/Tokyo")
        .set("SOURCE_DATE_EPOCH", "99999999");
    odd.json("rebuild").ok().never_says("not-reproducible").never_says("foreign-header");

    for path in ["ptx/sensitive.ptx", "ptx/only private, é.ptx", "kernels.lock"] {
        assert_eq!(plain.read(path), odd.read(path), "{path}");
    }
    let ptx = plain.read("ptx/sensitive.ptx");
    assert!(
        ptx.contains("\"gpu/sensitive.cu\"")
            && ptx.contains("_GLOBAL__N_")
            && ptx.contains("__assertfail"),
        "{ptx}"
    );
}

#[test]
fn plain_nvcc_does_differ_between_those_folders() {
    let compiled = |name| {
        let project = Project::empty(name);
        project.write("k.cu", ONLY_PRIVATE).nvcc(CUDA_12_8, "-ptx k.cu").read("k.ptx")
    };
    assert_ne!(compiled("one"), compiled("two"));
}

#[test]
fn an_ordinary_kernel_has_exactly_plain_nvccs_bytes() {
    let project = Project::with_kernels(&["a"]).without_std();
    project.run("rebuild").ok();
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 -std=c++17 gpu/a.cu -o plain.ptx");
    assert_eq!(project.read("ptx/a.ptx"), project.read("plain.ptx"));
}

#[test]
fn the_standard_is_always_passed() {
    let project = Project::with_kernels(&[]).without_std();
    project.configure("std = 'c++14'").write(
        "gpu/a.cu",
        "static_assert(__cplusplus == 201402L, \"\");\n".to_owned() + &kernel("a", "1"),
    );
    project.run("rebuild").ok();
}

#[test]
fn flags_that_defeat_reproducibility_get_a_warning() {
    let project = Project::with_kernels(&["a"]);
    project.configure("flags = '-G'");
    for (arguments, kernel) in [("rebuild --dry-run", "a compiled"), ("rebuild", "a cached")] {
        project.json(arguments).ok().kernels(&[kernel]).finds(&["not-reproducible ptx/a.ptx"]);
    }
}

#[test]
fn a_header_behind_a_linked_folder_is_the_one_that_nvcc_read() {
    let project = Project::with_kernels(&[]);
    project
        .write("vendor/lib/api.h", "#include \"../base.h\"\n")
        .write("vendor/base.h", "#define V 1\n")
        .write("gpu/base.h", "");
    symlink("../vendor/lib", project.path("gpu/lib")).unwrap();
    project
        .write("gpu/a.cu", "#include \"lib/api.h\"\n".to_owned() + &kernel("a", "V"))
        .run("rebuild")
        .ok();
    project.append("vendor/base.h", "\n").run("check").exits(1).says("gpu/lib/../base.h changed");
}

#[test]
fn an_arm_host_gives_the_same_ptx_or_says_why_not() {
    let project = Project::with_kernels(&[]);
    let source =
        "#include <limits.h>\n__global__ void a(char* c, float* x) { *x = *c + CHAR_MIN; }\n";
    project.write("gpu/a.cu", source).run("rebuild").ok();

    // nvcc looks for all its parts under the name of the host's architecture.
    let (real, toolkit) = (tools::toolkit(CUDA_12_8), project.sandbox.join("arm"));
    let compiler = tools::conda_environment("arm-compiler", &["gxx_impl_linux-aarch64=14"]);
    let layout =
        "mkdir -p $1/bin; cp $0/bin/nvcc $0/bin/nvcc.profile $1/bin; ln -s $0/bin/ptxas $1/bin
        for name in x86_64 sbsa aarch64; do target=$1/targets/$name-linux; mkdir -p $target
            ln -s $0/targets/x86_64-linux/include $0/nvvm $target; done; ln -s $0/nvvm $1";
    Run::of(Command::new("sh").args(["-ec", layout]).args([&real, &toolkit])).ok();
    let gxx = compiler.join("bin/aarch64-conda-linux-gnu-g++");
    project.append("toolchains.toml", &format!("host-compiler = {gxx:?}\n"));
    let (before, rebuild) = (project.read("ptx/a.ptx"), "rebuild --force --nvcc ../arm/bin/nvcc");
    project.json(rebuild).ok().finds(&[]);
    assert_eq!(project.read("ptx/a.ptx"), before);

    let mut plain = project.program(toolkit.join("bin/nvcc"));
    Run::of(plain.arg("-ccbin").arg(gxx).args(["-ptx", "gpu/a.cu", "-o", "../plain.ptx"])).ok();
    assert!(
        before.contains("ld.global.s8") && project.read("../plain.ptx").contains("ld.global.u8")
    );
    project.write("gpu/b.cu", source.replace("char*", "wchar_t*"));
    project.json(rebuild).ok().finds(&["host-difference ptx/b.ptx"]);
}
