//! NVRTC's C interface. Only a worker calls it.

use std::error::Error;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use libloading::Library;

use crate::system::process::ansi;
use crate::util::files;

/// It is never unloaded.
#[expect(unsafe_code, reason = "loading a library runs its code")]
pub fn load(path: &Path) -> Result<&'static Library, Box<dyn Error>> {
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

pub struct Compiled {
    pub log: Vec<u8>,
    /// `None` after an error.
    pub code: Option<Vec<u8>>,
}

#[expect(unsafe_code, reason = "NVRTC is a C library")]
pub fn compile(
    library: &Library,
    name: CString,
    source: &CString,
    mut options: Vec<String>,
) -> Result<Compiled, Box<dyn Error>> {
    // SAFETY: each type is that of nvrtc.h. Each string ends in a NUL and outlives the calls, and each buffer has
    // the size that NVRTC asked for.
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
        let is_ptx = options.iter().all(|it| it != "--optix-ir");
        let options = options.iter().map(|it| ansi::encode(it)).collect::<Result<Vec<_>, _>>()?;
        let pointers = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        if create(&raw mut program, source.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null())
            != 0
        {
            return Err("NVRTC could not take the source".into());
        }
        let has_compiled = compile(program, pointers.len().try_into()?, pointers.as_ptr()) == 0;

        let fetch = |getter: &str, is_text: bool| -> Result<Vec<u8>, libloading::Error> {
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
            bytes.truncate(memchr::memchr(0, &bytes).filter(|_| is_text).unwrap_or(size));
            Ok(bytes)
        };
        let code = has_compiled
            .then(|| fetch(if is_ptx { "nvrtcGetPTX" } else { "nvrtcGetOptiXIR" }, is_ptx))
            .transpose()?;
        let log = fetch("nvrtcGetProgramLog", true)?;
        library.get::<unsafe extern "C" fn(*mut Program) -> c_int>("nvrtcDestroyProgram")?(
            &raw mut program,
        );
        Ok(Compiled { log, code })
    }
}
