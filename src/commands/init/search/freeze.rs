//! Why a file is kept as it stands.

use super::failure::missing_header;
use crate::config::RelPath;
use crate::cuda::{Arch, Compiler, Release};
use crate::diagnostic::{Code, Finding};

const MOST_COMPILER_LINES: usize = 8;

#[derive(Debug, Clone)]
pub enum Obstacle {
    /// The pin cannot build the file's target.
    Arch(Arch, Release),
    /// The pin's compiler or ptxas refused it.
    Compile(Finding, Compiler, Release),
    /// It includes OptiX's headers, and no folder has them.
    NoOptix,
}

impl Obstacle {
    /// The `reason` to write in kernels.toml. It says nothing of "the pin", which may move.
    pub fn reason(&self) -> String {
        match self {
            Self::Arch(arch, release) => who_cannot_build(*arch, *release),
            Self::Compile(failure, _, release) if failure.code == Code::AssembleFailed => {
                format!("it did not assemble with CUDA {release} when it was adopted")
            }
            Self::Compile(failure, compiler, release) => match missing_header(failure) {
                Some(header) => format!("{header} was not found when it was adopted"),
                None => {
                    let maker = if *compiler == Compiler::Nvrtc { "NVRTC" } else { "CUDA" };
                    format!("its source did not compile with {maker} {release} when it was adopted")
                }
            },
            Self::NoOptix => "OptiX's headers were not found when it was adopted".to_owned(),
        }
    }

    /// `fate` completes "the file ...": what became of it.
    pub fn finding(&self, path: &RelPath, fate: &str, usable_arch: Arch) -> Finding {
        const NAME_THE_FOLDER: &str =
            "to have it built, name the headers' folder: run init again with `--force -I DIR`";
        const FIX_IT: &str = "to have it built, fix the source, \
            or run init again with `--force` and the `--flag` or `--cuda` that it needs";
        match self {
            Self::Arch(_, release) => {
                let problem = format!("{fate}, because CUDA {release} cannot build its target");
                let again = format!("run init again with `--force --arch {usable_arch}`");
                let help = format!("to have it built for other GPUs instead, {again}");
                let finding = Finding::about(Code::UnsupportedArch, path, problem);
                finding.detail(self.reason()).help(help)
            }
            Self::Compile(failure, compiler, release) => {
                let what = match failure.code {
                    Code::AssembleFailed => "it does not assemble",
                    _ => "its source does not compile",
                };
                let help = if missing_header(failure).is_some() { NAME_THE_FOLDER } else { FIX_IT };
                // NVRTC's failures say which of its own limits was met.
                let (maker, help) = match compiler {
                    Compiler::Nvrtc if failure.help.contains("nvcc") => ("NVRTC", &*failure.help),
                    _ => ("CUDA", help),
                };
                let problem = format!("{fate}, because {what} with {maker} {release}");
                let finding = Finding::about(failure.code, path, problem).help(help);
                finding.details(telling_lines(failure)).of_the_same_compile(failure)
            }
            Self::NoOptix => {
                let problem = format!("{fate}, because its source needs OptiX's headers");
                Finding::about(Code::CompileFailed, path, problem).help(NAME_THE_FOLDER)
            }
        }
    }
}

/// The compiler's lines from the first error on, since warnings may come before it.
fn telling_lines(failure: &Finding) -> impl Iterator<Item = &String> {
    let first = failure.details.iter().position(|line| line.contains("error")).unwrap_or(0);
    failure.details.iter().skip(first).take(MOST_COMPILER_LINES)
}

/// Says which releases cannot build `arch`. `release` is one of them.
pub fn who_cannot_build(arch: Arch, release: Release) -> String {
    match (arch.first_release(), arch.dropped_in()) {
        (_, Some(dropped)) if dropped <= release => {
            format!("CUDA {dropped} and later cannot build {arch}")
        }
        (Some(first), _) if release < first && release.isa().is_some() => {
            format!("CUDA before {first} cannot build {arch}")
        }
        _ => format!("CUDA {release} cannot build {arch}"),
    }
}
