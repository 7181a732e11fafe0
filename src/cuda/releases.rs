//! What each CUDA release brought. No formula fits, so a version beyond the tables is unknown.

use super::{Driver, Isa, NvccVersion, Release};
use crate::util::text::Invalid;

/// A release, the ISA that it emits, and the first driver branch that loads that ISA.
type Row = (Release, Isa, Option<Driver>);

const fn row(cuda: (u16, u16), isa: (u16, u16), branch: u16) -> Row {
    (Release::new(cuda.0, cuda.1), Isa::new(isa.0, isa.1), Some(Driver::new(branch)))
}

const RELEASES: &[Row] = &[
    row((11, 0), (7, 0), 450),
    row((11, 1), (7, 1), 455),
    row((11, 2), (7, 2), 460),
    row((11, 3), (7, 3), 465),
    row((11, 4), (7, 4), 470),
    row((11, 5), (7, 5), 495),
    row((11, 6), (7, 6), 510),
    row((11, 7), (7, 7), 515),
    row((11, 8), (7, 8), 520),
    row((12, 0), (8, 0), 525),
    row((12, 1), (8, 1), 530),
    row((12, 2), (8, 2), 535),
    row((12, 3), (8, 3), 545),
    row((12, 4), (8, 4), 550),
    row((12, 5), (8, 5), 555),
    row((12, 6), (8, 5), 560),
    row((12, 7), (8, 6), 565),
    row((12, 8), (8, 7), 570),
    row((12, 9), (8, 8), 575),
    row((13, 0), (9, 0), 580),
    row((13, 1), (9, 1), 590),
    row((13, 2), (9, 2), 595),
    row((13, 3), (9, 3), 610),
    row((13, 4), (9, 4), 615),
    (Release::new(13, 5), Isa::new(9, 5), None),
];

/// The nvcc build in each update of a release: CUDA 12.8.1 holds nvcc 12.8.93.
const UPDATES: &[(Release, &[u16])] = &[
    (Release::new(11, 8), &[89]),
    (Release::new(12, 0), &[76, 140]),
    (Release::new(12, 1), &[66, 105]),
    (Release::new(12, 2), &[91, 128, 140]),
    (Release::new(12, 3), &[52, 103, 107]),
    (Release::new(12, 4), &[99, 131]),
    (Release::new(12, 5), &[40, 82]),
    (Release::new(12, 6), &[20, 68, 77, 85]),
    (Release::new(12, 8), &[61, 93, 93]),
    (Release::new(12, 9), &[41, 86, 86]),
    (Release::new(13, 0), &[48, 88, 88, 88]),
    (Release::new(13, 1), &[80, 115, 115]),
    (Release::new(13, 2), &[51, 78, 86]),
    (Release::new(13, 3), &[33, 73]),
    (Release::new(13, 4), &[PREVIEW, 59, 92, 92]),
    (Release::new(13, 5), &[37, 79]),
];

/// Stands for a developer preview, whose build is not among the released ones.
const PREVIEW: u16 = 0;

pub(super) fn build_of_update(release: Release, update: u16) -> Option<NvccVersion> {
    let (_, builds) = UPDATES.iter().find(|(known, _)| *known == release)?;
    let number = *builds.get(usize::from(update))?;
    (number != PREVIEW).then_some(NvccVersion { release, number })
}

fn with_drivers() -> impl DoubleEndedIterator<Item = (Release, Isa, Driver)> {
    RELEASES.iter().filter_map(|&(release, isa, driver)| Some((release, isa, driver?)))
}

impl Release {
    /// Every release in the tables, oldest first.
    pub fn known() -> impl DoubleEndedIterator<Item = Self> {
        RELEASES.iter().map(|row| row.0)
    }

    /// The releases that have a toolkit. CUDA 12.7 was only a driver.
    pub fn published() -> impl DoubleEndedIterator<Item = Self> {
        Self::known().filter(|release| *release != Self::new(12, 7))
    }

    pub fn isa(self) -> Option<Isa> {
        RELEASES.iter().find(|row| row.0 == self).map(|row| row.1)
    }

    /// What `cuDriverGetVersion` gives for this release's driver.
    pub fn driver_version(self) -> u32 {
        1000 * u32::from(self.major) + 10 * u32::from(self.minor)
    }

    /// The driver branch that shipped with this release.
    pub fn driver(self) -> Option<Driver> {
        with_drivers().find(|row| row.0 == self).map(|row| row.2)
    }
}

impl Isa {
    /// The first release that emits this ISA.
    pub fn release(self) -> Option<Release> {
        Release::known().find(|release| release.isa() == Some(self))
    }

    /// Refuses a CUDA version typed in an ISA's place: as a ceiling it would allow everything.
    pub fn as_ceiling(self) -> Result<Self, Invalid> {
        let Some(isa) = Release::new(self.major, self.minor).isa() else { return Ok(self) };
        let problem = format!("{self} is a CUDA version, not a PTX ISA version");
        Err(Invalid::new(problem, format!("CUDA {self} emits ISA {isa}: write that")))
    }

    /// The oldest branch in the tables that loads this ISA.
    pub fn oldest_driver(self) -> Option<Driver> {
        with_drivers().find(|row| row.1 >= self).map(|row| row.2)
    }
}

impl Driver {
    /// The newest release and ISA that this branch is known to support.
    pub fn supports(self) -> Option<(Release, Isa)> {
        with_drivers().rfind(|row| row.2 <= self).map(|row| (row.0, row.1))
    }

    /// The newest ISA that a project may ship if this is its oldest driver.
    pub fn ceiling(self) -> Result<Isa, Invalid> {
        let known = if self.is_beyond_tables() { None } else { self.supports() };
        known.map(|(_, isa)| isa).ok_or_else(|| {
            let problem = format!("ptxbuild does not know which PTX ISA the {self} driver loads");
            Invalid::new(problem, "give the ISA itself, as `max-ptx-version`")
        })
    }

    /// Whether this branch is newer than the tables, and so may support more than they say.
    pub fn is_beyond_tables(self) -> bool {
        with_drivers().all(|row| row.2 < self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_isa_needs_the_first_branch_that_knows_it() {
        assert_eq!(Isa::new(8, 5).oldest_driver(), Some(Driver::new(555)));
        assert_eq!(Isa::new(9, 1).oldest_driver(), Some(Driver::new(590)));
        assert_eq!(Isa::new(9, 5).oldest_driver(), None);
    }

    #[test]
    fn a_branch_between_two_rows_has_the_older_row() {
        assert_eq!(Driver::new(572).supports(), Some((Release::new(12, 8), Isa::new(8, 7))));
        assert_eq!(Driver::new(440).supports(), None);
        assert!(Driver::new(700).is_beyond_tables() && !Driver::new(615).is_beyond_tables());
    }
}
