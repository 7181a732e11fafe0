//! Runs that would disturb each other take turns. The system frees a killed run's lock.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use super::Machine;
use crate::diagnostic::{IoContext, Result};
use crate::util::hash::Hash;

/// Held until dropped.
pub struct FolderLock {
    _locked: File,
}

impl Machine<'_> {
    /// Waits until no other run is writing to `folder`, which must exist. It leaves nothing there.
    pub fn lock_folder(&self, folder: &Path, busy_with: &str) -> Result<FolderLock> {
        let name = Hash::of_text(folder.as_os_str().as_encoded_bytes()).short();
        self.lock(folder, &self.home.locks(), &name, busy_with)
    }

    /// Locks a folder that is ours. It needs no home, which a build's sandbox may lack.
    pub fn lock_own_folder(&self, folder: &Path, busy_with: &str) -> Result<FolderLock> {
        self.lock(folder, folder, ".ptxbuild-lock", busy_with)
    }

    /// Locking the folder itself leaves no file behind, and holds across different homes.
    /// Windows and some network file systems cannot, so there the file `name` in `place` stands in.
    fn lock(&self, folder: &Path, place: &Path, name: &str, busy_with: &str) -> Result<FolderLock> {
        let wait = |file: File| {
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    self.progress
                        .status(&format!("waiting for another ptxbuild, which is {busy_with}"));
                    file.lock()?;
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
            Ok(FolderLock { _locked: file })
        };
        let lock_stand_in = |_: io::Error| {
            fs::create_dir_all(place)?;
            wait(File::options().create(true).truncate(false).write(true).open(place.join(name))?)
        };
        let itself =
            if cfg!(unix) { File::open(folder) } else { Err(io::ErrorKind::Unsupported.into()) };
        itself.and_then(wait).or_else(lock_stand_in).cannot("take a lock in", place)
    }
}
