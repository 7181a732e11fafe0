//! As much of the CUDA driver as the example needs. Any wrapper would do.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

use crate::kernels::{DevicePtr, LaunchConfig};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Handle = *mut c_void;

unsafe extern "C" {
    fn dlopen(file: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

/// Calls a function of the driver. The caller vouches for the types and the values.
macro_rules! call {
    ($name:ident($($value:expr => $type:ty),*)) => {{
        const RTLD_NOW: c_int = 2;
        let library = dlopen(c"libcuda.so.1".as_ptr(), RTLD_NOW);
        let symbol = dlsym(library, concat!(stringify!($name), "\0").as_ptr().cast());
        let function: Option<unsafe extern "C" fn($($type),*) -> c_int> = std::mem::transmute(symbol);
        match function.ok_or("cannot load libcuda.so.1")?($($value),*) {
            0 => Result::Ok(()),
            error => Err(format!("{} failed with error {error}", stringify!($name)).into()),
        }
    }};
}

/// Returns the driver's version, and the first GPU's compute capability.
pub fn start() -> Result<[i32; 3]> {
    let (mut device, mut context, mut version, mut major, mut minor) = (0, null_mut(), 0, 0, 0);
    // SAFETY: the types are those of cuda.h, and each pointer is to a live value.
    unsafe {
        call!(cuInit(0 => u32))?;
        call!(cuDeviceGet(&mut device => &mut c_int, 0 => c_int))?;
        call!(cuDevicePrimaryCtxRetain(&mut context => &mut Handle, device => c_int))?;
        call!(cuCtxSetCurrent(context => Handle))?;
        call!(cuDriverGetVersion(&mut version => &mut c_int))?;
        call!(cuDeviceGetAttribute(&mut major => &mut c_int, 75 => c_int, device => c_int))?;
        call!(cuDeviceGetAttribute(&mut minor => &mut c_int, 76 => c_int, device => c_int))?;
    }
    Ok([version, major, minor])
}

pub fn launch(function: &Handle, config: &LaunchConfig, arguments: &mut [Handle]) -> Result<()> {
    let LaunchConfig { grid, block, stream, shared_bytes, .. } = *config;
    // SAFETY: the driver reads one argument for each parameter, and the bindings give their types.
    unsafe {
        call!(cuLaunchKernel(
            *function => Handle, grid[0] => u32, grid[1] => u32, grid[2] => u32,
            block[0] => u32, block[1] => u32, block[2] => u32, shared_bytes => u32,
            stream => Handle, arguments.as_mut_ptr() => *mut Handle, null_mut() => *mut Handle
        ))
    }
}

pub struct Module(Handle);

impl Module {
    pub fn load(image: &[u8]) -> Result<Self> {
        let mut module = null_mut();
        // SAFETY: as in `start`. The bindings give a whole fat binary, or PTX that ends in a NUL.
        unsafe { call!(cuModuleLoadData(&mut module => &mut Handle, image.as_ptr() => *const u8))? };
        Ok(Self(module))
    }

    pub fn function(&self, name: &CStr) -> Result<Handle> {
        let mut function = null_mut();
        // SAFETY: as in `start`.
        unsafe {
            call!(cuModuleGetFunction(
                &mut function => &mut Handle, self.0 => Handle, name.as_ptr() => *const c_char
            ))?;
        }
        Ok(function)
    }

    pub fn global(&self, name: &CStr) -> Result<u64> {
        let mut address = 0;
        // SAFETY: as in `start`. The size is optional.
        unsafe {
            call!(cuModuleGetGlobal_v2(
                &mut address => &mut u64, null_mut() => *mut usize, self.0 => Handle, name.as_ptr() => *const c_char
            ))?;
        }
        Ok(address)
    }
}

pub fn allocate<T>(count: usize) -> Result<DevicePtr<T>> {
    let mut address = 0;
    // SAFETY: as in `start`.
    unsafe { call!(cuMemAlloc_v2(&mut address => &mut u64, count * size_of::<T>() => usize))? };
    Ok(DevicePtr::new(address))
}

pub fn write<T>(target: DevicePtr<T>, value: &T) -> Result<()> {
    // SAFETY: the driver reads one `T`.
    unsafe {
        call!(cuMemcpyHtoD_v2(target.address() => u64, value => *const T, size_of::<T>() => usize))
    }
}

pub fn read(source: DevicePtr<f32>, values: &mut [f32]) -> Result<()> {
    let size = size_of_val(values);
    // SAFETY: the driver fills the slice, and any bits are an `f32`.
    unsafe {
        call!(cuMemcpyDtoH_v2(values.as_mut_ptr() => *mut f32, source.address() => u64, size => usize))
    }
}
