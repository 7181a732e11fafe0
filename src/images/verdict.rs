//! Judges a file's units for one GPU and driver.

use std::cmp::Reverse;

use super::fit::{Runs, Target, UnitFit};
use super::unit::Unit;
use super::unreadable::Readable;
use super::{OldestDriver, alternatives};

/// How a whole file fares: as its worst unit does.
#[derive(Debug)]
pub struct Verdict<'a> {
    pub target: Target,
    pub runs: Runs,
    /// Worst first. It starts with a unit that the program needs; later ones may be empty.
    fits: Vec<UnitFit<'a>>,
}

impl<'a> Verdict<'a> {
    /// Only a unit that would decide the verdict is unpacked, to see that it is not empty.
    pub fn new(units: &'a [Unit], target: Target) -> Readable<Self> {
        let units = alternatives::chosen(units, target)?;
        let fits = units.into_iter().flat_map(|unit| UnitFit::all(unit, target));
        let mut fits: Vec<UnitFit> = fits.map(UnitFit::confirmed).collect::<Readable<_>>()?;
        fits.sort_by_cached_key(|fit| {
            let cost = fit.unit.images.iter().map(|image| image.size).min();
            (Reverse((fit.runs, fit.oldest_driver)), cost)
        });
        let empty = first_needed(&fits)?.unwrap_or(fits.len());
        fits.drain(..empty);
        Ok(Self { target, runs: fits.first().map_or(Runs::No, |fit| fit.runs), fits })
    }

    /// The unit that decides, unless there is no device code.
    pub fn worst(&self) -> Option<&UnitFit<'a>> {
        self.fits.first()
    }

    /// Every unit that fares as badly as the file does, and may be empty.
    pub fn deciding(&self) -> &[UnitFit<'a>] {
        &self.fits[..self.fits.partition_point(|fit| fit.runs == self.runs)]
    }

    /// Whether any unit that the program needs fares as well as `runs`.
    pub fn has_a_unit_within(&self, runs: Runs) -> Readable<bool> {
        for fit in &self.fits[self.fits.partition_point(|fit| fit.runs > runs)..] {
            if fit.holds_own_code(self.target)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether some of the file runs, though the whole does not.
    pub fn is_partial(&self) -> Readable<bool> {
        Ok(self.runs == Runs::No && self.has_a_unit_within(Runs::Jit)?)
    }

    /// The oldest driver on which the file runs as well as this verdict says.
    pub fn oldest_driver(&self) -> Readable<Option<OldestDriver>> {
        if self.runs > Runs::Jit || OldestDriver::of_gpu(self.target.gpu).is_none() {
            return Ok(None);
        }
        let mut fits = self.fits.clone();
        fits.sort_by_key(|fit| Reverse(fit.oldest_driver));
        Ok(first_needed(&fits)?.map(|index| fits[index].oldest_driver))
    }
}

fn first_needed(fits: &[UnitFit]) -> Readable<Option<usize>> {
    for (index, fit) in fits.iter().enumerate() {
        if fit.unit.is_needed()? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
