//! What a compile on Windows, or for an Arm host, shows of how it would go on Linux for x86-64.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use memchr::memmem;

use crate::config::{InputPath, Standard};
use crate::diagnostic::{Code, Finding};
use crate::graph::Output;
use crate::system::process::ansi;
use crate::toolchain::Toolkit;
use crate::tools::inputs::headers::Reading;
use crate::tools::inputs::source_file::SourceFile;
use crate::tools::nvcc::kept;
use crate::tools::nvrtc;
use crate::util::files::{self, Limit};
use crate::util::syntax::PLAIN_C;
use crate::util::tokens::{Token, Tokens};

/// Each with the shape of what it expands to, in which `0` stands for any digit.
const CLOCK_MACROS: [(&str, &str); 3] =
    [("__DATE__", "0 0000\""), ("__TIME__", "\"00:00:00\""), ("__TIMESTAMP__", "00:00:00 0000\"")];

/// What would stop these inputs from building on Linux, or from giving its bytes. A project that
/// is only ever built on Linux has no use for this, so there nothing is said.
pub fn warnings(
    output: &Output,
    toolkit: &Toolkit,
    reading: &Reading,
    ptx: &[u8],
    scratch: &Path,
) -> Vec<Finding> {
    let mut warnings = Vec::new();
    let about = |code, predicate: &str| Finding::about(code, &output.path, predicate);
    if !reading.misspelt.is_empty() {
        let finding = about(Code::IncludeCase, "would not compile on Linux");
        let help = "write each path as it is on disk, and with `/`";
        warnings.push(finding.details(&reading.misspelt).help(help));
    }
    if toolkit.host_compiler.is_none() {
        let is_outside = |path: &InputPath| nvrtc::in_project(path).is_none();
        let dated = reading
            .files
            .iter()
            .filter(|(path, file)| is_outside(path) && nvrtc::names_the_clock(&file.text));
        warnings.extend(dated.map(|(path, _)| {
            let predicate =
                format!("reads {path}, whose __DATE__ or __TIME__ NVRTC has no way to fix");
            about(Code::NotReproducible, &predicate).help("copy that header into the project")
        }));
        return warnings;
    }
    let system_folders = toolkit.system_folders();
    let names_wchar = |file: &Rc<SourceFile>| {
        Tokens::new(file.text.as_bytes(), &PLAIN_C)
            .any(|it| matches!(it, Token::Word(b"wchar_t" | b"WCHAR_MIN" | b"WCHAR_MAX")))
    };
    if system_folders.iter().any(|folder| folder.to_string_lossy().contains("aarch64"))
        && reading.files.values().any(names_wchar)
    {
        let predicate =
            "uses `wchar_t`, which nvcc makes unsigned for an Arm host and signed for x86-64";
        let help = "write `char32_t` or `int`, or build this kernel on one kind of host only";
        warnings.push(about(Code::HostDifference, predicate).help(help));
    }
    if !cfg!(windows) {
        return warnings;
    }
    if reads_clock(reading, scratch) {
        let predicate = "uses __DATE__ or __TIME__, which MSVC has no way to fix";
        let help = "remove them from the source, or build it on Linux";
        warnings.push(about(Code::NotReproducible, predicate).help(help));
    }
    if output.std < Standard::CPP14 {
        let predicate = format!("was built as C++14, since MSVC has no {}", output.std);
        let help = "set std = \"c++14\" or later, so that Linux builds the same";
        warnings.push(about(Code::HostDifference, &predicate).help(help));
    }
    if memmem::find(ptx, b".extern .func __assertfail").is_some() {
        let predicate = "has an `assert`, whose strings are wide under MSVC and not under gcc";
        let help = "add -DNDEBUG to `flags`, or build this kernel on one system only";
        warnings.push(about(Code::HostDifference, predicate).help(help));
    }
    let paths = strings_with_a_files_path(ptx, scratch);
    if !paths.is_empty() {
        let predicate = "holds a path from __FILE__, which MSVC spells otherwise than gcc";
        let help = "keep __FILE__ out of device code, or build this kernel on one system only";
        warnings.push(about(Code::HostDifference, predicate).details(paths).help(help));
    }
    warnings
}

/// The source as the preprocessor left it: with no comments, and nothing that an `#if` turned off.
fn preprocessed(scratch: &Path) -> String {
    let read = |path: &PathBuf| files::read(path, Limit::SOURCE).unwrap_or_default();
    kept::sources(scratch).iter().map(|path| ansi::decode(&read(path)).into_owned()).collect()
}

/// Whether the project names such a macro, and the preprocessor did expand it.
fn reads_clock(reading: &Reading, scratch: &Path) -> bool {
    CLOCK_MACROS.iter().any(|(name, shape)| {
        reading.files.values().any(|file| file.text.contains(name))
            && preprocessed(scratch).replace(|c: char| c.is_ascii_digit(), "0").contains(shape)
    })
}

/// The strings of `ptx` in which a backslash leads to the name of a file that the compile read.
fn strings_with_a_files_path(ptx: &[u8], scratch: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(ptx);
    let mut strings: Vec<String> = text.lines().filter_map(string_in).collect();
    strings.retain(|string| string.contains('\\'));
    if strings.is_empty() {
        return strings;
    }
    let source = preprocessed(scratch).to_lowercase();
    let markers = source.lines().map(str::trim).filter(|line| line.starts_with("#line "));
    let paths = markers.filter_map(|marker| marker.trim_end_matches('"').rsplit_once(['\\', '/']));
    let names: BTreeSet<String> = paths.map(|(_, name)| format!("\\{name}")).collect();
    strings.retain(|string| {
        let string = string.to_lowercase();
        names.iter().any(|name| string.contains(name))
    });
    strings
}

/// The text that a line such as `.global .align 1 .b8 $str[3] = {104, 105};` holds.
fn string_in(line: &str) -> Option<String> {
    let (_, values) = line.strip_suffix("};")?.split_once("] = {")?;
    let bytes: Vec<u8> =
        values.split(", ").map(|value| value.parse::<u8>().ok()).collect::<Option<_>>()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']).to_owned())
}
