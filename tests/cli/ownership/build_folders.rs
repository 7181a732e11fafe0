//! A build replaces and removes only what its own project put in the folder.

use std::fs;
use std::process::Command;

use super::{FILES, bytes, every_kind, patch};
use crate::support::{CUDA_12_8, Project, Run, kernel};

const BUILD: &str = "build --out-dir ../out";

#[test]
fn a_file_that_the_build_did_not_write_is_named_and_left() {
    for command in [BUILD, "build --out-dir ../out --force"] {
        let project = every_kind("{out}");
        project.run(BUILD).ok();
        for name in FILES {
            let (path, own) =
                (format!("../out/{name}"), bytes(&project, &format!("../out/{name}")));
            let patched = patch(&project, &path);
            for foreign in [patched, b"mine".to_vec()] {
                project.write(&path, &foreign);
                let run = project.json(command).exits(1).says("move it away");
                assert_eq!(run.rows("findings", &["path"]), [format!("{{out}}/{name}")]);
                assert_eq!(bytes(&project, &path), foreign);
            }
            project.write(&path, own);
        }
        // With no lock, they still hold the bytes that would be written.
        project.remove("../out/kernels.lock").json(command).ok().finds(&[]);
    }
}

#[test]
fn two_projects_share_a_folder_while_their_outputs_differ() {
    let project = every_kind("{out}");
    project.write("../out/kernels.lock", "conv = 1.4.2\n");
    for file in ["kernels.toml", "toolchains.toml"] {
        project.write(&format!("../video/{file}"), project.read(file).replace("a.h", "v.h"));
    }
    project.write("../video/gpu/v.cu", kernel("v", "1"));
    let video = "-C ../video build --out-dir ../out";
    for (command, status) in
        [(BUILD, "a compiled"), (video, "v compiled"), (BUILD, "a fresh"), (video, "v fresh")]
    {
        project.json(command).ok().finds(&[]).kernels(&[status]);
    }
    assert_eq!(project.read("../out/kernels.lock"), "conv = 1.4.2\n");

    let first = project.read("../out/a.ptx");
    project.write("../video/gpu/a.cu", kernel("a", "2")).run(video).exits(1).says("{out}/a.ptx");
    project
        .remove("../video/gpu/a.cu")
        .remove("../video/gpu/v.cu")
        .write("../video/gpu/w.cu", kernel("w", "1"));
    project.run(video).ok();
    assert_eq!(
        (project.read("../out/a.ptx"), project.path("../out/v.ptx").exists()),
        (first, false)
    );
}

#[test]
fn a_file_that_two_projects_make_alike_is_changed_and_removed_by_neither() {
    let project = every_kind("{out}");
    for file in ["kernels.toml", "toolchains.toml", "gpu/a.cu"] {
        project.write(&format!("../video/{file}"), project.read(file));
    }
    let video = || project.json("-C ../video build --out-dir ../out");
    project.run(BUILD).ok();
    video().ok().finds(&[]);

    project.write("../video/gpu/a.cu", kernel("other", "1"));
    let refused = video().exits(1).says("another project builds it too");
    assert_eq!(refused.rows("findings", &["path"]).len(), FILES.len());
    project.remove("../video/gpu/a.cu").write("../video/gpu/v.cu", kernel("v", "1"));
    project.replace("../video/kernels.toml", "a.h", "v.h");
    video().ok().says("may be another project's");
    project.json(BUILD).ok().finds(&[]).kernels(&["a fresh"]);
}

#[test]
fn a_project_that_moved_keeps_its_folder() {
    let mut project = every_kind("{out}");
    project.run(BUILD).ok();
    let moved = project.sandbox.join("moved");
    fs::rename(std::mem::replace(&mut project.root, moved.clone()), moved).unwrap();
    project.write("gpu/a.cu", kernel("other", "1")).json(BUILD).ok().finds(&[]);
    assert!(project.read("../out/a.h").contains("other"));
}

#[test]
fn what_a_killed_build_put_in_place_is_its_own() {
    let project = every_kind("{out}");
    project.run(BUILD).ok();
    let (out, mut half_done) = (project.sandbox.join("out"), 0);
    for step in 1.. {
        project.write("gpu/a.cu", kernel("second", "1"));
        if Run::of(&mut project.disturbed(BUILD, &out, "kill", step)).code == Some(0) {
            break;
        }
        half_done += usize::from(project.read("../out/a.ptx").contains("second"));
        project.write("gpu/a.cu", kernel("a", "1")).json(BUILD).ok().finds(&[]);
    }
    assert!(half_done > 0);
}

#[test]
fn a_depfile_or_a_stamp_takes_the_place_of_no_other_file() {
    let project = every_kind("{out}");
    project.write("../notes", "mine: \\\n  a\n").write("gpu/empty.h", "");
    project.write("gpu/a.cu", "#include \"empty.h\"\n".to_owned() + &kernel("a", "1"));
    for option in ["--depfile", "--stamp"] {
        for path in ["gpu/a.cu", "gpu/empty.h", "../notes", "../out/a.ptx", "../out/kernels.lock"] {
            project
                .without_writing(&format!("{BUILD} {option} {path}"))
                .exits(1)
                .says("a file of its own");
        }
    }
    assert_eq!(project.read("../notes"), "mine: \\\n  a\n");

    // Its own outlives the folder, and is replaced until someone adds to it.
    let with_depfile = format!("{BUILD} --depfile ../a.d --stamp ../stamp");
    project.run(&with_depfile).ok();
    fs::remove_dir_all(project.path("../out")).unwrap();
    project.write("gpu/a.cu", kernel("a", "1")).run(&with_depfile).ok();
    assert!(!project.read("../a.d").contains("empty.h"));
    project.append("../a.d", "extra: mine\n").run(&with_depfile).exits(1).says("../a.d");
}

/// The fixture is as 0.1.1 left it, with a lock of format 2 in each folder. Never regenerate it.
fn of_format_2() -> Project {
    let mut project = Project::empty("project");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/build-format-2/.");
    Run::of(Command::new("cp").args(["-R", fixture]).arg(&project.sandbox)).ok();
    project.offer(&[CUDA_12_8]);
    project
}

#[test]
fn a_folder_of_format_2_is_taken_over_by_its_project_and_by_no_other() {
    let project = of_format_2();
    project.json(BUILD).ok().finds(&[]).kernels(&["made fresh"]);
    project
        .write("../other/toolchains.toml", project.read("toolchains.toml"))
        .write("../other/o.cu", kernel("o", "1"));
    project.write("../other/kernels.toml", "sources = 'o.cu'\noutput = '{out}'\narch = 'sm_75'\n");
    project.run("-C ../other build --out-dir ../out").ok();

    project.replace("gpu/made.cu", "int n", "long n").json(BUILD).ok().finds(&[]);
    assert!(project.read("../out/made.json").contains("long"));
    assert!(project.read("../out/kernels.lock").contains("format = 3\nproject = \"../project\""));
    assert!(project.path("../out/o.ptx").exists());
}

#[test]
fn a_lock_that_names_no_project_lets_no_build_remove_a_file() {
    let project = of_format_2();
    let kernels = "sources = '*.cu'\noutput = '{out}'\narch = 'sm_75'\n\
        [[bindings]]\nlanguage = 'json'\npath = '{out}/made.json'\n";
    project
        .write("../other/kernels.toml", kernels)
        .write("../other/toolchains.toml", project.read("toolchains.toml"))
        .write("../other/o.cu", kernel("o", "1"));
    let other = || project.json("-C ../other build --out-dir ../out");
    other().exits(1).finds(&["unlocked {out}/made.json"]).says("another project");

    project.write("../other/made.cu", kernel("made", "2"));
    other().ok().says("may be another project's");
    assert!(project.path("../out/made.cubin").exists());
}

#[test]
fn edited_bindings_in_a_folder_of_format_2_are_copied_until_its_lock_has_their_hash() {
    let project = of_format_2();
    let patched = patch(&project, "../out/made.json");
    let run = project.json(BUILD).ok().finds(&["replaced {out}/made.json"]);
    let message = run.rows("findings", &["message"]).concat();
    let (_, copy) = message.split_once("kept as {out}").unwrap();
    assert_eq!(bytes(&project, &format!("../out{copy}")), patched);

    let project = of_format_2();
    project.json(BUILD).ok().finds(&[]);
    patch(&project, "../out/made.json");
    project.json(BUILD).exits(1).finds(&["unlocked {out}/made.json"]);
}

#[test]
fn untouched_bindings_of_format_2_need_no_copy() {
    let project = of_format_2();
    for source in ["gpu/kept.cu", "gpu/made.cu"] {
        project.replace(source, "int n", "long n");
    }
    project.json("rebuild --accept-changes").ok().finds(&[]);
    project.json(BUILD).ok().finds(&[]);
}

#[test]
fn bindings_of_format_2_are_no_reason_to_write_the_lock_and_are_not_taken_on_trust() {
    let project = of_format_2();
    project.without_writing("rebuild").ok().finds(&[]);
    project.append("kept.json", "mine\n").replace("gpu/kept.cu", "= 1", "= 2");
    project.json("rebuild").ok().finds(&["replaced kept.json"]);
    project
        .replace("gpu/kept.cu", "int n", "long n")
        .json("rebuild --accept-changes")
        .ok()
        .finds(&[]);
}
