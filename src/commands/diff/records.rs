//! What the lock knew of a file in a revision, and knows now. PTX alone shows no types and no registers.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::pairs::Pair;
use crate::config::{LOCK_FILE, RelPath, Roots, root};
use crate::diagnostic::{Code, Finding, Result};
use crate::lock::{Lock, Origin, Record};
use crate::system::git::{Git, Tree};

/// Gives each pair the records of its project. Returns a warning for each lock that cannot be read.
pub fn attach(git: &Git, tree: &Tree, folder: &Path, pairs: &mut Vec<Pair>) -> Vec<Finding> {
    let mut locks: HashMap<PathBuf, Option<[Lock; 2]>> = HashMap::new();
    let mut warnings = Vec::new();
    let mut unkept = BTreeMap::new();
    for pair in pairs.iter_mut().filter(|pair| pair.old.is_some()) {
        let Ok(file) = dunce::canonicalize(folder.join(&pair.path)) else { continue };
        let Some(root) = root::find(&file) else { continue };
        let inside = file.strip_prefix(root).unwrap_or(&file);
        let both = locks.entry(root.to_owned()).or_insert_with(|| {
            let up = "../".repeat(inside.components().count());
            let path = RelPath::root().join(&format!("{}/{up}{LOCK_FILE}", pair.path));
            read_both(git, tree, &path, root).unwrap_or_else(|error| {
                let predicate = "cannot be read, so types and registers are not compared";
                let finding = Finding::about(Code::Skipped, &path, predicate);
                warnings.push(finding.detail(error.finding().headline()).warning());
                None
            })
        });
        let path = RelPath::root().join(&inside.to_string_lossy());
        let record = |lock: &Lock| {
            lock.versions(&path).first().filter(|it| it.interface().is_some()).cloned()
        };
        let records = both.as_ref().and_then(|[old, new]| Some([record(old)?, record(new)?]));
        pair.records = records.map(|records| (Roots::new(root), records));
        for records in both.iter().flat_map(|locks| changed_unkept(locks, &path)) {
            let up = "../".repeat(inside.components().count());
            let shown = RelPath::root().join(&format!("{}/{up}{}", pair.path, records[1].path));
            unkept.insert(shown.to_string(), (Roots::new(root), records));
        }
    }
    let of_records = |(path, records)| Pair { path, old: None, new: None, records: Some(records) };
    pairs.extend(unkept.into_iter().map(of_records));
    warnings
}

/// Machine code shows no parameters, so the records of the PTX that `binary` was made from stand in.
fn changed_unkept([old, new]: &[Lock; 2], binary: &RelPath) -> Vec<[Record; 2]> {
    let Some(made @ Record { origin: Origin::Assembled(assembly), .. }) =
        new.versions(binary).first()
    else {
        return Vec::new();
    };
    let is_member = |it: &&Record| {
        let is_linked = |name: &String| {
            *name == it.kernel || it.source_path().is_some_and(|source| source.as_str() == name)
        };
        it.path.is_unkept() && (it.kernel == made.kernel || assembly.linked.iter().any(is_linked))
    };
    let changed = |is: &Record| {
        let was = old.versions(&is.path).first()?;
        let differs = (was.interface(), &was.types, &was.resources)
            != (is.interface(), &is.types, &is.resources);
        differs.then(|| [was.clone(), is.clone()])
    };
    new.records().filter(is_member).filter_map(changed).collect()
}

fn read_both(git: &Git, tree: &Tree, path: &RelPath, root: &Path) -> Result<Option<[Lock; 2]>> {
    if git.files_in(tree, &[path.to_string()])?.is_empty() {
        return Ok(None);
    }
    Ok(Some([Lock::parse(&git.read(tree, path.as_str())?, |_| None)?, Lock::of_project(root)?]))
}
