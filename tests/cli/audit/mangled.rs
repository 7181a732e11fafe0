//! Device code that git or an editor took for text, and Git LFS pointers.

use crate::audit_lab::{Lab, ptx};
use crate::support::tools::{CUDA_12_8, CUDA_13_1};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

/// Builds the folder `sound`, which passes, and returns its files' names.
fn build(lab: &Lab) -> [&'static str; 3] {
    lab.shell("mkdir sound");
    lab.nvcc("-cubin -arch=sm_80 shift.cu -o sound/k.cubin");
    lab.nvcc("-fatbin -arch=sm_80 shift.cu -o sound/k.fatbin");
    lab.nvcc("-fatbin -arch=compute_80 --no-compress shift.cu -o sound/plain.fatbin");
    assert_eq!(lab.audit("sound --gpu A100").runs(), "native native jit");
    ["k.cubin", "k.fatbin", "plain.fatbin"]
}

#[test]
fn what_git_checks_out_with_crlf_is_named() {
    for cuda in [CUDA_12_8, CUDA_13_1] {
        let lab = Lab::new(cuda);
        let names = build(&lab);
        lab.write(".gitattributes", "* text eol=crlf\n");
        lab.shell("git init -q && git add sound && git checkout-index -a --prefix=out/");
        let audit = lab.audit("out --gpu A100");
        assert_eq!((audit.code, audit.runs()), (1, "no no no".into()));
        for name in names {
            audit.finds("invalid-binary", &[name, "changed to CRLF", ".gitattributes"]);
        }
    }
}

#[test]
fn what_an_editor_saved_is_named_whatever_the_file_is_called() {
    let lab = Lab::new(CUDA_12_8);
    for name in build(&lab) {
        let sound = lab.bytes(&format!("sound/{name}"));
        let latin1: String = sound.iter().copied().map(char::from).collect();
        let each_byte = |save: fn(u8) -> u8| sound.iter().copied().map(save).collect();
        let saved: [Vec<u8>; 6] = [
            String::from_utf8_lossy(&sound).as_bytes().to_vec(),
            latin1.clone().into(),
            format!("\u{FEFF}{latin1}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ["\u{FEFF}".as_bytes(), &sound].concat(),
            each_byte(|byte| if byte.is_ascii() { byte } else { b'?' }),
            each_byte(|byte| if byte == 0 { b' ' } else { byte }),
        ];
        for bytes in saved {
            let audit = lab.write("out/k", bytes).json("audit out --gpu A100");
            audit.exits(1).finds(&["invalid-binary out/k"]).says("was saved as text");
        }
    }

    // The end of a cubin is never read, so a line end there is no fault.
    lab.shell("echo >> sound/k.cubin && echo >> sound/k.fatbin");
    let audit = lab.audit("sound --gpu A100");
    assert_eq!(audit.runs(), "native no jit");
    audit.finds("invalid-binary", &["k.fatbin", "a line end follows"]);
}

#[test]
fn a_pointer_fails_where_it_may_stand_for_device_code() {
    let lab = Lab::without_toolkit();
    lab.write("dist/k.ptx", ptx("8.7", "sm_75")).write("dist/logo.png", POINTER);
    lab.json("audit dist").ok().finds(&["skipped dist/logo.png"]).says("Git LFS pointer");
    lab.audit("dist/logo.png").finds("invalid-binary", &["Git LFS pointer", "git lfs pull"]);

    for name in ["dist/k.fatbin", "dist/k.cubin", "dist/libk.so.1.2", "dist/K.DLL"] {
        lab.write(name, POINTER);
        lab.zip("k.whl", &["dist/k.ptx", "dist/logo.png", name]);
        for path in ["dist", "k.whl"] {
            let audit = lab.audit(&format!("{path} --embedded"));
            assert_eq!(audit.code, 1);
            audit.finds("invalid-binary", &[name, "Git LFS pointer", "git lfs pull"]);
        }
        lab.remove(name);
    }
    lab.write("dist/k.ptx", POINTER).json("audit dist/k.ptx").finds(&["invalid-ptx dist/k.ptx"]);
}
