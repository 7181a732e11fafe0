//! `ptxbuild diff`

mod binaries;
mod json;
mod prose;

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::context::Context;
use super::moves;
use super::render::{Report, row};
use crate::commands::diff::records::{self, Review};
use crate::commands::diff::revisions::{self, Span};
use crate::commands::diff::{self, DiffStatus, Differences, FileDiff, pairs};
use crate::config::root;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::system::git::Git;
use crate::util::text;

const MOST_NAMES: usize = 3;
const USAGE: &str = "ptxbuild diff [OPTIONS] OLD NEW
       ptxbuild diff [OPTIONS] --base REV [PATH]...
       ptxbuild diff [OPTIONS] A..B [PATH]...";

#[derive(Debug, clap::Args)]
#[command(override_usage = USAGE)]
pub struct DiffArgs {
    /// Two files (PTX, .fatbin or .cubin; each may be REV:PATH) or two folders; after --base or a range, the paths to compare [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit with 1 for what `rebuild` would refuse without --accept-changes
    #[arg(long)]
    exit_code: bool,
}

impl DiffArgs {
    /// Whether it names no path.
    pub fn is_of_project(&self) -> bool {
        self.paths.len() <= usize::from(self.base.is_none())
    }
}

pub fn run(args: &DiffArgs, context: &Context) -> Result<Report> {
    let cwd = context.environment.cwd();
    let mut report = Report::default();
    let range = args
        .paths
        .split_first()
        .and_then(|(first, rest)| Some((revisions::as_range(cwd, first)?, rest)));
    let driver = pairs::of_driver(cwd, &args.paths);
    let span = args
        .base
        .as_deref()
        .map(|base| (base, &args.paths[..]))
        .or(range.filter(|_| driver.is_none()));
    let mut review = Review::default();
    let differences = match (span, &args.paths[..], driver) {
        (Some((revisions, paths)), ..) => {
            let folder = if paths.is_empty() { root::find(cwd).unwrap_or(cwd) } else { cwd };
            let git = Git::open(context.environment, folder)?;
            let span = Span::of(&git, revisions, paths.is_empty())?;
            let mut pairs = pairs::of_span(&git, &span, folder, paths)?;
            review = records::attach(context.environment, (&git, &span), folder, &mut pairs)?;
            diff::compare(&pairs, context.verbose)?
        }
        (None, [old, new], _) => {
            diff::compare(&pairs::of_paths(context.environment, old, new)?, context.verbose)?
        }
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
    causes(&mut report, review);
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

/// Files with the same causes share a row, since a new flag or toolkit reaches many.
fn causes(report: &mut Report, Review { causes, warnings }: Review) {
    let mut groups: BTreeMap<&[String], Vec<&String>> = BTreeMap::new();
    for (path, causes) in &causes {
        groups.entry(causes).or_default().push(path);
    }
    if !groups.is_empty() {
        report.heading("Causes");
        let cells = |(causes, paths): (&&[String], &Vec<_>)| {
            row![text::join_some(paths.iter(), MOST_NAMES), causes.join("; ")]
        };
        report.long_table(&["file", "cause"], groups.iter().map(cells));
    }
    report.field("causes", &causes);
    let unbuilt = warnings.iter().filter(|warning| warning.code == Code::Stale).count();
    if unbuilt > 0 {
        report.summary.push(format!(
            "this leaves out the changes of {} not rebuilt",
            text::count(unbuilt, "file")
        ));
    }
    report.findings.extend(warnings);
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
