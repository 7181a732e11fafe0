//! Why a toolkit or a host compiler cannot be used.

use crate::cuda::Isa;

#[derive(Debug, Clone)]
pub struct Unusable {
    pub problem: String,
    pub details: Vec<String>,
    pub help: String,
    /// What it emitted, if it got that far.
    #[cfg(feature = "cli")]
    pub isa: Option<Isa>,
}

impl Unusable {
    pub fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            details: Vec::new(),
            help: help.into(),
            #[cfg(feature = "cli")]
            isa: None,
        }
    }
}
