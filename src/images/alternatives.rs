//! A program that holds the same kernels several times as data picks one copy for the GPU.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::fit::{Target, UnitFit};
use super::unit::{Alternatives, Unit};
use super::unreadable::Readable;
use crate::ptx::names;

/// Marks as alternatives the units that are held as data, and whose kernels have the same names.
/// Each library of a wheel is a program of its own.
pub fn group(units: &mut [Unit], is_wheel: bool) -> Readable<()> {
    let mut by_kernels: BTreeMap<_, Vec<&mut Unit>> = BTreeMap::new();
    for unit in units.iter_mut().filter(|unit| unit.embedded.is_some()) {
        let kernels = unit.contents()?.kernels.iter();
        let kernels: BTreeSet<_> = kernels.map(|name| names::stable(name).into_owned()).collect();
        if !kernels.is_empty() {
            let member = if is_wheel { unit.member.as_deref() } else { None };
            let library = member.and_then(|member| member.split('(').next());
            by_kernels.entry((library.map(str::to_owned), kernels)).or_default().push(unit);
        }
    }
    for (id, set) in by_kernels.into_values().filter(|set| set.len() > 1).enumerate() {
        let labels = set.iter().flat_map(|unit| &unit.images).map(|image| image.label).collect();
        let shared = Rc::new(Alternatives { id, count: set.len(), labels });
        for embedded in set.into_iter().filter_map(|unit| unit.embedded.as_mut()) {
            embedded.alternatives = Some(Rc::clone(&shared));
        }
    }
    Ok(())
}

/// The units that must run: the best of each set of alternatives, and every other.
pub fn chosen(units: &[Unit], target: Target) -> Readable<Vec<&Unit>> {
    let mut chosen = Vec::new();
    let mut sets: BTreeMap<usize, Vec<UnitFit>> = BTreeMap::new();
    for unit in units {
        let Some(set) = unit.alternatives() else {
            chosen.push(unit);
            continue;
        };
        for fit in UnitFit::all(unit, target) {
            sets.entry(set.id).or_default().push(fit.confirmed()?);
        }
    }
    // Where none runs, one that suits the GPU tells best what is missing.
    let rank = |fit: &UnitFit| {
        let arch = fit.image.map(|image| image.label.arch);
        (fit.runs, arch.is_none(), fit.oldest_driver, Reverse(arch))
    };
    let best = sets.into_values().filter_map(|fits| fits.into_iter().min_by_key(rank));
    chosen.extend(best.map(|fit| fit.unit));
    Ok(chosen)
}
