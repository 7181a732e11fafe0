use std::fs;

use tempfile::TempDir;

use super::{Action, Project};
use crate::util::hash::Hash;

/// A folder with the kernel `a`, whose kernels.toml ends in `tables`.
pub fn folder(tables: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let kernels = "sources = 'a.cu'\noutput = 'ptx'\narch = 'sm_75'\n[policy]\nmin-driver = 570\n";
    let toolchains = "[toolchain.only]\ncuda = '12.8'\n";
    for (name, text) in [
        ("kernels.toml", &*[kernels, tables].concat()),
        ("toolchains.toml", toolchains),
        ("a.cu", ""),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

pub fn load(folder: &TempDir) -> Project {
    Project::load(&dunce::canonicalize(folder.path()).unwrap()).unwrap()
}

pub const BINARIES: &str = "[[binary]]\noutput = 'bin'\narch = ['sm_80', 'sm_90']\n\
                            [[binary]]\noutput = 'bin/{name}.cubin'\narch = 'sm_80'\n";

#[test]
fn each_artifact_follows_its_inputs_and_two_binaries_share_an_image() {
    let project = load(&folder(&format!("[[bindings]]\nlanguage = 'c'\npath = 'a.h'\n{BINARIES}")));
    let paths: Vec<&str> = project.paths().map(|path| path.as_str()).collect();
    assert_eq!(paths, ["ptx/a.ptx", "bin/a.cubin", "bin/a.fatbin", "a.h"]);
    let [ptx, cubin, fatbin] = [0, 1, 2].map(|at| project.artifacts()[at].action().unwrap());
    assert_eq!(cubin.inputs(), [ptx]);
    assert_eq!(
        fatbin.inputs()[..2],
        [cubin, Action::Image(ptx.output(), "sm_90".parse().unwrap())]
    );
}

#[test]
fn a_description_changes_with_what_decides_the_result_and_with_nothing_else() {
    let described = |flag: &str, ptx: &[u8]| {
        let project =
            load(&folder(&format!("[[override]]\nkernels = 'a'\nflags = [{flag}]\n{BINARIES}")));
        let actions = project.artifacts().iter().filter_map(|artifact| artifact.action());
        actions.map(|it| it.description(|_| Some(Hash::of_bytes(ptx)))).collect::<Vec<_>>()
    };
    let plain = described("", b"");
    let differing =
        |other: Vec<_>| other.iter().zip(&plain).map(|(a, b)| a != b).collect::<Vec<_>>();
    assert_eq!(differing(described("'-DA'", b"")), [true, false, false]);
    assert_eq!(differing(described("'--fmad=false'", b"")), [true, true, true]);
    assert_eq!(differing(described("", b"other")), [false, true, true]);
}
