//! What every command that runs programs is handed.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use tempfile::TempDir;

use super::nvrtc::Workers;
use super::scratch::Scratch;
use super::{Environment, Home};
use crate::diagnostic::Result;

/// How a command says what it is doing. Only `cli` knows where that goes.
pub trait Progress: Sync {
    /// News of something slow, such as a wait or an install.
    fn status(&self, message: &str);
    /// Shown only with `-v`.
    fn detail(&self, message: &str);
    /// Starts a bar of `steps`, or a spinner if that is 0. It replaces any earlier one.
    fn begin(&self, activity: &str, steps: u64);
    /// Reports `steps` as done, and names what is running now.
    fn advance(&self, steps: u64, name: &str);
    fn end(&self);
}

pub struct Machine<'a> {
    pub environment: &'a Environment,
    pub progress: &'a dyn Progress,
    pub home: Home,
    pub workers: Workers,
    scratch: OnceLock<Result<Scratch>>,
}

impl<'a> Machine<'a> {
    /// Touches no file: a run with nothing to do leaves no trace.
    #[cfg(feature = "cli")]
    pub fn new(environment: &'a Environment, progress: &'a dyn Progress) -> Self {
        Self::with_spare_home(environment, progress, environment.cwd())
    }

    /// Where there is no user folder, the home is made in `spare`.
    pub fn with_spare_home(
        environment: &'a Environment,
        progress: &'a dyn Progress,
        spare: &Path,
    ) -> Self {
        let home = Home::locate(environment, spare);
        Self { environment, progress, home, workers: Workers::default(), scratch: OnceLock::new() }
    }

    /// How long a toolkit or a host compiler may take to answer a question about itself.
    pub fn probe_time_limit(&self) -> Result<Duration> {
        self.environment.seconds("PTXBUILD_PROBE_TIMEOUT", 30)
    }

    /// An empty folder whose path is safe to give to nvcc. It is removed when dropped.
    pub fn scratch_folder(&self) -> Result<TempDir> {
        let scratch = self.scratch.get_or_init(|| Scratch::create(&self.home, self.environment));
        scratch.as_ref().map_err(Clone::clone)?.folder()
    }

    /// After a program failed and printed `output`: an error if the disk is to blame, and not it.
    pub fn check_scratch_room(&self, output: &str) -> Result<()> {
        match self.scratch.get() {
            Some(Ok(scratch)) => scratch.check_room(output),
            _ => Ok(()),
        }
    }
}
