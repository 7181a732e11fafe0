//! Where nvcc lies inside the folders that people call their toolkit.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::{Unusable, debian};
use crate::util::files;

pub const NVCC: &str = if cfg!(windows) { "nvcc.exe" } else { "nvcc" };

const MOST_LINKS: usize = 40;

/// Folders that may hold nvcc, below a toolkit, a conda or Python environment, or the HPC SDK.
const BIN_FOLDERS: [&str; 11] = [
    "bin",
    ".",
    "Library/bin",
    "lib/python*/site-packages/nvidia/cu*/bin",
    "Lib/site-packages/nvidia/cu*/bin",
    "nvidia/cu*/bin",
    "cu[0-9]*/bin",
    "compilers/bin",
    "cuda/*.*/bin",
    "*/*.*/cuda/*.*/bin",
    "*.*/cuda/*.*/bin",
];

/// The cu12 wheel, which people take for a toolkit because of its name.
const WHEEL_FOLDERS: [&str; 4] = [
    "lib/python*/site-packages/nvidia/cuda_nvcc",
    "Lib/site-packages/nvidia/cuda_nvcc",
    "nvidia/cuda_nvcc",
    "cuda_nvcc",
];

/// Whether two names are one on this system.
fn is_same_name(a: &OsStr, b: &OsStr) -> bool {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    a == b || (cfg!(windows) && folded(a) == folded(b))
}

/// What follows `folder` in `path`. On Windows, letter case does not count.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let mut rest = path.components();
    let mut starts = |part: Component| {
        rest.next()
            .is_some_and(|own| own == part || is_same_name(own.as_os_str(), part.as_os_str()))
    };
    folder.components().all(&mut starts).then_some(rest.as_path())
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    below(a, b).is_some_and(|rest| rest.as_os_str().is_empty())
}

/// `path` with its links resolved, as far as that can be written without `\\?\`, which nvcc cannot
/// take. So a toolkit on a mapped drive keeps its letter.
pub fn resolve(path: &Path) -> PathBuf {
    let real = dunce::canonicalize(path).ok().filter(|real| !is_verbatim(real));
    real.unwrap_or_else(|| dunce::simplified(path).components().collect())
}

/// The path by which to run `nvcc`, and by which two ways to one toolkit are known as one.
///
/// nvcc looks for its parts beside the path that it was started by. So a lone link to it cannot
/// compile, and is followed. A link in a folder that merges several packages, as Nix makes them,
/// is kept: only there are all the parts together.
pub fn resolve_nvcc(nvcc: &Path) -> PathBuf {
    let mut step = nvcc.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = step.read_link() else { break };
        let Some((bin, name)) = step.parent().zip(step.file_name()) else { break };
        let bin = resolve(bin);
        if has_its_parts_beside(&bin.join(name)) {
            return bin.join(name);
        }
        step = bin.join(target);
    }
    let real = resolve(nvcc);
    debian::nvcc_behind(&real).map_or(real, |behind| resolve(&behind))
}

/// Each link to a folder on the way to `path`, and the folder of each link to a file.
pub fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let (mut links, mut paths) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = paths.pop().filter(|_| links.len() < MOST_LINKS) {
        for step in path.ancestors() {
            if let (Ok(target), Some(folder)) = (step.read_link(), step.parent()) {
                links.push(if step.is_dir() { step } else { folder }.to_owned());
                paths.push(folder.join(target));
            }
        }
    }
    links
}

fn has_its_parts_beside(nvcc: &Path) -> bool {
    nvcc.with_file_name("nvcc.profile").is_file()
        && root_of(nvcc).join("nvvm").is_dir()
        && header(nvcc, "cuda_runtime.h").is_some()
}

/// Whether `path` starts with `\\?\`, as one on a share or beyond 260 characters does once resolved.
pub fn is_verbatim(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix)) if prefix.kind().is_verbatim())
}

/// The Windows nvcc in `bin`, as WSL sees it on `PATH`.
pub fn foreign_compiler(bin: &Path) -> Option<PathBuf> {
    (!cfg!(windows)).then(|| bin.join("nvcc.exe")).filter(|nvcc| nvcc.is_file())
}

/// The existing paths that `pattern` matches below `base`. Each part may have wildcards.
pub fn expand(base: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![base.to_owned()];
    let parts = pattern.split(['/', std::path::MAIN_SEPARATOR]);
    for part in parts.filter(|part| !matches!(*part, "" | ".")) {
        let glob = || globset::GlobBuilder::new(part).case_insensitive(cfg!(windows)).build().ok();
        let matcher =
            part.contains(['*', '?', '[']).then(glob).flatten().map(|it| it.compile_matcher());
        let below = |folder: PathBuf| match (&matcher, folder.join(part)) {
            (_, literal) if literal.exists() => vec![literal],
            (Some(matcher), _) => {
                let entries = files::list(&folder).into_iter();
                entries.filter(|it| matcher.is_match(it.file_name())).map(|it| it.path()).collect()
            }
            (None, _) => Vec::new(),
        };
        paths = paths.into_iter().flat_map(below).collect();
    }
    paths
}

/// Every nvcc at or below `place`, and every folder that only looks as if it had one.
pub fn compilers_in(place: &Path) -> Vec<PathBuf> {
    if place.is_file() {
        return with_siblings(place.to_owned());
    }
    // The last two layouts look two levels deep, which only the HPC SDK's folders deserve.
    let is_sdk = place.iter().any(|name| name == "hpc_sdk");
    let layouts = &BIN_FOLDERS[..if is_sdk { BIN_FOLDERS.len() } else { BIN_FOLDERS.len() - 2 }];
    let present = layouts.iter().flat_map(|bin| expand(place, bin)).map(|bin| bin.join(NVCC));
    let present =
        present.filter(|nvcc| nvcc.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()));
    let wheels = WHEEL_FOLDERS.iter().flat_map(|wheel| expand(place, wheel));
    let wheels = wheels.map(|wheel| wheel.join("bin").join(NVCC));
    present.flat_map(with_siblings).chain(wheels).chain(debian::nvcc_of_skeleton(place)).collect()
}

/// The HPC SDK's nvcc is a front for several toolkits, each a candidate of its own.
pub fn with_siblings(nvcc: PathBuf) -> Vec<PathBuf> {
    let compilers = nvcc.ancestors().nth(2).filter(|folder| folder.ends_with("compilers"));
    let behind =
        compilers.and_then(Path::parent).map(|sdk| expand(sdk, &format!("cuda/*.*/bin/{NVCC}")));
    behind.into_iter().flatten().chain([nvcc.clone()]).collect()
}

/// Says why there is nothing to run at `nvcc`, if that is so.
pub fn check_presence(nvcc: &Path) -> Result<(), Unusable> {
    if nvcc.parent().and_then(foreign_compiler).is_some_and(|foreign| foreign == nvcc) {
        Err(Unusable::advising_install(
            "foreign: a Windows toolkit, which cannot compile for a Linux program",
            "under WSL, `ptxbuild toolchain install` fetches the Linux toolkit; or run ptxbuild.exe from Windows",
        ))
    } else if nvcc.is_file() {
        Ok(())
    } else if nvcc.ancestors().nth(2).is_some_and(|package| package.ends_with("cuda_nvcc")) {
        Err(Unusable::advising_install(
            "this package has no nvcc: the nvidia-cuda-nvcc-cu12 wheel holds only ptxas",
            "`ptxbuild toolchain install` fetches a whole toolkit; for CUDA 13, the nvidia-cuda-nvcc wheel has nvcc; \
             or use the nvidia-cuda-nvrtc-cu12 wheel, with `compiler = \"nvrtc\"`",
        ))
    } else {
        Err(Unusable::new(
            "a stub: there is no nvcc here",
            "an uninstall or a runtime-only install leaves such a folder; remove it, or install the compiler",
        ))
    }
}

/// The folder above `bin`.
pub fn root_of(nvcc: &Path) -> &Path {
    nvcc.ancestors().nth(2).unwrap_or(nvcc)
}

/// The header that states which host compilers the toolkit supports.
pub fn host_config(nvcc: &Path) -> Option<PathBuf> {
    header(nvcc, "crt/host_config.h")
}

/// One of the toolkit's own headers.
pub fn header(nvcc: &Path, name: &str) -> Option<PathBuf> {
    header_below(debian::prefix_of(nvcc).unwrap_or(root_of(nvcc)), name)
}

/// Like [`header`], for the folder above `bin`.
pub fn header_below(root: &Path, name: &str) -> Option<PathBuf> {
    let folders = ["include", "targets/*/include", "include/targets/*"];
    folders.iter().find_map(|folder| expand(root, &format!("{folder}/{name}")).pop())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_tells_paths_apart_only_on_linux() {
        let header = Path::new("/Cuda/ZOË/include/crt.h");
        assert_eq!(below(header, Path::new("/Cuda/ZOË/")), Some(Path::new("include/crt.h")));
        assert_eq!(below(header, Path::new("/cuda/zoë")).is_some(), cfg!(windows));
        assert_eq!(below(header, Path::new("/Cuda/ZO")), None);
        assert!(!is_same(header, Path::new("/Cuda")) && !is_same(Path::new("/Cuda"), header));
    }

    #[test]
    fn a_resolved_path_has_no_verbatim_prefix() {
        let folder = tempfile::tempdir().unwrap();
        let verbatim = folder.path().canonicalize().unwrap();
        assert_eq!(is_verbatim(&verbatim), cfg!(windows));
        assert!(resolve(&verbatim).is_dir() && !is_verbatim(&resolve(&verbatim)));
        assert!(!is_verbatim(&resolve(&verbatim.join("absent"))));
    }
}
