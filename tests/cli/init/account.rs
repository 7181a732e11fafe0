//! Which sources `init` takes, and what it says of all the rest.

use super::{build, follow, project};
use crate::support::{CUDA_12_8, Project, Run, kernel};

/// Each item as its path and kind, with the start of its reason. Each that is left out has a remedy.
fn account(run: &Run) -> Vec<String> {
    let line = |item: &serde_json::Value| {
        assert_eq!(
            [item["reason"].is_null(), item["remedy"].is_null()],
            [item["adopted"] == true; 2]
        );
        let reason = item["reason"].as_str().unwrap_or("adopted").split(',').next().unwrap();
        format!("{} {}: {reason}", item["kind"].as_str().unwrap(), item["path"].as_str().unwrap())
    };
    run.json()["account"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_compiler_says_which_sources_have_something_to_load() {
    let project = project();
    let sources = [
        ("blend", "extern \"C\" __global__ void blend(float* main) { *main = 1; }".to_owned()),
        ("raw", format!("const char* usage = R\"x(\ndata/*.bin\n)x\";\n{}", kernel("raw", "1"))),
        ("pasted", "#define K(a, b) extern \"C\" a##b void pasted() {}\nK(__glo, bal__)".into()),
        ("tested", kernel("tested", "1") + "#ifdef TEST\nint main() {}\n#endif\n"),
        ("shade", "extern \"C\" __device__ int __direct_callable__shade() { return 1; }".into()),
        ("program", kernel("program", "1") + "int main() {}"),
        ("template", "template <class T> __global__ void never(T*) {}".into()),
        ("off", format!("#if 0\n{}#endif\n", kernel("off", "1"))),
        ("host", "int twice(int x) { return 2 * x; }".into()),
        ("torn", "int twice(".into()),
    ];
    for (name, text) in sources {
        project.write(&format!("{name}.cu"), text);
    }
    let run = project.json("init").ok().finds(&[]);
    assert_eq!(
        account(&run),
        [
            "source blend.cu: adopted",
            "source host.cu: it compiles to no entry point or callable program",
            "source off.cu: it compiles to no entry point or callable program",
            "source pasted.cu: adopted",
            "source program.cu: it is a program",
            "source raw.cu: adopted",
            "source shade.cu: adopted",
            "source template.cu: it compiles to no entry point or callable program",
            "source tested.cu: adopted",
            "source torn.cu: it shows no kernel",
        ]
    );
    follow(&project, &run);
    assert!(project.read("ptx/shade.ptx").contains("__direct_callable__shade"));
}

#[test]
fn a_source_that_is_named_is_taken_or_refused() {
    let project = project();
    project.write("gpu/math.cu", "__device__ float twice(float x) { return 2 * x; }");
    project.without_writing("init gpu/math.cu").exits(2).says("-rdc=true");
    let run = project.json("init --flag -rdc=true gpu/math.cu").ok();
    assert_eq!(run.rows("files", &["path"]), ["ptx/math.ptx"]);
}

#[test]
fn all_that_was_seen_is_adopted_or_has_a_reason_whose_remedy_works() {
    let project = project();
    project.write("gpu/part.cu", "");
    build(&project, "k", &format!("#include \"part.cu\"\n{}", kernel("k", "1")), CUDA_12_8, "");
    let bytes = ".target sm_75".bytes().map(|byte| format!("0x{byte:02X},\n")).collect::<String>();
    project
        .write("jit/late.cu", kernel("late", "1"))
        .write("attic/k.cu", kernel("k", "1"))
        .write("gpu/k_gen.go", format!("const code = `{}`", project.read("ptx/k.ptx")))
        .write("gpu/k_gen.h", format!("char code[] = {{{bytes}}};"))
        .write("make.sh", "nvcc -ptx -arch=sm_75 gpu/k.cu -o ptx/k.ptx")
        .write("meson.build", "nvcc = find_program('nvcc') \nflags = ['-ptx']")
        .write("CMakeLists.txt", "find_package(CUDAToolkit)")
        .write("test.py", "skip('no nvcc here')");
    let run = project.json("init --exclude attic").ok().finds(&[]);
    assert_eq!(
        account(&run),
        [
            "source attic/k.cu: it is excluded",
            "source gpu/k.cu: adopted",
            "source gpu/part.cu: adopted",
            "source jit/late.cu: none of the committed device code is made from it",
            "device-code gpu/k_gen.go: it is host code with a module inside",
            "device-code gpu/k_gen.h: it is host code with a module inside",
            "device-code ptx/k.ptx: adopted",
            "build-file CMakeLists.txt: it names CUDA",
            "build-file make.sh: adopted",
            "build-file meson.build: init found no command in it that it can follow",
        ]
    );
    project
        .run("init --force --exclude attic")
        .ok()
        .says("found 4 sources (2 adopted), 3 files of device code (1 adopted), 3 build files");
    follow(&project, &project.json("init --force --exclude attic . jit/late.cu").ok());
    assert!(project.read("ptx/late.ptx").contains(".entry late"));
}

#[test]
fn a_build_file_with_flags_that_were_not_read_gets_a_warning_with_the_way_to_log_them() {
    for (name, text, way) in [
        ("meson.build", "custom_target(command: [nvcc, '-ptx', '-DN=3'])", "meson setup"),
        ("CMakeLists.txt", "set_property(TARGET k PROPERTY CUDA_PTX_COMPILATION ON)", "cmake -B"),
        ("Makefile", "k.ptx:\n\tnvcc -ptx $(shell flags) k.cu", "make -Bn"),
        ("Makefile", "NVCC_FLAGS = -ptx\nk.ptx:\n\t$(COMPILE) k.cu", "make -Bn"),
        ("rules.mk", "FLAGS += -O3\nk.ptx:\n\tnvcc -ptx $(FLAGS) k.cu", "make -Bn"),
        ("make.sh", "nvcc -ptx -arch=sm_$1 k.cu", "bash -x make.sh"),
        ("build.rs", "fn main() { cuda::Builder::new().build_ptx(); }", "cargo build -vv"),
        ("App.vcxproj", "<CudaCompile><NvccCompilation>ptx</NvccCompilation>", "msbuild"),
    ] {
        let project = Project::empty("project");
        project.write("k.cu", kernel("k", "1")).write(name, text);
        project.json("init").ok().finds(&[&format!("unverified {name}")]).says(way);
    }
}

#[test]
fn a_file_that_is_not_reproduced_asks_for_a_log_before_it_is_rebuilt() {
    let project = project();
    build(
        &project,
        "k",
        &format!("#ifndef N\n#define N 1\n#endif\n{}", kernel("k", "N")),
        CUDA_12_8,
        "-DN=7",
    );
    project.write(
        "CMakeLists.txt",
        "add_custom_target(ptx ${CMAKE_CUDA_COMPILER} ${ALL} -o ptx/k.ptx)",
    );
    let run = project
        .json("init")
        .ok()
        .finds(&["not-reproducible ptx/k.ptx", "unverified CMakeLists.txt"]);
    assert_eq!(run.rows("overwriters", &["path"]), ["CMakeLists.txt"]);
    project.run("init --force").ok().says("first: some flags are guesses");
}

#[test]
fn a_scripts_loop_gives_its_oldest_architecture_and_a_doubtful_list_gives_ptx_for_all() {
    let looped = "GPUS = 60 50\nall:\n\tfor n in $(GPUS); do nvcc -ptx -arch=compute_$$n k.cu -o k_$$n.ptx; done";
    let listed = "A='-gencode arch=compute_70,code=sm_70'\nif new; then\n  \
                  A=\"$A -gencode arch=compute_90,code=sm_90\"\nfi\nnvcc -fatbin $A k.cu -odir lib";
    for (name, text, planned) in [
        ("Makefile", looped, "k_50.ptx sm_50 null"),
        ("make.sh", listed, "lib/k.fatbin sm_70 sm_70 compute_70"),
    ] {
        let project = Project::empty("project");
        project.write("k.cu", kernel("k", "1")).write(name, text);
        let run = project.json("init").ok().finds(&[&format!("unverified {name}")]);
        assert_eq!(run.rows("files", &["path", "target", "images"]), [planned]);
    }
}

#[test]
fn the_steps_that_would_overwrite_outputs_are_named_with_advice_for_the_build_system() {
    let project = project();
    build(&project, "k", &kernel("k", "1"), CUDA_12_8, "");
    project
        .write("App.csproj", "<Project>\n<Exec Command=\"nvcc -ptx gpu\\k.cu -o ptx\\k.ptx\" />")
        .write("make.bat", "nvcc -ptx %SOURCE% -o %OUTPUT%")
        .write("elsewhere.sh", "nvcc -ptx gpu/k.cu -o scratch/k.ptx");
    let run = project.json("init").ok();
    assert_eq!(run.rows("overwriters", &["path", "line"]), ["App.csproj 2", "make.bat 1"]);
    project.run("init --force").ok().says("PackageReference").never_says("build.rs");
    project
        .write("CMakeLists.txt", "")
        .run("init --force --build-time")
        .ok()
        .says("ptxbuild_add_kernels");
}

#[test]
fn variables_are_looked_up_and_a_name_in_a_source_that_is_left_out_is_no_bug() {
    let project = project();
    build(
        &project,
        "k",
        &format!("__constant__ float gain;\n{}", kernel("k", "gain")),
        CUDA_12_8,
        "",
    );
    project.write("gpu/more.cu", kernel("more", "1")).write("jit/late.cu", kernel("late", "1"));
    project.write("app.py", "m.get_function('k')\nj.get_function('late')\nm.get_global('gain')\n");
    let run = project.json("init").ok().finds(&[]);
    follow(&project, &run);
    project
        .replace("app.py", "gain", "gian")
        .json("check")
        .exits(1)
        .finds(&["unknown-entry app.py"]);

    // The table that `--force` keeps must pass too.
    follow(&project, &project.json("init --force").ok().says("gian"));
    assert!(project.read("kernels.toml").contains(r#"allow = ["gian", "late"]"#));
}
