//! Knows a file by its content.

use std::path::Path;

use super::{as_text, fatbin};
use crate::images::mangled::Mangling;
use crate::ptx::lexer::{Lexer, TokenKind};
use crate::util::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Ptx,
    Cubin,
    LtoIr,
    FatBinary,
    /// An ELF, COFF or PE object, library or executable.
    HostProgram,
    Archive,
    Zip,
    /// An archive of a kind that is not read, such as a tar file.
    OtherArchive,
    /// Device code, or what may be, in a form that cannot be read.
    Mangled(Mangling),
    /// A Git LFS pointer whose name is not that of a binary.
    OtherPointer,
    /// An object that Clang's `-flto` left as LLVM's IR.
    Bitcode,
    /// None of these, so that only a search can find code in it.
    Data,
    Text,
}

/// In which files the code that they hold as data is judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Nothing,
    /// That of a text file is only named.
    Binaries,
    Everything,
}

impl Search {
    /// The format of a file, unless there is nothing to read in it.
    pub fn format_of(self, head: &[u8], name: &Path) -> Option<Format> {
        // Git takes a file with a NUL near its start for data. UTF-16 has those too, and is text.
        let is_text = || !text::without_encoding(&head[..head.len().min(8000)]).contains(&0);
        let other = || if is_text() { Format::Text } else { Format::Data };
        Format::of(head, name).or_else(|| (self != Self::Nothing).then(other))
    }

    pub fn covers(self, format: Format) -> bool {
        self != Self::Nothing && matches!(format, Format::HostProgram | Format::Data | Format::Text)
    }
}

impl Format {
    /// How much of a file [`Format::of`] wants: room for a licence above `.version`.
    pub const HEAD: u64 = 64 << 10;

    pub fn of(head: &[u8], name: &Path) -> Option<Self> {
        let is_lfs_pointer = head.starts_with(text::LFS_POINTER);
        Some(match head {
            _ if is_cubin(head) => Self::Cubin,
            // The version's high byte is NUL, which some editors save as a space.
            _ if head.starts_with(&fatbin::MAGIC) && head.get(5) != Some(&b' ') => Self::FatBinary,
            _ if as_text::is_reencoded(head) => Self::Mangled(Mangling::Encoding),
            _ if is_elf(head) || is_pe(head) || is_coff(head) => Self::HostProgram,
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Self::Archive,
            [0xED, 0x43, 0x4E, 0x7F, ..] => Self::LtoIr,
            [b'B', b'C', 0xC0, 0xDE, ..] => Self::Bitcode,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            // An empty `.ptx`, or an LFS pointer, should be reported and not passed over.
            _ if is_ptx(head) || name.extension().is_some_and(|end| end == "ptx") => Self::Ptx,
            _ if is_lfs_pointer && as_text::is_named_like_a_binary(name) => {
                Self::Mangled(Mangling::LfsPointer)
            }
            _ if is_lfs_pointer => Self::OtherPointer,
            _ if is_other_archive(name) => Self::OtherArchive,
            _ => return None,
        })
    }
}

/// By name, since a compressed stream may as well be a manual page.
fn is_other_archive(name: &Path) -> bool {
    let name = name.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unpacked = [".gz", ".xz", ".bz2", ".zst"].iter().find_map(|end| name.strip_suffix(end));
    let name = unpacked.unwrap_or(&name);
    [".tar", ".tgz", ".txz", ".7z", ".rar", ".rpm"].iter().any(|end| name.ends_with(end))
}

fn is_elf(head: &[u8]) -> bool {
    head.starts_with(b"\x7FELF")
}

pub fn is_cubin(head: &[u8]) -> bool {
    const CUDA_MACHINE: &[u8] = &[190, 0];
    is_elf(head) && head.get(18..20) == Some(CUDA_MACHINE)
}

fn is_pe(head: &[u8]) -> bool {
    let signature = || {
        let offset = u32::from_le_bytes(*head.get(0x3C..)?.first_chunk()?);
        head.get(usize::try_from(offset).ok()?..)?.first_chunk()
    };
    head.starts_with(b"MZ") && signature() == Some(b"PE\0\0")
}

/// COFF has no magic number: it starts with a machine, and an object has no optional header.
fn is_coff(head: &[u8]) -> bool {
    match head {
        [0x64, 0x86 | 0xAA, ..] => head.get(16..18) == Some(&[0, 0]),
        _ => object::FileKind::parse(head) == Ok(object::FileKind::CoffBig),
    }
}

fn is_ptx(head: &[u8]) -> bool {
    let text = text::without_encoding(head);
    let mut tokens = Lexer::new(&text);
    while tokens.eat("#") {
        tokens.skip_line();
    }
    // GNU assembly has a `.version` too, which takes a string.
    tokens.eat(".version") && tokens.next().is_some_and(|token| token.kind == TokenKind::Word)
}
