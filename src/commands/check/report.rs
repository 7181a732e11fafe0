//! What `check` says of a project.

use crate::check::{Departed, FoundFile, PtxFile, Status, Survey};
use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Finding, Result};
use crate::graph::Project;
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
}

#[derive(Debug)]
pub struct CheckedModule {
    pub path: String,
    pub interface: Interface,
    /// As the lock records them.
    pub resources: Resources,
}

impl CheckReport {
    pub fn of(project: &Project) -> Result<Self> {
        let (survey, findings) = Survey::with_findings(project)?;
        let mut modules = Vec::new();
        let mut add = |path: &RelPath, ptx: Option<PtxFile>, record: Option<&Record>| {
            if let Some(PtxFile { interface: Ok(interface), .. }) = ptx {
                let resources = record.map(|record| record.resources.clone()).unwrap_or_default();
                modules.push(CheckedModule { path: path.to_string(), interface, resources });
            }
        };
        for Status { artifact, record, file, .. } in survey.statuses {
            add(artifact.path(), file.and_then(|file| file.ptx), record);
        }
        for Departed { record, .. } in survey.departed {
            let file = FoundFile::read(&project.roots, &record.path, &[])?;
            add(&record.path, file.and_then(|file| file.ptx), None);
        }
        survey.orphans.into_iter().for_each(|(path, ptx)| add(&path, Some(ptx), None));
        modules.sort_by(|a, b| a.path.cmp(&b.path));
        let bindings =
            project.artifacts().iter().filter(|it| it.kind() == FileKind::Bindings).count();
        let (binaries, left_for_build) = (project.binaries().count(), project.left_for_build.len());
        Ok(Self { findings, modules, binaries, bindings, left_for_build })
    }
}
