//! Remembers what a probe learnt, for as long as the files that it depended on stay the same.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Machine;
use super::write::write_whole;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// Enough to notice that a program was replaced. Hashing a toolkit would cost more than probing it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let (modified, created) = (metadata.modified().ok(), metadata.created().ok());
        Some(Self { size: metadata.len(), modified, created })
    }
}

#[derive(Serialize, Deserialize)]
struct Memo<T> {
    watched_files: Vec<(PathBuf, Option<Stamp>)>,
    value: T,
}

impl Machine<'_> {
    fn memo_path(&self, key: &impl Serialize) -> Option<PathBuf> {
        let key = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), key)).ok()?;
        Some(self.home.probes().join(Hash::of_text(&key).short() + ".json"))
    }

    pub fn recall<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        let json = files::read(&self.memo_path(key)?, Limit::CONFIG).ok()?;
        let Memo { watched_files, value } = serde_json::from_slice(&json).ok()?;
        watched_files.iter().all(|(path, stamp)| Stamp::of(path) == *stamp).then_some(value)
    }

    /// A watched file may be absent, and then must stay so. A home that cannot be written only costs time.
    pub fn remember(
        &self,
        key: &impl Serialize,
        value: &impl Serialize,
        watched_files: impl IntoIterator<Item = PathBuf>,
    ) {
        let watched_files =
            watched_files.into_iter().map(|path| (path.clone(), Stamp::of(&path))).collect();
        let json = serde_json::to_vec(&Memo { watched_files, value });
        if let (Some(path), Ok(json)) = (self.memo_path(key), json) {
            let _ = write_whole(&path, &[&json]);
        }
    }
}
