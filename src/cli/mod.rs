//! The command line: arguments in, one report out. Each command has a file of its own.

pub mod audit;
mod build;
mod cache;
mod check;
mod completions;
mod context;
mod diff;
mod doctor;
mod examples;
mod explain;
mod init;
mod log;
mod moves;
mod output;
mod rebuild;
mod rebuilt;
pub mod render;
mod toolchain;
mod upgrade;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::audit::AuditOptions;
use crate::commands::init::InitOptions;
use crate::config::root;
use crate::diagnostic::Result;
use crate::system::{Environment, Progress};
use context::Context;
use output::{OutputFormat, Printer};
use render::{Report, Terminal, Verbosity};

/// Rebuild committed PTX reproducibly, and prove without CUDA that it is portable and matches its source.
#[derive(Debug, Parser)]
#[command(name = "ptxbuild", version, max_term_width = 100, next_help_heading = "Global options")]
#[command(
    after_help = "Exit codes: 0 all is well; 1 an error was found; 2 the command could not do its job."
)]
pub struct Cli {
    #[command(subcommand)]
    command: CommandArgs,
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    format: OutputFormat,
    /// Print findings only
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Print more, such as each compiler command
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(Debug, Subcommand)]
#[command(mut_subcommands(examples::add))]
enum CommandArgs {
    /// Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX
    Init(InitOptions),
    /// Compile what is stale, refuse silent changes, and write the rest
    Rebuild(rebuild::RebuildArgs),
    /// Compile into a build folder, for a project that commits no PTX
    Build(build::BuildArgs),
    /// Prove, with no CUDA, that committed PTX is portable and matches its source
    Check(check::CheckArgs),
    /// Compile from scratch, past every cache, and compare with what is committed
    Verify(verify::VerifyArgs),
    /// Show what changed in PTX, kernel by kernel
    Diff(diff::DiffArgs),
    /// Show the commits that changed device code, or forgot to; needs no CUDA
    Log(log::LogArgs),
    /// Move to another CUDA version, and say first what that costs
    Upgrade(upgrade::UpgradeArgs),
    /// Show every toolkit and host compiler, which is selected, and how to fix what is wrong
    Doctor(doctor::DoctorArgs),
    /// Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA
    Audit(AuditOptions),
    /// List or install toolkits
    #[command(subcommand)]
    Toolchain(toolchain::ToolchainAction),
    /// Show the cache's place and size, or prune it
    Cache(cache::CacheArgs),
    /// Say what a finding's code or a driver's error means, and how to fix it
    Explain(explain::ExplainArgs),
    /// Print a completion script for a shell
    Completions(completions::CompletionsArgs),
}

impl CommandArgs {
    fn run(&self, context: &Context) -> Result<Report> {
        match self {
            Self::Init(args) => init::run(args, context),
            Self::Rebuild(args) => rebuild::run(args, context),
            Self::Build(args) => build::run(args, context),
            Self::Upgrade(args) => upgrade::run(args, context),
            Self::Check(args) => check::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::Diff(args) => diff::run(args, context),
            Self::Log(args) => log::run(args, context),
            Self::Doctor(args) => doctor::run(args, context),
            Self::Audit(args) => audit::run(args, context),
            Self::Toolchain(action) => toolchain::run(action, context),
            Self::Cache(args) => cache::run(args, context),
            Self::Explain(args) => explain::run(args),
            Self::Completions(args) => Ok(completions::run(args, Cli::command())),
        }
    }

    /// The array that this command's JSON always has, even when it could not do its job.
    fn json_array(&self) -> Option<&'static str> {
        match self {
            Self::Rebuild(_) | Self::Build(_) | Self::Upgrade(_) | Self::Verify(_) => {
                Some("kernels")
            }
            Self::Init(_) | Self::Diff(_) => Some("files"),
            Self::Log(_) => Some("commits"),
            Self::Check(_) => Some("modules"),
            Self::Audit(_) => Some("verdicts"),
            Self::Doctor(_) | Self::Toolchain(toolchain::ToolchainAction::List) => Some("toolkits"),
            _ => None,
        }
    }

    /// Whether findings' paths start at the project's root, and not where the user stands.
    fn reports_from_root(&self) -> bool {
        match self {
            Self::Check(args) => args.uses_project(),
            Self::Diff(args) => args.is_of_project(),
            Self::Init(_) | Self::Audit(_) | Self::Log(_) => false,
            _ => true,
        }
    }
}

pub fn run(args: Vec<OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from([&OsString::from("ptxbuild")].into_iter().chain(&args)) {
        Ok(cli) => cli,
        Err(error) => return output::usage_error(&error, &args),
    };
    let verbosity = match (cli.quiet, cli.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, 0) => Verbosity::Normal,
        _ => Verbosity::Verbose,
    };
    let mut printer = Printer::new(cli.format, verbosity);
    let progress = Terminal::new(verbosity);
    let result = Environment::capture(cli.folder.as_deref()).and_then(|environment| {
        if matches!(cli.format, OutputFormat::Github | OutputFormat::Msbuild) {
            let cwd = environment.cwd();
            let root = if cli.command.reports_from_root() { root::find(cwd) } else { None };
            printer.locate(&environment, root.unwrap_or(cwd));
        }
        let verbose = verbosity == Verbosity::Verbose;
        cli.command.run(&Context { environment: &environment, progress: &progress, verbose })
    });
    progress.end();
    match result {
        Ok(report) => printer.report(report),
        Err(error) => printer.failure(&error, cli.command.json_array()),
    }
}
