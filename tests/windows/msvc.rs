//! Which toolset is chosen, and how it is set up. The mock's banner is never in English.

use std::fs;

use crate::machine::{self, COMMUNITY, FITS, INSTALLER, TOO_NEW, Windows};
use crate::support::Run;

const OLDER: &str = "14.38.33130";

#[track_caller]
fn used(doctor: &Run) -> String {
    let rows = doctor.rows("host_compilers", &["verdict", "name"]);
    let name = rows.iter().find_map(|row| row.strip_prefix("used with nvcc 13.0.88 MSVC "));
    name.unwrap_or_else(|| panic!("no toolset is used{doctor}")).to_owned()
}

fn open_prompt(windows: &mut Windows, toolset: &str, target: &str) {
    let folder = windows.dos(&format!("{COMMUNITY}/VC/Tools/MSVC/{toolset}/"));
    let include = format!("{};{folder}include", windows.dos("extra"));
    windows.set("VCToolsInstallDir", &folder).set("INCLUDE", &include);
    windows.set("VSCMD_ARG_HOST_ARCH", "x64").set("VSCMD_ARG_TGT_ARCH", target);
    windows.set("PATH", &format!(r"{folder}bin\Hostx64\{target};C:\windows\system32"));
}

#[test]
fn vcvarsall_runs_once_with_a_short_path_until_the_installation_changes() {
    let mut windows = Windows::with_kernels(&["add"]);
    let near_the_limit = r"C:\a folder (x86)\of some program;".repeat(240);
    assert_eq!(near_the_limit.len(), 8160);
    windows.set("PATH", &near_the_limit);

    windows.json("rebuild").ok().finds(&[]).kernels(&["add compiled"]);
    windows.json("rebuild --force").ok().kernels(&["add compiled"]);
    let calls = windows.vcvarsall_calls();
    assert!(matches!(&calls[..], [path] if !path.contains("some program")), "{calls:?}");

    let script = windows.sandbox.join(COMMUNITY).join("VC/Auxiliary/Build/vcvarsall.bat");
    fs::write(&script, fs::read_to_string(&script).unwrap() + "rem updated\r\n").unwrap();
    windows.run("doctor").ok();
    assert_eq!(windows.vcvarsall_calls().len(), 2);
}

#[test]
fn the_newest_toolset_of_any_installation_wins_unless_one_is_pinned() {
    let windows = Windows::bare(machine::project("project", &["add"]));
    windows.install("Community", COMMUNITY, &[TOO_NEW, OLDER]).install(
        "BuildTools",
        "Tools",
        &[FITS],
    );
    assert_eq!(used(&windows.json("doctor").ok()), FITS);

    windows.append("toolchains.toml", "msvc = 14.38\nhost-compiler = \"g++-13\"\n");
    assert_eq!(used(&windows.json("doctor").ok().says("14.44.35207 is not msvc")), OLDER);

    windows.replace("toolchains.toml", "14.38", "14.40");
    windows
        .run("rebuild")
        .exits(2)
        .says("no installed toolset matches")
        .says("VC.14.40.17.10.x86.x64");
    windows.replace("toolchains.toml", "14.40", "2022");
    windows.json("rebuild").exits(2).finds(&["invalid-config toolchains.toml"]).says("14.44");
}

#[test]
fn with_no_toolset_that_fits_the_component_and_the_override_are_named() {
    let windows = Windows::bare(machine::project("project", &["add"]));
    windows.run("doctor").exits(1).says("Microsoft.VisualStudio.Workload.VCTools");

    windows.install("Community", COMMUNITY, &[TOO_NEW]);
    let doctor = windows.run("doctor").exits(1).says("allow-unsupported-compiler = true");
    doctor.says("Microsoft.VisualStudio.Component.VC.14.44.17.14.x86.x64");

    windows.append("toolchains.toml", "allow-unsupported-compiler = true\n");
    assert_eq!(used(&windows.json("doctor").ok()), TOO_NEW);
}

#[test]
fn an_open_prompt_that_fits_is_used_without_what_others_added_to_it() {
    let mut windows = Windows::with_kernels(&["add"]);
    windows.install("Community", COMMUNITY, &[OLDER]);
    open_prompt(&mut windows, OLDER, "x64");
    fs::create_dir(windows.sandbox.join("extra")).unwrap();
    fs::write(windows.sandbox.join("extra/corecrt.h"), "#error INCLUDE leaked\n").unwrap();
    windows.set("NVCC_APPEND_FLAGS", "--no-such-option");

    windows.json("rebuild").ok().finds(&[]);
    assert_eq!(used(&windows.json("doctor").ok()), format!("{OLDER} (this prompt)"));
    assert_eq!(windows.vcvarsall_calls().len(), 0);
}

#[test]
fn an_open_prompt_for_x86_or_too_new_is_replaced() {
    let mut windows = Windows::with_kernels(&["add"]);
    for (toolset, target) in [(FITS, "x86"), (TOO_NEW, "x64")] {
        open_prompt(&mut windows, toolset, target);
        assert_eq!(used(&windows.json("doctor").ok()), FITS);
        assert_eq!(windows.vcvarsall_calls().len(), 1);
    }
}

#[test]
fn a_damaged_installation_is_named_and_not_remembered() {
    let windows = Windows::with_kernels(&["add"]);
    // Without vswhere, Visual Studio is still found in its usual place.
    fs::remove_file(windows.sandbox.join(INSTALLER).join("vswhere.exe")).unwrap();
    let vc = windows.sandbox.join(COMMUNITY).join("VC");
    fs::remove_file(vc.join(format!("Tools/MSVC/{FITS}/include/corecrt.h"))).unwrap();
    windows.run("rebuild").exits(2).says("has no Windows SDK");

    fs::write(vc.join("Auxiliary/Build/vcvarsall.bat"), "@echo [ERROR] kaputt\r\n").unwrap();
    windows.run("rebuild").exits(2).says("did not set up MSVC 14.44").says("[ERROR] kaputt");

    windows.install("Community", COMMUNITY, &[FITS]).run("doctor").ok();
}
