//! What `check` says of a project.

use std::collections::{BTreeMap, BTreeSet};

use super::trust::{self, Trust};
use crate::check::{Departed, FoundFile, PtxFile, Survey};
use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Finding, Result};
use crate::graph::Project;
use crate::host::lookups::Checked;
use crate::lock::{Record, Resources};
use crate::ptx::Interface;

/// What a check found, and the modules that it read, by path.
#[derive(Debug, Default)]
pub struct CheckReport {
    pub findings: Vec<Finding>,
    pub modules: Vec<CheckedModule>,
    pub binaries: usize,
    pub bindings: usize,
    pub left_for_build: usize,
    pub unfollowed_lookups: usize,
}

#[derive(Debug)]
pub struct CheckedModule {
    pub path: String,
    pub interface: Interface,
    /// As the lock records them.
    pub resources: Resources,
    pub trusted: Vec<(Trust, String)>,
}

impl CheckReport {
    pub fn of(project: &Project) -> Result<Self> {
        let (survey, Checked { findings, unfollowed: unfollowed_lookups }) =
            Survey::with_findings(project)?;
        let mut modules = Vec::new();
        let mut add = |path: &RelPath, ptx: Option<PtxFile>, record: Option<&Record>, trusted| {
            if let Some(PtxFile { interface: Ok(interface), .. }) = ptx {
                let resources = record.map(|record| record.resources.clone()).unwrap_or_default();
                modules.push(CheckedModule {
                    path: path.to_string(),
                    interface,
                    resources,
                    trusted,
                });
            }
        };
        for status in survey.statuses {
            let trusted = trust::of(&status, &project.roots);
            add(status.path(), status.file.and_then(|file| file.ptx), status.record, trusted);
        }
        for Departed { record, .. } in survey.departed {
            let file = FoundFile::read(&project.roots, &record.path, &[])?;
            add(&record.path, file.and_then(|file| file.ptx), None, Vec::new());
        }
        survey.orphans.into_iter().for_each(|(path, ptx)| add(&path, Some(ptx), None, Vec::new()));
        modules.sort_by(|a, b| a.path.cmp(&b.path));
        let bindings =
            project.artifacts().iter().filter(|it| it.kind() == FileKind::Bindings).count();
        let (binaries, left_for_build) = (project.binaries().count(), project.left_for_build.len());
        Ok(Self { findings, modules, binaries, bindings, left_for_build, unfollowed_lookups })
    }

    /// How many things of each kind it took on trust.
    pub fn trusted(&self) -> BTreeMap<&Trust, usize> {
        let things: BTreeSet<_> = self.modules.iter().flat_map(|module| &module.trusted).collect();
        let mut counts = BTreeMap::from([(&Trust::Lookup, self.unfollowed_lookups)]);
        things.into_iter().for_each(|(kind, _)| *counts.entry(kind).or_default() += 1);
        counts.retain(|_, count| *count > 0);
        counts
    }
}
