//! PTX, as a file or as an image in a fat binary.

use crate::images::contents;
use crate::images::image::{ImageKind, Label};
use crate::images::span::Span;
use crate::images::unit::Unit;
use crate::images::unreadable::{Readable, Unreadable};
use crate::ptx::{Module, Refusal, Unloadable};
use crate::util::files::Limit;
use crate::util::text;

/// PTX that is a file of its own.
pub fn unit(file: &Span) -> Readable<Unit> {
    Unreadable::check_size("its PTX takes", file.len(), Limit::PTX.bytes() >> 20)?;
    let bytes = file.head(file.len())?;
    let text = text::without_encoding(&bytes);
    let mut unit = unit_of(file, &text, Module::scan(&text)?)?;
    unit.unloadable = Unloadable::find(&bytes);
    Ok(unit)
}

/// `text` is what `file` holds, without its encoding, and `module` is what that scans to.
pub fn unit_of(file: &Span, text: &[u8], module: Module) -> Readable<Unit> {
    let label =
        Label { kind: ImageKind::Ptx(module.interface.version), arch: module.interface.target };
    let contents = contents::of_module(module, text);
    let needs_link = contents.refusal.as_ref().is_some_and(Refusal::needs_link);
    Unit::of_file(file, label, contents, needs_link)
}
