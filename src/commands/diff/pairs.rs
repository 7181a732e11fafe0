//! Which file is compared with which: two files, two folders, a revision, or what git hands a driver.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::revisions::{self, Span};
use crate::config::Roots;
use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Code, Error, IoContext, Result};
use crate::lock::Record;
use crate::system::Environment;
use crate::system::git::{Git, Tree};
use crate::util::{files, walk};

/// A file's two versions, one of which may be absent.
pub struct Pair<'a> {
    /// The path as the report shows it.
    pub path: String,
    pub old: Option<Version<'a>>,
    pub new: Option<Version<'a>>,
    /// What the lock says of each version.
    pub records: Option<(Roots, [Record; 2])>,
}

pub struct Version<'a> {
    /// The version's name as an error shows it.
    pub name: String,
    location: Location<'a>,
    /// Whether the comparison goes on if this is not PTX. Nobody can mend history, and git stops
    /// its whole diff when a driver fails.
    pub may_be_invalid: bool,
}

enum Location<'a> {
    Disk(PathBuf),
    Git(&'a Git, &'a Tree, String),
    Memory(Cow<'a, [u8]>),
}

fn kind_of(path: &str) -> Option<FileKind> {
    FileKind::of_code(&RelPath::root().join(path))
}

impl<'a> Pair<'a> {
    fn new(path: String, old: Option<Version<'a>>, new: Option<Version<'a>>) -> Self {
        Self { path, old, new, records: None }
    }

    pub fn in_memory(path: &str, versions: [&'a [u8]; 2]) -> Self {
        let [old, new] = versions.map(|bytes| {
            let location = Location::Memory(bytes.into());
            Some(Version { name: path.to_owned(), location, may_be_invalid: true })
        });
        Self::new(path.to_owned(), old, new)
    }

    /// Whether it is PTX that is not kept.
    pub fn is_only_recorded(&self) -> bool {
        self.old.is_none() && self.new.is_none()
    }

    pub fn is_binary(&self) -> bool {
        self.old.iter().chain(&self.new).any(|version| version.kind().is_binary())
    }
}

impl Version<'_> {
    fn on_disk(cwd: &Path, path: &Path) -> Self {
        let location = Location::Disk(cwd.join(path));
        Self { name: path.display().to_string(), location, may_be_invalid: false }
    }

    fn kind(&self) -> FileKind {
        kind_of(&self.name).unwrap_or(FileKind::Ptx)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.location {
            Location::Disk(path) => {
                files::read(path, self.kind().limit()).cannot("read", &self.name)
            }
            Location::Git(git, tree, path) => git.read(tree, path),
            Location::Memory(bytes) => Ok(bytes.to_vec()),
        }
    }
}

/// Two files, each on disk or `REV:PATH`; two folders; or a file and its namesake in a folder.
pub fn of_paths(environment: &Environment, old: &Path, new: &Path) -> Result<Vec<Pair<'static>>> {
    let cwd = environment.cwd();
    let in_git = [revisions::read(environment, old)?, revisions::read(environment, new)?];
    if in_git.iter().any(Option::is_some) {
        let [mut old, mut new] = [(old, new), (new, old)].map(|(path, other)| {
            let name = other.to_str().and_then(|it| it.rsplit([':', '/', '\\']).next());
            let namesake = name.filter(|_| cwd.join(path).is_dir()).map(|name| path.join(name));
            Version::on_disk(cwd, namesake.as_deref().unwrap_or(path))
        });
        for (version, bytes) in [&mut old, &mut new].into_iter().zip(in_git) {
            if let Some(bytes) = bytes {
                version.location = Location::Memory(bytes.into());
            }
        }
        return Ok(vec![Pair::new(new.name.clone(), Some(old), Some(new))]);
    }
    let is_folder =
        |path: &Path| cwd.join(path).metadata().map(|found| found.is_dir()).cannot("read", path);
    let namesake = |folder: &Path, file: &Path| folder.join(file.file_name().unwrap_or_default());
    let (old, new) = match (is_folder(old)?, is_folder(new)?) {
        (true, true) => return of_folders(cwd, old, new),
        (true, false) => (namesake(old, new), new.to_owned()),
        (false, true) => (old.to_owned(), namesake(new, old)),
        (false, false) => (old.to_owned(), new.to_owned()),
    };
    let (old, new) = (Version::on_disk(cwd, &old), Version::on_disk(cwd, &new));
    Ok(vec![Pair::new(new.name.clone(), Some(old), Some(new))])
}

fn of_folders(cwd: &Path, old: &Path, new: &Path) -> Result<Vec<Pair<'static>>> {
    let mut versions: BTreeMap<PathBuf, [Option<Version>; 2]> = BTreeMap::new();
    for (side, folder) in [old, new].into_iter().enumerate() {
        let all =
            walk::files(&cwd.join(folder), walk::Repeats::Skip, |below| !walk::is_hidden(below))?;
        for inside in all.into_iter().filter(|path| kind_of(&path.to_string_lossy()).is_some()) {
            let version = Version::on_disk(cwd, &folder.join(&inside));
            versions.entry(inside).or_default()[side] = Some(version);
        }
    }
    if versions.is_empty() {
        let problem = format!("there is no .ptx file in {} or {}", old.display(), new.display());
        return Err(Error::usage(problem, "check the paths"));
    }
    // Two names that are not UTF-8 may look the same, so only the report goes by how they look.
    let shown = |path: &Path| RelPath::root().join(&path.to_string_lossy()).to_string();
    let mut pairs: Vec<Pair> =
        versions.into_iter().map(|(path, [old, new])| Pair::new(shown(&path), old, new)).collect();
    pairs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(pairs)
}

/// The device code on both sides of `span`, at or under `paths`; all of `folder` if none.
pub fn of_span<'a>(
    git: &'a Git,
    span: &'a Span,
    folder: &Path,
    paths: &[PathBuf],
) -> Result<Vec<Pair<'a>>> {
    let in_git = |revision: &str, tree: &'a Tree, path: &String| Version {
        name: format!("{revision}:{path}"),
        location: Location::Git(git, tree, path.clone()),
        may_be_invalid: true,
    };
    let (mut then, mut now) = (BTreeSet::new(), BTreeMap::new());
    let everything = [PathBuf::from(".")];
    for path in if paths.is_empty() { &everything } else { paths } {
        let given = [path.to_string_lossy().into_owned()];
        let is_wanted = |found: &String| {
            kind_of(found).is_some()
                || (*found == given[0] && !RelPath::root().join(found).has_extension("cu"))
        };
        let old: BTreeSet<String> =
            git.files_in(&span.old, &given)?.into_iter().filter(is_wanted).collect();
        let new = match &span.new {
            Some(tree) => {
                let files = git.files_in(tree, &given)?.into_iter().filter(is_wanted);
                files.map(|path| (path.clone(), in_git(&span.names[1], tree, &path))).collect()
            }
            None => in_working_tree(git, folder, &given, &old, is_wanted)?,
        };
        if old.is_empty() && new.is_empty() && !paths.is_empty() {
            let problem = format!("git has no .ptx file at {}, on either side", path.display());
            let help = "name an output and not its source, and see that git does not ignore it";
            return Err(Error::usage(problem, help));
        }
        then.extend(old);
        now.extend(new);
    }
    let all: BTreeSet<String> = then.iter().chain(now.keys()).cloned().collect();
    let pair = |path: String| {
        let old = then.contains(&path).then(|| in_git(&span.names[0], &span.old, &path));
        let new = now.remove(&path);
        Pair::new(path, old, new)
    };
    Ok(all.into_iter().map(pair).collect())
}

/// `old` are those of the other side.
fn in_working_tree<'a>(
    git: &'a Git,
    folder: &Path,
    given: &[String],
    old: &BTreeSet<String>,
    is_wanted: impl Fn(&String) -> bool,
) -> Result<BTreeMap<String, Version<'a>>> {
    let sparse: BTreeSet<String> = git.not_checked_out(given)?.into_iter().collect();
    let listed = git.tracked(given)?.into_iter().chain(git.untracked(given)?).chain(old.clone());
    let mut files = BTreeMap::new();
    for found in listed.filter(is_wanted) {
        let mut version = Version::on_disk(folder, found.as_ref());
        if is_on_disk(folder, &found, old.contains(&found))? {
            files.insert(found, version);
        } else if sparse.contains(&found) {
            version.location = Location::Git(git, Tree::INDEX, found.clone());
            files.insert(found, version);
        }
    }
    Ok(files)
}

/// A link counts only in the place of what was a file. What cannot be looked at is not gone.
fn is_on_disk(folder: &Path, path: &str, was_file: bool) -> Result<bool> {
    let place = folder.join(path);
    match if was_file { place.metadata() } else { place.symlink_metadata() } {
        Ok(found) => Ok(found.is_file()),
        Err(cause) if !files::is_absence(&cause) => Err(cause).cannot("read", path),
        Err(_) if path.contains(char::REPLACEMENT_CHARACTER) => {
            let problem = format!("{path} has a name that is not UTF-8");
            Err(Error::new(Code::Io, problem, "rename it, or name the other files"))
        }
        Err(_) => Ok(false),
    }
}

/// What git gives an external diff: the path, then each side's file, hash and mode, and after a
/// rename the new path and a note. `None` if `arguments` are not that.
pub fn of_driver(cwd: &Path, arguments: &[PathBuf]) -> Option<Pair<'static>> {
    let [old_path, old, _, old_mode, new, _, new_mode, rename @ ..] = arguments else {
        return None;
    };
    let new_path = match rename {
        [] => old_path,
        [new_path, _] => new_path,
        _ => return None,
    };
    let version = |path: &Path, file: &Path, mode: &Path| match mode.to_str()? {
        // The file is then /dev/null, on Windows too.
        "." => Some(None),
        mode if mode.bytes().all(|byte| byte.is_ascii_digit()) => {
            let (name, location) = (path.display().to_string(), Location::Disk(cwd.join(file)));
            let version = Version { name, location, may_be_invalid: true };
            Some((file != Path::new("/dev/null")).then_some(version))
        }
        _ => None,
    };
    let path = match old_path == new_path {
        true => new_path.display().to_string(),
        false => format!("{} -> {}", old_path.display(), new_path.display()),
    };
    Some(Pair::new(path, version(old_path, old, old_mode)?, version(new_path, new, new_mode)?))
}
