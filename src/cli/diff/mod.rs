//! `ptxbuild diff`

mod binaries;
mod json;
mod prose;

use std::path::PathBuf;

use super::context::Context;
use super::moves;
use super::render::Report;
use crate::commands::diff::{self, DiffStatus, Differences, FileDiff, pairs, records};
use crate::config::root;
use crate::diagnostic::{Error, Finding, Result};
use crate::system::git::Git;

#[derive(Debug, clap::Args)]
#[command(
    override_usage = "ptxbuild diff [OPTIONS] OLD NEW\n       ptxbuild diff [OPTIONS] --base REV [PATH]..."
)]
pub struct DiffArgs {
    /// Two files (PTX, .fatbin or .cubin) or two folders; with --base, the paths to compare [default: the whole project]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit with 1 for what `rebuild` would refuse without --accept-changes
    #[arg(long)]
    exit_code: bool,
}

pub fn run(args: &DiffArgs, context: &Context) -> Result<Report> {
    let cwd = context.environment.cwd();
    let mut report = Report::default();
    let differences = match (&args.base, &args.paths[..], pairs::of_driver(cwd, &args.paths)) {
        (Some(revision), paths, _) => {
            let folder = if paths.is_empty() { root::find(cwd).unwrap_or(cwd) } else { cwd };
            let git = Git::open(context.environment, folder)?;
            let tree = git.tree(revision)?;
            let mut pairs = pairs::of_revision(&git, (revision, &tree), folder, paths)?;
            report.findings = records::attach(&git, &tree, folder, &mut pairs);
            diff::compare(&pairs, context.verbose)?
        }
        (None, [old, new], _) => diff::compare(&pairs::of_paths(cwd, old, new)?, context.verbose)?,
        (None, _, Some(pair)) => {
            // Git prints nothing around a driver's output.
            report.heading(format!("diff --ptx {}", pair.path));
            diff::compare(&[pair], context.verbose)?
        }
        // During a merge, git gives its driver a conflicted file's path and nothing else.
        (None, [path], _) if context.environment.get("GIT_DIFF_PATH_TOTAL").is_some() => {
            report.line(format!("{} is unmerged", path.display()));
            Differences::default()
        }
        _ => {
            let problem = "diff needs two files, two folders, or a revision";
            let help = "run `ptxbuild diff OLD NEW`, or `ptxbuild diff --base HEAD`";
            return Err(Error::usage(problem, help));
        }
    };
    let Differences { files, binaries } = differences;
    if !files.is_empty() || binaries.is_empty() {
        prose::describe(&mut report, &files, context.verbose);
    }
    let moves = files.iter().flat_map(|file| file.moves.clone()).collect();
    moves::describe(&mut report, "Registers and memory", moves);
    binaries::describe(&mut report, &binaries);
    report.field("binaries", Vec::from_iter(binaries.iter().map(json::binary)));
    report.field("files", Vec::from_iter(files.iter().map(json::file)));
    report.findings.extend(files.iter().flat_map(|file| findings(file, args.exit_code)));
    for binary in &binaries {
        let faults = binary.faults.iter().cloned();
        report.findings.extend(faults.map(|it| if args.exit_code { it } else { it.warning() }));
        if args.exit_code && files.iter().all(|file| file.path != binary.path) {
            report.findings.extend(binary.refusals());
        }
    }
    Ok(report)
}

fn findings(file: &FileDiff, is_gate: bool) -> Vec<Finding> {
    if file.status == DiffStatus::Identical {
        return file.faults[1].iter().cloned().map(Finding::warning).collect();
    }
    let [old, new] = file.faults.clone();
    let mut findings = Vec::new();
    if file.old.is_none() {
        let help = "that is the old version, so there is nothing to compare with";
        findings.extend(old.into_iter().map(|fault| fault.help(help).warning()));
    }
    if is_gate {
        findings.extend(new.into_iter().chain(file.refusals()));
    } else {
        findings.extend(new.into_iter().map(Finding::warning));
    }
    findings
}
