//! The one place that starts programs.
//!
//! Each child leads a tree of its own, because killing nvcc alone leaves its `cicc` running. Its
//! output is capped, it may have a time limit, and Ctrl-C ends it.

pub mod ansi;
pub mod interrupt;
mod tree;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::Variables;
use crate::diagnostic::Result;

/// More than any compiler's honest diagnostics.
const DEFAULT_OUTPUT_LIMIT: usize = 8 << 20;
/// How long a child's leftovers may keep its pipes open once it has ended.
const DRAIN_TIME: Duration = Duration::from_millis(500);

/// A program to run. It sees only the variables that it is given.
#[derive(Debug, Clone)]
pub struct Command {
    program: PathBuf,
    args: Vec<OsString>,
    variables: Variables,
    cwd: Option<PathBuf>,
    time_limit: Option<Duration>,
    output_limit: usize,
}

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

enum ChildEvent {
    Printed { stream: usize, bytes: Vec<u8> },
    Ended(io::Result<ExitStatus>),
}

impl Command {
    pub fn new(program: impl Into<PathBuf>, variables: Variables) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            variables,
            cwd: None,
            time_limit: None,
            output_limit: DEFAULT_OUTPUT_LIMIT,
        }
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn variables(mut self, variables: Variables) -> Self {
        self.variables.extend(variables);
        self
    }

    pub fn cwd(mut self, folder: &Path) -> Self {
        self.cwd = Some(folder.to_owned());
        self
    }

    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    #[cfg(feature = "cli")]
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = bytes;
        self
    }

    /// Another program, with this one's environment, folder and limits.
    pub fn instead(self, program: impl Into<PathBuf>, args: &[String]) -> Self {
        Self { program: program.into(), args: Vec::new(), ..self }.args(args)
    }

    /// Runs this command as the arguments of `launcher`.
    pub fn through(mut self, launcher: &Path, launcher_args: &[String]) -> Self {
        let program = std::mem::replace(&mut self.program, launcher.to_owned());
        self.args.splice(..0, launcher_args.iter().map(Into::into).chain([program.into()]));
        self
    }

    /// Runs the program to its end. The only error is an interrupt: a program that cannot start,
    /// hangs or dies is a result for the caller to judge.
    pub fn run(&self) -> Result<Finished> {
        interrupt::check()?;
        let finished = self.supervise().unwrap_or_else(|cause| Finished {
            exit: Exit::NotStarted(cause),
            stdout: Vec::new(),
            stderr: Vec::new(),
        });
        interrupt::check()?;
        Ok(finished)
    }

    fn start(&self) -> io::Result<(interrupt::Watched, [PipeReader; 2])> {
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        let mut expression = duct::cmd(self.program.as_os_str(), &self.args)
            .full_env(self.variables.iter().cloned())
            .stdin_null()
            .stdout_file(stdout_end)
            .stderr_file(stderr_end)
            .unchecked();
        if let Some(cwd) = &self.cwd {
            expression = expression.dir(cwd);
        }
        Ok((interrupt::watch(|| tree::ProcessTree::start(&expression))?, [stdout, stderr]))
    }

    fn supervise(&self) -> io::Result<Finished> {
        let (watched, pipes) = self.start()?;
        let (sender, events) = mpsc::sync_channel(16);
        for (stream, pipe) in pipes.into_iter().enumerate() {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || forward(pipe, stream, &sender))?;
        }
        let tree = Arc::clone(&watched.0);
        thread::Builder::new()
            .spawn(move || sender.send(ChildEvent::Ended(tree.wait())).is_ok())?;

        let mut streams = [Vec::new(), Vec::new()];
        let mut exit = None;
        let mut deadline = self.time_limit.map(|limit| Instant::now() + limit);
        while let Some(event) = receive(&events, deadline) {
            match event {
                ChildEvent::Printed { stream, bytes } => {
                    streams[stream].extend(bytes);
                    if streams[stream].len() > self.output_limit {
                        exit = Some(Exit::Flooded);
                        break;
                    }
                }
                ChildEvent::Ended(status) => {
                    exit = Some(Exit::Status(status?));
                    deadline = Some(Instant::now() + DRAIN_TIME);
                }
            }
        }
        let exit = exit.unwrap_or(Exit::TimedOut(self.time_limit.unwrap_or_default()));
        // After a success, what is left may be a launcher's server, which is not ours to stop.
        if !exit.is_success() {
            watched.0.kill();
        }
        let [stdout, stderr] = streams;
        Ok(Finished { exit, stdout, stderr })
    }
}

/// The next event, or `None` at the deadline or when the child and its pipes have all ended.
fn receive(events: &mpsc::Receiver<ChildEvent>, deadline: Option<Instant>) -> Option<ChildEvent> {
    let Some(deadline) = deadline else { return events.recv().ok() };
    events.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()
}

fn forward(mut pipe: PipeReader, stream: usize, sender: &mpsc::SyncSender<ChildEvent>) {
    let mut buffer = [0; 16 << 10];
    loop {
        let bytes = match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(length) => buffer[..length].to_vec(),
        };
        if sender.send(ChildEvent::Printed { stream, bytes }).is_err() {
            return;
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| write!(f, " {}", arg.display()))
    }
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
