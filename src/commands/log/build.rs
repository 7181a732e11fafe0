//! What a version of a file was built from, and how a later commit stands to that.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::events::Version;
use super::repository::{Recorded, Repository};
use crate::config::{InputPath, LOCK_FILE, RelPath};
use crate::system::git::history::{Change, Commit};
use crate::system::git::objects::{Id, Target};

pub enum Build {
    /// A lock says so. Inputs that git cannot show, as in a submodule, are not `tracked`.
    /// The others have a path to show, and the lock's.
    Recorded { record: Arc<Recorded>, tracked: Vec<(RelPath, InputPath)> },
    /// The source that `init` would pair it with, and its headers, as they were when it came.
    Paired { source: Option<RelPath>, inputs: Vec<(RelPath, Id)> },
}

/// A build's inputs in one commit.
pub struct Standing {
    pub build: Rc<Build>,
    inputs: BTreeMap<RelPath, Input>,
    /// The links on the way to its inputs, and where each way ends.
    ways: BTreeSet<RelPath>,
}

#[derive(Clone, Default)]
struct Input {
    /// `None` if it is gone, or was never in sight.
    id: Option<Id>,
    is_outdated: bool,
}

impl Build {
    /// The lock decides if it describes this version. `inherited` is there if the commit did not build it,
    /// and `earlier` is the build of the version before.
    pub fn judge(
        repository: &Repository,
        commit: &Commit,
        (path, version): (&RelPath, &Version),
        inherited: Option<Standing>,
        earlier: Option<&Self>,
    ) -> Standing {
        let id = &commit.id;
        let record = repository.recorded(id, path);
        let is_known = inherited.as_ref().is_some_and(|it| it.build.record() == record.as_ref());
        if let Some(record) = record.filter(|it| !is_known && version.has_hash(it.hash)) {
            let tracked = |input: &InputPath| {
                let reached = repository.objects.reach(id, input.as_str());
                let plain = Some(RelPath::root().join(input.as_str()));
                let shown = plain.filter(|it| it.as_str() == input.as_str()).unwrap_or(reached.end);
                matches!(reached.target, Target::File(_)).then(|| (shown, input.clone()))
            };
            let tracked = record.inputs.keys().filter_map(tracked).collect();
            return Rc::new(Self::Recorded { record, tracked }).standing(repository, id, None);
        }
        let pair = |among| repository.source_of(id, path, &version.entries(), among);
        let source = match inherited {
            None => {
                let known = earlier.and_then(Self::source).and_then(|it| repository.follow(id, it));
                known.map(|(source, _)| source).or_else(|| pair(None))
            }
            Some(standing) if standing.lacks_source() => {
                let added = Vec::from_iter(commit.changes.iter().filter_map(added_source));
                let Some(source) = pair(Some(&added)) else { return standing };
                Some(source)
            }
            Some(standing) => return standing,
        };
        let all = source.iter().flat_map(|source| repository.with_headers(id, source));
        let inputs = all.filter_map(|input| repository.follow(id, &input)).collect();
        Rc::new(Self::Paired { source, inputs }).standing(repository, id, None)
    }

    /// An input that is out of sight stays as it was seen `last`.
    pub fn standing(
        self: &Rc<Self>,
        repository: &Repository,
        commit: &Id,
        last: Option<&Standing>,
    ) -> Standing {
        let (mut inputs, mut ways) = (BTreeMap::new(), BTreeSet::new());
        let mut add = |shown: &RelPath, path: &str, differs: &dyn Fn(&Id) -> bool| {
            let reached = repository.objects.reach(commit, path);
            let input = match &reached.target {
                Target::File(id) => Input { is_outdated: differs(id), id: Some(id.clone()) },
                Target::Folder | Target::Nothing => Input { is_outdated: true, id: None },
                Target::OutOfSight => {
                    let seen = last.and_then(|it| it.inputs.get(shown));
                    seen.filter(|it| it.id.is_some()).cloned().unwrap_or_default()
                }
            };
            inputs.insert(shown.clone(), input);
            ways.extend(reached.way().filter(|it| it != shown && !it.leaves_root()));
        };
        match &**self {
            Self::Recorded { record, tracked } => {
                for (shown, path) in tracked {
                    add(shown, path.as_str(), &|id| record.inputs[path] != repository.hash(id));
                }
            }
            Self::Paired { inputs, .. } => {
                for (old, was) in inputs {
                    let path = repository.follow(commit, old).map_or(old.clone(), |(path, _)| path);
                    add(&path, path.as_str(), &|is| repository.differ(was, is));
                }
            }
        }
        Standing { build: Rc::clone(self), inputs, ways }
    }

    fn record(&self) -> Option<&Arc<Recorded>> {
        if let Self::Recorded { record, .. } = self { Some(record) } else { None }
    }

    fn source(&self) -> Option<&RelPath> {
        if let Self::Paired { source, .. } = self { source.as_ref() } else { None }
    }
}

impl Standing {
    pub fn inputs(&self) -> impl Iterator<Item = &RelPath> {
        self.inputs.keys().chain(&self.ways)
    }

    pub fn outdated(&self) -> impl Iterator<Item = &RelPath> {
        self.inputs.iter().filter(|(_, input)| input.is_outdated).map(|(path, _)| path)
    }

    pub fn reads(&self, change: &Change) -> bool {
        change.paths().any(|path| self.inputs.contains_key(path) || self.ways.contains(path))
    }

    pub fn may_change_with(&self, change: &Change) -> bool {
        self.reads(change)
            || change.path.file_name() == LOCK_FILE
            || (self.lacks_source() && added_source(change).is_some())
    }

    /// The outdated inputs that no parent had outdated in the same way.
    pub fn news(&self, parents: Vec<&Self>, repository: &Repository) -> Vec<RelPath> {
        let is_like = |old: &Input, new: &Input| match (&old.id, &new.id) {
            (Some(old), Some(new)) if self.build.record().is_none() => !repository.differ(old, new),
            (old, new) => old == new,
        };
        let had = |parent: &Self, path: &RelPath| {
            let is_same = |old: &Input| old.is_outdated && is_like(old, &self.inputs[path]);
            // It may have been renamed.
            parent.inputs.get(path).map_or_else(|| parent.inputs.values().any(is_same), is_same)
        };
        self.outdated().filter(|path| !parents.iter().any(|it| had(it, path))).cloned().collect()
    }

    fn lacks_source(&self) -> bool {
        matches!(*self.build, Build::Paired { source: None, .. })
    }
}

fn added_source(change: &Change) -> Option<&RelPath> {
    Some(&change.path).filter(|path| change.is_added && path.has_extension("cu"))
}
