//! One tree on Windows and on Linux: the same bytes, or the cause of the difference.

use std::fs;
use std::path::Path;

use crate::machine::{self, BUILD, FITS, Windows, place, place_toolkit};
use crate::support::{Project, kernel};

/// One project, which `linux` and `windows` both work on.
pub fn shared(folder: &str) -> Windows {
    let mut project = machine::project(folder, &[]);
    project.offer(&[BUILD]);
    Windows::of(project)
}

pub fn linux(windows: &Windows) -> &Project {
    windows
}

/// Asserts that Windows rebuilds Linux's tree with no diff, that it makes the same outputs and
/// records from nothing, and that each system's `check` accepts the other's.
#[track_caller]
pub fn assert_same_on_both(windows: &Windows) {
    linux(windows).json("rebuild").ok().finds(&[]);
    windows.json("check").ok().finds(&[]);
    let from_linux = windows.files();
    windows.json("rebuild --force").ok().finds(&[]);
    // The outputs first: they say more than the lock's hashes of them.
    for (path, bytes) in from_linux.iter().rev() {
        assert_eq!(windows.read(path), String::from_utf8_lossy(bytes), "{path}");
    }

    fs::remove_dir_all(windows.path("ptx")).unwrap();
    windows.remove("kernels.lock");
    windows.json("rebuild").ok().finds(&[]);
    linux(windows).json("check").ok().finds(&[]);
    for (path, bytes) in from_linux.iter().rev() {
        let expected =
            String::from_utf8_lossy(bytes).replace("host = \"linux\"", "host = \"windows\"");
        assert_eq!(windows.read(path), expected, "{path}");
    }
    assert_eq!(windows.files().len(), from_linux.len());
}

#[test]
fn plain_fp16_and_mma_kernels_give_the_same_ptx_and_lock() {
    let windows = shared("My Projects (x64)/app");
    windows
        .write("gpu/saxpy.cu", include_str!("../../native/kernels/saxpy.cu"))
        .write("gpu/gemm_mma.cu", include_str!("../../native/kernels/gemm_mma.cu"))
        .write("gpu/Include/Scale.cuh", "#include \"../../../Common/Two.h\"\n#define SCALE TWO\n")
        .write("../Common/Two.h", "#define TWO 2.0f\n")
        .write(
            "gpu/Half.cu",
            "#include <cuda_fp16.h>\n#include <Scale.cuh>\n\
             __global__ void twice(__half* x) { *x = __hmul(*x, __float2half(SCALE)); }\n",
        )
        .configure("include = [\"gpu/Include\"]")
        .append("kernels.toml", "[[override]]\nkernels = [\"*_mma\"]\narch = \"sm_86\"\n");
    assert_same_on_both(&windows);
    let lock = windows.read("kernels.lock");
    assert!(lock.contains("gpu/Include/Scale.cuh") && lock.contains("../Common/Two.h"), "{lock}");
    assert!(windows.read("ptx/gemm_mma.ptx").contains("mma.sync"));
}

#[test]
fn the_sample_kernels_give_the_same_ptx_and_lock() {
    let windows = shared("project");
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    for part in ["native/kernels", "native/include", "kernels.toml"] {
        place(&repository.join(part), &windows.path(part));
    }
    windows.replace("kernels.toml", "native/ptx", "ptx").replace(
        "kernels.toml",
        "\"8.7\"",
        "\"9.0\"",
    );
    assert_same_on_both(&windows);
}

#[test]
fn a_fat_binary_and_a_cubin_have_the_same_bytes() {
    let windows = shared("project");
    let binaries = "[[binary]]\noutput = \"bin/{name}.fatbin\"\narch = [\"sm_80\", \"sm_90\"]\n\
                    [[binary]]\noutput = \"bin/{name}.cubin\"\narch = \"sm_86\"\n";
    windows
        .write("gpu/saxpy.cu", include_str!("../../native/kernels/saxpy.cu"))
        .configure("flags = [\"-Xptxas=-O2\", \"-fmad=false\", \"-maxrregcount=32\"]")
        .append("kernels.toml", binaries);
    let names = ["bin/saxpy.cubin", "bin/saxpy.fatbin"];
    let bytes = || names.map(|name| fs::read(windows.path(name)).unwrap());
    linux(&windows).json("rebuild").ok().finds(&[]);
    windows.json("check").ok().finds(&[]);
    let from_linux = bytes();

    fs::remove_dir_all(windows.path("bin")).unwrap();
    let run = windows.json("rebuild").ok().finds(&[]);
    assert_eq!(run.rows("binaries", &["status"]), ["compiled", "compiled"]);
    for ((name, ours), theirs) in names.into_iter().zip(bytes()).zip(from_linux) {
        let first = ours.iter().zip(&theirs).position(|(a, b)| a != b);
        assert_eq!((first, ours.len()), (None, theirs.len()), "{name}");
    }
    linux(&windows).json("check").ok().finds(&[]);
}

#[test]
fn a_linked_module_has_the_same_bytes_or_says_why_not() {
    let windows = shared("project");
    let link = "[[binary]]\noutput = 'all.fatbin'\narch = ['sm_80', 'sm_90']\nlink = true\n";
    windows
        .write("gpu/b.cu", "__device__ float twice(float x) { return 2 * x; }")
        .append("kernels.toml", link);
    windows.write(
        "gpu/a.cu",
        "__device__ float twice(float);\n__global__ void a(float* x) { *x = twice(*x); }",
    );
    windows.json("rebuild").ok().finds(&[]);
    linux(&windows).json("verify").ok().finds(&[]);

    windows.append("gpu/a.cu", "__global__ void parent(float* x) { a<<<1, 1>>>(x); }");
    windows.json("rebuild --accept-changes").ok().finds(&["host-difference all.fatbin"]);
    linux(&windows).json("check").ok().finds(&[]);
}

#[test]
fn spaces_parentheses_and_accents_in_any_folder_change_nothing() {
    // The rig's code page has é and ë, but no Cyrillic.
    let mut project = machine::project("Проекты & R,D/Zoë's (x64)", &[]);
    project.offer(&[BUILD]);
    let mut windows = Windows::bare(project);
    windows.install("BuildTools", "Outils d'été (x86)", &[FITS]);
    windows.log_in_as("Зоя");
    place_toolkit("", &windows.sandbox.join("Куда é (13)"));
    let toolkit = windows.dos("Куда é (13)");
    windows.set("CUDA_PATH", &toolkit);
    windows
        .write(
            "gpu/café (1).cu",
            format!(
                "#include <Été.h>\n#include <b.h>\n{}",
                kernel("k", "a(n) + __shfl_sync(1, B, 0)")
            ),
        )
        .write("en-têtes, (a)/Été.h", "__device__ int a(int n) { return n * n; }\n")
        .write("Bob's/b.h", "#define B 2\n")
        .configure("include = [\"en-têtes, (a)\", \"Bob's\"]");
    assert_same_on_both(&windows);

    windows.configure("flags = [\"-lineinfo\"]");
    let file_lines = |windows: &Windows| -> Vec<String> {
        let ptx = windows.read("ptx/café (1).ptx");
        ptx.lines().filter(|line| line.contains(".file")).map(str::to_owned).collect()
    };
    linux(&windows).run("rebuild").ok();
    let from_linux = file_lines(&windows);
    // nvcc cannot take an apostrophe in its scratch folder.
    windows.log_in_as("O'Brien").json("rebuild --force").ok().finds(&[]);
    assert_eq!(file_lines(&windows), from_linux);
    assert!(from_linux.concat().contains("\"cuda/sm_30_intrinsics.hpp\""), "{from_linux:?}");
}

#[test]
fn size_t_in_a_name_is_refused_on_the_other_system_with_its_cause_and_fix() {
    let windows = shared("project");
    let body = "{ size_t i = threadIdx.x; if (i < n) out[i] = 1; } // not for long\n";
    windows.write("gpu/fill.cu", format!("__global__ void fill(float* out, size_t n) {body}"));
    let refused = |run: crate::support::Run, cause: &str| {
        let run = run.exits(1).finds(&["entry-added ptx/fill.ptx", "entry-removed ptx/fill.ptx"]);
        run.says(cause).says("`size_t`").says(r#"`extern \"C\"`, or write `unsigned long long`"#);
    };
    linux(&windows).run("rebuild").ok();
    let from_linux = windows.files();
    windows.json("rebuild").ok().kernels(&["fill fresh"]);
    refused(windows.json("rebuild --force"), "it was built on Linux");
    assert!(windows.files() == from_linux);

    windows.run("rebuild --accept-changes --force").ok();
    assert!(windows.read("kernels.lock").contains("host = \"windows\""));
    refused(linux(&windows).json("rebuild --force"), "it was built on Windows");
    refused(windows.remove("kernels.lock").json("rebuild"), "seems to have been built on Windows");

    windows.remove("ptx/fill.ptx");
    windows.write(
        "gpu/fill.cu",
        format!("extern \"C\" __global__ void fill(float* out, size_t n) {body}"),
    );
    windows.append(
        "gpu/fill.cu",
        &format!("__global__ void wide(float* out, unsigned long long n) {body}"),
    );
    assert_same_on_both(&windows);
}

#[test]
fn verify_names_the_other_system_for_exactly_the_outputs_that_differ() {
    let windows = shared("project");
    let kernel = "extern \"C\" __global__ void k(int* out";
    windows
        .write(
            "gpu/anonymous.cu",
            "namespace { __global__ void k() {} }\nvoid* keep() { return (void*)k; }\n",
        )
        .write("gpu/body.cu", format!("#include \"util.h\"\n{kernel}) {{ *out = width(); }}\n"))
        .write(
            "gpu/lines.cu",
            format!("#include <cuda_fp16.h>\n{kernel}, __half* x) {{ *x = __hneg(*x); }}\n"),
        )
        .append("kernels.toml", "[[override]]\nkernels = [\"lines\"]\nflags = [\"-lineinfo\"]\n")
        .write("gpu/parameter.cu", format!("{kernel}, long n) {{ out[n] = 1; }}\n"))
        .write("gpu/unused.cu", format!("#include \"util.h\"\n{kernel}) {{ *out = 1; }}\n"))
        .write("gpu/util.h", "__device__ inline int width() { return sizeof(long); }\n");
    let names = ["anonymous", "body", "lines", "parameter", "unused"];
    let outputs = || names.map(|name| windows.read(&format!("ptx/{name}.ptx")));
    linux(&windows).run("rebuild").ok();
    let from_linux = outputs();

    let run =
        windows.json("rebuild --force").exits(1).finds(&["signature-changed ptx/parameter.ptx"]);
    run.says("built on Linux: `long` has 8 bytes on Linux and 4 on Windows");
    windows.run("rebuild --force --accept-changes").ok();
    let lock = windows.read("kernels.lock");
    let kept = lock.split("[[output]]").skip(1).map(|record| record.contains("host = \"linux\""));
    assert_eq!(kept.collect::<Vec<_>>(), [false, false, false, false, true], "{lock}");
    let differ: Vec<_> = outputs().iter().zip(&from_linux).map(|(a, b)| a != b).collect();
    assert_eq!(differ, [true, true, true, true, false]);

    for (name, cause) in names.into_iter().zip([
        "a kernel in an anonymous namespace",
        "nothing else has changed",
        "line information has columns",
        "`long` has 8 bytes",
    ]) {
        let verify = linux(&windows).run(&format!("verify {name}")).exits(1);
        verify.says(&format!("it was built on Windows: {cause}"));
    }
    windows.run("verify unused").ok();
    windows.replace("ptx/unused.ptx", "ret;", "trap;");
    windows.run("verify unused").exits(1).never_says("built on");
    windows.append("gpu/util.h", "// edited\n");
    linux(&windows).run("verify body").exits(1).never_says("built on");
}

#[test]
fn an_include_that_linux_would_not_find_is_warned_of_and_locked_as_on_disk() {
    let windows = shared("project");
    let includes = "#include \"UTIL.h\"\n#include \"sub\\Deep.h\"\n#include <Vector_Types.h>\n\
                    #if 0\n#include \"SKIPPED.h\"\n#endif\n";
    windows.write("gpu/add.cu", includes.to_owned() + &kernel("add", "1"));
    for header in ["gpu/Util.h", "gpu/sub/Deep.h", "gpu/skipped.h"] {
        windows.write(header, "// empty\n");
    }
    windows
        .json("rebuild")
        .ok()
        .finds(&["include-case ptx/add.ptx"])
        .says("gpu/add.cu includes `UTIL.h`, which is gpu/Util.h on disk")
        .says("which is gpu/sub/Deep.h on disk")
        .says("which is vector_types.h on disk")
        .never_says("SKIPPED");
    linux(&windows).json("check").ok();
    linux(&windows).json("rebuild --force").exits(1).finds(&["compile-failed ptx/add.ptx"]);

    windows.append("gpu/Util.h", "// edited\n");
    windows.run("check").exits(1).says("gpu/Util.h changed");
}

#[test]
fn a_header_that_only_an_absolute_path_reaches_is_foreign() {
    let windows = Windows::with_kernels(&[]);
    windows.write("../sdk/named.h", "#include \"nested.h\"\n").write("../sdk/nested.h", "\n");
    let include = format!("#include \"{}\"\n", windows.dos("sdk/named.h"));
    windows.write("gpu/add.cu", include + &kernel("add", "1"));
    windows.json("rebuild").ok().finds(&["foreign-header ptx/add.ptx"]).says("nested.h");
    assert!(!windows.read("kernels.lock").contains("sdk"));
}

#[test]
fn what_git_and_powershell_do_to_files_is_judged_as_on_linux() {
    let windows = shared("project");
    windows.write("gpu/add.cu", kernel("add", "1"));
    linux(&windows).run("rebuild").ok();
    let utf16 = |text: String| -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for path in windows.files().keys() {
        windows.write(path, windows.read(path).replace('\n', "\r\n"));
    }
    windows.write("kernels.toml", utf16(windows.read("kernels.toml")));
    windows.write("toolchains.toml", format!("\u{FEFF}{}", windows.read("toolchains.toml")));
    windows.json("rebuild").ok().finds(&[]).kernels(&["add fresh"]);

    let ptx = windows.read("ptx/add.ptx");
    for saved in [format!("\u{FEFF}{ptx}").into_bytes(), utf16(ptx)] {
        windows.write("ptx/add.ptx", saved);
        windows.json("check").exits(1).says("unloadable-bytes");
    }
}

#[test]
fn types_are_recorded_alike() {
    let windows = shared("typed");
    let source = "enum class Label : unsigned char { none };
        template <int N> struct alignas(16) Row { float items[N]; Label label; };
        extern \"C\" { __constant__ const int table[2] = {1, 2}; }
        extern \"C\" __global__ void k(Row<3>* row) { row->items[0] = table[threadIdx.x]; }\n";
    windows.write("gpu/a.cu", source).configure("types = true");
    assert_same_on_both(&windows);
    assert!(windows.read("kernels.lock").contains("{ align = 16, spelling = \"Row<3>\" }"));
}
