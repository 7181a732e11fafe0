//! How a program ended, and what it said.

use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, io};

use super::{ansi, interrupt};
use crate::diagnostic::Result;

/// How a run ended.
#[derive(Debug)]
pub enum Exit {
    Status(ExitStatus),
    NotStarted(io::Error),
    TimedOut(Duration),
    Flooded,
}

#[derive(Debug)]
pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Exit {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Status(status) if status.success())
    }
}

/// Completes "nvcc ...".
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => match status.code() {
                Some(code) => write!(f, "exited with code {code}"),
                None => write!(f, "was killed ({status})"),
            },
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
            Self::TimedOut(limit) => write!(f, "did not finish in {} s", limit.as_secs()),
            Self::Flooded => f.write_str("printed without end, and was stopped"),
        }
    }
}

impl Finished {
    pub(super) fn of(run: impl FnOnce() -> io::Result<Self>) -> Result<Self> {
        interrupt::check()?;
        let finished = run().unwrap_or_else(|cause| Self {
            exit: Exit::NotStarted(cause),
            stdout: Vec::new(),
            stderr: Vec::new(),
        });
        interrupt::check()?;
        Ok(finished)
    }

    pub fn succeeded(&self) -> bool {
        self.exit.is_success()
    }

    /// Both streams as text: nvcc.exe prints to standard output what nvcc prints to standard error.
    pub fn text(&self) -> String {
        ansi::decode(&[&self.stdout[..], &self.stderr[..]].concat()).into_owned()
    }

    /// Its [message](Self::message_lines), without standard output if there is anything else.
    pub fn complaint(mut self) -> Vec<String> {
        if !self.stderr.is_empty() {
            self.stdout.clear();
        }
        self.message_lines()
    }

    /// What the program said, cut to a length that a person would read.
    pub fn message_lines(&self) -> Vec<String> {
        shortened(self.text().lines())
    }

    /// The same for a compiler that failed, with so few of its warnings that the error stays in sight.
    pub fn error_lines(&self) -> Vec<String> {
        const MOST_WARNINGS: usize = 2;
        let (text, mut warnings, mut is_warning) = (self.text(), 0, false);
        let mut lines = shortened(text.lines().filter(|line| {
            // The lines that quote the source are indented.
            if line.starts_with(|c: char| !c.is_whitespace()) {
                let before_error = line.split(": error").next().unwrap_or_default();
                is_warning = before_error.contains(": warning");
                warnings += usize::from(is_warning);
            }
            !is_warning || warnings <= MOST_WARNINGS
        }));
        if let more @ 1.. = warnings.saturating_sub(MOST_WARNINGS) {
            lines.push(format!("... and {more} more of its warnings"));
        }
        lines
    }
}

fn shortened<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    const MOST_LINES: usize = 200;
    const MOST_CHARACTERS: usize = 2000;
    let mut all = lines.map(str::trim_end).filter(|line| !line.is_empty());
    let shown = all.by_ref().take(MOST_LINES);
    let mut lines: Vec<String> =
        shown.map(|line| line.chars().take(MOST_CHARACTERS).collect()).collect();
    if let more @ 1.. = all.count() {
        lines.push(format!("... and {more} more lines"));
    }
    lines
}
