//! What a version of a file was built from, and how a later commit stands to that.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::events::Version;
use super::repository::{Recorded, Repository};
use crate::config::{LOCK_FILE, RelPath};
use crate::system::git::history::{Change, Commit};
use crate::system::git::objects::Id;

pub enum Build {
    /// A lock says so. Inputs that git cannot show, as behind a link or in a submodule, are not `tracked`.
    Recorded { record: Arc<Recorded>, tracked: Vec<RelPath> },
    /// The source that `init` would pair it with, and its headers, as they were when it came.
    Paired { source: Option<RelPath>, inputs: Vec<(RelPath, Id)> },
}

/// A build's inputs in one commit.
pub struct Standing {
    pub build: Rc<Build>,
    inputs: BTreeMap<RelPath, Input>,
}

struct Input {
    /// `None` if it is gone.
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
            let is_tracked = |input: &&RelPath| repository.objects.find(id, input).is_some();
            let tracked = record.inputs.keys().filter(is_tracked).cloned().collect();
            return Rc::new(Self::Recorded { record, tracked }).standing(repository, id);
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
        Rc::new(Self::Paired { source, inputs }).standing(repository, id)
    }

    pub fn standing(self: &Rc<Self>, repository: &Repository, commit: &Id) -> Standing {
        let mut inputs = BTreeMap::new();
        match &**self {
            Self::Recorded { record, tracked } => inputs.extend(tracked.iter().map(|path| {
                let id = repository.objects.find(commit, path);
                let hash = id.as_ref().map(|id| repository.hash(id));
                (path.clone(), Input { id, is_outdated: hash.as_ref() != record.inputs.get(path) })
            })),
            Self::Paired { inputs: all, .. } => inputs.extend(all.iter().map(|(old, was)| {
                let (path, id) = repository.follow(commit, old).unzip();
                let is_outdated = id.as_ref().is_none_or(|is| repository.differ(was, is));
                (path.unwrap_or(old.clone()), Input { id, is_outdated })
            })),
        }
        Standing { build: Rc::clone(self), inputs }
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
        self.inputs.keys()
    }

    pub fn outdated(&self) -> impl Iterator<Item = &RelPath> {
        self.inputs.iter().filter(|(_, input)| input.is_outdated).map(|(path, _)| path)
    }

    pub fn reads(&self, change: &Change) -> bool {
        change.paths().any(|path| self.inputs.contains_key(path))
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
