//! A toolkit that has compiled the probe.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::host_compiler::{self, PreparedCompiler};
use super::{nvrtc, shared_headers};
use crate::check::policy;
use crate::cuda::{Arch, Compiler, Isa, NvccVersion};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Output;
use crate::system::process::Command;
use crate::system::{Machine, Variables};

#[derive(Debug, Clone)]
pub struct Toolkit {
    /// That of nvcc, or of NVRTC's library.
    pub path: PathBuf,
    /// nvcc's. NVRTC has none.
    pub host_compiler: Option<PreparedCompiler>,
    /// All that ptxas and fatbinary see of the environment.
    variables: Variables,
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
    /// Its header folders, both as nvcc spells them and resolved. For NVRTC, the first has those that we supply.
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
        path: &Path,
        mut host_compiler: Option<PreparedCompiler>,
        mut facts: Facts,
    ) -> Result<Self> {
        if let Some(shared) = &facts.shared_folder {
            let own = shared_headers::own_folder(machine, shared)?;
            host_compiler.iter_mut().for_each(|host| host.add_toolkit_headers(&own));
            facts.include_folders.insert(0, own);
        }
        if host_compiler.is_none() {
            facts.include_folders.insert(0, nvrtc::supplied::folder(machine)?);
        }
        let variables = host_compiler::plain_variables(machine.environment);
        Ok(Self { path: path.to_owned(), host_compiler, variables, facts, named_by: None })
    }

    pub fn compiler(&self) -> Compiler {
        if self.host_compiler.is_some() { Compiler::Nvcc } else { Compiler::Nvrtc }
    }

    /// The compiler, and the host compiler if it has one.
    pub fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(self.host_compiler.iter().map(|host| &host.compiler.path))
    }

    /// Where the host compiler has its own headers.
    pub fn system_folders(&self) -> &[PathBuf] {
        self.host_compiler.as_ref().map_or(&[], |host| &host.compiler.system_folders)
    }

    /// ptxas, or a program that lies beside it.
    pub fn program(&self, name: &str) -> PathBuf {
        self.facts.ptxas.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    /// Runs such a [program](Self::program) in `scratch`.
    pub fn command(&self, name: &str, scratch: &Path) -> Command {
        host_compiler::sealed_command(&self.program(name), &self.variables, scratch).cwd(scratch)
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
    let detail = format!(
        "{} {} emits that; {}",
        toolkit.compiler(),
        toolkit.facts.build,
        policy::who_refuses(isa)
    );
    let otherwise = "raise `max-ptx-version`, if you mean to drop those drivers";
    let help = format!("ask for {older} in toolchains.toml; or {otherwise}");
    Some(Finding::about(Code::IsaTooNew, &output.path, predicate).detail(detail).help(help))
}
