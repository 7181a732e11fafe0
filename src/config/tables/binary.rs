//! `[[binary]]`: what is made from a kernel besides its PTX.

use super::arch::ArchChoice;
use crate::config::document::{Placed, Table};
use crate::config::{FileKind, Glob, Scope, Template, keys};
use crate::cuda::Arch;
use crate::diagnostic::Result;

#[derive(Debug)]
pub struct BinaryTable {
    /// None means all.
    pub kernels: Vec<Placed<Glob>>,
    pub output: Placed<Template>,
    /// OptiX-IR has none: it is for its kernel's.
    pub arch: Placed<ArchChoice>,
    /// `None` leaves it to `arch`.
    pub ptx: Option<Placed<PtxChoice>>,
    pub is_linked: bool,
}

#[derive(Debug, PartialEq)]
pub enum PtxChoice {
    All,
    For(Vec<Arch>),
}

impl BinaryTable {
    pub fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Binary)?;
        let output = table.required(keys::BINARY_OUTPUT, Template::of_binary)?;
        let is_linked = table.switch(keys::LINK)?.is_some_and(|set| set.value);
        let (kind, arch) = (output.value.kind, ArchChoice::read(table, keys::BINARY_ARCH)?);
        let ptx = match table.switch(keys::PTX) {
            Ok(set) => set.map(|it| {
                it.then(|&on| Ok(if on { PtxChoice::All } else { PtxChoice::For(Vec::new()) }))
            }),
            Err(_) => table
                .list(keys::PTX, Arch::parse_list)?
                .map(|it| it.then(|all| Ok(PtxChoice::For(all.clone())))),
        };
        let ptx = ptx.transpose()?;
        if let Some(Placed { place, .. }) =
            ptx.as_ref().filter(|it| it.value != PtxChoice::For(Vec::new()))
        {
            if is_linked {
                return Err(place.error(
                    "a linked module cannot hold PTX",
                    "remove `ptx`: the driver links none by itself",
                ));
            } else if kind != FileKind::FatBinary {
                return Err(place.error(
                    "only a fat binary can hold PTX",
                    "remove `ptx`, or let `output` end in .fatbin",
                ));
            }
        }
        if is_linked && output.value.common_name().is_none() {
            let help = "name the one file, as in \"gpu/bin/solver.fatbin\"";
            return Err(output.place.error("a link makes one module of all its kernels", help));
        }
        let arch = match (kind, arch) {
            (FileKind::OptixIr, _) if !output.value.is_build_time() => {
                let problem =
                    "OptiX-IR cannot be committed, since its bytes follow the source's folder";
                return Err(output.place.error(problem, "start `output` with {out}"));
            }
            (FileKind::OptixIr, None) if !is_linked => output.then(|_| "".parse())?,
            (FileKind::OptixIr, _) => {
                let help = "remove `arch` and `link` here: it is for its kernel's `arch`, and OptiX links it";
                return Err(output.place.error("OptiX-IR is no machine code", help));
            }
            (_, arch) => arch.ok_or_else(|| table.missing(keys::BINARY_ARCH))?,
        };
        Ok(Self { kernels: table.all_parsed(keys::KERNELS)?, output, arch, ptx, is_linked })
    }
}
