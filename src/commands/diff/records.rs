//! What the lock knew of a file on each side. PTX alone shows no types and no registers, and not why it changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::pairs::Pair;
use super::revisions::Span;
use crate::check::Survey;
use crate::check::staleness::Staleness;
use crate::commands::shared::load_project;
use crate::config::{LOCK_FILE, RelPath, Roots};
use crate::diagnostic::{Code, Finding, Result};
use crate::lock::{Lock, Record};
use crate::system::Environment;
use crate::system::git::{Git, Tree};
use crate::util::hash::Hash;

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
        let unbuilt = match &span.new {
            Some(tree) => unbuilt_in(git, [&span.old, tree], &project, &new)?,
            None => unbuilt_on_disk(environment, &root),
        };
        // A new kernel has no file yet, so no path could choose it.
        let counts = |path: &RelPath| {
            shown.contains(path) || (span.is_whole && new.versions(path).is_empty())
        };
        let warn = |(path, reasons): (RelPath, Vec<String>)| {
            let finding =
                Finding::about(Code::Stale, project.join(path.as_str()), "was not rebuilt");
            finding.details(reasons).help("run `ptxbuild rebuild`, and commit the result").warning()
        };
        review.warnings.extend(unbuilt.into_iter().filter(|(path, _)| counts(path)).map(warn));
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

/// What `check` would call stale or missing. A project that does not load is for `check` to report.
fn unbuilt_on_disk(environment: &Environment, root: &Path) -> Vec<(RelPath, Vec<String>)> {
    let Ok(project) = load_project(environment, root) else { return Vec::new() };
    let statuses = Survey::take(&project).map(|survey| survey.statuses).unwrap_or_default();
    let unbuilt = statuses.iter().filter_map(|status| {
        let mut reasons = Vec::from_iter(status.staleness.iter().map(ToString::to_string));
        if status.record.is_none() && status.file.is_none() {
            reasons.extend(
                status.artifact.source().map(|source| format!("{source} has no output yet")),
            );
        }
        (!reasons.is_empty()).then(|| (status.path().clone(), reasons))
    });
    unbuilt.collect()
}

/// The outputs with an input that changed between two trees, and is not as `lock` has it in the second.
fn unbuilt_in(
    git: &Git,
    trees: [&Tree; 2],
    project: &RelPath,
    lock: &Lock,
) -> Result<Vec<(RelPath, Vec<String>)>> {
    let (changed, mut hashes, mut unbuilt) = (git.changed(trees)?, BTreeMap::new(), Vec::new());
    for record in lock.records().filter(|record| record.assembly().is_none()) {
        let mut reasons = Vec::new();
        for (input, recorded) in lock.inputs_of(record) {
            let path = project.join(input.as_str());
            let read = || git.read(trees[1], path.as_str()).ok().map(|bytes| Hash::of_text(&bytes));
            if changed.contains(&git.prefix.join(path.as_str()))
                && *hashes.entry(path.clone()).or_insert_with(read) != Some(recorded)
            {
                reasons.push(format!("{input} changed"));
            }
        }
        unbuilt.extend((!reasons.is_empty()).then(|| (record.path.clone(), reasons)));
    }
    Ok(unbuilt)
}
