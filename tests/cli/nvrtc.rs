//! NVRTC as the compiler: real libraries, and mostly nothing at all on `PATH`.

mod adopting;
mod faults;
mod like_nvcc;

use std::env::join_paths;
use std::fs;
use std::time::Duration;

use crate::support::{CUDA_12_8, KERNELS, Project, TOOLCHAINS, kernel, tools};

const NVRTC: &str = "compiler = \"nvrtc\"\n";

/// A project in `folder` that asks for NVRTC 12.8, on a machine that has nothing else.
fn project_in(folder: &str) -> Project {
    let mut project = Project::empty(folder);
    project.set("PATH", "").set("PTXBUILD_CUDA_PATHS", tools::nvrtc(CUDA_12_8));
    project.write("kernels.toml", KERNELS).write("toolchains.toml", [TOOLCHAINS, NVRTC].concat());
    project
}

fn project() -> Project {
    project_in("project")
}

/// Puts both compilers of this build in reach, and a host compiler.
fn offer_both(project: &mut Project, build: &str) {
    let both = join_paths([tools::toolkit(build), tools::nvrtc(build)]).unwrap();
    project.set("PATH", tools::plain_path()).set("PTXBUILD_CUDA_PATHS", both);
}

#[test]
fn every_kind_of_output_is_made_with_no_host_compiler() {
    let project = project();
    let keys = r#"resources = "sm_86"
        launcher = ["absent"]
        binary = [{ output = "bin", arch = ["sm_80", "sm_90"] }, { output = "bin/{name}.cubin", arch = "sm_86" }]
        bindings = [{ language = "json", path = "kernels.json" }]"#;
    project.write("gpu/a.cu", kernel("a", "1")).configure(keys);
    project.json("rebuild").ok().finds(&[]).kernels(&["a compiled"]).says("using NVRTC 12.8.93");
    assert!(project.read("kernels.lock").contains("\nnvrtc = \"12.8.93\"\n"));
    assert!(project.read("kernels.json").contains("float*"));
    project.json("check").ok().finds(&[]).says("registers");
    project.without_writing("verify").ok().finds(&[]);
    project.run("audit bin/a.fatbin --gpu sm_90").ok();
    project.run("doctor").ok().says("with NVRTC").says("NVRTC needs none");

    project.replace("gpu/a.cu", "float* out", "int* out");
    project.without_writing("rebuild").exits(1).says("`float*`, and is `int*`");
    project.replace("gpu/a.cu", "int* out", "float* out");
    project.replace("gpu/a.cu", "out[n]", "asm(\"cp.async.wait_all;\"); out[n]");
    project.without_writing("rebuild").exits(1).says("ptx/a.ptx does not assemble");
}

#[test]
fn a_worker_forgets_what_it_compiled_before() {
    let project = project();
    let flags = ["--use_fast_math", "-lineinfo", "-DN=2", "-rdc=true", "-fmad=false", "-w"];
    let source = "#ifndef N\n#define N 1\n#endif\nstatic __device__ int count;\n".to_owned()
        + &kernel("a", "sinf(n) * n + N / 3.0f + count++");
    project.configure("types = true");
    for (index, flag) in flags.iter().enumerate() {
        let table = format!("[[override]]\nkernels = ['k{index}']\nflags = ['{flag}']\n");
        project.write(&format!("gpu/k{index}.cu"), &source).append("kernels.toml", &table);
    }
    project.run("rebuild -j1").ok();
    for index in 0..flags.len() {
        project.without_writing(&format!("rebuild --force k{index}")).ok().says("compiled");
    }
}

#[test]
fn a_build_takes_it_from_a_range() {
    let project = project();
    project.write("gpu/a.cu", kernel("a", "1")).replace("kernels.toml", "\"ptx\"", "\"{out}\"");
    project.replace("toolchains.toml", "12.8", ">=12.0");
    project.json("build --out-dir ../out").ok().finds(&[]).kernels(&["a compiled"]);
    project.json("build --out-dir ../out").ok().kernels(&["a fresh"]);
}

#[test]
fn neither_compiler_stands_in_for_the_other() {
    let mut project = Project::built(&["a"]);
    project.append("toolchains.toml", NVRTC);
    project.run("check").exits(1).says("`compiler` changed from nvcc to nvrtc");
    let refusal = project.without_writing("rebuild").exits(2).says("no usable NVRTC matches");
    refusal.says("toolchain install 12.8 --compiler nvrtc");

    offer_both(&mut project, CUDA_12_8);
    project.json("rebuild").ok().kernels(&["a compiled"]);
    project
        .set("PTXBUILD_CUDA_PATHS", tools::nvrtc(CUDA_12_8))
        .write("toolchains.toml", TOOLCHAINS);
    project.without_writing("rebuild").exits(2).says("there is no nvcc here");
}

#[test]
fn the_record_names_what_was_read_and_where_it_looked() {
    let project = project();
    let start = "#include <stdint.h>\n#include \"value.h\"\n#if __has_include(<more.h>)\n#endif\n";
    project
        .write("gpu/a.cu", start.to_owned() + &kernel("a", "VALUE"))
        .write("__nv_second/value.h", "#define NAME(a) #a\n#include NAME(deep/one.h)\n")
        .write("__nv_second/deep/one.h", "#define VALUE 1\n")
        .write("first/other.h", "")
        .configure("include = ['first', '__nv_second']");
    project.json("rebuild").ok().finds(&[]);
    for new in ["gpu/value.h", "first/value.h", "first/more.h", "first/stdint.h"] {
        project.write(new, "").run("check").exits(1).says(&format!("{new} is new"));
        project.remove(new);
    }
    project.write("first/other.h", "// An edit.").run("check").ok();
    project.write("__nv_second/deep/one.h", "#define VALUE 2\n");
    project.run("check").exits(1).says("__nv_second/deep/one.h changed");
    project.json("rebuild").ok().kernels(&["a compiled"]);
}

#[test]
fn the_bytes_follow_neither_the_folder_nor_the_clock_nor_the_environment() {
    // No external definition, the clock, and the path of a header that lies outside the project.
    let source = "#include <where.h>
        namespace { template <int N> __global__ void hidden(const char** s) { s[0] = __DATE__ __TIME__ STAMP; } }
        template <int N> __global__ void k(const void** s) { s[0] = (void*)hidden<N>, s[1] = where(), s[2] = __FILE__; }
        template __global__ void k<1>(const void**);\n";
    let build = |folder: &str, zone: &str| {
        let mut project = project_in(folder);
        let sdk = project.sandbox.join(format!("{zone} sdk"));
        project.set("TZ", zone).set("SDK", &sdk).set("NVCC_APPEND_FLAGS", format!("-D{zone}"));
        fs::create_dir_all(&sdk).unwrap();
        let header = "inline __device__ const char* where() { return __FILE__; }\n";
        fs::write(sdk.join("where.h"), header).unwrap();
        let keys = "include = ['${SDK}']\nflags = ['-lineinfo', '-DSTAMP=__TIME__']\ntypes = true
            override = [{ kernels = ['b'], flags = ['-rdc=true'] }]";
        project.write("gpu/a.cu", source).write("gpu/b.cu", source).configure(keys);
        project.json("rebuild").ok().finds(&[]);
        assert!(!project.read("ptx/b.ptx").contains("anchor()"));
        ["ptx/a.ptx", "ptx/b.ptx", "kernels.lock"].map(|path| project.read(path))
    };
    let first = build("project", "UTC");
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(first, build("Zoë's, other (x64)", "Japan"));

    let mut project = project();
    let sdk = project.sandbox.join("sdk");
    project.set("SDK", sdk).configure("include = ['${SDK}']");
    project.write("gpu/a.cu", "#include \"when.h\"\n".to_owned() + &kernel("a", "WHEN[7]"));
    project.write("../sdk/when.h", "#define WHEN __DATE__\n");
    project.json("rebuild").ok().finds(&["not-reproducible ptx/a.ptx"]).says("when.h");
    project.write("gpu/when.h", "#define WHEN __DATE__\n").json("rebuild").ok().finds(&[]);
    let first_digit_of_1970 = u32::to_string(&f32::from(b'1').to_bits());
    assert!(project.read("ptx/a.ptx").contains(&first_digit_of_1970));
}

#[test]
fn headers_as_visual_studio_saves_them_give_the_same_ptx() {
    const START: &str = r#"#include "own.h"
        #include "empty/../own.h"
        #define NAME(a) #a
        #define IN(a) NAME(a/late.h)
        #include IN(deep)
        "#;
    const OWN: &str = r#"#pragma once
        #include "../../far.h"
        __device__ int near(int n) { return n * n; }
        "#;
    let build = |save: fn(&str) -> Vec<u8>| {
        let project = project();
        let source = START.to_owned() + &kernel("a", "near(n) + far(n) + LATE + __FILE__[n]");
        project
            .write("gpu/a.cu", save(&source))
            .write("gpu/empty/.keep", "")
            .write("gpu/own.h", save(OWN))
            .write("../far.h", save("__device__ int far(int n) { return n + __FILE__[n]; }\n"))
            .write("include/deep/late.h", save("#define LATE 3\n"))
            .configure("include = ['include']\nflags = ['-lineinfo']\ntypes = true");
        project.json("rebuild").ok().finds(&[]);
        project.write("include/deep/late.h", "").run("check").exits(1).says("late.h changed");
        project.read("ptx/a.ptx")
    };
    let plain = build(|text| text.into());
    assert_eq!(plain, build(|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into()));
    assert_eq!(
        plain,
        build(|text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect())
    );
}

#[test]
fn a_source_as_people_save_it_gives_the_same_ptx_or_names_the_cause() {
    let (project, source) = (project(), format!("// Größe\n{}", kernel("a", "1")));
    project.write("gpu/a.cu", &source).run("rebuild").ok();
    let utf16 = "\u{FEFF}".encode_utf16().chain(source.encode_utf16()).flat_map(u16::to_le_bytes);
    for saved in [
        format!("\u{FEFF}{}", source.replace('\n', "\r\n")).into_bytes(),
        [b"// Gr\xF6\xDFe\n", kernel("a", "1").trim_end().as_bytes()].concat(),
        utf16.collect(),
    ] {
        project.write("gpu/a.cu", saved).run("rebuild --force").ok().says("0 PTX files written");
    }
    project.write("gpu/a.cu", format!("{source}\0{}", kernel("b", "1")));
    project.without_writing("rebuild").exits(1).says("NUL");
}

#[test]
fn what_only_nvcc_takes_is_named_with_its_fix() {
    let project = project();
    for (start, fix) in [
        ("#include <type_traits>", "libcu++'s <cuda/std/type_traits>"),
        ("#include <vector>", "`compiler` is nvcc"),
        ("#include <curand_kernel.h>", "libraries = ["),
        ("__host__ void launch() {}", "#ifndef __CUDACC_RTC__"),
        ("#include \"absent.h\"", "fix the source"),
    ] {
        project.write("gpu/a.cu", format!("{start}\n{}", kernel("a", "1")));
        project
            .without_writing("rebuild")
            .exits(1)
            .says("gpu/a.cu(1)")
            .says(fix)
            .never_says("prelude");
    }
    project.write("gpu/a.cu", kernel("a", "1"));
    for flag in ["-Xcicc -O1", "-Xcompiler -DA", "--restrict", "--no-such-thing"] {
        project.write("kernels.toml", KERNELS).configure(&format!("flags = ['{flag}']"));
        project.without_writing("rebuild").exits(1).says(&format!("cannot obey `{flag}`"));
    }
    project.replace("toolchains.toml", "nvrtc", "nvrt").run("check").exits(2).says("mean `nvrtc`");
}

#[test]
fn doctor_finds_it_among_wheels_or_names_the_one_that_is_missing() {
    let wheels = ["nvrtc-cu12==12.8.93", "runtime-cu12==12.8.90", "nvcc-cu12==12.8.93"];
    let wheels = wheels.map(|name| format!("nvidia-cuda-{name}"));
    let all = tools::pip_folder("wheels-nvrtc-12.8", &wheels.each_ref().map(String::as_str));
    let mut project = project();
    let environment = project.sandbox.join("env");
    project.set("PTXBUILD_CUDA_PATHS", "").set("VIRTUAL_ENV", environment);
    let install = |name: &str| {
        let to = format!("../env/lib/python3.12/site-packages/nvidia/{name}");
        fs::create_dir_all(project.path(&to).parent().unwrap()).unwrap();
        project.link(&to, all.join("nvidia").join(name).to_str().unwrap());
    };
    project.write("gpu/a.cu", kernel("a", "1"));
    install("cuda_nvrtc");
    let wanted =
        r#"pip install "nvidia-cuda-nvcc-cu12==12.8.*" "nvidia-cuda-runtime-cu12==12.8.*""#;
    project.run("doctor").exits(1).says(wanted);
    install("cuda_runtime");
    project.run("doctor").exits(1).says("lacks ptxas").never_says("runtime-cu12");
    install("cuda_nvcc");
    assert_eq!(
        project.json("doctor").ok().rows("nvrtc", &["version", "selected"]),
        ["12.8.93 true"]
    );
    project.run("rebuild").ok();

    project.write("gpu/b.cu", "#include <cuda/std/limits>\n");
    project.run("rebuild").exits(1).says("nvidia-cuda-cccl-cu12==12.8.*");
    project
        .remove("gpu/b.cu")
        .append("kernels.toml", "[[binary]]\noutput = 'bin'\narch = 'sm_80'\n");
    for command in ["rebuild", "doctor"] {
        project.run(command).exits(1).says("have no fatbinary").says("--compiler nvrtc");
    }
}

#[test]
fn an_install_fetches_no_other_compiler() {
    let folder = tools::nvrtc(CUDA_12_8);
    assert!(folder.join("bin/ptxas").is_file() && !folder.join("nvvm").exists());
    let mut project = project();
    project.set("PTXBUILD_HOME", folder.ancestors().nth(2).unwrap());
    project.run("toolchain install --offline").ok().says("NVRTC 12.8.93 was already installed");
    project.run("toolchain install 12.8 --compiler nvcc --offline").exits(2);
}

#[test]
fn an_interface_that_nvrtc_changes_is_put_down_to_it() {
    let mut project = Project::with_kernels(&["a"]);
    offer_both(&mut project, CUDA_12_8);
    let host = "template <class T> __global__ void fill(T* x) { *x = 1; }\nint calls;\n\
                #ifndef __CUDACC_RTC__\nvoid launch(int* x) { fill<<<1, 1>>>(x); }\n#endif\n";
    project.append("gpu/a.cu", host).run("rebuild").ok();
    project
        .run("upgrade --compiler nvrtc")
        .exits(1)
        .says("instantiate it")
        .says("host's variables");
}
