//! The C headers that kernels commonly include. nvcc takes them from the host compiler, and NVRTC has none.

use std::fs;
use std::path::PathBuf;

use crate::diagnostic::{IoContext, Result};
use crate::system::Machine;

/// Each under all its names.
const HEADERS: [(&str, &str); 11] = [
    ("assert.h cassert", include_str!("include/assert.h")),
    ("cub/cub.cuh", include_str!("include/cub.cuh")),
    ("cuda_runtime.h math_functions.h", include_str!("include/cuda_runtime.h")),
    ("float.h cfloat", include_str!("include/float.h")),
    ("limits.h climits", include_str!("include/limits.h")),
    ("math.h cmath", include_str!("include/math.h")),
    ("stddef.h cstddef", include_str!("include/stddef.h")),
    ("stdint.h cstdint", include_str!("include/stdint.h")),
    ("stdio.h cstdio", include_str!("include/stdio.h")),
    ("stdlib.h cstdlib", include_str!("include/stdlib.h")),
    ("string.h cstring", include_str!("include/string.h")),
];

/// A folder with them, which goes with the rest of the run's scratch folder.
pub fn folder(machine: &Machine) -> Result<PathBuf> {
    let folder = machine.scratch_folder()?.keep();
    fs::create_dir(folder.join("cub")).cannot("write to", &folder)?;
    for (names, text) in HEADERS {
        let (first, others) = names.split_once(' ').unwrap_or((names, ""));
        fs::write(folder.join(first), text).cannot("write to", &folder)?;
        for name in others.split_whitespace() {
            fs::write(folder.join(name), format!("#include \"{first}\"\n"))
                .cannot("write to", &folder)?;
        }
    }
    Ok(folder)
}
