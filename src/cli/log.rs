//! `ptxbuild log`

use std::path::PathBuf;

use serde_json::json;

use super::context::Context;
use super::render::{Report, row};
use crate::commands::log::{self, Behind, Entry, Event, Log};
use crate::config::root;
use crate::diagnostic::{Code, Finding, Result};
use crate::system::git::history::Commit;
use crate::util::text;

const MOST_NAMES: usize = 3;

#[derive(Debug, clap::Args)]
pub struct LogArgs {
    /// Files of device code, their sources, or folders [default: the whole project, or this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show only the commits that this revision does not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

pub fn run(args: &LogArgs, context: &Context) -> Result<Report> {
    let cwd = context.environment.cwd();
    let root = root::find(cwd);
    let whole = [root.unwrap_or(cwd).to_owned()];
    let paths = if args.paths.is_empty() { &whole } else { &args.paths[..] };
    let log = log::run(context.environment, cwd, paths, args.since.as_deref(), context.verbose)?;

    let help = match root {
        Some(_) => "run `ptxbuild rebuild`; for a frozen file, `ptxbuild check` says what to do",
        None => "run `ptxbuild init` if it has no kernels.toml yet, and then `ptxbuild rebuild`",
    };
    let mut report = Report::of(log.behind.iter().map(|it| finding(it, &log).help(help)).collect());
    let most = if context.verbose { usize::MAX } else { MOST_NAMES };
    let by_commit = || log.entries.chunk_by(|a, b| a.commit == b.commit);
    for entries in by_commit() {
        let Commit { id, date, subject, .. } = &log.commits[entries[0].commit];
        report.heading(format!("{} {date} {subject}", id.short()));
        let what = |entry: &Entry| text::join(entry.events.iter().map(|it| words(it, most)), "; ");
        report.long_table(&[], entries.iter().map(|entry| row![entry.path, what(entry)]));
    }
    let (commits, files) =
        (text::count(by_commit().count(), "commit"), text::count(log.files, "file"));
    report.summary.push(format!("{commits} for {files}; {} behind today", log.behind.len()));
    let boundaries =
        Vec::from_iter((0..log.commits.len()).filter(|at| log.commits[*at].is_boundary));
    if !boundaries.is_empty() {
        let ends = text::join(boundaries.iter().map(|at| log.cite(*at)), ", ");
        report.summary.push(format!("this clone is shallow, and ends at {ends}"));
        report.summary.push("`git fetch --unshallow` brings what came before".to_owned());
    }

    let entries = log.entries.iter().map(|Entry { commit, path, events }| {
        let Commit { id, date, subject, .. } = &log.commits[*commit];
        json!({ "commit": id, "date": date, "subject": subject, "path": path, "events": events })
    });
    let id_at = |at: usize| &log.commits[at].id;
    let behind = log.behind.iter().map(|it| {
        let (path, inputs, since) = (&it.path, &it.inputs, it.since.map(id_at));
        json!({ "path": path, "inputs": inputs, "since": since })
    });
    report.field("commits", Vec::from_iter(entries));
    report.field("behind", Vec::from_iter(behind));
    report.field("shallow", Vec::from_iter(boundaries.into_iter().map(id_at)));
    Ok(report)
}

fn finding(Behind { path, inputs, since }: &Behind, log: &Log) -> Finding {
    let since = since.map(|at| format!(", first in {}", log.cite(at))).unwrap_or_default();
    let finding = Finding::about(Code::Stale, path, "is behind its source").warning();
    finding.detail(format!("{} changed{since}", text::join_some(inputs.iter(), MOST_NAMES)))
}

fn words(event: &Event, most: usize) -> String {
    let with = |what: &str, names: &[String]| match names {
        [] => what.to_owned(),
        _ => format!("{what}: {}", text::join_some(names.iter(), most)),
    };
    match event {
        Event::Added => "added".to_owned(),
        Event::Removed => "removed".to_owned(),
        Event::IsaRaised { from, to } => format!("ISA raised from {from} to {to}"),
        Event::IsaLowered { from, to } => format!("ISA lowered from {from} to {to}"),
        Event::TargetChanged { from, to } => format!("target changed from {from} to {to}"),
        Event::InterfaceChanged { names, breaking: true } => with("interface changed", names),
        Event::InterfaceChanged { names, breaking: false } => with("entries added", names),
        Event::CodeChanged { names } => with("code changed", names),
        Event::NotRebuilt { inputs } => {
            format!("not rebuilt after a change to {}", text::join_some(inputs.iter(), most))
        }
    }
}
