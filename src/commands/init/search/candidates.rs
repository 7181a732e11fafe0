//! The toolkits that could be pinned, and the best of them.

use std::collections::{BTreeMap, BTreeSet};

use crate::cuda::{Arch, Compiler, Isa, Pin, Release};
use crate::diagnostic::{Error, Result};

/// The release to pin when no toolkit that made the files can be had, and none here serves.
/// It builds everything from sm_50 to sm_120.
const FALLBACK: Release = Release::new(12, 8);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pinned {
    pub isa: Isa,
    pub pin: Pin,
}

/// What the command line asks for.
#[derive(Debug, Clone, Copy)]
pub struct PinOptions {
    pub pin: Option<Pin>,
    pub ceiling: Option<Isa>,
    pub arch: Option<Arch>,
}

/// What is known of getting a toolkit on this machine.
#[derive(Default)]
pub struct Supply {
    pub compiler: Compiler,
    pub at_hand: BTreeSet<Release>,
    /// The releases that `--install` has tried in vain.
    pub failed: BTreeSet<Release>,
}

/// For each toolkit that made files, their architectures.
pub type InUse = BTreeMap<Pinned, BTreeSet<Arch>>;

/// Such a release is in NVIDIA's archives too, so it has two ways to be installed.
pub fn is_on_conda(release: Release) -> bool {
    release >= Release::new(12, 0)
}

pub fn is_in_archives(release: Release) -> bool {
    release >= Release::new(11, 4)
}

impl Pinned {
    pub fn of(pin: Pin) -> Option<Self> {
        Some(Self { pin, isa: pin.release().isa()? })
    }
}

pub fn builds(in_use: &InUse, pinned: Pinned, arch: Arch) -> bool {
    let release = pinned.pin.release();
    // A file may know more than the tables, but a `.target` that its toolkit had dropped was lowered by hand.
    let did = arch.dropped_in().is_none_or(|dropped| release < dropped)
        && in_use.iter().any(|(it, built)| it.pin.release() == release && built.contains(&arch));
    // The tables begin with CUDA 11. Before it, the ISA tells, and only Fermi and older were dropped.
    let is_before_tables = release < Release::new(11, 0);
    let knows = arch.number >= 30 && arch.lowest_isa().is_some_and(|isa| isa <= pinned.isa);
    did || arch.is_built_by(release) || (is_before_tables && knows)
}

/// The toolkits to choose from, each list with the best first.
pub struct Candidates<'a> {
    in_use: &'a InUse,
    supply: &'a Supply,
    /// The toolkits that made files and can be had.
    pub used: Vec<Pinned>,
    pub unused: Vec<Pinned>,
}

impl<'a> Candidates<'a> {
    pub fn new(in_use: &'a InUse, supply: &'a Supply, ceiling: Option<Isa>) -> Self {
        let known = Release::published().rev().filter(|it| is_in_archives(*it));
        let fallback = ceiling.is_none().then_some(FALLBACK);
        let releases = supply.at_hand.iter().copied().chain(fallback).chain(known);
        let unused = releases.map(Pin::Release).filter_map(Pinned::of).collect();
        let mut candidates = Self { in_use, supply, used: Vec::new(), unused };
        candidates.used = in_use.keys().copied().filter(|it| candidates.can_be_had(*it)).collect();
        candidates
    }

    /// NVIDIA's archives are out of reach on many networks, so they alone are not counted on.
    pub fn can_be_had(&self, pinned: Pinned) -> bool {
        let (Supply { at_hand, failed, .. }, release) = (self.supply, pinned.pin.release());
        // With no toolkit here, the fault is likelier the network's, and no other would install either.
        let has_failed = failed.contains(&release) && !at_hand.is_empty();
        at_hand.contains(&release) || (is_on_conda(release) && !has_failed)
    }

    pub fn best(&self, archs: &BTreeSet<Arch>, asked: PinOptions) -> Result<Pinned> {
        let allowed = |all: &[Pinned]| -> Vec<Pinned> {
            all.iter().copied().filter(|it| asked.ceiling.is_none_or(|top| it.isa <= top)).collect()
        };
        let (used, mut unused) = (allowed(&self.used), allowed(&self.unused));
        if unused.iter().any(|it| self.can_be_had(*it)) {
            unused.retain(|it| self.can_be_had(*it));
        }
        let any_builds = |all: &[Pinned], arch| all.iter().any(|it| builds(self.in_use, *it, arch));
        let mut wanted = archs.clone();
        wanted.retain(|arch| any_builds(&self.used, *arch) || any_builds(&unused, *arch));
        if wanted.len() < archs.len() {
            wanted.extend(asked.arch);
        }
        let misses =
            |it: &Pinned| wanted.iter().filter(|arch| !builds(self.in_use, *it, **arch)).count();
        if let Some(pinned) = used.iter().find(|it| misses(it) == 0) {
            return Ok(*pinned);
        }
        // Two toolkits that made the files are better than one that made none of them.
        if let Some(oldest) = used.first()
            && wanted.iter().all(|arch| any_builds(&self.used, *arch))
        {
            return Ok(*oldest);
        }
        let problem = "no CUDA that is here, or that can be installed, emits so old an ISA";
        let help = "raise the limit to ISA 7.4 (driver 470) or more, \
                    or name such a toolkit in PTXBUILD_CUDA_PATHS";
        let best = used.into_iter().chain(unused).min_by_key(misses);
        best.ok_or_else(|| Error::usage(problem, help))
    }

    pub fn asked_for(&self, pin: Pin, ceiling: Option<Isa>) -> Result<Pinned> {
        if !is_in_archives(pin.release()) && !self.supply.at_hand.contains(&pin.release()) {
            let problem =
                format!("CUDA {pin} is not usable here, and nothing before 11.4 can be installed");
            let help = "leave --cuda out, or name that toolkit's folder in PTXBUILD_CUDA_PATHS";
            return Err(Error::usage(problem, help));
        }
        let seen = self.in_use.keys().find(|used| used.pin.release() == pin.release());
        let isa =
            pin.release().isa().or(seen.map(|used| used.isa)).or(ceiling).ok_or_else(|| {
                let problem = format!("ptxbuild does not know which PTX ISA CUDA {pin} emits");
                Error::usage(problem, "check the version, or add --max-ptx-version")
            })?;
        if let Some(ceiling) = ceiling.filter(|ceiling| *ceiling < isa) {
            let problem =
                format!("CUDA {pin} emits PTX ISA {isa}, which is above the ceiling of {ceiling}");
            let help = "choose an older --cuda, or leave it out and let the ISA limit decide";
            return Err(Error::usage(problem, help));
        }
        Ok(Pinned { isa, pin })
    }
}
