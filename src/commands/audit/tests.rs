//! The reader on fat binaries made by hand. tests/cli has those that nvcc makes.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::{AuditReport, judge_bytes};
use crate::images::read::fatbin::MAGIC;
use crate::images::unreadable::{DEEPEST_NESTING, MOST_IMAGES};
use crate::util::text;

mod embedded;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;

fn judged(bytes: &[u8]) -> AuditReport {
    judge_bytes(bytes, false).unwrap()
}

fn ptx(arch: u32, body: &str) -> String {
    format!(".version 8.0\n.target sm_{arch}\n.address_size 64\n{body}\n")
}

/// An entry of PTX 8.0.
fn entry(arch: u32, packing: u64, text: &str) -> Vec<u8> {
    let payload = match packing {
        LZ4 => {
            let mut packed = vec![0; lz4_flex::block::get_maximum_output_size(text.len())];
            let len = lz4_flex::block::compress_into(text.as_bytes(), &mut packed).unwrap();
            packed[..len].to_vec()
        }
        ZSTD => ruzstd::encoding::compress_to_vec(
            text.as_bytes(),
            ruzstd::encoding::CompressionLevel::Fastest,
        ),
        _ => text.into(),
    };
    let len = payload.len() as u64;
    let words = [1 | 64 << 32, len, len, 8 << 16 | u64::from(arch) << 32, 0, packing, 0];
    let header = words.into_iter().chain([text.len() as u64]).flat_map(u64::to_le_bytes);
    header.chain(payload).collect()
}

fn container(entries: &[Vec<u8>]) -> Vec<u8> {
    let body = entries.concat();
    [&MAGIC[..], &[1, 0, 16, 0], &(body.len() as u64).to_le_bytes(), &body].concat()
}

fn kernel(arch: u32, packing: u64) -> Vec<u8> {
    container(&[entry(arch, packing, &ptx(arch, ".entry scale() { ret; }"))])
}

fn with(mut bytes: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    bytes[offset..offset + value.len()].copy_from_slice(value);
    bytes
}

fn zipped(member: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("member", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(member).unwrap();
    zip.finish().unwrap().into_inner()
}

fn archived(member: &[u8]) -> Vec<u8> {
    let header = format!("!<arch>\n{:48}{:<10}`\n", "member/", member.len());
    [header.as_bytes(), member].concat()
}

fn rows(bytes: &[u8], field: &str) -> Vec<Value> {
    let report = judged(bytes);
    let rows = match field {
        "images" => serde_json::to_value(report.images),
        _ => serde_json::to_value(&report.verdicts[0]),
    };
    rows.unwrap().as_array().unwrap().clone()
}

fn runs(bytes: &[u8], gpu: &str) -> Value {
    rows(bytes, "verdicts").iter().find(|row| row["gpu"] == gpu).unwrap()["runs"].clone()
}

/// The message of the file's `invalid-binary` finding.
fn fault(bytes: &[u8]) -> Option<String> {
    let findings = judged(bytes).findings;
    findings.iter().find(|finding| finding.code() == "invalid-binary").map(crate::Finding::message)
}

#[test]
fn changed_line_ends_are_told_from_other_changes_of_length() {
    let message = |bytes: &[u8]| fault(bytes).unwrap_or_default();
    let code = ptx(80, ".entry scale() { ret; }");
    let windows = container(&[entry(80, 0, &code.replace('\n', "\r\n"))]);
    let without_cr = text::lf_runs(&windows).collect::<Vec<_>>().concat();
    assert!(message(&without_cr).contains("line ends to LF"));
    assert!(message(&windows[..windows.len() - 1]).contains("is damaged"));
    for padding in [0, 1, 8] {
        assert_eq!(fault(&[&windows[..], &vec![0; padding]].concat()), None);
    }

    // The length in this header is an LF byte, so it gains a CR too.
    let sound = container(&[entry(80, 0, &format!("{code:202}"))]);
    assert_eq!(sound[8], b'\n');
    let crlf = sound.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    assert!(message(&crlf).contains("changed to CRLF"));
}

#[test]
fn a_lying_header_is_named() {
    let huge = (1_u64 << 40).to_le_bytes();
    let lies: [(u64, usize, &[u8], &str); 11] = [
        (0, 6, &[0, 0], "a fat binary claims a header of 0 bytes"),
        (0, 8, &[0xFF; 8], "a fat binary claims 18446744073709551615 bytes"),
        (0, 20, &[0; 4], "an image claims a header of 0 bytes"),
        (0, 24, &huge, "an image claims 1099511627776 bytes"),
        (0, 44, &[0xFF; 4], "an image claims architecture 4294967295"),
        (LZ4, 32, &[0xFF; 4], "a compressed image claims 4294967295 bytes"),
        (LZ4, 72, &huge, "the limit is 512 MiB"),
        (LZ4, 72, &[0, 0, 0, 16], "not the 268435456 bytes that it claims"),
        (LZ4, 72, &[5], "does not unpack"),
        (ZSTD, 72, &[0, 0, 0, 16], "not the 268435456 bytes that it claims"),
        (ZSTD, 72, &[5], "not the 5 bytes that it claims"),
    ];
    for (packing, offset, lie, message) in lies {
        assert_eq!(fault(&kernel(80, packing)), None);
        let fault = fault(&with(kernel(80, packing), offset, lie)).unwrap_or_default();
        assert!(fault.contains(message), "{message}: {fault}");
    }
}

#[test]
fn a_file_cut_anywhere_runs_nowhere() {
    let bare = kernel(80, LZ4);
    for whole in [archived(&bare), zipped(&bare), bare] {
        assert_eq!(runs(&whole, "sm_80"), "jit");
        for cut in 0..whole.len() {
            assert_eq!(runs(&whole[..cut], "sm_80"), "no", "{cut}");
        }
    }
}

#[test]
fn only_images_that_decide_the_verdict_are_unpacked() {
    let large = ptx(130, &".entry big() { ret; }".repeat(50));
    let rotten = with(entry(130, ZSTD, &large), 64, b"rot");
    let sound = entry(80, LZ4, &ptx(80, ".entry small() { ret; }"));
    assert_eq!(runs(&container(&[rotten.clone(), sound]), "sm_80"), "jit");
    assert!(fault(&container(&[rotten])).unwrap().contains("does not unpack"));
}

#[test]
fn a_unit_counts_if_it_defines_a_kernel_or_a_variable() {
    let beside = |body: &str| {
        let other = container(&[entry(90, 0, &ptx(90, body))]);
        runs(&[kernel(80, 0), other].concat(), "sm_80")
    };
    assert_eq!(beside(""), "jit");
    assert_eq!(beside(".global .align 1 .b8 _ZN34_INTERNAL_1_a_cu4cuda3endE[1];"), "jit");
    assert_eq!(beside(".const .align 4 .b8 table[16];"), "no");
    assert_eq!(beside(".entry other() {}"), "no");
}

#[test]
fn an_image_of_an_unknown_kind_is_unknown_unless_another_runs() {
    let novel = with(entry(80, 0, "?"), 0, &[0x77]);
    let bytes = container(&[novel, entry(90, 0, &ptx(90, ".entry k() {}"))]);
    assert_eq!([runs(&bytes, "sm_80"), runs(&bytes, "sm_90")], ["unknown", "jit"]);
}

#[test]
fn an_image_of_an_unknown_kind_is_named_and_an_empty_one_does_not_stand_in_for_it() {
    let novel = with(entry(80, 0, "?"), 0, &[128]);
    let beside = |body: &str| container(&[novel.clone(), entry(60, 0, &ptx(60, body))]);
    let findings = judged(&beside(".entry k() {}")).findings;
    assert!(findings.len() == 1 && !findings[0].is_error(), "{findings:?}");
    assert!(findings[0].message().contains("unknown kind 128"));
    assert_eq!(runs(&beside(""), "sm_80"), "unknown");
    assert_eq!(judged(&kernel(60, 0)).findings, []);
}

#[test]
fn ptx_inside_a_fat_binary_is_held_to_what_the_driver_refuses() {
    for packing in [0, LZ4, ZSTD] {
        let of = |body: &str| runs(&container(&[entry(80, packing, &ptx(80, body))]), "sm_80");
        assert_eq!(of(".entry k() {}"), "jit");
        assert_eq!(of(".entry k.1() {}"), "no");
        assert_eq!(of(".extern .func f();\n.entry k() { call f, (); }"), "no");
    }
}

#[test]
fn a_broken_zip_file_inside_another_is_named_and_fails_nothing_else() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("data.zip", &b"PK\x03\x04 and no more"[..]), ("k", &kernel(60, 0))] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    assert_eq!(runs(&bytes, "sm_80"), "jit");
    let findings = judged(&bytes).findings;
    let found: Vec<_> = findings.iter().map(|finding| (finding.code(), finding.path())).collect();
    assert_eq!(found, [("skipped", Some("input(data.zip)"))]);
}

#[test]
fn nesting_and_the_number_of_images_have_limits() {
    let nested = |depth| (0..depth).fold(kernel(80, 0), |inner, _| zipped(&inner));
    assert_eq!(runs(&nested(DEEPEST_NESTING), "sm_80"), "jit");
    assert!(fault(&nested(DEEPEST_NESTING + 1)).unwrap().contains("nest deeper"));
    assert!(fault(&container(&[]).repeat(MOST_IMAGES + 1)).unwrap().contains("250000 images"));
}

fn any_container() -> impl Strategy<Value = Vec<(u32, u64)>> {
    let arch = prop::sample::select(&[75, 80, 86, 90, 120][..]);
    prop::collection::vec((arch, prop::sample::select(&[0, LZ4, ZSTD][..])), 1..4)
}

fn file_of(containers: &[Vec<(u32, u64)>], padding: usize) -> Vec<u8> {
    let image = |&(arch, packing): &(u32, u64)| entry(arch, packing, &ptx(arch, ".entry k() {}"));
    let padded = |images: &Vec<_>| {
        [container(&images.iter().map(image).collect::<Vec<_>>()), vec![0; padding]].concat()
    };
    containers.iter().flat_map(padded).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_image_is_listed_and_a_file_runs_only_where_each_container_does(
        containers in prop::collection::vec(any_container(), 1..4),
        padding in 0_usize..200,
    ) {
        let bytes = file_of(&containers, padding);
        let listed: Vec<_> = rows(&bytes, "images").iter().map(|row| row["arch"].clone()).collect();
        let written: Vec<_> = containers.iter().flatten().map(|(arch, _)| format!("sm_{arch}")).collect();
        prop_assert_eq!(listed, written);
        let all_run = containers.iter().all(|images| images.iter().any(|&(arch, _)| arch <= 86));
        prop_assert_eq!(runs(&bytes, "sm_86"), if all_run { "jit" } else { "no" });
    }

    #[test]
    fn a_file_with_any_bytes_changed_gets_a_finding_for_each_no(
        containers in prop::collection::vec(any_container(), 1..3),
        wrap in prop::sample::select(&[<[u8]>::to_vec as fn(&[u8]) -> Vec<u8>, archived, zipped][..]),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        let mut bytes = wrap(&file_of(&containers, 0));
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        let any_no = rows(&bytes, "verdicts").iter().any(|row| row["runs"] == "no");
        let findings = judged(&bytes).findings;
        prop_assert_eq!(findings.iter().any(crate::Finding::is_error), any_no);
    }
}
