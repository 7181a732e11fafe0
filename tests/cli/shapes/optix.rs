//! OptiX-IR

use std::fs;

use crate::support::{CUDA_12_8, Project, tools};

const BUILD: &str = "build --out-dir ../out";
/// ptxas refuses a call of one of OptiX's own functions.
const PROGRAMS: &str = r#"#include "gain.h"
__device__ unsigned at;
extern "C" __global__ void __raygen__main() { asm volatile("call (%0), _optix_get_launch_index_x, ();" : "=r"(at)); }
extern "C" __device__ float __direct_callable__gain(float x) { return GAIN * x; }
"#;

#[test]
fn either_compiler_makes_it_and_its_programs_can_be_looked_up() {
    for compiler in ["nvcc", "nvrtc"] {
        let mut project = Project::with_kernels(&[]);
        if compiler == "nvrtc" {
            project
                .set("PTXBUILD_CUDA_PATHS", tools::nvrtc(CUDA_12_8))
                .append("toolchains.toml", "compiler = 'nvrtc'");
        }
        project.write("gpu/a.cu", PROGRAMS).write("gpu/gain.h", "#define GAIN 2\n");
        project
            .write("host.c", "program(\"__raygen__main\"); program(\"__direct_callable__gain\");");
        project.replace("kernels.toml", "\"ptx\"", "false").configure("flags = ['-rdc=true']");
        project.append("kernels.toml", "[[binary]]\noutput = '{out}/{name}.optixir'\n[[host]]\nfiles = 'host.c'\nlookups = 'program'\n");
        project.append(
            "kernels.toml",
            "[[bindings]]\nlanguage = 'c'\npath = '{out}/k.h'\nembed = true\n",
        );
        project.json(BUILD).ok().finds(&[]);
        let ir = || fs::read(project.path("../out/a.optixir")).unwrap();
        let first = ir();
        assert!(
            first.starts_with(b"\xED\x43\x4E\x7F")
                && project.read("../out/k.h").contains("gpu_a_optix_ir")
        );
        project.run(&format!("{BUILD} -v")).ok().never_says("optix-ir");
        project.run("audit ../out/a.optixir --gpu sm_90").says("OptiX");

        // The PTX stays the same, which proves nothing of another compile.
        project
            .write("gpu/gain.h", "#define GAIN (2)\n")
            .run(&format!("{BUILD} -v"))
            .ok()
            .says("optix-ir");
        project.write("gpu/gain.h", "#define GAIN 3\n").run(BUILD).ok();
        assert!(ir() != first);
        project.replace("host.c", "__gain", "__again").run(BUILD).exits(1).says("unknown-entry");
        project
            .replace("kernels.toml", "{out}/{name}", "{name}")
            .run("check")
            .exits(2)
            .says("cannot be committed");
    }
}
