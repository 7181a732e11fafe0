//! All or nothing, whatever goes wrong and whenever.

mod ownership;

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::time::Instant;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Project, Run, eventually, kernel, tools};

type Files = BTreeMap<String, Vec<u8>>;

/// A rebuild with one of each step: a plain change, an accepted one, a new file and a removal.
struct Scene {
    project: Project,
    before: Files,
    after: Files,
}

const ACCEPTING: &str = "rebuild --accept-changes";

impl Scene {
    fn new() -> Self {
        Self::with("")
    }

    fn with(tables: &str) -> Self {
        let project = Project::built(&["changed", "grown", "removed", "untouched"]);
        project.append("kernels.toml", tables).run(ACCEPTING).ok();
        project
            .write("gpu/changed.cu", kernel("changed", "2"))
            .append("gpu/grown.cu", &kernel("extra", "1"));
        project.write("gpu/added.cu", kernel("added", "1")).remove("gpu/removed.cu");
        let before = project.files();
        project.run(ACCEPTING).ok();
        Self { after: project.files(), before, project }
    }

    fn reset(&self) {
        for path in self.project.files().keys() {
            self.project.remove(path);
        }
        for (path, content) in &self.before {
            self.project.write(path, content);
        }
    }

    /// Asserts promise 4 of whatever state a run left, and returns whether that state was mixed.
    #[track_caller]
    fn assert_recovers(&self, case: &str) -> bool {
        let mut left = self.project.files();
        left.retain(|path, _| !path.contains(".ptxbuild-"));
        for (path, content) in &left {
            assert!(
                [&self.before, &self.after].iter().any(|state| state.get(path) == Some(content)),
                "{case}: {path} is torn"
            );
        }
        self.project.run("check").exits(if left == self.after { 0 } else { 1 });
        // Once the journal is written, the acceptance must be remembered.
        let was_noted = left != self.before || self.project.path(".ptxbuild-journal").exists();
        self.project.run(if was_noted { "rebuild" } else { ACCEPTING }).ok();
        let files = self.project.files();
        assert!(files == self.after, "{case}: left {:?}", files.keys());
        left != self.before && left != self.after
    }
}

#[test]
fn a_kill_or_a_failure_at_each_step_of_the_commit_is_recovered() {
    let linked = "[[override]]\nkernels = ['grown', '*d']\noutput = false\n\
                  [[binary]]\noutput = 'all.fatbin'\narch = 'sm_80'\nlink = true\n";
    // One after each removal of a file, and one after each rename but the lock's.
    let scenes = [(Scene::new(), 4), (Scene::with(linked), 1)];
    for ((scene, mixed), mode) in scenes.iter().flat_map(|it| [(it, "kill"), (it, "full")]) {
        let mut mixed_states = 0;
        for step in 1.. {
            scene.reset();
            let run =
                Run::of(&mut scene.project.disturbed(ACCEPTING, &scene.project.root, mode, step));
            if run.code == Some(0) {
                break;
            }
            assert_eq!(run.code, (mode == "full").then_some(2), "{run}");
            mixed_states += usize::from(scene.assert_recovers(&format!("{mode} at step {step}")));
        }
        assert_eq!(mixed_states, *mixed);
    }
}

#[test]
fn a_kill_during_the_recovery_is_recovered_too() {
    let scene = Scene::new();
    scene.reset();
    // Step 14 is the second rename. From there, each run gets one step further.
    assert_eq!(
        Run::of(&mut scene.project.disturbed(ACCEPTING, &scene.project.root, "kill", 14)).code,
        None
    );
    assert_eq!(
        Run::of(&mut scene.project.disturbed("rebuild", &scene.project.root, "kill", 3)).code,
        None
    );
    assert!(scene.assert_recovers("killed twice"));
}

#[test]
fn a_hundred_seeded_kills_are_recovered() {
    let scene = Scene::new();
    let start = |is_cold: bool| {
        scene.reset();
        if is_cold {
            fs::remove_dir_all(scene.project.home().join("cache")).unwrap();
        }
        // Slowing each change of a file makes the commit a wide target.
        let mut command = scene.project.disturbed(ACCEPTING, &scene.project.sandbox, "slow", 0);
        (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    };
    let durations = [false, true].map(|is_cold| {
        let (started, mut child) = start(is_cold);
        assert!(child.wait().unwrap().success());
        started.elapsed()
    });
    let mut seeded = TestRunner::deterministic();
    let mut in_a_commit = 0;
    for round in 0..100 {
        let (is_cold, share) =
            (round % 20 == 0, (0.0..1.0_f64).new_tree(&mut seeded).unwrap().current());
        let (_, mut child) = start(is_cold);
        std::thread::sleep(durations[usize::from(is_cold)].mul_f64(share));
        child.kill().unwrap();
        child.wait().unwrap();
        in_a_commit += usize::from(scene.project.path(".ptxbuild-journal").exists());
        scene.assert_recovers(&format!("round {round}"));
    }
    assert!(in_a_commit >= 5, "only {in_a_commit} kills landed in a commit");
}

#[test]
fn a_users_edit_after_a_kill_is_not_overwritten_by_the_recovery() {
    let scene = Scene::new();
    scene.reset();
    Run::of(&mut scene.project.disturbed(ACCEPTING, &scene.project.root, "kill", 12));
    scene.project.append("ptx/removed.ptx", "// mine now\n").run("rebuild").exits(1);
    assert!(scene.project.read("ptx/removed.ptx").contains("mine now"));
    scene.project.run(ACCEPTING).ok();
    assert!(scene.project.read("ptx/removed.ptx").contains("mine now"));
    assert!(!scene.project.files().keys().any(|path| path.contains(".ptxbuild-")));
}

#[test]
fn a_journal_is_not_finished_for_a_project_that_went_back() {
    let scene = Scene::new();
    let project = &scene.project;
    let undoings: [(&str, Option<String>); 3] = [
        ("gpu/removed.cu", Some(kernel("removed", "1"))),
        ("gpu/grown.cu", Some(kernel("grown", "1"))),
        ("gpu/added.cu", None),
    ];
    for (path, text) in undoings {
        scene.reset();
        // Step 12 is the first after the staging.
        Run::of(&mut project.disturbed(ACCEPTING, &project.root, "kill", 12));
        match text {
            Some(text) => project.write(path, text),
            None => project.remove(path),
        };
        project.run("rebuild").ok().never_says("finishing");
        project.json("check").ok().finds(&[]);
        assert_eq!(project.path("ptx/removed.ptx").exists(), path == "gpu/removed.cu");
    }
}

#[test]
fn what_a_killed_run_accepted_covers_no_other_change() {
    let scene = Scene::new();
    scene.reset();
    Run::of(&mut scene.project.disturbed(ACCEPTING, &scene.project.root, "kill", 5));
    scene.project.append("gpu/grown.cu", &kernel("more", "1")).remove("gpu/untouched.cu");
    scene.project.json("rebuild").exits(1).finds(&[
        "entry-added ptx/grown.ptx",
        "entry-added ptx/grown.ptx",
        "entry-removed ptx/untouched.ptx",
    ]);
}

#[test]
fn a_full_or_read_only_output_folder_changes_nothing() {
    let project = Project::built(&["a"]);
    let before = project.write("gpu/a.cu", kernel("a", "2")).files();
    for (mode, advice) in [("full", "free some space"), ("read-only", "check its permissions")] {
        Run::of(&mut project.disturbed("rebuild", &project.path("ptx"), mode, 0))
            .exits(2)
            .says("cannot write ptx/a.ptx")
            .says(advice);
        assert!(project.files() == before);
    }
}

#[test]
fn a_full_or_read_only_home_only_costs_the_cache() {
    for mode in ["full", "read-only"] {
        let project = Project::with_kernels(&["a"]);
        Run::of(&mut project.disturbed("rebuild", &project.home(), mode, 0)).ok();
        project.run("check").ok();
    }
}

#[test]
fn what_a_killed_run_left_in_the_home_is_swept() {
    let mut project = Project::with_kernels(&["a"]);
    project.fake_nvcc("[ -e ../killed ] || { touch ../killed; kill -KILL $PPID; exit; }");
    let leftovers = || project.home().join("tmp").read_dir().unwrap().count();
    assert_eq!(project.run("rebuild").code, None);
    assert!(leftovers() > 0);
    project.run("rebuild").ok();
    assert_eq!(leftovers(), 0);
}

#[test]
fn eight_runs_at_once_take_turns_and_compile_once() {
    let mut project = Project::with_kernels(&["a"]);
    project.fake_nvcc("echo >> ../compiles; until [ -e ../go ]; do sleep 0.05; done");
    let log = |index| format!("../log{index}");
    let children: Vec<_> = (0..8)
        .map(|index| {
            let mut command = project.command("rebuild");
            command
                .env("PTXBUILD_HOME", project.sandbox.join(format!("home{index}")))
                .stdout(Stdio::null());
            command.stderr(fs::File::create(project.path(&log(index))).unwrap()).spawn().unwrap()
        })
        .collect();
    eventually("seven runs wait", || {
        (0..8).filter(|&index| project.read(&log(index)).contains("waiting for another")).count()
            == 7
    });
    project.write("../go", "");
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(project.read("../compiles"), "\n");
    project.run("check").ok();
}

#[test]
fn an_output_that_changes_during_the_compile_is_not_overwritten() {
    let mut project = Project::built(&["a"]);
    project.fake_nvcc("echo '// mine' >> ptx/a.ptx").write("gpu/a.cu", kernel("a", "2"));
    project.run("rebuild").exits(2).says("ptx/a.ptx changed while ptxbuild was compiling");
    assert!(project.read("ptx/a.ptx").ends_with("// mine\n"));
}

#[test]
fn each_file_of_the_project_is_flushed_before_it_takes_its_place() {
    let mut project = Project::with_kernels(&["a"]);
    let run = project.set("LD_PRELOAD", tools::preload("unflushed")).run("rebuild").ok();

    run.says("ptx/a.ptx: flushed").says("kernels.lock: flushed");
}
