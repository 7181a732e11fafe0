//! `link = true`

use std::fs;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel, tools};

const TREE: &str = r#"extern __device__ float twice(float);
__global__ void child(float* x) { x[threadIdx.x] = twice(x[threadIdx.x]); }
extern "C" __global__ void parent(float* x, int n) { child<<<1, n>>>(x); }
"#;
const MATH: &str = r#"__constant__ float offset;
__device__ float twice(float x) { volatile float both[9]; both[int(x) % 9] = x; return x + both[int(x) % 9] + offset; }
extern "C" __global__ void ramp(float* x) { x[threadIdx.x] = threadIdx.x; }
"#;
const LINK: &str = "[[binary]]\nkernels = ['tree', 'math']\noutput = 'bin/solver.fatbin'\narch = ['sm_80', 'sm_90']\nlink = true\n";
const BINDINGS: &str =
    "[[bindings]]\nlanguage = 'c'\npath = 'kernels.h'\nnamespace = 'ex'\nembed = true\n";

fn solver(folder: &str) -> Project {
    let project = Project::empty(folder).configured(&[]);
    project.write("gpu/tree.cu", TREE).write("gpu/math.cu", MATH).append("kernels.toml", LINK);
    project
}

#[test]
fn it_is_one_module_with_its_real_resources_and_follows_each_source() {
    let project = solver("project");
    project.configure("resources = 'sm_90'").write("host.c", "find(\"solver\", \"ramp\");");
    project.append("kernels.toml", "[[bindings]]\nlanguage = 'json'\npath = 'k.json'\n");
    project.append("kernels.toml", "[[host]]\nfiles = 'host.c'\nlookups = 'find(module, name)'\n");
    project.replace("kernels.toml", "[policy]", "[policy]\ngpus = ['sm_86', 'sm_90']");
    project.json("rebuild").ok().finds(&["host-difference bin/solver.fatbin"]);
    project.json("check").ok().finds(&[]);
    project.without_writing("verify").ok().finds(&[]);
    project.run("audit bin/solver.fatbin --gpu sm_90").ok().says("native");
    let bindings: serde_json::Value = serde_json::from_str(&project.read("k.json")).unwrap();
    let [module] = &bindings["modules"].as_array().unwrap()[..] else { panic!("{bindings}") };
    assert_eq!(
        (module["kernel"].as_str(), module["entries"].as_array().unwrap().len()),
        (Some("solver"), 3)
    );
    let lock = project.read("kernels.lock");
    let (alone, linked) = lock.split_once("[[binary]]").unwrap();
    let child = |text: &str| {
        text.lines()
            .rfind(|it| it.starts_with("resources") && it.contains("child"))
            .unwrap()
            .to_owned()
    };
    assert!(!child(alone).contains("40") && child(linked).contains("40"), "{lock}");

    project.commit().replace("gpu/math.cu", "x + both", "x - both");
    project.json("check").exits(1).finds(&["stale ptx/math.ptx"]);
    let run = project.run("rebuild -v").ok();
    let count = |program: &str| run.stderr.matches(&format!("/{program} ")).count();
    // Two images and one count of resources; then two links, and the same for theirs.
    assert_eq!((count("ptxas"), count("nvlink")), (3, 4), "{run}");
    project.run("diff --base HEAD").ok().says("bin/solver.fatbin");

    project.replace("host.c", "ramp", "rump").run("check").exits(1).says("rump");
    project.replace("host.c", "rump", "ramp").replace(
        "kernels.toml",
        "'sm_86', 'sm_90'",
        "'sm_120'",
    );
    project.json("check").exits(1).finds(&["no-image bin/solver.fatbin"]);
}

#[test]
fn an_undefined_symbol_is_named_with_its_caller() {
    let project = solver("project");
    project.replace("gpu/math.cu", "twice", "thrice");
    let refusal =
        project.without_writing("rebuild").exits(1).finds(&["assemble-failed bin/solver.fatbin"]);
    refusal.says("'twice(float)' in 'gpu/tree.cu', from child(float*)");
    project.write("gpu/math.cu", MATH).append("gpu/tree.cu", "__constant__ float offset;");
    project.without_writing("rebuild").exits(1).says("Multiple definition of 'offset'");
}

#[test]
fn losing_a_kernel_needs_accepting() {
    let project = solver("project");
    project.write("gpu/a.cu", kernel("a", "1")).replace("kernels.toml", "'math'", "'math', 'a'");
    project.run("rebuild").ok();
    project
        .replace("kernels.toml", ", 'a'", "")
        .run("check")
        .exits(1)
        .says("other kernels are linked");
    project.without_writing("rebuild").exits(1).says("would lose the entries of a kernel");
    project.run("rebuild --accept entry-removed").ok();
}

#[test]
fn its_bytes_hold_no_path() {
    let bytes = ["one", "another folder"].map(|folder| {
        let mut project = solver(folder);
        project.offer(&[CUDA_13_1]).replace("toolchains.toml", "12.8", "13.1").replace(
            "kernels.toml",
            "8.7",
            "9.1",
        );
        project.replace("kernels.toml", "solver.fatbin", "solver_{cc}.cubin").run("rebuild").ok();
        fs::read(project.path("bin/solver_90.cubin")).unwrap()
    });
    assert!(bytes[0] == bytes[1]);
    assert!(!String::from_utf8_lossy(&bytes[0]).contains("toolkits"));
}

#[test]
fn nvrtc_links_too_and_upgrade_covers_it() {
    let mut project = solver("project");
    project.write("gpu/tree.cu", TREE.replace("child<<<1, n>>>(x)", "*x = n")).run("rebuild").ok();
    project.set(
        "PTXBUILD_CUDA_PATHS",
        std::env::join_paths([tools::toolkit(CUDA_12_8), tools::nvrtc(CUDA_12_8)]).unwrap(),
    );
    project.run("upgrade --compiler nvrtc").ok();
    project.without_writing("verify").ok().finds(&[]);
    project
        .write("gpu/tree.cu", TREE)
        .without_writing("rebuild")
        .exits(1)
        .says("lacks the device runtime");
}

#[test]
fn what_cannot_be_linked_is_refused_by_the_plan() {
    for (old, new, cause) in [
        ("solver.fatbin", "{name}.fatbin", "one module of all its kernels"),
        ("link = true", "link = true\nptx = true", "cannot hold PTX"),
        (
            "link = true",
            "link = true\n[[override]]\nkernels = 'math'\narch = 'sm_100'",
            "`math` is built for sm_100",
        ),
    ] {
        solver("project").replace("kernels.toml", old, new).run("check").exits(2).says(cause);
    }
}

/// Builds linked.c, which launches the parent through the bindings.
fn program() -> Project {
    let project = solver("project");
    project
        .replace("kernels.toml", "\"ptx\"", "false")
        .append("kernels.toml", BINDINGS)
        .run("rebuild")
        .ok();
    project.write("main.c", include_str!("linked.c"));
    project.write("driver.h", include_str!("../../../examples/bindings/c/driver.h"));
    Run::of(project.program("gcc").args(["-Wall", "-Werror", "main.c", "-ldl"])).ok();
    project
}

#[test]
fn its_bindings_compile() {
    assert!(!program().read("kernels.h").contains("ex_tree"));
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_a_child_kernel_calls_a_function_of_another_file() {
    let project = program();
    Run::of(&mut std::process::Command::new(project.path("a.out"))).ok().says("0 2 4 6");
}

#[test]
fn a_module_is_whole_or_is_not_made() {
    let project = Project::with_kernels(&["a", "b", "c"]);
    let link = |name: &str, kernels: &str| {
        format!(
            "[[binary]]\nkernels = {kernels}\noutput = '{name}.fatbin'\narch = 'sm_80'\nlink = true\n"
        )
    };
    project.replace("kernels.toml", "\"ptx\"", "'{out}'");
    project.append(
        "kernels.toml",
        &(link("{out}/one", "['a', 'b']") + &link("{out}/two", "['b', 'c']")),
    );
    project.run("build --out-dir out a").ok().never_says("left for");
    assert!(project.path("out/one.fatbin").exists() && !project.path("out/two.fatbin").exists());

    project.append("kernels.toml", "[[override]]\nkernels = 'a'\noutput = 'ptx'\n");
    project.run("build --out-dir out --flag=-DX --list").ok();
    project.append("kernels.toml", &link("three", "['a', 'c']"));
    project.run("check").exits(2).says("`c` cannot be linked");
}

#[test]
fn members_of_one_name_are_told_apart_and_types_of_one_name_are_refused() {
    let project = Project::with_kernels(&["a"]);
    let source = |name: &str, fields: &str| {
        format!(
            "struct P {{ {fields}; }};\nextern \"C\" __global__ void {name}(P p, int* x) {{ *x = p.n; }}\n"
        )
    };
    project
        .write("gpu/x/k.cu", source("x", "int n"))
        .write("gpu/y/k.cu", source("y", "double m, n"));
    project.replace("kernels.toml", "*.cu", "**/*.cu").replace(
        "kernels.toml",
        "\"ptx\"",
        "'{dir}'",
    );
    let link = "[[binary]]\nkernels = ['a', 'gpu/x/*']\noutput = 'all/{arch}.cubin'\narch = 'sm_80'\nlink = true\n";
    project.append("kernels.toml", link).run("rebuild").ok();
    assert!(project.read("kernels.lock").contains("kernel = \"all\""));
    project.replace("kernels.toml", "'gpu/x/*'", "'k'");
    project.without_writing("rebuild").exits(1).finds(&["entry-added all/sm_80.cubin"]);
    project.append("kernels.toml", BINDINGS);
    project.without_writing("rebuild --accept-changes").says("has two types called P");
}
