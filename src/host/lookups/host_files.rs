//! The files that a `[[host]]` table names.

use std::path::Path;

use crate::config::{Glob, HostCode, RelPath};
use crate::diagnostic::Result;
use crate::util::syntax::Syntax;

/// The table's files, sorted. A pattern that gives none is an error: it would leave code unchecked.
pub fn of_table(root: &Path, host: &HostCode) -> Result<Vec<RelPath>> {
    let mut files = Vec::new();
    for pattern in &host.files {
        let found = matching(root, &pattern.value, &host.exclude)?;
        if found.is_empty() {
            let beyond = if host.exclude.is_empty() { "" } else { " that `exclude` leaves" };
            let problem = format!("`{}` matches no file{beyond}", pattern.value.as_str());
            let help =
                "paths start at the folder of kernels.toml, and only ** reaches into subfolders";
            return Err(pattern.place.error(problem, help));
        }
        files.extend(found);
    }
    files.sort();
    files.dedup();
    Ok(files)
}

/// The name of a folder stands for all the code below it.
pub fn matching(root: &Path, pattern: &Glob, exclude: &[Glob]) -> Result<Vec<RelPath>> {
    if pattern.is_exact()
        && root.join(pattern.as_str()).is_dir()
        && let Ok(all) = format!("{}/**/*", pattern.as_str()).parse()
    {
        let mut files = matching(root, &all, exclude)?;
        files.retain(|path| Syntax::of(path.file_name()).is_some());
        return Ok(files);
    }
    let is_excluded = |path: &RelPath| exclude.iter().any(|exclude| exclude.covers(path));
    let is_named = |name: &str| pattern.as_str().split('/').any(|part| part == name);
    let mut files = pattern.sources(root, |path| {
        is_excluded(path)
            || (is_build_folder(root, path) && is_named("**") && !is_named(path.file_name()))
    })?;
    files.retain(|path| !is_excluded(path));
    Ok(files)
}

/// A folder called `target` or `obj` may hold the project's own code, so its name is not enough.
fn is_build_folder(root: &Path, path: &RelPath) -> bool {
    let has = |file: &str| path.join(file).under(root).exists();
    match path.file_name() {
        "node_modules" | "site-packages" => true,
        "target" => has("CACHEDIR.TAG") || has("../Cargo.toml") || has("../pom.xml"),
        "obj" => has("project.assets.json"),
        name => name.contains("build") && has("CMakeCache.txt"),
    }
}
