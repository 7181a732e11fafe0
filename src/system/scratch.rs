//! One run's temporary folder. What a killed run leaves, the next one removes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use super::process::ansi;
use super::{Environment, Home, room};
use crate::config::shell;
use crate::diagnostic::{Code, Error, IoContext, Result};
use crate::util::files;

const PREFIX: &str = "ptxbuild-run-";

pub struct Scratch {
    path: PathBuf,
    /// Locked while this run lives. The folder is made only after that, so an unlocked one is dead.
    _alive: NamedTempFile,
}

impl Scratch {
    pub fn create(home: &Home, environment: &Environment) -> Result<Self> {
        let places = [home.scratch(), std::env::temp_dir()]
            .into_iter()
            // Both of those may be below a user's name, such as O'Brien.
            .chain(if cfg!(unix) { Some("/tmp".into()) } else { environment.path("ProgramData") });
        let mut failure = io::Error::other(
            "nvcc cannot take a path with any of , ' \" $ `; set TMPDIR to a plain one",
        );
        let mut cramped = None;
        for place in places.filter(|place| place.to_str().is_some_and(is_plain_path)) {
            match Self::create_in(&place) {
                Ok(scratch) if room::is_scarce(&place) => drop(cramped.get_or_insert(scratch)),
                Ok(scratch) => return Ok(scratch),
                Err(cause) => failure = cause,
            }
        }
        cramped.ok_or_else(|| Error::io("make a scratch folder in", &home.scratch(), &failure))
    }

    fn create_in(place: &Path) -> io::Result<Self> {
        fs::create_dir_all(place)?;
        sweep(place);
        let alive = tempfile::Builder::new().prefix(PREFIX).suffix(".lock").tempfile_in(place)?;
        // A full disk still lets empty files and folders be made.
        alive.as_file().write_all(b"held while this run lives\n")?;
        // Where locks are unsupported, no sweep can take one either.
        let _ = alive.as_file().lock();
        let path = alive.path().with_extension("");
        fs::create_dir(&path)?;
        Ok(Self { path: ansi::spelling(&path), _alive: alive })
    }

    pub fn folder(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("job", &self.path).cannot("make a folder in", &self.path)
    }

    pub fn check_room(&self, output: &str) -> Result<()> {
        let cause = match room::try_writing(&self.path) {
            Err(cause) => cause,
            // A program that fails deletes its files, so there may be room again.
            Ok(()) if room::is_complaint(output) => io::ErrorKind::StorageFull.into(),
            Ok(()) => return Ok(()),
        };
        let place = self.path.parent().unwrap_or(&self.path).display();
        let problem = format!("cannot write nvcc's temporary files in {place}: {cause}");
        let help = "free some space there, or set PTXBUILD_HOME to a folder on another disk";
        Err(Error::new(Code::Io, problem, help))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn sweep(place: &Path) {
    for entry in files::list(place) {
        let (folder, lock) = (entry.path(), entry.path().with_extension("lock"));
        let is_run = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_run
            && File::open(&lock).is_ok_and(|file| file.try_lock().is_ok())
            && fs::remove_dir_all(folder).is_ok()
        {
            let _ = fs::remove_file(lock);
        }
    }
}

/// Whether nvcc can take this path in any option: it also splits on commas and apostrophes.
pub fn is_plain_path(path: &str) -> bool {
    shell::check_path(path).is_ok() && !path.contains([',', '\''])
}
