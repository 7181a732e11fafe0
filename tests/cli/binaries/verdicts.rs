//! Machine code that would not serve as it seems to.

use crate::support::{Project, kernel};

const OLD_OR_NEW: &str = "#if __CUDA_ARCH__ >= 800
#define OLD_OR_NEW(old, new) new
#else
#define OLD_OR_NEW(old, new) old
#endif";

fn two_images(source: &str) -> Project {
    let project = Project::with_kernels(&[]);
    project
        .write("gpu/a.cu", format!("{OLD_OR_NEW}\n{source}"))
        .configure("types = true")
        .replace("kernels.toml", "\"ptx\"", "'ptx/{name}_{cc}.ptx'")
        .replace("kernels.toml", "\"sm_75\"", "['sm_75', 'sm_80']");
    project.run("rebuild").ok();
    project.append("kernels.toml", "[[binary]]\noutput = 'bin'\narch = ['sm_75', 'sm_80']\n");
    project
}

#[test]
fn the_images_of_a_fat_binary_must_agree_on_what_they_share() {
    let source = "struct Params { OLD_OR_NEW(int a; int b;, int b; int a;) };
        __constant__ int levels[OLD_OR_NEW(2, 4)], preset[OLD_OR_NEW(2, 4)] = {1};
        extern \"C\" __global__ void by_size(OLD_OR_NEW(float, double) x) {}
        extern \"C\" __global__ void by_type(OLD_OR_NEW(float, int)* x) {}
        extern \"C\" __global__ void by_field(Params p, int* x) { *x = p.a; }
        extern \"C\" __global__ void __launch_bounds__(OLD_OR_NEW(64, 128)) by_bound() {}
        extern \"C\" __global__ void by_shared(int* x) {
            extern __shared__ int s[]; *x = OLD_OR_NEW(1, *s); }";
    let project = two_images(source);
    let run = project.without_writing("rebuild --accept-changes").exits(1);
    let run = run.finds(&["invalid-binary bin/a.fatbin"]);
    ["levels", "preset", "by_size", "by_type", "by_field", "by_bound", "by_shared"]
        .iter()
        .fold(run, |run, it| run.says(it));
    project.run("check").exits(1).says("has images that disagree");
}

#[test]
fn they_may_differ_in_their_code_their_tables_and_their_other_entries() {
    let project = two_images(
        "__constant__ const int table[] = {1, OLD_OR_NEW(, 2)};
        extern \"C\" __global__ void both(int* x) { *x = table[*x]; }
        extern \"C\" __global__ void OLD_OR_NEW(before, after)() {}",
    );
    project.json("rebuild").ok().finds(&[]);
}

#[test]
fn relocatable_code_that_calls_out_serves_no_gpu() {
    let project = Project::with_kernels(&["whole"]);
    let source = "extern __device__ float elsewhere();\n".to_owned() + &kernel("a", "elsewhere()");
    project
        .write("gpu/a.cu", source)
        .configure("flags = '-rdc=true'")
        .json("rebuild")
        .ok()
        .finds(&[]);
    project.append("kernels.toml", "gpus = 'sm_80'\n");
    for command in ["check", "rebuild", "rebuild --force"] {
        project.without_writing(command).exits(1).finds(&["no-image ptx/a.ptx"]).says("elsewhere");
    }
    project.write("gpu/a.cu", kernel("a", "1")).json("rebuild").ok().finds(&[]);
}

#[test]
fn an_architecture_that_is_left_out_is_named() {
    let project = Project::built(&["a", "b"]);
    project.append("kernels.toml", "[[binary]]\noutput = 'bin'\narch = ['sm_70', 'sm_80']\n");
    project.run("rebuild").ok().says("not sm_70, where its PTX does not run");
    project
        .json("check")
        .ok()
        .finds(&["no-image kernels.toml"])
        .says("no machine code is made for sm_70");
    project.append("kernels.toml", "[[override]]\nkernels = 'b'\narch = 'sm_70'\n");
    project.json("rebuild --accept-changes").ok().finds(&[]);
}

#[test]
fn nothing_edited_is_embedded() {
    for (language, path) in [("json", "k.json"), ("rust", "k.rs")] {
        let project = Project::built(&["a", "b"]);
        let tables = format!(
            "[[binary]]\noutput = 'bin'\narch = 'sm_80'\n[[bindings]]\nlanguage = '{language}'\npath = '{path}'\nembed = true\n"
        );
        project.append("kernels.toml", &tables).run("rebuild").ok();
        project.write("gpu/a.cu", kernel("a", "2"));
        for file in ["ptx/b.ptx", "bin/b.fatbin"] {
            let good = std::fs::read(project.path(file)).unwrap();
            project.write(file, [&good[..], b"// edited"].concat());
            project
                .without_writing("rebuild a")
                .exits(1)
                .says(&format!("{path} would embed {file}"));
            project.write(file, good);
        }
        project.run("rebuild a").ok();
    }
}

#[test]
fn images_with_other_launch_bounds_get_only_a_warning() {
    let project = two_images("__global__ void __launch_bounds__(OLD_OR_NEW(64, 128)) a() {}");
    project.json("rebuild").ok().finds(&["invalid-binary bin/a.fatbin"]).says("maxntid 128");
}
