//! Keeps workers between compiles, since a start costs about as much as a small one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, io};

use super::worker::{Job, LIBRARY_VARIABLE};
use crate::diagnostic::{IoContext, Result};
use crate::system::Environment;
use crate::system::process::{Command, Finished, Running};
use crate::util::parallel::locked;

/// After such a compile a worker holds much memory, and a new one's start matters little.
const LONG_COMPILE: Duration = Duration::from_secs(1);

/// Those that are idle, by their library. They end with this value.
#[derive(Default)]
pub struct Workers(Mutex<HashMap<PathBuf, Vec<Running>>>);

impl Workers {
    pub fn run(
        &self,
        environment: &Environment,
        library: &Path,
        job: &Job,
        time_limit: Duration,
    ) -> Result<Finished> {
        // Only what this program may need to start. NVRTC is loaded by its path.
        let mut variables = environment.select(|name| {
            ["LD_LIBRARY_PATH", "PATH", "SYSTEMROOT"].contains(&&*name.to_uppercase())
        });
        variables.push((LIBRARY_VARIABLE.into(), library.into()));
        let program = env::current_exe().cannot("find", Path::new("this program"))?;
        let request = serde_json::to_vec(job).map_err(io::Error::from).cannot("name", &job.ptx)?;

        let mut worker = locked(&self.0).get_mut(library).and_then(Vec::pop);
        let start = Instant::now();
        let finished =
            Command::new(program, variables).time_limit(time_limit).ask(&mut worker, &request)?;
        let worker = worker.filter(|_| start.elapsed() < LONG_COMPILE);
        locked(&self.0).entry(library.to_owned()).or_default().extend(worker);
        Ok(finished)
    }
}
