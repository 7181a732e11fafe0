//! Finds the code that looks entries and variables up by name, for a `[[host]]` table.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::foreign::Foreign;
use super::inventory::ProjectFiles;
use crate::commands::init::Adopted;
use crate::config::{Glob, RelPath};
use crate::host::lookups::calls::{self, Name};
use crate::host::lookups::form::FirstStrings;
use crate::host::lookups::{self, Catalog, Forms, Kernel, Symbol, host_files};
use crate::util::files::Limit;
use crate::util::syntax::Syntax;
use crate::util::{parallel, text};

const VERBS: [&str; 6] = ["get", "load", "find", "lookup", "fetch", "resolve"];
const NOUNS: [&str; 4] = ["func", "fn", "kernel", "entry"];
const VARIABLE_NOUNS: [&str; 3] = ["global", "symbol", "var"];

pub struct HostTable {
    pub files: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub lookups: Vec<String>,
    pub optional: Vec<String>,
    pub variables: Vec<String>,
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
    pub fn find(inventory: &ProjectFiles, catalog: &Catalog) -> Option<Self> {
        let candidates = candidates(inventory);
        let [forms, variables] =
            [Symbol::Entry, Symbol::Variable].map(|it| lookup_forms(&candidates, catalog, it));
        let is_listed = |name: &str| forms.contains_key(name) || variables.contains_key(name);
        let calls = candidates.iter().filter(|call| is_listed(&call.function));
        let callers: BTreeSet<&RelPath> = calls.map(|call| call.path).collect();
        if callers.is_empty() {
            return None;
        }

        let (root, exclude) = (inventory.root, &inventory.scope.exclude);
        let finds_callers = |patterns: &Vec<Glob>| {
            let each = patterns.iter().map(|it| host_files::matching(root, it, exclude).ok());
            let files = each.collect::<Option<Vec<_>>>().unwrap_or_default().concat();
            lookups::read(root, &files, &Forms::new(Vec::new())).is_ok()
                && callers.is_subset(&files.iter().collect())
        };
        // A pattern fails on a folder that cannot be read, or that has a bracket in its name.
        let each_file = callers.iter().map(|path| path.to_string()).collect();
        let parsed = |texts: Vec<String>| texts.iter().map(|it| it.parse().ok()).collect();
        let files =
            [patterns(&callers), each_file].into_iter().filter_map(parsed).find(finds_callers)?;
        let [texts, variables] =
            [forms, variables].map(|it| Vec::from_iter(it.into_values().flatten()));
        let (optional, lookups) = texts.into_iter().partition(|form| without_try(form).is_some());
        Some(Self { files, exclude: exclude.clone(), lookups, optional, variables })
    }
}

pub fn catalog<'a>(adopted: &'a [Adopted], foreign: &'a [Foreign]) -> Catalog<'a> {
    let kernel = |path: &'a RelPath| Kernel {
        name: path.stem(),
        paths: vec![path],
        symbols: HashSet::new(),
        by_gpu: BTreeMap::new(),
    };
    let mut kernels = BTreeMap::new();
    for Adopted { source, path, entries, variables, .. } in adopted {
        let kernel = kernels.entry(source).or_insert_with(|| kernel(source));
        kernel.paths.push(path);
        kernel.symbols.extend(entries.iter().map(|name| (Symbol::Entry, &**name)));
        kernel.symbols.extend(variables.iter().map(|name| (Symbol::Variable, &**name)));
    }
    for Foreign { path, interface, .. } in foreign {
        let symbols = &mut kernels.entry(path).or_insert_with(|| kernel(path)).symbols;
        symbols.extend(interface.entries.iter().map(|entry| (Symbol::Entry, &*entry.name)));
        symbols.extend(interface.variables.keys().map(|name| (Symbol::Variable, &**name)));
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
    symbol_of(name).is_some()
}

/// What a function of this name would look up.
fn symbol_of(name: &[u8]) -> Option<Symbol> {
    let has =
        |part: &&str| name.windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes()));
    // Some wrappers have no verb: `CuFunction(module, "scale")`.
    if name.ends_with(b"Function") || (NOUNS.iter().any(has) && VERBS.iter().any(has)) {
        return Some(Symbol::Entry);
    }
    (VARIABLE_NOUNS.iter().any(has) && VERBS.iter().any(has)).then_some(Symbol::Variable)
}

/// What the table lists for each function that is a lookup, and for its `Try` form.
fn lookup_forms<'a>(
    candidates: &'a [Candidate],
    catalog: &Catalog,
    symbol: Symbol,
) -> BTreeMap<&'a str, Vec<String>> {
    let mut calls: BTreeMap<&str, Vec<&Candidate>> = BTreeMap::new();
    // `optional` is for entries, so a variable that the program can do without goes unchecked.
    let can_be_listed = |name: &str| symbol == Symbol::Entry || without_try(name).is_none();
    let is_for_symbol =
        |name: &str| symbol_of(name.as_bytes()) == Some(symbol) && can_be_listed(name);
    for call in candidates.iter().filter(|call| is_for_symbol(&call.function)) {
        calls.entry(&call.function).or_default().push(call);
    }
    let proven = |function: &str| {
        Some(argument_lists(calls.get(function)?, catalog, symbol)).filter(|it| !it.is_empty())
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
/// check. An argument is the name if at least half of its strings are known.
fn argument_lists(calls: &[&Candidate], catalog: &Catalog, symbol: Symbol) -> Vec<String> {
    let is_symbol = |text: &str| catalog.holders(symbol, text).next().is_some();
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
        let Some(name) = best(&is_symbol, None) else { continue };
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
    Vec::from_iter(hits(first_strings, &is_symbol).map(|_| String::new()))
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
