//! The errors of CUDA's driver and runtime that loading and launching give, each with the command that settles its cause.

use super::Explanation;
use crate::util::text;

const AUDIT: &str = "`ptxbuild audit FILE --gpu -` takes the user's `nvidia-smi` table on standard input, \
                     and says what is missing.";
const LOAD: &str = "`ptxbuild audit FILE --load` names the fault, and prints the driver's own log.";
const ARGUMENTS: &str = "`ptxbuild check` finds a stale file, and `ptxbuild log FILE` the commit that changed its \
                         parameters. [[bindings]] make a wrong launch a compile error.";
const INSTALL: &str = "No rebuild helps. Reinstall the driver and restart; `ptxbuild doctor` shows the one that is found.";

struct DriverError {
    number: u16,
    /// The driver's name first, if it has one, then the runtime's.
    names: &'static str,
    /// The telling part of what `cudaGetErrorString` says.
    message: &'static str,
    cause: &'static str,
    fix: &'static str,
}

const ERRORS: &[DriverError] = &[
    DriverError {
        number: 1,
        names: "CUDA_ERROR_INVALID_VALUE cudaErrorInvalidValue",
        message: "invalid argument",
        cause: "At a launch: the block is larger than the entry's launch bound, a dimension is zero, \
                or it asks for more shared memory than the function may have.",
        fix: "`ptxbuild diff --base REV` shows a changed bound. A launch through [[bindings]] names the limit that it breaks.",
    },
    DriverError {
        number: 9,
        names: "cudaErrorInvalidConfiguration",
        message: "invalid configuration argument",
        cause: "The grid or the block is empty, or larger than any that the GPU takes.",
        fix: "Correct the launch. One through [[bindings]] names the limit that it breaks; `ptxbuild rebuild` writes them.",
    },
    DriverError {
        number: 35,
        names: "cudaErrorInsufficientDriver",
        message: "driver version is insufficient",
        cause: "The program's CUDA runtime is of a later major release than the driver supports, or there is no driver.",
        fix: AUDIT,
    },
    DriverError {
        number: 98,
        names: "cudaErrorInvalidDeviceFunction",
        message: "invalid device function",
        cause: "The program has no code of this kernel for the GPU, or its relocatable code was never device-linked.",
        fix: AUDIT,
    },
    DriverError {
        number: 200,
        names: "CUDA_ERROR_INVALID_IMAGE cudaErrorInvalidKernelImage",
        message: "kernel image is invalid",
        cause: "The bytes are no module: a Git LFS pointer, PTX with a byte order mark or in UTF-16, \
                a binary that was treated as text, or machine code that is too new for the driver.",
        fix: LOAD,
    },
    DriverError {
        number: 209,
        names: "CUDA_ERROR_NO_BINARY_FOR_GPU cudaErrorNoKernelImageForDevice",
        message: "no kernel image is available",
        cause: "The file has neither machine code nor PTX that runs on this GPU.",
        fix: AUDIT,
    },
    DriverError {
        number: 218,
        names: "CUDA_ERROR_INVALID_PTX cudaErrorInvalidPtx",
        message: "PTX JIT compilation failed",
        cause: "The driver cannot compile the PTX. Its target is newer than the GPU, it is damaged or lacks \
                its closing zero, or it calls a function of another module.",
        fix: LOAD,
    },
    DriverError {
        number: 221,
        names: "CUDA_ERROR_JIT_COMPILER_NOT_FOUND cudaErrorJitCompilerNotFound",
        message: "JIT compiler library not found",
        cause: "The driver must compile PTX, and its compiler's library is missing, as in some containers.",
        fix: "Install all of the driver, or ship machine code. `ptxbuild audit FILE --gpu GPU --require-native` proves that.",
    },
    DriverError {
        number: 222,
        names: "CUDA_ERROR_UNSUPPORTED_PTX_VERSION cudaErrorUnsupportedPtxVersion",
        message: "unsupported toolchain",
        cause: "The PTX's `.version` is newer than the driver: a newer CUDA built it than the driver supports.",
        fix: "`ptxbuild audit FILE --gpu GPU --driver VERSION` names the driver that it needs, and \
              `ptxbuild log FILE` the commit that raised it. `min-driver` in `[policy]` keeps it from happening again.",
    },
    DriverError {
        number: 223,
        names: "CUDA_ERROR_JIT_COMPILATION_DISABLED cudaErrorJitCompilationDisabled",
        message: "JIT compilation was disabled",
        cause: "The file has only PTX for this GPU, and `CUDA_DISABLE_PTX_JIT` is set.",
        fix: "Unset it, or ship machine code. `ptxbuild audit FILE --gpu GPU --require-native` proves that.",
    },
    DriverError {
        number: 300,
        names: "CUDA_ERROR_INVALID_SOURCE cudaErrorInvalidSource",
        message: "",
        cause: "The module is damaged, or is machine code that this driver or GPU does not take.",
        fix: LOAD,
    },
    DriverError {
        number: 301,
        names: "CUDA_ERROR_FILE_NOT_FOUND cudaErrorFileNotFound",
        message: "file not found",
        cause: "The module's file is not where the program looks. A relative path starts at the working folder.",
        fix: "`ptxbuild check` says whether it was built. [[bindings]] with `embed = true` need no file.",
    },
    DriverError {
        number: 302,
        names: "CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND cudaErrorSharedObjectSymbolNotFound",
        message: "shared object symbol not found",
        cause: "Relocatable code uses a function or variable that no link supplied.",
        fix: "`ptxbuild audit FILE` says so. Give its kernels a [[binary]] with `link = true`.",
    },
    DriverError {
        number: 400,
        names: "CUDA_ERROR_INVALID_HANDLE cudaErrorInvalidResourceHandle",
        message: "invalid resource handle",
        cause: "The function or stream is null, was destroyed, or belongs to another context. \
                Often an earlier load or lookup failed, and its result was not checked.",
        fix: "`ptxbuild audit FILE --load` shows whether the module loads, and looks up each kernel.",
    },
    DriverError {
        number: 500,
        names: "CUDA_ERROR_NOT_FOUND cudaErrorSymbolNotFound",
        message: "named symbol not found",
        cause: "The module has no entry or variable of that name. It is stale, the name is misspelt, \
                or the kernel lacks `extern \"C\"` and so has a C++ name.",
        fix: "With a [[host]] table, `ptxbuild check` names each such lookup at its line.",
    },
    DriverError {
        number: 700,
        names: "CUDA_ERROR_ILLEGAL_ADDRESS cudaErrorIllegalAddress",
        message: "illegal memory access",
        cause: "A kernel used a bad pointer. Unless that is its own bug, the host passes other parameters than it takes.",
        fix: ARGUMENTS,
    },
    DriverError {
        number: 701,
        names: "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES cudaErrorLaunchOutOfResources",
        message: "too many resources requested",
        cause: "The block needs more registers than the GPU has, often after a new toolkit. Or the arguments are too many.",
        fix: "With `resources`, `ptxbuild rebuild` records each entry's registers, and warns of a block that no longer fits.",
    },
    DriverError {
        number: 716,
        names: "CUDA_ERROR_MISALIGNED_ADDRESS cudaErrorMisalignedAddress",
        message: "misaligned address",
        cause: "A kernel used a pointer that is not aligned for its type. The host may pass data of another type.",
        fix: ARGUMENTS,
    },
    DriverError {
        number: 719,
        names: "CUDA_ERROR_LAUNCH_FAILED cudaErrorLaunchFailure",
        message: "unspecified launch failure",
        cause: "A kernel trapped or left its memory. It may have got other parameters or less shared memory than it takes.",
        fix: ARGUMENTS,
    },
    DriverError {
        number: 803,
        names: "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH cudaErrorSystemDriverMismatch",
        message: "unsupported display driver",
        cause: "The driver's library and its kernel module are of different versions, as after an update with no restart.",
        fix: INSTALL,
    },
    DriverError {
        number: 804,
        names: "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE cudaErrorCompatNotSupportedOnDevice",
        message: "forward compatibility was attempted",
        cause: "A newer driver library, often a container's `cuda-compat`, runs on a GPU that does not allow that.",
        fix: INSTALL,
    },
];

/// The error that `typed` names, or that a pasted message holds: by its name, its text, or else its number.
pub fn find(typed: &str) -> Option<Explanation> {
    let lower = typed.to_lowercase();
    let words =
        || lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    // Bindings for other languages drop the prefix and the underscores: `InvalidPtx`.
    let bare = |name: &str| {
        let name = name.to_lowercase().replace('_', "");
        name.trim_start_matches("cuda").trim_start_matches("error").to_owned()
    };
    let is_named = |it: &&DriverError| {
        it.names.split(' ').any(|name| words().any(|word| bare(word) == bare(name)))
    };
    let is_quoted =
        |it: &&DriverError| !it.message.is_empty() && lower.contains(&it.message.to_lowercase());
    // Any other number may be a line's or a device's.
    let is_label = |word: &str| {
        ["error", "code", "result", "status", "returned"].iter().any(|it| word.ends_with(it))
    };
    let labelled = words().zip(words().skip(1)).filter(|(label, _)| is_label(label));
    let mut numbers = [lower.trim()].into_iter().chain(labelled.map(|(_, number)| number));
    let number = numbers.find_map(|word| word.parse::<u16>().ok());
    let error = (ERRORS.iter().find(is_named))
        .or_else(|| ERRORS.iter().find(is_quoted))
        .or_else(|| ERRORS.iter().find(|error| Some(error.number) == number))?;
    let code = error.names.split(' ').next()?;
    Some(Explanation { code, number: Some(error.number), cause: error.cause, fix: error.fix })
}

pub fn numbers() -> String {
    text::join(ERRORS.iter().map(|error| error.number), ", ")
}
