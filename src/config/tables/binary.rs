//! `[[binary]]`: machine code, made from a kernel's PTX outputs.

use crate::config::document::{Placed, Table};
use crate::config::{ArchChoice, FileKind, Glob, Scope, Template, keys};
use crate::diagnostic::Result;

#[derive(Debug)]
pub struct BinaryTable {
    /// None means all.
    pub kernels: Vec<Placed<Glob>>,
    pub output: Placed<Template>,
    pub arch: Placed<ArchChoice>,
    pub with_ptx: bool,
}

impl BinaryTable {
    pub fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Binary)?;
        let output = table.required(keys::BINARY_OUTPUT, Template::of_binary)?;
        let arch = ArchChoice::read(table, keys::BINARY_ARCH)?;
        let arch = arch.ok_or_else(|| table.missing(keys::BINARY_ARCH))?;
        let is_fat = output.value.kind == FileKind::FatBinary;
        let with_ptx = table.switch(keys::PTX)?;
        if let Some(Placed { value: true, place }) = with_ptx.as_ref().filter(|_| !is_fat) {
            return Err(place
                .error("a cubin cannot hold PTX", "remove `ptx`, or let `output` end in .fatbin"));
        }
        Ok(Self {
            kernels: table.all_parsed(keys::KERNELS)?,
            output,
            arch,
            with_ptx: with_ptx.map_or(is_fat, |set| set.value),
        })
    }
}
