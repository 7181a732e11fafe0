//! When the gate compares new PTX with the file that it replaces, and not only with the lock.

use crate::support::{CUDA_12_8, Project, kernel};

/// Leaves the lock in conflict, as after a merge of a branch that added the entry `added` to `a`.
/// The source is theirs, and the PTX is ours.
fn merging_an_added_entry() -> Project {
    let project = Project::built(&["a"]);
    project.commit().git("checkout -qb theirs").ok();
    project.append("gpu/a.cu", &kernel("added", "1")).run("rebuild --accept-changes").ok();
    project.commit().git("checkout -q main").ok();
    project.replace("gpu/a.cu", "= 1", "= 2").run("rebuild").ok();
    project.commit().git("merge theirs").exits(1);
    project.git("checkout theirs -- gpu/a.cu").ok();
    project.git("checkout main -- ptx/a.ptx").ok();
    project
}

#[test]
fn in_a_merge_keeping_one_sides_file_does_not_undo_what_the_other_accepted() {
    let project = merging_an_added_entry();
    project.json("rebuild").ok().finds(&[]);
    assert!(project.read("ptx/a.ptx").contains(".entry added"));
}

#[test]
fn in_a_conflict_that_git_does_not_know_a_difference_from_either_side_needs_accepting() {
    let project = Project::built(&["a"]);
    let ours = project.read("kernels.lock");
    project.append("gpu/a.cu", &kernel("added", "1")).run("rebuild --accept-changes").ok();
    let theirs = project.read("kernels.lock");
    project.write("kernels.lock", format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> theirs\n"));
    project.without_writing("rebuild").exits(1).finds(&["entry-added ptx/a.ptx"]);
}

#[test]
fn in_a_merge_a_file_that_is_neither_sides_is_compared_too() {
    let project = merging_an_added_entry();
    project.write("other.cu", project.read("gpu/a.cu") + &kernel("handmade", "1"));
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 other.cu -o ptx/a.ptx");
    project.without_writing("rebuild").exits(1).finds(&["entry-removed ptx/a.ptx"]);
}

#[test]
fn editing_a_signature_in_the_lock_is_no_way_to_accept_it() {
    let project = Project::built(&["a"]);
    project.replace("gpu/a.cu", "int n", "long long n");
    project.replace("kernels.lock", "(u64, u32)", "(u64, u64)");
    project.without_writing("rebuild").exits(1).finds(&["signature-changed ptx/a.ptx"]);
}

#[test]
fn the_other_system_is_blamed_only_for_a_file_that_may_come_from_there() {
    let project = Project::with_kernels(&["a"]);
    // Only a mangled name shows that a parameter is a `long`.
    project.replace("gpu/a.cu", "extern \"C\" ", "").run("rebuild").ok();
    project.replace("gpu/a.cu", "int n", "long n");
    let blame = "seems to have been built on Windows";
    project.run("rebuild").exits(1).never_says(blame);
    project.run("rebuild --accept-changes").ok();
    // There, `long` has 32 bits.
    project.replace("ptx/a.ptx", ".u64 _Z1aPfl_param_1", ".u32 _Z1aPfl_param_1");
    project.run("rebuild").exits(1).says(blame);
}
