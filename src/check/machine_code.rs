//! What the bytes of a fat binary or a cubin tell of what has happened to it.

use memchr::memmem;

use crate::util::text;

/// Whether it starts as a fat binary or a cubin does, even after it was saved as text in some encoding.
pub fn was_machine_code(bytes: &[u8]) -> bool {
    // What becomes of a byte over 127: itself, `?`, or the first byte of U+FFFD or of its Latin-1 character.
    let was = |byte: u8, own: u8| [own, b'?', 0xEF, 0xC0 | own >> 6].contains(&byte);
    const EM_CUDA: u8 = 190;
    match &*text::without_encoding(&bytes[..bytes.len().min(64)]) {
        [0x50, second, rest @ ..] => {
            was(*second, 0xED) && rest.iter().take(3).any(|byte| *byte == 0x55)
        }
        elf @ [0x7F, b'E', b'L', b'F', ..] => {
            elf.get(18).is_none_or(|machine| was(*machine, EM_CUDA))
        }
        _ => false,
    }
}

#[cfg(feature = "build")]
pub fn is_optix_ir(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xED\x43\x4E\x7F")
}

/// Whether it is as long as its header says. A cubin ends with its table of programs or of sections.
fn is_whole(bytes: &[u8]) -> bool {
    let number = |at: usize, size: usize| {
        let field = bytes.get(at..at + size).unwrap_or_default();
        field.iter().rfold(0, |number, byte| number << 8 | u128::from(*byte))
    };
    let table = |start, entry, count| number(start, 8) + number(entry, 2) * number(count, 2);
    let end = match bytes.starts_with(b"\x7FELF") {
        true => table(0x20, 0x36, 0x38).max(table(0x28, 0x3A, 0x3C)),
        false => number(6, 2) + number(8, 8),
    };
    end > 0 && end == bytes.len() as u128
}

/// What completes "the file ...", and the help for it.
pub type Damage = (&'static str, &'static str);

pub fn damage(bytes: &[u8], recorded_size: u64) -> Option<Damage> {
    const TELL_GIT: &str =
        "add `*.fatbin binary` and `*.cubin binary` to .gitattributes, then run `ptxbuild rebuild`";
    let size = bytes.len() as u64;
    let pairs = memmem::find_iter(bytes, b"\r\n").count();
    if bytes.starts_with(text::LFS_POINTER) {
        Some((
            "is a Git LFS pointer, not machine code",
            "run `git lfs pull`; in CI, check out with LFS",
        ))
    } else if size > recorded_size
        && (str::from_utf8(bytes).is_ok() || bytes.starts_with(b"\xff\xfe"))
    {
        Some(("was saved as text, by an editor or a shell", "`ptxbuild rebuild` restores it"))
    } else if size > recorded_size
        && pairs > 0
        && pairs == memchr::memchr_iter(b'\n', bytes).count()
    {
        Some(("was given CRLF line ends, as git does to a file that it takes for text", TELL_GIT))
    } else if size < recorded_size && !is_whole(bytes) {
        Some(("has lost bytes: it was cut short, or git took it for text", TELL_GIT))
    } else {
        None
    }
}
