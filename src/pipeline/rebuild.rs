//! `rebuild`: plan -> order -> make -> compare -> commit.

use std::path::Path;

use super::journal::{Acceptances, Journal};
use super::make::{Builder, Order, Reuse};
use super::{
    Pending, RebuildOptions, RebuildReport, Selection, destination, load_project, require_sdks,
};
use crate::check::{Snapshot, Survey};
use crate::diagnostic::Result;
use crate::graph::Project;
use crate::system::Machine;
use crate::system::process::interrupt;

pub fn run(machine: &Machine, root: &Path, options: &RebuildOptions) -> Result<RebuildReport> {
    let _lock = machine.lock_folder(root, "rebuilding this project")?;
    let (project, accepted_before) =
        recover(machine, options, || load_project(machine.environment, root))?;
    let selection = Selection::new(&project, &options.kernels)?;
    prepare(machine, &project, options, &selection, accepted_before)?.commit(machine.environment)
}

/// Loads the project, after dealing with what a killed run left of its commit.
pub fn recover(
    machine: &Machine,
    options: &RebuildOptions,
    load: impl Fn() -> Result<Project>,
) -> Result<(Project, Acceptances)> {
    let project = load()?;
    let journal = if options.dry_run { None } else { Journal::left_behind(&project.roots)? };
    if journal.as_ref().map_or(Ok(false), Journal::complete_configuration)? {
        return recover(machine, options, load);
    }
    let accepted = match journal {
        Some(journal) if journal.should_finish(&project) => {
            machine.progress.status("finishing an interrupted rebuild");
            interrupt::uninterrupted(|| journal.finish())?;
            return Ok((load()?, Acceptances::default()));
        }
        Some(journal) => journal.into_acceptances(&project.lock),
        None => Acceptances::default(),
    };
    Ok((project, accepted))
}

/// Everything up to the commit.
pub fn prepare<'a>(
    machine: &Machine,
    project: &'a Project,
    options: &'a RebuildOptions,
    selection: &'a Selection,
    accepted_before: Acceptances,
) -> Result<Pending<'a>> {
    let snapshot = Snapshot::new(&project.roots);
    let survey = Survey::take(project, &snapshot)?;
    let order = Order::new(&survey, selection, options.force);
    for status in &order.stale {
        destination(&project.roots, &status.output.path)?;
        require_sdks(project, status.output)?;
    }
    for status in order
        .fresh
        .iter()
        .filter(|status| status.record.is_some_and(|record| status.output.lacks_types(record)))
    {
        require_sdks(project, status.output)?;
    }
    let reuse = if options.force { Reuse::Nothing } else { Reuse::All };
    let mut made = Builder { machine, project, options, reuse }.make(&order, &snapshot)?;

    let mut pending = Pending::new(project, options, selection, accepted_before);
    for status in &survey.outputs {
        let is_selected = order.selected.contains(&status.output.path);
        match made.outputs.remove(&status.output.path).filter(|_| is_selected) {
            Some(result) => pending.add_built(status, result)?,
            None => pending.keep(status, is_selected),
        }
    }
    survey.frozen.iter().for_each(|status| pending.add_frozen(status));
    for status in &survey.binaries {
        match made.binaries.remove(&status.binary.path) {
            Some(result) => pending.add_binary(status, result),
            None => pending.keep_binary(status, order.selected.contains(&status.binary.path)),
        }
    }
    pending.add_departed(&survey);
    pending.add_the_rest(&survey);
    pending.add_host()?;
    Ok(pending)
}
