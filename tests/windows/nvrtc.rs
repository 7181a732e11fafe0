//! NVIDIA's own DLL, with no Visual Studio and no mock of one.

use std::path::Path;

use crate::both_systems::assert_same_on_both;
use crate::machine::{self, BUILD, Windows, place};
use crate::support::{kernel, tools};

fn shared(folder: &str) -> Windows {
    let mut project = machine::project(folder, &[]);
    project.set("PTXBUILD_CUDA_PATHS", tools::nvrtc(BUILD));
    project.append("toolchains.toml", "compiler = \"nvrtc\"\n");
    Windows::bare(project)
}

#[test]
fn the_sample_kernels_give_linuxs_ptx_and_lock() {
    let windows = shared("My Projects (x64)/app");
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    for part in ["native/kernels", "native/include", "kernels.toml"] {
        place(&repository.join(part), &windows.path(part));
    }
    windows.replace("kernels.toml", "native/ptx", "ptx");
    windows.replace("kernels.toml", "\"8.7\"", "\"9.0\"");
    assert_same_on_both(&windows);
    windows.run("doctor").ok().says("NVRTC needs none");
}

#[test]
fn types_lines_odd_names_and_a_fat_binary_are_as_on_linux() {
    let windows = shared("Проекты & R,D/Zoë's");
    let start = "#include <stdint.h>\n#include <row.h>\n#include \"own.h\"\n";
    let header = "enum class Label : uint8_t { none };\nstruct alignas(16) Row { Label label; };\n";
    windows
        .write("gpu/café.cu", start.to_owned() + &kernel("k", "twice((int)row.label)"))
        .write("en-têtes/row.h", header.to_owned() + "__constant__ Row row;\n")
        .write("gpu/own.h", "\u{FEFF}__device__ int twice(int n) { return 2 * n; }\n")
        .configure("include = ['en-têtes']\ntypes = true\nflags = ['-lineinfo']");
    assert_same_on_both(&windows);

    windows.append("kernels.toml", "[[binary]]\noutput = 'bin'\narch = 'sm_90'\n");
    windows.json("rebuild").ok().finds(&[]);
    crate::both_systems::linux(&windows).json("verify").ok().finds(&[]);

    windows.write("gpu/Été.h", "").append("gpu/own.h", "#include \"Été.h\"\n");
    windows.run("rebuild").exits(1).says("give that header an ASCII name");
}
