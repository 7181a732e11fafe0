//! One piece of device code for one architecture.

use std::fmt;
use std::io::Read;

use super::span::{self, Span};
use super::unreadable::{IMAGE_MEBIBYTES, Readable, Unreadable};
use crate::cuda::{Arch, Isa};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImageKind {
    Cubin,
    Ptx(Isa),
    LtoIr,
    /// A kind that a later toolkit brought, by its number in the fat binary.
    Other(u16),
}

/// What an image is, as its header tells. It prints as nvcc's `code=` spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub kind: ImageKind,
    pub arch: Arch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Plain,
    Lz4,
    Zstd,
    /// Scrambled with a key, so that only NVIDIA's tools read it.
    Opaque,
}

#[derive(Debug, Clone)]
pub struct Image {
    pub label: Label,
    pub packing: Packing,
    pub payload: Span,
    /// The size once unpacked.
    pub size: u64,
}

impl ImageKind {
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Other(_))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cubin => "cubin",
            Self::Ptx(_) => "ptx",
            Self::LtoIr => "lto-ir",
            Self::Other(_) => "unknown",
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arch = self.arch;
        match self.kind {
            ImageKind::Cubin => arch.fmt(f),
            ImageKind::Ptx(isa) => write!(f, "{} (PTX {isa})", arch.compute_name()),
            ImageKind::LtoIr => f.write_str(&arch.to_string().replacen("sm_", "lto_", 1)),
            ImageKind::Other(128) => f.write_str("an image of unknown kind 128 (probably Tile IR)"),
            ImageKind::Other(number) => write!(f, "an image of unknown kind {number}"),
        }
    }
}

impl Image {
    /// Refuses a size that is past the limit, or that the payload could never unpack to.
    pub fn new(label: Label, packing: Packing, payload: Span, size: u64) -> Readable<Self> {
        Unreadable::check_size("an image unpacks to", size, IMAGE_MEBIBYTES)?;
        Unreadable::check_size("an image takes", payload.len(), IMAGE_MEBIBYTES)?;
        let image = Self { label, packing, payload, size };
        let best_ratio = if packing == Packing::Lz4 { 255 } else { 32 << 10 };
        if size / best_ratio > image.payload.len() {
            return Err(image.wrong_size());
        }
        Ok(image)
    }

    /// Whether ptxbuild knows its kind and packing.
    pub fn is_readable(&self) -> bool {
        self.packing != Packing::Opaque
            && matches!(self.label.kind, ImageKind::Cubin | ImageKind::Ptx(_))
    }

    /// The image's bytes, if it is readable.
    pub fn unpack(&self) -> Readable<Option<Vec<u8>>> {
        if !self.is_readable() {
            return Ok(None);
        }
        let packed = self.payload.head(self.payload.len())?;
        let bytes = match self.packing {
            Packing::Lz4 => self.unpack_lz4(&packed)?,
            Packing::Zstd => self.unpack_zstd(&packed)?,
            Packing::Plain | Packing::Opaque => packed,
        };
        if bytes.len() as u64 == self.size { Ok(Some(bytes)) } else { Err(self.wrong_size()) }
    }

    fn unpack_lz4(&self, packed: &[u8]) -> Readable<Vec<u8>> {
        let mut bytes = span::zeroed(self.size)?;
        let count = lz4_flex::block::decompress_into(packed, &mut bytes);
        bytes.truncate(count.map_err(|cause| self.does_not_unpack(cause))?);
        Ok(bytes)
    }

    fn unpack_zstd(&self, packed: &[u8]) -> Readable<Vec<u8>> {
        // The decoder allocates its window at once. An encoder may round a small one up to this.
        const USUAL_WINDOW: u64 = 8 << 20;
        let window = self.size.next_power_of_two().max(USUAL_WINDOW);
        // It also aborts where it cannot have that, so ask first for as much as it may take.
        let mut bytes = span::with_room(self.size + 1)?;
        drop(std::hint::black_box(span::with_room(2 * window)?));
        let decoder = ruzstd::decoding::StreamingDecoder::new_with_max_window_size(packed, window)
            .map_err(|cause| self.does_not_unpack(cause))?;
        let count = decoder.take(self.size + 1).read_to_end(&mut bytes);
        count.map(|_| bytes).map_err(|cause| self.does_not_unpack(cause))
    }

    fn does_not_unpack(&self, cause: impl fmt::Display) -> Unreadable {
        Unreadable::damaged(format!("the image {} does not unpack: {cause}", self.label))
    }

    fn wrong_size(&self) -> Unreadable {
        self.does_not_unpack(format_args!("it is not the {} bytes that it claims", self.size))
    }
}
