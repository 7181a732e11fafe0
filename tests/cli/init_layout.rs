//! What `init` pairs and writes. There is no toolkit here, so the PTX is only headers and entries.

use crate::support::{Project, kernel};

fn ptx(nvcc: &str, target: &str, entry: &str, code: &str) -> String {
    let isa = if nvcc.starts_with("12.8") { "8.7" } else { "9.1" };
    format!(
        "// Cuda compilation tools, release {}, V{nvcc}\n.version {isa}\n.target {target}\n.address_size 64\n\
         .visible .entry {entry}()\n{{\n{code}\nret;\n}}\n",
        &nvcc[..4]
    )
}

/// A project of `(source, output, target)`. A source's entry is named after its whole path.
fn laid_out(files: &[(&str, &str, &str)]) -> Project {
    let project = Project::empty("project");
    for (source, output, target) in files {
        let entry = source.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        project
            .write(source, kernel(&entry, "1"))
            .write(output, ptx("12.8.93", target, &entry, ""));
    }
    project
}

/// Runs `init`, shows that `check` plans just these files with their targets, and returns kernels.toml.
#[track_caller]
fn adopted(project: &Project, files: &[(&str, &str, &str)]) -> String {
    let mut expected: Vec<String> = files
        .iter()
        .map(|(source, output, target)| format!("{output} {source} {target}"))
        .collect();
    expected.sort();
    assert_eq!(project.json("init").ok().rows("files", &["path", "source", "target"]), expected);
    assert_eq!(project.json("check").rows("findings", &["code"]), vec!["unlocked"; files.len()]);
    project.read("kernels.toml")
}

#[test]
fn common_layouts_become_one_template() {
    let arch_in_name = [
        ("gpu/a.cu", "ptx/a_sm_75.ptx", "sm_75"),
        ("gpu/a.cu", "ptx/a_sm_90a.ptx", "sm_90a"),
        ("gpu/b.cu", "ptx/b_sm_75.ptx", "sm_75"),
    ];
    for (files, output) in [
        (&arch_in_name[..], "ptx/{name}_{arch}.ptx"),
        (&[("a.cu", "sm_75/a.ptx", "sm_75"), ("a.cu", "sm_86/a.ptx", "sm_86")], "{arch}"),
        (&[("x/k.cu", "x/k.ptx", "sm_75"), ("y/k.cu", "y/k.ptx", "sm_75")], "{dir}"),
        (&[("x/k.cu", "out/x/k.ptx", "sm_75"), ("y/k.cu", "out/y/k.ptx", "sm_75")], "out/{dir}"),
        (
            &[("x/src/a.cu", "x/ptx/a.ptx", "sm_75"), ("y/src/b.cu", "y/ptx/b.ptx", "sm_80")],
            "{dir}/../ptx",
        ),
        (&[("a.cu", "a.cu.ptx", "sm_75")], "./{name}.cu.ptx"),
    ] {
        let toml = adopted(&laid_out(files), files);
        assert!(
            toml.contains(&format!("output = \"{output}\"")) && !toml.contains("[[kernel]]"),
            "{toml}"
        );
    }
}

#[test]
fn outputs_that_fit_no_template_get_tables_of_their_own() {
    let files = [
        ("gpu/sum.cu", "ptx/sum.ptx", "sm_75"),
        ("gpu/sum.cu", "ptx/sum_f16.ptx", "sm_80"),
        ("gpu/odd [1].cu", "ptx/odd [1].ptx", "sm_75"),
        ("gpu/plain.cu", "ptx/plain.ptx", "sm_75"),
        ("gpu/named.cu", "assets/module.ptx", "sm_75"),
        ("other/sum.cu", "other/sum.ptx", "sm_86"),
    ];
    assert_eq!(adopted(&laid_out(&files), &files).matches("[[kernel]]").count(), 4);
}

#[test]
fn build_folders_and_ignored_files_are_passed_over_but_tracked_ones_are_not() {
    let files = [
        ("gpu/a.cu", "ptx/a.ptx", "sm_75"),
        ("gpu/b.cu", "ptx/b.ptx", "sm_75"),
        ("gpu/c.cu", "ptx/c.ptx", "sm_75"),
    ];
    let project = laid_out(&files);
    project.write(".gitignore", "b.ptx\nscratch*\n").write("out/CMakeCache.txt", "");
    for copy in ["build/a.ptx", "out/a.ptx", "scratch/a.ptx", ".hidden/a.ptx"] {
        project.write(copy, project.read("ptx/a.ptx"));
    }
    project
        .write("gpu/scratch.cu", kernel("scratch", "1"))
        .write("gpu/bench.cu", kernel("bench", "1"));
    project.git("init").ok();
    project.git("add --force ptx build").ok();
    assert!(adopted(&project, &files).contains(r#"exclude = ["gpu/bench.cu", "gpu/scratch.cu"]"#));
    project.run("init --force").ok().says("left out, for want of PTX: gpu/bench.cu\n");
}

#[test]
fn without_cuda_the_flags_are_guessed_and_marked_so() {
    let project = laid_out(&[("gpu/plain.cu", "ptx/plain.ptx", "sm_75")]);
    project
        .write("gpu/fast.cu", kernel("fast", "1"))
        .write("ptx/fast.ptx", ptx("13.1.115", "sm_75", "fast", "mul.ftz.f32 a, b, c;"));
    let run =
        project.json("init").ok().finds(&["unverified ptx/fast.ptx", "unverified ptx/plain.ptx"]);
    assert_eq!(
        run.rows("files", &["status", "flags"]),
        [r#"unverified ["--use_fast_math"]"#, "unverified []"]
    );
    assert!(project.read("kernels.toml").contains("unverified guesses"));
    project
        .run("init --force")
        .ok()
        .says("chose CUDA 12.8; the ISA limit is 8.7, which drivers from R570 on can load")
        .says("1 file to bring down to the ISA limit")
        .says("next: `ptxbuild toolchain install`");
    // No conda client is on PATH, so the install fails, and says why.
    project.run("init --force --install").ok().says("cannot install CUDA 13.1.115");
}

#[test]
fn architectures_that_no_one_toolkit_built_keep_their_own() {
    let project = laid_out(&[("old.cu", "old.ptx", "sm_61")]);
    project
        .write("new.cu", kernel("fresh", "1"))
        .write("new.ptx", ptx("13.1.115", "sm_121a", "fresh", ""));
    let toml =
        adopted(&project, &[("old.cu", "old.ptx", "sm_61"), ("new.cu", "new.ptx", "sm_121a")]);
    assert!(toml.contains("toolchain = \"cuda-13-1\"\nmax-ptx-version = \"9.1\""), "{toml}");
}

#[test]
fn options_choose_the_pin_and_the_ceiling() {
    let project = laid_out(&[("k.cu", "k.ptx", "sm_75")]);
    let json = project.without_writing("init --dry-run --min-driver 550").ok().json();
    assert_eq!([&json["cuda"], &json["max_ptx_version"]], ["12.4", "8.4"]);
    project
        .without_writing("init --cuda 13.1 --max-ptx-version 8.7")
        .exits(2)
        .says("above the ceiling");
    project.run("init --cuda 13.1").ok().says("rebuild --accept-changes");
}

#[test]
fn a_configuration_is_replaced_only_by_force_and_keeps_where_toolkits_are() {
    let project = laid_out(&[("k.cu", "k.ptx", "sm_75")]);
    project.write(
        "toolchains.toml",
        "search = ['E:\\CUDA']\n[toolchain.mine]\ncuda = \"13.1\"\nmsvc = \"14.44\"\n",
    );
    project.without_writing("init").exits(2).says("toolchains.toml exists already");

    project
        .write("kernels.lock", "not a lock")
        .without_writing("init --force")
        .exits(2)
        .finds(&["invalid-lock kernels.lock"]);
    project.remove("kernels.lock").run("init --force").ok();
    let toml = project.read("toolchains.toml");
    assert!(
        [r#"search = ["E:\\CUDA"]"#, "msvc = \"14.44\"", "cuda = \"12.8\""]
            .iter()
            .all(|line| toml.contains(line)),
        "{toml}"
    );
}

#[test]
fn damaged_files_orphans_and_unusable_names_are_reported() {
    let project = laid_out(&[("gpu/add.cu", "ptx/add.ptx", "sm_86")]);
    project
        .write("gpu/empty.cu", kernel("empty", "1"))
        .write("ptx/empty.ptx", "")
        .write("gpu/$(id).cu", kernel("id", "1"));
    project.write("ptx/add_f32.ptx", ptx("13.1.115", "sm_75", "add_f32", ""));
    let run = project.json("init").ok().finds(&[
        "invalid-config gpu/$(id).cu",
        "invalid-ptx ptx/empty.ptx",
        "isa-too-new ptx/add_f32.ptx",
        "orphan ptx/add_f32.ptx",
        "unverified ptx/add.ptx",
    ]);
    assert_eq!(
        run.rows("files", &["path", "status", "target"]),
        ["ptx/add.ptx unverified sm_86", "ptx/empty.ptx new sm_86"]
    );
}

#[test]
fn sources_with_no_ptx_yet_get_a_starter_with_their_scripts_settings() {
    let project = Project::empty("project");
    project
        .write("src/k.cu", format!("#include \"k.cuh\"\n{}", kernel("k", "1")))
        .write("inc/k.cuh", "");
    project.write("src/test.cu", kernel("test", "1") + "int main() {}");
    project.write("make.sh", "nvcc -ptx -arch=sm_80 --use_fast_math src/k.cu");
    assert_eq!(
        project.json("init").ok().rows("files", &["path", "status", "target", "flags", "include"]),
        [r#"ptx/k.ptx new sm_80 ["--use_fast_math"] ["inc"]"#]
    );
    project.json("check").exits(1).finds(&["missing-output ptx/k.ptx"]);
}

#[test]
fn a_namesake_whose_macros_make_the_entries_beats_a_file_that_only_uses_them() {
    let project = laid_out(&[("gpu/test.cu", "ptx/typed.ptx", "sm_75")]);
    project.write("gpu/typed.cu", "#define KERNEL(a, b) __global__ void a##b() {}\n");
    adopted(&project, &[("gpu/typed.cu", "ptx/typed.ptx", "sm_75")]);
}

#[test]
fn ptx_with_no_source_in_reach_is_an_error() {
    let project = laid_out(&[("gpu/k.cu", "ptx/k.ptx", "sm_75")]);
    project.without_writing("-C ptx init").exits(2).says("no .cu file that makes any of it");
}
