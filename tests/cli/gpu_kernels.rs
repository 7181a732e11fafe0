//! The committed PTX of native/, run on a real GPU and compared with the CPU's results.
//!
//! `GPU_TEST_FILES=bin/NAME.fatbin` runs the same kernels from other files.

#![expect(unsafe_code, reason = "the driver is a C library")]

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

type Handle = *mut c_void;

/// Calls a function of the driver's, which must succeed.
macro_rules! cuda {
    ($gpu:expr, $name:literal $(, $argument:expr => $type:ty)*) => {
        // SAFETY: each use gives the types in cuda.h, and pointers to as much as the call touches.
        let status = unsafe {
            $gpu.0.get::<unsafe extern "C" fn($($type),*) -> c_int>($name).unwrap()($($argument),*)
        };
        assert_eq!(status, 0, "{} failed", $name);
    };
}

struct Gpu(&'static libloading::Library);

impl Gpu {
    fn open() -> Self {
        // SAFETY: this runs the start-up code of NVIDIA's library, which is never unloaded.
        let library =
            unsafe { libloading::Library::new("libcuda.so.1") }.expect("an NVIDIA driver");
        let (gpu, mut context) = (Self(Box::leak(Box::new(library))), null_mut());
        cuda!(gpu, "cuInit", 0 => u32);
        cuda!(gpu, "cuDevicePrimaryCtxRetain", &mut context => *mut Handle, 0 => c_int);
        cuda!(gpu, "cuCtxSetCurrent", context => Handle);
        gpu
    }

    fn upload<T: Copy>(&self, values: &[T]) -> u64 {
        let (mut address, size) = (0, size_of_val(values));
        cuda!(self, "cuMemAlloc_v2", &mut address => *mut u64, size => usize);
        cuda!(self, "cuMemcpyHtoD_v2", address => u64, values.as_ptr() => *const T, size => usize);
        address
    }

    fn download<T: Copy + Default>(&self, address: u64, count: usize) -> Vec<T> {
        let (mut values, size) = (vec![T::default(); count], count * size_of::<T>());
        cuda!(self, "cuMemcpyDtoH_v2", values.as_mut_ptr() => *mut T, address => u64, size => usize);
        values
    }

    /// Each argument is a word whose low bytes are the value, as GPUs are little-endian.
    fn launch(&self, file: &str, grid: [usize; 2], block: [u32; 2], arguments: &[u64]) {
        #[expect(clippy::disallowed_methods, reason = "it is the test's own setting")]
        let files = std::env::var("GPU_TEST_FILES").unwrap_or("native/ptx/NAME.ptx".to_owned());
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(files.replace("NAME", file));
        let module_bytes = [std::fs::read(path).unwrap(), vec![0]].concat();
        let entry = CString::new(file.trim_end_matches("_f16")).unwrap();
        let (mut module, mut function) = (null_mut(), null_mut());
        cuda!(self, "cuModuleLoadData", &mut module => *mut Handle, module_bytes.as_ptr() => *const u8);
        cuda!(self, "cuModuleGetFunction",
            &mut function => *mut Handle, module => Handle, entry.as_ptr() => *const c_char);
        let pointers: Vec<&u64> = arguments.iter().collect();
        cuda!(self, "cuLaunchKernel", function => Handle,
            grid[0] as u32 => u32, grid[1] as u32 => u32, 1 => u32,
            block[0] => u32, block[1] => u32, 1 => u32,
            0 => u32, null_mut() => Handle, pointers.as_ptr() => *const &u64, null_mut() => Handle);
        cuda!(self, "cuCtxSynchronize");
    }

    #[track_caller]
    fn holds(&self, address: u64, expected: impl IntoIterator<Item = f32>) {
        let expected: Vec<f32> = expected.into_iter().collect();
        let found: Vec<f32> = self.download(address, expected.len());
        for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
            let is_close = (found - expected).abs() <= 1e-4 * expected.abs();
            assert!(is_close, "at {index}, the GPU has {found} and the CPU {expected}");
        }
    }
}

const ROWS: usize = 37;
const COLUMNS: usize = 301;
const COUNT: usize = ROWS * COLUMNS;

/// Eighths from -4 to 4: exact in half and bf16, and so are their sums in float.
fn samples(count: usize, seed: u32) -> Vec<f32> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = std::iter::successors(Some(seed), next).skip(1).take(count);
    states.map(|state| (state >> 26) as f32 / 8.0 - 4.0).collect()
}

fn half(value: f32) -> u16 {
    let (sign, magnitude) = ((value.to_bits() >> 16) & 0x8000, value.abs().to_bits() >> 13);
    (sign | magnitude.saturating_sub((127 - 15) << 10)) as u16
}

fn bf16(values: &[f32]) -> Vec<u16> {
    values.iter().map(|value| (value.to_bits() >> 16) as u16).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn saxpy_scales_and_adds() {
    let (gpu, x, y) = (Gpu::open(), samples(COUNT, 1), samples(COUNT, 2));
    let out = gpu.upload(&y);
    let arguments = [2.5_f32.to_bits().into(), gpu.upload(&x), out, COUNT as u64];
    gpu.launch("saxpy", [5, 1], [128, 1], &arguments);
    gpu.holds(out, x.iter().zip(y).map(|(x, y)| 2.5 * x + y));
}

#[test]
#[ignore = "needs a GPU"]
fn both_builds_of_sum_add_up() {
    let (gpu, x) = (Gpu::open(), samples(COUNT, 3));
    let halves: Vec<u16> = x.iter().copied().map(half).collect();
    for (file, values) in [("sum", gpu.upload(&x)), ("sum_f16", gpu.upload(&halves))] {
        let total = gpu.upload(&[0.0_f32]);
        gpu.launch(file, [7, 1], [256, 1], &[values, total, COUNT as u64]);
        gpu.holds(total, [x.iter().sum()]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn histogram_counts_each_byte() {
    let gpu = Gpu::open();
    let bytes: Vec<u8> = (0..COUNT).map(|index| (index * index / 7) as u8).collect();
    let bins = gpu.upload(&[0_u32; 256]);
    gpu.launch("histogram", [4, 1], [96, 1], &[gpu.upload(&bytes), bins, COUNT as u64]);
    let count = |value| bytes.iter().filter(|&&byte| byte == value).count() as u32;
    assert_eq!(gpu.download::<u32>(bins, 256), (0..=255).map(count).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs a GPU"]
fn softmax_normalises_each_row() {
    let (gpu, x) = (Gpu::open(), samples(COUNT, 4));
    let out = gpu.upload(&[0.0_f32; COUNT]);
    gpu.launch("softmax", [ROWS, 1], [128, 1], &[gpu.upload(&x), out, COLUMNS as u64]);
    let expected = x.chunks(COLUMNS).flat_map(|row| {
        let total: f32 = row.iter().map(|x| x.exp()).sum();
        row.iter().map(move |x| x.exp() / total)
    });
    gpu.holds(out, expected);
}

#[test]
#[ignore = "needs a GPU"]
fn rmsnorm_scales_each_row() {
    const EPSILON: f32 = 0.25;
    let (gpu, x, weight) = (Gpu::open(), samples(COUNT, 5), samples(COLUMNS, 6));
    let out = gpu.upload(&[0.0_f32; COUNT]);
    let arguments =
        [gpu.upload(&x), gpu.upload(&weight), out, COLUMNS as u64, EPSILON.to_bits().into()];
    gpu.launch("rmsnorm", [ROWS, 1], [128, 1], &arguments);
    let expected = x.chunks(COLUMNS).flat_map(|row| {
        let root = (row.iter().map(|x| x * x).sum::<f32>() / COLUMNS as f32 + EPSILON).sqrt();
        row.iter().zip(&weight).map(move |(x, weight)| x / root * weight)
    });
    gpu.holds(out, expected);
}

#[test]
#[ignore = "needs a GPU"]
fn transpose_handles_partial_tiles() {
    let (gpu, x) = (Gpu::open(), samples(COUNT, 7));
    let out = gpu.upload(&[0.0_f32; COUNT]);
    let grid = [COLUMNS.div_ceil(32), ROWS.div_ceil(32)];
    gpu.launch("transpose", grid, [32, 8], &[gpu.upload(&x), out, ROWS as u64, COLUMNS as u64]);
    gpu.holds(out, (0..COUNT).map(|index| x[index % ROWS * COLUMNS + index / ROWS]));
}

#[test]
#[ignore = "needs a GPU of compute capability 8.6 or later"]
fn gemm_multiplies_on_tensor_cores() {
    const M: usize = 48;
    const N: usize = 40;
    const K: usize = 64;
    let (gpu, a, b) = (Gpu::open(), samples(M * K, 8), samples(N * K, 9));
    let out = gpu.upload(&[0.0_f32; M * N]);
    let arguments = [gpu.upload(&bf16(&a)), gpu.upload(&bf16(&b)), out, N as u64, K as u64];
    gpu.launch("gemm_mma", [N / 8, M / 16], [32, 1], &arguments);
    let dot = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(a, b)| a * b).sum();
    gpu.holds(out, a.chunks(K).flat_map(|row| b.chunks(K).map(move |column| dot(row, column))));
}
