//! Small helpers for reading and writing text that people see.

use std::borrow::Cow;
use std::fmt::Display;

use toml_writer::{ToTomlValue, TomlStringBuilder};

/// Stores a type in TOML and JSON as the text that its `Display` and `FromStr` agree on.
macro_rules! serde_as_text {
    ($($type:ty),+) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use serde_as_text;

/// Why a piece of text is not a value of some type, and what to write instead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invalid {
    pub problem: String,
    pub help: String,
}

impl Invalid {
    pub fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: problem.into(), help: help.into() }
    }

    /// `kind` is what `text` should have been, such as "a size".
    pub fn not(text: &str, kind: &str, help: &str) -> Self {
        Self::new(format!("`{text}` is not {kind}"), help)
    }
}

impl Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; {}", self.problem, self.help)
    }
}

impl std::error::Error for Invalid {}

/// How the few lines start that stand for a file which Git LFS has not fetched.
pub const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// An encoding that a file's first bytes give away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8WithMark,
    Utf16 { big_endian: bool },
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8WithMark,
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => Self::Utf16 { big_endian: false },
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => Self::Utf16 { big_endian: true },
            _ => Self::Plain,
        }
    }
}

/// The file's content without a byte order mark, and as UTF-8 if it was UTF-16.
pub fn without_encoding(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::of(bytes) {
        Encoding::Plain => Cow::Borrowed(bytes),
        Encoding::Utf8WithMark => Cow::Borrowed(&bytes[3..]),
        Encoding::Utf16 { big_endian } => {
            let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let text = from_utf16(bytes, unit);
            Cow::Owned(text.trim_start_matches('\u{FEFF}').as_bytes().to_vec())
        }
    }
}

/// `unit` gives the byte order.
pub fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units)
}

/// The runs of `bytes` that remain when the CR of each CRLF is dropped.
pub fn lf_runs(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let crlf = memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) == Some(&b'\n'));
    let mut start = 0;
    crlf.chain([bytes.len()]).map(move |end| {
        let run = &bytes[start..end];
        start = end + 1;
        run
    })
}

/// The runs that make up `bytes` with no white space at the end of any line, and one empty line last,
/// which is how nvcc ends a file.
pub fn trimmed_runs(bytes: &[u8]) -> Vec<&[u8]> {
    let text = bytes.trim_ascii_end();
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\r');
    // Few lines have any, and searching for those is quicker than looking at each line.
    let found = [" \n", "\t\n", "\r\n"].map(|ending| memchr::memmem::find_iter(text, ending));
    let mut ends: Vec<usize> = found.into_iter().flatten().map(|at| at + 1).collect();
    ends.sort();
    let (mut runs, mut start) = (Vec::new(), 0);
    for end in ends {
        let blanks = text[start..end].iter().rev().take_while(|byte| is_blank(byte)).count();
        runs.push(&text[start..end - blanks]);
        start = end;
    }
    runs.extend([&text[start..], b"\n\n"]);
    runs
}

/// `bytes` with LF line ends.
pub fn with_lf(bytes: &[u8]) -> Vec<u8> {
    lf_runs(bytes).collect::<Vec<_>>().concat()
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count() + 1
}

/// Where the first of git's conflict markers stands.
pub fn find_conflict_marker(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(bytes, b"<<<<<<<").find(|&at| at == 0 || bytes[at - 1] == b'\n')
}

/// Whether `word` is one of these, which white space separates.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|known| known == word)
}

/// `1 entry`, `3 entries`.
pub fn count(n: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if n == 1 => format!("1 {noun}"),
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{n} {stem}ies"),
        _ => format!("{n} {noun}s"),
    }
}

/// The items, with `separator` between them.
pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Lists the first `most` items and counts the rest, as in `a, b and 3 more`.
pub fn join_some(items: impl ExactSizeIterator<Item: Display>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let shown = join(items.take(most), ", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

/// `text` as a TOML string on one line.
pub fn toml_string(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    let alike = known.into_iter().map(|name| (likeness(name), name)).filter(|it| it.0 > 0.75);
    alike.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// "did you mean `x`?" where a name is near, or else a list of the first few `what`.
pub fn suggest<'a>(typed: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => format!("there are no {what}"),
        None => {
            let more = if known.len() > SHOWN { ", ..." } else { "" };
            format!("the {what} are {}{more}", join(known.iter().take(SHOWN), ", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cr_of_a_crlf_is_dropped() {
        assert_eq!(with_lf(b"a\r\nb\rc\r\r\n\r"), b"a\nb\rc\r\n\r");
        assert_eq!(with_lf(b""), b"");
    }

    #[test]
    fn marks_and_utf16_decode_to_the_plain_text() {
        let little: Vec<u8> = "\u{FEFF}a = 'ë'".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "a = 'ë'".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [&little[..], &big, "\u{FEFF}a = 'ë'".as_bytes()] {
            assert_eq!(&*without_encoding(saved), "a = 'ë'".as_bytes());
        }
    }

    #[test]
    fn a_slip_gets_the_nearest_name_and_nonsense_gets_the_list() {
        assert_eq!(suggest("flgas", "keys", ["arch", "flags"]), "did you mean `flags`?");
        assert_eq!(suggest("zzz", "keys", ["arch", "flags"]), "the keys are arch, flags");
    }
}
