//! Projects as they are: several folders, an SDK, frozen files, several projects in one repository.

mod frozen;
mod linked;
mod optix;
mod sdk;
mod unkept;

use crate::support::{KERNELS, Project, TOOLCHAINS, kernel};

/// `audio` and `video` each have a kernel `mix`, and a header of their own.
fn with_two_folders() -> Project {
    let project = Project::with_kernels(&[]);
    project.replace("kernels.toml", "gpu/*.cu", "*/kernels/*.cu");
    project.replace(
        "kernels.toml",
        "\"ptx\"",
        "'{dir}/ptx/{name}_{cc}.ptx'\ninclude = '{dir}/../include'",
    );
    for (folder, gain) in [("audio", 1), ("video", 2)] {
        project.write(&format!("{folder}/include/gain.h"), format!("#define GAIN {gain}\n"));
        project.write(
            &format!("{folder}/kernels/mix.cu"),
            "#include <gain.h>\n".to_owned() + &kernel("mix", "GAIN"),
        );
    }
    project
}

#[test]
fn namesakes_in_two_folders_have_their_own_headers_and_overrides() {
    let project = with_two_folders();
    project.append("kernels.toml", "[[override]]\nkernels = 'audio/**'\narch = ['8.6', '9.0a']\n");
    let built = |arguments| project.json(arguments).ok().rows("kernels", &["path"]);
    assert_eq!(built("rebuild video/kernels/mix.cu"), ["video/kernels/ptx/mix_75.ptx"]);
    assert_eq!(
        built("rebuild mix"),
        [
            "audio/kernels/ptx/mix_86.ptx",
            "audio/kernels/ptx/mix_90a.ptx",
            "video/kernels/ptx/mix_75.ptx"
        ]
    );
    project
        .append("video/include/gain.h", "\n")
        .json("check")
        .exits(1)
        .finds(&["stale video/kernels/ptx/mix_75.ptx"]);

    // One folder's sm_75 does not serve the other's users.
    project.replace("kernels.toml", "[policy]", "[policy]\ngpus = 'sm_80'");
    project.run("check").exits(1).says("audio/kernels/ptx/mix_86.ptx does not run on sm_80");
}

#[test]
fn a_sources_path_beats_its_name_and_one_that_matches_nothing_is_an_error() {
    let project = with_two_folders();
    project.append("kernels.toml", "[[override]]\nkernels = 'audio/kernels/mix.cu'\narch = '8.6'\n[[override]]\nkernels = 'mix'\narch = '8.0'\n");
    project.json("check").exits(1).finds(&[
        "missing-output audio/kernels/ptx/mix_86.ptx",
        "missing-output video/kernels/ptx/mix_80.ptx",
    ]);
    project.replace("kernels.toml", "'audio/kernels/mix.cu'", "'adio/kernels/mix.cu'");
    project
        .run("check")
        .exits(2)
        .says("kernels.toml:10")
        .says("did you mean `audio/kernels/mix.cu`?");
}

#[test]
fn check_judges_each_path_by_its_own_project() {
    let mut project = Project::empty("repository");
    project.offer(&[crate::support::CUDA_12_8]);
    for name in ["a", "deep/b"] {
        project
            .write(&format!("{name}/kernels.toml"), KERNELS)
            .write(&format!("{name}/toolchains.toml"), TOOLCHAINS);
        project
            .write(&format!("{name}/gpu/k.cu"), kernel("k", "1"))
            .run(&format!("-C {name} rebuild"))
            .ok();
    }
    assert_eq!(
        project.json("check .").ok().rows("modules", &["path"]),
        ["a/ptx/k.ptx", "deep/b/ptx/k.ptx"]
    );

    project.write("deep/b/gpu/k.cu", kernel("k", "2"));
    for paths in [".", "a deep/b", "deep", "deep/b/ptx", "deep/b/ptx/k.ptx"] {
        let run = project.json(&format!("check {paths}")).exits(1);
        run.finds(&["stale deep/b/ptx/k.ptx"]).says("ptxbuild -C deep/b rebuild k");
    }
    project.json("-C a check ../deep").exits(1).finds(&["stale ../deep/b/ptx/k.ptx"]);
    project.run("check a").ok();
    project
        .write("loose.ptx", "")
        .json("check .")
        .exits(1)
        .finds(&["skipped ./loose.ptx", "stale deep/b/ptx/k.ptx"]);
    project.remove("a/ptx/k.ptx").json("check a").exits(1).finds(&["missing-output a/ptx/k.ptx"]);
    project
        .append("a/kernels.toml", "typo = 1\n")
        .json("check .")
        .exits(2)
        .finds(&["invalid-config a/kernels.toml"])
        .says("--> a/kernels.toml:7");
}

#[test]
fn an_output_or_a_lock_that_git_ignores_gets_a_warning_until_it_is_tracked() {
    let project = Project::with_kernels(&["a"]);
    project.git("init -q").ok();
    project.write(".gitignore", "*.ptx\n*.lock\n");
    project.json("rebuild").ok().finds(&["ignored kernels.lock", "ignored ptx/a.ptx"]);
    project.git("add --force ptx kernels.lock").ok();
    project.write("gpu/a.cu", kernel("a", "2")).json("rebuild").ok().finds(&[]);
}

#[test]
fn kernels_that_were_given_one_name_serve_the_gpus_together() {
    let project = Project::with_kernels(&["g"]);
    project.write("hopper/g.cu", "").append("kernels.toml", "gpus = ['sm_75', 'sm_90']\n[[kernel]]\nsource = 'hopper/g.cu'\narch = 'sm_90'\noutput = 'ptx/hopper'\n");
    project.run("check").exits(1).never_says("no-image");
}

#[test]
fn a_failed_compile_names_an_include_folder_that_is_not_there() {
    let project = with_two_folders();
    project.replace("kernels.toml", "../include", "../includes");
    project
        .run("rebuild audio/kernels/mix.cu")
        .exits(1)
        .says("names audio/includes, and there is no such folder");
}
