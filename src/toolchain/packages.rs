//! The headers of a toolkit whose nvcc.profile names only nvcc's own package, as in nixpkgs.

use std::path::{Path, PathBuf};

use super::layout;
use crate::cuda::Library;
use crate::system::{Environment, is_plain_path};

const RUNTIME: &str = "cuda_runtime.h";
/// A header of each package that is no [`Library`].
const OF_PACKAGES: [&str; 4] = [RUNTIME, "crt/host_config.h", "nv/target", "cub/cub.cuh"];

/// The folders of the other packages. Most toolkits need none.
pub fn header_folders(environment: &Environment, nvcc: &Path) -> Vec<PathBuf> {
    let mut folders = match layout::header(nvcc, RUNTIME) {
        // A folder that merges the packages by links.
        Some(header) if nvcc.is_symlink() => Vec::from_iter(header.parent().map(Path::to_owned)),
        Some(_) => Vec::new(),
        None => given_to_the_host_compiler(environment),
    };
    // From CUDA 13, CCCL has a folder of its own.
    let of_cccl = Vec::from_iter(folders.iter().map(|folder| folder.join("cccl")));
    folders.extend(of_cccl);
    let headers = || OF_PACKAGES.into_iter().chain(Library::ALL.map(Library::main_header));
    folders.retain(|folder| {
        folder.to_str().is_some_and(is_plain_path) && headers().any(|it| folder.join(it).is_file())
    });
    folders
}

/// Nix's wrapper adds these flags to the compiler's. Only folders are taken, since the rest could change the PTX.
fn given_to_the_host_compiler(environment: &Environment) -> Vec<PathBuf> {
    let flags = environment.get("NIX_CFLAGS_COMPILE").unwrap_or_default().to_string_lossy();
    let words = flags.split_whitespace().map(|word| word.trim_start_matches("-isystem"));
    let paths = words.map(|word| PathBuf::from(word.trim_start_matches("-I")));
    paths.filter(|path| path.is_absolute()).collect()
}
