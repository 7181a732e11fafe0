//! String literals, which nvcc numbers, and which hold the builder's folder if they come from `__FILE__`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::statements::Statement;

const SOURCE_EXTENSIONS: [&str; 8] = ["cu", "cuh", "h", "hpp", "hxx", "inl", "inc", "cpp"];

pub struct Literal<'a> {
    pub name: &'a str,
    /// The string in quotes, without `folder`.
    pub text: String,
    /// What stands before the name of a source file, if that may be a folder.
    pub folder: Option<String>,
}

impl<'a> Literal<'a> {
    /// The literal that `statement` declares.
    pub fn read(statement: &Statement<'a>) -> Option<Self> {
        let name = statement.declared().next()?;
        if !(name.contains("$str") || name.starts_with("__unnamed_")) || !statement.has(".b8") {
            return None;
        }
        let values = statement.0.iter().skip_while(|token| !token.is("=")).skip(1);
        let values = values.filter(|token| !["{", ",", "}"].contains(&token.as_str()));
        let mut bytes: Vec<u8> =
            values.map(|token| token.as_str().parse::<u8>().ok()).collect::<Option<_>>()?;
        let folder = folder_in(&bytes).map(|range| {
            let folder: Vec<u8> = bytes.drain(range).collect();
            String::from_utf8_lossy(&folder).replace('\\', "/")
        });
        Some(Self { name, text: format!("\"{}\"", bytes.escape_ascii()), folder })
    }
}

fn is_absolute(path: &[u8]) -> bool {
    matches!(path, [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// Where the folder of a source file's path stands in `text`, with its last slash.
fn folder_in(text: &[u8]) -> Option<Range<usize>> {
    let ends_source = |&dot: &usize| {
        let extension = text[dot + 1..].split(|byte| !byte.is_ascii_alphanumeric()).next();
        SOURCE_EXTENSIONS.iter().any(|known| Some(known.as_bytes()) == extension)
    };
    let dot = memchr::memrchr_iter(b'.', text).find(ends_source)?;
    let slash = memchr::memrchr2(b'/', b'\\', &text[..dot])?;
    // Only a path that opens the text can be told from the words before it when it has spaces.
    let gap = text[..slash].iter().rposition(|byte| b" \t\n([\"'".contains(byte));
    let start = if is_absolute(text) { 0 } else { gap.map_or(0, |at| at + 1) };
    // A conversion is printf's, and no part of a folder's name.
    let is_folder = !text[start..slash].iter().any(|&byte| byte == b'%' || byte.is_ascii_control());
    (is_folder && !text[slash..dot].contains(&b' ')).then_some(start..slash + 1)
}

/// Whether two builders could have spelled the same folders in these two ways.
pub fn may_be_same_folders(old: &BTreeSet<String>, new: &BTreeSet<String>) -> bool {
    let covers = |ours: &BTreeSet<String>, theirs: &BTreeSet<String>| {
        ours.difference(theirs).all(|a| theirs.iter().any(|b| may_be_same_folder(a, b)))
    };
    covers(old, new) && covers(new, old)
}

/// A relative path depends on where the compiler ran, so one must be the end of the other.
fn may_be_same_folder(a: &str, b: &str) -> bool {
    fn upwards(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit('/').filter(|name| !["", "."].contains(name)).take_while(|name| *name != "..")
    }
    is_absolute(a.as_bytes())
        || is_absolute(b.as_bytes())
        || upwards(a).zip(upwards(b)).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sources_folder_is_taken_for_one() {
        for (text, expected) in [
            (r"C:\My Work\gpu\k.cu", Some(r"C:\My Work\gpu\")),
            ("failed at ../gpu/k.cuh:%d", Some("../gpu/")),
            ("%d/%d in k.cu", None),
            ("%d/x.h", None),
            ("/tmp/%s/x.h", None),
            ("/dev/shm/data.bin", None),
        ] {
            assert_eq!(folder_in(text.as_bytes()).map(|range| &text[range]), expected);
        }
    }
}
