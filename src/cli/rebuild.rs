//! `ptxbuild rebuild`

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::context::Context;
use super::rebuilt;
use super::render::Report;
use crate::commands::rebuild;
use crate::commands::shared::rebuilt::RebuildOptions;
use crate::commit::gate::Accept;
use crate::config::root;
use crate::diagnostic::{Code, Result};
use crate::exec::{MakeOptions, ToolkitOptions};

#[derive(Debug, clap::Args)]
pub struct RebuildArgs {
    /// Build and write only these kernels (names or globs); the faults of others become warnings
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    #[command(flatten)]
    writing: Writing,
}

/// The options of the commands that write committed files.
#[derive(Debug, clap::Args)]
pub struct Writing {
    /// Compile even what is fresh or cached
    #[arg(long)]
    force: bool,
    /// Compile and compare, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Allow one kind of change; repeat it, or use commas
    #[arg(long, value_name = "CODE", value_delimiter = ',', ignore_case = true,
        value_parser = PossibleValuesParser::new(Accept::KINDS.map(Code::name)).try_map(|name| name.parse::<Code>()))]
    accept: Vec<Code>,
    /// Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go
    #[arg(long)]
    accept_changes: bool,
    #[command(flatten)]
    compiling: Compiling,
}

/// The options of every command that compiles.
#[derive(Debug, clap::Args)]
pub struct Compiling {
    /// Compiles to run at once [default: what the cores and memory allow]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Use this nvcc and no other; it must still be the version that toolchains.toml asks for
    #[arg(long, value_name = "PATH")]
    pub nvcc: Option<PathBuf>,
    /// Never install a toolkit
    #[arg(long)]
    pub offline: bool,
}

impl Compiling {
    pub fn options(&self) -> RebuildOptions {
        let toolkits = ToolkitOptions { nvcc: self.nvcc.clone(), offline: self.offline };
        let make = MakeOptions { force: false, jobs: self.jobs, toolkits };
        RebuildOptions { make, ..RebuildOptions::default() }
    }
}

impl Writing {
    pub fn options(&self, kernels: &[String]) -> RebuildOptions {
        let mut accept = Accept(self.accept.clone());
        if self.accept_changes {
            accept.0.extend(Accept::every_change(!kernels.is_empty()).0);
        }
        let make = MakeOptions { force: self.force, ..self.compiling.options().make };
        RebuildOptions { kernels: kernels.to_vec(), dry_run: self.dry_run, accept, make }
    }
}

pub fn run(args: &RebuildArgs, context: &Context) -> Result<Report> {
    let options = args.writing.options(&args.kernels);
    let root = root::require(context.environment.cwd())?;
    Ok(rebuilt::report(&rebuild::run(&context.machine(), root, &options)?, context.verbose))
}
