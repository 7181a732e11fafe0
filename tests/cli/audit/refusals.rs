//! PTX that scans, and that no driver loads. ptxas is the judge of each answer.

use crate::audit_lab::{Lab, gencode};
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, tools};

const HEADER: &str = ".version 8.0\n.target sm_75\n.address_size 64\n";
const TAKE_ADDRESS: &str = "mov.u64 r, f; st.u64 [r], r;";
const LAUNCHER: &str = "__global__ void child(int *p) { *p = 1; }\n\
                        __global__ void parent(int *p) { child<<<1, 1>>>(p); }\n";

fn module(top: &str, code: &str) -> String {
    format!("{HEADER}{top}\n.visible .entry k()\n{{\n.reg .b64 r;\n{code}\nret;\n}}\n")
}

fn assembles(project: &Project, file: &str, arch: &str) -> bool {
    let mut ptxas = project.program(tools::toolkit(CUDA_13_1).join("bin/ptxas"));
    Run::of(ptxas.args(["-O0", &format!("-arch={arch}"), file])).code == Some(0)
}

/// Asserts that ptxas, `check` and `audit` all refuse `ptx` with these words, or all take it.
#[track_caller]
fn judged(ptx: &str, words: Option<&str>) {
    let lab = Lab::without_toolkit();
    lab.write("k.ptx", ptx);
    assert_eq!(assembles(&lab, "k.ptx", "sm_90"), words.is_none(), "{ptx}");
    let (check, audit) =
        (lab.json("check k.ptx --max-ptx-version 9.1"), lab.json("audit k.ptx --gpu sm_90"));
    match words {
        Some(words) => {
            check.exits(1).finds(&["invalid-ptx k.ptx"]).says(words);
            assert_eq!(audit.exits(1).says(words).rows("verdicts", &["runs"]), ["no"]);
            lab.run("audit k.ptx").exits(1);
        }
        None => drop([check, audit].map(|run| run.ok().finds(&[]))),
    }
}

#[test]
fn a_header_that_no_toolkit_writes_is_refused() {
    for (old, new, words) in [
        ("8.0\n.target sm_75", "7.0\n.target sm_86", Some("sm_86 needs 7.1")),
        ("8.0\n.target sm_75", "7.8\n.target sm_90a", Some("sm_90a needs 8.0")),
        ("8.0\n.target sm_75", "7.1\n.target sm_86", None),
        ("8.0\n.target sm_75", "3.2\n.target sm_20", None),
        ("8.0", "8.9", Some("8.9, which does not exist")),
        ("sm_75", "sm_77", Some("sm_77, which does not exist")),
        ("size 64", "size 32", Some(".address_size 32")),
        (".address_size 64", "// .address_size 32", None),
    ] {
        judged(&module("", "").replace(old, new), words);
    }
}

#[test]
fn each_target_s_lowest_version_is_the_one_that_ptxas_takes() {
    let lab = Lab::without_toolkit();
    let targets = "75 6.2 6.3, 80 6.5 7.0, 87 7.3 7.4, 89 7.7 7.8, 100a 8.5 8.6, 100f 8.7 8.8, \
                   103 8.7 8.8, 110 8.8 9.0, 120 8.6 8.7, 121a 8.7 8.8";
    for row in targets.split(", ") {
        let [target, below, lowest] = row.split(' ').collect::<Vec<_>>()[..] else {
            unreachable!()
        };
        for (version, loads) in [(below, false), (lowest, true)] {
            lab.write("k.ptx", module("", "").replace("8.0", version).replace("75", target));
            assert_eq!(assembles(&lab, "k.ptx", &format!("sm_{target}")), loads, "{row}");
            lab.run("check k.ptx --max-ptx-version 9.1").exits(i32::from(!loads));
        }
    }
}

#[test]
fn a_name_with_a_dot_or_two_definitions_is_refused() {
    for (top, code, words) in [
        (".entry a.b() { ret; }", "", Some("`a.b` on line 4")),
        (".func f(.param .b32 x.y) { ret; }", "", Some("`x.y`")),
        (".extern .func llvm.trap();", "", Some("`llvm.trap`")),
        (".global .u32 count.1;", "", Some("`count.1`")),
        (".global .b8 .str[2] = {1, 0};", "", Some("`.str`")),
        ("", ".shared .u32 k.tile[4];", Some("`k.tile`")),
        (".entry k() { ret; }", "", Some("`k` a second time")),
        (".file 1 \"a.cu\"\n.global .f32 x = 1.5; // a.b", ".reg .b32 t; mov.u32 t, %tid.x;", None),
    ] {
        judged(&module(top, code), words);
    }
}

#[test]
fn the_driver_supplies_certain_functions_and_not_their_prefixes() {
    let calling =
        |name| module(&format!(".extern .func {name}();"), &format!("call.uni {name}, ();"));
    for name in ["vprintf", "malloc", "free", "__assertfail", "cudaGraphLaunch", "cnpGetDevice"] {
        judged(&calling(name), None);
    }
    for name in ["__cxa_pure_virtual", "__nv_sinf", "cudaMalloc", "cnpOther", "_optix_x", "free2"] {
        judged(&calling(name), Some(name));
    }
}

#[test]
fn a_name_with_no_definition_is_refused_exactly_where_it_is_needed() {
    let undefined = Some("never device-linked: f");
    for (top, code, words) in [
        (".extern .func f();", "// call f, ();", None),
        (".extern .func f();", TAKE_ADDRESS, undefined),
        (".extern .func f();\n.global .u64 table[1] = {f};", "", undefined),
        (".extern .func f();\n.global .u64 pointer = f;", "", undefined),
        (".extern .func f();\n.func unused() { call f, (); ret; }", "", undefined),
        (".weak .func (.param .b32 x) f();", "", undefined),
        ("", "call.uni\nf,\n();", undefined),
        ("", "/* call f; */ p: .callprototype _ (); mov.u64 r, 0; call r, (), p;", None),
        (".visible .func g() { ret; }\n.visible .func f();\n.alias f, g;", "call f, ();", None),
        (".extern .const .b8 f[];", TAKE_ADDRESS, undefined),
        (".extern .global .u32 f;", TAKE_ADDRESS, None),
        (".extern .shared .b8 f[];", TAKE_ADDRESS, None),
        (".extern .entry f();", TAKE_ADDRESS, undefined),
    ] {
        judged(&module(top, code), words);
    }
}

#[test]
fn a_project_s_relocatable_and_optix_outputs_may_need_a_link_and_a_copy_may_not() {
    let project = Project::with_kernels(&[]);
    let caller = "__device__ int f(int);\n__global__ void k(int *p) { *p = f(*p); }\n";
    let ray = "__global__ void ray(int *p) { asm(\"call (%0), _optix_get_launch_index_x, ();\" : \"=r\"(*p)); }";
    project.write("gpu/launcher.cu", LAUNCHER).write("gpu/caller.cu", caller);
    project.write("gpu/ray.cu", format!("{caller}{ray}")).append(
        "kernels.toml",
        "[[override]]\nkernels = [\"launcher\"]\nflags = [\"-rdc=true\"]\n\
         [[override]]\nkernels = [\"caller\", \"ray\"]\nassemble = false\nreason = \"OptiX\"\n",
    );
    for command in ["rebuild", "check", "check ptx", "check ptx --max-ptx-version 8.7"] {
        project.json(command).ok().finds(&[]);
    }
    project.run("audit ptx/launcher.ptx --gpu sm_90").exits(1).says("link = true");

    for name in ["launcher", "ray"] {
        project.write(&format!("copies/{name}.ptx"), project.read(&format!("ptx/{name}.ptx")));
    }
    project.json("check copies").exits(1).finds(&["invalid-ptx copies/launcher.ptx"]);
    project.run("audit copies/launcher.ptx --gpu sm_90").exits(1).says("cudadevrt");
}

#[test]
fn a_fat_binary_of_ptx_alone_is_refused_if_that_needs_a_link() {
    let lab = Lab::new(CUDA_13_1);
    lab.write("launcher.cu", LAUNCHER);
    lab.nvcc("-fatbin -rdc=true -gencode arch=compute_80,code=compute_80 launcher.cu scale.cu");
    let audit = lab.audit("launcher.fatbin scale.fatbin --gpu sm_90");
    assert_eq!((audit.code, audit.runs()), (1, "no jit".into()));
    audit.finds("invalid-ptx", &["never device-linked", "cudadevrt"]);
}

#[test]
fn the_device_runtime_s_own_unit_is_no_part_of_a_program_that_runs() {
    for cuda in [CUDA_12_8, CUDA_13_1] {
        let lab = Lab::new(cuda);
        lab.write("launcher.cu", format!("{LAUNCHER}int main() {{ parent<<<1, 1>>>(0); }}"));
        lab.nvcc(&format!("-dc {} launcher.cu", gencode("90")));
        lab.nvcc("-arch=sm_90 launcher.o -o alone");
        assert_eq!(lab.audit("alone --gpu sm_90").runs(), "native");
        for gpu in ["sm_80", "sm_120"] {
            let audit = lab.audit(&format!("alone --gpu {gpu} --allow-partial"));
            assert_eq!((audit.code, audit.column("verdicts", "partial")), (1, "false".into()));
        }

        lab.nvcc("-dc -arch=sm_80 scale.cu");
        lab.nvcc("-arch=sm_90 launcher.o scale.o -o both");
        let audit = lab.audit("both --gpu sm_80 --allow-partial");
        assert_eq!((audit.code, audit.column("verdicts", "partial")), (0, "true".into()));
    }
}
