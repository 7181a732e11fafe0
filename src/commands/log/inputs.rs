//! What a file was made from, in any commit: what that commit's lock says, or else what `init` would pair it with.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use crate::commands::shared::sources::{SourceReader, SourceTree, pairing};
use crate::config::{LOCK_FILE, RelPath};
use crate::lock::Lock;
use crate::system::git::objects::{Id, Objects};
use crate::util::hash::Hash;
use crate::util::parallel::locked;
use crate::util::syntax::PLAIN_C;
use crate::util::text;
use crate::util::tokens::{Token, Tokens, without_c_comments};

/// A file's inputs, with the hashes that they had when it was built.
pub type Recorded = BTreeMap<RelPath, Hash>;
type Records = HashMap<RelPath, Arc<Recorded>>;

/// Paths start at its top. Each version of a file is read once.
pub struct Repository {
    pub objects: Objects,
    /// Every path of any commit, by its file's name.
    by_name: HashMap<String, BTreeSet<RelPath>>,
    sources: BTreeSet<RelPath>,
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
        let (by_name, sources, texts, locks) = Default::default();
        Self { objects, by_name, sources, texts, locks }
    }

    pub fn know<'a>(&mut self, paths: impl Iterator<Item = &'a RelPath>) {
        for path in BTreeSet::from_iter(paths) {
            self.by_name.entry(path.file_name().to_owned()).or_default().insert(path.clone());
            self.sources.extend(Some(path).filter(|path| path.has_extension("cu")).cloned());
        }
    }

    /// The inputs of each file that the lock at `path` records. A damaged one records none.
    pub fn lock(&self, commit: &Id, path: &RelPath) -> Option<Arc<Records>> {
        let (key, folder) = ((self.objects.find(commit, path)?, path.clone()), path.parent());
        // Many files ask for the same one at once, and parsing it is most of the work.
        let mut locks = locked(&self.locks);
        let records = locks.entry(key).or_insert_with_key(|(id, _)| {
            let lock = self.objects.read(id).and_then(|bytes| Lock::parse(&bytes, |_| None).ok());
            let lock = lock.unwrap_or_default();
            let placed = |(path, hash): (RelPath, Hash)| (folder.join(path.as_str()), hash);
            let records = lock.records().map(|record| {
                let inputs = lock.inputs_of(record).into_iter().map(placed).collect();
                (folder.join(record.path.as_str()), Arc::new(inputs))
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

    pub fn source_of(&self, commit: &Id, file: &RelPath, entries: &[String]) -> Option<RelPath> {
        let checkout = Checkout(self, commit);
        let best = |are_namesakes: bool| {
            let paths =
                self.sources.iter().filter(|it| pairing::is_namesake(file, it) == are_namesakes);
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
        fn tokens(code: &str) -> impl Iterator<Item = (u8, &[u8])> {
            Tokens::new(code.as_bytes(), &PLAIN_C).map(|token| match token {
                Token::Word(word) => (b'a', word),
                Token::Literal(literal) => (b'"', literal.content),
                Token::Mark(mark) => (mark, &[][..]),
            })
        }
        if old == new {
            return false;
        }
        let [old, new] = [old, new].map(|id| self.text(id));
        tokens(&old.code).ne(tokens(&new.code))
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
        let id = self.0.objects.find(self.1, path);
        id.map(|id| Arc::clone(&self.0.text(&id).code)).unwrap_or_default()
    }

    fn is_file(&self, path: &RelPath) -> bool {
        self.0.objects.find(self.1, path).is_some()
    }

    fn named(&self, name: &str) -> Vec<&RelPath> {
        self.0.by_name.get(name).into_iter().flatten().filter(|path| self.is_file(path)).collect()
    }
}
