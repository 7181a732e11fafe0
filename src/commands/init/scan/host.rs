//! Finds the code that looks entries up by name, for a `[[host]]` table.

use std::collections::{BTreeMap, BTreeSet};

use super::inventory::ProjectFiles;
use crate::commands::init::Adopted;
use crate::config::{Glob, RelPath};
use crate::diagnostic::Finding;
use crate::host::lookups::{self, Functions, Lookup, Nearest, calls, host_files};
use crate::util::files::Limit;
use crate::util::parallel;
use crate::util::syntax::Syntax;

const VERBS: [&str; 6] = ["get", "load", "find", "lookup", "fetch", "resolve"];
const NOUNS: [&str; 4] = ["func", "fn", "kernel", "entry"];
const ALLOWED: &str =
    "init lists it under `allow` in kernels.toml; once it is mended, take it off there";

pub struct HostTable {
    pub files: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub lookups: Vec<String>,
    pub optional: Vec<String>,
    /// The names that no output has, each with a warning at its first lookup.
    pub missing: BTreeMap<String, Finding>,
}

impl HostTable {
    pub fn find(inventory: &ProjectFiles, adopted: &[Adopted]) -> Option<Self> {
        let entries = adopted.iter().flat_map(|file| &file.entries).map(String::as_str).collect();
        let candidates = candidates(inventory);
        let names = lookup_functions(&candidates, &entries);
        let calls = candidates.iter().filter(|(_, lookup)| names.contains(&*lookup.function));
        let callers: BTreeSet<&RelPath> = calls.map(|(path, _)| *path).collect();
        if callers.is_empty() {
            return None;
        }

        // Patterns reach files that the inventory leaves out, and `check` will read those too.
        let (root, exclude) = (inventory.root, &inventory.scope.exclude);
        let functions = Functions::new(names.iter().copied());
        let nearest = Nearest::new(&entries);
        let missing_under = |patterns: &[Glob]| {
            let mut files = Vec::new();
            for pattern in patterns {
                files.extend(host_files::matching(root, pattern, exclude).ok()?);
            }
            files.sort();
            let mut missing = BTreeMap::new();
            for (path, lookup) in lookups::read(root, &files, &functions).ok()?.lookups {
                if !entries.contains(&*lookup.entry) {
                    let warn = || lookups::unknown_entry(path, &lookup, &nearest).help(ALLOWED);
                    missing.entry(lookup.entry.clone()).or_insert_with(warn);
                }
            }
            callers.iter().all(|path| files.binary_search(path).is_ok()).then_some(missing)
        };
        // A pattern fails on a folder that cannot be read, or that has a bracket in its name.
        let each_file = callers.iter().map(|path| path.to_string()).collect();
        let (files, missing) = [patterns(&callers), each_file].into_iter().find_map(|texts| {
            let files: Vec<Glob> = texts.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?;
            missing_under(&files).map(|missing| (files, missing))
        })?;
        let (optional, lookups) =
            names.into_iter().map(str::to_owned).partition(|name| without_try(name).is_some());
        Some(Self { files, exclude: exclude.clone(), lookups, optional, missing })
    }
}

/// The calls, in all the project's code, of functions that are named like a lookup.
fn candidates<'a>(inventory: &'a ProjectFiles) -> Vec<(&'a RelPath, Lookup)> {
    let files = inventory.files.iter().filter(|path| !inventory.scope.excludes(path));
    let code: Vec<_> =
        files.filter_map(|path| Some((path, Syntax::of(path.file_name())?))).collect();
    let found = parallel::map(&code, parallel::threads_for_files(code.len()), |&(path, syntax)| {
        let text = inventory.text(path, Limit::SOURCE);
        let lookups =
            calls::lookups_until(text.len(), text.as_bytes(), syntax, is_named_like_a_lookup);
        lookups.into_iter().map(move |lookup| (path, lookup))
    });
    found.into_iter().flatten().collect()
}

fn is_named_like_a_lookup(name: &[u8]) -> bool {
    let has =
        |part: &&str| name.windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes()));
    // Some wrappers have no verb: `CuFunction(module, "scale")`.
    name.ends_with(b"Function") || (NOUNS.iter().any(has) && VERBS.iter().any(has))
}

/// Those functions of whose strings at least half name an entry, and their `Try` forms.
fn lookup_functions<'a>(
    candidates: &'a [(&RelPath, Lookup)],
    entries: &BTreeSet<&str>,
) -> BTreeSet<&'a str> {
    let mut asked: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (_, lookup) in candidates {
        asked.entry(&lookup.function).or_default().insert(&lookup.entry);
    }
    let is_proven = |function: &str| {
        let names = asked.get(function);
        names.is_some_and(|names| 2 * names.intersection(entries).count() >= names.len())
    };
    let functions = asked.keys().copied();
    functions.filter(|name| is_proven(name) || without_try(name).is_some_and(is_proven)).collect()
}

/// `GetFunction` for `TryGetFunction`, and `get_function` for `try_get_function`.
fn without_try(name: &str) -> Option<&str> {
    let (start, rest) = name.split_at_checked(3)?;
    start.eq_ignore_ascii_case("try").then(|| rest.trim_start_matches('_'))
}

/// For each extension, all such files below the folder that its callers share, so new code is covered.
fn patterns(callers: &BTreeSet<&RelPath>) -> Vec<String> {
    let mut folders: BTreeMap<&str, RelPath> = BTreeMap::new();
    for path in callers {
        let extension = path.file_name().rsplit('.').next().unwrap_or_default();
        let folder = folders.entry(extension).or_insert_with(|| path.parent());
        while *folder != RelPath::root() && !path.as_str().starts_with(&format!("{folder}/")) {
            *folder = folder.parent();
        }
    }
    let pattern = |(extension, folder): (_, RelPath)| folder.join(&format!("**/*.{extension}"));
    folders.into_iter().map(|it| pattern(it).to_string()).collect()
}
