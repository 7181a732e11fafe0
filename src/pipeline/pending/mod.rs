//! Collects, file by file, the findings, the next lock, and what to write.

mod departed;
mod derived;
mod outputs;

use std::collections::HashMap;

use super::commit::Commit;
use super::journal::Acceptances;
use super::{RebuildOptions, RebuildReport, Selection, ignored_by_git};
use crate::check::Survey;
use crate::config::{LOCK_FILE, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Project;
use crate::lock::{Contents, Lock, Locked, Record};
use crate::system::Environment;

pub struct Pending<'a> {
    project: &'a Project,
    options: &'a RebuildOptions,
    selection: &'a Selection,
    accepted_before: Acceptances,
    pub report: RebuildReport,
    /// The next lock.
    next: Contents,
    /// What kept records would be if they were written today. That alone is no reason to write.
    migrations: HashMap<RelPath, Record>,
    pub commit: Commit<'a>,
}

impl<'a> Pending<'a> {
    pub(super) fn new(
        project: &'a Project,
        options: &'a RebuildOptions,
        selection: &'a Selection,
        accepted_before: Acceptances,
    ) -> Self {
        let (report, next, migrations) = Default::default();
        Self {
            project,
            options,
            selection,
            accepted_before,
            report,
            next,
            migrations,
            commit: Commit::new(project),
        }
    }

    /// Faults of kernels that were not named are warnings, so a project can adopt a file at a time.
    fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>, is_selected: bool) {
        let counts = is_selected || self.selection.is_build();
        self.report.findings.extend(
            findings.into_iter().map(|finding| if counts { finding } else { finding.warning() }),
        );
    }

    /// Reports each refusal as an error, or as accepted. Returns whether all are accepted.
    fn settle(&mut self, refusals: Vec<Finding>, was_accepted: bool) -> bool {
        let mut are_all_accepted = true;
        for refusal in refusals {
            // Nothing in a build's folder is locked, but a file that someone else put there is theirs.
            if self.selection.is_build() && refusal.code != Code::Unlocked {
                continue;
            } else if was_accepted || self.options.accept.has(refusal.code) {
                self.report.accepted.push(refusal);
            } else {
                self.report.findings.push(refusal);
                are_all_accepted = false;
            }
        }
        are_all_accepted
    }

    /// Orphans, and what holds for the plan as a whole.
    pub(super) fn add_the_rest(&mut self, survey: &Survey) {
        let Self { project, selection, .. } = *self;
        for finding in survey.gpu_findings() {
            let path = RelPath::root().join(finding.path().unwrap_or_default());
            let is_selected = project
                .output(&path)
                .map_or(selection.is_all(), |output| selection.has_output(output));
            self.add_findings([finding], is_selected);
        }
        self.add_findings(survey.orphan_findings(), selection.is_all());
        self.report.findings.extend(survey.lock_conflict().filter(|_| selection.is_build()));
        let committed = self.next.outputs.iter().filter(|record| record.path().in_out().is_none());
        let planned = committed.filter_map(|it| Some((project.output(it.path())?, it.compiled()?)));
        self.report.findings.extend(Survey::mixed_builds(planned));
        self.report.left_for_build = project.left_for_build.len();
    }

    /// The records of the next lock.
    pub fn records(&self) -> &[Locked] {
        &self.next.outputs
    }

    /// Writes everything, unless there is an error or this is a dry run.
    pub fn commit(self, environment: &Environment) -> Result<RebuildReport> {
        let Self {
            project, options, selection, mut report, next, mut migrations, mut commit, ..
        } = self;
        report.committed = !options.dry_run && !report.findings.iter().any(Finding::is_error);
        if !report.committed {
            return Ok(report);
        }
        let (old, next) = (&project.lock, Lock::from(next));
        // A lock of an older format is migrated by the first run that writes anything.
        if old.is_conflicted || commit.changes_an_output() || !old.has_records_of(&next) {
            let mut own = next.contents_where(|path| selection.may_write(path));
            for locked in &mut own.outputs {
                if let Some(record) = migrations.remove(locked.path()) {
                    *locked = Locked::Compiled(record);
                }
            }
            if !selection.is_build() {
                let paths: Vec<RelPath> =
                    project.files().cloned().chain([RelPath::root().join(LOCK_FILE)]).collect();
                report.findings.extend(ignored_by_git(environment, &project.root, &paths));
                report.migrated = old.has_older_format;
            }
            commit.write_lock(&own.into())?;
        }
        commit.apply()?;
        Ok(report)
    }
}
