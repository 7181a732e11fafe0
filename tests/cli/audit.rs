//! `audit`'s arguments, reports and refusals, on PTX made by hand.

mod embedded;
mod folders;
mod mangled;
mod refusals;

use crate::audit_lab::{Lab, ptx};
use crate::support::{KERNELS, TOOLCHAINS};

fn lab_with(version: &str, target: &str) -> Lab {
    let lab = Lab::without_toolkit();
    lab.write("k.ptx", ptx(version, target));
    lab
}

#[test]
fn gpus_are_named_in_any_terms_and_judged_once_each() {
    let lab = lab_with("8.7", "sm_86");
    let audit = lab.audit("k.ptx --gpu T4 --gpu 'RTX 4090,8.9' --gpu '9.0 GB10'");
    assert_eq!(audit.column("verdicts", "gpu"), "sm_75 sm_89 sm_90 sm_121");
    assert_eq!((audit.code, audit.runs()), (1, "no jit jit jit".into()));
    assert_eq!(audit.column("verdicts", "oldest_driver"), "null 570 570 575");
}

#[test]
fn a_mistake_in_the_arguments_stops_the_command() {
    let lab = lab_with("8.7", "sm_86");
    for (args, code, words) in [
        ("k.ptx --gpu A1000000", "usage", "not a GPU"),
        ("k.ptx --gpu 'H100 7.0'", "usage", "--driver"),
        ("k.ptx --gpu=", "usage", "not a GPU"),
        ("k.ptx --driver new", "usage", "not a driver"),
        ("k.ptx --require-native", "usage", "--gpu"),
        ("absent.ptx", "io", "absent.ptx"),
        ("/dev/zero", "io", "not a regular file"),
    ] {
        let audit = lab.audit(args);
        assert_eq!(audit.code, 2, "{args}");
        audit.finds(code, &[words]);
    }
}

#[test]
fn jit_passes_unless_native_is_required() {
    let lab = lab_with("8.7", "sm_75");
    assert_eq!(lab.audit("k.ptx --gpu sm_80").code, 0);
    let strict = lab.audit("k.ptx --gpu sm_80 --require-native");
    assert_eq!((strict.code, strict.runs()), (1, "jit".into()));
    strict.finds("no-image", &["-gencode arch=compute_80,code=sm_80"]);
}

#[test]
fn with_no_gpu_every_generation_is_shown_and_none_is_required() {
    let lab = lab_with("8.7", "sm_90a");
    let audit = lab.audit("k.ptx");
    assert_eq!((audit.code, audit.runs()), (0, "no no no no no no jit no no no no no".into()));
    lab.write("old.ptx", ptx("8.7", "sm_61")).run("audit old.ptx --driver 590").ok();
    lab.run("audit old.ptx --driver 550").exits(1).says("R570");
    lab.run("audit k.ptx").says("sm_89  sm_90  sm_100").says("no     jit    no");
}

#[test]
fn with_no_gpu_the_project_s_policy_names_them() {
    let lab = lab_with("8.7", "sm_86");
    lab.write("toolchains.toml", TOOLCHAINS).write("gpu/k.cu", "");
    lab.write("kernels.toml", format!("{KERNELS}gpus = [\"A100\", \"sm_90\"]\n"));
    let audit = lab.audit("k.ptx");
    assert_eq!(audit.column("verdicts", "gpu"), "sm_80 sm_90");
    assert_eq!((audit.code, audit.runs()), (1, "no jit".into()));
    assert_eq!(lab.audit("k.ptx --gpu sm_89").code, 0);
}

#[test]
fn the_driver_must_know_the_isa_and_the_gpu() {
    let lab = lab_with("8.0", "sm_60");
    assert_eq!(lab.audit("k.ptx --gpu V100,H100 --driver 12.0").runs(), "jit jit");
    lab.audit("k.ptx --gpu H100 --driver 520").finds("no-image", &["PTX 8.0", "R525"]);
    lab.audit("k.ptx --gpu B200 --driver 550").finds("no-image", &["the GPU needs driver R570"]);
    lab.audit("k.ptx --gpu V100 --driver 590").finds("no-image", &["R580 is the last"]);
}

#[test]
fn what_is_newer_than_the_tables_is_judged_by_the_rules_or_called_unknown() {
    let old = lab_with("8.7", "sm_90");
    assert_eq!(old.audit("k.ptx --gpu sm_90 --driver 900").runs(), "jit");
    let future_gpu = old.audit("k.ptx --gpu sm_200");
    assert_eq!((future_gpu.code, future_gpu.runs()), (0, "jit".into()));
    future_gpu.finds("unknown-compatibility", &["sm_200 is not in"]);

    let new = lab_with("12.0", "sm_90");
    assert_eq!(new.audit("k.ptx --gpu sm_90 --driver 580").runs(), "no");
    let both = new.audit("k.ptx --gpu sm_90 --driver 900");
    assert_eq!((both.code, both.runs()), (0, "unknown".into()));
    both.finds("unknown-compatibility", &["may or may not run"]);
}

#[test]
fn a_file_with_no_device_code_or_broken_ptx_does_not_pass() {
    let lab = Lab::without_toolkit();
    let sound = ptx("8.7", "sm_75");
    for (name, content, code) in [
        ("notes.txt", "no code here", "no-image"),
        ("empty", "", "no-image"),
        ("empty.ptx", "", "invalid-ptx"),
        ("cut", &sound[..sound.len() - 4], "invalid-ptx"),
        ("marked", &format!("\u{FEFF}{sound}"), "unloadable-bytes"),
    ] {
        lab.write(name, content);
        for gpus in ["", "--gpu sm_80"] {
            let audit = lab.audit(&format!("{name} {gpus}"));
            assert!(audit.code == 1 && !audit.runs().contains("jit"), "{name}");
            audit.finds(code, &[name]);
        }
    }
}

#[test]
fn a_folder_is_walked_and_needs_device_code_somewhere() {
    let lab = Lab::without_toolkit();
    lab.write("build/notes.txt", "no code here");
    lab.audit("build --gpu sm_80").finds("no-image", &["build holds no device code"]);

    lab.write("build/deep/b", ptx("8.7", "sm_90"));
    lab.write("build/a.ptx", ptx("8.7", "sm_75"));
    lab.shell("ln -s a.ptx build/0-link.ptx");
    lab.shell("ln -s .. build/deep/loop");
    let audit = lab.audit("build/ --gpu sm_80");
    assert_eq!(audit.column("verdicts", "path"), "build/a.ptx build/deep/b");
    assert_eq!(audit.runs(), "jit no");
}

#[test]
fn a_file_past_a_limit_is_refused_under_a_memory_cap() {
    let lab = lab_with("8.7", "sm_75");
    let file = std::fs::File::options().write(true).open(lab.path("k.ptx")).unwrap();
    file.set_len(4 << 30).unwrap();
    lab.audit_within(64, "k.ptx").finds("invalid-binary", &["the limit is 256 MiB"]);
    file.set_len(200 << 20).unwrap();
    lab.audit_within(64, "k.ptx").finds("io", &["memory"]);
}

#[test]
fn an_image_that_unpacks_past_the_memory_there_is_gets_an_error() {
    // A zstd frame with a window of 256 MiB, and 2,048 blocks that each repeat a byte 128 Ki times.
    let mut frame = vec![0x28, 0xB5, 0x2F, 0xFD, 0, 18 << 3];
    frame.extend([2, 0, 0x10, b' '].repeat(2047).into_iter().chain([3, 0, 0x10, b' ']));
    let len = frame.len() as u64;
    let container = [0x0010_0001_BA55_ED50, 64 + len];
    let entry = [1 | 64 << 32, len, len, 8 << 16 | 80 << 32, 0, 0x8000, 0, 256 << 20];
    let headers = container.into_iter().chain(entry).flat_map(u64::to_le_bytes);
    let lab = Lab::without_toolkit();
    lab.write("bomb", headers.chain(frame).collect::<Vec<_>>());
    lab.audit_within(64, "bomb --gpu sm_80").finds("io", &["memory"]);
}
