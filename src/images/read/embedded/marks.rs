//! The places in a file where device code may start. This is the only pass over all of it.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::extent;
use crate::images::read::budget::Budget;
use crate::images::read::format;
use crate::images::span::Span;
use crate::images::unreadable::Readable;

/// Small enough to stay in the processor's cache from one needle to the next.
pub const CHUNK: usize = 128 << 10;
/// How much must be in sight to confirm a mark: room for comments before `.target`.
const LOOKAHEAD: usize = 1 << 10;

pub struct Mark {
    pub offset: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Ptx(Width),
    FatBinary,
    Cubin,
}

/// How a program stores text.
#[derive(Clone, Copy)]
pub enum Width {
    Narrow,
    /// This is how C# stores a `string`.
    Utf16,
}

static NEEDLES: LazyLock<[(Kind, Finder); 4]> = LazyLock::new(|| {
    [
        (Kind::Ptx(Width::Narrow), Finder::new(b".version")),
        (Kind::Ptx(Width::Utf16), Finder::new(b".\0v\0e\0r\0s\0i\0o\0n\0")),
        // The magic number, version 1, and a header of 16 bytes.
        (Kind::FatBinary, Finder::new(b"\x50\xED\x55\xBA\x01\0\x10\0")),
        // 64 bits, little-endian.
        (Kind::Cubin, Finder::new(b"\x7FELF\x02\x01")),
    ]
});

impl Width {
    /// A byte for each character. What a program makes of UTF-16 outside ASCII cannot be known.
    pub fn narrowed(self, raw: &[u8]) -> Cow<'_, [u8]> {
        let byte = |&[low, high]: &[u8; 2]| if high == 0 && low.is_ascii() { low } else { b'?' };
        match self {
            Self::Narrow => raw.into(),
            Self::Utf16 => raw.as_chunks().0.iter().map(byte).collect(),
        }
    }
}

impl Kind {
    /// Whether what follows the needle bears it out.
    fn starts(self, head: &[u8]) -> bool {
        match self {
            Self::Ptx(width) => extent::starts_with_header(&width.narrowed(head)),
            Self::FatBinary => true,
            Self::Cubin => format::is_cubin(head),
        }
    }
}

/// Every mark in `data`, in order.
pub fn find(data: &Span, budget: &mut Budget) -> Readable<Vec<Mark>> {
    let mut marks = Vec::new();
    let mut reader = data.reader();
    let mut buffer = Vec::new();
    for start in (0..data.len()).step_by(CHUNK) {
        buffer.resize((data.len() - start).min((CHUNK + LOOKAHEAD) as u64) as usize, 0);
        reader.seek(SeekFrom::Start(start))?;
        reader.read_exact(&mut buffer)?;
        for (kind, needle) in &*NEEDLES {
            for at in needle.find_iter(&buffer).take_while(|&at| at < CHUNK) {
                if kind.starts(&buffer[at..buffer.len().min(at + LOOKAHEAD)]) {
                    budget.count_mark()?;
                    marks.push(Mark { offset: start + at as u64, kind: *kind });
                }
            }
        }
    }
    marks.sort_by_key(|mark| mark.offset);
    Ok(marks)
}
