//! The driver's GPUs by name, and loading device code on them.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::{Api, CuResult, DriverError, does_not_start, gpus, open, open_library};
use crate::cuda::{Driver, Gpu, Release};
use crate::diagnostic::Result;

const NVML: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

type Handle = *mut c_void;

api! {
    Calls:
    device_name = "cuDeviceGetName"(*mut c_char, c_int, c_int);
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
    calls: Calls,
    /// The newest CUDA that the driver supports.
    pub release: Release,
    /// Such as `580.65.06`, if NVML is there to say.
    pub version: Option<String>,
    pub driver: Option<Driver>,
    /// One device of each compute capability.
    pub devices: Vec<Device>,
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

impl LiveDriver {
    pub fn open() -> Result<Self> {
        let ((release, handles), api, calls) = (gpus()?, open(Api::find)?, open(Calls::find)?);
        let mut devices = Vec::new();
        for (gpu, handle) in handles {
            let mut name = [0_u8; 256];
            // SAFETY: it writes a name within the length that it is given.
            let status = unsafe {
                (calls.device_name)(name.as_mut_ptr().cast(), name.len() as c_int, handle)
            };
            api.check(status).map_err(does_not_start)?;
            devices.push(Device { name: text_in(&name), gpu, handle });
        }
        let version = nvml_version();
        // The release comes first: a forward-compatibility package raises it above the branch's.
        let driver = release.driver().or_else(|| version.as_ref()?.parse().ok());
        Ok(Self { api, calls, release, version, driver, devices })
    }

    /// Makes `device` the one that later loads are for. Its context lasts as long as the process.
    pub fn select(&self, device: &Device) -> Result<(), DriverError> {
        let mut context = null_mut();
        // SAFETY: the device's handle came from this driver, and the context from the first call.
        unsafe {
            self.api.check((self.calls.retain_context)(&mut context, device.handle))?;
            self.api.check((self.calls.set_context)(context))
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
            (self.calls.load)(&mut handle, image, 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        self.api.check(status).map_err(|refusal| DriverError { log: text_in(&log), ..refusal })?;
        Ok(LoadedModule { driver: self, handle })
    }

    /// Links relocatable containers and loads the result, as the CUDA runtime has the driver do.
    pub fn link(&self, containers: &[Vec<u8>]) -> Result<LoadedModule<'_>, DriverError> {
        const FAT_BINARY: c_int = 2;
        let Self { api, calls, .. } = self;
        let mut copies: Vec<_> = containers.iter().map(|container| aligned(container)).collect();
        let (mut state, mut cubin, mut size) = (null_mut(), null_mut(), 0);
        // SAFETY: each size is within its buffer, and the buffers outlive the state. The state owns
        // the linked cubin, and is destroyed only after that is loaded.
        unsafe {
            api.check((calls.link_create)(0, null_mut(), null_mut(), &mut state))?;
            let add = |(copy, container): (&mut Vec<u64>, &Vec<u8>)| {
                let (data, len) = (copy.as_mut_ptr().cast(), container.len());
                let (name, options, values) = (null(), null_mut(), null_mut());
                api.check((calls.link_add)(state, FAT_BINARY, data, len, name, 0, options, values))
            };
            let added = copies.iter_mut().zip(containers).try_for_each(add);
            let module = added
                .and_then(|()| api.check((calls.link_complete)(state, &mut cubin, &mut size)))
                .and_then(|()| self.load_at(cubin));
            (calls.link_destroy)(state);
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
    driver: &'a LiveDriver,
    handle: Handle,
}

impl LoadedModule<'_> {
    /// With lazy loading, this is also when the kernel's code is loaded.
    pub fn look_up(&self, kernel: &str) -> Result<(), DriverError> {
        let name = CString::new(kernel).unwrap_or_default();
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name is a C string.
        self.driver.api.check(unsafe {
            (self.driver.calls.function)(&mut function, self.handle, name.as_ptr())
        })
    }
}

impl Drop for LoadedModule<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and nothing uses it after this.
        unsafe { (self.driver.calls.unload)(self.handle) };
    }
}
