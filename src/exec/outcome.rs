//! What is asked of the executor, and what came of it.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::spool::Spooled;
use crate::config::{FileKind, RelPath};
use crate::cuda::NvccVersion;
use crate::diagnostic::{Finding, IoContext, Result};
use crate::graph::{Action, Binary, Output};
use crate::tools::Notes;
use crate::util::hash::Hash;
use crate::util::parallel::locked;

/// An action, with the file that needs it.
#[derive(Clone, Copy)]
pub struct Goal<'g> {
    pub action: Action<'g>,
    pub file: &'g RelPath,
}

/// An action's result.
pub struct Done {
    pub content: Spooled,
    pub hash: Hash,
    pub size: u64,
    pub notes: Notes,
    /// The toolkit that made it, unless it was at hand.
    pub nvcc: Option<NvccVersion>,
    pub provenance: Provenance,
}

/// Where an artifact's bytes came from in this run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    Fresh,
    Cached,
    Compiled,
    Frozen,
    Failed,
}

/// An action whose input failed has that input's finding.
pub type Outcome = Result<Arc<Done>, Finding>;

#[derive(Default)]
pub struct Outcomes<'a>(Mutex<HashMap<Action<'a>, Outcome>>);

impl Done {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let value = serde_json::from_slice(&self.content.bytes()?);
        value.map_err(io::Error::from).cannot("read a result in", "the cache")
    }
}

impl<'a> Outcomes<'a> {
    /// `None` for an action that has not run, or never will.
    pub fn get(&self, action: Action<'a>) -> Option<Outcome> {
        locked(&self.0).get(&action).cloned()
    }

    /// Returns `outcome`.
    pub fn set(&self, action: Action<'a>, outcome: Outcome) -> Outcome {
        locked(&self.0).insert(action, outcome.clone());
        outcome
    }

    /// What [`Binary::seal`] takes of an input.
    pub fn basis_of(&self, binary: &Binary, input: &'a Output) -> Option<Hash> {
        let done = self.get(Action::Compile(input))?.ok()?;
        match binary.kind {
            FileKind::OptixIr => Some(done.notes.inputs.as_ref()?.seal(&input.recipe())),
            _ => Some(done.hash),
        }
    }

    /// The hash of `output`'s PTX, once there is some.
    pub fn ptx_of(&self, output: &'a Output) -> Option<Hash> {
        Some(self.get(Action::Compile(output))?.ok()?.hash)
    }
}
