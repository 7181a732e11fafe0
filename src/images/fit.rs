//! Judges one unit for one GPU and driver.

use std::cmp::Reverse;
use std::fmt;

use super::image::{Image, ImageKind, Packing};
use super::unit::{Role, Unit};
use super::unreadable::Readable;
use super::{OldestDriver, compat};
use crate::cuda::compat::ptx_runs_on;
use crate::cuda::{Arch, Driver, Gpu, Isa, Release};

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runs {
    Native,
    Jit,
    Unknown,
    No,
}

impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    pub gpu: Gpu,
    /// `None` stands for any driver that is new enough.
    pub driver: Option<Driver>,
}

/// Why a unit does not run, or may not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    NoImage,
    LtoIrOnly,
    Unlinked,
    /// The device link for this architecture found nothing to take from the unit.
    LeftOut(Arch),
    /// An image suits the GPU, but not the driver.
    Driver(OldestDriver, Requirement),
    /// The driver is later than this branch, the last to support the GPU.
    Dropped(Driver),
    UnknownKind,
    UnloadableBytes,
    /// The driver refuses the PTX that suits the GPU.
    Refused,
}

/// What sets the oldest driver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    Gpu,
    Zstd,
    Toolkit(Release),
    Isa(Isa),
}

/// How one unit fares.
#[derive(Debug, Clone, Copy)]
pub struct UnitFit<'a> {
    pub unit: &'a Unit,
    pub runs: Runs,
    /// The image that suits the GPU best.
    pub image: Option<&'a Image>,
    pub oldest_driver: OldestDriver,
    pub obstacle: Option<Obstacle>,
    /// Whether `image` is an input's, because the driver must repeat the device link.
    pub is_relinked: bool,
}

impl<'a> UnitFit<'a> {
    fn blocked(unit: &'a Unit, obstacle: Obstacle) -> Self {
        let runs = if obstacle == Obstacle::UnknownKind { Runs::Unknown } else { Runs::No };
        let oldest_driver = OldestDriver::BeforeTables;
        let obstacle = Some(obstacle);
        Self { unit, runs, image: None, oldest_driver, obstacle, is_relinked: false }
    }

    /// How `image` fares, if it suits the GPU at all.
    fn of_image(unit: &'a Unit, image: &'a Image, target: Target) -> Option<Self> {
        let (arch, gpu) = (image.label.arch, target.gpu);
        let (runs, own) = match image.label.kind {
            ImageKind::Cubin if compat::cubin_runs_on(arch, gpu) => (
                Runs::Native,
                unit.toolkit.map(|cuda| (OldestDriver::of_cubin(cuda), Requirement::Toolkit(cuda))),
            ),
            ImageKind::Ptx(isa) if ptx_runs_on(arch, gpu) => {
                (Runs::Jit, Some((OldestDriver::of_ptx(isa), Requirement::Isa(isa))))
            }
            _ => return None,
        };
        let zstd =
            (image.packing == Packing::Zstd).then_some((OldestDriver::ZSTD, Requirement::Zstd));
        let hardware =
            (OldestDriver::of_gpu(gpu).unwrap_or(OldestDriver::BeforeTables), Requirement::Gpu);
        let (oldest_driver, demand) = own.into_iter().chain(zstd).fold(hardware, Ord::max);
        let too_old = Some(Obstacle::Driver(oldest_driver, demand));
        let dropped = target.driver.and_then(|driver| compat::dropped_after(gpu, driver));
        let is_met = target.driver.map_or(Some(true), |driver| oldest_driver.is_met_by(driver));
        let (runs, obstacle) = match (dropped, is_met) {
            (Some(last), _) => (Runs::No, Some(Obstacle::Dropped(last))),
            (None, Some(true)) => (runs, None),
            (None, Some(false)) => (Runs::No, too_old),
            (None, None) => (Runs::Unknown, too_old),
        };
        Some(Self { unit, runs, image: Some(image), oldest_driver, obstacle, is_relinked: false })
    }

    /// How the best of the unit's own images fares.
    fn of_images(unit: &'a Unit, target: Target) -> Self {
        let fits = unit.images.iter().filter_map(|image| Self::of_image(unit, image, target));
        let (ptx, cubins): (Vec<_>, Vec<_>) = fits.partition(|fit| {
            fit.image.is_some_and(|image| matches!(image.label.kind, ImageKind::Ptx(_)))
        });
        let nearest = |fit: &Self| Reverse(fit.image.map(|image| image.label.arch));
        // The driver takes the nearest PTX, and tries no other if that one's ISA is too new.
        let candidates = cubins.into_iter().chain(ptx.into_iter().min_by_key(nearest));
        let best = candidates.min_by_key(|fit| (fit.runs, fit.oldest_driver, nearest(fit)));
        match best {
            Some(fit) if fit.runs != Runs::No => fit,
            _ if unit.has_image(ImageKind::is_unknown) => {
                Self::blocked(unit, Obstacle::UnknownKind)
            }
            Some(fit) => fit,
            None if unit.has_image(|kind| kind != ImageKind::LtoIr) => {
                Self::blocked(unit, Obstacle::NoImage)
            }
            None => Self::blocked(unit, Obstacle::LtoIrOnly),
        }
    }

    /// How a unit fares, followed by each input that its device link left out.
    pub fn all(unit: &'a Unit, target: Target) -> Vec<Self> {
        let own = Self::of_images(unit, target);
        match (&unit.role, own.image) {
            (Role::Linked, _) => Vec::new(),
            _ if unit.unloadable.is_some() => vec![Self::blocked(unit, Obstacle::UnloadableBytes)],
            (Role::Unlinked { .. }, _) if own.obstacle != Some(Obstacle::LtoIrOnly) => {
                vec![Self::blocked(unit, Obstacle::Unlinked)]
            }
            (Role::Link { .. }, None) => Self::relinked(unit, target).unwrap_or(vec![own]),
            (Role::Link { .. }, Some(image)) => {
                let arch = image.label.arch;
                let left_out = unit.inputs.iter().filter(|input| !feeds(input, arch));
                let left_out = left_out.map(|input| Self::blocked(input, Obstacle::LeftOut(arch)));
                std::iter::once(own).chain(left_out).collect()
            }
            _ => vec![own],
        }
    }

    /// The fit once its image has been read, where the headers may promise too much.
    pub(super) fn confirmed(self) -> Readable<Self> {
        let image = match self.image {
            Some(image) if self.runs < Runs::No && !self.is_relinked => image,
            _ => return Ok(self),
        };
        let has_unknown = self.unit.has_image(ImageKind::is_unknown);
        // Beside a cubin, PTX has been through ptxas.
        if !has_unknown && self.unit.has_image(|kind| kind == ImageKind::Cubin) {
            return Ok(self);
        }
        let contents = self.unit.contents_of(image)?;
        Ok(if contents.refusal.is_some() {
            Self { runs: Runs::No, obstacle: Some(Obstacle::Refused), ..self }
        } else if has_unknown && !contents.is_needed {
            // All the code is in the image that cannot be read.
            Self::blocked(self.unit, Obstacle::UnknownKind)
        } else {
            self
        })
    }

    /// Whether any code of the program's own is in what runs. The device runtime's does not count.
    pub(super) fn holds_own_code(&self, target: Target) -> Readable<bool> {
        let own_inputs = || self.unit.inputs.iter().filter(|input| !input.is_device_runtime());
        if !self.is_relinked && own_inputs().count() == self.unit.inputs.len() {
            // Not `is_needed`: a device link that left its inputs out holds nothing itself.
            return Ok(!self.unit.is_device_runtime() && self.unit.contents()?.is_needed);
        }
        for input in own_inputs() {
            let is_taken = match self.image {
                Some(image) if !self.is_relinked => feeds(input, image.label.arch),
                _ => Self::of_images(input, target).image.is_some(),
            };
            if is_taken && input.contents()?.is_needed {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where a device link has no image for the GPU, the driver links again those inputs that do.
    fn relinked(link: &'a Unit, target: Target) -> Option<Vec<Self>> {
        let fits = link.inputs.iter().map(|input| Self::of_images(input, target));
        let (taken, left_out): (Vec<_>, Vec<_>) = fits.partition(|fit| fit.image.is_some());
        let worst = taken.into_iter().max_by_key(|fit| (fit.runs, fit.oldest_driver))?;
        let own = Self { unit: link, runs: worst.runs.max(Runs::Jit), is_relinked: true, ..worst };
        let left_out = left_out.iter().map(|fit| Self::blocked(fit.unit, Obstacle::NoImage));
        Some(std::iter::once(own).chain(left_out).collect())
    }
}

/// Whether a device link for `arch` finds something to take. nvlink only warns where it does not.
pub fn feeds(input: &Unit, arch: Arch) -> bool {
    let gpu = Gpu { number: arch.number };
    input.images.iter().any(|image| match image.label.kind {
        ImageKind::Cubin => compat::cubin_runs_on(image.label.arch, gpu),
        ImageKind::Ptx(_) | ImageKind::LtoIr => ptx_runs_on(image.label.arch, gpu),
        ImageKind::Other(_) => true,
    })
}
