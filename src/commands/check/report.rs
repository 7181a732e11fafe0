//! What `check` says of a project.

use std::collections::HashMap;

use crate::check::Survey;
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
        let records = survey
            .outputs
            .iter()
            .filter_map(|status| status.record.filter(|record| !record.resources.is_empty()));
        let resources: HashMap<_, _> =
            records.map(|record| (&record.path, &record.resources)).collect();
        let planned =
            survey.outputs.into_iter().filter_map(|it| Some((it.output.path.clone(), it.file?)));
        let frozen = survey.frozen.into_iter().map(|it| (it.output.path.clone(), it.file));
        let departed =
            survey.departed.into_iter().filter_map(|(it, file)| Some((it.path().clone(), file?)));
        let mut modules = Vec::new();
        for (path, file) in planned.chain(frozen).chain(departed).chain(survey.orphans) {
            if let Ok(interface) = file.interface {
                let resources = resources.get(&path).copied().cloned().unwrap_or_default();
                modules.push(CheckedModule { path: path.to_string(), interface, resources });
            }
        }
        modules.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self {
            findings,
            modules,
            binaries: project.binaries.len(),
            bindings: project.bindings.len(),
            left_for_build: project.left_for_build.len(),
        })
    }
}
