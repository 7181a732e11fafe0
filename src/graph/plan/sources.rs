//! The kernels that kernels.toml names, and the slips in naming them.

use std::collections::BTreeSet;
use std::path::Path;

use super::layers;
use crate::config::document::{Place, Placed};
use crate::config::{Glob, Kernel, Kernels, RelPath};
use crate::diagnostic::{Error, Result};
use crate::lock::Record;
use crate::util::{files, text};

pub fn find_sources(root: &Path, file: &Kernels, recorded: &[&Record]) -> Result<Vec<Kernel>> {
    let is_excluded =
        |path: &RelPath| file.exclude.iter().any(|exclude| exclude.value.covers(path));
    let sources = || recorded.iter().filter_map(|record| record.source_path());
    let locked: BTreeSet<&str> = sources().map(RelPath::as_str).collect();
    let mut seen = BTreeSet::new();
    let mut kernels = Vec::new();
    for pattern in &file.sources {
        let matches = pattern.value.sources(root, is_excluded)?;
        // A pattern whose last source was deleted is no typo: the gate reports that removal.
        let matched_before = || {
            locked.contains(pattern.value.as_str())
                || sources().any(|source| pattern.value.covers(source))
        };
        // Nor is one whose matches may all lie in excluded folders, which were not read.
        let may_be_excluded = || {
            !file.exclude.is_empty()
                && !pattern.value.sources(root, |_| false).is_ok_and(|all| all.is_empty())
        };
        if matches.is_empty() && !matched_before() && !may_be_excluded() {
            return Err(no_such_source(
                root,
                &RelPath::root().join(pattern.value.as_str()),
                &pattern.place,
            ));
        }
        for source in matches {
            if !is_excluded(&source) && seen.insert(source.clone()) {
                kernels.push(Kernel::found(source, &pattern.place));
            }
        }
    }
    Ok(kernels)
}

pub fn no_such_source(root: &Path, path: &RelPath, place: &Place) -> Error {
    let mut missing = path.clone();
    while !missing.parent().under(root).is_dir() && !missing.parent().leaves_root() {
        missing = missing.parent();
    }
    let neighbours = files::list(&missing.parent().under(root));
    let neighbours: Vec<String> =
        neighbours.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let help = match text::nearest(missing.file_name(), neighbours.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{}`?", missing.parent().join(near)),
        None => {
            "paths start at the folder of kernels.toml; remove the entry if its sources are gone"
                .to_owned()
        }
    };
    place.error(format!("no source file matches `{path}`"), help)
}

/// A table whose kernel was renamed would leave that kernel without its settings.
pub fn check_patterns_match(file: &Kernels, kernels: &[&Kernel]) -> Result<()> {
    let names: BTreeSet<&str> = kernels.iter().map(|kernel| &*kernel.name).collect();
    let is_idle = |Placed { value, .. }: &&Placed<Glob>| {
        !kernels.iter().any(|kernel| layers::applies_to(value, kernel))
    };
    let overrides = file.overrides.iter().map(|table| &table.kernels);
    let binaries = file.binaries.iter().map(|table| &table.kernels);
    let bindings = file.bindings.iter().map(|table| &table.kernels);
    match overrides.chain(binaries).chain(bindings).flatten().find(is_idle) {
        None => Ok(()),
        Some(pattern) => {
            let typed = pattern.value.as_str();
            let help = if pattern.value.is_path() {
                let sources =
                    kernels.iter().filter_map(|kernel| Some(kernel.source.as_ref()?.as_str()));
                format!(
                    "with a slash it is a pattern for sources' paths: {}",
                    text::suggest(typed, "sources", sources)
                )
            } else {
                text::suggest(RelPath::root().join(typed).stem(), "kernels", names)
            };
            Err(pattern.place.error(format!("`{typed}` matches no kernel"), help))
        }
    }
}
