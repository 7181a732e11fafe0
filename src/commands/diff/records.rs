//! What the lock knew of a file on each side. PTX alone shows no types and no registers, and not why it changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::pairs::Pair;
use super::revisions::Span;
use super::unbuilt::Judged;
use crate::check::staleness::Staleness;
use crate::config::{LOCK_FILE, RelPath, Roots};
use crate::diagnostic::{Code, Finding, Result};
use crate::lock::{Lock, Record};
use crate::system::Environment;
use crate::system::git::{Git, Tree};

/// What the locks add to a comparison.
#[derive(Default)]
pub struct Review {
    /// For each file whose record changed, what was different when it was made.
    pub causes: BTreeMap<String, Vec<String>>,
    /// About the locks that cannot be read, and the outputs that the new side has not rebuilt.
    pub warnings: Vec<Finding>,
}

/// Gives each pair the records of its project. Paths start at `folder`.
pub fn attach(
    environment: &Environment,
    (git, span): (&Git, &Span),
    folder: &Path,
    pairs: &mut Vec<Pair>,
) -> Result<Review> {
    let (mut review, mut unkept) = (Review::default(), BTreeMap::new());
    for (project, members) in projects(git, span, folder, pairs)? {
        let path = project.join(LOCK_FILE);
        let root = project.under(folder);
        let root = dunce::canonicalize(&root).unwrap_or(root);
        let new =
            span.new.as_ref().map_or_else(|| Lock::of_project(&root), |it| read(git, it, &path));
        let [old, new] = match (read(git, &span.old, &path), new) {
            (Ok(old), Ok(new)) => [old, new],
            (Err(error), _) | (_, Err(error)) => {
                let predicate = "cannot be read, so types and registers are not compared";
                let finding = Finding::about(Code::Skipped, &path, predicate);
                review.warnings.push(finding.detail(error.finding().headline()).warning());
                continue;
            }
        };
        let both = |is: &Record| Some([old.versions(&is.path).first()?.clone(), is.clone()]);
        let mut shown = BTreeSet::new();
        for (at, inside) in members {
            let Some(record) = new.versions(&inside).first() else { continue };
            let of_ptx = both(record).filter(|it| it.iter().all(|it| it.interface().is_some()));
            pairs[at].records = of_ptx.map(|records| (Roots::new(&root), records));
            let mut causes = Vec::new();
            for ptx in new.ptx_of(record) {
                shown.insert(&ptx.path);
                let Some([was, is]) = both(ptx) else { continue };
                causes.extend(causes_of([(&old, &was), (&new, &is)]));
                // Machine code shows no parameters, so the records of its PTX stand in.
                if is.path.is_unkept()
                    && (was.interface(), &was.types, &was.resources)
                        != (is.interface(), &is.types, &is.resources)
                {
                    unkept.insert(
                        project.join(is.path.as_str()).to_string(),
                        (Roots::new(&root), [was, is]),
                    );
                }
            }
            let mut seen = BTreeSet::new();
            causes.retain(|cause| seen.insert(cause.clone()));
            review.causes.extend((!causes.is_empty()).then(|| (pairs[at].path.clone(), causes)));
            shown.insert(&record.path);
        }
        // A new kernel has no file yet, and git lists none behind a link, so no path could choose those.
        let covers = |path: &RelPath| {
            shown.contains(path)
                || (span.is_whole && (!project.leaves_root() || old.versions(path).is_empty()))
        };
        let judged =
            Judged { environment, project: &project, locks: [&old, &new], covers: &covers };
        review.warnings.extend(match &span.new {
            Some(tree) => judged.in_revision(git, [&span.old, tree])?,
            None => judged.on_disk(&root),
        });
    }
    let of_records = |(path, records)| Pair { path, old: None, new: None, records: Some(records) };
    pairs.extend(unkept.into_iter().map(of_records));
    Ok(review)
}

/// The folder of each lock on the new side, with the pairs that it is the nearest for, and their paths in it.
fn projects(
    git: &Git,
    span: &Span,
    folder: &Path,
    pairs: &[Pair],
) -> Result<BTreeMap<RelPath, Vec<(usize, RelPath)>>> {
    let (mut projects, mut has_lock) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for (at, pair) in pairs.iter().enumerate() {
        let whole = git.prefix.join(&pair.path);
        let starts = whole.as_str().rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        for (start, climbs) in starts.zip(1..) {
            let project = RelPath::root().join(&format!("{}/{}", pair.path, "../".repeat(climbs)));
            let lock = project.join(LOCK_FILE);
            if !has_lock.contains_key(&lock) {
                let exists = match &span.new {
                    Some(tree) => !git.files_in(tree, &[lock.to_string()])?.is_empty(),
                    None => lock.under(folder).is_file(),
                };
                has_lock.insert(lock.clone(), exists);
            }
            if has_lock[&lock] {
                projects
                    .entry(project)
                    .or_default()
                    .push((at, RelPath::root().join(&whole.as_str()[start..])));
                break;
            }
        }
    }
    Ok(projects)
}

/// It is empty if `tree` has none.
fn read(git: &Git, tree: &Tree, path: &RelPath) -> Result<Lock> {
    if git.files_in(tree, &[path.to_string()])?.is_empty() {
        return Ok(Lock::default());
    }
    Lock::parse(&git.read(tree, path.as_str())?, |_| None)
}

/// The settings, the compiler and the inputs in which two records of PTX differ.
fn causes_of(sides: [(&Lock, &Record); 2]) -> Vec<String> {
    let mut causes = Vec::new();
    if let [Some(old), Some(new)] = sides.map(|(_, record)| record.compilation()) {
        causes.extend(Staleness::between(&old.recipe, &new.recipe).map(|it| it.to_string()));
        if old.nvcc != new.nvcc {
            causes.push(format!("its toolkit changed from {} to {}", old.nvcc, new.nvcc));
        }
    }
    let [old, new] = sides.map(|(lock, record)| lock.inputs_of(record));
    let changed = new.iter().filter(|(path, hash)| old.get(path).is_some_and(|old| old != *hash));
    causes.extend(changed.map(|(path, _)| format!("{path} changed")));
    causes.extend(
        new.keys().filter(|it| !old.contains_key(it)).map(|it| format!("it now reads {it}")),
    );
    causes
}
