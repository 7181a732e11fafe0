//! `ptxbuild init`

mod json;
mod summary;

use super::context::Context;
use super::render::{Report, row};
use crate::commands::init::{self, InitOptions, InitReport};
use crate::diagnostic::Result;

pub fn run(options: &InitOptions, context: &Context) -> Result<Report> {
    let adoption = init::run(&context.machine(), context.environment.cwd(), options)?;
    let InitReport { files, written, .. } = &adoption;

    let mut report = Report::of(adoption.findings.clone());
    let rows = files.iter().map(|file| {
        let nvcc = file.build.map(|build| build.to_string()).unwrap_or_default();
        let target =
            file.moved_from.map_or(file.arch.to_string(), |old| format!("{old} -> {}", file.arch));
        row![file.path, summary::label(file), nvcc, target, file.settings]
    });
    report.table(&["file", "result", "nvcc", "target", "flags"], rows);
    if options.dry_run {
        for (path, text) in written {
            report.heading(path.as_str());
            report.code(if path.has_extension("toml") { "toml" } else { "cuda" }, text);
        }
    }
    report.summary = summary::lines(&adoption, options);
    if let Some(command) = command_to_repeat(options) {
        let note = format!("init remembers no options; to run it again, start from `{command}`");
        report.summary.insert(1, note);
    }
    json::describe(&mut report, &adoption, options);
    Ok(report)
}

/// The command with the options that say what the project is, if there were any.
fn command_to_repeat(options: &InitOptions) -> Option<String> {
    let mut words: Vec<&str> = options.paths.iter().map(String::as_str).collect();
    for (option, values) in
        [("--exclude", &options.exclude), ("-I", &options.include), ("--flag", &options.flags)]
    {
        words.extend(values.iter().flat_map(|value| [option, value]));
    }
    let words = shlex::try_join(words).ok().filter(|words| !words.is_empty())?;
    let form = if options.build_time { " --build-time" } else { "" };
    Some(format!("ptxbuild init --force{form} {words}"))
}
