//! Which drivers load an image.

use std::fmt;

pub use crate::cuda::compat::cubin_runs_on;
use crate::cuda::compat::current_number;
use crate::cuda::{Arch, Driver, Gpu, Isa, Release};

/// The oldest driver that can do something, as far as the tables tell. A later variant asks more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OldestDriver {
    /// Every driver in the tables will do, and some before them.
    BeforeTables,
    Branch(Driver),
    /// No driver in the tables will do.
    BeyondTables,
}

impl OldestDriver {
    /// CUDA 12.4's driver was the first to unpack images compressed with zstd.
    pub const ZSTD: Self = Self::Branch(Driver::new(550));

    /// PTX needs a driver that knows its ISA: minor-version compatibility does not cover it.
    pub fn of_ptx(isa: Isa) -> Self {
        match isa.oldest_driver() {
            _ if Release::known().next().and_then(Release::isa) > Some(isa) => Self::BeforeTables,
            driver => driver.map_or(Self::BeyondTables, Self::Branch),
        }
    }

    /// Machine code loads on every driver of its toolkit's major release.
    pub fn of_cubin(toolkit: Release) -> Self {
        Self::of_release(Release::new(toolkit.major, 0))
    }

    /// The first driver that knows `gpu`, unless the tables do not know it themselves.
    pub fn of_gpu(gpu: Gpu) -> Option<Self> {
        match current_number(gpu.number) {
            ..80 => Some(Self::BeforeTables),
            _ => Arch::plain(gpu.number).first_release().map(Self::of_release),
        }
    }

    fn of_release(release: Release) -> Self {
        match release.driver() {
            Some(driver) => Self::Branch(driver),
            None if Release::known().all(|known| release < known) => Self::BeforeTables,
            None => Self::BeyondTables,
        }
    }

    /// Whether `driver` will do, or `None` where both lie outside the tables on one side.
    pub fn is_met_by(self, driver: Driver) -> Option<bool> {
        match self {
            Self::BeforeTables => driver.supports().map(|_| true),
            Self::Branch(oldest) => Some(driver >= oldest),
            Self::BeyondTables => (!driver.is_beyond_tables()).then_some(false),
        }
    }

    /// The oldest driver that is known to do.
    pub fn driver(self) -> Option<Driver> {
        match self {
            Self::BeforeTables => Release::known().find_map(Release::driver),
            Self::Branch(driver) => Some(driver),
            Self::BeyondTables => None,
        }
    }
}

impl fmt::Display for OldestDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.driver() {
            Some(driver) => write!(f, "driver {driver} or later"),
            None => f.write_str("a driver newer than ptxbuild's tables"),
        }
    }
}

/// The last branch that supports `gpu`, if `driver` is a later one.
pub fn dropped_after(gpu: Gpu, driver: Driver) -> Option<Driver> {
    // A branch numbers its own releases upwards, as 582 in R580, so the next branch is the bound.
    let (last, next) = match gpu.number {
        ..50 => (470, 495),
        50..75 => (580, 590),
        _ => return None,
    };
    (driver.branch >= next).then_some(Driver::new(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubin_runs_on_later_minors_of_its_major_but_not_across_tegra() {
        let gpus_for = |target: &str| -> Vec<u16> {
            let all = [75, 80, 86, 87, 89, 90, 100, 103, 107, 110, 120, 121].into_iter();
            all.filter(|&number| cubin_runs_on(target.parse().unwrap(), Gpu { number })).collect()
        };
        assert_eq!(gpus_for("sm_75"), [75]);
        assert_eq!(gpus_for("sm_80"), [80, 86, 89]);
        assert_eq!(gpus_for("sm_87"), [87]);
        assert_eq!(gpus_for("sm_100a"), [100]);
        assert_eq!(gpus_for("sm_103f"), [103, 107]);
        assert_eq!(gpus_for("sm_101"), [110]);
        assert_eq!(gpus_for("sm_120"), [120, 121]);
    }

    #[test]
    fn ptx_needs_its_own_release_s_driver_and_a_cubin_only_its_major_s() {
        assert_eq!(OldestDriver::of_ptx(Isa::new(9, 1)).driver(), Some(Driver::new(590)));
        assert_eq!(OldestDriver::of_cubin(Release::new(13, 1)).driver(), Some(Driver::new(580)));
        assert_eq!(OldestDriver::of_cubin(Release::new(10, 2)), OldestDriver::BeforeTables);
        assert_eq!(OldestDriver::of_cubin(Release::new(14, 0)), OldestDriver::BeyondTables);
    }

    #[test]
    fn outside_the_tables_only_what_the_order_decides_is_known() {
        let loads = |major, minor, branch| {
            OldestDriver::of_ptx(Isa::new(major, minor)).is_met_by(Driver::new(branch))
        };
        assert_eq!([loads(9, 9, 580), loads(9, 9, 700)], [Some(false), None]);
        assert_eq!([loads(8, 7, 700), loads(8, 7, 440)], [Some(true), Some(false)]);
        assert_eq!([loads(6, 0, 450), loads(6, 0, 440)], [Some(true), None]);
        assert_eq!(OldestDriver::of_gpu(Gpu { number: 130 }), None);
    }

    #[test]
    fn r580_is_the_last_branch_for_volta() {
        let dropped = |number, branch| dropped_after(Gpu { number }, Driver::new(branch));
        assert_eq!(dropped(70, 590), Some(Driver::new(580)));
        assert_eq!([dropped(70, 582), dropped(75, 590)], [None, None]);
    }
}
