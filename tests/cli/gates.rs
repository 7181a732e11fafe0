//! Each gate of `rebuild` fires, holds everything back, and yields only as documented.

mod moves;
mod replaced_file;

use crate::support::{CUDA_12_8, CUDA_13_1, Project, kernel};

const AMPERE_KERNEL: &str = include_str!("../../native/kernels/gemm_mma.cu");
const UNDEFINED_KERNEL: &str =
    "extern __device__ float elsewhere();\n__global__ void k(float* x) { *x = elsewhere(); }";
const GREEDY_KERNEL: &str = "__global__ void k(int* x) { __shared__ int s[20000]; s[x[0]] = 1; __syncthreads(); *x = s[x[1]]; }";

#[test]
fn a_new_file_is_reported_as_new_and_needs_no_acceptance() {
    Project::with_kernels(&["a"])
        .run("rebuild")
        .ok()
        .says("ptx/a.ptx  new: ISA 8.7, sm_75, 1 entry");
}

#[test]
fn a_refusal_holds_back_innocent_files_and_accepting_needs_no_toolkit() {
    let mut project = Project::built(&["a", "b"]);
    project.append("gpu/a.cu", &kernel("extra", "1")).write("gpu/b.cu", kernel("b", "2"));
    let refused = project.without_writing("rebuild").exits(1).finds(&["entry-added ptx/a.ptx"]);
    assert_eq!(
        refused.rows("kernels", &["name", "status", "written"]),
        ["a compiled false", "b compiled false"]
    );

    let accepted = project.offer(&[]).json("rebuild --accept-changes").ok();
    assert_eq!(
        accepted.rows("kernels", &["name", "status", "written"]),
        ["a cached true", "b cached true"]
    );
    project.json("check").ok().finds(&[]);
}

#[test]
fn a_lost_extern_c_is_a_removal_and_an_addition() {
    let project = Project::built(&["a"]);
    project.replace("gpu/a.cu", "extern \"C\" ", "");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["entry-added ptx/a.ptx", "entry-removed ptx/a.ptx"])
        .says("a(float*, int)");
}

#[test]
fn a_parameter_that_changes_size_is_refused_even_if_the_old_file_is_gone() {
    let project = Project::built(&["a"]);
    project.replace("gpu/a.cu", "int n", "long long n").remove("ptx/a.ptx");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["signature-changed ptx/a.ptx"])
        .says("(u64, u32) -> (u64, u64)");
}

#[test]
fn a_file_that_the_lock_does_not_describe_is_compared_too() {
    let project = Project::built(&["a"]);
    project.write("other.cu", kernel("a", "1") + &kernel("handmade", "1"));
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_80 other.cu -o ptx/a.ptx");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["entry-removed ptx/a.ptx", "target-mismatch ptx/a.ptx"]);
    project.run("rebuild --accept-changes").ok().says("sm_80 -> sm_75, 1 entry (1 removed)");
}

#[test]
fn a_raised_isa_needs_acceptance_and_none_lifts_the_ceiling() {
    let mut project = Project::built(&["a"]);
    project.offer(&[CUDA_13_1]).replace("toolchains.toml", "12.8", "13.1");
    project
        .without_writing("rebuild --accept-changes")
        .exits(1)
        .finds(&["isa-too-new ptx/a.ptx"])
        .kernels(&["a failed"]);
    project.json("doctor").exits(1).finds(&["isa-too-new ptx/a.ptx"]);

    project.replace("kernels.toml", "8.7", "9.1");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["isa-too-new ptx/a.ptx"])
        .says("would rise from PTX ISA 8.7 to 9.1");
    project.run("rebuild --accept-changes").ok();
    project.replace("kernels.toml", "9.1", "8.7");
    project.without_writing("rebuild").exits(1).finds(&["isa-too-new ptx/a.ptx"]);
}

#[test]
fn a_deleted_source_takes_its_output_along_only_when_accepted_and_unedited() {
    let project = Project::built(&["kept", "plain", "edited"]);
    project.remove("gpu/plain.cu").remove("gpu/edited.cu").append("ptx/edited.ptx", "// mine\n");
    let removed = ["entry-removed ptx/edited.ptx", "entry-removed ptx/plain.ptx"];
    project.json("check").exits(1).finds(&removed);
    project.without_writing("rebuild").exits(1).finds(&removed);

    project.json("rebuild --accept-changes").ok().finds(&["orphan ptx/edited.ptx"]);
    assert!(!project.path("ptx/plain.ptx").exists() && project.path("ptx/edited.ptx").exists());
    assert!(!project.read("kernels.lock").contains("plain"));
    project.json("check").ok().finds(&["orphan ptx/edited.ptx"]);
}

#[test]
fn a_moved_output_is_not_deleted_through_a_link_at_its_old_place() {
    let project = Project::built(&["a"]);
    std::fs::rename(project.path("ptx"), project.path("assets")).unwrap();
    std::os::unix::fs::symlink("assets", project.path("ptx")).unwrap();
    project
        .replace("kernels.toml", "\"ptx\"", "\"assets\"")
        .run("rebuild")
        .exits(1)
        .says("`a` now goes to assets/a.ptx");
    project.run("rebuild --accept-changes").ok();
    project.json("check").ok().finds(&[]);
}

#[test]
fn replacing_a_file_that_cannot_be_compared_is_said() {
    Project::with_kernels(&["a"])
        .write("ptx/a.ptx", "")
        .run("rebuild")
        .ok()
        .says("could not be compared, because that is empty");
}

#[test]
fn deleting_the_last_source_is_a_removal_and_no_typo() {
    let project = Project::built(&["a"]);
    project.remove("gpu/a.cu").json("check").exits(1).finds(&["entry-removed ptx/a.ptx"]);
}

#[test]
fn every_failed_compile_is_shown_with_nvccs_message() {
    let project = Project::with_kernels(&["good"]);
    project
        .write("gpu/a.cu", kernel("a", "first_typo"))
        .write("gpu/b.cu", "#include \"nowhere.h\"\n");
    project
        .without_writing("rebuild")
        .exits(1)
        .finds(&["compile-failed ptx/a.ptx", "compile-failed ptx/b.ptx"])
        .kernels(&["a failed", "b failed", "good compiled"])
        .says("first_typo")
        .says("nowhere.h: No such file");
}

#[test]
fn what_ptxas_rejects_is_not_written() {
    let project = Project::with_kernels(&[]);
    project
        .write("gpu/mma.cu", AMPERE_KERNEL)
        .write("gpu/undefined.cu", UNDEFINED_KERNEL)
        .write("gpu/greedy.cu", GREEDY_KERNEL);
    let failed = [
        "assemble-failed ptx/greedy.ptx",
        "assemble-failed ptx/mma.ptx",
        "assemble-failed ptx/undefined.ptx",
    ];
    project
        .without_writing("rebuild --accept-changes")
        .exits(1)
        .finds(&failed)
        .says("requires .target sm_80");

    project.append(
        "kernels.toml",
        "[[override]]\nkernels = ['mma']\narch = 86\n\
         [[override]]\nkernels = ['undefined']\nflags = ['-rdc=true']\n\
         [[override]]\nkernels = ['greedy']\nassemble = false\nreason = 'a test'\n",
    );
    project.json("rebuild").ok().finds(&[]);
    project.replace("kernels.toml", "assemble = false", "assemble = true");
    project.without_writing("rebuild").exits(1).finds(&["assemble-failed ptx/greedy.ptx"]);
}

#[test]
fn ptxas_on_several_threads_rejects_the_same_faults() {
    let others = kernel("first", "1") + &kernel("second", "2");
    for (faulty, cause) in [
        (AMPERE_KERNEL, "requires .target"),
        (GREEDY_KERNEL, "too much shared"),
        (UNDEFINED_KERNEL, "Unresolved"),
    ] {
        let project = Project::with_kernels(&[]);
        project.write("gpu/a.cu", others.clone() + faulty);
        project.json("rebuild -j4").exits(1).finds(&["assemble-failed ptx/a.ptx"]).says(cause);
    }
}

#[test]
fn a_kernel_that_misses_one_of_the_gpus_is_refused() {
    let project = Project::built(&["a"]);
    project.append("kernels.toml", "gpus = ['sm_70', 'sm_86']\n");
    project.json("check").exits(1).finds(&["no-image ptx/a.ptx"]).says("does not run on sm_70,");
    project.without_writing("rebuild").exits(1).finds(&["no-image ptx/a.ptx"]);
    project
        .append("kernels.toml", "[[override]]\nkernels = 'a'\ngpus = 'sm_86'\n")
        .json("check")
        .ok();
}

#[test]
fn named_kernels_are_written_and_the_faults_of_others_only_warn() {
    let project = Project::with_kernels(&["a", "b"]);
    let run = project.json("rebuild a").ok().kernels(&["a compiled"]);
    assert_eq!(
        run.rows("findings", &["severity", "code", "path"]),
        ["warning missing-output ptx/b.ptx"]
    );
    project.json("check").exits(1).finds(&["missing-output ptx/b.ptx"]);
    project.run("rebuild aa").exits(2).says("did you mean `a`?");
}

#[test]
fn a_dry_run_gates_but_writes_nothing() {
    let project = Project::built(&["a"]);
    project
        .write("gpu/a.cu", kernel("a", "2"))
        .without_writing("rebuild --dry-run")
        .ok()
        .says("gpu/a.cu changed");
    project.write("gpu/a.cu", kernel("b", "2")).without_writing("rebuild --dry-run").exits(1);
}

#[test]
fn an_architecture_that_the_pin_cannot_build_is_named_before_compiling() {
    for (pin, arch, advice) in [
        ("13.1", "compute_61", "on this machine: nvcc 12.8.93"),
        ("13.1", "sm_101", "calls this GPU sm_110"),
        ("12.8", "sm_121a", "CUDA 12.9 and later can"),
    ] {
        let mut project = Project::with_kernels(&["a"]);
        project.offer(&[CUDA_12_8, CUDA_13_1]).replace("toolchains.toml", "12.8", pin);
        project.replace("kernels.toml", "sm_75", arch).replace("kernels.toml", "8.7", "9.1");
        project
            .without_writing("rebuild")
            .exits(2)
            .finds(&["unsupported-arch ptx/a.ptx"])
            .says(advice);
        project.json("doctor").exits(1).says(advice);
    }
}

#[test]
fn one_project_can_mix_toolchains_architectures_and_variants() {
    let mut project = Project::with_kernels(&["a", "next"]);
    project.offer(&[CUDA_12_8, CUDA_13_1]).write(
        "toolchains.toml",
        "default = 'old'\n[toolchain.old]\ncuda = '12.8.1'\n[toolchain.new]\ncuda = 13.1\n",
    );
    project.replace("kernels.toml", "\"ptx\"", "'ptx/{name}_{arch}.ptx'").replace(
        "kernels.toml",
        "\"sm_75\"",
        "[7.5, '9.0a']",
    );
    project.append(
        "kernels.toml",
        "[[override]]\nkernels = ['n*']\ntoolchain = 'new'\n\
         arch = ['sm_100f', 'sm_121a']\nmin-driver = 590\n\
         [[kernel]]\nname = 'wide'\nsource = 'gpu/a.cu'\narch = 80\n\
         output = 'wide.ptx'\nflags = '-Da=wide'\n",
    );
    project.json("rebuild").ok().finds(&[]);
    assert_eq!(
        project.json("check").ok().rows("modules", &["path", "version", "target", "entries"]),
        [
            "ptx/a_sm_75.ptx 8.7 sm_75 [\"a\"]",
            "ptx/a_sm_90a.ptx 8.7 sm_90a [\"a\"]",
            "ptx/next_sm_100f.ptx 9.1 sm_100f [\"next\"]",
            "ptx/next_sm_121a.ptx 9.1 sm_121a [\"next\"]",
            "wide.ptx 8.7 sm_80 [\"wide\"]",
        ]
    );
}

#[test]
fn no_output_leaves_the_root_through_a_link() {
    let project = Project::with_kernels(&["a"]);
    let outside = project.sandbox.join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::os::unix::fs::symlink(&outside, project.path("ptx")).unwrap();
    project.without_writing("rebuild").exits(2).says("leads outside the project");
    assert_eq!(outside.read_dir().unwrap().count(), 0);
}

#[test]
fn no_name_is_executed_by_nvccs_shell() {
    let project = Project::with_kernels(&["a"]);
    project.write("gpu/$(touch hit).cu", kernel("k", "1"));
    project.without_writing("rebuild").exits(2).says("holds `$`, which nvcc would hand to a shell");
    Project::empty("`touch hit`")
        .configured(&["a"])
        .without_writing("rebuild")
        .exits(2)
        .says("would hand to a shell");

    project
        .remove("gpu/$(touch hit).cu")
        .write("gpu/b; touch hit & (x) #.cu", kernel("k", "sizeof(TEXT)"));
    project.configure(r#"flags = ['-DTEXT=\"; touch hit; \"']"#).run("rebuild").ok();
    assert!(!project.path("hit").exists());
}
