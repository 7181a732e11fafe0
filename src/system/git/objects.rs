//! Reads commits' files through one git process.

use std::collections::HashMap;
use std::fmt::{self, Write as _};
use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex};

use super::{Git, Tree};
use crate::config::{RelPath, is_absolute};
use crate::diagnostic::{IoContext, Result};
use crate::system::process::{Piped, interrupt};
use crate::util::files::Limit;
use crate::util::parallel::locked;

/// The name of an object.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Id(String);

/// What a name in a tree stands for.
#[derive(Clone)]
enum Node {
    File(Id),
    Folder(Id),
    Link(Id),
    Submodule,
}

type Listing = HashMap<String, Node>;

/// Where a path leads in a checkout.
pub struct Reached {
    pub target: Target,
    /// The target's path without links, or where sight of it ends.
    pub end: RelPath,
    /// Those on the way, and each name that is missing.
    pub links: Vec<RelPath>,
}

#[derive(PartialEq)]
pub enum Target {
    File(Id),
    Folder,
    Nothing,
    /// In a submodule, or outside the repository.
    OutOfSight,
}

impl Reached {
    /// The paths whose change could make it another.
    pub fn way(self) -> impl Iterator<Item = RelPath> {
        self.links.into_iter().chain([self.end])
    }
}

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

pub struct Objects {
    git: Mutex<Piped>,
    /// By the id of a tree, or of its commit.
    trees: Mutex<HashMap<Id, Arc<Listing>>>,
    links: Mutex<HashMap<Id, String>>,
    /// The first failure of the process. Until it is asked for, all objects seem to be missing.
    failure: Mutex<Option<io::Error>>,
}

impl Id {
    pub(super) fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

impl From<&Tree> for Id {
    fn from(tree: &Tree) -> Self {
        Self::new(&tree.0)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Git {
    pub fn objects(&self) -> Result<Objects> {
        let git = self.git(&["cat-file", "--batch"]).piped().cannot("start", "git")?;
        let (trees, links, failure) = Default::default();
        Ok(Objects { git: git.into(), trees, links, failure })
    }
}

impl Objects {
    /// `None` if the repository lacks it, or it is larger than any source or PTX may be.
    pub fn read(&self, id: &Id) -> Option<Vec<u8>> {
        self.ask(id.as_str())
    }

    /// The regular file at `path` in `commit`.
    pub fn find(&self, commit: &Id, path: &RelPath) -> Option<Id> {
        if let Node::File(id) = self.node(commit, path.as_str())? { Some(id) } else { None }
    }

    /// Follows links as the system would, so a `..` after one starts from where it led.
    pub fn reach(&self, commit: &Id, path: &str) -> Reached {
        let (mut end, mut links) = (RelPath::root(), Vec::new());
        if let Some(Node::File(id)) = self.node(commit, path) {
            return Reached { target: Target::File(id), end: end.join(path), links };
        }
        let mut names = Vec::from_iter(path.rsplit('/').map(str::to_owned));
        let target = loop {
            let Some(name) = names.pop() else { break Target::Folder };
            end = end.join(&name);
            match self.node(commit, end.as_str()) {
                Some(Node::Folder(_)) => {}
                Some(Node::File(id)) if names.is_empty() => break Target::File(id),
                Some(Node::Link(id)) if links.len() < MOST_LINKS => {
                    let text = self.link_text(id);
                    links.push(end.clone());
                    if is_absolute(&text) {
                        break Target::OutOfSight;
                    }
                    names.extend(text.rsplit('/').map(str::to_owned));
                    end = end.parent();
                }
                Some(Node::Submodule) => break Target::OutOfSight,
                None if end.leaves_root() => break Target::OutOfSight,
                _ => {
                    // A link may yet come at any of the names.
                    for name in names.iter().rev() {
                        links.push(end.clone());
                        end = end.join(name);
                    }
                    break Target::Nothing;
                }
            }
        };
        Reached { target, end, links }
    }

    /// An error if git failed, so that what was read cannot be trusted.
    pub fn finish(self) -> Result<()> {
        interrupt::check()?;
        locked(&self.failure).take().map_or(Ok(()), Err).cannot("read the history with", "git")
    }

    /// It passes no link.
    fn node(&self, commit: &Id, path: &str) -> Option<Node> {
        let mut names = path.split('/').filter(|name| *name != ".");
        names.try_fold(Node::Folder(commit.clone()), |node, name| match node {
            Node::Folder(id) => self.listing(&id).get(name).cloned(),
            _ => None,
        })
    }

    fn link_text(&self, id: Id) -> String {
        let read = |id: &Id| String::from_utf8_lossy(&self.read(id).unwrap_or_default()).into();
        locked(&self.links).entry(id).or_insert_with_key(read).clone()
    }

    fn listing(&self, id: &Id) -> Arc<Listing> {
        if let Some(known) = locked(&self.trees).get(id) {
            return Arc::clone(known);
        }
        let (tree, mut listing) =
            (self.ask(&format!("{id}^{{tree}}")).unwrap_or_default(), Listing::new());
        // Each entry is a mode, a space, a name, a zero and the bytes of an id.
        let mut rest = &tree[..];
        while let Some(end) = memchr::memchr(0, rest)
            && let Some((bytes, after)) = rest[end + 1..].split_at_checked(id.0.len() / 2)
        {
            let mut own = String::with_capacity(id.0.len());
            bytes.iter().for_each(|byte| _ = write!(own, "{byte:02x}"));
            if let Some((mode, name)) = String::from_utf8_lossy(&rest[..end]).split_once(' ') {
                let node = match mode {
                    "40000" => Node::Folder(Id(own)),
                    "120000" => Node::Link(Id(own)),
                    "160000" => Node::Submodule,
                    _ => Node::File(Id(own)),
                };
                listing.insert(name.to_owned(), node);
            }
            rest = after;
        }
        Arc::clone(locked(&self.trees).entry(id.clone()).or_insert(listing.into()))
    }

    fn ask(&self, object: &str) -> Option<Vec<u8>> {
        let answer = exchange(&mut locked(&self.git), object);
        answer.map_err(|error| _ = locked(&self.failure).get_or_insert(error)).ok()?
    }
}

fn exchange(git: &mut Piped, object: &str) -> io::Result<Option<Vec<u8>>> {
    git.input.write_all(format!("{object}\n").as_bytes())?;
    let mut heading = String::new();
    if git.output.read_line(&mut heading)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Some(size) = heading.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok())
    else {
        return Ok(None);
    };
    // A line end follows the content.
    if size > Limit::PTX.bytes() {
        return io::copy(&mut git.output.by_ref().take(size + 1), &mut io::sink()).map(|_| None);
    }
    let mut bytes = vec![0; size as usize + 1];
    git.output.read_exact(&mut bytes)?;
    bytes.pop();
    Ok(Some(bytes))
}
