//! What to run, and within which limits.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use super::finished::Finished;
#[cfg(feature = "cli")]
use super::piped::Piped;
use super::running::Running;
use crate::diagnostic::Result;
use crate::system::Variables;

/// More than any compiler's honest diagnostics.
const DEFAULT_OUTPUT_LIMIT: usize = 8 << 20;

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
        Finished::of(|| {
            Running::start(&self.expression(), None)?.finish(self.time_limit, self.output_limit)
        })
    }

    /// Sends one line to `server`, which is this program, and is started if there is none.
    /// It stays only if it has answered, and that counts as a success.
    pub fn ask(&self, server: &mut Option<Running>, request: &[u8]) -> Result<Finished> {
        Finished::of(|| {
            let start = || Running::start(&self.expression(), Some(io::pipe()?));
            let mut running = server.take().map_or_else(start, Ok)?;
            running.send(request);
            let finished = running.finish(self.time_limit, self.output_limit)?;
            *server = running.is_serving().then_some(running);
            Ok(finished)
        })
    }

    /// Starts the program, for a caller that speaks its protocol.
    #[cfg(feature = "cli")]
    pub fn piped(&self) -> io::Result<Piped> {
        Piped::start(&self.expression())
    }

    fn expression(&self) -> duct::Expression {
        let expression = duct::cmd(self.program.as_os_str(), &self.args)
            .full_env(self.variables.iter().cloned());
        self.cwd.iter().fold(expression.unchecked(), |it, cwd| it.dir(cwd))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| write!(f, " {}", arg.display()))
    }
}
