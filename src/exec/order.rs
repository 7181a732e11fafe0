//! What is to be made, as goals for the executor.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;

use super::executor::Executor;
use super::made::{self, Made};
use super::outcome::{Goal, Outcomes};
use super::sdks::require_sdks;
use super::toolkits::{ToolkitOptions, Toolkits};
use crate::check::{Status, Survey, staleness};
use crate::config::{FileKind, RelPath};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Action, Artifact, Binary, Output, Selection};
use crate::lock::{Record, RecordedTypes};
use crate::tools::{Notes, Product, Stop};

#[derive(Debug, Default)]
pub struct MakeOptions {
    /// Whether to make what is fresh or cached too.
    pub force: bool,
    pub jobs: Option<NonZero<usize>>,
    pub toolkits: ToolkitOptions,
}

pub struct Order<'a> {
    survey: &'a Survey<'a>,
    force: bool,
    /// The artifacts that were asked for, with those that they need and those that follow from them.
    pub selected: HashSet<&'a RelPath>,
    /// Those of them that tools are to make, or to tell more about.
    pub due: Vec<&'a Status<'a>>,
    /// The PTX outputs that are to be compiled. Any other that an action needs is read from its store.
    compiling: HashSet<&'a RelPath>,
}

impl<'a> Order<'a> {
    pub fn new(survey: &'a Survey<'a>, selection: &Selection, force: bool) -> Self {
        let (project, store) = (survey.project, survey.project.store());
        let mut selected = HashSet::new();
        for artifact in project.artifacts().iter().filter(|it| store.holds(it.path())) {
            let inputs =
                || artifact.binary().into_iter().flat_map(Binary::inputs).map(|it| &it.path);
            if selection.has(artifact) || inputs().any(|path| selected.contains(path)) {
                selected.insert(artifact.path());
                selected.extend(inputs().filter(|path| store.holds(path)));
            }
        }

        let chosen = || survey.statuses.iter().filter(|status| selected.contains(status.path()));
        let is_stale = |status: &Status| {
            // Nothing shows whether a foreign header has changed. A project's older lock is left alone.
            let is_in_doubt = status.record.is_some_and(Record::has_foreign_headers)
                && !(store.lock.is_outdated && store.project.is_none());
            force || is_in_doubt || !status.is_fresh()
        };
        let ptx = chosen().filter(|status| status.artifact.output().is_some());
        let is_needed = |it: &Status| it.path().is_unkept() && !it.lacking().is_empty();
        let mut compiling =
            HashSet::from_iter(ptx.filter(|it| is_stale(it) || is_needed(it)).map(Status::path));
        let is_due = |status: &Status, compiling: &HashSet<&RelPath>| match status.artifact {
            Artifact::Ptx(output) => {
                compiling.contains(&output.path) || !status.lacking().is_empty()
            }
            Artifact::Binary(binary) => {
                let is_new = |input: &Output| compiling.contains(&input.path);
                let is_fresh =
                    |input: &Output| survey.status(&input.path).is_some_and(Status::is_fresh);
                (is_stale(status) || binary.inputs().any(is_new))
                    && binary.inputs().all(|input| is_new(input) || is_fresh(input))
            }
            Artifact::Frozen(_) | Artifact::Bindings(_) => false,
        };
        // PTX that is not kept is compiled again for each binary that is due, which may make more of them due.
        loop {
            let due = Vec::from_iter(chosen().filter(|status| is_due(status, &compiling)));
            let inputs = due.iter().filter_map(|it| it.artifact.binary()).flat_map(Binary::inputs);
            let before = compiling.len();
            compiling
                .extend(inputs.map(|it| &it.path).filter(|it| it.is_unkept() && store.holds(it)));
            if compiling.len() == before {
                return Self { survey, force, selected, due, compiling };
            }
        }
    }

    /// The action of each artifact that is due, and those whose results its record holds.
    pub fn goals(&self) -> Vec<Goal<'a>> {
        let mut goals = Vec::new();
        for status in &self.due {
            let (kept, mut actions) = (self.kept_record(status), Vec::new());
            if kept.is_none() {
                actions.extend(status.artifact.action());
                actions.extend(status.artifact.binary().into_iter().flat_map(Action::counts));
            }
            if let Some(output) = status.artifact.output() {
                let is_recorded =
                    |gpu: &Arch| kept.is_some_and(|it| it.resources.contains_key(gpu));
                if output.lacks_types(kept.map_or(&RecordedTypes::None, |record| &record.types)) {
                    actions.push(Action::Types(output));
                }
                let gpus = output.resources.iter().filter(|gpu| !is_recorded(gpu));
                actions.extend(gpus.map(|gpu| Action::resources(output, *gpu)));
            }
            goals.extend(actions.into_iter().map(|action| Goal { action, file: status.path() }));
        }

        let images = self.due.iter().filter_map(|it| it.artifact.binary()).flat_map(Action::images);
        let all = goals.iter().map(|goal| goal.action).chain(images);
        let proved: HashSet<&RelPath> = all
            .filter(|action| action.proves_loading())
            .map(|action| &action.output().path)
            .collect();
        for output in self.due.iter().filter_map(|status| status.artifact.output()) {
            let file = &output.path;
            if output.assemble && self.compiling.contains(file) && !proved.contains(file) {
                goals.push(Goal { action: Action::Verdict(output), file });
            }
        }
        goals
    }

    /// The record of PTX that is not compiled again.
    fn kept_record(&self, status: &Status<'a>) -> Option<&'a Record> {
        let is_kept = status.artifact.output().is_some() && !self.compiling.contains(status.path());
        if is_kept { status.record } else { None }
    }

    /// Makes what is due. A binary whose PTX failed, or came out as it was, has no result.
    pub fn make(&self, executor: &Executor, toolkits: &mut Toolkits) -> Result<Results<'a>> {
        let (goals, outcomes) = (self.goals(), Outcomes::default());
        for goal in &goals {
            if let Action::Compile(_) | Action::Types(_) | Action::OptixIr(_) = goal.action {
                require_sdks(self.survey.project, goal.action.output())?;
            }
        }
        let mut binaries_of: HashMap<Action, Vec<&Status>> = HashMap::new();
        for status in &self.due {
            if let Some(binary) = status.artifact.binary() {
                let parts = Action::images(binary)
                    .chain(Action::cubins(binary))
                    .chain(Action::counts(binary));
                for action in parts.chain(status.artifact.action()) {
                    binaries_of.entry(action).or_default().push(status);
                }
            }
        }
        for action in goals.iter().flat_map(|goal| goal.action.inputs()) {
            if let Action::Compile(output) = action
                && !output.path.is_unkept()
                && !self.compiling.contains(&output.path)
                && outcomes.get(action).is_none()
            {
                self.read_fresh(output, executor, &outcomes)?;
            }
        }
        executor.run(&goals, &outcomes, toolkits, |action| match action {
            Action::DebugCompile(output) | Action::Types(output) => {
                made::has_no_types(output, &outcomes)
            }
            _ => binaries_of
                .get(&action)
                .is_some_and(|all| all.iter().all(|it| self.is_as_it_was(it, &outcomes))),
        })?;

        let mut results = HashMap::new();
        for status in self.due.iter().filter(|status| !self.is_as_it_was(status, &outcomes)) {
            let result = match made::of(status.artifact, self.kept_record(status), &outcomes) {
                Ok(Some(made)) => Ok(made),
                Ok(None) => continue,
                Err(Stop::Failed(finding)) => Err(finding),
                Err(Stop::Error(error)) => return Err(error),
            };
            results.insert(status.path(), result);
        }
        Ok(results)
    }

    /// Whether it is a binary whose record holds for the PTX that has come out.
    fn is_as_it_was(&self, status: &Status<'a>, outcomes: &Outcomes<'a>) -> bool {
        let both = status.artifact.binary().zip(status.record.and_then(Record::assembly));
        !self.force
            && both.is_some_and(|(binary, assembly)| {
                status.is_described()
                    && staleness::of_assembly(binary, assembly, |it| outcomes.basis_of(binary, it))
                        .is_empty()
            })
    }

    fn read_fresh(
        &self,
        output: &'a Output,
        executor: &Executor,
        outcomes: &Outcomes<'a>,
    ) -> Result<()> {
        let bytes =
            FileKind::Ptx.read(&self.survey.project.roots, &output.path)?.unwrap_or_default();
        let record = self.survey.status(&output.path).and_then(|status| status.record);
        let inputs = record.and_then(Record::compilation).map(|compiled| compiled.inputs.clone());
        let interface = record.and_then(Record::interface).cloned();
        let product = Product { bytes, notes: Notes { inputs, interface, warnings: Vec::new() } };
        let hash = executor.take_as_done(Action::Compile(output), product, outcomes)?;
        if record.is_some_and(|record| record.hash == hash) {
            return Ok(());
        }
        let finding =
            Finding::about(Code::Io, &output.path, "changed while ptxbuild was reading it");
        Err(finding.help("run the command again").into())
    }
}

pub type Results<'a> = HashMap<&'a RelPath, Result<Made, Finding>>;
