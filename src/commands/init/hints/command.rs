//! One nvcc command of a script or a log, as it runs for one kernel.

use super::settings::{KnownFlag, KnownFlags};
use super::targets::Targets;
use crate::config::{FileKind, Include, RelPath, Standard};
use crate::cuda::Release;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NvccCommand {
    /// The script or the log.
    pub script: RelPath,
    pub line: usize,
    /// `None` if it makes an object file.
    pub kind: Option<FileKind>,
    pub flags: KnownFlags,
    pub other_flags: Vec<String>,
    pub std: Option<Standard>,
    pub targets: Targets,
    /// The ends of the source's and the output's paths, as far as they hold no variable.
    pub source: Option<RelPath>,
    pub output: Option<RelPath>,
    /// Both paths in full, if they hold none. An output that is not in the project starts with `..`.
    pub paths: Option<(RelPath, RelPath)>,
    /// Whether the script singles this kernel out.
    pub is_specific: bool,
    /// Whether every variable that could hold a flag was followed.
    pub is_complete: bool,
    pub has_open_arch: bool,
    pub logged: Option<Logged>,
}

/// What only a command that really ran can tell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Logged {
    pub include: Vec<Include>,
    /// That of its nvcc, if the path tells.
    pub release: Option<Release>,
    /// The macros that its options for host code define.
    pub implied: Vec<KnownFlag>,
}

impl NvccCommand {
    /// Whether nothing in it is left to guess. A log has its own warnings.
    pub fn is_followed(&self) -> bool {
        self.logged.is_some() || (self.is_complete && !self.has_open_arch)
    }

    /// Whether this command could be the one that compiles `source` to `output`.
    pub fn covers(&self, source: &RelPath, output: Option<&RelPath>) -> bool {
        let fits = |spelled: &Option<RelPath>, path: &RelPath| {
            let Some(spelled) = spelled else { return true };
            spelled.as_str().rsplit('/').zip(path.as_str().rsplit('/')).all(|(a, b)| a == b)
        };
        let is_its_source = match self.logged {
            Some(_) => self.source.as_ref() == Some(source),
            None => fits(&self.source, source),
        };
        is_its_source && output.is_none_or(|output| fits(&self.output, output))
    }

    /// Whether the command spells out both the source and the output.
    pub fn names(&self, source: &RelPath, output: &RelPath) -> bool {
        self.source.is_some() && self.output.is_some() && self.covers(source, Some(output))
    }

    /// Where it writes what it makes of `source`. It runs in the project's folder or in the script's.
    pub fn place_for(&self, source: &RelPath) -> Option<RelPath> {
        let (own, output) = self.paths.as_ref()?;
        let mut folders = [RelPath::root(), self.script.parent()].into_iter();
        Some(folders.find(|folder| folder.join(own.as_str()) == *source)?.join(output.as_str()))
    }

    pub fn is_for_windows(&self) -> bool {
        ["bat", "cmd", "ps1"].iter().any(|extension| self.script.has_extension(extension))
    }
}
