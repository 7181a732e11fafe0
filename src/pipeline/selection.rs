//! The kernels that a command line names.

use std::collections::HashSet;

use super::usage_error;
use crate::config::{Glob, RelPath};
use crate::diagnostic::{Code, Error, Result};
use crate::graph::{Binary, FrozenOutput, Output, Project};
use crate::lock::Locked;
use crate::util::text;

/// Kernels by name, glob, source or output. No names means all.
#[derive(Debug, Default)]
pub struct Selection {
    exact: HashSet<String>,
    patterns: Vec<Glob>,
    /// In a build: all that goes to `{out}`, and nothing else.
    is_build: bool,
}

impl Selection {
    pub fn new(project: &Project, names: &[String]) -> Result<Self> {
        let mut known: HashSet<&str> = HashSet::new();
        known.extend(
            project.outputs.iter().flat_map(|it| names_of(&it.name, Some(&it.source), &it.path)),
        );
        known.extend(
            project.frozen.iter().flat_map(|it| names_of(&it.name, it.source.as_ref(), &it.path)),
        );
        known.extend(
            project.lock.all().flat_map(|it| names_of(it.kernel(), it.source(), it.path())),
        );
        known.extend(project.binaries.iter().map(|binary| binary.path.as_str()));
        let mut selection = Self::default();
        for name in names {
            let pattern: Glob = name.parse().map_err(usage_error)?;
            if !known.contains(pattern.as_str()) && !known.iter().any(|name| pattern.matches(name))
            {
                let help = text::suggest(
                    name,
                    "kernels",
                    project
                        .outputs
                        .iter()
                        .map(|output| &*output.name)
                        .chain(project.frozen.iter().map(|output| &*output.name)),
                );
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

    pub fn for_build() -> Self {
        Self { is_build: true, ..Self::default() }
    }

    pub fn is_build(&self) -> bool {
        self.is_build
    }

    /// A build writes nothing in the project.
    pub fn may_write(&self, path: &RelPath) -> bool {
        self.is_build == path.in_out().is_some()
    }

    pub fn has_binary(&self, binary: &Binary, has_an_input: bool) -> bool {
        self.may_write(&binary.path)
            && (has_an_input || self.has(names_of(&binary.name, None, &binary.path)))
    }

    /// For a file that has left the plan.
    pub fn has_leftover(&self, kernel: &str, path: &RelPath) -> bool {
        self.may_write(path) && self.has(names_of(kernel, None, path))
    }

    pub fn is_all(&self) -> bool {
        self.exact.is_empty() && self.patterns.is_empty()
    }

    pub fn has_output(&self, output: &Output) -> bool {
        self.may_write(&output.path)
            && self.has(names_of(&output.name, Some(&output.source), &output.path))
    }

    pub fn has_frozen(&self, output: &FrozenOutput) -> bool {
        self.may_write(&output.path)
            && self.has(names_of(&output.name, output.source.as_ref(), &output.path))
    }

    pub fn has_record(&self, record: &Locked) -> bool {
        self.may_write(record.path())
            && self.has(names_of(record.kernel(), record.source(), record.path()))
    }

    fn has<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        let is_named = |name: &str| {
            self.exact.contains(name) || self.patterns.iter().any(|pattern| pattern.matches(name))
        };
        self.is_all() || names.any(is_named)
    }
}

/// What an output can be called by.
fn names_of<'a>(
    kernel: &'a str,
    source: Option<&'a RelPath>,
    path: &'a RelPath,
) -> impl Iterator<Item = &'a str> {
    [kernel, path.as_str()].into_iter().chain(source.map(RelPath::as_str))
}
