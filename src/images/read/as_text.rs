//! Recognises a fat binary or cubin that was treated as text, and a Git LFS pointer.

use std::io;
use std::path::Path;

use crate::images::mangled::Mangling;
use crate::images::span::Span;
use crate::util::text;

/// Holds a cubin's header or a fat binary's, even with a CR before each byte.
const HEADER: u64 = 128;
const CHUNK: u64 = 64 << 10;
/// The extensions of files that may hold device code, apart from PTX.
const EXTENSIONS: [&str; 12] =
    ["fatbin", "cubin", "ltoir", "o", "obj", "a", "lib", "so", "dll", "pyd", "exe", "whl"];

/// A pointer has no content to go by. `libk.so.1` counts too.
pub fn is_named_like_a_binary(name: &Path) -> bool {
    let name = name.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    unversioned.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// Whether `head`, which is no sound header of device code, was one before it was saved as text.
///
/// Editors keep ASCII, though some write a space for NUL. Any other byte may become several, or `?`.
pub fn is_reencoded(head: &[u8]) -> bool {
    let decoded = text::without_encoding(&head[..head.len().min(HEADER as usize)]);
    let blur = |&byte: &u8| match byte {
        0 => b' ',
        0x80.. => b'?',
        _ => byte,
    };
    let mut outline: Vec<u8> = decoded.iter().map(blur).collect();
    outline.dedup_by(|a, b| (*a, *b) == (b'?', b'?'));
    match &outline[..] {
        // CUDA's two ABIs tell a cubin from ARM's ELF, whose machine is outside ASCII too.
        [0x7F, b'E', b'L', b'F', 2, 1, 1, 0x33 | 0x41, ..] => outline.get(18..20) == Some(b"? "),
        outline => outline.starts_with(b"P?U?\x01 \x10 "),
    }
}

/// Whether changed line ends explain why `file` is not of the length that its header declares.
pub fn line_ends(file: &Span, declared: fn(&[u8]) -> Option<u64>) -> io::Result<Option<Mangling>> {
    let head = file.head(HEADER)?;
    if declared(&head) == Some(file.len()) {
        return Ok(None);
    }
    // The header may have gained a CR itself.
    let Some(len) = declared(&text::with_lf(&head)) else { return Ok(None) };
    if len < file.len() && matches!(&file.skip(len).head(3)?[..], b"\n" | b"\r\n") {
        return Ok(Some(Mangling::FinalNewline));
    }
    let change = file.len().abs_diff(len);
    Ok(match uniform_line_ends(file)? {
        // Git keeps the few CRLF that were there. If most were, this is padding after Windows' PTX.
        Some((0, crlf)) if len < file.len() && change <= crlf && crlf <= 2 * change => {
            Some(Mangling::Crlf)
        }
        Some((lf, 0)) if len > file.len() && change <= lf => Some(Mangling::Lf),
        _ => None,
    })
}

/// How many lone LF and how many CRLF it has, or `None` as soon as it has shown both.
fn uniform_line_ends(file: &Span) -> io::Result<Option<(u64, u64)>> {
    let (mut lf, mut crlf) = (0, 0);
    for start in (0..file.len()).step_by(CHUNK as usize) {
        let chunk = file.skip(start).head(CHUNK + 1)?;
        for at in memchr::memchr_iter(b'\n', &chunk[1..]) {
            *(if chunk[at] == b'\r' { &mut crlf } else { &mut lf }) += 1;
        }
        if lf > 0 && crlf > 0 {
            return Ok(None);
        }
    }
    Ok(Some((lf, crlf)))
}
