//! Programs that hold their kernels as data, built by real compilers.

use std::fs;
use std::path::{Path, PathBuf};

use crate::audit_lab::{Audit, Lab, gencode, ptx};
use crate::support::tools::{self, CUDA_12_8, CUDA_13_1};

fn module(version: &str, target: &str, kernel: &str) -> String {
    ptx(version, target).replace(" k(", &format!(" {kernel}("))
}

/// The bytes at each offset that the report gives.
fn starts(audit: &Audit, file: &[u8], len: usize) -> Vec<Vec<u8>> {
    let offsets = audit.column("embedded", "offset");
    offsets.split(' ').map(|at| file[at.parse().unwrap()..][..len].to_vec()).collect()
}

const RUST: &str = r#"
const MODULES: [&str; 5] =
    ["before", include_str!("old.ptx"), include_str!("new.ptx"), include_str!("sum.ptx"), "after"];
fn main() {
    let n = std::env::args().count();
    println!("{}", MODULES[n]);
    println!(".version 8.0\n.target sm_120\n.entry made() {{ mov.u32 %r1, {n}; ret; }}");
}
"#;

#[test]
fn a_rust_program_runs_where_one_copy_of_each_module_does() {
    let lab = Lab::without_toolkit();
    let sum = include_str!("../../../native/ptx/sum.ptx");
    lab.write("old.ptx", module("8.0", "sm_80", "scale").trim_end());
    lab.write("new.ptx", module("9.1", "sm_90", "scale").replace('\n', "\r\n"));
    lab.write("sum.ptx", sum).write("main.rs", RUST).write("dist/notes.md", RUST);
    let rustc = Path::new(env!("CARGO")).with_file_name("rustc");
    lab.shell(&format!("'{}' -C strip=debuginfo main.rs -o dist/app", rustc.display()));

    let audit = lab.audit("dist --gpu T4,A100,H100 --driver 580 --list");
    assert_eq!((audit.code, audit.runs()), (1, "no jit jit".into()));
    assert_eq!(starts(&audit, &lab.bytes("dist/app"), 8), [b".version"; 3]);
    assert_eq!(audit.column("images", "data_offset"), audit.column("embedded", "offset"));
    audit.finds("no-image", &["data at byte", "compute_80 (PTX 8.0), compute_90", "scale"]);
    lab.run("audit dist/app --gpu A100").ok().says("dist/app holds 3 modules as data");
    lab.audit("dist/app --gpu H100 --driver 550").finds("no-image", &["R570", "sum"]);
}

const C: &str = "#include \"old.h\"\n#include \"new.h\"\n#include \"fat.h\"\n\
    const char text[] = \".version 8.0\\n.target sm_70\\n.entry other() { ret; }\";\n\
    const char format[] = \".version 8.0\\n.target sm_120\\n.entry k() { mov.u32 %%r1, %d; }\";\n\
    int main() {}\n";

#[test]
fn a_c_program_s_cubins_and_fat_binaries_are_found_whole() {
    let (lab, newer) = (Lab::new(CUDA_12_8), Lab::new(CUDA_13_1));
    lab.nvcc("-cubin -arch=sm_80 shift.cu -o old");
    newer.nvcc("-cubin -arch=sm_90 shift.cu -o new");
    lab.nvcc("-fatbin -arch=sm_75 scale.cu -o fat");
    lab.write("new", newer.bytes("new")).write("main.c", C);
    lab.shell("for x in old new fat; do \"$CUDA\"/bin/bin2c -c -n $x $x > $x.h; done");
    lab.shell("gcc -c main.c && gcc main.o -o app && ar rc libdata.a main.o");
    lab.zip("app.whl", &["main.c", "app"]);

    for file in ["app", "libdata.a", "app.whl"] {
        let audit = lab.audit(&format!("{file} --gpu T4,A100,H100,B200 --list"));
        assert_eq!((audit.code, audit.runs()), (1, "no jit jit no".into()), "{file}");
        assert_eq!(audit.column("verdicts", "oldest_driver"), "null 570 580 null");
        assert_eq!(audit.column("images", "kind"), "cubin cubin cubin ptx ptx");
        let sizes = format!("{} {} ", lab.bytes("old").len(), lab.bytes("new").len());
        assert!(audit.column("images", "bytes").starts_with(&sizes));
        audit.finds("no-image", &["sm_100", "have only sm_80, sm_90", "shift"]);
    }
    assert_eq!(lab.audit("app --gpu A100").code, 0);

    // The empty unit that nvcc links into a program hides nothing.
    lab.nvcc("-arch=sm_80 main.o -o linked");
    assert_eq!(lab.audit("linked --gpu T4,A100").runs(), "no jit");

    // Nor does a device section with kernels, and that section is not found twice.
    lab.nvcc(&format!("-c {} scale.cu -o scale.o", gencode("75")));
    lab.shell("ld -r scale.o main.o -o both.o && ar rc both.a main.o scale.o");
    lab.zip("both.whl", &["scale.o", "app"]);
    for file in ["both.o", "both.a", "both.whl"] {
        let audit = lab.audit(&format!("{file} --gpu T4"));
        assert_eq!((audit.code, audit.runs()), (1, "no".into()));
        assert_eq!(audit.json["embedded"].as_array().unwrap().len(), 4);
        audit.finds("skipped", &["a template of PTX at byte"]);
    }
}

#[test]
fn a_cubin_stands_in_for_ptx_only_if_it_takes_the_same_parameters() {
    let lab = Lab::new(CUDA_12_8);
    let source = |list: &str| {
        format!("struct Big {{ char a[5000]; }};\nextern \"C\" __global__ void k({list}) {{}}\n")
    };
    let cases = [
        ("float* x, char c, int n", "float* x, char c, int n", "native"),
        ("Big big, int n", "Big big, int n", "native"),
        ("", "", "native"),
        ("float* x, int n", "int n, float* x", "no"),
        ("Big big, int n", "Big big", "no"),
    ];
    for (old, new, runs) in cases {
        lab.write("old.cu", source(old)).write("new.cu", source(new));
        lab.nvcc("-cubin -arch=sm_80 old.cu -o old");
        lab.nvcc("-ptx -arch=sm_90 new.cu -o new");
        lab.write("blob", [vec![0], lab.bytes("old"), lab.bytes("new")].concat());
        assert_eq!(lab.audit("blob --gpu A100").runs(), runs, "{old} and {new}");
    }
}

#[test]
fn an_object_that_holds_only_the_host_compiler_s_ir_is_named() {
    let lab = Lab::without_toolkit();
    lab.write("k.ptx", ptx("8.7", "sm_75"))
        .write("clang.o", b"BC\xC0\xDE\0")
        .write("a.c", "int a = 1;");
    lab.shell("gcc -c -flto a.c -o slim.o && gcc -c -flto -ffat-lto-objects a.c -o fat.o");
    for (object, is_named) in [("slim.o", true), ("clang.o", true), ("fat.o", false)] {
        lab.shell(&format!("ar rcS {object}.a k.ptx {object}"));
        let audit = lab.audit(&format!("{object}.a --gpu T4"));
        assert_eq!(audit.column("findings", "code"), if is_named { "skipped" } else { "" });
    }
}

/// The one version that a folder of the .NET SDK holds.
fn only_version(folder: PathBuf) -> String {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path().display().to_string()
}

#[test]
fn a_c_sharp_library_s_resources_and_literals_are_found() {
    let lab = Lab::without_toolkit();
    let dotnet = tools::conda_environment("dotnet", &["dotnet-sdk=10"]).join("lib/dotnet");
    let (bytes, string) = (module("8.0", "sm_80", "bytes"), module("8.0", "sm_86", "string"));
    let class = format!(
        "public static class K {{\n\
         public static System.ReadOnlySpan<byte> Bytes => @\"{bytes}\"u8;\n\
         public static string Text => @\"{string}\";\n\
         public static string Format => @\".version 8.0 .target sm_120 .entry f() {{{{ ret; }}}}\";\n\
         }}\n"
    );
    lab.write("k.ptx", module("8.7", "sm_75", "resource")).write("K.cs", class);
    lab.shell(&format!(
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 '{}/dotnet' '{}/Roslyn/bincore/csc.dll' -nologo \
         -target:library '-reference:{}/System.Private.CoreLib.dll' -resource:k.ptx K.cs",
        dotnet.display(),
        only_version(dotnet.join("sdk")),
        only_version(dotnet.join("shared/Microsoft.NETCore.App")),
    ));

    let audit = lab.audit("K.dll --gpu T4,A100,A10 --list");
    assert_eq!((audit.code, audit.runs()), (1, "no no jit".into()));
    assert_eq!(audit.column("images", "arch"), "sm_86 sm_75 sm_80");
    assert_eq!(starts(&audit, &lab.bytes("K.dll"), 3), [b".\0v", b".ve", b".ve"]);
    audit.finds("no-image", &["sm_75", "kernels: bytes", "kernels: string"]);
    assert_eq!(lab.audit("K.dll --gpu A10 --driver 570").code, 0);
    lab.audit("K.dll --gpu A10 --driver 550").finds("no-image", &["R570", "kernels: resource"]);
}

#[test]
fn any_binary_file_is_searched_and_ptx_in_text_is_named_until_it_is_asked_for() {
    let lab = Lab::without_toolkit();
    let code = ptx("8.7", "sm_75");
    lab.write("dist/manual.md", format!("For example:\n```\n{code}```\n"));
    lab.write("dist/blob", format!("\x01\0{code}")).write("dist/notes.txt", "No code.");
    lab.zip("dist.whl", &["dist/manual.md", "dist/blob", "dist/notes.txt"]);
    for path in ["dist", "dist.whl"] {
        let audit = lab.audit(&format!("{path} --gpu T4"));
        assert_eq!((audit.code, audit.column("verdicts", "data_offset")), (0, "2".into()));
        assert_eq!(audit.column("findings", "code"), "skipped");
        audit.finds("skipped", &["manual.md", "--embedded"]);
    }
    lab.audit("dist/manual.md").finds("no-image", &["holds no device code"]);
    assert_eq!(lab.audit("dist --gpu T4 --embedded").runs(), "jit jit");
}

#[test]
fn programs_that_only_speak_of_ptx_hold_none() {
    let lab = Lab::without_toolkit();
    let ptxas = tools::toolkit(CUDA_12_8).join("bin/ptxas");
    for program in [Path::new(env!("CARGO_BIN_EXE_ptxbuild")), &ptxas, Path::new("/bin/sh")] {
        let audit = lab.audit(&format!("'{}' --embedded", program.display()));
        audit.finds("no-image", &["holds no device code"]);
    }
}
