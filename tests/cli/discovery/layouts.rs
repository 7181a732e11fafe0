//! Toolkits as distributions install them, put together from the parts of a real one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{link, toolkits};
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, tools};

/// Its line information names headers of the toolkit and of the C++ library, and its strings hold
/// one's `__FILE__`.
const SOURCE: &str = "#include <cuda_pipeline.h>\n#include <cuda/std/span>\n#include <algorithm>\n\
    extern \"C\" __global__ void k(int* x, cuda::std::span<int> a, int n) {\n\
    __pipeline_memcpy_async(x, x, n); a[n] = std::max(n, __shfl_sync(1, n, 0)); }\n";
const FLAGS: &str = r#"flags = ["-lineinfo", "--expt-relaxed-constexpr", "-D_CUDA_PIPELINE_DEBUG", "-DCCCL_ENABLE_ASSERTIONS"]"#;

/// A project whose PTX the toolkit built from its usual layout, and which now has none in reach.
fn built_with(build: &str) -> Project {
    let mut project = Project::with_kernels(&[]).without_std();
    project.write("gpu/k.cu", SOURCE).configure(FLAGS);
    project.replace("toolchains.toml", "12.8", build).replace("kernels.toml", "8.7", "9.1");
    project.offer(&[build]).run("rebuild").ok();
    let ptx = project.read("ptx/k.ptx");
    for part in ["\"cuda/sm_30_intrinsics.hpp\"", "\"system/bits/stl_algobase.h\"", "__assertfail"]
    {
        assert!(ptx.contains(part), "{ptx}");
    }
    project.offer(&[]);
    project
}

/// `how` is `-L` for a copy, or `-s` for a link to each file.
fn copy(how: &str, from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    Run::of(Command::new("cp").args(["-rT", how]).arg(from).arg(to)).ok();
}

fn headers_of(build: &str) -> PathBuf {
    let targets = fs::read_dir(tools::toolkit(build).join("targets")).unwrap();
    targets.last().unwrap().unwrap().path().join("include")
}

/// Two packages, of which neither compiles alone: `store/nvcc` and `store/cudart`.
fn split_into_packages(project: &Project, build: &str) -> PathBuf {
    let (real, store) = (tools::toolkit(build), project.sandbox.join("store"));
    for program in ["bin/nvcc", "bin/ptxas"] {
        copy("-L", &real.join(program), &store.join("nvcc").join(program));
    }
    let profile = "TOP = $(_HERE_)/..\nCICC_PATH = $(TOP)/nvvm/bin\n\
        NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\nPATH += $(CICC_PATH):$(_HERE_):\n\
        INCLUDES += \"-I$(TOP)/include\" $(_SPACE_)\n\
        SYSTEM_INCLUDES += \"-isystem\" \"$(TOP)/include/cccl\" $(_SPACE_)\n";
    fs::write(store.join("nvcc/bin/nvcc.profile"), profile).unwrap();
    link(real.join("nvvm"), &store.join("nvcc/nvvm"));
    copy("-L", &headers_of(build), &store.join("cudart/include"));
    store
}

#[test]
fn a_toolkit_merged_from_links_gives_the_same_bytes() {
    for (build, links_each_header) in [(CUDA_12_8, false), (CUDA_13_1, true)] {
        let mut project = built_with(build);
        let store = split_into_packages(&project, build);
        let merged = project.sandbox.join("a-merged-toolkit");
        copy("-s", &store.join("nvcc/bin"), &merged.join("bin"));
        link(store.join("nvcc/nvvm"), &merged.join("nvvm"));
        if links_each_header {
            copy("-s", &store.join("cudart/include"), &merged.join("include"));
        } else {
            link(store.join("cudart/include"), &merged.join("include"));
        }
        // A profile links to the merged folder in its turn.
        let profile = project.sandbox.join("profile/bin");
        link("../../a-merged-toolkit/bin/nvcc", &profile.join("nvcc"));
        project.set("CUDA_HOME", &merged).put_first_on_path(&profile);

        assert_eq!(project.json("doctor").ok().rows("toolkits", &["usable"]), ["true"]);
        project.json("verify").ok().finds(&[]);
        project.run(&format!("doctor --nvcc {:?}", store.join("nvcc"))).exits(1).says("no headers");
    }
}

#[test]
fn nixpkgs_packages_give_the_same_bytes_apart_and_merged() {
    for build in [CUDA_12_8, CUDA_13_1] {
        let mut project = built_with(build);
        let store = split_into_packages(&project, build);
        // There nvcc's profile names its own package by its path, and that has only `crt`.
        let own = store.join("nvcc").display().to_string();
        project.replace("../store/nvcc/bin/nvcc.profile", "$(_HERE_)/..", &own);
        fs::create_dir(store.join("nvcc/include")).unwrap();
        fs::rename(store.join("cudart/include/crt"), store.join("nvcc/include/crt")).unwrap();
        let merged = store.join("merged");
        for part in ["nvcc/bin", "nvcc/include", "cudart/include"] {
            copy("-s", &store.join(part), &merged.join(Path::new(part).file_name().unwrap()));
        }
        link(store.join("nvcc/nvvm"), &merged.join("nvvm"));
        project.set("CUDA_HOME", &merged).json("verify").ok().finds(&[]);

        // Nix's wrapper would also pass on the macro, which changes the PTX.
        let g_plus_plus = tools::plain_path().join("g++");
        project.script("cc/g++", &format!("exec {g_plus_plus:?} \"$@\" $NIX_CFLAGS_COMPILE"));
        project.put_first_on_path(&store.with_file_name("cc")).set("CUDA_HOME", "");
        let cudart = store.join("cudart").display().to_string();
        project.set("CUDAToolkit_ROOT", format!("{cudart};{own}"));
        project.run("verify").exits(2).says("no headers");
        project.set("NIX_CFLAGS_COMPILE", format!("-DNDEBUG -isystem {cudart}/include"));
        project.json("verify").ok().finds(&[]);
    }
}

#[test]
fn links_to_all_of_bin_and_nothing_else_lead_to_the_toolkit() {
    let mut project = Project::with_kernels(&["a"]);
    let bin = project.sandbox.join("local/bin");
    copy("-s", &tools::toolkit(CUDA_12_8).join("bin"), &bin);
    assert_eq!(toolkits(project.put_first_on_path(&bin)), ["12.8.93 8.7 true true"]);
}

/// Spreads CUDA 12.8 over `usr` as Debian does, with a g++ that searches `usr/include` by itself.
fn spread_over_usr(project: &mut Project) -> PathBuf {
    let (real, usr) = (tools::toolkit(CUDA_12_8), project.sandbox.join("usr"));
    let own = usr.join("lib/nvidia-cuda-toolkit");
    copy("-L", &real.join("bin/nvcc"), &own.join("bin/nvcc"));
    link(real.join("nvvm/bin/cicc"), &own.join("bin/cicc"));
    link(real.join("nvvm/libdevice"), &own.join("libdevice"));
    link(real.join("bin/ptxas"), &usr.join("bin/ptxas"));
    let profile = format!(
        "NVVMIR_LIBRARY_DIR = {0}/libdevice\nCICC_PATH = {0}/bin\nPATH += {0}/bin:\n",
        own.display()
    );
    fs::write(own.join("bin/nvcc.profile"), profile).unwrap();
    copy("-L", &headers_of(CUDA_12_8), &usr.join("include"));
    fs::create_dir_all(usr.join("lib/cuda/bin")).unwrap();

    project.script("usr/bin/nvcc", "");
    fs::write(
        usr.join("bin/nvcc"),
        format!("#!/bin/sh\n\nexec {}/bin/nvcc \"$@\"\n", own.display()),
    )
    .unwrap();
    let (compiler, include) = (tools::plain_path().join("g++"), usr.join("include"));
    project.script("usr/bin/g++", &format!("exec {compiler:?} -idirafter {include:?} \"$@\""));
    let places = std::env::join_paths([usr.join("lib/cuda"), own]).unwrap();
    project.set("PTXBUILD_CUDA_PATHS", places).put_first_on_path(&usr.join("bin"));
    usr
}

#[test]
fn debians_toolkit_is_listed_once_and_gives_the_same_bytes() {
    let mut project = built_with(CUDA_12_8);
    let usr = spread_over_usr(&mut project);
    assert_eq!(toolkits(&project), ["12.8.93 8.7 true true"]);
    project.json("verify").ok().finds(&[]);

    let (home, below_a_file) = (project.home(), project.path("kernels.toml/home"));
    project.set("PTXBUILD_HOME", below_a_file).json("verify").ok().finds(&[]);
    project.set("PTXBUILD_HOME", home);

    // Another package's header in that folder is still the system's.
    let header = "__device__ inline const char* file(int* n) { *n = 1; return __FILE__; }\n";
    fs::write(usr.join("include/other.h"), header).unwrap();
    let source =
        "#include <other.h>\n__global__ void k(const char** s, int* n) { *s = file(n); }\n";
    project.write("gpu/other.cu", source).run("rebuild").ok();
    assert!(project.read("ptx/other.ptx").contains("\"system/other.h\""));

    let real = usr.join("lib/nvidia-cuda-toolkit/bin/nvcc");
    fs::write(usr.join("bin/nvcc"), format!("#!/bin/sh\nexec {real:?} -DMORE \"$@\"\n")).unwrap();
    assert_eq!(toolkits(&project), ["12.8.93 8.7 true false", "12.8.93 8.7 true true"]);
}

#[test]
fn debians_toolkit_says_which_host_compilers_it_supports() {
    let mut project = Project::with_kernels(&["a"]);
    spread_over_usr(&mut project);
    let newest = project.script("new/g++", "echo '#define __GNUC__ 99'");
    project.append("toolchains.toml", &format!("host-compiler = {newest:?}\n"));
    project.run("rebuild").exits(2).says("supports up to gcc 14");
}
