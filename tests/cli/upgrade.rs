//! `upgrade`: the cost first, and then the TOML files and the outputs in one step.

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, kernel};

const UPGRADE: &str = "upgrade 13.1 --min-driver 590";

fn project() -> Project {
    let mut project = Project::with_kernels(&["a"]);
    project.offer(&[CUDA_12_8, CUDA_13_1]).replace(
        "toolchains.toml",
        "\"12.8\"",
        "\"12.8\" # ours",
    );
    project.append(
        "kernels.toml",
        "# for start-up\n[[binary]]\noutput = \"bin/{name}.fatbin\"\narch = \"sm_86\"\n",
    );
    project.run("rebuild").ok();
    project
}

#[test]
fn it_names_the_cost_and_drops_drivers_only_when_told_to() {
    let project = project();
    let before = project.files();
    let dry = project
        .without_writing("upgrade 13.1 --dry-run")
        .ok()
        .finds(&["isa-too-new kernels.toml"])
        .json();
    assert_eq!(
        (&dry["old"]["oldest_driver"], &dry["new"]["oldest_driver"]),
        (&570.into(), &590.into())
    );
    assert!(dry["lost_architectures"].as_array().unwrap().contains(&"sm_61".into()));
    project.run("upgrade 13.1 --dry-run --format markdown").ok().says("| drivers | R590 or later");
    project.without_writing("upgrade 13.1 --accept-changes").exits(1).says("--min-driver 590");

    project.run(UPGRADE).ok();
    assert!(project.read("toolchains.toml").contains("cuda = \"13.1\" # ours"));
    assert!(project.read("kernels.toml").contains("max-ptx-version = \"9.1\"\n# for start-up"));
    assert!(project.read("ptx/a.ptx").contains(".version 9.1"));
    project.json("check").ok().finds(&[]);

    project.run("upgrade 12.8 --max-ptx-version 8.7").ok().says("R570 or later, where it was R590");
    assert!(project.files() == before);
}

#[test]
fn new_spills_and_a_new_interface_are_reported_and_the_interface_needs_accepting() {
    let project = project();
    let bounds = "\n#if __CUDACC_VER_MAJOR__ > 12\n__launch_bounds__(1024)\n#endif\n";
    project
        .write("gpu/a.cu", crate::resources::hungry(bounds))
        .run("rebuild --accept-changes")
        .ok();
    let run = project.run("upgrade 13.1 --dry-run --gpu sm_86").exits(1);
    run.says("1 change, listed below").says("more in 1 kernel on sm_86").says("bytes spilled");
    project
        .without_writing(UPGRADE)
        .exits(1)
        .finds(&["signature-changed ptx/a.ptx", "spills ptx/a.ptx"]);
    project.run(&format!("{UPGRADE} --accept signature-changed")).ok();
}

#[test]
fn a_wrong_version_a_missing_toolkit_and_a_lost_architecture_change_nothing() {
    let mut project = project();
    project.without_writing("upgrade 12.7").exits(2).says("not a release that ptxbuild knows");
    project
        .without_writing("upgrade 13.1 --toolchain portible")
        .exits(2)
        .says("did you mean `portable`");
    project.offer(&[CUDA_12_8]).without_writing(UPGRADE).exits(2).says("toolchain install");
    project.offer(&[CUDA_12_8, CUDA_13_1]).replace("kernels.toml", "sm_75", "sm_61");
    project.without_writing(UPGRADE).exits(2).says("sm_61");
}

#[test]
fn after_a_kill_at_each_step_rebuild_or_upgrade_completes_it() {
    let project = project();
    let before = project.files();
    project.run(UPGRADE).ok();
    let after = project.files();
    let mut mixed_states = 0;
    for (step, mend) in (1..).flat_map(|step| [(step, "rebuild"), (step, UPGRADE)]) {
        for path in project.files().keys() {
            project.remove(path);
        }
        for (path, content) in &before {
            project.write(path, content);
        }
        if Run::of(&mut project.disturbed(UPGRADE, &project.root, "kill", step)).code == Some(0) {
            break;
        }
        let mut left = project.files();
        left.retain(|path, _| !path.contains(".ptxbuild-"));
        let is_mixed = left != before && left != after;
        mixed_states += usize::from(is_mixed);
        project.run("check").exits(i32::from(is_mixed));
        project.run(mend).ok();
        let files = project.files();
        let was_not_begun = mend == "rebuild" && left == before && files == before;
        assert!(files == after || was_not_begun, "{mend} after step {step}: {:?}", files.keys());
    }
    assert_eq!(mixed_states, 2 * 4, "one between each two of five files");
}

#[test]
fn an_edit_that_was_not_rebuilt_is_named_and_another_toolchains_rise_needs_accepting() {
    let project = project();
    project.write("gpu/b.cu", kernel("b", "1"));
    project.append("kernels.toml", "[[override]]\nkernels = [\"b\"]\ntoolchain = \"other\"\n");
    let toolchains = |other: &str| {
        format!(
            "default = \"own\"\n[toolchain.own]\ncuda = \"12.8\"\n[toolchain.other]\ncuda = \"{other}\"\n"
        )
    };
    project.write("toolchains.toml", toolchains("12.8")).run("rebuild").ok();
    project.write("toolchains.toml", toolchains("13.1")).write("gpu/a.cu", kernel("a", "7"));
    project.without_writing(UPGRADE).exits(1).finds(&["isa-too-new ptx/b.ptx", "stale ptx/a.ptx"]);
    project.run(&format!("{UPGRADE} --accept isa-too-new")).ok();
}

#[test]
fn kernels_that_go_to_out_are_never_reported_as_unchanged() {
    let project = project();
    project.write("made.cu", kernel("made", "1")).append(
        "kernels.toml",
        "[[kernel]]\nname = \"made\"\nsource = \"made.cu\"\noutput = \"{out}\"\n",
    );
    project.run(&format!("{UPGRADE} --dry-run")).ok().says("leaves out 1 source");
    project
        .write("kernels.toml", "sources = [\"made.cu\"]\noutput = \"{out}\"\narch = \"sm_61\"\n");
    project.without_writing("upgrade 13.1").exits(2).says("nothing to compare");
}

#[test]
fn a_move_down_names_the_toolchain_that_still_needs_a_newer_driver() {
    let mut project = Project::with_kernels(&["a", "b"]);
    let two = "default = 'one'\n[toolchain.one]\ncuda = '13.1'\n[toolchain.two]\ncuda = '13.1'\n";
    project.offer(&[CUDA_12_8, CUDA_13_1]).write("toolchains.toml", two);
    project.replace("kernels.toml", "8.7", "9.1");
    project.append("kernels.toml", "[[override]]\nkernels = ['b']\ntoolchain = 'two'\n");
    project.run("rebuild").ok();
    project.run("upgrade 12.8").ok().says("`--toolchain two` moves it");
    project.run("upgrade 12.8 --toolchain two --min-driver 570").ok().never_says("moves it");
}
