//! Runs NVRTC in a process of its own, so that a crash or a hang ends one compile, and none sees what another left.
//!
//! The worker is this very program. That may be a build script or an xtask, whose `main` is not ours, so it takes
//! over before `main`. A start costs about as much as one small compile.

use std::error::Error;
use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process, ptr, thread};

use libloading::Library;
use serde::{Deserialize, Serialize};

use super::Environment;
use super::process::{Command, ansi};
use crate::diagnostic::{IoContext, Result};
use crate::util::files;

const JOB_VARIABLE: &str = "PTXBUILD_NVRTC_JOB";
/// Templates nest deeply, and Windows gives a main thread one megabyte.
const STACK_BYTES: usize = 256 << 20;

/// The worker prints NVRTC's log, and exits with 0 if it wrote `ptx`.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub library: PathBuf,
    /// The source's path as messages and `__FILE__` give it. `#include "..."` looks beside it.
    pub name: String,
    pub options: Vec<String>,
    pub ptx: PathBuf,
}

impl Job {
    /// Keeps the job and its `source` in `scratch`.
    pub fn command(
        &self,
        environment: &Environment,
        source: &[u8],
        scratch: &Path,
    ) -> Result<Command> {
        let path = scratch.join("job");
        let job =
            serde_json::to_vec(self).map_err(io::Error::from).cannot("name", &self.library)?;
        fs::write(&path, [&job[..], source].join(&b'\n')).cannot("write to", scratch)?;
        // Only what this program may need to start. NVRTC is loaded by its path.
        let mut variables = environment.select(|name| {
            ["LD_LIBRARY_PATH", "PATH", "SYSTEMROOT"].contains(&&*name.to_uppercase())
        });
        variables.push((JOB_VARIABLE.into(), path.into()));
        let program = std::env::current_exe().cannot("find", Path::new("this program"))?;
        Ok(Command::new(program, variables))
    }
}

ctor::declarative::ctor! {
    // SAFETY: it relies on nothing that Rust sets up before `main`, which it never reaches if there is a job.
    #[ctor(unsafe)]
    fn work_if_asked() {
        #[expect(clippy::disallowed_methods, reason = "there is no `Environment` before `main`")]
        let Some(path) = std::env::var_os(JOB_VARIABLE).filter(|it| !it.is_empty()) else { return };
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            work(path.as_ref()).unwrap_or_else(|cause| {
                let _ = writeln!(io::stderr(), "{cause}");
                false
            })
        });
        let has_compiled = worker.is_ok_and(|worker| worker.join().is_ok_and(|it| it));
        process::exit((!has_compiled).into())
    }
}

fn work(path: &Path) -> Result<bool, Box<dyn Error>> {
    let bytes = fs::read(path)?;
    let (job, source) =
        bytes.split_at(memchr::memchr(b'\n', &bytes).ok_or("the job is cut short")?);
    let Job { library, name, options, ptx } = serde_json::from_slice(job)?;
    let source =
        CString::new(&source[1..]).map_err(|_| format!("{name}: error: it holds a NUL byte"))?;
    let Compiled { log, code } = compile(load(&library)?, ansi::encode(&name)?, &source, options)?;
    io::stderr().write_all(&log)?;
    code.as_ref().map(|code| fs::write(ptx, code)).transpose()?;
    Ok(code.is_some())
}

/// It is never unloaded.
#[expect(unsafe_code, reason = "loading a library runs its code")]
fn load(path: &Path) -> Result<&'static Library, Box<dyn Error>> {
    // SAFETY: this process is there to run that library, and holds nothing that it could harm.
    let load = |path: &Path| unsafe { Library::new(path) }.map(|it| &*Box::leak(Box::new(it)));
    // NVRTC asks for its other half by name alone, which may find another toolkit's, or none.
    for entry in files::list(path.parent().unwrap_or(path)) {
        let name = entry.file_name().display().to_string();
        if name.contains("nvrtc-builtins") && !name.contains(".alt") {
            let _ = load(&entry.path());
        }
    }
    Ok(load(path).map_err(|cause| cause.source().unwrap_or(&cause).to_string())?)
}

type Program = *mut c_void;
type Text = *const c_char;

struct Compiled {
    log: Vec<u8>,
    /// `None` after an error.
    code: Option<Vec<u8>>,
}

#[expect(unsafe_code, reason = "NVRTC is a C library")]
fn compile(
    library: &Library,
    name: CString,
    source: &CString,
    mut options: Vec<String>,
) -> Result<Compiled, Box<dyn Error>> {
    // SAFETY: each type is that of nvrtc.h. Each string ends in a NUL and outlives the calls, and each buffer has
    // the size that NVRTC asked for. The program ends with this process.
    unsafe {
        let version =
            library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")?;
        let create = library.get::<unsafe extern "C" fn(
            *mut Program,
            Text,
            Text,
            c_int,
            *const Text,
            *const Text,
        ) -> c_int>("nvrtcCreateProgram")?;
        let compile = library.get::<unsafe extern "C" fn(Program, c_int, *const Text) -> c_int>(
            "nvrtcCompileProgram",
        )?;

        let (mut major, mut minor, mut program) = (0, 0, ptr::null_mut());
        version(&raw mut major, &raw mut minor);
        // Its own cache starts the driver, which takes longer than most compiles.
        options.extend(((major, minor) >= (12, 9)).then(|| "--no-cache".to_owned()));
        let options = options.iter().map(|it| ansi::encode(it)).collect::<Result<Vec<_>, _>>()?;
        let pointers = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        if create(&raw mut program, source.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null())
            != 0
        {
            return Err("NVRTC could not take the source".into());
        }
        let has_compiled = compile(program, pointers.len().try_into()?, pointers.as_ptr()) == 0;

        let fetch = |getter: &str| -> Result<Vec<u8>, libloading::Error> {
            let (mut size, name) = (0, format!("{getter}Size"));
            library.get::<unsafe extern "C" fn(Program, *mut usize) -> c_int>(&*name)?(
                program,
                &raw mut size,
            );
            let mut bytes = vec![0; size + 1];
            library.get::<unsafe extern "C" fn(Program, *mut u8) -> c_int>(getter)?(
                program,
                bytes.as_mut_ptr(),
            );
            bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(size));
            Ok(bytes)
        };
        let code = has_compiled.then(|| fetch("nvrtcGetPTX")).transpose()?;
        Ok(Compiled { log: fetch("nvrtcGetProgramLog")?, code })
    }
}
