//! Prints a command's result, and chooses its exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::AutoStream;

use super::render::{Report, Verbosity, github, human, json, markdown, msbuild, step_summary};
use crate::diagnostic::{Code, Error};
use crate::graph::Project;
use crate::system::Environment;
use crate::system::process::interrupt;

const FOUND_ERRORS: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    #[default]
    Human,
    Json,
    Github,
    Markdown,
    Msbuild,
}

pub struct Printer {
    format: OutputFormat,
    verbosity: Verbosity,
    /// Where findings' paths start.
    base: PathBuf,
    csproj: Option<PathBuf>,
    annotation_prefix: String,
    step_summary: Option<PathBuf>,
}

impl Printer {
    pub fn new(format: OutputFormat, verbosity: Verbosity) -> Self {
        let (base, csproj, annotation_prefix, step_summary) = Default::default();
        Self { format, verbosity, base, csproj, annotation_prefix, step_summary }
    }

    /// Notes that findings' paths start at `base`. GitHub wants them from the workspace, and MSBuild whole.
    pub fn locate(&mut self, environment: &Environment, base: &Path) {
        (self.base, self.csproj) = (base.to_owned(), environment.path("_PTXBUILD_PROJECT"));
        self.step_summary =
            environment.path("GITHUB_STEP_SUMMARY").filter(|_| self.format == OutputFormat::Github);
        let workspace =
            environment.path("GITHUB_WORKSPACE").and_then(|path| dunce::canonicalize(path).ok());
        if let Some(inside) = workspace.and_then(|workspace| base.strip_prefix(workspace).ok()) {
            self.annotation_prefix =
                inside.iter().map(|name| format!("{}/", name.display())).collect();
        }
    }

    pub fn report(&self, report: Report) -> ExitCode {
        let code = if report.is_ok() { 0 } else { FOUND_ERRORS };
        self.print(report, code)
    }

    pub fn failure(&self, error: &Error, json_array: Option<&str>) -> ExitCode {
        let interrupted = error.finding().code == Code::Interrupted;
        let code = if interrupted { interrupt::EXIT_CODE } else { COULD_NOT_RUN };
        if self.format == OutputFormat::Human {
            complain(error);
            return code.into();
        }
        let mut report = Report::of(vec![error.finding().clone()]);
        if let Some(name) = json_array {
            report.field(name, [(); 0]);
        }
        self.print(report, code)
    }

    fn print(&self, mut report: Report, code: u8) -> ExitCode {
        if self.verbosity == Verbosity::Quiet && !report.is_answer {
            report.blocks.clear();
            report.summary.clear();
        }

        if let Some(path) = &self.step_summary
            && let Err(cause) = step_summary::append(path, &report)
        {
            report.findings.push(Error::io("write", path, &cause).finding().clone().warning());
        }
        // Whoever reads the Markdown cannot run the command again.
        if self.verbosity < Verbosity::Verbose && self.format != OutputFormat::Markdown {
            report.shorten();
        }
        let text = match self.format {
            OutputFormat::Human => {
                let width =
                    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
                human::render(&report, AutoStream::choice(&io::stdout()), width)
            }
            OutputFormat::Json => json::render(&report),
            OutputFormat::Github => github::render(&report, &self.annotation_prefix),
            OutputFormat::Markdown => markdown::render(&report),
            OutputFormat::Msbuild => {
                let project = report.findings.first().and_then(|_| Project::load(&self.base).ok());
                msbuild::render(
                    &report,
                    &msbuild::Places {
                        base: self.base.clone(),
                        project,
                        csproj: self.csproj.clone(),
                    },
                )
            }
        };
        let mut stdout = anstream::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            // A reader that stops early, as `head` does, changes nothing about the result.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                complain(&Error::io("write to", Path::new("standard output"), &cause));
                COULD_NOT_RUN.into()
            }
            _ => code.into(),
        }
    }
}

fn complain(error: &Error) {
    let report = Report::of(vec![error.finding().clone()]);
    let text = human::render(&report, AutoStream::choice(&io::stderr()), None);
    // Nobody is left to tell if standard error is closed.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Prints help, the version, or a mistake in the arguments; the last as JSON if that was asked for.
pub fn usage_error(error: &clap::Error, args: &[OsString]) -> ExitCode {
    let wants_json = args.iter().any(|arg| arg == "--format=json")
        || args.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json");
    if error.use_stderr() && wants_json {
        let text = error.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let error = Error::usage(message, "see `ptxbuild help`");
        return Printer::new(OutputFormat::Json, Verbosity::Normal).failure(&error, None);
    }
    let _ = error.print();
    if error.use_stderr() { COULD_NOT_RUN.into() } else { ExitCode::SUCCESS }
}
