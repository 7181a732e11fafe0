//! Cubins: ELF files of machine code.

use object::elf::FileHeader64;
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use crate::cuda::{Arch, NvccVersion, Release, Suffix};
use crate::images::contents::{self, Elf};
use crate::images::image::{ImageKind, Label};
use crate::images::span::Span;
use crate::images::unit::Unit;
use crate::images::unreadable::{IMAGE_MEBIBYTES, Readable, Unreadable};
use crate::ptx::imports::is_supplied_by_driver;

type ElfHeader = FileHeader64<LittleEndian>;

pub struct Header {
    pub arch: Arch,
    pub toolkit: Option<Release>,
    /// Relocatable code loads as it is, unless it calls a function of another file's.
    pub needs_link: bool,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Readable<Self> {
        let elf = Elf::parse(bytes)?;
        let section = |name| elf.section_by_name(name).and_then(|section| section.data().ok());
        let header = elf.elf_header();
        let [low, high, ..] = header.e_flags.get(LittleEndian).0.to_le_bytes();
        let (number, is_specific, toolkit) = if header.e_ident.abi_version < 8 {
            // The ELF version is the toolkit's: 128 for 12.8.
            let version = u16::try_from(header.e_version.get(LittleEndian)).unwrap_or(0);
            let toolkit = (version >= 10).then(|| Release::new(version / 10, version % 10));
            (low, high & 0x08 != 0, toolkit)
        } else {
            // CUDA 12 marks an `a` target in the flags, and CUDA 13 in a section.
            let is_specific = low & 0x08 != 0 || section(".nv.compat").is_some_and(marks_specific);
            let note = String::from_utf8_lossy(section(".note.nv.tkinfo").unwrap_or_default());
            let build = NvccVersion::from_banner(&note.replace('\0', "\n"));
            (high, is_specific, build.map(|build| build.release))
        };
        // An `f` cubin runs where a plain one does, and its header is the same.
        // Before sm_90 the bit for `a` meant something else.
        let suffix = if is_specific && number >= 90 { Suffix::Specific } else { Suffix::None };
        let mut imports = elf.symbols().filter(|symbol| {
            symbol.is_undefined() && !symbol.is_weak() && symbol.kind() == SymbolKind::Text
        });
        let needs_link = elf.kind() == ObjectKind::Relocatable
            && imports.any(|symbol| !symbol.name().is_ok_and(is_supplied_by_driver));
        Ok(Self { arch: Arch { number: number.into(), suffix }, toolkit, needs_link })
    }
}

fn marks_specific(section: &[u8]) -> bool {
    const ACCELERATOR_TARGET: u8 = 9;
    let mark = contents::attributes(section).find(|(tag, _)| *tag == ACCELERATOR_TARGET);
    matches!(mark, Some((_, [1..=0xFF, ..])))
}

/// The cubin that `data` starts with.
pub fn extent(data: &Span) -> Readable<Option<Span>> {
    let head = data.head(size_of::<ElfHeader>() as u64)?;
    Ok(declared_len(&head).and_then(|len| data.part(0, len)))
}

/// NVIDIA's tools put the tables of sections and segments last.
pub fn declared_len(head: &[u8]) -> Option<u64> {
    let (header, _) = object::pod::from_bytes::<ElfHeader>(head).ok()?;
    let tables = [
        (header.e_shoff, header.e_shnum, header.e_shentsize),
        (header.e_phoff, header.e_phnum, header.e_phentsize),
    ];
    let [sections_end, segments_end] = tables.map(|(offset, count, size)| {
        let len = u64::from(count.get(LittleEndian)) * u64::from(size.get(LittleEndian));
        offset.get(LittleEndian).saturating_add(len)
    });
    Some(sections_end.max(segments_end))
}

/// A cubin that is a file of its own.
pub fn unit(file: &Span) -> Readable<Unit> {
    Unreadable::check_size("a cubin takes", file.len(), IMAGE_MEBIBYTES)?;
    let bytes = file.head(file.len())?;
    let header = Header::read(&bytes)?;
    let label = Label { kind: ImageKind::Cubin, arch: header.arch };
    let mut unit = Unit::of_file(file, label, contents::of_cubin(&bytes)?, header.needs_link)?;
    unit.toolkit = header.toolkit;
    Ok(unit)
}
