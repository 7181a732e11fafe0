//! `resources` and `max-spill-bytes`.

use serde_json::json;

use crate::support::{CUDA_12_8, Project, Run, tools};

/// It keeps 96 values alive at once, so `bounds` decides whether they fit in registers.
pub fn hungry(bounds: &str) -> String {
    "extern \"C\" __global__ void hungry(volatile float* x) {
    __shared__ float tile[32];
    float kept[96];
    _Pragma(\"unroll\") for (int i = 0; i < 96; ++i) kept[i] = x[i];
    tile[threadIdx.x] = kept[0];
    __syncthreads();
    _Pragma(\"unroll\") for (int i = 0; i < 96; ++i) x[i] = kept[95 - i] + tile[i % 32];
}\n"
    .replace("void", &format!("void {bounds}"))
}

fn project() -> Project {
    let project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", hungry("")).configure("resources = \"sm_86\"").run("rebuild").ok();
    project
}

#[test]
fn the_record_is_what_ptxas_prints_and_new_spills_are_shown_by_rebuild_and_diff() {
    let project = project();
    project.commit().configure("flags = [\"--maxrregcount=32\"]");
    project.json("rebuild").ok().finds(&["spills ptx/a.ptx"]);

    let recorded = &project.json("check").ok().json()["modules"][0]["resources"][0];
    assert_eq!((&recorded["entry"], &recorded["gpu"]), (&json!("hungry"), &json!("sm_86")));
    assert!(recorded["spill_bytes"].as_u64() > Some(0));
    let mut ptxas = project.program(tools::toolkit(CUDA_12_8).join("bin/ptxas"));
    let printed =
        Run::of(ptxas.args("-v -arch=sm_86 -maxrregcount=32 ptx/a.ptx -o ../a.cubin".split(' ')))
            .ok();
    let labels = [
        ("registers", "registers"),
        ("spill_bytes", "bytes spill stores"),
        ("stack_bytes", "bytes stack frame"),
        ("shared_bytes", "bytes smem"),
    ];
    labels
        .iter()
        .fold(printed, |run, (field, label)| run.says(&format!(" {} {label}", recorded[field])));

    let spilled = format!("0 -> {} bytes spilled", recorded["spill_bytes"]);
    project.run("diff --base HEAD").ok().says("-> 32 registers").says(&spilled);
}

#[test]
fn past_the_limit_a_spill_is_an_error_in_rebuild_and_in_check() {
    let project = project();
    project.append("kernels.toml", "max-spill-bytes = 0\n").json("check").ok().finds(&[]);
    project.write("gpu/a.cu", hungry("__launch_bounds__(1024)"));
    project.without_writing("rebuild --accept-changes").exits(1).finds(&["spills ptx/a.ptx"]);

    project.append("kernels.toml", "[[override]]\nkernels = [\"a\"]\nmax-spill-bytes = 4096\n");
    project.run("rebuild --accept-changes").ok();
    project.json("check").ok().finds(&[]);
    project
        .replace("kernels.toml", "4096", "4")
        .json("check")
        .exits(1)
        .finds(&["spills ptx/a.ptx"]);
}

#[test]
fn turning_resources_on_compiles_nothing_and_check_asks_for_them() {
    let project = Project::built(&["a"]);
    project
        .configure("resources = [\"sm_80\", \"sm_90\"]")
        .json("check")
        .exits(1)
        .finds(&["stale ptx/a.ptx"]);
    project.json("rebuild").ok().kernels(&["a fresh"]);
    assert_eq!(
        project.json("check").ok().json()["modules"][0]["resources"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn the_limit_counts_a_called_functions_spills_and_refuses_to_be_idle() {
    let project = project();
    let callee = hungry("").replace("__global__", "__device__ __noinline__");
    project.write("gpu/b.cu", callee + "__global__ void b(float* x) { hungry(x); }\n");
    project.append("kernels.toml", "max-spill-bytes = 0\n").run("rebuild").ok();
    project.append(
        "kernels.toml",
        "[[override]]\nkernels = [\"b\"]\nflags = [\"--maxrregcount=32\"]\n",
    );
    project.without_writing("rebuild").exits(1).finds(&["spills ptx/b.ptx"]);
    project
        .append("kernels.toml", "arch = \"sm_90\"\n")
        .run("check")
        .exits(2)
        .says("runs on none of these GPUs");
}

#[test]
fn a_callees_spills_and_stack_count_through_a_pointer_and_in_relocatable_code() {
    let callee = hungry("").replace("__global__", "__device__ __noinline__");
    let callers = "__device__ void (*choices[])(volatile float*) = {hungry, nullptr};
        extern \"C\" __global__ void direct(float* x) { hungry(x); }
        extern \"C\" __global__ void indirect(float* x, int n) { choices[n](x); }
        extern \"C\" __global__ void neither(float* x) { *x = 1; }";
    for (flags, spilling) in [("", 2), (", '-rdc=true'", 3)] {
        let project = Project::with_kernels(&[]);
        project.configure(&format!("resources = 'sm_86'\nflags = ['-maxrregcount=32'{flags}]"));
        project.write("gpu/a.cu", callee.clone() + callers).run("rebuild").ok();
        let checked = project.json("check").ok().json();
        let rows = checked["modules"][0]["resources"].as_array().unwrap();
        let spills = |row: &&serde_json::Value| row["spill_bytes"] != 0 && row["stack_bytes"] != 0;
        let names: Vec<_> = rows.iter().filter(spills).map(|row| &row["entry"]).collect();
        assert!(names.len() == spilling && !names.contains(&&json!("neither")), "{names:?}");
    }
}

#[test]
fn registers_that_no_longer_allow_a_full_block_get_a_warning_unless_a_bound_says_so() {
    let project = Project::with_kernels(&[]);
    let small = "extern \"C\" __global__ void hungry(float* x) { *x = 1; }\n";
    project
        .write("gpu/a.cu", small)
        .configure("resources = 'sm_86'")
        .json("rebuild")
        .ok()
        .finds(&[]);
    project.write("gpu/a.cu", hungry("")).write("gpu/b.cu", hungry("__launch_bounds__(256)"));
    project
        .json("rebuild")
        .ok()
        .finds(&["block-limit ptx/a.ptx"])
        .says("allow 512 threads, not 1024");
    project.append("gpu/a.cu", "// edited\n").json("rebuild").ok().finds(&[]);
}

#[test]
fn a_limit_or_a_gpu_that_does_nothing_says_why() {
    let project = Project::built(&["a", "b"]);
    project
        .configure("resources = ['sm_70', 'sm_86']")
        .append("kernels.toml", "max-spill-bytes = 0\n");
    project
        .json("rebuild")
        .ok()
        .finds(&["skipped kernels.toml"])
        .says("nothing is counted on sm_70");
    project
        .replace("kernels.toml", "'sm_70', ", "")
        .append("kernels.toml", "[[override]]\nkernels = 'a'\n");
    let settings = project.read("kernels.toml");
    for (keys, cause) in [
        ("assemble = false\nreason = 'slow'", "assemble = false"),
        ("frozen = true", "it is frozen"),
    ] {
        project.write("kernels.toml", settings.clone() + keys);
        for command in ["rebuild", "check"] {
            project.json(command).ok().finds(&["skipped ptx/a.ptx"]).says(cause);
        }
    }
}
