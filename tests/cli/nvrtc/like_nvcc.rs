//! With CUDA 13.1 both compilers give the same PTX, so whatever differs is ptxbuild's own doing.

use std::fmt::Write;
use std::fs;

use super::offer_both;
use crate::support::{CUDA_13_1, Project};

fn project() -> Project {
    let mut project = Project::with_kernels(&[]).without_std();
    offer_both(&mut project, CUDA_13_1);
    project.replace("kernels.toml", "8.7", "9.1").replace("toolchains.toml", "12.8", "13.1");
    project
}

/// Builds with each compiler, and compares every output.
#[track_caller]
fn assert_same_outputs(project: &Project) {
    project.run("rebuild").ok();
    let of_nvcc = project.files();
    project.run("upgrade --compiler nvrtc").ok().never_says("incompatible redefinition");
    for (path, bytes) in project.files().into_iter().filter(|(path, _)| path.contains('/')) {
        let [ours, theirs] = [&bytes, &of_nvcc[&path]].map(|it| String::from_utf8_lossy(it));
        let changes = similar::TextDiff::from_lines(&theirs, &ours);
        assert!(bytes == of_nvcc[&path], "{path}: {}", changes.unified_diff());
    }
}

#[test]
fn each_flag_does_what_it_does_for_nvcc() {
    let source = r#"
        extern "C" __global__ void k(float* x, const float* y, const char** s) {
            x[0] = x[1] * y[2] + sqrtf(x[3]) / y[4] + sinf(y[5]), x[6] = y[2];
        #ifdef TEXT
            *s = TEXT, x[7] = fmaxf(PAIR) + A + B;
        #endif
        #if defined(__CUDACC_EXTENDED_LAMBDA__) && defined(__CUDACC_RELAXED_CONSTEXPR__)
            x[8] = [] __device__ { return PRE + SYSTEM; }();
        #endif
        }"#;
    let project = project();
    let mut tables = "[[binary]]\noutput = 'bin'\narch = 'sm_86'\n".to_owned();
    for (name, flags) in [
        ("fast", "'--use_fast_math -O3 -Xcompiler -fPIC,-Wall -t 2'"),
        ("exact", "'--fmad=false -ftz=true -prec-div false --prec-sqrt=false -w'"),
        (
            "small",
            "'-maxrregcount=24 -Xptxas -O2,-dlcm=cg --compress-mode=size -Werror all-warnings'",
        ),
        ("macros", r#"'-DTEXT=\"a b\"', '-DPAIR=1.0f\,x[1]', '-D A,B=2,C', '-UC'"#),
        ("more", "'--extended-lambda --expt-relaxed-constexpr -isystem system -include pre.h'"),
    ] {
        project.write(&format!("gpu/{name}.cu"), source);
        writeln!(tables, "[[override]]\nkernels = ['{name}']\nflags = [{flags}]").unwrap();
    }
    project
        .write("pre.h", "#include <system.h>\n#define PRE 3\n")
        .write("system/system.h", "#define SYSTEM 4\n");
    assert_same_outputs(project.append("kernels.toml", &tables));
}

#[test]
fn each_supplied_macro_and_type_is_nvccs() {
    let (project, mut body, mut includes) = (project(), String::new(), String::new());
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/toolchain/nvrtc/include");
    for name in ["assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib"] {
        writeln!(includes, "#include <{name}.h>\n#include <c{name}>").unwrap();
        let text = fs::read_to_string(format!("{folder}/{name}.h")).unwrap();
        let defined =
            text.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
        for name in defined.filter(|name| name.starts_with(char::is_uppercase)) {
            writeln!(body, "keep(out, {});", name.replace("(value)", "(1)")).unwrap();
        }
        let integers = text.split("\n__PTXBUILD_INTEGER(").skip(1);
        for name in integers.filter_map(|rest| rest.split(',').next()) {
            writeln!(body, "keep(out, std::{name}(1)), keep(out, std::u{name}(1));").unwrap();
        }
    }
    assert!(body.lines().count() > 120, "{body}");
    let types = "bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long, unsigned long, \
        long long, unsigned long long, float, double";
    // Each overload stores its own number, and then the value.
    let overload = |(number, ty)| {
        format!(
            "__device__ inline void keep(char*& out, {ty} value) {{ *out = {number}, *({ty}*)(out + 8) = value, out += 16; }}\n"
        )
    };
    let keep = "template <class T> __device__ void keep(char*&, T) = delete;\n".to_owned()
        + &String::from_iter(types.split(", ").enumerate().map(overload));
    let implicit =
        "keep(out, INT_MAX), keep(out, M_PI), keep(out, uint(1)), keep(out, int64_t(1));";
    let functions =
        "struct S { char a; double b; }; keep(out, offsetof(S, b)), keep(out, std::size_t(1)),
        keep(out, std::sqrt(x)), keep(out, std::fabs(1.0 * x)), keep(out, std::isnan(x));";
    let kernel =
        |body: &str| format!("{keep}\n__global__ void k(char* out, float x) {{ {body} }}\n");
    project.write("gpu/all.cu", includes + &kernel(&(body + functions)));
    assert_same_outputs(project.write("gpu/implicit.cu", kernel(implicit)));
}

#[test]
fn mixed_arithmetic_asserts_the_byte_order_and_constants_come_out_as_with_nvcc() {
    let project = project();
    let kernel = |start: &str, body: &str| {
        format!(
            "{start}\nextern \"C\" __global__ void k(double* out, float x, int n) {{ {body} }}\n"
        )
    };
    let mut sizes = String::new();
    for call in [
        "pow(x, 2.0)",
        "pow(2, n)",
        "pow(x, x)",
        "fmax(x, n)",
        "copysign(x, 1.0)",
        "hypot(n, x)",
        "sqrt(n)",
        "fma(x, x, n)",
    ] {
        write!(sizes, "*out++ = sizeof({call}), *out++ = sizeof(std::{call});").unwrap();
    }
    let constants = "constexpr int WIDTH = 4; static const float ROW[2] = {1, 2};
        template <int N> struct Traits { static constexpr int size = N; };
        __device__ __align__(8) int unused = 3; __device__ void f(const int unused) {} __device__ const int version = 7; namespace ns { __device__ float TILE; }";
    for (name, start, body) in [
        ("mixed", "", &*sizes),
        (
            "power",
            "",
            "out[0] = sizeof(pow(x, n)), out[1] = sizeof(std::pow(x, n)), out[2] = sizeof(pow(x, x));",
        ),
        ("quiet", "#define NDEBUG\n#include <cassert>", "assert(n); *out = x;"),
        ("order", "", "*out = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 1 : __SIZEOF_INT128__;"),
        ("constants", constants, "*out = WIDTH + Traits<3>::size;"),
    ] {
        project.write(&format!("gpu/{name}.cu"), kernel(start, body));
    }
    assert_same_outputs(project.configure("flags = ['--expt-relaxed-constexpr', '-w']"));

    project.write("gpu/groups.cu", kernel("#include <cooperative_groups.h>", "*out = x;"));
    project.run("rebuild").ok();
    assert!(project.read("kernels.lock").lines().count() < 200);
}

#[test]
fn cudas_own_libraries_and_plain_constexpr_compile_beside_the_supplied_headers() {
    let source = r#"#include <cfloat>
        #include <climits>
        #include <cstdint>
        #include <cstring>
        #include <cooperative_groups.h>
        #include <cub/cub.cuh>
        #include <cuda.h>
        #include <cuda/std/limits>
        #include <cuda_bf16.h>
        #include <cuda_runtime.h>
        #include <device_launch_parameters.h>
        #include <math_constants.h>
        #include <mma.h>
        constexpr int twice(int n) { return 2 * n; }
        extern "C" __global__ void k(int64_t* x) {
            __shared__ cub::BlockReduce<int64_t, twice(32)>::TempStorage storage;
            *x = cub::BlockReduce<int64_t, 64>(storage).Sum(*x) + INT_MAX - cuda::std::numeric_limits<uint8_t>::max();
        }"#;
    for project in [project(), super::project()] {
        project.write("gpu/a.cu", source).configure("types = true");
        project.json("upgrade --compiler nvrtc").ok().finds(&[]);
    }
}

#[test]
fn types_are_recorded_as_nvcc_gives_them() {
    let more = r#"
        #define answer 42
        enum class Label : unsigned char { none };
        class Closed { struct alignas(32) Inner { Label label; }; Inner* inner; public: int n; };
        namespace { struct alignas(16) Local { float x; }; }
        template <class T, int N> struct alignas(8) Span { const T* items[N]; };
        __constant__ Span<Local, 2> spans[3];
        extern "C" __global__ void k(const Closed* __restrict__ closed, Span<const float*, 1> span, int* out) {
            *out = closed->n + spans[*out].items[0]->x + **span.items[0];
        }"#;
    let project = project();
    // NVRTC takes neither of these.
    let hard =
        include_str!("../bindings/hard.cu").replace("int tail[0];", "").replace("größe, ", "");
    project.write("gpu/hard.cu", hard).write("gpu/more.cu", more).configure("types = true");
    // Only NVRTC describes the large parameter that `ignores` ignores.
    let types = || {
        let is_compilers = |line: &&str| {
            ["seal", "sha256", "nvcc", "nvrtc", "ignores"].iter().any(|it| line.contains(it))
        };
        Vec::from_iter(
            project.read("kernels.lock").lines().filter(|it| !is_compilers(it)).map(str::to_owned),
        )
    };
    project.run("rebuild").ok();
    let of_nvcc = types();
    project.run("upgrade --compiler nvrtc").ok();
    let of_nvrtc = types();
    let lacks = |one: &[String], other: &[String]| {
        Vec::from_iter(one.iter().filter(|it| !other.contains(it)).cloned())
    };
    assert_eq!([lacks(&of_nvcc, &of_nvrtc), lacks(&of_nvrtc, &of_nvcc)], [[""; 0]; 2]);

    project.replace("gpu/more.cu", "unsigned char", "signed char");
    project.without_writing("rebuild").exits(1).says("its underlying type is signed now");

    // Nothing outside its namespace can name this entry.
    let inside =
        "namespace ns { struct P { int x; }; extern \"C\" __global__ void k(P* p) { p->x = 1; } }
        struct alignas(64) Q { int x; }; extern \"C\" __global__ void q(Q* q) { q->x = 1; }";
    project
        .write("gpu/inside.cu", inside)
        .run("rebuild inside")
        .ok()
        .says("P: its alignment is not known");
    assert!(project.read("kernels.lock").contains("align = 64"));
}
