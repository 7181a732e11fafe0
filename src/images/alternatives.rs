//! A program that holds the same kernels several times as data picks one copy for the GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::fit::{Target, UnitFit};
use super::unit::{Alternatives, Unit};
use super::unreadable::Readable;
use crate::ptx::names;

/// For each parameter of each kernel, whether it is a float. `None` if any does not tell.
type Kinds = Option<Vec<bool>>;

/// Marks as alternatives the units that are held as data, and whose kernels have the same names
/// and parameters. Each library of a wheel is a program of its own.
pub fn group(units: &mut [Unit], is_wheel: bool) -> Readable<()> {
    let mut by_kernels: BTreeMap<_, BTreeMap<Kinds, Vec<&mut Unit>>> = BTreeMap::new();
    for unit in units.iter_mut().filter(|unit| unit.embedded.is_some()) {
        let contents = unit.contents()?;
        let kernels = contents.kernels.iter().map(|name| {
            let parameters = contents.parameters.get(name).map_or(&[][..], Vec::as_slice);
            (names::stable(name).into_owned(), parameters)
        });
        let kernels: BTreeMap<_, _> = kernels.collect();
        let kinds = kernels.values().copied().flatten().map(|it| it.is_float).collect();
        let sizes =
            kernels.into_iter().map(|(name, all)| (name, all.iter().map(|it| it.size).collect()));
        let sizes: Vec<(String, Vec<_>)> = sizes.collect();
        if !sizes.is_empty() {
            let member = if is_wheel { unit.member.as_deref() } else { None };
            let library = member.and_then(|member| member.split('(').next()).map(str::to_owned);
            by_kernels.entry((library, sizes)).or_default().entry(kinds).or_default().push(unit);
        }
    }
    // Equal sizes are enough, unless some of them show that a float is another's integer.
    let sets = by_kernels.into_values().flat_map(|by_kinds| {
        let agree = by_kinds.keys().flatten().count() <= 1;
        let sets = by_kinds.into_values();
        if agree { vec![sets.flatten().collect()] } else { sets.collect::<Vec<_>>() }
    });
    for (id, set) in sets.filter(|set| set.len() > 1).enumerate() {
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
