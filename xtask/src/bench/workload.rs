//! The projects that the benchmark builds.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const KERNELS: &str = "sources = [\"gpu/*.cu\"]\noutput = \"ptx\"\narch = \"sm_75\"\ninclude = [\"include\"]\n\n\
                       [policy]\nmax-ptx-version = \"9.9\"\n";
const HEADER: &str = "#pragma once
#include <cuda_fp16.h>

template <int Seed, int Steps>
__device__ void mix(const half* in, float* out, int n) {
    float sum = 0.0f;
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
        const int at = (threadIdx.x * (Seed + 3) + step * step) % n;
        sum = fmaf(sum, 0.5f + Seed, __half2float(in[at])) + __shfl_xor_sync(~0u, sum, 1 << step % 5);
    }
    out[threadIdx.x] = sum;
}
";

/// Sized like a real project's: most kernels are small, and a few take several times as long.
pub fn uneven(root: &Path, cuda: &str) -> Result<()> {
    let entries = |index| match index {
        17 => 48,
        5 | 11 | 20 => 12,
        _ => 1 + index % 3,
    };
    generate(root, cuda, 24, entries)
}

pub fn even(root: &Path, cuda: &str, kernels: usize) -> Result<()> {
    generate(root, cuda, kernels, |_| 1)
}

fn generate(
    root: &Path,
    cuda: &str,
    kernels: usize,
    entries: impl Fn(usize) -> usize,
) -> Result<()> {
    let sources = (0..kernels).map(|index| {
        let entry = |entry| {
            let signature = format!("k{index}_{entry}(const half* in, float* out, int n)");
            let body = format!("mix<{}, 48>(in, out, n);", index + entry);
            format!("extern \"C\" __global__ void {signature} {{ {body} }}\n")
        };
        let entries: String = (0..entries(index)).map(entry).collect();
        (format!("gpu/k{index:03}.cu"), format!("#include \"mix.cuh\"\n{entries}"))
    });
    pin(root, cuda)?;
    let fixed = [("kernels.toml", KERNELS), ("include/mix.cuh", HEADER)];
    for folder in ["gpu", "include"] {
        fs::create_dir_all(root.join(folder))?;
    }
    for (path, text) in sources.chain(fixed.map(|(path, text)| (path.to_owned(), text.to_owned())))
    {
        fs::write(root.join(path), text)?;
    }
    Ok(())
}

/// Makes the folder, with a toolchains.toml.
pub fn pin(root: &Path, cuda: &str) -> Result<()> {
    fs::create_dir_all(root)?;
    let toolchains = format!("auto-install = true\n\n[toolchain.bench]\ncuda = \"{cuda}\"\n");
    Ok(fs::write(root.join("toolchains.toml"), toolchains)?)
}

/// Sets a top-level key of kernels.toml.
pub fn configure(root: &Path, key: &str, value: toml::Value) -> Result<()> {
    let path = root.join("kernels.toml");
    let mut table: toml::Table = fs::read_to_string(&path)?.parse()?;
    table.insert(key.to_owned(), value);
    Ok(fs::write(path, table.to_string())?)
}

/// Copies a project, without its hidden and build folders.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let (source, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if source.is_file() {
            fs::copy(&source, to.join(name))?;
        } else if source.is_dir() && name != "target" && !name.as_encoded_bytes().starts_with(b".")
        {
            copy(&source, &to.join(name))?;
        }
    }
    Ok(())
}
