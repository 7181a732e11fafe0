//! What a module needs of a machine, and which file that machine should load.
//!
//! It is all decided here, as a table. The generated code only takes the first row that fits.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::entry::Entry;
use super::module::Module;
use crate::config::{FileKind, RelPath};
use crate::cuda::{Arch, Driver, Gpu, Isa, Release, compat};
use crate::graph::Binary;
use crate::types::Type;
use crate::util::text;

const ANY_LATER_GPU: u16 = 999;

#[derive(Default)]
pub struct Needs<'a> {
    /// The oldest branch that loads its PTX, if the tables know.
    pub oldest_driver: Option<Driver>,
    /// Those of all its files: `sm_75, sm_90`.
    pub architectures: String,
    /// Of the rows for one GPU, each needs an older driver than the one before.
    pub choices: Vec<Choice<'a>>,
}

pub struct Choice<'a> {
    pub gpus: RangeInclusive<u16>,
    /// The least that `cuDriverGetVersion` must give.
    pub driver_version: u32,
    pub file: &'a RelPath,
}

/// What a host may ask of a module.
pub struct Offer<'a> {
    pub entries: HashMap<&'a str, &'a Entry<'a>>,
    pub variables: HashMap<&'a str, &'a Type>,
}

/// One way to load a module on some GPU.
struct Way<'a> {
    is_native: bool,
    arch: Arch,
    driver_version: u32,
    file: &'a RelPath,
}

impl Offer<'_> {
    /// Whether each launch and lookup that suits `other` suits this too.
    pub fn includes(&self, other: &Self) -> bool {
        let suits = |own: &Entry, other: &Entry| {
            own.signature == other.signature
                && own.bounds.allow(other.bounds)
                && own.needs_dynamic_shared <= other.needs_dynamic_shared
        };
        let has =
            |other: &&Entry| self.entries.get(other.symbol).is_some_and(|it| suits(it, other));
        other.entries.values().all(has)
            && other.variables.iter().all(|(name, ty)| self.variables.get(name) == Some(ty))
    }
}

/// `serving` are the modules that can stand in for `module`, itself included.
pub fn needs<'a>(module: &Module, serving: &[&'a Module<'a>]) -> Needs<'a> {
    // The rows at each rank of preference. A GPU has at most one in each.
    let (mut ranks, mut architectures) = (Vec::<Vec<Choice>>::new(), BTreeSet::new());
    // Two generations past its newest code, what still runs does so on every later GPU.
    let images = serving.iter().flat_map(|it| &it.binaries).flat_map(|it| it.0.image_archs());
    let all = images.chain(serving.iter().map(|it| it.interface.target));
    let last = all.map(|arch| arch.number.saturating_add(20)).max().unwrap_or(0);
    for number in 0..=last {
        let ways = ways(serving, Gpu { number });
        architectures.extend(ways.iter().map(|way| way.arch));
        ranks.resize_with(ranks.len().max(ways.len()), Vec::new);
        let end = if number == last { ANY_LATER_GPU } else { number };
        for (rows, Way { driver_version, file, .. }) in ranks.iter_mut().zip(ways) {
            let goes_on = |row: &mut Choice| {
                (row.file, row.driver_version, row.gpus.end() + 1) == (file, driver_version, number)
            };
            let start = rows.pop_if(goes_on).map_or(number, |row| *row.gpus.start());
            rows.push(Choice { gpus: start..=end, driver_version, file });
        }
    }
    Needs {
        oldest_driver: module.interface.version.oldest_driver(),
        architectures: text::join(architectures, ", "),
        choices: ranks.into_iter().flatten().collect(),
    }
}

/// From the best, and without those that no driver would get to.
fn ways<'a>(serving: &[&'a Module<'a>], gpu: Gpu) -> Vec<Way<'a>> {
    let mut ways = Vec::new();
    for module in serving {
        let (arch, for_ptx) = (module.interface.target, version_for(module.interface.version));
        // The driver cannot load OptiX-IR.
        for (binary, file) in module.binaries.iter().filter(|it| it.0.kind != FileKind::OptixIr) {
            let loaded = binary
                .loaded_on(gpu)
                .filter(|it| binary.is_linked || it.outputs[0].path == *module.path);
            ways.extend(loaded.map(|it| {
                // Machine code loads on every driver of its toolkit's major release.
                let own = if it.is_native { for_ptx - for_ptx % 1000 } else { for_ptx };
                let driver_version = own.max(version_to_unpack(binary));
                Way { is_native: it.is_native, arch: it.arch, driver_version, file: file.path }
            }));
        }
        if module.ptx.is_some() && compat::ptx_runs_on(arch, gpu) {
            ways.push(Way { is_native: false, arch, driver_version: for_ptx, file: module.path });
        }
    }
    ways.sort_by_key(|way| Reverse((way.is_native, way.arch)));
    ways.dedup_by(|later, kept| later.driver_version >= kept.driver_version);
    ways
}

/// Before the tables any driver is taken to do, and beyond them one that is newer than they are.
fn version_for(isa: Isa) -> u32 {
    let (mut known, newest) = (Release::known(), Release::known().next_back());
    match known.find(|release| release.isa() >= Some(isa)) {
        Some(release) if release.isa() == Some(isa) => release.driver_version(),
        Some(_) => 0,
        None => newest.map_or(0, |release| release.driver_version() + 10),
    }
}

fn version_to_unpack(binary: &Binary) -> u32 {
    let mut arguments = binary.first().flags.iter().flat_map(|flag| flag.arguments());
    let may_use_zstd =
        binary.kind == FileKind::FatBinary && arguments.any(|it| it.contains("compress-mode"));
    if may_use_zstd { Release::new(12, 4).driver_version() } else { 0 }
}
