//! Follows files of device code from the oldest commit to the newest, along each branch.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::build::{Build, Standing};
use super::events::{Event, Version};
use super::repository::Repository;
use crate::config::{FileKind, RelPath};
use crate::system::git::history::{Change, Commit};
use crate::system::git::objects::Id;

/// Paths that renames connect. That is mostly one file, but a name may be used again.
pub struct Lineage {
    pub names: BTreeSet<RelPath>,
}

/// One file, from the commit that added it.
#[derive(Default)]
pub struct Story {
    /// Each once, the latest last.
    pub names: Vec<RelPath>,
    pub entries: Vec<Entry>,
    /// All that it was ever made from.
    pub inputs: BTreeSet<RelPath>,
    pub behind: Option<Behind>,
}

/// What one commit meant for one file.
pub struct Entry {
    /// Its place among the log's.
    pub commit: usize,
    pub path: RelPath,
    pub events: Vec<Event>,
}

/// A file whose inputs have changed since it was built.
pub struct Behind {
    pub path: RelPath,
    pub inputs: Vec<RelPath>,
    /// The place of the first commit that left it so, if that is in sight.
    pub since: Option<usize>,
}

/// What a log is to tell.
pub struct Telling<'a> {
    pub is_shown: &'a (dyn Fn(&Id) -> bool + Sync),
    /// Whether to name the kernels whose code changed.
    pub with_names: bool,
}

/// A file in one commit.
struct State {
    story: usize,
    id: Id,
    version: Rc<Version>,
    standing: Standing,
    /// The commit since which it is behind, if that is in sight.
    since: Option<usize>,
}

type Files = BTreeMap<RelPath, State>;

struct Walk<'a> {
    names: &'a BTreeSet<RelPath>,
    repository: &'a Repository,
    telling: &'a Telling<'a>,
    stories: Vec<Story>,
    /// By version, since one may come back.
    builds: HashMap<Id, Rc<Build>>,
}

impl Lineage {
    pub fn all(commits: &[Commit]) -> Vec<Self> {
        let mut neighbours: BTreeMap<&RelPath, Vec<&RelPath>> = BTreeMap::new();
        let is_code = |path: &&RelPath| FileKind::of_code(path).is_some();
        for Change { path, renamed_from, .. } in commits.iter().flat_map(|it| &it.changes) {
            if is_code(&path) {
                let old = renamed_from.as_ref().filter(is_code);
                neighbours.entry(path).or_default().extend(old);
                old.inspect(|old| neighbours.entry(old).or_default().push(path));
            }
        }
        let mut all = Vec::new();
        while let Some((first, mut next)) = neighbours.pop_first() {
            let mut names = BTreeSet::from([first.clone()]);
            while let Some(name) = next.pop() {
                names.insert(name.clone());
                next.extend(neighbours.remove(name).unwrap_or_default());
            }
            all.push(Self { names });
        }
        all
    }

    pub fn walk(
        &self,
        repository: &Repository,
        commits: &[Commit],
        telling: &Telling,
    ) -> Vec<Story> {
        let (stories, builds) = Default::default();
        let mut walk = Walk { names: &self.names, repository, telling, stories, builds };
        // A commit's files are dropped with its last child, and their text with them.
        let mut children = vec![0_usize; commits.len()];
        commits.iter().flat_map(|it| &it.parents).for_each(|parent| children[*parent] += 1);
        let mut files: Vec<Option<Rc<Files>>> = vec![None; commits.len()];
        for (at, commit) in commits.iter().enumerate().rev() {
            let inherit = |&parent: &usize| {
                children[parent] -= 1;
                if children[parent] == 0 { files[parent].take() } else { files[parent].clone() }
            };
            let parents = Vec::from_iter(commit.parents.iter().filter_map(inherit));
            files[at] = Some(walk.step((at, commit), &parents));
        }
        for (path, state) in files.iter().take(1).flatten().flat_map(|today| today.iter()) {
            let inputs = Vec::from_iter(state.standing.outdated().cloned());
            walk.stories[state.story].behind = (!inputs.is_empty()).then(|| Behind {
                path: path.clone(),
                inputs,
                since: state.since,
            });
        }
        walk.stories
    }
}

impl Walk<'_> {
    fn step(&mut self, (at, commit): (usize, &Commit), parents: &[Rc<Files>]) -> Rc<Files> {
        let first = parents.first().cloned().unwrap_or_default();
        let matters = |change: &Change| {
            change.paths().any(|path| self.names.contains(path))
                || first.values().any(|state| state.standing.may_change_with(change))
        };
        if parents.iter().all(|it| Rc::ptr_eq(it, &first)) && !commit.changes.iter().any(matters) {
            return first;
        }
        let mut files = Files::new();
        for path in self.names {
            let own = commit.changes.iter().find(|change| change.path == *path);
            let before =
                predecessors(parents, own.and_then(|it| it.renamed_from.as_ref()).unwrap_or(path));
            let is_shown = !commit.is_boundary && (self.telling.is_shown)(&commit.id);
            let (story, events) = match self.repository.objects.find(&commit.id, path) {
                Some(id) => {
                    let (state, events) =
                        self.advance((at, commit), (path, id), &before, is_shown && own.is_some());
                    let story = state.story;
                    files.insert(path.clone(), state);
                    (story, events)
                }
                None if own.is_some() && !before.is_empty() => {
                    (before[0].story, vec![Event::Removed])
                }
                None => continue,
            };
            if is_shown && !events.is_empty() {
                self.stories[story].entries.push(Entry { commit: at, path: path.clone(), events });
            }
        }
        Rc::new(files)
    }

    /// `before` is the file in each parent that has it.
    fn advance(
        &mut self,
        (at, commit): (usize, &Commit),
        (path, id): (&RelPath, Id),
        before: &[&State],
        compares: bool,
    ) -> (State, Vec<Event>) {
        let repository = self.repository;
        let (version, mut events) = match before.iter().find(|state| state.id == id) {
            Some(same) => (Rc::clone(&same.version), Vec::new()),
            None => {
                let version = Version::read(path, repository.objects.read(&id));
                let events = if compares { self.events(before, &version) } else { Vec::new() };
                (Rc::new(version), events)
            }
        };
        // Other comments or line ends are no build.
        let is_unbuilt =
            |it: &&&State| it.id == id || (events.is_empty() && it.version.reads_like(&version));
        let standing = |build: &Rc<Build>, last| build.standing(repository, &commit.id, last);
        // An old version that comes back by itself is as old as it was.
        let returned = || {
            let build = standing(self.builds.get(&id)?, None);
            (!commit.changes.iter().any(|change| build.reads(change))).then_some(build)
        };
        let unbuilt = before.iter().filter(is_unbuilt).map(|state| &state.standing);
        let inherited = (unbuilt.map(|last| standing(&last.build, Some(last))))
            .min_by_key(|standing| standing.outdated().count())
            .or_else(returned);
        let earlier = before.first().map(|state| &*state.standing.build);
        let standing = Build::judge(repository, commit, (path, &version), inherited, earlier);
        self.builds.insert(id.clone(), Rc::clone(&standing.build));

        let inputs = standing.news(before.iter().map(|it| &it.standing).collect(), repository);
        // A parent that was behind goes on being so if its build does, or one of its omissions.
        let is_carried = inputs.len() < standing.outdated().count();
        let carried = before.iter().filter(|state| {
            state.standing.outdated().next().is_some()
                && (is_carried || Rc::ptr_eq(&state.standing.build, &standing.build))
        });
        let since = carried.map(|it| it.since).max().unwrap_or((!commit.is_boundary).then_some(at));
        events.extend((!inputs.is_empty()).then_some(Event::NotRebuilt { inputs }));

        let story = before.first().map_or(self.stories.len(), |state| state.story);
        self.stories.resize_with(self.stories.len().max(story + 1), Story::default);
        let Story { names, inputs, .. } = &mut self.stories[story];
        names.retain(|name| name != path);
        names.push(path.clone());
        inputs.extend(standing.inputs().cloned());
        (State { story, id, version, standing, since }, events)
    }

    /// A merge did only what sets its file apart from that of every parent.
    fn events(&self, before: &[&State], new: &Version) -> Vec<Event> {
        let each = before.iter().map(|old| old.version.events_to(new, self.telling.with_names));
        let common = each.reduce(|mut events, others| {
            events.retain(|event| others.iter().any(|other| other.is_of_the_kind_of(event)));
            events
        });
        common.unwrap_or(vec![Event::Added])
    }
}

/// The file that lies at `path` in some parent, in each parent. Another may have it under another name.
fn predecessors<'a>(parents: &'a [Rc<Files>], path: &RelPath) -> Vec<&'a State> {
    let story = parents.iter().find_map(|files| files.get(path)).map(|state| state.story);
    let moved = |files: &'a Files| files.values().find(|state| Some(state.story) == story);
    parents.iter().filter_map(|files| files.get(path).or_else(|| moved(files))).collect()
}
