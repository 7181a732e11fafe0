//! `ptxbuild build`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::rebuild::Compiling;
use super::rebuilt;
use super::render::Report;
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::pipeline::RebuildOptions;
use crate::pipeline::build::{self, BuildOptions, depfile};
use crate::project::{ArchChoice, root};
use crate::util::text::Invalid;

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// The folder that {out} stands for
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Replaces the top-level `arch`: an architecture, several with commas, or native
    #[arg(long, value_name = "ARCH", value_parser = arch_choice)]
    arch: Option<ArchChoice>,
    /// Write there what the build read, for make, Ninja or Meson
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Touch this file after a build that passes, and make it the depfile's only target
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
    if ArchChoice::is_native(text) {
        return Ok(ArchChoice::Native);
    }
    let mut archs = Arch::parse_list(text)?;
    archs.sort();
    archs.dedup();
    if archs.is_empty() {
        return Err(Invalid::new("no architecture is named", "write one such as sm_86, or native"));
    }
    Ok(ArchChoice::Named(archs))
}

pub fn run(args: &BuildArgs, context: &Context) -> Result<Report> {
    let rebuild = RebuildOptions { force: args.force, ..args.compiling.options() };
    let options = BuildOptions { out: args.out_dir.clone(), arch: args.arch.clone(), rebuild };
    let cwd = context.environment.cwd();
    if args.list {
        let files = build::list(&context.machine(), root::require(cwd)?, &options)?;
        let files: Vec<String> =
            files.iter().map(|file| args.out_dir.join(file).display().to_string()).collect();
        let mut report = Report { is_answer: true, ..Report::default() };
        files.iter().for_each(|file| report.line(file));
        report.field("files", files);
        return Ok(report);
    }
    let built = build::run(&context.machine(), root::require(cwd)?, &options)?;
    if built.rebuilt.committed {
        // A build tool knows its target by the very spelling that it gave.
        let in_out = |path: &Path| args.out_dir.join(path.strip_prefix(&built.out).unwrap_or(path));
        let targets = args.stamp.clone().map_or_else(
            || built.outputs.iter().map(|path| in_out(path)).collect(),
            |stamp| vec![stamp],
        );
        if let Some(file) = &args.depfile {
            // A folder's time tells of a deleted output. The outputs themselves would make a cycle for Ninja.
            let folders = built
                .outputs
                .iter()
                .filter(|_| args.stamp.is_some())
                .filter_map(|path| path.parent());
            let folders: BTreeSet<PathBuf> = folders.map(Path::to_owned).collect();
            depfile::write(&cwd.join(file), &targets, built.inputs.iter().chain(&folders))?;
        }
        args.stamp.iter().try_for_each(|stamp| depfile::touch(&cwd.join(stamp)))?;
    }
    Ok(rebuilt::report(&built.rebuilt, context.verbose))
}
