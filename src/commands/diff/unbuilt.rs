//! The outputs that the new side of a comparison has not rebuilt, as `check` would judge them there.

use std::collections::BTreeSet;
use std::path::Path;

use crate::check::staleness::Staleness;
use crate::check::{Status, Survey};
use crate::commands::shared::load_project;
use crate::config::{FileKind, InputPath, RelPath};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::graph::Artifact;
use crate::lock::{Lock, Record};
use crate::system::Environment;
use crate::system::git::objects::{Id, Target};
use crate::system::git::{Git, Tree};

/// A project on the new side.
pub struct Judged<'a> {
    pub environment: &'a Environment,
    /// Its folder, as the report shows it.
    pub project: &'a RelPath,
    pub locks: [&'a Lock; 2],
    /// Whether the comparison covers an output.
    pub covers: &'a dyn Fn(&RelPath) -> bool,
}

impl Judged<'_> {
    pub fn on_disk(&self, root: &Path) -> Vec<Finding> {
        self.warnings(root, |_| true)
    }

    /// It checks out only the kinds of file that the project reads, since a repository may be huge.
    pub fn in_revision(&self, git: &Git, trees: [&Tree; 2]) -> Result<Vec<Finding>> {
        let (lock, folder) = (self.locks[1], git.prefix.join(self.project.as_str()));
        let (objects, [old, new]) = (git.objects()?, trees.map(Id::from));
        let reach = |tree, path: &InputPath| objects.reach(tree, &format!("{folder}/{path}"));
        let recorded = lock.records().flat_map(|record| lock.inputs_of(record).into_keys());
        let (mut inputs, mut hidden) = (BTreeSet::new(), BTreeSet::new());
        for reached in BTreeSet::from_iter(recorded).iter().map(|path| reach(&new, path)) {
            match reached.target {
                // Such a link would lead to today's files, and not to the revision's.
                Target::OutOfSight => hidden.extend(reached.links.last().cloned()),
                _ => inputs.extend(reached.way()),
            }
        }
        let endings = BTreeSet::from_iter(inputs.iter().map(RelPath::ending).chain([".cu"]));
        let is_read = |path: &RelPath| {
            let name = RelPath::root().join(path.file_name());
            endings.contains(path.ending())
                || FileKind::of(&name).is_some_and(|it| it != FileKind::Bindings)
        };
        let copy = tempfile::tempdir().cannot("make", "a temporary folder")?;
        let top = git.check_out(trees[1], copy.path(), |path, is_regular| {
            let is_own = path.is_at(&folder) && (!is_regular || is_read(path));
            inputs.contains(path) || (is_own && !hidden.contains(path))
        })?;
        // What git does not hold, such as a submodule's header, is unknown and not gone.
        let changed = git.changed(trees)?;
        let is_certain = |reason: &Staleness| match reason {
            Staleness::Vanished(path) | Staleness::Relinked(path) => {
                let [was, is] = [&old, &new].map(|tree| reach(tree, path));
                is.target != Target::OutOfSight
                    && was.way().chain(is.way()).any(|it| changed.contains(&it))
            }
            _ => true,
        };
        let warnings = self.warnings(&folder.under(&top), is_certain);
        objects.finish().map(|()| warnings)
    }

    fn warnings(&self, root: &Path, is_certain: impl Fn(&Staleness) -> bool) -> Vec<Finding> {
        let judged = load_project(self.environment, root).and_then(|project| {
            let Survey { statuses, departed, .. } = Survey::take(&project)?;
            let covered = statuses.iter().filter(|status| (self.covers)(status.path()));
            let warnings = covered.filter_map(|status| self.warning(status, &is_certain));
            let left =
                departed.iter().filter_map(|it| self.left_behind(it.record, root, &is_certain));
            Ok(warnings.chain(left).collect())
        });
        judged.unwrap_or_else(|error| {
            let problem = "the project cannot be judged, so what was not rebuilt is unknown";
            let finding =
                Finding::statement(Code::Skipped, problem).detail(error.finding().headline());
            vec![finding.help("`ptxbuild check` gives the fix").warning()]
        })
    }

    /// For an output that stayed when its source went.
    fn left_behind(
        &self,
        record: &Record,
        root: &Path,
        is_certain: impl Fn(&Staleness) -> bool,
    ) -> Option<Finding> {
        let (source, _) = self.locks[1].ptx_of(record).into_iter().find_map(Record::source)?;
        let reason = Staleness::Vanished(source.into());
        let is_left = (self.covers)(&record.path) && record.path.under(root).exists();
        let path = self.project.join(record.path.as_str());
        let finding =
            Finding::about(Code::Stale, path, "was not removed").detail(reason.to_string());
        (is_left && !source.under(root).exists() && is_certain(&reason))
            .then(|| finding.help("`ptxbuild check` gives the fix").warning())
    }

    fn warning(&self, status: &Status, is_certain: impl Fn(&Staleness) -> bool) -> Option<Finding> {
        let certain = status.staleness.iter().filter(|it| is_certain(it));
        let mut reasons = Vec::from_iter(certain.map(ToString::to_string));
        let edit = status.unrecorded().filter(|finding| finding.code == Code::Edited);
        reasons.extend(edit.map(|_| "it is not the file that kernels.lock describes".to_owned()));
        // An older file that is missing shows as removed.
        if status.file.is_none() && self.locks[0].versions(status.path()).is_empty() {
            reasons.extend(status.artifact.source().map(|it| format!("{it} has no output yet")));
        }
        let help = match status.artifact {
            Artifact::Frozen(_) => "it is frozen; `ptxbuild check` says what to do",
            _ => "run `ptxbuild rebuild`, and commit the result",
        };
        let path = self.project.join(status.path().as_str());
        let finding = Finding::about(Code::Stale, path, "was not rebuilt").help(help).warning();
        (!reasons.is_empty()).then(|| finding.details(reasons))
    }
}
