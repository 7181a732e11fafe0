//! Holds new files until the commit: in memory while there is little, and then on disk.

use std::borrow::Cow;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use crate::diagnostic::{IoContext, Result};
use crate::system::Machine;

const MEMORY_BUDGET: usize = 16 << 20;
const FILE_NAME: &str = "spooled";

pub struct Spool<'a> {
    machine: &'a Machine<'a>,
    held: AtomicUsize,
}

#[derive(Clone)]
pub enum Spooled {
    InMemory(Arc<[u8]>),
    OnDisk(Arc<TempDir>),
}

impl<'a> Spool<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self { machine, held: AtomicUsize::new(0) }
    }

    pub fn put(&self, bytes: Vec<u8>) -> Result<Spooled> {
        if self.held.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len() <= MEMORY_BUDGET {
            return Ok(Spooled::InMemory(bytes.into()));
        }
        let folder = self.machine.scratch_folder()?;
        fs::write(folder.path().join(FILE_NAME), bytes).cannot("write to", folder.path())?;
        Ok(Spooled::OnDisk(Arc::new(folder)))
    }
}

impl Spooled {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::InMemory(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::OnDisk(folder) => fs::read(folder.path().join(FILE_NAME))
                .cannot("read from", folder.path())
                .map(Cow::Owned),
        }
    }
}
