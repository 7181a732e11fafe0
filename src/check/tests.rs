use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::Survey;
use crate::config::FileKind;
use crate::graph::tests::{BINARIES, folder, load};
use crate::lock::{Assembly, Compilation, Inputs, Lock, Origin, Record, Seen};
use crate::ptx::Module;
use crate::util::hash::Hash;

const PTX: &[u8] = b".version 8.7\n.target sm_75\n.address_size 64\n";

/// The files and the lock of PTX that read `a.h`, and of two binaries.
fn built() -> TempDir {
    let folder = folder(BINARIES);
    let (project, empty) = (load(&folder), Hash::of_text(b""));
    let (hash, nvcc) = (FileKind::Ptx.hash(PTX), "12.8.93".parse().unwrap());
    fs::write(folder.path().join("a.h"), "").unwrap();
    let records = project.artifacts().iter().map(|artifact| {
        let origin = if let Some(binary) = artifact.binary() {
            let (images, ptx, seal) =
                (binary.image_archs(), binary.ptx_archs(), binary.seal(|_| Some(hash)));
            Origin::Assembled(Assembly {
                images,
                ptx,
                linked: Vec::new(),
                seal: seal.unwrap(),
                size: 0,
                nvcc,
            })
        } else {
            let seen =
                [Seen::Header("a.h".parse().unwrap(), empty), Seen::Absent("b.h".parse().unwrap())];
            let inputs = Inputs { source: empty, seen: seen.into(), has_foreign_headers: false };
            let (recipe, interface) =
                (artifact.output().unwrap().recipe(), Module::scan(PTX).unwrap().interface);
            Origin::Compiled(Compilation {
                seal: inputs.seal(&recipe),
                recipe,
                inputs,
                nvcc,
                system: None,
                interface,
            })
        };
        crate::system::write::write_whole(&project.roots.place(artifact.path()), &[PTX]).unwrap();
        Record::new(artifact.path().clone(), "a".to_owned(), artifact.kind().hash(PTX), origin)
    });
    fs::write(folder.path().join("kernels.lock"), Lock::new(None, records).text()).unwrap();
    folder
}

fn replace(file: &Path, old: &str, new: &str) {
    fs::write(file, fs::read_to_string(file).unwrap_or_default().replacen(old, new, 1)).unwrap();
}

#[test]
fn each_change_makes_stale_just_the_artifacts_that_it_decides() {
    let seal = "its record was merged or edited";
    let [pin, inputs] = ["it was built by nvcc 12.8.93", "its PTX, or that PTX's flags"];
    let cases = [
        ("a.cu", "", "", ["", "", ""]),
        ("a.cu", "", "edited", ["a.cu changed", "", ""]),
        ("a.h", "", "edited", ["a.h changed", "", ""]),
        ("b.h", "", "", ["b.h is new", "", ""]),
        ("c.h", "", "", ["", "", ""]),
        ("kernels.toml", "", "flags = '-DA'\n", ["`flags` changed", "", ""]),
        ("kernels.toml", "", "flags = '--fmad=false'\n", ["`flags` changed", inputs, inputs]),
        ("kernels.toml", "sm_90", "sm_86", ["", "", "its architectures changed"]),
        (
            "kernels.toml",
            "output = 'bin'",
            "output = 'bin'\nptx = false",
            ["", "", "it is to hold"],
        ),
        ("kernels.lock", "absent = [\"b.h\"]\n", "", [seal, "", ""]),
        ("toolchains.toml", "12.8", "12.6", [pin, pin, pin]),
    ];
    for (file, old, new, expected) in cases {
        let folder = built();
        replace(&folder.path().join(file), old, new);
        let project = load(&folder);
        for (status, expected) in Survey::take(&project).unwrap().statuses.iter().zip(expected) {
            let reason = status.staleness.first().map(ToString::to_string).unwrap_or_default();
            assert!(reason.starts_with(expected), "{file} `{new}`: {reason}");
            assert_eq!(status.is_fresh(), expected.is_empty(), "{file} `{new}`: {reason}");
        }
    }
}
