//! `sources` and `exclude` that yield exactly the adopted sources today, and a new kernel beside them tomorrow.

use std::collections::BTreeSet;
use std::path::Path;

use crate::commands::init::scan::inventory::ProjectFiles;
use crate::commands::init::scan::scope::Scope;
use crate::config::{Glob, RelPath};

/// Beyond this, and beyond the number of its kernels, a folder is for other things than kernels.
const MOST_EXCLUDED: usize = 20;

#[derive(Default)]
pub struct Patterns {
    pub sources: Vec<String>,
    pub exclude: Vec<String>,
}

/// Whether `text` means itself in a pattern or a template.
pub fn is_plain(text: &str) -> bool {
    !text.contains(['*', '?', '[', ']', '{', '}', ':', '"', '<', '>', '|'])
}

impl Patterns {
    pub fn of(root: &Path, wanted: &BTreeSet<&RelPath>, scope: &Scope) -> Self {
        let folders: BTreeSet<RelPath> = wanted.iter().map(|source| source.parent()).collect();
        let mut patterns = Self::default();
        if let Some(shape) = common_shape(&folders)
            && matches(root, &shape).iter().collect::<BTreeSet<_>>() == *wanted
        {
            patterns.sources.push(shape);
            return patterns;
        }
        for folder in folders {
            let own: Vec<&RelPath> =
                wanted.iter().copied().filter(|source| source.parent() == folder).collect();
            patterns.add_folder(root, &folder, &own, scope);
        }
        patterns
    }

    /// PTX that was excluded must not count as an orphan.
    pub fn exclude_ptx(&mut self, inventory: &ProjectFiles) {
        for path in inventory.files.iter().filter(|path| path.has_extension("ptx")) {
            let Some(own) = inventory.scope.exclude.iter().find(|it| it.covers(path)) else {
                continue;
            };
            let pattern = match own.as_str() {
                pattern if pattern.ends_with(".ptx") => pattern.to_owned(),
                pattern if own.is_exact() => format!("{pattern}/**/*.ptx"),
                _ => path.to_string(),
            };
            if !self.exclude.contains(&pattern) {
                self.exclude.push(pattern);
            }
        }
    }

    fn add_folder(&mut self, root: &Path, folder: &RelPath, own: &[&RelPath], scope: &Scope) {
        let pattern = folder.join("*.cu").to_string();
        let found = matches(root, &pattern);
        let mut exclude = BTreeSet::new();
        // The example kernel is not written yet.
        let mut is_exact =
            own.iter().all(|source| found.contains(source) || !source.under(root).exists());
        for other in found.iter().filter(|source| !own.contains(source)) {
            // The user's own pattern will also keep out the next such file.
            match scope.exclude.iter().find(|pattern| pattern.covers(other)) {
                Some(pattern) => exclude.insert(pattern.as_str().to_owned()),
                None => {
                    is_exact &= is_plain(other.as_str());
                    exclude.insert(other.to_string())
                }
            };
        }
        if is_exact && exclude.len() <= own.len().max(MOST_EXCLUDED) {
            self.sources.push(pattern);
            exclude.retain(|pattern| !self.exclude.contains(pattern));
            self.exclude.extend(exclude);
        } else {
            self.sources.extend(own.iter().map(ToString::to_string));
        }
    }
}

fn matches(root: &Path, pattern: &str) -> Vec<RelPath> {
    let glob = pattern.parse::<Glob>().ok();
    glob.and_then(|glob| glob.sources(root, |_| false).ok()).unwrap_or_default()
}

/// `*/kernels/*.cu`, for several folders that differ in one name and share another.
fn common_shape(folders: &BTreeSet<RelPath>) -> Option<String> {
    let mut shape: Vec<&str> = folders.first()?.as_str().split('/').collect();
    for folder in folders {
        let parts: Vec<&str> = folder.as_str().split('/').collect();
        if parts.len() != shape.len() {
            return None;
        }
        for (known, part) in shape.iter_mut().zip(parts) {
            if *known != part {
                *known = "*";
            }
        }
    }
    let stars = shape.iter().filter(|part| **part == "*").count();
    (stars == 1 && shape.len() > 1).then(|| format!("{}/*.cu", shape.join("/")))
}
