//! The real compilers of the three languages, each with every warning as an error.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::tools::dotnet_root;
use crate::support::{Project, Run};

/// A program in a folder of the project, which is named as the language is in kernels.toml.
#[derive(Debug, Clone, Copy)]
pub enum Host {
    CSharp,
    Rust(Edition),
    C,
    Cpp,
}

type Edition = &'static str;

pub const HOSTS: [Host; 4] = [Host::CSharp, Host::Rust("2024"), Host::C, Host::Cpp];

impl Host {
    pub fn compile(self, project: &Project) -> Run {
        let mut compiler = match self {
            Self::CSharp => csc(project),
            Self::Rust(edition) => clippy(edition, "rust/src/main.rs"),
            Self::C => gcc("gcc", "-std=c11"),
            Self::Cpp => gcc("g++", "-std=c++11"),
        };
        if !matches!(self, Self::CSharp) {
            compiler.arg("-o").arg(self.program(project));
        }
        Run::of(compiler.current_dir(&project.root))
    }

    /// Starts what was compiled.
    pub fn command(self, project: &Project) -> Command {
        let Self::CSharp = self else { return Command::new(self.program(project)) };
        let version = only_entry(&dotnet_root().join("shared/Microsoft.NETCore.App"));
        let framework = serde_json::json!({"name": "Microsoft.NETCore.App", "version": version.file_name().unwrap().to_str()});
        let config = serde_json::json!({"runtimeOptions": {"framework": framework}});
        fs::write(project.sandbox.join("program.runtimeconfig.json"), config.to_string()).unwrap();
        let mut dotnet = dotnet();
        // Fully optimised code is where an address on the stack could go wrong.
        dotnet.arg(self.program(project)).env("DOTNET_TieredCompilation", "0");
        dotnet
    }

    fn program(self, project: &Project) -> PathBuf {
        project.sandbox.join(match self {
            Self::CSharp => "program.dll",
            Self::Rust(_) => "program-rust",
            Self::C => "program-c",
            Self::Cpp => "program-cpp",
        })
    }
}

/// rustc, with clippy's lints.
pub fn clippy(edition: Edition, file: &str) -> Command {
    let mut clippy = Command::new("clippy-driver");
    clippy.args(["--edition", edition, "-Dwarnings", "-Dclippy::pedantic"]);
    clippy.args(["--error-format=short", file]);
    clippy
}

fn gcc(program: &str, standard: &str) -> Command {
    let mut gcc = Command::new(program);
    gcc.args([
        standard,
        "-O2",
        "-Wall",
        "-Wextra",
        "-Wshadow",
        "-pedantic",
        "-Werror",
        "c/main.c",
        "-ldl",
    ]);
    gcc.env("LC_ALL", "C");
    gcc
}

/// The compiler alone takes a fraction of the time of `dotnet build`.
fn csc(project: &Project) -> Command {
    let references =
        only_entry(&only_entry(&dotnet_root().join("packs/Microsoft.NETCore.App.Ref")).join("ref"));
    let with_extension = |folder: &Path, extension: &str| -> Vec<String> {
        let files =
            entries(folder).filter(|path| path.extension().is_some_and(|it| it == extension));
        files.map(|path| path.display().to_string()).collect()
    };
    let mut csc = dotnet();
    csc.arg(only_entry(&dotnet_root().join("sdk")).join("Roslyn/bincore/csc.dll"))
        .args([
            "-nologo",
            "-langversion:12",
            "-nullable:enable",
            "-warn:9999",
            "-warnaserror",
            "-optimize",
        ])
        .arg(format!("-doc:{}", project.sandbox.join("program.xml").display()))
        .arg(format!("-out:{}", Host::CSharp.program(project).display()))
        .arg(format!("-reference:{}", with_extension(&references, "dll").join(",")))
        .args(with_extension(&project.path("csharp"), "cs"));
    csc
}

fn dotnet() -> Command {
    let mut dotnet = Command::new(dotnet_root().join("dotnet"));
    dotnet.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    dotnet
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Each of these folders holds one, named after a version.
fn only_entry(folder: &Path) -> PathBuf {
    entries(folder).find(|path| path.is_dir()).unwrap()
}
