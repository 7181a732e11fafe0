//! Where toolkits are installed when nobody says.

use std::path::{Path, PathBuf};

use super::{drives, layout};
use crate::system::Environment;

/// Where NVIDIA's installers put a new toolkit on Linux.
pub const USUAL_FOLDERS: [&str; 2] = ["/usr/local", "/opt"];

/// Folders that are meant to be toolkits, so that one without nvcc is worth reporting.
pub fn usual(environment: &Environment) -> Vec<PathBuf> {
    let places = if cfg!(windows) { on_windows(environment) } else { on_linux() };
    places.into_iter().filter(|path| path.is_dir()).collect()
}

fn on_windows(environment: &Environment) -> Vec<PathBuf> {
    const INSTALLER: &str = "NVIDIA GPU Computing Toolkit/CUDA/v*";
    let programs =
        environment.path("ProgramFiles").map(|folder| layout::expand(&folder, INSTALLER));
    let on_drives = drives::fixed().into_iter().flat_map(|root| {
        // `D:\CUDA` may be a toolkit, or hold several; `D:\cuda-samples` is neither.
        let named =
            ["CUDA*", "CUDA*/v[0-9]*", "CUDA*/[0-9]*.*"].map(|name| layout::expand(&root, name));
        let toolkits = named.into_iter().flatten().filter(|place| is_like_toolkit(place));
        layout::expand(&root, &format!("Program Files/{INSTALLER}")).into_iter().chain(toolkits)
    });
    programs.into_iter().flatten().chain(on_drives).collect()
}

fn is_like_toolkit(place: &Path) -> bool {
    place.join("nvvm").is_dir() || !layout::compilers_in(place).is_empty()
}

/// The folders that NVIDIA's installer has recorded, which may be on any drive.
#[cfg(windows)]
pub fn registered() -> Vec<PathBuf> {
    let read = || {
        let cuda = r"SOFTWARE\NVIDIA Corporation\GPU Computing Toolkit\CUDA";
        let cuda = windows_registry::LOCAL_MACHINE.open(cuda).ok()?;
        let folder = |version: String| cuda.open(version).ok()?.get_string("InstallDir").ok();
        Some(cuda.keys().ok()?.filter_map(folder).map(PathBuf::from).collect())
    };
    read().unwrap_or_default()
}

#[cfg(not(windows))]
pub fn registered() -> Vec<PathBuf> {
    Vec::new()
}

fn on_linux() -> Vec<PathBuf> {
    let patterns = [
        "usr/local/cuda*",
        "opt/cuda*",
        "usr/lib/cuda",
        "usr/lib/nvidia-cuda-toolkit",
        "opt/nvidia/hpc_sdk",
    ];
    patterns.iter().flat_map(|pattern| layout::expand(Path::new("/"), pattern)).collect()
}

/// Package environments, which may or may not hold a toolkit.
pub fn environments(environment: &Environment, project: Option<&Path>) -> Vec<PathBuf> {
    let in_project = |root| [".pixi/envs/*", ".venv"].map(|pattern| layout::expand(root, pattern));
    let of_project = project.into_iter().flat_map(in_project);
    if cfg!(windows) {
        let of_user = [
            ("APPDATA", "Python/Python3*/site-packages"),
            ("LOCALAPPDATA", "Programs/Python/Python3*"),
        ];
        let below = |(name, pattern)| Some(layout::expand(&environment.path(name)?, pattern));
        return of_project.chain(of_user.into_iter().filter_map(below)).flatten().collect();
    }
    let user = environment.user_folder();
    let of_user = user.map(|user| layout::expand(&user, ".local/lib/python*/site-packages"));
    let of_system = layout::expand(Path::new("/"), "usr/local/lib/python*/*-packages");
    of_project.chain(of_user).flatten().chain(of_system).collect()
}

/// Whether a `search` entry is a path of the other operating system.
pub fn is_for_another_system(entry: &str) -> bool {
    let is_windows = entry.starts_with(r"\\")
        || matches!(entry.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
    if cfg!(windows) { entry.starts_with('/') && !entry.starts_with("//") } else { is_windows }
}
