//! `ptxbuild build`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::context::Context;
use super::rebuild::Compiling;
use super::rebuilt;
use super::render::Report;
use crate::config::{ArchChoice, root};
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::pipeline::RebuildOptions;
use crate::pipeline::build::{self, BuildOptions, BuildReport, Listing, depfile};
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
        return Ok(listing(args, &build::list(&context.machine(), root::require(cwd)?, &options)?));
    }
    let (root, started) = (root::require(cwd)?, SystemTime::now());
    if args.depfile.is_some() {
        [root, &cwd.join(&args.out_dir)].into_iter().try_for_each(depfile::check_name)?;
    }
    let built = build::run(&context.machine(), root, &options)?;
    if built.rebuilt.committed {
        tell_build_system(args, cwd, &built, started)?;
    }
    Ok(rebuilt::report(&built.rebuilt, context.verbose))
}

#[derive(serde::Serialize)]
struct ListingJson {
    files: Vec<String>,
    configuration: Vec<String>,
    source_folders: Vec<String>,
}

fn listing(args: &BuildArgs, listing: &Listing) -> Report {
    let files = spelled(listing.files.iter().map(|file| args.out_dir.join(file)));
    let mut report = Report { is_answer: true, ..Report::default() };
    files.iter().for_each(|file| report.line(file));
    let [configuration, source_folders] =
        [spelled(&listing.configuration), spelled(&listing.source_folders)];
    report.set_json(ListingJson { files, configuration, source_folders });
    report
}

fn spelled(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<String> {
    paths.into_iter().map(|path| path.as_ref().display().to_string()).collect()
}

fn tell_build_system(
    args: &BuildArgs,
    cwd: &Path,
    built: &BuildReport,
    started: SystemTime,
) -> Result<()> {
    let inputs: BTreeSet<&Path> =
        built.inputs.iter().chain(&built.folders).map(PathBuf::as_path).collect();
    let write = |targets: &[PathBuf], inputs: &BTreeSet<&Path>| {
        args.depfile.iter().try_for_each(|file| depfile::write(&cwd.join(file), targets, inputs))
    };
    let Some(stamp) = &args.stamp else {
        // A build tool knows its target by the very spelling that it gave.
        let in_out =
            |path: &PathBuf| args.out_dir.join(path.strip_prefix(&built.out).unwrap_or(path));
        return write(&built.outputs.iter().map(in_out).collect::<Vec<_>>(), &inputs);
    };
    // A folder's time tells of a deleted output. The outputs themselves would make a cycle for Ninja.
    let folders: BTreeSet<&Path> = built.outputs.iter().filter_map(|path| path.parent()).collect();
    write(std::slice::from_ref(stamp), &(&inputs | &folders))?;
    depfile::touch(&cwd.join(stamp), started)?;
    if let Some(input) = built.inputs.iter().find(|input| input.is_file()) {
        folders.iter().for_each(|folder| depfile::backdate(folder, input));
    }
    Ok(())
}
