//! `check`: every finding, with no CUDA and no child process.

use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, tools};

const MODULE: &str = ".version 8.7\n.target sm_75\n.visible .entry k() { ret; }\n";

#[test]
fn check_needs_no_toolkit_no_home_and_no_path() {
    let project = Project::built(&["a"]);
    Run::of(project.command("check").env_clear().current_dir(project.path("gpu")))
        .ok()
        .says("ok: 1 PTX file");
}

#[test]
fn each_way_to_damage_an_output_has_its_finding_and_rebuild_repairs_it() {
    let project = Project::built(&["a"]);
    let good = project.read("ptx/a.ptx");
    let utf16: Vec<u8> =
        format!("\u{FEFF}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(Vec<u8>, &[&str], &str); 8] = [
        (
            good.replace("ret;", "exit;").into(),
            &["edited"],
            "not the file that kernels.lock describes",
        ),
        (
            good.replace(".version 8.7", ".version 8.10").into(),
            &["edited", "isa-too-new"],
            "is PTX ISA 8.10",
        ),
        (format!("\u{FEFF}{good}").into(), &["edited", "unloadable-bytes"], "byte order mark"),
        (utf16, &["edited", "unloadable-bytes"], "UTF-16"),
        (format!("{good}// é\n").into(), &["edited", "unloadable-bytes"], "non-ASCII"),
        (Vec::new(), &["edited", "invalid-ptx"], "is empty"),
        (format!("<<<<<<< HEAD\n{good}").into(), &["edited", "invalid-ptx"], "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1\n".into(), &["invalid-ptx"], "git lfs pull"),
    ];
    for (damaged, codes, cause) in cases {
        let run = project.write("ptx/a.ptx", damaged).json("check").exits(1).says(cause);
        assert_eq!(run.rows("findings", &["code"]), codes);
        project.json("rebuild").ok().kernels(&["a cached"]);
        assert_eq!(project.read("ptx/a.ptx"), good);
    }
}

#[test]
fn a_missing_file_a_missing_record_and_another_target_are_errors() {
    let project = Project::built(&["a"]);
    project.replace("kernels.toml", "sm_75", "sm_80");
    project.json("check").exits(1).finds(&["stale ptx/a.ptx", "target-mismatch ptx/a.ptx"]);
    project.replace("kernels.toml", "sm_80", "sm_75").remove("kernels.lock");
    project.json("check").exits(1).finds(&["unlocked ptx/a.ptx"]);
    project.remove("ptx/a.ptx").json("check").exits(1).finds(&["missing-output ptx/a.ptx"]);
}

#[test]
fn an_orphan_is_a_warning_is_held_to_the_policy_and_is_never_deleted() {
    let project = Project::built(&["a"]);
    project.write("ptx/old.ptx", MODULE).json("check").ok().finds(&["orphan ptx/old.ptx"]);
    project.without_writing("rebuild --accept-changes --force").ok();
    project
        .replace("ptx/old.ptx", "8.7", "9.1")
        .json("check")
        .exits(1)
        .finds(&["isa-too-new ptx/old.ptx", "orphan ptx/old.ptx"]);
    project.remove("ptx/old.ptx").write("ptx/deep/old.ptx", MODULE).write("elsewhere/x.ptx", "");
    project.json("check").ok().finds(&["orphan ptx/deep/old.ptx"]);
}

#[test]
fn bare_paths_need_only_a_ceiling() {
    let project = Project::empty("loose");
    project
        .write("x/old.ptx", format!("// .version 9.9\n{MODULE}"))
        .write("x/deep/new.ptx", MODULE.replace("8.7", "9.1"));
    let run = project
        .json("check x --max-ptx-version 8.7")
        .exits(1)
        .finds(&["isa-too-new x/deep/new.ptx"]);
    assert_eq!(
        run.rows("modules", &["path", "version", "entries"]),
        ["x/deep/new.ptx 9.1 [\"k\"]", "x/old.ptx 8.7 [\"k\"]"]
    );
    project.run("check x --min-driver 590").ok();
    project.run("check x").exits(2).says("--max-ptx-version");
    project.run("check x --max-ptx-version 12.8").exits(2).says("CUDA 12.8 emits ISA 8.7");
    project.run("check absent.ptx --max-ptx-version 8.7").exits(2).says("cannot read absent.ptx");
    project
        .write("empty/notes.txt", "")
        .run("check empty --max-ptx-version 8.7")
        .exits(2)
        .says("no .ptx file");
}

#[test]
fn paths_inside_a_project_get_its_policy_and_freshness() {
    let project = Project::built(&["a", "b"]);
    project.append("gpu/b.cu", "\n").run("check ptx/a.ptx").ok();
    project.json("-C ptx check b.ptx").exits(1).finds(&["stale ptx/b.ptx"]);
    project.remove("gpu/b.cu").remove("ptx/a.ptx").write("loose.ptx", MODULE.replace("8.7", "9.1"));
    project.json("check ptx loose.ptx").exits(1).finds(&[
        "entry-removed ptx/b.ptx",
        "isa-too-new loose.ptx",
        "missing-output ptx/a.ptx",
    ]);
}

#[test]
fn a_file_past_the_limit_or_a_device_is_refused_under_a_memory_cap() {
    let project = Project::empty("huge");
    std::fs::File::create(project.path("huge.ptx")).unwrap().set_len(8 << 30).unwrap();
    project.write("deep.ptx", format!("{MODULE}.entry d() {}", "{".repeat(5_000_000)));
    project.write("wide.ptx", format!("{MODULE}.entry w({}", "(".repeat(20_000_000)));
    for (path, code, cause) in [
        ("huge.ptx", 2, "limit of 256 MiB"),
        ("/dev/zero", 2, "not a regular file"),
        ("deep.ptx", 1, "cut short"),
        ("wide.ptx", 1, "262144 tokens"),
    ] {
        let mut capped = project.program("sh");
        capped.args([
            "-c",
            "ulimit -v 262144; exec \"$0\" check \"$1\" --max-ptx-version 8.7",
            env!("CARGO_BIN_EXE_ptxbuild"),
            path,
        ]);
        Run::of(&mut capped).exits(code).says(cause);
    }
}

/// Scanning this in quadratic time would take hours.
#[test]
fn a_large_body_of_strings_and_comments_is_scanned() {
    let project = Project::empty("large");
    let body = ".pragma \"nounroll\";\n".repeat(200_000) + &"// no quote\n".repeat(200_000);
    project
        .write("large.ptx", MODULE.replace("ret;", &body))
        .run("check large.ptx --max-ptx-version 8.7")
        .ok();
}

#[test]
fn the_library_guard_passes_and_fails_with_the_command() {
    let project = Project::built(&["a"]);
    ptxbuild::assert_fresh(&project.root);
    project.append("gpu/a.cu", "\n");
    let findings = ptxbuild::check(&project.root).unwrap();
    assert_eq!(
        (findings[0].code(), findings[0].path(), findings[0].severity()),
        ("stale", Some("ptx/a.ptx"), ptxbuild::Severity::Error)
    );
    let panic = std::panic::catch_unwind(|| ptxbuild::assert_fresh(&project.root)).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("gpu/a.cu changed"));
}

#[test]
fn a_module_with_no_kernel_gets_a_warning_unless_it_is_for_linking() {
    let project = Project::with_kernels(&[]);
    project.write("gpu/a.cu", "template <class T> __global__ void a(T* x) { *x = 1; }\n");
    project.write("gpu/b.cu", "__device__ int twice(int n) { return 2 * n; }\n");
    project.json("rebuild").ok().finds(&["no-entry ptx/a.ptx", "no-entry ptx/b.ptx"]);
    project
        .append("gpu/a.cu", "template __global__ void a(int*);\n")
        .configure("flags = '-rdc=true'");
    project.json("rebuild --accept-changes").ok().finds(&[]);
}

#[test]
fn memory_that_no_gpu_has_is_refused_just_where_ptxas_refuses_it() {
    let use_both = ".reg .b32 r; ld.volatile.shared.b32 r, [a]; st.volatile.shared.b32 [b], r;";
    let shared = |bytes| format!(".shared .align 4 .b8 a[{bytes}];");
    let entry = |top: &str, parameters: &str, body: &str| {
        format!("{top} .entry k({parameters}) {{ {body} ret; }}")
    };
    let tiles = |bytes| entry(".shared .align 4 .b8 b[1024];", "", &(shared(bytes) + use_both));
    let constants = |bytes| entry(&format!(".const .b8 a[{bytes}]; .const .b8 b[1024];"), "", "");
    let parameter = |bytes| entry("", &format!(".param .b8 p[{bytes}]"), "");
    let project = Project::with_kernels(&[]);
    for (version, target, code, loads) in [
        ("8.7", "sm_80", tiles(48128), true),
        ("8.7", "sm_80", tiles(48132), false),
        ("8.7", "sm_90a", tiles(100_000), true),
        ("8.7", "sm_90a", tiles(300_000), false),
        ("8.7", "sm_80", entry("", "", &shared(100_000)), false),
        ("8.7", "sm_80", entry(&shared(100_000), "", ""), true),
        ("8.7", "sm_80", constants(64512), true),
        ("8.7", "sm_80", constants(64513), false),
        ("8.7", "sm_80", parameter(32764), true),
        ("8.7", "sm_80", parameter(32765), false),
        ("8.0", "sm_80", parameter(4352), true),
        ("8.0", "sm_80", parameter(4353), false),
        ("8.7", "sm_80", entry(".global .u32 a; .global .u32 a;", "", ""), false),
    ] {
        project.write(
            "a.ptx",
            format!(".version {version}\n.target {target}\n.address_size 64\n{code}\n"),
        );
        // Releases differ, and a file passes if any takes it.
        let toolkit = tools::toolkit(if target == "sm_90a" { CUDA_13_1 } else { CUDA_12_8 });
        let mut ptxas = project.program(toolkit.join("bin/ptxas"));
        let verdict =
            Run::of(ptxas.args([&format!("-arch={target}"), "a.ptx", "-o", "../a.cubin"]));
        assert_eq!(verdict.code == Some(0), loads, "{code}{verdict}");
        project.run("check a.ptx --max-ptx-version 8.7").exits(i32::from(!loads));
    }
}
