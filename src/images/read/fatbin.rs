//! Fat binaries: a run of containers, each a header and its images.
//!
//! NVIDIA does not document the layout. It was measured against cuobjdump, with CUDA 12 and 13.

use super::budget::Budget;
use crate::cuda::{Arch, Isa, Suffix};
use crate::images::image::{Image, ImageKind, Label, Packing};
use crate::images::span::Span;
use crate::images::unit::{Role, Unit};
use crate::images::unreadable::{Readable, Unreadable};

pub const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();

const CONTAINER_HEADER: u64 = 16;
const ENTRY_HEADER: u64 = 64;
const LONGEST_NAME: u64 = 1024;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
/// Older toolkits' zlib, and scrambled IR.
const OPAQUE: u64 = 0x1000 | 0x1_0000;
const SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// A header whose length has been checked.
struct Fields(Vec<u8>);

impl Fields {
    fn read(span: &Span, len: u64, what: &str) -> Readable<Self> {
        if span.len() < len {
            return Err(Unreadable::damaged(format!("it ends inside the header of {what}")));
        }
        Ok(Self(span.head(len)?))
    }

    fn number(&self, offset: usize, width: usize) -> u64 {
        self.0[offset..offset + width].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    fn short(&self, offset: usize) -> u16 {
        u16::from_le_bytes([self.0[offset], self.0[offset + 1]])
    }
}

/// The body that follows a header, if both fit in `span`.
fn body(span: &Span, header: u64, least_header: u64, len: u64, what: &str) -> Readable<Span> {
    if header < least_header {
        return Err(Unreadable::damaged(format!("{what} claims a header of {header} bytes")));
    }
    span.part(header, len).ok_or_else(|| {
        let left = span.len().saturating_sub(header);
        Unreadable::damaged(format!("{what} claims {len} bytes, and only {left} are left"))
    })
}

/// The length of the container that starts with `head`.
pub fn declared_len(head: &[u8]) -> Option<u64> {
    let header = Fields(head.get(..CONTAINER_HEADER as usize)?.to_vec());
    header.number(6, 2).checked_add(header.number(8, 8))
}

/// Whether the header of an image follows that of the container that `data` starts with.
pub fn starts_an_image(data: &Span) -> Readable<bool> {
    // Its kind, and version 1.1.
    Ok(matches!(data.skip(CONTAINER_HEADER).head(4)?[..], [1..=0xFF, 0, 1, 1]))
}

/// One unit for each container in a file or section.
pub fn containers(section: &Span, budget: &mut Budget) -> Readable<Vec<Unit>> {
    let mut units = Vec::new();
    let mut rest = without_padding(section.clone())?;
    while rest.len() > 0 {
        let unit = container_at(section, section.len() - rest.len(), budget)?;
        rest = without_padding(rest.skip(unit.bytes.len()))?;
        units.push(unit);
    }
    Ok(units)
}

/// The container that starts `at` bytes into `section`.
pub fn container_at(section: &Span, at: u64, budget: &mut Budget) -> Readable<Unit> {
    const WHAT: &str = "a fat binary";
    budget.count_image()?;
    let rest = section.skip(at);
    let header = Fields::read(&rest, CONTAINER_HEADER, WHAT)?;
    if !header.0.starts_with(&MAGIC) {
        let problem = format!("no fat binary starts at byte {at} of its device code");
        return Err(Unreadable::damaged(problem));
    }
    let header_len = header.number(6, 2);
    let entries = body(&rest, header_len, CONTAINER_HEADER, header.number(8, 8), WHAT)?;
    container(rest.first(header_len + entries.len()), entries, budget)
}

fn container(whole: Span, mut rest: Span, budget: &mut Budget) -> Readable<Unit> {
    const WHAT: &str = "an image";
    let mut unit = Unit::new(whole, Vec::new());
    while rest.len() > 0 {
        budget.count_image()?;
        let header = Fields::read(&rest, ENTRY_HEADER, WHAT)?;
        let header_len = header.number(4, 4);
        let payload = body(&rest, header_len, ENTRY_HEADER, header.number(8, 8), WHAT)?;
        if unit.source.is_none() {
            unit.source = source(&header, &rest)?;
        }
        rest = rest.skip(header_len + payload.len());
        unit.images.push(image(&header, payload)?);
    }
    Ok(unit)
}

/// Linkers put zeros between containers.
fn without_padding(mut span: Span) -> Readable<Span> {
    let mut stride = 64;
    loop {
        let zeros = span.head(stride)?.iter().take_while(|&&byte| byte == 0).count() as u64;
        span = span.skip(zeros);
        if zeros < stride {
            return Ok(span);
        }
        stride = 64 << 10;
    }
}

/// With `-lineinfo` or `-G`, an entry's header names the source.
fn source(header: &Fields, entry: &Span) -> Readable<Option<String>> {
    let name = entry.part(header.number(32, 4), header.number(36, 4));
    let Some(name) = name.filter(|name| name.len() > 0) else { return Ok(None) };
    let name = String::from_utf8_lossy(&name.head(LONGEST_NAME)?).into_owned();
    // That is all that a link with `-dlto` writes.
    Ok(Some(name.trim_matches(['\0', ' ']).to_owned()).filter(|name| name != "lto"))
}

fn image(header: &Fields, payload: Span) -> Readable<Image> {
    let kind = match header.short(0) {
        1 => ImageKind::Ptx(Isa::new(header.short(26), header.short(24))),
        2 => ImageKind::Cubin,
        8 => ImageKind::LtoIr,
        other => ImageKind::Other(other),
    };
    let flags = header.number(40, 8);
    let suffix = match flags {
        _ if flags & SPECIFIC != 0 => Suffix::Specific,
        _ if flags & FAMILY != 0 => Suffix::Family,
        _ => Suffix::None,
    };
    let number = match (header.number(28, 4), kind) {
        (number @ 10..1000, _) => number as u16,
        (_, ImageKind::Other(_)) => 0,
        (number, _) => {
            return Err(Unreadable::damaged(format!("an image claims architecture {number}")));
        }
    };
    let label = Label { kind, arch: Arch { number, suffix } };
    let is_scrambled = header.number(48, 8) != 0;
    let packing = match flags {
        _ if flags & OPAQUE != 0 || is_scrambled => Packing::Opaque,
        _ if flags & LZ4 != 0 => Packing::Lz4,
        _ if flags & ZSTD != 0 => Packing::Zstd,
        _ => Packing::Plain,
    };
    if flags & (LZ4 | ZSTD) == 0 {
        let size = payload.len();
        return Image::new(label, packing, payload, size);
    }
    let packed = body(&payload, 0, 0, header.number(16, 4), "a compressed image")?;
    Image::new(label, packing, packed, header.number(56, 8))
}

/// What `nvcc -ltoir` writes: an image's payload, with no container around it.
pub fn bare_lto_ir(file: &Span) -> Readable<Unit> {
    // Its first tagged field is the architecture, times ten.
    let header = Fields::read(file, 28, "LTO IR")?;
    let label = Label { kind: ImageKind::LtoIr, arch: Arch::plain(header.short(26) / 10) };
    let image = Image::new(label, Packing::Opaque, file.clone(), file.len())?;
    let mut unit = Unit::new(file.clone(), vec![image]);
    unit.role = Role::Unlinked { module: None };
    Ok(unit)
}
