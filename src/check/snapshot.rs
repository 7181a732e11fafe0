//! The project's sources and headers, each read at most once however many kernels share it.

use std::collections::HashMap;
use std::sync::Mutex;

use super::lookalikes::Library;
use crate::config::{InputPath, Roots};
use crate::diagnostic::{IoContext, Result};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;
use crate::util::parallel::locked;

pub struct Snapshot<'a> {
    pub roots: &'a Roots,
    hashes: ByPath<Result<Option<Hash>>>,
    existing: ByPath<Result<bool>>,
    system_lookalikes: ByPath<Result<Vec<InputPath>>>,
    cuda_lookalikes: ByPath<Result<Vec<InputPath>>>,
}

struct ByPath<T>(Mutex<HashMap<InputPath, T>>);

impl<T: Clone> ByPath<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, path: &InputPath, compute: impl FnOnce() -> T) -> T {
        let known = || locked(&self.0);
        if let Some(value) = known().get(path) {
            return value.clone();
        }
        let value = compute();
        known().entry(path.clone()).or_insert(value).clone()
    }
}

impl<'a> Snapshot<'a> {
    pub fn new(roots: &'a Roots) -> Self {
        Self {
            roots,
            hashes: ByPath::new(),
            existing: ByPath::new(),
            system_lookalikes: ByPath::new(),
            cuda_lookalikes: ByPath::new(),
        }
    }

    /// `None` if there is no such file: a vanished header makes its kernels stale, and is no error.
    pub fn hash(&self, path: &InputPath) -> Result<Option<Hash>> {
        self.hashes.get(path, || {
            match files::read_if_present(&self.roots.locate(path), Limit::SOURCE) {
                // The compiler passes over a folder of a header's name.
                Err(cause) if cause.kind() == std::io::ErrorKind::IsADirectory => Ok(None),
                bytes => Ok(bytes.cannot("read", path)?.map(|bytes| Hash::of_text(&bytes))),
            }
        })
    }

    pub fn is_file(&self, path: &InputPath) -> Result<bool> {
        self.existing
            .get(path, || files::is_file(&self.roots.locate(path)).cannot("look for", path))
    }

    /// What `folder` holds under the name of one of `library`'s headers.
    pub fn lookalikes(&self, library: Library, folder: &InputPath) -> Result<Vec<InputPath>> {
        let known = match library {
            Library::System => &self.system_lookalikes,
            Library::Cuda => &self.cuda_lookalikes,
        };
        known.get(folder, || library.lookalikes_in(self.roots, folder))
    }
}
