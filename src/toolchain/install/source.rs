//! What both ways of installing have in common.

use std::fmt::{self, Display};

use crate::cuda::{Compiler, Library, Pin};
use crate::diagnostic::{Code, Finding};
use crate::util::text;

pub const UNDER_LICENCE: &str = "under NVIDIA's licence: https://docs.nvidia.com/cuda/eula/";
pub const NVIDIA_ARCHIVES: &str = "https://developer.download.nvidia.com/compute/cuda/redist";
pub const MIRROR_VARIABLE: &str = "PTXBUILD_MIRROR";

/// The toolkit to install.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub pin: Pin,
    pub compiler: Compiler,
    /// The libraries are sorted, and each occurs once.
    pub libraries: Vec<Library>,
}

impl Wanted {
    pub fn new(pin: Pin, compiler: Compiler, mut libraries: Vec<Library>) -> Self {
        libraries.sort();
        libraries.dedup();
        Self { pin, compiler, libraries }
    }

    /// The name of the folder in the home that has this `version`, which may be a pattern.
    pub fn folder(&self, version: impl Display) -> String {
        format!("{}-{version}", if self.compiler == Compiler::Nvrtc { "nvrtc" } else { "cuda" })
    }
}

impl Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.compiler == Compiler::Nvrtc { "NVRTC" } else { "CUDA" };
        write!(f, "{kind} {}", self.pin)?;
        if !self.libraries.is_empty() {
            write!(f, " (with {})", text::join(&self.libraries, ", "))?;
        }
        Ok(())
    }
}

pub fn failed(wanted: &Wanted, cause: impl Display) -> Finding {
    Finding::statement(Code::InstallFailed, format!("cannot install {wanted}: {cause}"))
}
