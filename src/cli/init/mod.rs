//! `ptxbuild init`

mod account;
mod json;
mod summary;

use super::context::Context;
use super::render::{Report, row};
use crate::commands::init::{self, InitOptions, InitReport};
use crate::commands::log;
use crate::diagnostic::{Code, Finding, Result};
use crate::util::text;

const MOST_IMAGES: usize = 4;

pub fn run(options: &InitOptions, context: &Context) -> Result<Report> {
    let adoption = init::run(&context.machine(), context.environment.cwd(), options)?;
    let InitReport { files, foreign, written, .. } = &adoption;

    let mut report = Report::of(with_history(adoption.findings.clone(), context));
    let rows = files.iter().map(|file| {
        let nvcc = file.build.map(|build| build.to_string()).unwrap_or_default();
        let target = match (&file.targets, file.moved_from) {
            (Some(targets), _) if targets.images() > MOST_IMAGES => {
                let newest = targets.all().last().copied().unwrap_or(file.arch);
                format!("{} images, up to {newest}", targets.images())
            }
            (Some(targets), _) if targets.images() > 0 => targets.to_string(),
            (_, Some(old)) => format!("{old} -> {}", file.arch),
            _ => file.arch.to_string(),
        };
        row![file.path, summary::label(file), nvcc, target, file.settings]
    });
    report.table(&["file", "result", "nvcc", "target", "flags"], rows);
    let rows = foreign.iter().map(|file| {
        row![file.path, "frozen", file.interface.target, text::join(&file.inputs, ", ")]
    });
    report.table(&["file", "result", "target", "likely inputs"], rows);
    if options.dry_run {
        for (path, text) in written {
            report.heading(path.as_str());
            report.code(if path.has_extension("toml") { "toml" } else { "cuda" }, text);
        }
    }
    report.summary = account::lines(&adoption.account, context.verbose);
    report.summary.extend(summary::lines(&adoption, options));
    if let Some(command) = command_to_repeat(options) {
        let note = format!("init remembers no options; to run it again, start from `{command}`");
        report.summary.push(note);
    }
    json::describe(&mut report, &adoption, options);
    Ok(report)
}

/// Names the commit that left a file behind, where git can tell. Without a history nothing is lost.
fn with_history(mut findings: Vec<Finding>, context: &Context) -> Vec<Finding> {
    let is_unreproduced = |finding: &Finding| finding.code == Code::NotReproducible;
    let history = || {
        log::run(context.environment, context.environment.cwd(), &[".".into()], Some("HEAD"), false)
    };
    let Some(Ok(log)) = findings.iter().any(is_unreproduced).then(history) else { return findings };
    for finding in findings.iter_mut().filter(|it| is_unreproduced(it)) {
        let behind = log.behind.iter().find(|it| Some(it.path.as_str()) == finding.path());
        if let Some(commit) = behind.and_then(|behind| behind.since) {
            finding
                .details
                .push(format!("its source changed in {}, and it did not", log.cite(commit)));
        }
    }
    findings
}

/// The command with the options that say what the project is, if there were any.
fn command_to_repeat(options: &InitOptions) -> Option<String> {
    let mut words: Vec<&str> = options.paths.iter().map(String::as_str).collect();
    let logs = Vec::from_iter(options.commands.iter().map(|path| path.display().to_string()));
    for (option, values) in [
        ("--exclude", &options.exclude),
        ("-I", &options.include),
        ("--flag", &options.flags),
        ("--commands", &logs),
    ] {
        words.extend(values.iter().flat_map(|value| [option, value]));
    }
    let words = shlex::try_join(words).ok().filter(|words| !words.is_empty())?;
    let form = if options.build_time { " --build-time" } else { "" };
    Some(format!("ptxbuild init --force{form} {words}"))
}
