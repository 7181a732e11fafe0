//! Reads commits' files through one git process.

use std::collections::HashMap;
use std::fmt::{self, Write as _};
use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex};

use super::Git;
use crate::config::RelPath;
use crate::diagnostic::{IoContext, Result};
use crate::system::process::{Piped, interrupt};
use crate::util::files::Limit;
use crate::util::parallel::locked;

/// The name of an object.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Id(String);

/// A tree's regular files and folders, by name. A folder's name ends in a slash.
type Listing = HashMap<String, Id>;

pub struct Objects {
    git: Mutex<Piped>,
    /// By the id of a tree, or of its commit.
    trees: Mutex<HashMap<Id, Arc<Listing>>>,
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

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Git {
    pub fn objects(&self) -> Result<Objects> {
        let git = self.git(&["cat-file", "--batch"]).piped().cannot("start", "git")?;
        Ok(Objects { git: git.into(), trees: Mutex::default(), failure: Mutex::default() })
    }
}

impl Objects {
    /// `None` if the repository lacks it, or it is larger than any source or PTX may be.
    pub fn read(&self, id: &Id) -> Option<Vec<u8>> {
        self.ask(id.as_str())
    }

    /// The regular file at `path` in `commit`.
    pub fn find(&self, commit: &Id, path: &RelPath) -> Option<Id> {
        let mut names = path.as_str().split_inclusive('/');
        names.try_fold(commit.clone(), |tree, name| self.listing(&tree).get(name).cloned())
    }

    /// An error if git failed, so that what was read cannot be trusted.
    pub fn finish(self) -> Result<()> {
        interrupt::check()?;
        locked(&self.failure).take().map_or(Ok(()), Err).cannot("read the history with", "git")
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
            match String::from_utf8_lossy(&rest[..end]).split_once(' ') {
                Some(("40000", name)) => listing.insert(format!("{name}/"), Id(own)),
                Some(("100644" | "100755", name)) => listing.insert(name.to_owned(), Id(own)),
                _ => None,
            };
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
