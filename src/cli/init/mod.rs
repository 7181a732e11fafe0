//! `ptxbuild init`

mod json;
mod summary;

use std::num::NonZero;

use super::check::ceiling_of_driver;
use super::context::Context;
use super::render::Report;
use crate::commands::init::pins::PinOptions;
use crate::commands::init::{self, InitOptions, InitReport};
use crate::cuda::{Arch, Isa, Pin};
use crate::diagnostic::Result;

#[derive(Debug, clap::Args)]
pub struct InitArgs {
    /// Adopt only the sources and PTX in these files, folders or globs
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Leave out these files or folders
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// A header folder for every kernel; one outside the project becomes a variable
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<String>,
    /// An nvcc flag for every kernel
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Compile in the build, on each user's machine, and commit no PTX
    #[arg(long)]
    build_time: bool,
    /// Replace kernels.toml and toolchains.toml
    #[arg(long)]
    force: bool,
    /// Print both files, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Install the toolkits that made the PTX, and the chosen one, where they are missing
    #[arg(long)]
    install: bool,
    /// The CUDA version to use [default: the oldest in use that can be had and builds every architecture]
    #[arg(long, value_name = "VERSION")]
    cuda: Option<Pin>,
    /// The newest ISA to allow [default: what that version emits]
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| text.parse::<Isa>()?.as_ceiling())]
    max_ptx_version: Option<Isa>,
    /// The same, by the oldest driver to support
    #[arg(long, value_name = "DRIVER", conflicts_with = "max_ptx_version", value_parser = ceiling_of_driver)]
    min_driver: Option<Isa>,
    /// The architecture of kernels that have no PTX yet, and of files whose own that version cannot build [default: a script's or sm_75; such files are frozen]
    #[arg(long)]
    arch: Option<Arch>,
    /// Compiles to run at once [default: what the cores and memory allow]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

pub fn run(args: &InitArgs, context: &Context) -> Result<Report> {
    let options = InitOptions {
        force: args.force,
        dry_run: args.dry_run,
        install: args.install,
        build_time: args.build_time,
        jobs: args.jobs,
        asked: PinOptions {
            pin: args.cuda,
            ceiling: args.max_ptx_version.or(args.min_driver),
            arch: args.arch,
        },
        paths: args.paths.clone(),
        exclude: args.exclude.clone(),
        include: args.include.clone(),
        flags: args.flags.clone(),
    };
    let adoption = init::run(&context.machine(), context.environment.cwd(), &options)?;
    let InitReport { files, written, .. } = &adoption;

    let mut report = Report::default();
    let rows = files.iter().map(|file| {
        let nvcc = file.build.map(|build| build.to_string()).unwrap_or_default();
        vec![
            file.path.to_string(),
            summary::label(file).to_owned(),
            nvcc,
            file.moved_from.map_or(file.arch.to_string(), |old| format!("{old} -> {}", file.arch)),
            file.settings.to_string(),
        ]
    });
    report.table(&["file", "result", "nvcc", "target", "flags"], rows.collect());
    if args.dry_run {
        for (path, text) in written {
            report.heading(path.as_str());
            report.code(if path.has_extension("toml") { "toml" } else { "cuda" }, text);
        }
    }
    report.findings.clone_from(&adoption.findings);
    report.summary = summary::lines(&adoption, &options);
    if let Some(command) = command_to_repeat(args) {
        let note = format!("init remembers no options; to run it again, start from `{command}`");
        report.summary.insert(1, note);
    }
    report.set_json(json::describe(&adoption, &options));
    Ok(report)
}

/// The command with the options that say what the project is, if there were any.
fn command_to_repeat(args: &InitArgs) -> Option<String> {
    let mut words: Vec<&str> = args.paths.iter().map(String::as_str).collect();
    for (option, values) in
        [("--exclude", &args.exclude), ("-I", &args.include), ("--flag", &args.flags)]
    {
        words.extend(values.iter().flat_map(|value| [option, value]));
    }
    let words = shlex::try_join(words).ok().filter(|words| !words.is_empty())?;
    let form = if args.build_time { " --build-time" } else { "" };
    Some(format!("ptxbuild init --force{form} {words}"))
}
