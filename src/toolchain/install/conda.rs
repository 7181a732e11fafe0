//! NVIDIA's builds on conda-forge, through whichever client the user has.

use std::fs;
use std::path::{Path, PathBuf};

use super::source::{MIRROR_VARIABLE, NVIDIA_ARCHIVES, UNDER_LICENCE, Wanted, failed};
use crate::cuda::{Compiler, Pin, Release};
use crate::diagnostic::{IoContext, Result};
use crate::system::process::Command;
use crate::system::{Environment, Machine, room};
use crate::util::text;

const CHANNEL: &str = "conda-forge";
pub const CLIENTS: &str = "micromamba, mamba, conda or pixi";

pub struct Client {
    name: &'static str,
    program: PathBuf,
}

fn platform() -> &'static str {
    match (cfg!(windows), cfg!(target_arch = "aarch64")) {
        (true, _) => "win-64",
        (false, true) => "linux-aarch64",
        (false, false) => "linux-64",
    }
}

/// Whether the channel has this release at all.
pub fn has(pin: Pin) -> bool {
    pin.release() >= Release::new(12, 0)
}

/// The packages that the compiler and the libraries need, each with its version.
fn packages(wanted: &Wanted) -> Vec<(String, String)> {
    let pin = wanted.pin;
    let compiler = match pin {
        Pin::Build(build) => format!("=={build}"),
        _ => format!("={}", pin.release()),
    };
    let for_platform = |name: &str| format!("{name}_{}", platform());
    let release = format!("={}", pin.release());
    let mut packages = match wanted.compiler {
        Compiler::Nvcc => vec![
            ("cuda-nvcc-tools".to_owned(), compiler.clone()),
            ("cuda-version".to_owned(), release),
            // Nothing ties this to the tools' build. It brings the crt headers, and on Windows nvcc itself.
            (for_platform("cuda-nvcc-dev"), compiler),
        ],
        Compiler::Nvrtc => {
            let crt =
                if pin.release() < Release::new(12, 2) { "cuda-nvcc-dev" } else { "cuda-crt-dev" };
            vec![
                ("cuda-nvrtc".to_owned(), compiler),
                ("cuda-version".to_owned(), release.clone()),
                ("cuda-nvcc-tools".to_owned(), release.clone()),
                (for_platform(crt), release),
            ]
        }
    };
    packages
        .extend(["cuda-cudart-dev", "cuda-cccl"].map(|name| (for_platform(name), String::new())));
    for library in &wanted.libraries {
        // A library has version numbers of its own. `cuda-version` holds it to the release.
        packages.push((format!("lib{library}-dev"), String::new()));
    }
    packages
}

fn specs(wanted: &Wanted) -> impl Iterator<Item = String> {
    packages(wanted).into_iter().map(|(name, version)| name + &version)
}

pub fn command_line(wanted: &Wanted) -> String {
    format!("micromamba create -p DIR -c {CHANNEL} {}", text::join(specs(wanted), " "))
}

impl Client {
    pub fn find(environment: &Environment) -> Option<Self> {
        // An activated shell has these as functions, and names the programs in variables.
        let clients = [
            ("micromamba", "MAMBA_EXE"),
            ("mamba", "MAMBA_EXE"),
            ("conda", "CONDA_EXE"),
            ("pixi", "PIXI_EXE"),
        ];
        clients.into_iter().find_map(|(name, variable)| {
            let is_it = |path: &PathBuf| path.is_file() && path.file_stem() == Some(name.as_ref());
            let named = || environment.path(variable).filter(is_it);
            let program = environment.programs(name).into_iter().next().or_else(named)?;
            Some(Self { name, program })
        })
    }

    /// Installs somewhere below the empty `folder`, and returns where.
    pub fn fetch(&self, machine: &Machine, wanted: &Wanted, folder: &Path) -> Result<PathBuf> {
        // The folder is about to be renamed, so it has no place in conda's list of environments.
        let unlisted = vec![("CONDA_REGISTER_ENVS".into(), "false".into())];
        let command =
            Command::new(&self.program, machine.environment.all()).variables(unlisted).cwd(folder);
        let (command, prefix) = if self.name == "pixi" {
            let manifest = folder.join("pixi.toml");
            fs::write(&manifest, pixi_manifest(wanted)).cannot("write", &manifest)?;
            let install = command.args(["install", "--manifest-path"]).arg(manifest);
            (install, folder.join(".pixi/envs/default"))
        } else {
            let prefix = folder.join("toolkit");
            // With --quiet, mamba would not say why it failed.
            let create = command.args(["create", "--yes", "--override-channels"]);
            // What NVRTC's packages depend on is the rest of nvcc.
            let create = create.args((wanted.compiler == Compiler::Nvrtc).then_some("--no-deps"));
            let create = create.args(["--channel", CHANNEL, "--prefix"]).arg(&prefix);
            (create.args(specs(wanted)), prefix)
        };
        let (name, progress) = (self.name, machine.progress);
        progress
            .status(&format!("installing {wanted} from {CHANNEL} with {name}, {UNDER_LICENCE}"));
        progress.detail(&command.to_string());
        progress.begin("Installing", 0);
        let run = command.run()?;
        progress.end();
        if run.succeeded() {
            return Ok(prefix);
        }
        room::try_writing(folder).cannot("write to", machine.home.toolkits())?;
        if room::is_complaint(&run.text()) {
            let finding = failed(wanted, format!("{name} found the disk full"));
            let help = "free some space for PTXBUILD_HOME and for that client's own cache";
            return Err(finding.details(run.message_lines()).help(help).into());
        }
        let help = format!(
            "check the network, and that {CHANNEL} has this version; to take NVIDIA's archives instead, set {MIRROR_VARIABLE} to {NVIDIA_ARCHIVES}"
        );
        // Standard output is only progress.
        let finding = failed(wanted, format!("{name} {}", run.exit));
        Err(finding.details(run.complaint()).help(help).into())
    }
}

fn pixi_manifest(wanted: &Wanted) -> String {
    let dependencies = packages(wanted).into_iter().map(|(name, version)| {
        format!("{name} = \"{}\"\n", if version.is_empty() { "*" } else { &version })
    });
    format!(
        "[workspace]\nname = \"toolkit\"\nchannels = [\"{CHANNEL}\"]\nplatforms = [\"{}\"]\n\n[dependencies]\n{}",
        platform(),
        dependencies.collect::<String>()
    )
}
