//! What `init` is asked to do.

use std::num::NonZero;
use std::path::PathBuf;

use super::search::pins::{PinOptions, Proposal};
use crate::cuda::{Arch, Compiler, Driver, Isa, Pin, Release};

#[derive(Debug, clap::Args)]
pub struct InitOptions {
    /// Adopt only the sources and device code in these files, folders or globs; a source that is named itself always gets an output
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    /// Leave out these files or folders
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// A header folder for every kernel; one outside the project becomes a variable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<String>,
    /// An nvcc flag for every kernel
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub flags: Vec<String>,
    /// Take sources, flags and architectures from nvcc's command lines in a build's log or a compile_commands.json
    #[arg(long, value_name = "FILE")]
    pub commands: Vec<PathBuf>,
    /// Compile in the build, on each user's machine, and commit no PTX
    #[arg(long)]
    pub build_time: bool,
    /// Replace kernels.toml and toolchains.toml
    #[arg(long)]
    pub force: bool,
    /// Print both files, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Install the toolkits that made the PTX, and the chosen one, where they are missing
    #[arg(long)]
    pub install: bool,
    /// The CUDA version to use [default: the oldest in use that can be had and builds every architecture]
    #[arg(long, value_name = "VERSION")]
    cuda: Option<Pin>,
    /// nvcc or nvrtc [default: nvcc, unless only NVRTC reproduces the PTX, or no host compiler works]
    #[arg(long, value_name = "NAME")]
    pub compiler: Option<Compiler>,
    /// The newest ISA to allow [default: what that version emits]
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| text.parse::<Isa>()?.as_ceiling())]
    max_ptx_version: Option<Isa>,
    /// The same, by the oldest driver to support
    #[arg(long, value_name = "DRIVER", conflicts_with = "max_ptx_version", value_parser = |text: &str| text.parse::<Driver>()?.ceiling())]
    min_driver: Option<Isa>,
    /// The architecture of kernels that have no PTX yet, and of files whose own that version cannot build [default: a script's or sm_75; such files are frozen]
    #[arg(long)]
    pub arch: Option<Arch>,
    /// Compiles to run at once [default: what the cores and memory allow]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

impl InitOptions {
    pub fn asked(&self) -> PinOptions {
        let ceiling = self.max_ptx_version.or(self.min_driver);
        PinOptions { pin: self.cuda, ceiling, arch: self.arch }
    }

    /// A build leaves the architecture and the toolkit to its machine, unless an option or a log names them.
    pub fn takes_native_arch(&self) -> bool {
        self.build_time && self.arch.is_none() && self.commands.is_empty()
    }

    pub fn wants_any_toolkit(&self) -> bool {
        self.build_time && self.cuda.is_none()
    }

    /// Not if the architecture or the ceiling needs a toolkit from before the range.
    pub fn takes_any_toolkit(&self, proposal: &Proposal) -> bool {
        self.wants_any_toolkit() && proposal.main.pin.release() >= Release::new(12, 0)
    }

    pub fn has_ceiling(&self) -> bool {
        !self.build_time || self.asked().ceiling.is_some()
    }
}
