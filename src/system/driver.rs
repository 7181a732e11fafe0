//! The real driver, opened at run time, so that ptxbuild starts on a machine that has none.

#![expect(unsafe_code, reason = "the driver is a C library")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::ptr::{null, null_mut};

use libloading::Library;

use crate::cuda::{Driver, Gpu, Release};
use crate::diagnostic::{Code, Error, Result};

const CUDA: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const NVML: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

type CuResult = c_int;
type Handle = *mut c_void;

/// Declares the functions that ptxbuild calls, with their types in cuda.h.
macro_rules! api {
    ($($field:ident = $symbol:literal ($($parameter:ty),*);)+) => {
        struct Api {
            $($field: unsafe extern "system" fn($($parameter),*) -> CuResult,)+
        }

        impl Api {
            fn find(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is that of the symbol in cuda.h, and the library stays loaded.
                unsafe { Ok(Self { $($field: *library.get($symbol)?,)+ }) }
            }
        }
    };
}

api! {
    init = "cuInit"(c_uint);
    version = "cuDriverGetVersion"(*mut c_int);
    error_name = "cuGetErrorName"(CuResult, *mut *const c_char);
    device_count = "cuDeviceGetCount"(*mut c_int);
    device = "cuDeviceGet"(*mut c_int, c_int);
    device_name = "cuDeviceGetName"(*mut c_char, c_int, c_int);
    device_attribute = "cuDeviceGetAttribute"(*mut c_int, c_int, c_int);
    retain_context = "cuDevicePrimaryCtxRetain"(*mut Handle, c_int);
    set_context = "cuCtxSetCurrent"(Handle);
    load = "cuModuleLoadDataEx"(*mut Handle, *const c_void, c_uint, *mut c_int, *mut Handle);
    unload = "cuModuleUnload"(Handle);
    function = "cuModuleGetFunction"(*mut Handle, Handle, *const c_char);
    link_create = "cuLinkCreate_v2"(c_uint, *mut c_int, *mut Handle, *mut Handle);
    link_add = "cuLinkAddData_v2"(Handle, c_int, *mut c_void, usize, *const c_char, c_uint, *mut c_int, *mut Handle);
    link_complete = "cuLinkComplete"(Handle, *mut Handle, *mut usize);
    link_destroy = "cuLinkDestroy"(Handle);
}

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

#[derive(Debug, serde::Serialize)]
pub struct Device {
    pub name: String,
    pub gpu: Gpu,
    #[serde(skip)]
    handle: c_int,
}

/// This machine's driver and GPUs.
pub struct LiveDriver {
    api: Api,
    /// The newest CUDA that the driver supports.
    pub release: Release,
    /// Such as `580.65.06`, if NVML is there to say.
    pub version: Option<String>,
    pub driver: Option<Driver>,
    /// One device of each compute capability.
    pub devices: Vec<Device>,
}

fn open_library(name: &str) -> Result<&'static Library, libloading::Error> {
    // SAFETY: this runs the start-up code of NVIDIA's library, as every CUDA program does.
    let library = unsafe { Library::new(name) }?;
    // The driver starts threads, so it can never be unloaded.
    Ok(Box::leak(Box::new(library)))
}

fn text_in(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).unwrap_or_default();
    text.to_string_lossy().trim().to_owned()
}

fn nvml_version() -> Option<String> {
    let nvml = open_library(NVML).ok()?;
    let mut version = [0_u8; 96];
    // SAFETY: the types are those in nvml.h, and the length is the buffer's.
    let status = unsafe {
        let init = nvml.get::<unsafe extern "C" fn() -> CuResult>("nvmlInit_v2").ok()?;
        let get = nvml
            .get::<unsafe extern "C" fn(*mut u8, c_uint) -> CuResult>("nvmlSystemGetDriverVersion");
        (init() == 0).then_some(get.ok()?)?(version.as_mut_ptr(), version.len() as c_uint)
    };
    (status == 0).then(|| text_in(&version))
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
        Err(DriverError {
            name: name.unwrap_or(format!("CUDA error {status}")),
            log: String::new(),
        })
    }

    fn start(&self) -> Result<(Release, Vec<Device>), DriverError> {
        let (mut version, mut count) = (0, 0);
        // SAFETY: each call writes one integer.
        unsafe {
            self.check((self.init)(0))?;
            self.check((self.version)(&mut version))?;
            self.check((self.device_count)(&mut count))?;
        }
        let mut devices: Vec<_> =
            (0..count).map(|at| self.describe(at)).collect::<Result<_, _>>()?;
        devices.sort_by_key(|device| device.gpu);
        devices.dedup_by_key(|device| device.gpu);
        Ok((Release::new((version / 1000) as u16, (version % 1000 / 10) as u16), devices))
    }

    fn describe(&self, ordinal: c_int) -> Result<Device, DriverError> {
        const MAJOR: c_int = 75;
        const MINOR: c_int = 76;
        let (mut handle, mut major, mut minor, mut name) = (0, 0, 0, [0_u8; 256]);
        // SAFETY: each call writes one integer, or a name within the length that it is given.
        unsafe {
            self.check((self.device)(&mut handle, ordinal))?;
            self.check((self.device_attribute)(&mut major, MAJOR, handle))?;
            self.check((self.device_attribute)(&mut minor, MINOR, handle))?;
            self.check((self.device_name)(name.as_mut_ptr().cast(), name.len() as c_int, handle))?;
        }
        Ok(Device {
            name: text_in(&name),
            gpu: Gpu { number: (major * 10 + minor) as u16 },
            handle,
        })
    }
}

impl LiveDriver {
    pub fn open() -> Result<Self> {
        let api = open_library(CUDA).and_then(Api::find).map_err(|cause| {
            let cause = std::error::Error::source(&cause).unwrap_or(&cause);
            no_driver(format!("there is no usable NVIDIA driver here: {cause}"))
        })?;
        let (release, devices) = (api.start())
            .map_err(|refusal| no_driver(format!("the NVIDIA driver does not start: {refusal}")))?;
        if devices.is_empty() {
            return Err(no_driver("the NVIDIA driver finds no GPU".to_owned()));
        }
        let version = nvml_version();
        // The release comes first: a forward-compatibility package raises it above the branch's.
        let driver = release.driver().or_else(|| version.as_ref()?.parse().ok());
        Ok(Self { api, release, version, driver, devices })
    }

    /// Makes `device` the one that later loads are for. Its context lasts as long as the process.
    pub fn select(&self, device: &Device) -> Result<(), DriverError> {
        let mut context = null_mut();
        // SAFETY: the device's handle came from this driver, and the context from the first call.
        unsafe {
            self.api.check((self.api.retain_context)(&mut context, device.handle))?;
            self.api.check((self.api.set_context)(context))
        }
    }

    /// Loads PTX, a cubin or one container of a fat binary.
    pub fn load(&self, image: &[u8]) -> Result<LoadedModule<'_>, DriverError> {
        let image = aligned(image);
        // SAFETY: the reader has checked the sizes in the image's headers, and PTX ends in a NUL.
        unsafe { self.load_at(image.as_ptr().cast()) }
    }

    /// # Safety
    ///
    /// `image` must point at a whole image.
    unsafe fn load_at(&self, image: *const c_void) -> Result<LoadedModule<'_>, DriverError> {
        const ERROR_LOG: c_int = 5;
        const ERROR_LOG_SIZE: c_int = 6;
        let mut log = [0_u8; 4096];
        let mut options = [ERROR_LOG, ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len() - 1)];
        let mut handle = null_mut();
        // SAFETY: the caller vouches for the image; both arrays hold two, and the size is the log's.
        let status = unsafe {
            (self.api.load)(&mut handle, image, 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        self.api.check(status).map_err(|refusal| DriverError { log: text_in(&log), ..refusal })?;
        Ok(LoadedModule { api: &self.api, handle })
    }

    /// Links relocatable containers and loads the result, as the CUDA runtime has the driver do.
    pub fn link(&self, containers: &[Vec<u8>]) -> Result<LoadedModule<'_>, DriverError> {
        const FAT_BINARY: c_int = 2;
        let api = &self.api;
        let mut copies: Vec<_> = containers.iter().map(|container| aligned(container)).collect();
        let (mut state, mut cubin, mut size) = (null_mut(), null_mut(), 0);
        // SAFETY: each size is within its buffer, and the buffers outlive the state. The state owns
        // the linked cubin, and is destroyed only after that is loaded.
        unsafe {
            api.check((api.link_create)(0, null_mut(), null_mut(), &mut state))?;
            let module = (copies.iter_mut().zip(containers))
                .try_for_each(|(copy, container)| {
                    let (data, len) = (copy.as_mut_ptr().cast(), container.len());
                    let (options, values) = (null_mut(), null_mut());
                    api.check((api.link_add)(
                        state,
                        FAT_BINARY,
                        data,
                        len,
                        null(),
                        0,
                        options,
                        values,
                    ))
                })
                .and_then(|()| api.check((api.link_complete)(state, &mut cubin, &mut size)))
                .and_then(|()| self.load_at(cubin));
            (api.link_destroy)(state);
            module
        }
    }
}

/// A copy that is aligned as a fat binary must be, and ends in a NUL as PTX must.
fn aligned(image: &[u8]) -> Vec<u64> {
    let (words, rest) = image.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    words.iter().chain([&last]).map(|&word| u64::from_ne_bytes(word)).collect()
}

pub struct LoadedModule<'a> {
    api: &'a Api,
    handle: Handle,
}

impl LoadedModule<'_> {
    /// With lazy loading, this is also when the kernel's code is loaded.
    pub fn look_up(&self, kernel: &str) -> Result<(), DriverError> {
        let name = CString::new(kernel).unwrap_or_default();
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name is a C string.
        self.api.check(unsafe { (self.api.function)(&mut function, self.handle, name.as_ptr()) })
    }
}

impl Drop for LoadedModule<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and nothing uses it after this.
        unsafe { (self.api.unload)(self.handle) };
    }
}
