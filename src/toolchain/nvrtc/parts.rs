//! Where NVRTC lies, and the ptxas and the headers that go with it. Nothing is run here.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use crate::cuda::{Library, Release};
use crate::toolchain::layout;

const LIBRARY: &str = if cfg!(windows) { "nvrtc64_*_0.dll" } else { "libnvrtc.so.*" };
const LIBRARY_FOLDERS: &[&str] = match cfg!(windows) {
    true => &["bin", "bin/x64", "bin/x86_64", "."],
    false => &["lib64", "lib", "lib/*-linux-gnu", "."],
};
/// Where NVIDIA's wheels lie, below an environment.
const WHEELS: [&str; 4] =
    ["lib/python*/site-packages/nvidia", "Lib/site-packages/nvidia", "nvidia", "."];

/// A package that NVRTC needs beside itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Ptxas,
    Runtime,
    Crt,
    Cccl,
}

pub struct Parts {
    pub ptxas: Option<PathBuf>,
    pub header_folders: Vec<PathBuf>,
}

/// Every NVRTC at or below `place`, which may be a toolkit, or a conda or Python environment.
pub fn libraries_in(place: &Path) -> Vec<PathBuf> {
    if place.is_file() {
        let is_one = place.file_name().is_some_and(|name| name.to_string_lossy().contains("nvrtc"));
        return Vec::from_iter(is_one.then(|| place.to_owned()));
    }
    let place = layout::resolve(place);
    let wheels = WHEELS.iter().flat_map(|wheels| layout::expand(&place, wheels));
    let wheels = wheels.flat_map(|it| layout::expand(&it, "cu{[0-9]*,da_nvrtc}"));
    let roots = [place.clone(), place.join("Library")].into_iter().chain(wheels);
    let in_root = |root: PathBuf| {
        LIBRARY_FOLDERS.iter().flat_map(move |it| layout::expand(&root, &format!("{it}/{LIBRARY}")))
    };
    roots.flat_map(in_root).collect()
}

impl Parts {
    /// For CUDA 12 each wheel has a folder of its own, and otherwise all share one.
    pub fn of(library: &Path) -> Self {
        let roots = || library.ancestors().skip(1).take(4);
        let ptxas = roots().find_map(|root| {
            let paths =
                ["bin", "cuda_nvcc/bin"].map(|it| root.join(format!("{it}/ptxas{EXE_SUFFIX}")));
            paths.into_iter().find(|path| path.is_file())
        });
        let mut all = roots().map(header_folders);
        let has_runtime = |folders: &Vec<PathBuf>| Part::Runtime.is_in(folders);
        Self { ptxas, header_folders: all.find(has_runtime).unwrap_or_default() }
    }

    pub fn has_fatbinary(&self) -> bool {
        let name = format!("fatbinary{EXE_SUFFIX}");
        self.ptxas.as_ref().is_some_and(|ptxas| ptxas.with_file_name(name).is_file())
    }
}

fn header_folders(root: &Path) -> Vec<PathBuf> {
    let of_wheels = root.ends_with("nvidia").then_some("cu[a-z]*/include");
    let patterns = ["include", "targets/*/include", "include/targets/*"].into_iter();
    let all = patterns.chain(of_wheels).flat_map(|it| layout::expand(root, it));
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in all.flat_map(|it| [it.clone(), it.join("cccl")]).map(|it| layout::resolve(&it)) {
        let parts = [Part::Runtime, Part::Crt, Part::Cccl].map(Part::file);
        let mut marks = parts.into_iter().chain(Library::ALL.map(Library::main_header));
        if marks.any(|mark| folder.join(mark).is_file()) && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

impl Part {
    /// The part that has this header of CUDA's.
    pub fn of_header(name: &str) -> Option<Self> {
        match name.split_once('/')?.0 {
            "crt" => Some(Self::Crt),
            "cub" | "cuda" | "nv" | "thrust" => Some(Self::Cccl),
            _ => None,
        }
    }

    /// One that stands for it.
    pub fn file(self) -> &'static str {
        match self {
            Self::Ptxas => "ptxas",
            Self::Runtime => "cuda_fp16.h",
            Self::Crt => "crt/host_defines.h",
            Self::Cccl => "nv/target",
        }
    }

    pub fn is_in(self, header_folders: &[PathBuf]) -> bool {
        header_folders.iter().any(|folder| folder.join(self.file()).is_file())
    }

    /// As pip takes it.
    pub fn wheel(self, release: Release) -> String {
        let name = match self {
            Self::Crt if release.major >= 13 => "crt",
            Self::Ptxas | Self::Crt => "nvcc",
            Self::Runtime => "runtime",
            Self::Cccl => "cccl",
        };
        match release.major {
            // Since CUDA 13.3 it has numbers of its own.
            13.. if self == Self::Cccl && release >= Release::new(13, 3) => {
                format!("nvidia-cuda-{name}")
            }
            13.. => format!("\"nvidia-cuda-{name}=={release}.*\""),
            major => format!("\"nvidia-cuda-{name}-cu{major}=={release}.*\""),
        }
    }
}
