//! A range of a file, read on demand, so that a library's size costs neither time nor memory.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

#[derive(Debug, Clone)]
enum Store {
    File(Rc<File>),
    Memory(Rc<[u8]>),
}

#[derive(Debug, Clone)]
pub struct Span {
    store: Store,
    start: u64,
    len: u64,
}

impl Span {
    /// Opens a regular file. Opening a pipe might never return.
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(Self::of_file(Rc::new(File::open(path)?), 0, metadata.len()))
    }

    pub fn of_file(file: Rc<File>, start: u64, len: u64) -> Self {
        Self { store: Store::File(file), start, len }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { store: Store::Memory(bytes.into()), start: 0, len: bytes.len() as u64 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The `len` bytes at `offset`, if they all lie inside.
    pub fn part(&self, offset: u64, len: u64) -> Option<Self> {
        let is_inside = offset.checked_add(len)? <= self.len;
        is_inside.then(|| Self { store: self.store.clone(), start: self.start + offset, len })
    }

    /// The first `most` bytes, unread.
    pub fn first(&self, most: u64) -> Self {
        Self { len: self.len.min(most), ..self.clone() }
    }

    /// Where it lies in `whole`, of which it is a part.
    pub fn range_in(&self, whole: &Self) -> Range<u64> {
        let start = self.start - whole.start;
        start..start + self.len
    }

    /// What is left after `count` bytes.
    pub fn skip(&self, count: u64) -> Self {
        let count = count.min(self.len);
        Self { store: self.store.clone(), start: self.start + count, len: self.len - count }
    }

    /// The first `most` bytes, or all of a shorter span.
    pub fn head(&self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = zeroed(self.len.min(most))?;
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// A reader with a position of its own, for the crates that want one.
    pub fn reader(&self) -> SpanReader {
        SpanReader { span: self.clone(), at: 0 }
    }

    fn fill(&self, buffer: &mut [u8]) -> io::Result<()> {
        match &self.store {
            Store::File(file) => {
                (&**file).seek(SeekFrom::Start(self.start))?;
                (&**file).read_exact(buffer)
            }
            Store::Memory(bytes) => (&bytes[self.start as usize..]).read_exact(buffer),
        }
    }
}

/// A buffer whose size came from a file. Too little memory is an error here, not an abort.
pub fn with_room(len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(len).unwrap_or(usize::MAX))?;
    Ok(bytes)
}

pub fn zeroed(len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = with_room(len)?;
    bytes.resize(len as usize, 0);
    Ok(bytes)
}

pub struct SpanReader {
    span: Span,
    at: u64,
}

impl Read for SpanReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = self.span.skip(self.at);
        let count = rest.len.min(buffer.len() as u64);
        rest.fill(&mut buffer[..count as usize])?;
        self.at += count;
        Ok(count as usize)
    }
}

impl Seek for SpanReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(offset) => self.span.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.at.checked_add_signed(offset),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
