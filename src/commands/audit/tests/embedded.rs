//! The search for code held as data, on files made by hand.

use super::*;
use crate::images::read;
use crate::images::span::Span;

/// A binary file of no known kind, whose parts abut.
fn data(parts: &[&[u8]]) -> Vec<u8> {
    [b"\0other text", &parts.concat()[..], b"more text"].concat()
}

fn module(arch: u32, name: &str) -> Vec<u8> {
    ptx(arch, &format!(".entry {name}() {{ ret; }}")).into()
}

fn utf16(text: &[u8]) -> Vec<u8> {
    text.iter().flat_map(|&byte| [byte, 0]).collect()
}

fn offsets(bytes: &[u8]) -> Vec<u64> {
    judged(bytes).embedded.iter().flatten().map(|row| row.offset).collect()
}

#[test]
fn code_is_found_once_wherever_a_chunk_of_the_search_ends() {
    const CHUNK: usize = 128 << 10;
    for code in [module(80, "k"), utf16(&module(80, "k")), kernel(80, 0), kernel(80, LZ4)] {
        for offset in [1, 7, 15, 30].map(|back| CHUNK - back).into_iter().chain([CHUNK, CHUNK + 1])
        {
            assert_eq!(offsets(&[vec![0; offset], code.clone()].concat()), [offset as u64]);
        }
    }
}

#[test]
fn of_modules_with_the_same_kernels_one_must_run() {
    let (old, new) = (module(75, "scale"), kernel(90, ZSTD));
    let same = data(&[&new, &old]);
    assert_eq!([runs(&same, "sm_70"), runs(&same, "sm_80")], ["no", "jit"]);
    let reason = &judged(&same).verdicts[0][0].reason;
    assert!(reason.ends_with("have only compute_75 (PTX 8.0), compute_90 (PTX 8.0)"), "{reason}");

    let different = data(&[&new, &module(75, "shift")]);
    assert_eq!([runs(&different, "sm_80"), runs(&different, "sm_90")], ["no", "jit"]);
    let refused = ptx(80, ".entry scale() { /* é */ ret; }");
    assert_eq!(runs(&data(&[refused.as_bytes()]), "sm_80"), "no");
    assert_eq!(runs(&data(&[refused.as_bytes(), &old]), "sm_80"), "jit");
}

#[test]
fn what_only_looks_like_code_is_passed_over_and_hides_nothing() {
    let sound = module(80, "k");
    let lookalikes: [Vec<u8>; 11] = [
        ".version 8.0\n.target sm_%d\n.entry k() { ret; }".into(),
        ".version {}\n.target sm_80\n.entry k() { ret; }".into(),
        ptx(80, "").into(),
        ptx(80, ".func f() { ret; }").into(),
        ptx(80, ".entry %s() { ret; }").into(),
        ptx(80, ".entry k() { mov.u32 %r1, ").into(),
        with(kernel(80, LZ4), 8, &[0xFF; 4])[..80].into(),
        container(&[]),
        // A writer of fat binaries holds their header as a constant, beside any other.
        [&with(container(&[]), 8, &[80])[..], &[1; 80]].concat(),
        ptx(80, ".entry example() { ... }").into(),
        with(with(vec![0; 64], 0, b"\x7FELF\x02\x01"), 18, &[190]),
    ];
    for lookalike in lookalikes {
        let alone = judged(&data(&[&lookalike]));
        let shown = String::from_utf8_lossy(&lookalike);
        let last = alone.findings.last().unwrap();
        assert!(last.message().contains("holds no device code"), "{shown}");
        assert_eq!(offsets(&data(&[&lookalike, &sound, &lookalike])).len(), 1, "{shown}");
    }
}

#[test]
fn namesakes_are_alternatives_only_if_their_parameters_agree() {
    let on_sm_80 = |old: &str, new: &str| {
        let module = |arch, list| ptx(arch, &format!(".entry k({list}) {{ ret; }}"));
        runs(&data(&[module(75, old).as_bytes(), module(90, new).as_bytes()]), "sm_80")
    };
    for same in [".param .f32 b", ".param .b32 a"] {
        assert_eq!(on_sm_80(".param .f32 a", same), "jit", "{same}");
    }
    for other in ["", ".param .f64 a", ".param .u32 a", ".param .f32 a, .param .f32 b"] {
        assert_eq!(on_sm_80(".param .f32 a", other), "no", "{other}");
    }
}

#[test]
fn a_kernel_that_cannot_be_judged_is_named_and_a_mere_header_is_not() {
    let warnings = |piece: &[u8]| {
        let report = judged(&data(&[&module(61, "k"), b"\0", piece, b"\0"]));
        text::join(report.findings.iter().map(|finding| finding.message()), "\n")
    };
    let cubin = with(with(vec![0; 64], 0, b"\x7FELF\x02\x01"), 18, &[190]);
    let pieces: [(Vec<u8>, &str); 6] = [
        (ptx(80, ".entry cut() { mov.u32 %r1, ").into(), "stops inside a function"),
        (ptx(80, ".entry cut(.param .u64").into(), "no whole kernel"),
        (".version 8.0\n.target sm_%d\n.entry k() { ret; }".into(), "no whole kernel"),
        (ptx(80, ".entry t() { mov.u32 %r1, %d; }").into(), "a template"),
        (with(kernel(80, LZ4), 18, &[1, 1])[..90].into(), "a damaged fat binary"),
        (with(cubin.clone(), 40, &[0xFF; 4]), "a damaged cubin"),
    ];
    for (piece, what) in pieces {
        let said = warnings(&piece);
        assert!(said.contains(what) && said.contains(" at byte "), "{what}: {said}");
    }
    for header in [ptx(80, "").into(), ptx(80, ".func f() { ret; }").into(), container(&[]), cubin]
    {
        assert_eq!(warnings(&header), "");
    }
}

#[test]
fn damage_inside_a_fat_binary_with_sound_headers_is_reported() {
    let rotten = with(kernel(80, ZSTD), 80, b"rot");
    assert!(fault(&data(&[&rotten])).unwrap().contains("does not unpack"));
}

#[test]
fn the_places_that_look_like_code_have_a_limit() {
    let magics = data(&[&container(&[])[..8].repeat(MOST_IMAGES + 1)]);
    assert!(fault(&magics).unwrap().contains("250000 places"));
}

#[test]
fn modules_are_alternatives_within_one_library_of_a_wheel_and_not_across_two() {
    let (old, new) = (module(75, "k"), module(90, "k"));
    assert_eq!(runs(&data(&[&old, b"\0", &new]), "sm_80"), "jit");
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, code) in [("a.so", old), ("b.so", new)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&data(&[&code])).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two.whl");
    std::fs::write(&path, zip.finish().unwrap().into_inner()).unwrap();
    let file = Span::open(&path).unwrap();
    let units = read::units_with(read::Search::Everything, &file, &path).unwrap().units.unwrap();
    assert_eq!(
        units.iter().map(|unit| unit.alternatives().is_some()).collect::<Vec<_>>(),
        [false; 2]
    );
}
