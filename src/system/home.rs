//! `PTXBUILD_HOME`: the cache and installed toolkits. Deleting it loses nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Environment;

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate(environment: &Environment, spare: &Path) -> Self {
        let of_user = || Some(environment.user_folder()?.join(".cache"));
        let cache = || match cfg!(windows) {
            true => environment.path("LOCALAPPDATA"),
            false => environment.path("XDG_CACHE_HOME").or_else(of_user),
        };
        let home = environment.path("PTXBUILD_HOME").or_else(|| Some(cache()?.join("ptxbuild")));
        // With no user folder, a shared one would let another user plant a toolkit.
        Self(home.unwrap_or_else(|| spare.join(".ptxbuild")))
    }

    #[cfg(feature = "cli")]
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn toolkits(&self) -> PathBuf {
        self.0.join("toolkits")
    }

    /// Cargo can watch only a folder that is there, and takes one that is new for changed.
    pub fn make_toolkits_folder(&self) {
        let folder = self.toolkits();
        if !folder.exists() && fs::create_dir_all(&folder).is_ok() {
            let _ = File::open(folder).and_then(|it| it.set_modified(SystemTime::UNIX_EPOCH));
        }
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn probes(&self) -> PathBuf {
        self.0.join("probes")
    }

    pub fn header_links(&self) -> PathBuf {
        self.0.join("headers")
    }

    pub fn locks(&self) -> PathBuf {
        self.0.join("locks")
    }

    pub fn scratch(&self) -> PathBuf {
        self.0.join("tmp")
    }
}
