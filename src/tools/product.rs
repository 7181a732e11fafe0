//! What a tool gives, or why it gives nothing.

use std::borrow::Cow;

use serde::Serialize;

use crate::diagnostic::{Error, Finding};
use crate::lock::Inputs;
use crate::ptx::Interface;

/// The PTX, inside the scratch folder of its compile.
pub(super) const OUTPUT_FILE: &str = "out.ptx";

#[derive(Default)]
pub struct Product {
    pub bytes: Vec<u8>,
    pub notes: Notes,
}

/// What a run told, besides its bytes.
#[derive(Default)]
pub struct Notes {
    /// The project's files that it saw, if it is a compile.
    pub inputs: Option<Inputs>,
    /// That of PTX, sorted.
    pub interface: Option<Interface>,
    pub warnings: Vec<Finding>,
}

/// The result of an action that another one takes.
pub struct Input<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub notes: &'a Notes,
}

impl Product {
    pub(super) fn json(value: &impl Serialize) -> Self {
        // Only a map whose keys are not text could fail.
        Self { bytes: serde_json::to_vec(value).unwrap_or_default(), notes: Notes::default() }
    }
}

pub enum Stop {
    /// A fault of this kernel. The others go on.
    Failed(Finding),
    /// It ends the whole command.
    Error(Error),
}

pub type Attempt<T> = Result<T, Stop>;

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Failed(finding)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
