//! The entry points of the fuzz targets in `fuzz/`. Only `cargo fuzz` compiles this.

use crate::cli::render::human;
use crate::host::lookups::{Form, Forms, Symbol};
use crate::ptx::{Module, Refusal, Signature, Unloadable, names};
use crate::util::syntax::Syntax;
use crate::util::text;

/// Scans bytes as PTX, and checks what the rest of ptxbuild assumes of the result.
pub fn ptx(bytes: &[u8]) {
    if let Some(fault) = Unloadable::find(bytes) {
        assert!((1..=bytes.len() + 1).contains(&fault.line()));
    }
    let Ok(module) = Module::scan(bytes) else { return name(&String::from_utf8_lossy(bytes)) };
    if let Some(line) = Refusal::find(bytes, &module).and_then(|refusal| refusal.line()) {
        assert!((1..=bytes.len()).contains(&line));
    }
    for function in &module.functions {
        let (span, body) = (&function.span, &function.body);
        assert!(span.start < body.start && body.start <= body.end && span.end <= bytes.len());
        name(&function.name);
    }
    for entry in &module.interface.entries {
        let written = entry.signature.to_string();
        let read: Signature = written.parse().expect("the lock reads a signature that it wrote");
        assert_eq!(read.to_string(), written);
    }
    assert_eq!(module.interface.changes_to(&module.interface), []);
}

fn name(name: &str) {
    assert!(names::stable(name).len() <= name.len());
    assert!(names::readable(name).starts_with(name));
    let _ = (names::base(name), names::is_library_filler(name));
}

/// Reads the types of a module. Numbers as text mutate badly, so the bytes may be PTX, then `.debug_abbrev` and
/// `.debug_info` as they are, each after `SECTION`.
pub fn dwarf(bytes: &[u8]) {
    const SECTION: &[u8] = b"--section--";
    let mut parts = Vec::new();
    let mut rest = bytes;
    while let Some(at) = memchr::memmem::find(rest, SECTION) {
        parts.push(&rest[..at]);
        rest = &rest[at + SECTION.len()..];
    }
    parts.push(rest);
    let Ok(module) = Module::scan(parts[0]) else { return };
    let mut ptx = String::from_utf8_lossy(parts[0]).into_owned();
    for (name, part) in ["abbrev", "info"].iter().zip(&parts[1..]) {
        ptx += &format!("\n.section .debug_{name} {{ .b8 {} }}", text::join(*part, ","));
    }
    let Ok(types) = crate::tools::dwarf::read_types(&ptx, &module.interface) else { return };
    let written = serde_json::to_string(&types).expect("types are text and numbers");
    let read = serde_json::from_str(&written).ok();
    assert_eq!(read, Some(types), "the lock reads the types that it wrote");
}

/// Reads bytes as host code of every language.
pub fn lookups(bytes: &[u8]) {
    let texts = ["GetFunction", "TryGetFunction", "get(module, name)"];
    let forms = Forms::new(texts.map(|text| Form::new(text, Symbol::Entry, false)).into());
    let lf = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = lf.split('\n').collect();
    for syntax in Syntax::all() {
        let names = |text: &[u8]| {
            Vec::from_iter(forms.find(text, syntax).lookups.into_iter().map(|lookup| lookup.name))
        };
        assert!(names(bytes).iter().all(|name| lines[name.line - 1].contains(&name.text)));
        let cr = lf.replace('\n', "\r");
        assert_eq!(names(lf.as_bytes()), names(cr.as_bytes()), "line ends do not matter");
    }
}

/// Audits bytes as a file of any kind: every one gets verdicts, and a report that prints.
pub fn binary(bytes: &[u8]) {
    for embedded in [false, true] {
        let report = crate::commands::audit::judge_bytes(bytes, embedded)
            .expect("bytes in memory have no I/O to fail");
        let found = report.embedded.iter().flatten().filter(|row| row.member.is_none());
        let offsets: Vec<u64> = found.map(|row| row.offset).collect();
        assert!(offsets.is_sorted_by(|a, b| a < b));
        assert!(offsets.iter().all(|&offset| matches!(bytes[offset as usize], b'.' | 0x50 | 0x7F)));
        let report = crate::cli::audit::report(report);
        assert!(report.json["verdicts"][0].is_object(), "there is a verdict");
        assert!(!human::render(&report, anstream::ColorChoice::Never, Some(80)).contains('\x1b'));
    }
}
