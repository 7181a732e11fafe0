//! What `ptxbuild::check` finds after everyday edits to a stored project. It needs no CUDA and no feature.

use std::fs;
use std::path::{Path, PathBuf};

use ptxbuild::{Finding, Severity};
use tempfile::TempDir;
use walkdir::WalkDir;

const INT: &str = "gpu/ptx/int.ptx";
const WIDE: &str = "gpu/ptx/fill_wide_sm_86.ptx";
const BUILT_FROM_FILL: &[&str] = &["fill_sm_75.ptx", "fill_sm_90a.ptx", "int.ptx"];
const ALL: &[&str] = &["fill_sm_75.ptx", "fill_sm_90a.ptx", "fill_wide_sm_86.ptx", "int.ptx"];

/// A copy of `tests/fixtures/format-1`.
struct Project(TempDir);

impl Project {
    fn stored() -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
        let project = Self(tempfile::tempdir().unwrap());
        for entry in WalkDir::new(&fixture).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let relative = entry.path().strip_prefix(&fixture).unwrap().to_str().unwrap();
                project.write(relative, &fs::read_to_string(entry.path()).unwrap());
            }
        }
        project
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    fn write(&self, relative: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
        self
    }

    /// Replaces the first `old`.
    #[track_caller]
    fn replace(&self, relative: &str, old: &str, new: &str) -> &Self {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks `{old}`");
        self.write(relative, &text.replacen(old, new, 1))
    }

    fn remove(&self, relative: &str) -> &Self {
        fs::remove_file(self.path(relative)).unwrap();
        self
    }

    /// Leaves the first `line` of the lock as a merge conflict between `ours` and `theirs`.
    fn conflict(&self, line: &str, ours: &str, theirs: &str) -> &Self {
        let markers = format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> theirs");
        self.replace("kernels.lock", line, &markers)
    }

    fn findings(&self) -> Vec<Finding> {
        ptxbuild::check(self.0.path()).unwrap()
    }

    /// Asserts that the findings are exactly these, each as `code file`, sorted. A warning's ends in `?`.
    #[track_caller]
    fn finds(&self, expected: &[&str]) -> &Self {
        let row = |finding: &Finding| {
            let file = finding.path().unwrap().rsplit('/').next().unwrap();
            let mark = if finding.severity() == Severity::Warning { "?" } else { "" };
            format!("{} {file}{mark}", finding.code())
        };
        let mut rows: Vec<String> = self.findings().iter().map(row).collect();
        rows.sort();
        assert_eq!(rows, expected);
        self
    }

    /// Asserts that exactly these files are stale, each for this one reason.
    #[track_caller]
    fn is_stale(&self, files: &[&str], reason: &str) {
        let messages: Vec<String> = self.findings().iter().map(Finding::message).collect();
        assert_eq!(messages.len(), files.len(), "{reason}: {messages:#?}");
        for (message, file) in messages.iter().zip(files) {
            let start = format!("gpu/ptx/{file} is stale\n{reason}");
            assert!(message.starts_with(&start) && message.lines().count() == 2, "{message}");
        }
    }

    /// Asserts that the guard test fails with `text` in its message, which also holds the help.
    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        let folder = self.0.path();
        let panic = std::panic::catch_unwind(|| ptxbuild::assert_fresh(folder)).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains(text), "expected `{text}` in:\n{message}");
        self
    }
}

#[test]
fn an_untouched_project_has_no_findings() {
    Project::stored().finds(&[]);
}

#[test]
fn a_changed_input_makes_only_its_outputs_stale_and_is_named() {
    for (file, old, new, stale, reason) in [
        ("gpu/fill.cu", "= 1", "= 2", BUILT_FROM_FILL, "gpu/fill.cu changed"),
        (
            "gpu/include/element.h",
            "float",
            "half",
            BUILT_FROM_FILL,
            "gpu/include/element.h changed",
        ),
        ("kernels.toml", "=int", "=short", &["int.ptx"], "`flags` changed from"),
        ("kernels.toml", "c++20", "c++17", &["fill_wide_sm_86.ptx"], "`std` changed from"),
        (
            "toolchains.toml",
            "\"12.8\"",
            "\"12.6\"",
            BUILT_FROM_FILL,
            "it was built by nvcc 12.8.93",
        ),
        ("kernels.lock", "fa6bd372", "00000000", &["int.ptx"], "its record was merged or edited"),
    ] {
        Project::stored().replace(file, old, new).is_stale(stale, reason);
    }
}

#[test]
fn a_deleted_header_makes_its_outputs_stale() {
    let header = "gpu/include/element.h";
    Project::stored().remove(header).is_stale(BUILT_FROM_FILL, &format!("{header} is gone"));
}

#[test]
fn a_new_file_that_would_shadow_a_header_makes_outputs_stale() {
    for (file, stale) in [
        ("gpu/element.h", BUILT_FROM_FILL),
        ("cuda_runtime.h", ALL),
        ("gpu/include/math.h", ALL),
        ("gpu/include/bits/types.h", ALL),
        ("gpu/include/tr1/gamma.tcc", ALL),
        ("gpu/include/cuda/std/utility", ALL),
        ("gpu/include/debug/debug.h", ALL),
    ] {
        Project::stored().write(file, "").is_stale(stale, &format!("{file} is new"));
    }
}

#[test]
fn a_new_file_that_no_compile_would_read_changes_nothing() {
    for file in [
        "gpu/include/unused.h",
        "gpu/include/bits/notes.txt",
        "gpu/include/debug/print.h",
        "gpu/include/memory/pool.h",
        "gpu/bench_fill.cu",
    ] {
        Project::stored().write(file, "").finds(&[]);
    }
}

#[test]
fn an_output_that_its_record_does_not_describe_is_edited() {
    for (file, old, new, expected) in [
        (INT, "%r1, 1;", "%r1, 2;", &["edited int.ptx"][..]),
        (INT, "sm_80", "sm_86", &["edited int.ptx", "target-mismatch int.ptx"]),
        (INT, ".version 8.7", ".version 8.8", &["edited int.ptx", "isa-too-new int.ptx"]),
        (INT, "//", "\u{feff}//", &["edited int.ptx", "unloadable-bytes int.ptx"]),
        ("kernels.lock", "(u64) maxntid 64", "(u64)", &["edited fill_sm_75.ptx"]),
    ] {
        Project::stored().replace(file, old, new).finds(expected);
    }
}

#[test]
fn a_file_that_is_not_ptx_is_invalid_and_an_lfs_pointer_is_no_edit() {
    Project::stored().write(INT, "").finds(&["edited int.ptx", "invalid-ptx int.ptx"]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:ab96\nsize 500\n";
    Project::stored().write(INT, pointer).finds(&["invalid-ptx int.ptx"]).says("git lfs pull");
}

#[test]
fn an_output_needs_both_its_file_and_its_record() {
    Project::stored().remove(INT).finds(&["missing-output int.ptx"]);
    let project = Project::stored();
    let lock = project.read("kernels.lock");
    let (without_int, _) = lock.rsplit_once("[[output]]").unwrap();
    project.write("kernels.lock", without_int).finds(&["unlocked int.ptx"]);
}

#[test]
fn a_rebuild_is_advised_for_a_new_isa_only_if_the_pin_would_lower_it() {
    Project::stored()
        .replace(INT, ".version 8.7", ".version 9.1")
        .says("drivers before R590 refuse it")
        .says("compiles it with CUDA 12.8")
        .replace("kernels.toml", "\"9.1\"", "\"9.0\"")
        .says("build it with CUDA 13.0 or older");
}

#[test]
fn a_gpu_that_no_output_of_a_kernel_serves_is_named() {
    Project::stored()
        .replace("kernels.toml", "[\"sm_86\", ", "[\"sm_75\", \"sm_86\", ")
        .finds(&["no-image int.ptx"])
        .says("does not run on sm_75, which");
}

#[test]
fn an_output_that_left_the_plan_is_a_removal_with_its_cause() {
    let (project, removed) = (Project::stored(), ["entry-removed int.ptx"]);
    let kernels = project.read("kernels.toml");
    let (without_int, _) = kernels.split_once("[[kernel]]").unwrap();
    project.write("kernels.toml", without_int).finds(&removed).says("its source was deleted");
    project.remove(INT).finds(&removed);
    Project::stored()
        .replace("kernels.toml", INT, "gpu/ptx/integer.ptx")
        .finds(&["entry-removed int.ptx", "missing-output integer.ptx"])
        .says("`fill_int` now goes to gpu/ptx/integer.ptx");
}

#[test]
fn stray_ptx_among_the_outputs_is_an_orphan_and_is_held_to_the_policy() {
    for (copied, stray, expected) in [
        (INT, "gpu/ptx/old.ptx", &["orphan old.ptx?"][..]),
        (INT, "gpu/ptx/below/old.ptx", &["orphan old.ptx?"]),
        (WIDE, "gpu/ptx/old.ptx", &["isa-too-new old.ptx", "orphan old.ptx?"]),
        (INT, "gpu/old.ptx", &[]),
    ] {
        let project = Project::stored();
        project.write(stray, &project.read(copied)).finds(expected);
    }
}

#[test]
fn ptx_of_another_project_or_below_the_sources_is_no_orphan() {
    let project = Project::stored();
    let ptx = project.read(INT);
    project.write("gpu/ptx/other/kernels.toml", "").write("gpu/ptx/other/a.ptx", &ptx).finds(&[]);
    project.replace("kernels.toml", INT, "gpu/int.ptx").replace("kernels.lock", INT, "gpu/int.ptx");
    project.remove(INT).write("gpu/int.ptx", &ptx).write("gpu/vendor/b.ptx", &ptx).finds(&[]);
}

#[test]
fn in_a_conflicted_lock_the_side_that_is_true_counts() {
    let (right, wrong) = ("std = \"c++20\"", "std = \"c++14\"");
    for (ours, theirs) in [(right, wrong), (wrong, right)] {
        Project::stored().conflict(right, ours, theirs).finds(&["lock-conflict kernels.lock"]);
    }
}

#[test]
fn in_a_conflicted_lock_an_output_that_one_side_deleted_is_not_asked_about_again() {
    let project = Project::stored();
    project
        .conflict("format = 1", "format = 1", "format = 1")
        .replace("kernels.toml", INT, "gpu/ptx/integer.ptx")
        .finds(&[
            "entry-removed int.ptx",
            "lock-conflict kernels.lock",
            "missing-output integer.ptx",
        ])
        .remove(INT)
        .finds(&["lock-conflict kernels.lock", "missing-output integer.ptx"]);
}

#[test]
fn several_builds_of_one_pin_are_a_warning_that_counts_them() {
    let project = Project::stored();
    project.replace("kernels.lock", "12.8.93", "12.8.61").finds(&["mixed-builds kernels.lock?"]);
    let message = project.findings()[0].message();
    assert!(message.ends_with("12.8.61 (1 output), 12.8.93 (2 outputs)"), "{message}");
}

#[test]
fn headers_from_outside_the_project_are_a_warning() {
    Project::stored()
        .replace("kernels.lock", "seal =", "foreign-headers = true\nseal =")
        .finds(&["foreign-header fill_sm_75.ptx?"]);
}
