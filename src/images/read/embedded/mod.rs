//! Device code that a file holds as ordinary data: `include_str!`, bin2c, a resource, a string.
//!
//! `marks` finds where code may start. Each place is then read up to its end, which no header of
//! the file gives, and is dropped without a word only if it shows no sign of a kernel. No two
//! places are read over the same bytes, so the cost is linear.

mod extent;
mod marks;
mod template;

use std::io;

use super::budget::Budget;
use super::{cubin, fatbin, ptx, single};
use crate::images::span::Span;
use crate::images::unit::{Embedded, Unit};
use crate::images::unreadable::{Readable, Unreadable};
use crate::ptx::{Module, Unloadable};
use crate::util::files::Limit;
use marks::{Kind, Width};

#[derive(Default)]
pub struct Searched {
    pub units: Vec<Unit>,
    /// What cannot be judged: its offset, and what it is.
    pub pieces: Vec<(u64, &'static str)>,
}

/// What stands at a mark.
enum Place {
    Module(Box<Unit>),
    Piece(&'static str),
    Lookalike,
}

/// The code in `file`, outside the units that were `declared` by its headers.
pub fn search(file: &Span, declared: &[Unit], budget: &mut Budget) -> Readable<Searched> {
    let mut taken: Vec<_> = declared.iter().map(|unit| unit.bytes.range_in(file)).collect();
    taken.sort_by_key(|range| range.start);
    taken.push(file.len()..file.len());
    let (mut searched, mut start) = (Searched::default(), 0);
    for range in taken {
        for (offset, place) in places(&file.first(range.start).skip(start), budget)? {
            let offset = start + offset;
            match place {
                Place::Module(mut unit) if may_hold_kernels(&unit)? => {
                    unit.embedded = Some(Embedded { offset, alternatives: None });
                    searched.units.push(*unit);
                }
                Place::Piece(what) => searched.pieces.push((offset, what)),
                Place::Module(_) | Place::Lookalike => {}
            }
        }
        start = start.max(range.end);
    }
    Ok(searched)
}

/// Each place in `data`, with its offset.
fn places(data: &Span, budget: &mut Budget) -> Readable<Vec<(u64, Place)>> {
    let marks = marks::find(data, budget)?;
    let mut places = Vec::new();
    let mut read_up_to = 0;
    for (index, mark) in marks.iter().enumerate() {
        if mark.offset < read_up_to {
            continue;
        }
        let rest = data.skip(mark.offset);
        let place = match mark.kind {
            Kind::Ptx(width) => {
                let next = marks.get(index + 1).map_or(data.len(), |next| next.offset);
                ptx_at(&rest.first(next - mark.offset), width)?
            }
            Kind::FatBinary => {
                match unless_damaged(fatbin::container_at(data, mark.offset, budget))? {
                    Some(unit) => {
                        read_up_to = mark.offset + unit.bytes.len();
                        // With every header sound it is no lookalike, so damage inside it is reported.
                        single::with_toolkit(vec![unit])?
                            .pop()
                            .map_or(Place::Lookalike, Place::from)
                    }
                    // A writer of fat binaries holds their header as a constant, with no image after it.
                    None if fatbin::starts_an_image(&rest)? => Place::Piece("a damaged fat binary"),
                    None => Place::Lookalike,
                }
            }
            Kind::Cubin => {
                let bytes = cubin::extent(&rest)?;
                let len = bytes.as_ref().map(Span::len);
                read_up_to = mark.offset + len.unwrap_or(0);
                match bytes.map_or(Ok(None), |bytes| unless_damaged(cubin::unit(&bytes)))? {
                    Some(unit) => unit.into(),
                    None if len == Some(0) => Place::Lookalike,
                    None => Place::Piece("a damaged cubin"),
                }
            }
        };
        places.push((mark.offset, place));
    }
    Ok(places)
}

impl From<Unit> for Place {
    fn from(unit: Unit) -> Self {
        Self::Module(Box::new(unit))
    }
}

fn unless_damaged(unit: Readable<Unit>) -> Readable<Option<Unit>> {
    match unit {
        Err(fault) if fault.is_damage() => Ok(None),
        unit => unit.map(Some),
    }
}

/// Functions with no kernel are a compiler's library, or a piece for a link at run time.
fn may_hold_kernels(unit: &Unit) -> Readable<bool> {
    let is_sealed = unit.images.iter().any(|image| !image.is_readable());
    Ok(is_sealed || !unit.contents()?.kernels.is_empty())
}

/// It is a module if it is whole and no template.
fn ptx_at(data: &Span, width: Width) -> Readable<Place> {
    let string = string_at(data, width)?;
    Unreadable::check_size(
        "its PTX takes at least",
        string.len() as u64,
        Limit::PTX.bytes() >> 20,
    )?;
    let piece = |what| match memchr::memmem::find(&string, b".entry") {
        Some(_) => Ok(Place::Piece(what)),
        None => Ok(Place::Lookalike),
    };
    let Some(text) = extent::first_module(&string) else {
        return piece("PTX that stops inside a function");
    };
    let module = match Module::scan(text) {
        Ok(module) if template::has_placeholder(text, &module) => {
            return piece("a template of PTX");
        }
        Ok(module) if !module.interface.entries.is_empty() => module,
        _ => return piece("PTX with no whole kernel"),
    };
    let bytes = match width {
        Width::Narrow => data.first(text.len() as u64),
        Width::Utf16 => Span::of_bytes(text),
    };
    let mut unit = ptx::unit_of(&bytes, text, module)?;
    unit.unloadable = Unloadable::find(text);
    Ok(unit.into())
}

/// The text up to the first NUL, or to just past the limit for PTX.
fn string_at(data: &Span, width: Width) -> io::Result<Vec<u8>> {
    let (mut text, mut rest, mut stride) = (Vec::new(), data.clone(), 4 << 10);
    while rest.len() > 0 && text.len() as u64 <= Limit::PTX.bytes() {
        let raw = rest.head(stride)?;
        let block = width.narrowed(&raw);
        let end = memchr::memchr(0, &block);
        text.try_reserve(block.len())?;
        text.extend_from_slice(&block[..end.unwrap_or(block.len())]);
        if end.is_some() {
            break;
        }
        rest = rest.skip(stride);
        stride = 64 << 10;
    }
    Ok(text)
}
