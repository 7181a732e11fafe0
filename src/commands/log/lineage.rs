//! One file of device code through the history, under all its names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::events::{Event, Version};
use super::inputs::{Recorded, Repository};
use super::{Behind, Entry};
use crate::config::{FileKind, RelPath};
use crate::system::git::history::{Change, Commit};
use crate::system::git::objects::Id;

pub struct Lineage {
    /// The newest first.
    names: Vec<RelPath>,
}

/// Goes from the newest commit to the oldest.
struct Walk<'a> {
    repository: &'a Repository,
    /// Those that the file may have from here on down.
    names: BTreeSet<RelPath>,
    /// All that it was made from in the commits so far. Only a change to one of these can bring another.
    watched: HashSet<RelPath>,
    /// Its source, for want of a lock, and the version of the file that was paired.
    paired: Option<(Id, Option<RelPath>)>,
    /// The versions that an older commit has yet to bring.
    versions: HashMap<Id, Rc<Version>>,
}

/// The file in one commit.
struct State {
    path: RelPath,
    id: Id,
    inputs: BTreeSet<RelPath>,
    recorded: Option<Arc<Recorded>>,
}

impl Lineage {
    pub fn all(commits: &[Commit]) -> Vec<Self> {
        let (mut all, mut by_name) = (Vec::<Self>::new(), BTreeMap::new());
        let changes = commits.iter().flat_map(|commit| &commit.changes);
        for Change { path, renamed_from, .. } in
            changes.filter(|it| FileKind::of_code(&it.path).is_some())
        {
            let at = *by_name.entry(path).or_insert_with(|| {
                all.push(Self { names: vec![path.clone()] });
                all.len() - 1
            });
            if let Some(old) = renamed_from {
                all[at].names.push(old.clone());
                by_name.insert(old, at);
            }
        }
        all.sort_by(|a, b| a.names.cmp(&b.names));
        all
    }

    /// Whether it ever lay at or under `path`, or is made from that today.
    pub fn is_at(&self, path: &RelPath, repository: &Repository, head: &Id) -> bool {
        let is_under = |name: &RelPath| {
            *path == RelPath::root() || format!("{name}/").starts_with(&format!("{path}/"))
        };
        let may_be_input =
            || FileKind::of_code(path).is_none() && repository.objects.find(head, path).is_some();
        self.names.iter().any(is_under)
            || (may_be_input()
                && self.start(repository).state(head).is_some_and(|it| it.inputs.contains(path)))
    }

    fn start<'a>(&self, repository: &'a Repository) -> Walk<'a> {
        let (watched, paired, versions) = Default::default();
        Walk {
            repository,
            names: self.names.first().cloned().into_iter().collect(),
            watched,
            paired,
            versions,
        }
    }

    pub fn walk(
        &self,
        repository: &Repository,
        commits: &[Commit],
        head: &Id,
        is_shown: impl Fn(&Id) -> bool,
        with_names: bool,
    ) -> (Vec<Entry>, Option<Behind>) {
        let mut walk = self.start(repository);
        let today = walk.state(head);
        // The commit that brought today's bytes, and those that forgot to, each with what its lock said.
        let (mut entries, mut built, mut forgotten) = (Vec::new(), None, Vec::new());
        for (at, commit) in commits.iter().enumerate() {
            let own = commit.changes.iter().find(|change| walk.names.contains(&change.path));
            let touches_input =
                commit.changes.iter().any(|change| walk.watched.contains(&change.path));
            let rebuilt = own.filter(|change| !change.old.contains(&change.new));
            let mut entry = None;
            if let Some(change) = rebuilt {
                built = built.or(today
                    .as_ref()
                    .filter(|it| change.new.as_ref() == Some(&it.id))
                    .and(Some(at)));
                entry = is_shown(&commit.id)
                    .then(|| (change.path.clone(), walk.events(change, with_names)));
            } else if touches_input && let Some(state) = walk.state(&commit.id) {
                let inputs = state.outdated_by(&commit.changes, repository);
                if !inputs.is_empty() {
                    forgotten.push((at, state.recorded));
                    entry = Some((state.path, vec![Event::NotRebuilt { inputs }]));
                }
            }
            if let Some((path, events)) = entry
                && !events.is_empty()
                && is_shown(&commit.id)
                && !commit.is_boundary
            {
                entries.push(Entry { commit: at, path, events });
            }
            // Before a file was moved away, its name was that file's.
            for moved in commit.changes.iter().filter_map(|change| change.renamed_from.as_ref()) {
                walk.names.remove(moved);
            }
            walk.names.extend(own.and_then(|change| change.renamed_from.clone()));
            if own.is_some() || touches_input {
                commit.parents.iter().for_each(|parent| _ = walk.state(parent));
            }
        }
        let behind =
            today.and_then(|today| today.behind(repository, commits, head, built, &forgotten));
        (entries, behind)
    }
}

impl Walk<'_> {
    /// Its inputs are watched from then on.
    fn state(&mut self, commit: &Id) -> Option<State> {
        let repository = self.repository;
        let find = |name: &RelPath| Some((name.clone(), repository.objects.find(commit, name)?));
        let (path, id) = self.names.iter().find_map(find)?;
        let recorded = repository.recorded(commit, &path);
        let inputs = match &recorded {
            Some(recorded) => recorded.keys().cloned().collect(),
            None => self
                .source(commit, &path, &id)
                .map(|it| repository.with_headers(commit, &it))
                .unwrap_or_default(),
        };
        self.watched.extend(inputs.iter().cloned());
        Some(State { path, id, inputs, recorded })
    }

    /// A pair holds for as long as its source is there.
    fn source(&mut self, commit: &Id, path: &RelPath, id: &Id) -> Option<RelPath> {
        let objects = &self.repository.objects;
        let holds = |(paired, source): &(Id, Option<RelPath>)| {
            source.as_ref().map_or(paired == id, |source| objects.find(commit, source).is_some())
        };
        if !self.paired.as_ref().is_some_and(holds) {
            let entries = self.version(path, id).entries();
            let source = self.repository.source_of(commit, path, &entries);
            self.paired = Some((id.clone(), source));
        }
        self.paired.as_ref()?.1.clone()
    }

    fn version(&mut self, path: &RelPath, id: &Id) -> Rc<Version> {
        let read = || Rc::new(Version::read(path, self.repository.objects.read(id)));
        Rc::clone(self.versions.entry(id.clone()).or_insert_with(read))
    }

    /// A merge did only what sets its file apart from that of every parent.
    fn events(&mut self, Change { path, old, new, .. }: &Change, with_names: bool) -> Vec<Event> {
        let Some(new) = new else { return vec![Event::Removed] };
        if old.iter().all(Option::is_none) {
            self.versions.remove(new);
            return vec![Event::Added];
        }
        let version = self.version(path, new);
        self.versions.remove(new);
        let each =
            old.iter().flatten().map(|id| self.version(path, id).events_to(&version, with_names));
        let common = each.reduce(|mut events, others| {
            events.retain(|event| others.iter().any(|other| other.is_of_the_kind_of(event)));
            events
        });
        common.unwrap_or_default()
    }
}

impl State {
    /// The inputs that `changes` leave otherwise than the file was built from.
    fn outdated_by(&self, changes: &[Change], repository: &Repository) -> Vec<RelPath> {
        let outdates = |Change { path, old, new, .. }: &&Change| match &self.recorded {
            Some(recorded) => {
                new.as_ref().map(|id| repository.hash(id)).as_ref() != recorded.get(path)
            }
            None => old.iter().all(|old| {
                old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| repository.differ(old, new))
            }),
        };
        let of_inputs = changes.iter().filter(|change| self.inputs.contains(&change.path));
        of_inputs.filter(outdates).map(|change| change.path.clone()).collect()
    }

    /// A lock proves it. Without one, a change that was undone, or that came before the last build, does not count.
    fn behind(
        self,
        repository: &Repository,
        commits: &[Commit],
        head: &Id,
        built: Option<usize>,
        forgotten: &[(usize, Option<Arc<Recorded>>)],
    ) -> Option<Behind> {
        let find = |commit: &Id, path: &RelPath| repository.objects.find(commit, path);
        let (since, inputs): (_, Vec<&RelPath>) = match &self.recorded {
            Some(recorded) => {
                let since = forgotten.iter().take_while(|(_, then)| *then == self.recorded).last();
                let now = |path: &RelPath| find(head, path).map(|id| repository.hash(&id));
                (
                    since,
                    recorded
                        .iter()
                        .filter(|(path, hash)| now(path) != Some(**hash))
                        .map(|it| it.0)
                        .collect(),
                )
            }
            None => {
                let built = built.filter(|_| !forgotten.is_empty())?;
                let mut before = HashSet::from([&commits[built].id]);
                for commit in &commits[built..] {
                    if before.contains(&commit.id) {
                        before.extend(&commit.parents);
                    }
                }
                let since = forgotten.iter().rfind(|(at, _)| !before.contains(&commits[*at].id))?;
                let differs = |path: &&RelPath| {
                    let versions = find(&commits[built].id, path).zip(find(head, path));
                    versions.is_none_or(|(then, now)| repository.differ(&then, &now))
                };
                (Some(since), self.inputs.iter().filter(differs).collect())
            }
        };
        let inputs = Vec::from_iter(inputs.into_iter().cloned());
        (!inputs.is_empty()).then(|| Behind {
            path: self.path,
            inputs,
            since: since.map(|(at, _)| *at),
        })
    }
}
