//! The process's environment, read once and passed on as a value.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::diagnostic::{Code, Error, IoContext, Result};

/// Variables, in the form that a child process takes them.
pub type Variables = Vec<(OsString, OsString)>;

#[derive(Debug, Clone)]
pub struct Environment {
    variables: Variables,
    cwd: PathBuf,
}

impl Environment {
    /// Reads the real environment. `folder` is `-C`: where to act as if started.
    #[expect(clippy::disallowed_methods, reason = "this is the one place that reads it")]
    pub fn capture(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.unwrap_or(Path::new("."));
        let cwd = dunce::canonicalize(folder).cannot("enter", folder)?;
        if !cwd.is_dir() {
            return Err(Error::io("enter", folder, &std::io::ErrorKind::NotADirectory.into()));
        }
        Ok(Self::new(std::env::vars_os().collect(), cwd))
    }

    pub fn new(variables: Variables, cwd: PathBuf) -> Self {
        Self { variables, cwd }
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let is_name =
            |key: &OsStr| key == name || (cfg!(windows) && key.eq_ignore_ascii_case(name));
        let (_, value) = self.variables.iter().find(|(key, _)| is_name(key))?;
        (!value.is_empty()).then_some(value)
    }

    /// Whether a switch such as `PTXBUILD_NO_SYSTEM_SEARCH` is on.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|value| self.cwd.join(value))
    }

    /// The entries of a variable that is separated as `PATH` is.
    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        let entries = std::env::split_paths(self.get(name).unwrap_or_default());
        let entries = entries.filter(|entry| !entry.as_os_str().is_empty());
        entries.map(|entry| self.cwd.join(entry)).collect()
    }

    /// A time limit given in seconds.
    pub fn seconds(&self, name: &str, default: u64) -> Result<Duration> {
        let Some(value) = self.get(name) else { return Ok(Duration::from_secs(default)) };
        let seconds = value.to_str().and_then(|text| text.trim().parse::<u32>().ok());
        let seconds = seconds.filter(|&seconds| seconds > 0).ok_or_else(|| {
            let problem = format!("{name} is `{}`, which is not a time", value.display());
            Error::new(Code::Usage, problem, "set it to a whole number of seconds")
        })?;
        Ok(Duration::from_secs(seconds.into()))
    }

    /// Every variable whose name `keep` accepts.
    pub fn select(&self, keep: impl Fn(&str) -> bool) -> Variables {
        let kept = self.variables.iter().filter(|(name, _)| keep(&name.to_string_lossy()));
        kept.cloned().collect()
    }

    /// Every variable, for programs that are the user's own, such as git or a conda client.
    pub fn all(&self) -> Variables {
        self.variables.clone()
    }

    pub fn user_folder(&self) -> Option<PathBuf> {
        // A service or a container may have no such variable, and then the system still knows.
        self.path(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).or_else(std::env::home_dir)
    }

    /// Every program called `name` on `PATH`, in order.
    pub fn programs(&self, name: impl AsRef<OsStr>) -> Vec<PathBuf> {
        let hits = which::which_in_all(name, self.get("PATH"), &self.cwd);
        hits.into_iter().flatten().collect()
    }
}
