//! A folder that holds artifacts, with its lock: the project, or a build folder.

use std::path::{Path, PathBuf};

use super::build_time::BuildTime;
use crate::config::{FileKind, KERNELS_FILE, LOCK_FILE, OUT, RelPath, Roots};
use crate::diagnostic::Result;
use crate::lock::{Lock, Record};
use crate::util::files;

#[derive(Debug, PartialEq)]
pub struct Store {
    /// Canonical.
    pub folder: PathBuf,
    pub lock_path: RelPath,
    pub lock: Lock,
    /// In a build folder, the way from there to the project, which its next lock will name.
    pub project: Option<String>,
}

impl Store {
    pub fn of_project(root: &Path) -> Result<Self> {
        let (lock_path, lock) = (RelPath::root().join(LOCK_FILE), Lock::of_project(root)?);
        Ok(Self { folder: root.to_owned(), lock_path, lock, project: None })
    }

    /// Whether the file at `path` lies in this store.
    pub fn holds(&self, path: &RelPath) -> bool {
        path.in_out().is_some() == self.project.is_some()
    }
}

/// The locks in a build folder, which several projects may share.
pub struct BuildFolder<'a> {
    build: &'a BuildTime<'a>,
    project: String,
    /// Those that may be this project's.
    locks: Vec<(RelPath, Lock)>,
}

impl<'a> BuildFolder<'a> {
    pub fn read(roots: &Roots, build: &'a BuildTime<'a>) -> Self {
        let project = RelPath::between(build.out, &roots.project)
            .map_or_else(|| roots.project.display().to_string(), |way| way.to_string());
        let is_anothers = |lock: &Lock| {
            lock.project.as_ref().is_some_and(|way| {
                *way != project && build.out.join(way).join(KERNELS_FILE).exists()
            })
        };
        let mut locks = Vec::new();
        for entry in files::list(build.out) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if FileKind::is_lock_name(&name)
                && let Ok(lock) = Lock::load(roots, &in_out(&name))
                && lock.records().all(|record| record.path.in_out().is_some())
                && (build.is_private || !is_anothers(&lock))
            {
                locks.push((in_out(&name), lock));
            }
        }
        Self { build, project, locks }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.locks.iter().flat_map(|(_, lock)| lock.records())
    }

    /// Takes the lock that names this project; or one whose project is unknown or has moved, if it
    /// records a file that `is_planned`; or else a name that no file has.
    pub fn into_store(mut self, is_planned: impl Fn(&RelPath) -> bool) -> Store {
        let find = |fits: &dyn Fn(&Lock) -> bool| self.locks.iter().position(|(_, it)| fits(it));
        let own = find(&|lock| lock.project.as_ref() == Some(&self.project))
            .or_else(|| find(&|lock| lock.records().any(|record| is_planned(&record.path))));
        let (lock_path, lock) = match own {
            Some(index) => self.locks.swap_remove(index),
            None => (in_out(&self.free_name()), Lock::default()),
        };
        Store { folder: self.build.out.to_owned(), lock_path, lock, project: Some(self.project) }
    }

    fn free_name(&self) -> String {
        let (mut name, mut number) = (LOCK_FILE.to_owned(), 1);
        while self.build.out.join(&name).symlink_metadata().is_ok() {
            number += 1;
            name = format!("kernels-{number}.lock");
        }
        name
    }
}

fn in_out(name: &str) -> RelPath {
    RelPath::root().join(OUT).join(name)
}
