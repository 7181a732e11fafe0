//! A folder that holds artifacts, with its lock: the project, or a build folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::build_time::BuildTime;
use crate::config::{FileKind, KERNELS_FILE, LOCK_FILE, OUT, RelPath, Roots};
use crate::diagnostic::Result;
use crate::lock::{Lock, Record};
use crate::util::files;
use crate::util::hash::Hash;

#[derive(Debug, PartialEq)]
pub struct Store {
    /// Canonical.
    pub folder: PathBuf,
    pub lock_path: RelPath,
    pub lock: Lock,
    /// In a build folder, the way from there to the project, which its next lock will name.
    pub project: Option<String>,
    /// Whether its lock was taken over, and so may list another project's files too.
    pub is_taken_over: bool,
    /// The files that the folder's other locks record.
    claimed: HashSet<(RelPath, Hash)>,
}

impl Store {
    pub fn of_project(root: &Path) -> Result<Self> {
        let (lock_path, lock) = (RelPath::root().join(LOCK_FILE), Lock::of_project(root)?);
        let (project, is_taken_over, claimed) = Default::default();
        Ok(Self { folder: root.to_owned(), lock_path, lock, project, is_taken_over, claimed })
    }

    /// Whether another project's lock records the same file.
    #[cfg(feature = "build")]
    pub fn is_shared(&self, record: &Record) -> bool {
        self.claimed.contains(&(record.path.clone(), record.hash))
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
    others: Vec<Lock>,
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
        let (mut locks, mut others) = (Vec::new(), Vec::new());
        for entry in files::list(build.out) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if FileKind::is_lock_name(&name)
                && let Ok(lock) = Lock::load(roots, &in_out(&name))
                && lock.records().all(|record| record.path.in_out().is_some())
            {
                if is_anothers(&lock) && !build.is_private {
                    others.push(lock);
                } else {
                    locks.push((in_out(&name), lock));
                }
            }
        }
        Self { build, project, locks, others }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.locks.iter().flat_map(|(_, lock)| lock.records())
    }

    /// Takes the lock that names this project; or one whose project is unknown or has moved, if it
    /// seems to be this one's by the files that are planned; or else a name that no file has.
    pub fn into_store(mut self, is_planned: impl Fn(&RelPath) -> bool) -> Store {
        let find = |fits: &dyn Fn(&Lock) -> bool| self.locks.iter().position(|(_, it)| fits(it));
        // Projects often give their bindings one name, so those count only where there is nothing else.
        let is_alike = |lock: &Lock| {
            let has_kernels = lock.records().any(|record| !record.kernel.is_empty());
            lock.records().any(|it| is_planned(&it.path) && it.kernel.is_empty() != has_kernels)
        };
        let own =
            find(&|lock| self.build.is_private || lock.project.as_ref() == Some(&self.project));
        let (lock_path, lock) = match own.or_else(|| find(&is_alike)) {
            Some(index) => self.locks.swap_remove(index),
            None => (in_out(&self.free_name()), Lock::default()),
        };
        let (folder, project) = (self.build.out.to_owned(), Some(self.project));
        let is_taken_over = own.is_none() && lock.hash.is_some();
        let claimed = self.others.iter().flat_map(Lock::records);
        let claimed = claimed.map(|record| (record.path.clone(), record.hash)).collect();
        Store { folder, lock_path, lock, project, is_taken_over, claimed }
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
