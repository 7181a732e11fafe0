//! Finds the code that looks entries up by name, for a `[[host]]` table.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::inventory::ProjectFiles;
use crate::commands::init::Adopted;
use crate::config::{Glob, RelPath};
use crate::diagnostic::Finding;
use crate::host::lookups::calls::{self, Name};
use crate::host::lookups::form::FirstStrings;
use crate::host::lookups::{self, Catalog, Form, Forms, Kernel, Symbol, host_files};
use crate::util::files::Limit;
use crate::util::syntax::Syntax;
use crate::util::{parallel, text};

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

/// A call of a function that is named like a lookup.
struct Candidate<'a> {
    path: &'a RelPath,
    function: String,
    /// The strings that each argument can be.
    arguments: Vec<Vec<Name>>,
    /// Those that are checked if the table lists the function alone.
    first_strings: Vec<Name>,
}

impl HostTable {
    pub fn find(inventory: &ProjectFiles, adopted: &[Adopted]) -> Option<Self> {
        let catalog = catalog(adopted);
        let candidates = candidates(inventory);
        let forms = lookup_forms(&candidates, &catalog);
        let calls = candidates.iter().filter(|call| forms.contains_key(&*call.function));
        let callers: BTreeSet<&RelPath> = calls.map(|call| call.path).collect();
        if callers.is_empty() {
            return None;
        }

        // Patterns reach files that the inventory leaves out, and `check` will read those too.
        let (root, exclude) = (inventory.root, &inventory.scope.exclude);
        let texts: Vec<String> = forms.into_values().flatten().collect();
        let missing_under = |patterns: &[Glob]| {
            let mut files = Vec::new();
            for pattern in patterns {
                files.extend(host_files::matching(root, pattern, exclude).ok()?);
            }
            files.sort();
            let forms = texts.iter().map(|text| Form::new(text, Symbol::Entry, false));
            let mut missing = BTreeMap::new();
            for (path, lookup) in
                lookups::read(root, &files, &Forms::new(forms.collect())).ok()?.lookups
            {
                if let Some(miss) = catalog.miss(Symbol::Entry, &lookup.name.text, &lookup.modules)
                {
                    let warn = || lookups::finding(path, &lookup, &miss, &catalog).help(ALLOWED);
                    missing
                        .entry(lookups::missing_name(&lookup, &miss).clone())
                        .or_insert_with(warn);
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
        let (optional, lookups) = texts.into_iter().partition(|form| without_try(form).is_some());
        Some(Self { files, exclude: exclude.clone(), lookups, optional, missing })
    }
}

fn catalog(adopted: &[Adopted]) -> Catalog<'_> {
    let mut kernels = BTreeMap::new();
    for Adopted { source, path, entries, .. } in adopted {
        let kernel = kernels.entry(source).or_insert_with(|| Kernel {
            name: source.stem(),
            paths: vec![source],
            symbols: HashSet::new(),
            by_gpu: BTreeMap::new(),
        });
        kernel.paths.push(path);
        kernel.symbols.extend(entries.iter().map(|name| (Symbol::Entry, &**name)));
    }
    Catalog::new(kernels.into_values().collect())
}

/// Those in all the project's code that are given a string.
fn candidates<'a>(inventory: &'a ProjectFiles) -> Vec<Candidate<'a>> {
    let files = inventory.files.iter().filter(|path| !inventory.scope.excludes(path));
    let code: Vec<_> =
        files.filter_map(|path| Some((path, Syntax::of(path.file_name())?))).collect();
    let found = parallel::map(&code, parallel::threads_for_files(code.len()), |&(path, syntax)| {
        let text = inventory.text(path, Limit::SOURCE);
        let mut words =
            text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        if !words.any(is_named_like_a_lookup) {
            return Vec::new();
        }
        calls::with_calls(text.as_bytes(), syntax, text.len(), is_named_like_a_lookup, |calls| {
            let firsts = FirstStrings::new(calls);
            let candidates = calls.all.iter().map(|call| Candidate {
                path,
                function: call.function.to_owned(),
                arguments: call.arguments.iter().map(|it| calls.value(it).names).collect(),
                first_strings: firsts.of(call).names,
            });
            candidates.filter(|call| call.arguments.iter().any(|names| !names.is_empty())).collect()
        })
    });
    found.into_iter().flatten().collect()
}

fn is_named_like_a_lookup(name: &[u8]) -> bool {
    let has =
        |part: &&str| name.windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes()));
    // Some wrappers have no verb: `CuFunction(module, "scale")`.
    name.ends_with(b"Function") || (NOUNS.iter().any(has) && VERBS.iter().any(has))
}

/// What the table lists for each function that is a lookup, and for its `Try` form.
fn lookup_forms<'a>(
    candidates: &'a [Candidate],
    catalog: &Catalog,
) -> BTreeMap<&'a str, Vec<String>> {
    let mut calls: BTreeMap<&str, Vec<&Candidate>> = BTreeMap::new();
    for call in candidates {
        calls.entry(&call.function).or_default().push(call);
    }
    let proven = |function: &str| {
        Some(argument_lists(calls.get(function)?, catalog)).filter(|it| !it.is_empty())
    };
    let forms = calls.keys().filter_map(|&function| {
        // Java's `tryGetKernel` goes with `getKernel`.
        let plain = |rest: &str| calls.keys().find(|it| it.eq_ignore_ascii_case(rest));
        let lists = proven(function).or_else(|| proven(plain(without_try(function)?)?))?;
        Some((function, lists.iter().map(|list| format!("{function}{list}")).collect()))
    });
    forms.collect()
}

/// `(module, name)` for each overload, or one empty list if the first string is all there is to
/// check. An argument is the name if at least half of its strings are entries.
fn argument_lists(calls: &[&Candidate], catalog: &Catalog) -> Vec<String> {
    let is_entry = |text: &str| catalog.holders(Symbol::Entry, text).next().is_some();
    let is_module = |text: &str| !catalog.called(text).is_empty();
    let mut overloads: BTreeMap<usize, Vec<&Candidate>> = BTreeMap::new();
    for call in calls {
        overloads.entry(call.arguments.len()).or_default().push(call);
    }
    let (mut lists, mut needs_form) = (Vec::new(), false);
    for (count, calls) in overloads {
        let strings = |at: usize| calls.iter().flat_map(move |call| &call.arguments[at]);
        // A kernel is often called as its entry is, and then the module comes first.
        let best = |is_known: &dyn Fn(&str) -> bool, taken: Option<usize>| {
            let free = (0..count).filter(|at| Some(*at) != taken);
            free.filter_map(|at| Some((hits(strings(at), is_known)?, at))).max().map(|(_, at)| at)
        };
        let Some(name) = best(&is_entry, None) else { continue };
        let module = best(&is_module, Some(name));
        needs_form |= module.is_some() || (0..name).any(|at| strings(at).next().is_some());
        let role = |at| {
            if at == name {
                "name"
            } else if Some(at) == module {
                "module"
            } else {
                "_"
            }
        };
        lists.push(format!("({})", text::join((0..count).map(role), ", ")));
    }
    if needs_form {
        return lists;
    }
    let first_strings = calls.iter().flat_map(|call| &call.first_strings);
    Vec::from_iter(hits(first_strings, &is_entry).map(|_| String::new()))
}

/// How many different ones of `names` are known, if at least half are.
fn hits<'a>(
    names: impl Iterator<Item = &'a Name>,
    is_known: &dyn Fn(&str) -> bool,
) -> Option<usize> {
    let texts: BTreeSet<&str> = names.map(|name| &*name.text).collect();
    let known = texts.iter().filter(|text| is_known(text)).count();
    (known > 0 && 2 * known >= texts.len()).then_some(known)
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
