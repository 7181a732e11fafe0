//! The real driver, opened at run time, so that ptxbuild starts on a machine that has none.

#![expect(unsafe_code, reason = "the driver is a C library")]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::fmt;
use std::path::PathBuf;
use std::ptr::null;

use libloading::Library;

use crate::cuda::{Gpu, Release};
use crate::diagnostic::{Code, Error, Result};

#[cfg(feature = "cli")]
pub use live::{Device, LiveDriver, LoadedModule};

const CUDA: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

type CuResult = c_int;

/// Declares the functions that ptxbuild calls, with their types in cuda.h.
macro_rules! api {
    ($name:ident: $($field:ident = $symbol:literal ($($parameter:ty),*);)+) => {
        struct $name {
            $($field: unsafe extern "system" fn($($parameter),*) -> CuResult,)+
        }

        impl $name {
            fn find(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is that of the symbol in cuda.h, and the library stays loaded.
                unsafe { Ok(Self { $($field: *library.get($symbol)?,)+ }) }
            }
        }
    };
}

api! {
    Api:
    init = "cuInit"(c_uint);
    version = "cuDriverGetVersion"(*mut c_int);
    error_name = "cuGetErrorName"(CuResult, *mut *const c_char);
    device_count = "cuDeviceGetCount"(*mut c_int);
    device = "cuDeviceGet"(*mut c_int, c_int);
    device_attribute = "cuDeviceGetAttribute"(*mut c_int, c_int, c_int);
}

#[cfg(feature = "cli")]
mod live;

/// An error of the driver's, in its own words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DriverError {
    /// Such as `CUDA_ERROR_NO_BINARY_FOR_GPU`.
    pub name: String,
    /// What its compiler had to say.
    pub log: String,
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.log.lines().next() {
            Some(line) => write!(f, "{}: {line}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

fn open_library(name: &str) -> Result<&'static Library, libloading::Error> {
    // SAFETY: this runs the start-up code of NVIDIA's library, as every CUDA program does.
    let library = unsafe { Library::new(name) }?;
    // The driver starts threads, so it can never be unloaded.
    Ok(Box::leak(Box::new(library)))
}

fn no_driver(problem: String) -> Error {
    let help = "run this on a machine with an NVIDIA GPU and driver (in a container, pass \
                `--gpus all`), or predict with `--gpu` and `--driver` in place of `--load`";
    Error::new(Code::NoDriver, problem, help)
}

impl Api {
    fn check(&self, status: CuResult) -> Result<(), DriverError> {
        if status == 0 {
            return Ok(());
        }
        let mut name = null();
        // SAFETY: the driver sets `name` to a static C string, or to null.
        let name = unsafe {
            (self.error_name)(status, &mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        let name = name.unwrap_or(format!("CUDA error {status}"));
        Err(DriverError { name, log: String::new() })
    }

    fn start(&self) -> Result<(Release, BTreeMap<Gpu, c_int>), DriverError> {
        const MAJOR: c_int = 75;
        const MINOR: c_int = 76;
        let (mut version, mut count, mut devices) = (0, 0, BTreeMap::new());
        // SAFETY: each call writes one integer.
        unsafe {
            self.check((self.init)(0))?;
            self.check((self.version)(&mut version))?;
            self.check((self.device_count)(&mut count))?;
            for ordinal in 0..count {
                let (mut handle, mut major, mut minor) = (0, 0, 0);
                self.check((self.device)(&mut handle, ordinal))?;
                self.check((self.device_attribute)(&mut major, MAJOR, handle))?;
                self.check((self.device_attribute)(&mut minor, MINOR, handle))?;
                devices.entry(Gpu { number: (major * 10 + minor) as u16 }).or_insert(handle);
            }
        }
        Ok((Release::new((version / 1000) as u16, (version % 1000 / 10) as u16), devices))
    }
}

/// The functions that `find` takes from the driver's library.
fn open<T>(find: fn(&'static Library) -> Result<T, libloading::Error>) -> Result<T> {
    open_library(CUDA).and_then(find).map_err(|cause| {
        let cause = std::error::Error::source(&cause).unwrap_or(&cause);
        no_driver(format!("there is no usable NVIDIA driver here: {cause}"))
    })
}

fn does_not_start(refusal: DriverError) -> Error {
    no_driver(format!("the NVIDIA driver does not start: {refusal}"))
}

/// The newest CUDA that the driver supports, and each kind of GPU here with the handle of one such device.
pub fn gpus() -> Result<(Release, BTreeMap<Gpu, c_int>)> {
    let (release, devices) = open(Api::find)?.start().map_err(does_not_start)?;
    if devices.is_empty() {
        return Err(no_driver("the NVIDIA driver finds no GPU".to_owned()));
    }
    Ok((release, devices))
}

/// The files that change when another driver or GPU would answer. Call it after [`gpus`].
pub fn files() -> Vec<PathBuf> {
    let mapped = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut loaded = mapped.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    // The first driver to be installed changes the loader's list.
    let library = loaded.find(|path| path.contains("/libcuda.so")).unwrap_or("/etc/ld.so.cache");
    // A device is made anew at each start of the machine or the container, as a new GPU needs.
    let files = [library, "/dev/nvidiactl", "/dev/dxg", r"C:\Windows\System32\nvcuda.dll"];
    files.into_iter().map(PathBuf::from).filter(|file| file.exists()).collect()
}
