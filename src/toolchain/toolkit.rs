//! A toolkit that has compiled the probe.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::host_compiler::PreparedCompiler;
use super::shared_headers;
use crate::check::policy;
use crate::cuda::{Arch, Isa, NvccVersion};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Output;
use crate::system::Machine;
use crate::system::process::Command;

#[derive(Debug, Clone)]
pub struct Toolkit {
    pub nvcc: PathBuf,
    pub host_compiler: PreparedCompiler,
    pub facts: Facts,
    /// The variable that put it first within a range.
    pub named_by: Option<&'static str>,
}

/// What the probe learnt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Facts {
    /// As the emitted PTX names it, which is what the lock records.
    pub build: NvccVersion,
    pub isa: Isa,
    pub ptxas: PathBuf,
    /// Its header folders, both as nvcc spells them and resolved.
    pub include_folders: Vec<PathBuf>,
    /// The folder in which its headers lie among the system's, as in Debian's `/usr/include`.
    pub shared_folder: Option<PathBuf>,
    pub archs: Vec<Arch>,
    /// Whether the undocumented override keeps the project's folder out of C++ names.
    pub hides_source_path: bool,
}

impl Toolkit {
    pub fn new(
        machine: &Machine,
        nvcc: &Path,
        mut host_compiler: PreparedCompiler,
        mut facts: Facts,
    ) -> Result<Self> {
        if let Some(shared) = &facts.shared_folder {
            let own = shared_headers::own_folder(machine, shared)?;
            host_compiler.add_toolkit_headers(&own);
            facts.include_folders.insert(0, own);
        }
        Ok(Self { nvcc: nvcc.to_owned(), host_compiler, facts, named_by: None })
    }

    pub fn nvcc_command(&self, scratch: &Path) -> Command {
        self.host_compiler.nvcc_command(&self.nvcc, scratch)
    }

    pub fn ptxas_command(&self, scratch: &Path) -> Command {
        self.host_compiler.command(&self.facts.ptxas, scratch).cwd(scratch)
    }

    pub fn fatbinary_command(&self, scratch: &Path) -> Command {
        let name = format!("fatbinary{}", std::env::consts::EXE_SUFFIX);
        self.host_compiler.command(&self.facts.ptxas.with_file_name(name), scratch).cwd(scratch)
    }

    /// nvcc's arguments that keep the toolkit's folders out of `__FILE__`, and `root` too wherever
    /// the compiler might see it.
    pub fn file_macro_arguments(&self, root: &Path, has_launcher: bool) -> Vec<String> {
        // A launcher may make the source's path absolute, and nvcc.exe does.
        let root = (has_launcher || cfg!(windows)).then_some(root);
        let folders = root.into_iter().chain(self.facts.include_folders.iter().map(AsRef::as_ref));
        folders.flat_map(|folder| self.host_compiler.trim_file_macro_arguments(folder)).collect()
    }

    pub fn can_build(&self, arch: Arch) -> bool {
        // A toolkit that lists nothing is given the chance to try.
        self.facts.archs.is_empty() || self.facts.archs.contains(&arch)
    }
}

/// What can be said before compiling: all that `toolkit` emits is above the output's ceiling.
pub fn isa_above_ceiling(output: &Output, toolkit: &Toolkit) -> Option<Finding> {
    let (isa, ceiling) = (toolkit.facts.isa, output.policy.ceiling);
    let older =
        ceiling.release().map_or("an older CUDA".to_owned(), |release| format!("CUDA {release}"));
    if isa <= ceiling {
        return None;
    }
    let predicate = format!("would be PTX ISA {isa}; the policy allows {ceiling}");
    let detail = format!("nvcc {} emits that; {}", toolkit.facts.build, policy::who_refuses(isa));
    let otherwise = "raise `max-ptx-version`, if you mean to drop those drivers";
    let help = format!("ask for {older} in toolchains.toml; or {otherwise}");
    Some(Finding::about(Code::IsaTooNew, &output.path, predicate).detail(detail).help(help))
}
