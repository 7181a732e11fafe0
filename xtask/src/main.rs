//! This repository's chores: `cargo xtask <task>`.

mod bench;
mod generate;
mod package;
mod programs;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compile the stale kernels of native/; takes the arguments of `ptxbuild rebuild`
    #[command(disable_help_flag = true)]
    RebuildPtx {
        #[arg(allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Time ptxbuild beside a serial script, Ninja, sccache and cuobjdump (Linux)
    Bench(bench::Args),
    /// Write the man page, completions, schemas, docs/findings.md and the tables of keys
    Generate(generate::Args),
    /// Write the wheel, the NuGet packages and the bare binaries to target/dist
    Package(package::Args),
    /// Print the path of a program from conda-forge, which is installed below target
    Program { name: String, package: Option<String> },
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::RebuildPtx { args } => {
            return ptxbuild::run(["rebuild".into()].into_iter().chain(args));
        }
        Task::Bench(args) => bench::run(&args),
        Task::Generate(args) => generate::run(&args, repository()),
        Task::Package(args) => package::run(&args),
        Task::Program { name, package } => {
            programs::install(&name, package.as_ref().unwrap_or(&name))
                .map(|path| println!("{}", path.display()))
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
