//! `ptxbuild build`

use std::path::{Path, PathBuf};

use super::context::Context;
use super::rebuild::Compiling;
use super::rebuilt;
use super::render::Report;
use crate::build::BuildOptions;
use crate::commands::build::{self, BuildSystem, Listing};
use crate::config::{ArchChoice, root};
use crate::diagnostic::Result;
use crate::exec::MakeOptions;
use crate::graph::Wishes;
use crate::util::text::Invalid;

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// Build only these kernels (names or globs). What an earlier build made of the others is removed
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    /// The folder that {out} stands for
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Replaces the top-level `arch`, and each `native`: an architecture, several with commas, native, all or all-major
    #[arg(long, value_name = "ARCH", value_parser = arch_choice)]
    arch: Option<ArchChoice>,
    /// One more nvcc flag for all that goes to {out}; repeat it for more
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// One more header folder for the same
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Write there a rule that has make, Ninja or Meson run this every time
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Write this file after a build that passes, and make it the depfile's only target
    #[arg(long, value_name = "FILE")]
    stamp: Option<PathBuf>,
    /// Print the files that the build would make, and make none
    #[arg(long, conflicts_with_all = ["depfile", "stamp", "force"])]
    list: bool,
    /// Compile even what is fresh or cached
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    compiling: Compiling,
}

fn arch_choice(text: &str) -> Result<ArchChoice, Invalid> {
    text.parse::<ArchChoice>()?.not_empty()
}

pub fn run(args: &BuildArgs, context: &Context) -> Result<Report> {
    let make = MakeOptions { force: args.force, ..args.compiling.options().make };
    let (machine, cwd) = (&context.machine(), context.environment.cwd());
    let root = root::require(cwd)?;
    let wishes = Wishes::parse(root, cwd, &args.flags, &args.include, &args.kernels)?;
    let wishes = Wishes { arch: args.arch.clone(), ..wishes };
    let options = BuildOptions { out: args.out_dir.clone(), is_private: false, wishes, make };
    if args.list {
        return Ok(listing(args, &build::list(machine, root, &options)?));
    }
    let tell = BuildSystem { depfile: args.depfile.as_deref(), stamp: args.stamp.as_deref() };
    Ok(rebuilt::report(&build::run(machine, root, &options, &tell)?, context.verbose))
}

fn listing(args: &BuildArgs, listing: &Listing) -> Report {
    let files = spelled(listing.files.iter().map(|file| args.out_dir.join(file)));
    let mut report = Report { is_answer: true, ..Report::default() };
    files.iter().for_each(|file| report.line(file));
    report.field("files", files);
    report.field("configuration", spelled(&listing.configuration));
    report.field("source_folders", spelled(&listing.source_folders));
    report
}

fn spelled(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<String> {
    paths.into_iter().map(|path| path.as_ref().display().to_string()).collect()
}
