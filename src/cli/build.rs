//! `ptxbuild build`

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
    let built = build::run(&context.machine(), root::require(cwd)?, &options)?;
    if built.rebuilt.committed {
        // A build tool knows its target by the very spelling that it gave.
        let in_out = |path: &Path| args.out_dir.join(path.strip_prefix(&built.out).unwrap_or(path));
        let targets = args.stamp.clone().map_or_else(
            || built.outputs.iter().map(|path| in_out(path)).collect(),
            |stamp| vec![stamp],
        );
        if let Some(file) = &args.depfile {
            let outputs = built.outputs.iter().filter(|_| args.stamp.is_some());
            depfile::write(&cwd.join(file), &targets, built.inputs.iter().chain(outputs))?;
        }
        args.stamp.iter().try_for_each(|stamp| depfile::touch(&cwd.join(stamp)))?;
    }
    Ok(rebuilt::report(&built.rebuilt, context.verbose))
}
