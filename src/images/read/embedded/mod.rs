//! Device code that a file holds as ordinary data: `include_str!`, bin2c, a resource, a string.
//!
//! `marks` finds where code may start. Each place is then read up to its end, which no header of
//! the file gives, and is dropped without a word if it only looks like code. No two places are
//! read over the same bytes, so the cost is linear.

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

/// The code in `file`, outside the units that were `declared` by its headers.
pub fn units(file: &Span, declared: &[Unit], budget: &mut Budget) -> Readable<Vec<Unit>> {
    let mut taken: Vec<_> = declared.iter().map(|unit| unit.bytes.range_in(file)).collect();
    taken.sort_by_key(|range| range.start);
    taken.push(file.len()..file.len());
    let (mut units, mut start) = (Vec::new(), 0);
    for range in taken {
        let gap = file.first(range.start).skip(start);
        for (offset, mut unit) in search(&gap, budget)? {
            unit.embedded = Some(Embedded { offset: start + offset, alternatives: None });
            units.push(unit);
        }
        start = start.max(range.end);
    }
    Ok(units)
}

/// Each unit in `data`, with its offset.
fn search(data: &Span, budget: &mut Budget) -> Readable<Vec<(u64, Unit)>> {
    let marks = marks::find(data, budget)?;
    let mut units = Vec::new();
    let mut read_up_to = 0;
    for (index, mark) in marks.iter().enumerate() {
        if mark.offset < read_up_to {
            continue;
        }
        let rest = data.skip(mark.offset);
        let unit = match mark.kind {
            Kind::Ptx(width) => {
                let next = marks.get(index + 1).map_or(data.len(), |next| next.offset);
                ptx_at(&rest.first(next - mark.offset), width)?
            }
            Kind::FatBinary => {
                let container = fatbin::container_at(data, mark.offset, budget);
                let Some(unit) = unless_damaged(container)? else { continue };
                read_up_to = mark.offset + unit.bytes.len();
                // With every header sound it is no lookalike, so damage inside it is reported.
                single::with_toolkit(vec![unit])?.pop()
            }
            Kind::Cubin => {
                let Some(bytes) = cubin::extent(&rest)? else { continue };
                read_up_to = mark.offset + bytes.len();
                unless_damaged(cubin::unit(&bytes))?
            }
        };
        if let Some(unit) = unit
            && may_hold_kernels(&unit)?
        {
            units.push((mark.offset, unit));
        }
    }
    Ok(units)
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

/// The module that `data` starts with, if it is whole and no template.
fn ptx_at(data: &Span, width: Width) -> Readable<Option<Unit>> {
    let text = string_at(data, width)?;
    Unreadable::check_size("its PTX takes at least", text.len() as u64, Limit::PTX.bytes() >> 20)?;
    let Some(text) = extent::first_module(&text) else { return Ok(None) };
    let Ok(module) = Module::scan(text) else { return Ok(None) };
    if template::has_placeholder(text, &module) {
        return Ok(None);
    }
    let bytes = match width {
        Width::Narrow => data.first(text.len() as u64),
        Width::Utf16 => Span::of_bytes(text),
    };
    let mut unit = ptx::unit_of(&bytes, text, module)?;
    unit.unloadable = Unloadable::find(text);
    Ok(Some(unit))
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
