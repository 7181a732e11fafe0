//! The project's own files: not what git ignores, and not what a build left.

use std::collections::BTreeSet;
use std::path::Path;

use super::scope::{self, Scope};
use super::skipped;
use crate::config::{FileKind, KERNELS_FILE, RelPath};
use crate::diagnostic::{Finding, Result};
use crate::system::Environment;
use crate::system::git::{self, Git};
use crate::system::process::interrupt;
use crate::util::files::{self, Limit};
use crate::util::text;

const BUILD_FOLDERS: [&str; 7] =
    ["build", "_build", "target", "obj", "CMakeFiles", "node_modules", "site-packages"];
const BUILD_FOLDER_PREFIXES: [&str; 4] = ["build-", "build_", "cmake-build-", "bazel-"];
/// A folder that holds one of these is a build's or an environment.
const BUILD_MARKERS: [&str; 5] =
    ["CMakeCache.txt", "meson-private", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
/// And with one of these, a toolkit or another project.
const OTHER_MARKERS: [&str; 4] = ["bin/nvcc", "bin/nvcc.exe", ".git", KERNELS_FILE];

pub struct ProjectFiles<'a> {
    pub root: &'a Path,
    pub scope: &'a Scope,
    /// The files include those beyond the scope, where headers and scripts may lie.
    pub files: BTreeSet<RelPath>,
    /// What git tracks in hidden folders and in those named like a build's.
    pub set_aside: BTreeSet<RelPath>,
    /// Those that a log compiles to device code, whatever their names end in.
    pub logged_sources: BTreeSet<RelPath>,
    /// A warning for each place that could not be looked into.
    pub skipped: Vec<Finding>,
}

fn is_passed_over(name: &str) -> bool {
    name.starts_with('.')
        || BUILD_FOLDERS.contains(&name)
        || BUILD_FOLDER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn is_marked(folder: &Path) -> bool {
    BUILD_MARKERS.iter().chain(&OTHER_MARKERS).any(|marker| folder.join(marker).exists())
}

/// `folder` and those above it, within the project.
fn up_from(folder: RelPath) -> impl Iterator<Item = RelPath> {
    std::iter::successors(Some(folder), |folder| Some(folder.parent()))
        .take_while(|folder| *folder != RelPath::root() && folder.file_name() != "..")
}

impl<'a> ProjectFiles<'a> {
    pub fn take(environment: &Environment, root: &'a Path, scope: &'a Scope) -> Result<Self> {
        let in_repository = git::checkout_of(root).is_some();
        let (files, set_aside, logged_sources) = Default::default();
        let mut inventory =
            Self { root, scope, files, set_aside, logged_sources, skipped: Vec::new() };
        inventory.walk(root, in_repository);
        // A place that was named is looked into, even if the walk passed it over.
        for named in scope.paths.iter().filter(|named| named.is_exact()) {
            let place = RelPath::root().join(named.as_str()).under(root);
            if place.exists() && !inventory.files.iter().any(|path| named.covers(path)) {
                inventory.walk(&place, in_repository);
            }
        }

        // Git never ignores what it tracks, as when PTX was added by force. Without git the walk must do.
        let tracked = in_repository.then(|| Git::open(environment, root)?.tracked(&[]));
        interrupt::check()?;
        for path in tracked.into_iter().flatten().flatten() {
            inventory.add_tracked(RelPath::root().join(&path));
        }
        if inventory.device_code().next().is_none() {
            // Then such a folder is where this project commits it.
            let code = inventory.set_aside.iter().filter(|path| FileKind::of_code(path).is_some());
            inventory.files.extend(code.cloned());
        }
        scope.check(root, &inventory.files)?;
        inventory.skipped.dedup();
        inventory.skipped.retain(|finding| {
            let path = RelPath::root().join(finding.path().unwrap_or_default());
            if scope::is_adoptable(&path) { scope.holds(&path) } else { !scope.excludes(&path) }
        });
        Ok(inventory)
    }

    fn walk(&mut self, start: &Path, in_repository: bool) {
        let is_projects_own = |folder: &ignore::DirEntry| {
            !is_passed_over(&folder.file_name().to_string_lossy()) && !is_marked(folder.path())
        };
        // An unpacked archive has no repository, yet its .gitignore still tells what is generated.
        let walk = ignore::WalkBuilder::new(start)
            .ignore(false)
            .parents(in_repository)
            .require_git(in_repository)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| !entry.path().is_dir() || is_projects_own(entry))
            .build();
        for entry in walk {
            match entry {
                Ok(entry) => self.add_found(entry.path()),
                Err(error) => self.skipped.push(skipped::unreadable(self.root, &error)),
            }
        }
    }

    fn add_found(&mut self, path: &Path) {
        if path.is_dir() {
            if path.is_symlink() {
                self.skipped.extend(skipped::linked_folder(self.root, path));
            }
        } else if let Some(finding) = skipped::unusable_file(self.root, path) {
            self.skipped.push(finding);
        } else if path.is_file() {
            self.files.extend(RelPath::between(self.root, path));
        }
    }

    fn add_tracked(&mut self, path: RelPath) {
        let place = path.under(self.root);
        if self.files.contains(&path) || !place.is_file() {
            return;
        }
        let folders = || up_from(path.parent());
        if folders().any(|folder| is_marked(&folder.under(self.root))) {
            return;
        }
        if let Some(finding) = skipped::unusable_file(self.root, &place) {
            if !self.skipped.contains(&finding) {
                self.skipped.push(finding);
            }
            return;
        }
        let is_aside = folders().any(|folder| is_passed_over(folder.file_name()));
        if is_aside { &mut self.set_aside } else { &mut self.files }.insert(path);
    }

    pub fn is_source(&self, path: &RelPath) -> bool {
        path.has_extension("cu") || self.logged_sources.contains(path)
    }

    /// Those in the scope.
    pub fn sources(&self) -> impl Iterator<Item = &RelPath> {
        self.files.iter().filter(|path| self.is_source(path) && self.scope.holds(path))
    }

    /// The files of device code in the scope.
    pub fn device_code(&self) -> impl Iterator<Item = &RelPath> {
        self.files.iter().filter(|path| FileKind::of_code(path).is_some() && self.scope.holds(path))
    }

    /// Whether `folder` is one that a build fills, or lies in one.
    pub fn is_a_builds(&self, folder: &RelPath) -> bool {
        let start = format!("{folder}/");
        let mut own = self.files.iter().chain(&self.set_aside);
        up_from(folder.clone()).any(|folder| {
            let place = folder.under(self.root);
            (is_passed_over(folder.file_name()) && !folder.leaves_root())
                || BUILD_MARKERS.iter().any(|marker| place.join(marker).exists())
        }) && !own.any(|path| path.as_str().starts_with(&start))
    }

    /// A file that is read only for hints gives none if it cannot be read.
    pub fn text(&self, path: &RelPath, limit: Limit) -> String {
        let bytes = files::read(&path.under(self.root), limit).unwrap_or_default();
        String::from_utf8_lossy(&text::without_encoding(&bytes)).into_owned()
    }
}
