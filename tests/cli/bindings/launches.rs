//! What is refused before the driver is called, what the bindings leave out, and which file they choose.

use super::compilers::{HOSTS, Host};
use crate::support::{Project, Run, kernel};

const LANGUAGES: &str = r#"bindings = [
    { language = "csharp", path = "csharp/Kernels.g.cs", visibility = "internal", embed = true },
    { language = "rust", path = "rust/src/kernels.rs", embed = true },
    { language = "c", path = "c/kernels.h", embed = true },
]"#;

/// With bounds that CUDA 12.8's C++ cannot spell, and a parameter of no known type.
const BY_HAND: &str = ".version 8.0\n.target sm_90\n.address_size 64\n\
    .entry counted(.param .align 4 .b8 a[12]) .blocksareclusters .reqntid 64 .reqnctapercluster 2 { ret; }\n\
    .entry exact(.param .align 4 .b8 a[12]) .reqntid 8, 4 { ret; }\n\
    .entry grouped(.param .align 4 .b8 a[12]) .explicitcluster .maxclusterrank 4 { ret; }\n";

fn project(keys: &str) -> Project {
    let project = Project::with_kernels(&[]);
    let start = "sources = ['gpu/*.cu']\npolicy.max-ptx-version = '8.7'";
    project.write("kernels.toml", format!("{start}\n{LANGUAGES}\n{keys}\n"));
    project
}

/// Each module's table in the C header: the first and last GPU, the least driver, and the file's name.
fn choices(project: &Project) -> Vec<Vec<String>> {
    let rows = |rest: &str| {
        let lines = rest.lines().skip(1).take_while(|line| *line != "};");
        let cells = |line: &str| line.split(", ").take(4).collect::<Vec<_>>().join(" ");
        lines.map(|line| cells(line).trim().replace(['{', '"'], "")).collect()
    };
    project.read("c/kernels.h").split("_choices[] = {").skip(1).map(rows).collect()
}

#[test]
fn a_launch_outside_the_bounds_names_its_entry_and_never_reaches_the_driver() {
    let frozen = "kernel = [{ name = 'b', output = 'b.ptx', frozen = true, assemble = false, reason = 'by hand' }]";
    let project = project(&format!("output = 'ptx'\narch = 'sm_90'\n{frozen}"));
    project
        .write("gpu/a.cu", include_str!("launches.cu"))
        .write("b.ptx", BY_HAND)
        .write("csharp/Program.cs", include_str!("launches.cs"))
        .write("rust/src/main.rs", include_str!("launches.rs.in"))
        .write("c/main.c", include_str!("launches.c"));
    project.run("rebuild").ok();

    // The entry, blocks, a block's width and height, shared bytes, and a cluster's size.
    let launches = [
        ("unbounded 1 1024 1 0 0", "launched"),
        ("unbounded 1 32 33 0 0", "unbounded takes "),
        ("unbounded 1 65536 65536 0 0", "unbounded takes "),
        ("bounded 1 16 8 0 0", "launched"),
        ("bounded 1 129 1 0 0", "bounded takes "),
        ("bounded 1 16 9 0 0", "bounded takes "),
        ("tiled 1 32 1 128 0", "launched"),
        ("tiled 1 32 1 0 0", "tiled needs dynamic shared memory"),
        ("paired 4 32 1 0 0", "launched"),
        ("paired 3 32 1 0 0", "paired needs a grid that is a multiple of"),
        ("paired 4 32 1 0 4", "paired needs a cluster of"),
        ("exact 1 8 4 0 0", "launched"),
        ("exact 1 1 1 0 0", "launched"),
        ("counted 3 64 1 0 0", "launched"),
        ("bounded 1 4096 0 0 0", "bounded takes "),
        ("exact 1 32 1 0 0", "exact needs a block of"),
        ("grouped 8 32 1 0 4", "launched"),
        ("grouped 8 32 1 0 0", "grouped needs a cluster's size"),
        ("grouped 8 32 1 0 8", "grouped needs a smaller cluster"),
    ];
    for host in HOSTS {
        host.compile(&project).ok();
        let printed = Run::of(host.command(&project).args(launches.map(|it| it.0))).ok().stdout;
        assert_eq!(printed.lines().count(), launches.len(), "{host:?}: {printed}");
        for (line, (launch, start)) in printed.lines().zip(launches) {
            assert!(line.starts_with(start), "{host:?}: {launch}: {line}");
        }
        // In Rust a kernel that was not loaded has no value.
        if !matches!(host, Host::Rust(_)) {
            let run = Run::of(host.command(&project).arg("none 2 1 1 0 0")).ok();
            run.says("was not loaded").never_says("launched");
        }
    }
    assert!(!project.read("csharp/Kernels.g.cs").contains("\npublic "));
}

#[test]
fn outputs_of_one_kernel_stand_in_for_each_other_and_share_one_copy_of_a_fat_binary() {
    let project = project(
        "output = 'ptx/{name}_{cc}.ptx'\narch = ['sm_75', 'sm_86']\n\
         binary = [{ output = 'bin', arch = ['sm_80', 'sm_90'], ptx = false }]",
    );
    let only_new = format!("#if __CUDA_ARCH__ >= 860\n{}#endif\n", kernel("only_new", "1"));
    let csharp = "using System;
return Gpu.ASm86Module.Fatbin.SequenceEqual(Gpu.ASm75Module.Fatbin) ? 0 : 1;";
    let rust = r#"mod kernels;
fn main() { assert_eq!(kernels::a_sm_86::FATBIN, include_bytes!("../../bin/a.fatbin")); }
"#;
    let c = r#"#include "kernels.h"
int main(void) { return gpu_a_sm_86_fatbin[0] != 0x50; }
"#;
    project
        .write(
            "gpu/a.cu",
            "#include <cub/util_device.cuh>\n".to_owned() + &kernel("a", "1") + &only_new,
        )
        .write("csharp/Program.cs", csharp)
        .write("rust/src/main.rs", rust)
        .write("c/main.c", c);
    project.run("rebuild").ok();
    for host in HOSTS {
        host.compile(&project).ok();
        Run::of(&mut host.command(&project)).ok();
    }
    for (file, start) in [
        ("csharp/Kernels.g.cs", "\"UO1Vug"),
        ("rust/src/kernels.rs", "include_bytes!"),
        ("c/kernels.h", "0x100001ba55ed50,"),
    ] {
        let text = project.read(file);
        assert_eq!(text.matches(start).count(), 1, "{file}");
        // Nothing here has a use for these helpers.
        assert!(!text.to_lowercase().contains("cluster"), "{file}");
    }

    assert!(!project.read("c/kernels.h").contains("EmptyKernel"), "CUB's filler is left out");
    let [older, newer] = &choices(&project)[..] else { panic!() };
    // No machine code for a desktop runs on Tegra's sm_87.
    let expected = [
        "75 79 12080 a_75.ptx",
        "80 86 12000 a.fatbin",
        "87 87 12080 a_86.ptx",
        "88 99 12000 a.fatbin",
        "100 999 12080 a_86.ptx",
    ];
    assert_eq!(older, &expected);
    // The older PTX, and the image for sm_80 that is made of it, lack an entry of the newer.
    assert_eq!(newer, &["86 89 12080 a_86.ptx", "90 99 12000 a.fatbin", "100 999 12080 a_86.ptx"]);
}

#[test]
fn neither_other_flags_nor_an_older_architecture_stand_in() {
    let table = |folder: &str, arch: &str| {
        format!(
            "{{ source = 'gpu/a.cu', output = '{folder}/{{cc}}.ptx', arch = {arch}, flags = ['-D{folder}'] }}"
        )
    };
    let tables = [table("one", "['sm_75', 'sm_80']"), table("two", "'sm_86'")].join(", ");
    let project = project(&format!("kernel = [{tables}]"));
    project
        .replace("kernels.toml", "sources = ['gpu/*.cu']", "")
        .write("gpu/a.cu", kernel("a", "1"));
    project.run("rebuild").ok();
    let expected: [&[&str]; 3] = [
        &["75 79 12080 75.ptx", "80 999 12080 80.ptx"],
        &["80 999 12080 80.ptx"],
        &["86 999 12080 86.ptx"],
    ];
    assert_eq!(choices(&project), expected);
}

#[test]
fn a_large_module_is_embedded_and_a_member_that_holds_nothing_hides_no_other() {
    let project = project("output = 'ptx'\narch = 'sm_75'\nstd = 'c++20'");
    let source = format!(
        "__device__ unsigned char table[] = {{{}}};\n\
         struct Tag {{}};\nstruct View {{ float* data; [[no_unique_address]] Tag tag; }};\n\
         extern \"C\" __global__ void fill(View view) {{ *view.data = table[threadIdx.x]; }}\n",
        "200,".repeat(200_000)
    );
    let csharp = "_ = new Gpu.View { Data = new(8UL) };
System.Console.Write(Gpu.AModule.Ptx.Length - 1);";
    let rust = r#"mod kernels;
fn main() {
    let _ = kernels::View { data: kernels::DevicePtr::new(8) };
    print!("{}", kernels::a::C_PTX.count_bytes());
}
"#;
    let c = r#"#include "kernels.h"
int main(void) {
    gpu_view view = {{8}};
    return printf("%zu", sizeof gpu_a_ptx - 1) < 0 || view.data.address != 8;
}
"#;
    project
        .write("gpu/a.cu", source)
        .write("csharp/Program.cs", csharp)
        .write("rust/src/main.rs", rust)
        .write("c/main.c", c);
    project.run("rebuild").ok();
    let size = project.read("ptx/a.ptx").len();
    for host in HOSTS {
        host.compile(&project).ok();
        let embedded: usize = Run::of(&mut host.command(&project)).ok().stdout.parse().unwrap();
        // White space at the ends of lines is no part of PTX.
        assert!(size > 1_000_000 && size - embedded < 10, "{host:?}: {embedded} of {size}");
    }
}
