//! Why a toolkit or a host compiler cannot be used.

use crate::cuda::Isa;
use crate::diagnostic::{Error, Result};
use crate::util::text::Invalid;

#[derive(Debug, Clone)]
pub struct Unusable {
    pub problem: String,
    pub details: Vec<String>,
    pub help: String,
    /// Whether the help is to let ptxbuild install another toolkit.
    pub advises_install: bool,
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
            advises_install: false,
            #[cfg(feature = "cli")]
            isa: None,
        }
    }

    pub fn advising_install(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { advises_install: true, ..Self::new(problem, help) }
    }

    pub fn details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }
}

/// Why a step towards a working toolkit stopped.
pub enum Stop {
    /// A fault of this toolkit or compiler. Another may do.
    Unusable(Unusable),
    /// It ends the whole command.
    Error(Error),
}

pub type Attempt<T> = Result<T, Stop>;

/// Parts the error that ends the command from the verdict on one candidate.
pub fn verdict<T>(attempt: Attempt<T>) -> Result<Result<T, Unusable>> {
    match attempt {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Unusable(unusable)) => Ok(Err(unusable)),
        Err(Stop::Error(error)) => Err(error),
    }
}

impl From<Unusable> for Stop {
    fn from(unusable: Unusable) -> Self {
        Self::Unusable(unusable)
    }
}

impl From<Invalid> for Stop {
    fn from(invalid: Invalid) -> Self {
        Self::Unusable(Unusable::new(invalid.problem, invalid.help))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
