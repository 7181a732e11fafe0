//! Finds the translation units in a file of any kind. Only headers are read where that will do.

mod as_text;
mod budget;
mod bundle;
mod cubin;
mod embedded;
mod executable;
pub mod fatbin;
mod format;
mod link;
mod ptx;
mod single;

use std::path::Path;

use super::alternatives;
use super::mangled::Mangling;
use super::span::Span;
use super::unit::Unit;
use super::unreadable::Readable;
use budget::Budget;
pub use budget::{Skipped, Unread};
use bundle::Nesting;
use format::Format;
pub use format::Search;

pub struct Found {
    /// `None` if the file is of no kind that holds device code.
    pub units: Option<Vec<Unit>>,
    pub skipped: Vec<Skipped>,
}

/// A Git LFS pointer is at fault whatever its name, if the user asked for that very file.
pub fn refuse_pointer(file: &Span, path: &Path) -> Readable<()> {
    match Format::of(&file.head(Format::HEAD)?, path) {
        Some(Format::OtherPointer) => Err(Mangling::LfsPointer.into()),
        _ => Ok(()),
    }
}

/// Every unit that the file's headers declare.
///
/// `path` only finds the members of a thin archive, and tells broken PTX from other text.
pub fn units(file: &Span, path: &Path) -> Readable<Found> {
    units_with(Search::Nothing, file, path)
}

/// The file's declared units, and those that `search` finds held as data.
pub fn units_with(search: Search, file: &Span, path: &Path) -> Readable<Found> {
    let Some(format) = search.format_of(&file.head(Format::HEAD)?, path) else {
        return Ok(Found { units: None, skipped: Vec::new() });
    };
    let mut budget = Budget::default();
    let units = bundle::units(file, format, &Nesting::top(path, search), &mut budget)?;
    let mut units = link::attach_inputs(units);
    alternatives::group(&mut units, matches!(format, Format::Zip))?;
    let is_of_no_kind = format == Format::Text && units.is_empty();
    Ok(Found { units: (!is_of_no_kind).then_some(units), skipped: budget.skipped })
}
