//! `[[binary]]`: machine code is an output like any other.

mod verdicts;

use std::fs;

use crate::support::{CUDA_12_8, Project, kernel};

const FAT: &str = "[[binary]]\noutput = \"bin/{name}.fatbin\"\narch = [\"sm_80\", \"sm_90\"]\n";

fn with_fat_binary() -> Project {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", FAT).run("rebuild").ok();
    project
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    fs::read(project.path(path)).unwrap()
}

/// How often a command ran ptxas.
fn assemblies(project: &Project, arguments: &str) -> usize {
    let run = project.run(&format!("{arguments} -v")).ok();
    run.stderr.lines().filter(|line| line.contains("/ptxas ")).count()
}

#[test]
fn cubins_are_nvccs_own_bytes_with_flags_for_ptxas_too() {
    let source = "extern \"C\" __global__ void a(float* x) { x[threadIdx.x] = x[1] / x[2] + x[3] * x[4]; }\n";
    let mut distinct = Vec::new();
    for flags in ["", "-Xptxas=-O1 --maxrregcount=24 --fmad=false"] {
        let project = Project::with_kernels(&[]);
        project
            .write("gpu/a.cu", source)
            .configure(&format!("flags = {:?}", flags.split_whitespace().collect::<Vec<_>>()));
        project.append(
            "kernels.toml",
            "[[binary]]\noutput = \"bin/{name}_{arch}.cubin\"\narch = [\"sm_75\", \"sm_90\"]\n",
        );
        project.run("rebuild").ok();
        for arch in ["sm_75", "sm_90"] {
            project.nvcc(
                CUDA_12_8,
                &format!(
                    "-cubin -gencode=arch=compute_75,code={arch} {flags} gpu/a.cu -o ../own.cubin"
                ),
            );
            let ours = bytes(&project, &format!("bin/a_{arch}.cubin"));
            assert!(ours == bytes(&project, "../own.cubin"), "{arch} with `{flags}`");
            assert!(!distinct.contains(&ours));
            distinct.push(ours);
        }
    }
}

#[test]
fn a_fat_binary_is_the_same_in_any_folder_and_holds_what_was_asked() {
    let (project, other) = (with_fat_binary(), Project::empty("é (2)").configured(&["a"]));
    other.append("kernels.toml", FAT).run("rebuild").ok();
    assert!(project.files() == other.files());
    project.run("verify").ok().says("2 of 2 files");
    project.run("audit bin/a.fatbin --gpu sm_86").ok().says("has sm_80");
    project.run("audit bin/a.fatbin --gpu sm_120").ok().says("compute_75");

    project
        .append("kernels.toml", "ptx = false\n")
        .json("check")
        .exits(1)
        .finds(&["stale bin/a.fatbin"]);
    project.run("rebuild").ok();
    project.run("audit bin/a.fatbin --gpu sm_120").exits(1);
}

#[test]
fn each_image_is_assembled_once_and_also_proves_that_the_ptx_loads() {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", FAT);
    assert_eq!(assemblies(&project, "rebuild"), 2);
    project.replace("kernels.toml", "\"sm_90\"", "\"sm_90\", \"sm_86\"");
    project
        .run("check")
        .exits(1)
        .says("its architectures changed from sm_80, sm_90 to sm_80, sm_86, sm_90");
    assert_eq!(assemblies(&project, "rebuild"), 1);
    project.remove("bin/a.fatbin").json("check").exits(1).finds(&["missing-output bin/a.fatbin"]);
    assert_eq!(assemblies(&project, "rebuild"), 0);
    project.json("check").ok().finds(&[]);
}

#[test]
fn a_flag_for_ptxas_counts_without_a_binary_too() {
    let project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", crate::resources::hungry("__launch_bounds__(1024)"));
    project.run("rebuild").ok();
    project.configure("flags = [\"-Xptxas=--warn-on-spills,-Werror\"]");
    project.without_writing("rebuild").exits(1).finds(&["assemble-failed ptx/a.ptx"]);
}

#[test]
fn a_mangled_binary_is_named_as_such_and_restored() {
    let project = with_fat_binary();
    let sound = bytes(&project, "bin/a.fatbin");
    let crlf =
        sound.iter().flat_map(|&byte| if byte == b'\n' { vec![b'\r', byte] } else { vec![byte] });
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n".to_vec();
    let cases = [
        (crlf.collect(), "CRLF line ends"),
        (String::from_utf8_lossy(&sound).into_owned().into_bytes(), "saved as text"),
        (sound[..100].to_vec(), "cut short"),
        (pointer, "Git LFS pointer"),
    ];
    for (mangled, cause) in cases {
        project
            .write("bin/a.fatbin", mangled)
            .json("check")
            .exits(1)
            .finds(&["invalid-binary bin/a.fatbin"])
            .says(cause);
        project.run("rebuild").ok();
        assert!(bytes(&project, "bin/a.fatbin") == sound);
    }
}

#[test]
fn what_cannot_be_built_is_refused_before_anything_compiles() {
    for (arch, cause) in [("sm_121", "sm_121"), ("sm_61", "runs on none of sm_61")] {
        let mut project = Project::with_kernels(&["a"]);
        project.fake_nvcc("touch compiled");
        project
            .append("kernels.toml", &FAT.replace("[\"sm_80\", \"sm_90\"]", &format!("\"{arch}\"")));
        project.without_writing("rebuild").exits(2).says(cause);
    }
}

#[test]
fn a_users_file_is_kept_and_a_binary_that_left_the_configuration_goes() {
    let project = Project::with_kernels(&["a"]);
    project.append("kernels.toml", FAT).write("bin/a.fatbin", "my notes");
    project.without_writing("rebuild").exits(1).finds(&["unlocked bin/a.fatbin"]);
    project.run("rebuild --accept-changes").ok();
    project.replace("kernels.toml", FAT, "").run("check").exits(1);
    project.run("rebuild --accept-changes").ok();
    assert!(!project.path("bin/a.fatbin").exists());
}

#[test]
fn diff_reads_binaries_alone_and_beside_their_ptx() {
    let project = with_fat_binary();
    project.commit().write("../old.fatbin", bytes(&project, "bin/a.fatbin"));
    project.run("diff --base HEAD --exit-code").ok().says("1 binary: 1 identical");
    project.write("gpu/a.cu", kernel("b", "2")).replace("kernels.toml", "sm_90", "sm_86");
    project.run("rebuild --accept-changes").ok();

    let run = project.json("diff --base HEAD").ok();
    assert_eq!(run.rows("files", &["path"]), ["ptx/a.ptx"]);
    assert_eq!(run.rows("binaries", &["status", "added", "removed"]), [r#"changed ["b"] ["a"]"#]);
    let run = project.run("diff ../old.fatbin bin/a.fatbin --exit-code").exits(1);
    run.says("loses sm_90; gains sm_86; new code for sm_80")
        .says("entry-removed")
        .says("(u64, u32)");
    project
        .write("../old.fatbin", "text")
        .run("diff ../old.fatbin bin/a.fatbin --exit-code")
        .exits(1)
        .says("invalid-binary");
}

#[test]
fn a_users_file_in_place_of_a_locked_binary_is_kept() {
    let project = with_fat_binary();
    project
        .write("bin/a.fatbin", "my notes")
        .json("check bin")
        .exits(1)
        .finds(&["edited bin/a.fatbin"]);
    project.without_writing("rebuild").exits(1).finds(&["edited bin/a.fatbin"]);
    project.write("bin/a.fatbin", fs::read("/bin/sh").unwrap()).without_writing("rebuild").exits(1);
    project.run("rebuild --accept edited").ok();
}

#[test]
fn one_of_a_kernels_binaries_should_run_on_each_of_the_policys_gpus() {
    let project = Project::with_kernels(&["a"]);
    project
        .append("kernels.toml", "gpus = [\"sm_86\", \"sm_90\"]\n")
        .append("kernels.toml", &FAT.replace(".fatbin", "_{cc}.cubin"));
    project.json("rebuild").ok().finds(&[]);
    project
        .replace("kernels.toml", "\"sm_86\"", "\"sm_75\"")
        .json("check")
        .ok()
        .finds(&["no-image bin/a_80.cubin"]);
}
