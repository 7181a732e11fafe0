//! The locks, sources and headers of any commit.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::events::have_same_tokens;
use crate::commands::shared::sources::{SourceReader, SourceTree, pairing};
use crate::config::{InputPath, LOCK_FILE, RelPath};
use crate::lock::Lock;
use crate::system::git::history::Commit;
use crate::system::git::objects::{Id, Objects, Target};
use crate::util::hash::Hash;
use crate::util::parallel::locked;
use crate::util::text;
use crate::util::tokens::without_c_comments;

/// What a lock says of a file.
#[derive(PartialEq)]
pub struct Recorded {
    pub hash: Hash,
    pub inputs: BTreeMap<InputPath, Hash>,
}

type Records = HashMap<RelPath, Arc<Recorded>>;

/// Paths start at its top. Each version of a file is read once.
pub struct Repository {
    pub objects: Objects,
    /// Every path of any commit, by its file's name.
    by_name: HashMap<String, BTreeSet<RelPath>>,
    sources: BTreeSet<RelPath>,
    /// Those of today.
    links: Vec<RelPath>,
    /// The names that each path was ever renamed to.
    renames: HashMap<RelPath, Vec<RelPath>>,
    texts: Mutex<HashMap<Id, Arc<Text>>>,
    locks: Mutex<HashMap<(Id, RelPath), Arc<Records>>>,
}

struct Text {
    hash: Hash,
    /// Without comments.
    code: Arc<str>,
}

/// One commit's files.
struct Checkout<'a>(&'a Repository, &'a Id);

impl Repository {
    pub fn new(objects: Objects) -> Self {
        let (by_name, sources, links, renames, texts, locks) = Default::default();
        Self { objects, by_name, sources, links, renames, texts, locks }
    }

    /// Learns the paths of the history, and the `entries` of today.
    pub fn know(&mut self, commits: &[Commit], entries: &[(String, bool)]) {
        let changes = || commits.iter().flat_map(|commit| &commit.changes);
        let today = Vec::from_iter(entries.iter().map(|(path, _)| RelPath::root().join(path)));
        for path in BTreeSet::from_iter(changes().flat_map(|it| it.paths()).chain(&today)) {
            self.by_name.entry(path.file_name().to_owned()).or_default().insert(path.clone());
            self.sources.extend(Some(path).filter(|path| path.has_extension("cu")).cloned());
        }
        let links = entries.iter().filter(|(_, is_regular)| !is_regular).map(|(path, _)| path);
        self.links.extend(links.map(|path| RelPath::root().join(path)));
        for (old, new) in changes().filter_map(|it| Some((it.renamed_from.clone()?, &it.path))) {
            self.renames.entry(old).or_default().push(new.clone());
        }
    }

    /// The inputs of each file that the lock at `path` records. A damaged one records none.
    fn lock(&self, commit: &Id, path: &RelPath) -> Option<Arc<Records>> {
        let (key, folder) = ((self.objects.find(commit, path)?, path.clone()), path.parent());
        // Many files ask for the same one at once, and parsing it is most of the work.
        let mut locks = locked(&self.locks);
        let records = locks.entry(key).or_insert_with_key(|(id, _)| {
            let lock = self.objects.read(id).and_then(|bytes| Lock::parse(&bytes, |_| None).ok());
            let lock = lock.unwrap_or_default();
            let placed = |(path, hash): (InputPath, Hash)| {
                (InputPath::from(&folder).join(path.as_str()), hash)
            };
            let records = lock.records().map(|record| {
                let inputs = lock.inputs_of(record).into_iter().map(placed).collect();
                (
                    folder.join(record.path.as_str()),
                    Arc::new(Recorded { hash: record.hash, inputs }),
                )
            });
            Arc::new(records.collect())
        });
        Some(Arc::clone(records))
    }

    /// What the nearest lock above `file` says of it.
    pub fn recorded(&self, commit: &Id, file: &RelPath) -> Option<Arc<Recorded>> {
        let locks = self.by_name.get(LOCK_FILE)?;
        let folders = std::iter::successors(Some(file.parent()), |it| Some(it.parent()));
        let above = folders.take_while(|folder| !folder.leaves_root()).map(|it| it.join(LOCK_FILE));
        above
            .filter(|it| locks.contains(it))
            .find_map(|it| self.lock(commit, &it))?
            .get(file)
            .cloned()
    }

    /// The file that a compiler would open at `path`.
    fn open(&self, commit: &Id, path: &RelPath) -> Option<Id> {
        if let Target::File(id) = self.objects.reach(commit, path.as_str()).target {
            Some(id)
        } else {
            None
        }
    }

    /// The file that lies at `path`, or was moved from there.
    pub fn follow(&self, commit: &Id, path: &RelPath) -> Option<(RelPath, Id)> {
        let (mut next, mut seen) = (vec![path], BTreeSet::new());
        while let Some(path) = next.pop() {
            if let Some(id) = self.open(commit, path) {
                return Some((path.clone(), id));
            }
            next.extend(self.renames.get(path).into_iter().flatten().filter(|it| seen.insert(*it)));
        }
        None
    }

    /// It is one of `among`, or else any.
    pub fn source_of(
        &self,
        commit: &Id,
        file: &RelPath,
        entries: &[String],
        among: Option<&[&RelPath]>,
    ) -> Option<RelPath> {
        let all = among.map_or_else(|| self.sources.iter().collect(), <[_]>::to_vec);
        let checkout = Checkout(self, commit);
        let best = |are_namesakes: bool| {
            let paths = all.iter().filter(|it| pairing::is_namesake(file, it) == are_namesakes);
            let paths = paths.filter(|path| checkout.is_file(path));
            let sources = Vec::from_iter(paths.map(|path| SourceReader(&checkout).read(path)));
            Some(pairing::source_of(file, entries, |_| false, sources.iter())?.path.clone())
        };
        // A namesake outranks the others, so mostly those need no reading.
        best(true).or_else(|| best(false))
    }

    /// `source` and its headers.
    pub fn with_headers(&self, commit: &Id, source: &RelPath) -> BTreeSet<RelPath> {
        let mut all = SourceReader(&Checkout(self, commit)).headers(source);
        all.insert(source.clone());
        all
    }

    /// As a lock would have it.
    pub fn hash(&self, id: &Id) -> Hash {
        self.text(id).hash
    }

    /// Whether two versions differ in more than comments and spacing.
    pub fn differ(&self, old: &Id, new: &Id) -> bool {
        // The one place where a space counts: `#define F(x)` is not `#define F (x)`.
        fn take_arguments(code: &str) -> impl Iterator<Item = bool> {
            let is_of_name = |c: char| c.is_alphanumeric() || c == '_';
            let rests = code.split("define").skip(1);
            rests.map(move |rest| rest.trim_start().trim_start_matches(is_of_name).starts_with('('))
        }
        if old == new {
            return false;
        }
        let [old, new] = [old, new].map(|id| Arc::clone(&self.text(id).code));
        !have_same_tokens(old.as_bytes(), new.as_bytes())
            || take_arguments(&old).ne(take_arguments(&new))
    }

    fn text(&self, id: &Id) -> Arc<Text> {
        let mut texts = locked(&self.texts);
        Arc::clone(texts.entry(id.clone()).or_insert_with(|| {
            let bytes = self.objects.read(id).unwrap_or_default();
            let code =
                without_c_comments(&String::from_utf8_lossy(&text::without_encoding(&bytes)));
            Arc::new(Text { hash: Hash::of_text(&bytes), code: code.into() })
        }))
    }
}

impl SourceTree for Checkout<'_> {
    fn code(&self, path: &RelPath) -> Arc<str> {
        let id = self.0.open(self.1, path);
        id.map(|id| Arc::clone(&self.0.text(&id).code)).unwrap_or_default()
    }

    fn is_file(&self, path: &RelPath) -> bool {
        self.0.open(self.1, path).is_some()
    }

    fn real_folder(&self, folder: RelPath) -> RelPath {
        self.0.objects.reach(self.1, folder.as_str()).end
    }

    fn named(&self, name: &str) -> Vec<RelPath> {
        let Some(real) = self.0.by_name.get(name) else { return Vec::new() };
        let mut all = Vec::from_iter(real.iter().cloned());
        for link in &self.0.links {
            let folder = format!("{}/", self.real_folder(link.clone()));
            let inside = real.iter().filter_map(|path| path.as_str().strip_prefix(&folder));
            all.extend(inside.map(|rest| link.join(rest)));
        }
        all.retain(|path| self.is_file(path));
        all
    }
}
