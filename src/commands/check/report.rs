//! What `check` says of a project.

use crate::check::Survey;
use crate::config::FileKind;
use crate::diagnostic::{Finding, Result};
use crate::graph::Project;
use crate::lock::Resources;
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
        let planned = survey.statuses.into_iter().map(|it| (it.path(), it.record, it.file));
        let departed = survey.departed.into_iter().map(|it| (&it.record.path, None, it.file));
        let recorded = planned
            .chain(departed)
            .filter_map(|(path, record, file)| Some((path.clone(), record, file?.ptx?)));
        let mut modules = Vec::new();
        for (path, record, ptx) in
            recorded.chain(survey.orphans.into_iter().map(|(path, ptx)| (path, None, ptx)))
        {
            if let Ok(interface) = ptx.interface {
                let resources = record.map(|record| record.resources.clone()).unwrap_or_default();
                modules.push(CheckedModule { path: path.to_string(), interface, resources });
            }
        }
        modules.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self {
            findings,
            modules,
            binaries: project.binaries().count(),
            bindings: project
                .artifacts()
                .iter()
                .filter(|it| it.kind() == FileKind::Bindings)
                .count(),
            left_for_build: project.left_for_build.len(),
        })
    }
}
