//! rustfmt silently leaves a whole expression as it is if one of its lines cannot fit, and
//! `cargo fmt --check` then passes. Such a place shows when rustfmt does not restore its indentation.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[allow(dead_code)]
#[path = "../src/util/syntax.rs"]
mod syntax;
#[allow(dead_code)]
#[path = "../src/util/tokens.rs"]
mod tokens;

use tokens::Token::{Literal, Mark, Word};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `code` without the indentation of any line that rustfmt is meant to indent.
fn unindented(code: &str) -> String {
    let mut tokens = tokens::Tokens::new(code.as_bytes(), syntax::Syntax::of(".rs").unwrap());
    let (mut kept, mut seen) = (String::new(), Vec::new());
    // For each open bracket, whether rustfmt leaves its content alone by design. It does so in
    // attributes, and in macros whose arguments are not expressions.
    let mut brackets = Vec::new();
    // `#[rustfmt::skip]` holds until the end of the file's next item.
    let (mut start, mut is_skipped) = (0, false);
    while let Some(token) = tokens.next() {
        // A string's lines keep their indentation, which is part of its value.
        let end = if let Literal(literal) = token { literal.offset } else { tokens.offset() };
        let is_exempt = brackets.last() == Some(&true);
        for (index, line) in code[start..end].split_inclusive('\n').enumerate() {
            kept += if index == 0 || is_exempt { line } else { line.trim_start_matches(' ') };
        }
        start = tokens.offset();
        kept += &code[end..start];
        seen.push(token);
        match seen[..] {
            [.., Word(b"macro_rules"), Mark(b'!'), _, Mark(b'{')]
            | [.., Word(_), Mark(b'!'), Mark(b'{')]
            | [.., Word(b"cuda" | b"json" | b"matches"), Mark(b'!'), Mark(b'(')]
            | [.., Mark(b'#'), Mark(b'[')] => brackets.push(true),
            [.., Mark(b'(' | b'[' | b'{')] => brackets.push(is_exempt || is_skipped),
            [.., Word(b"rustfmt"), _, _, Word(b"skip")] => is_skipped = true,
            [.., Mark(b')' | b']' | b'}')] => drop(brackets.pop()),
            _ => {}
        }
        is_skipped &= !(brackets.is_empty() && matches!(token, Mark(b';' | b'}')));
    }
    kept + &code[start..]
}

/// The first line of each run that rustfmt does not restore, as `path:line`.
fn places_given_up(files: &[(PathBuf, String)]) -> Vec<String> {
    let copy = tempfile::tempdir().unwrap();
    for (path, code) in files {
        let path = copy.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, unindented(code)).unwrap();
    }
    let run = Command::new("rustfmt")
        .args(["--edition", "2024", "--config-path", ROOT])
        .args(files.iter().map(|(path, _)| path))
        .current_dir(&copy)
        .output()
        .expect("rustfmt is installed");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let mut places = Vec::new();
    for (path, code) in files {
        let restored = fs::read_to_string(copy.path().join(path)).unwrap();
        let mut was_restored = true;
        for (index, (line, restored)) in code.lines().zip(restored.lines()).enumerate() {
            if was_restored && line != restored {
                places.push(format!("{}:{}", path.display(), index + 1));
            }
            was_restored = line == restored;
            // After another difference than indentation, the lines no longer pair up.
            if line.trim() != restored.trim() {
                break;
            }
        }
    }
    places
}

#[test]
fn rustfmt_gives_up_nowhere() {
    let mut files = Vec::new();
    for folder in ["src", "tests", "xtask/src"] {
        for entry in walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let name = path.strip_prefix(ROOT).unwrap();
            let is_rust = name.extension().is_some_and(|extension| extension == "rs");
            if is_rust && !name.starts_with("tests/fixtures") {
                files.push((name.to_owned(), fs::read_to_string(&path).unwrap()));
            }
        }
    }
    let places = places_given_up(&files);
    let help = "run `cargo fmt`; then name or split the long string or macro call near each place";
    assert!(places.is_empty(), "rustfmt gives up at\n{}\nhelp: {help}", places.join("\n"));
}

#[test]
fn a_string_that_cannot_fit_is_found() {
    let places = |words: usize| {
        let text = "word ".repeat(words);
        let code = format!(
            "fn f() {{\n    all.map(|it| {{\n        // Why.\n        g(it);\n        it.help(\"{text}\").warning()\n    }});\n}}\n"
        );
        places_given_up(&[("a.rs".into(), code)])
    };
    assert_eq!(places(1), [""; 0]);
    assert_eq!(places(30), ["a.rs:3"]);
}
