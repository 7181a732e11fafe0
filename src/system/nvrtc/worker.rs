//! A worker is this very program. That may be a build script or an xtask, whose `main` is not ours, so it takes
//! over before `main`.
//!
//! It reads a job from each line, and prints NVRTC's log. It goes on only after a compile that passed.

use std::convert::Infallible;
use std::error::Error;
use std::ffi::{CString, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use serde::{Deserialize, Serialize};

use super::library::{self, Compiled};
use crate::system::process::{END_OF_ANSWER, ansi};

pub const LIBRARY_VARIABLE: &str = "PTXBUILD_NVRTC_WORKER";
/// Templates nest deeply.
const STACK_BYTES: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// Where it runs.
    pub folder: OsString,
    /// The source's path as messages and `__FILE__` give it. `#include "..."` looks beside it.
    pub name: String,
    pub options: Vec<String>,
    /// The file that holds the source's text.
    pub source: PathBuf,
    pub ptx: PathBuf,
}

ctor::declarative::ctor! {
    // SAFETY: it relies on nothing that Rust sets up before `main`, which a worker never reaches.
    #[ctor(unsafe)]
    fn work_if_asked() {
        #[expect(clippy::disallowed_methods, reason = "there is no `Environment` before `main`")]
        let Some(path) = env::var_os(LIBRARY_VARIABLE).filter(|it| !it.is_empty()) else { return };
        with_deep_stack(move || {
            let Err(cause) = serve(path.as_ref());
            let _ = writeln!(io::stderr(), "{cause}");
        });
        process::exit(1)
    }
}

/// With a second thread, the C library would take a lock for each character that NVRTC reads.
#[cfg(unix)]
fn with_deep_stack(work: impl FnOnce()) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { maximum, .. } = getrlimit(Resource::Stack);
    let current = Some(maximum.unwrap_or(u64::MAX).min(STACK_BYTES as u64));
    let _ = setrlimit(Resource::Stack, Rlimit { current, maximum });
    work();
}

#[cfg(windows)]
fn with_deep_stack(work: impl FnOnce() + Send + 'static) {
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(|it| it.join());
}

fn serve(path: &Path) -> Result<Infallible, Box<dyn Error>> {
    let library = library::load(path)?;
    for line in io::stdin().lines() {
        let Job { folder, name, options, source, ptx } = serde_json::from_str(&line?)?;
        let source = CString::new(fs::read(source)?)
            .map_err(|_| format!("{name}: error: it holds a NUL byte"))?;
        env::set_current_dir(folder)?;
        let Compiled { log, code } =
            library::compile(library, ansi::encode(&name)?, &source, options)?;
        io::stderr().write_all(&log)?;
        fs::write(ptx, code.ok_or("")?)?;
        // Windows could not remove the job's folder.
        env::set_current_dir(path.parent().unwrap_or(path))?;
        io::stderr().write_all(&[END_OF_ANSWER])?;
    }
    Err("there are no more jobs".into())
}
