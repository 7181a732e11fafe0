//! The steps that `rebuild` and `upgrade` share, and the report that `build` gives too.

use std::path::Path;

use super::ignored::ignored_by_git;
use super::load_project;
use super::replaced::Replaced;
use super::summary::Summary;
use crate::check::Survey;
use crate::commit::gate::{self, Accept};

use crate::commit::resources::{self, Move};
use crate::commit::{self, Interrupted, Request, Transaction, Update};
use crate::config::RelPath;
use crate::diagnostic::{Finding, Result};
use crate::exec::MakeOptions;
use crate::graph::{Artifact, Project, Selection};
use crate::ptx::Change;
use crate::system::Machine;

#[derive(Debug, Default)]
pub struct RebuildOptions {
    pub kernels: Vec<String>,
    pub dry_run: bool,
    pub accept: Accept,
    pub make: MakeOptions,
}

#[derive(Debug, Default)]
pub struct RebuildReport {
    pub findings: Vec<Finding>,
    pub kernels: Vec<Summary>,
    pub binaries: Vec<Summary>,
    pub bindings: Vec<Summary>,
    /// The refusals that were lifted.
    pub accepted: Vec<Finding>,
    pub moves: Vec<Move>,
    /// How many sources go to `{out}`, and so were passed over.
    pub left_for_build: usize,
    /// Outputs that left the plan, and whose removal was accepted, each with whether its file stays.
    pub removed: Vec<(RelPath, bool)>,
    /// False after a refusal, and in a dry run.
    pub committed: bool,
    /// Whether the lock moved to a later format.
    pub migrated: bool,
}

/// Loads the project at `root`. Unless this is a dry run, it first deals with a run that was killed.
pub fn load(
    machine: &Machine,
    root: &Path,
    options: &RebuildOptions,
) -> Result<(Project, Interrupted)> {
    let load = || load_project(machine.environment, root);
    if options.dry_run {
        Ok((load()?, Interrupted::default()))
    } else {
        commit::recover(machine, load)
    }
}

/// Makes what is stale, and holds it to the gate.
pub fn prepare<'a>(
    machine: &Machine,
    survey: &'a Survey<'a>,
    options: &RebuildOptions,
    interrupted: Interrupted,
) -> Result<(Update<'a>, RebuildReport)> {
    let selection = &Selection::new(survey.project, &options.kernels)?;
    let request = Request { selection, options: &options.make };
    let mut update = Update::prepare(machine, survey, &request, interrupted)?;
    let changes = gate::changes(machine, &update)?;
    let accepted = gate::review(&mut update, &changes, &options.accept)?;
    let report = RebuildReport { accepted, ..RebuildReport::of(&update, &changes)? };
    Ok((update, report))
}

/// Writes everything, unless there is an error or this is a dry run. `add` may add steps of its own.
pub fn commit(
    machine: &Machine,
    mut update: Update,
    mut report: RebuildReport,
    options: &RebuildOptions,
    add: impl FnOnce(&mut Transaction),
) -> Result<RebuildReport> {
    let (project, environment) = (update.survey.project, machine.environment);
    let mut transaction = update.transaction()?;
    report.committed = !options.dry_run && !update.has_failed();
    report.findings = update.findings;
    if report.committed {
        if transaction.writes_lock() {
            let paths: Vec<_> =
                project.paths().chain([&project.committed.lock_path]).cloned().collect();
            report.findings.extend(ignored_by_git(environment, &project.root, &paths));
            report.migrated = project.committed.lock.is_outdated;
        }
        add(&mut transaction);
        let mut replaced = Replaced::new(environment, &project.root);
        transaction.apply(|path, bytes| replaced.keep(path, bytes))?;
        report.findings.extend(replaced.findings);
    }
    Ok(report)
}

impl RebuildReport {
    /// Without its findings, to which the commit still adds. `changes` has those of each file.
    pub fn of(update: &Update, changes: &[Vec<Change>]) -> Result<Self> {
        let project = update.survey.project;
        let left_for_build = project.roots.out.as_ref().map_or(project.left_for_build.len(), |_| 0);
        let mut report = Self { left_for_build, ..Self::default() };
        for (file, changes) in update.files.iter().zip(changes) {
            let list = match file.status.artifact {
                Artifact::Ptx(_) | Artifact::Frozen(_) => &mut report.kernels,
                Artifact::Binary(_) => &mut report.binaries,
                Artifact::Bindings(_) => &mut report.bindings,
            };
            list.push(Summary::of(&project.roots, file, changes)?);
            report
                .moves
                .extend(file.record.iter().flat_map(|new| resources::moves_of(file.status, new)));
        }
        let removals = update.removals.iter();
        report.removed =
            removals.map(|it| (it.departed.record.path.clone(), it.keeps_file)).collect();
        Ok(report)
    }
}
