//! Files that hold device code themselves, and no other files.

use super::budget::Budget;
use super::format::Format;
use super::{as_text, cubin, executable, fatbin, ptx};
use crate::images::image::ImageKind;
use crate::images::mangled::Mangling;
use crate::images::span::Span;
use crate::images::unit::{Role, Unit};
use crate::images::unreadable::Readable;

pub fn units(file: &Span, format: Format, budget: &mut Budget) -> Readable<Vec<Unit>> {
    refuse_changed_line_ends(file, format)?;
    let only_unit = match format {
        Format::FatBinary => return with_toolkit(fatbin::containers(file, budget)?),
        Format::HostProgram => return with_toolkit(executable::units(file, budget)?),
        Format::Ptx => ptx::unit,
        Format::Cubin => cubin::unit,
        Format::LtoIr => fatbin::bare_lto_ir,
        _ => return Ok(Vec::new()),
    };
    budget.count_image()?;
    Ok(vec![only_unit(file)?])
}

/// This comes first, since the headers of such a file may still add up.
fn refuse_changed_line_ends(file: &Span, format: Format) -> Readable<()> {
    let how = match format {
        Format::FatBinary => as_text::line_ends(file, fatbin::declared_len)?,
        // Nothing reads past a cubin's end.
        Format::Cubin => as_text::line_ends(file, cubin::declared_len)?
            .filter(|how| *how != Mangling::FinalNewline),
        _ => None,
    };
    how.map_or(Ok(()), |how| Err(how.into()))
}

/// Only a cubin itself names its toolkit. One program is linked with one major release, so the
/// smallest cubin speaks for all.
pub fn with_toolkit(mut units: Vec<Unit>) -> Readable<Vec<Unit>> {
    let images = units.iter().flat_map(|unit| &unit.images);
    let cubins = images.filter(|image| image.label.kind == ImageKind::Cubin);
    let Some(smallest) = cubins.min_by_key(|image| image.size) else { return Ok(units) };
    let Some(bytes) = smallest.unpack()? else { return Ok(units) };
    let header = cubin::Header::read(&bytes)?;
    for unit in &mut units {
        unit.toolkit = header.toolkit;
    }
    // A fat binary on its own has no section's name to say that it is relocatable.
    if let [only] = &mut units[..]
        && header.needs_link
        && only.role == Role::Whole
    {
        only.role = Role::Unlinked { module: None };
    }
    Ok(units)
}
