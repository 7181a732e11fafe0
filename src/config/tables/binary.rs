//! `[[binary]]`: machine code, made from a kernel's PTX outputs.

use crate::config::document::{Placed, Table};
use crate::config::{ArchChoice, FileKind, Glob, Template};
use crate::diagnostic::Result;

const KEYS: [&str; 4] = ["kernels", "output", "arch", "ptx"];

#[derive(Debug)]
pub struct BinaryTable {
    /// None means all.
    pub kernels: Vec<Placed<Glob>>,
    pub output: Placed<Template>,
    pub arch: Placed<ArchChoice>,
    pub with_ptx: bool,
}

impl BinaryTable {
    pub fn read(table: &Table, elsewhere: impl Fn(&str) -> Option<String>) -> Result<Self> {
        table.allow(&KEYS, elsewhere)?;
        let output = table
            .text("output")?
            .ok_or_else(|| table.missing("output", "output = \"gpu/bin/{name}.fatbin\""))?;
        let output = output.then(|text| Template::of_binary(text))?;
        let arch = ArchChoice::read(table)?
            .ok_or_else(|| table.missing("arch", "arch = [\"sm_80\", \"sm_90\"]"))?;
        let is_fat = output.value.kind == FileKind::FatBinary;
        let with_ptx = table.switch("ptx")?;
        if let Some(Placed { value: true, place }) = with_ptx.as_ref().filter(|_| !is_fat) {
            return Err(place
                .error("a cubin cannot hold PTX", "remove `ptx`, or let `output` end in .fatbin"));
        }
        Ok(Self {
            kernels: table.all_parsed("kernels")?,
            output,
            arch,
            with_ptx: with_ptx.map_or(is_fat, |set| set.value),
        })
    }
}
