//! What `init` is asked to do.

use std::num::NonZero;

use super::search::pins::{PinOptions, Proposal};
use crate::cuda::Release;

#[derive(Debug)]
pub struct InitOptions {
    pub force: bool,
    pub dry_run: bool,
    pub install: bool,
    /// Whether the project is to compile in its build, and commit no PTX.
    pub build_time: bool,
    pub jobs: Option<NonZero<usize>>,
    pub asked: PinOptions,
    /// Where to look, as typed. None means everywhere.
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
    pub flags: Vec<String>,
}

/// What a build leaves to the machine that it runs on, unless an option says otherwise.
impl InitOptions {
    pub fn takes_native_arch(&self) -> bool {
        self.build_time && self.asked.arch.is_none()
    }

    pub fn wants_any_toolkit(&self) -> bool {
        self.build_time && self.asked.pin.is_none()
    }

    /// Not if the architecture or the ceiling needs a toolkit from before the range.
    pub fn takes_any_toolkit(&self, proposal: &Proposal) -> bool {
        self.wants_any_toolkit() && proposal.main.pin.release() >= Release::new(12, 0)
    }

    pub fn has_ceiling(&self) -> bool {
        !self.build_time || self.asked.ceiling.is_some()
    }
}
