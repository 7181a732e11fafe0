//! Where the project's files lie on this machine: under its root, or in an SDK that a variable names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::{InputPath, RelPath};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Roots {
    /// Canonical.
    pub project: PathBuf,
    /// What `{out}` stands for, during a build. Canonical.
    pub out: Option<PathBuf>,
    /// By variable, for those that are set.
    sdks: BTreeMap<String, PathBuf>,
}

impl Roots {
    pub fn new(project: &Path) -> Self {
        Self { project: project.to_owned(), out: None, sdks: BTreeMap::new() }
    }

    pub fn set(&mut self, variable: &str, folder: PathBuf) {
        self.sdks.insert(variable.to_owned(), dunce::canonicalize(&folder).unwrap_or(folder));
    }

    /// Brings an [absolute folder](InputPath::of_absolute) into reach, if this machine has it.
    pub fn add_absolute(&mut self, folder: &str) {
        if let Some((variable, _)) = InputPath::of_absolute(folder).in_sdk()
            && Path::new(folder).is_absolute()
            && Path::new(folder).is_dir()
        {
            self.set(variable, folder.into());
        }
    }

    pub fn sdk(&self, variable: &str) -> Option<&Path> {
        self.sdks.get(variable).map(PathBuf::as_path)
    }

    /// The folder that an output's path starts at, and the way from there.
    pub fn split(&self, path: &RelPath) -> (&Path, RelPath) {
        match self.out.as_deref().zip(path.in_out()) {
            Some((out, rest)) => (out, RelPath::root().join(rest)),
            None => (&self.project, path.clone()),
        }
    }

    /// Where an output is.
    pub fn place(&self, path: &RelPath) -> PathBuf {
        let (base, rest) = self.split(path);
        rest.under(base)
    }

    /// False for a path in an SDK whose variable is unset, or in an absolute folder that is not there.
    pub fn reaches(&self, path: &InputPath) -> bool {
        path.in_sdk().is_none_or(|(variable, _)| self.sdks.contains_key(variable))
    }

    /// Where `path` is. If it is out of [reach](Self::reaches), nothing is there.
    pub fn locate(&self, path: &InputPath) -> PathBuf {
        let in_sdk = path.in_sdk().and_then(|(variable, rest)| Some((self.sdk(variable)?, rest)));
        let (base, rest) = in_sdk.unwrap_or((&self.project, path.as_str()));
        let mut place = base.to_owned();
        place.extend(rest.split('/').filter(|part| !matches!(*part, "" | ".")));
        place
    }

    /// Whether `..` leads from `folder` to its [parent](InputPath::parent), as it does unless it is a link.
    pub fn climbs_to_parent(&self, folder: &InputPath) -> bool {
        let real = |path: InputPath| dunce::canonicalize(self.locate(&path)).ok();
        folder.parent().and_then(real).is_some_and(|parent| real(folder.join("..")) == Some(parent))
    }
}
