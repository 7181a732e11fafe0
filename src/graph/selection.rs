//! The kernels that a command line names.

use std::collections::HashSet;

use super::artifact::Artifact;
use super::project::Project;
use crate::config::{FileKind, Glob, RelPath};
use crate::diagnostic::{self, Code, Error, Result};
use crate::lock::Record;
use crate::util::text;

/// Kernels by name, glob, source or output. No names means all.
#[derive(Debug, Default)]
pub struct Selection {
    exact: HashSet<String>,
    patterns: Vec<Glob>,
}

impl Selection {
    #[cfg(feature = "cli")]
    pub fn new(project: &Project, names: &[String]) -> Result<Self> {
        let planned = project.artifacts().iter().filter(|it| it.kind() != FileKind::Bindings);
        let recorded = project.records().filter(|record| record.interface().is_some());
        let mut known: HashSet<&str> = HashSet::new();
        known.extend(planned.clone().flat_map(|it| names_of(it.kernel(), it.source(), it.path())));
        known.extend(recorded.flat_map(|it| names_of(&it.kernel, it.source_path(), &it.path)));
        let mut selection = Self::default();
        for name in names {
            let pattern: Glob = name.parse().map_err(diagnostic::usage_error)?;
            if !known.contains(pattern.as_str()) && !known.iter().any(|name| pattern.matches(name))
            {
                let ptx = planned.filter(|artifact| artifact.kind() == FileKind::Ptx);
                let help = text::suggest(name, "kernels", ptx.map(Artifact::kernel));
                return Err(Error::new(Code::Usage, format!("there is no kernel `{name}`"), help));
            }
            if pattern.is_exact() {
                selection.exact.insert(pattern.as_str().to_owned());
            } else {
                selection.patterns.push(pattern);
            }
        }
        Ok(selection)
    }

    pub fn is_all(&self) -> bool {
        self.exact.is_empty() && self.patterns.is_empty()
    }

    pub fn has(&self, artifact: &Artifact) -> bool {
        self.has_any(artifact.kernel(), artifact.source(), artifact.path())
    }

    pub fn has_record(&self, record: &Record) -> bool {
        self.has_any(&record.kernel, record.source_path(), &record.path)
    }

    /// Bindings follow whichever kernels change, so every selection has them.
    fn has_any(&self, kernel: &str, source: Option<&RelPath>, path: &RelPath) -> bool {
        let is_named = |name: &str| {
            self.exact.contains(name) || self.patterns.iter().any(|pattern| pattern.matches(name))
        };
        self.is_all()
            || FileKind::of(path) == Some(FileKind::Bindings)
            || names_of(kernel, source, path).any(is_named)
    }
}

/// What a file can be called by.
fn names_of<'a>(
    kernel: &'a str,
    source: Option<&'a RelPath>,
    path: &'a RelPath,
) -> impl Iterator<Item = &'a str> {
    [kernel, path.as_str()].into_iter().chain(source.map(RelPath::as_str))
}
