//! The names that the host's code asks for: files -> tokens -> calls -> strings -> findings.

pub mod calls;
mod catalog;
mod code;
mod constants;
pub mod form;
pub mod host_files;
mod mention;
mod nearest;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::config::{HostCode, KERNELS_FILE, RelPath};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::util::files::Limit;
use crate::util::syntax::{self, Syntax};
use crate::util::{self, parallel, text};
pub use catalog::{Catalog, Kernel, Miss, Symbol};
pub use form::{Form, Forms, Lookup};

/// The files that `hosts` name, sorted.
pub fn files(root: &Path, hosts: &[HostCode]) -> Result<Vec<RelPath>> {
    let mut files = BTreeSet::new();
    for host in hosts {
        files.extend(host_files::of_table(root, host)?);
    }
    Ok(files.into_iter().collect())
}

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// The calls that may ask for a name, or ask a module, that their file does not show.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only `check` prints it"))]
    pub unfollowed: usize,
}

/// What there is to say of the lookups in those files.
pub fn check(root: &Path, hosts: &[HostCode], catalog: &Catalog) -> Result<Checked> {
    let (mut findings, mut reported, mut skipped) = (Vec::new(), HashSet::new(), BTreeSet::new());
    // Two tables may name one file, and two calls one constant.
    let mut unfollowed = HashSet::new();
    for host in hosts {
        let files = host_files::of_table(root, host)?;
        let reading = read(root, &files, &forms(host))?;
        skipped.extend(reading.not_text.into_iter().cloned());
        unfollowed.extend(reading.unfollowed.into_iter().map(|(path, at)| (path.clone(), at)));
        if reading.lookups.is_empty() {
            findings.push(nothing_seen(host, files.len()));
        }
        let allowed: HashSet<&String> = host.allow.iter().collect();
        for (path, lookup) in reading.lookups {
            let Lookup { form, name, modules } = &lookup;
            let Some(miss) = catalog.miss(form.symbol, &name.text, modules) else { continue };
            if allowed.contains(&name.text) || allowed.contains(missing_name(&lookup, &miss)) {
                continue;
            }
            let finding = finding(path, &lookup, &miss, catalog);
            if reported.insert((finding.headline(), form.is_optional)) {
                findings.push(if form.is_optional { finding.warning() } else { finding });
            }
        }
    }
    findings.extend(skipped.iter().map(not_text));
    Ok(Checked { findings, unfollowed: unfollowed.len() })
}

/// The names that the calls under `variables` ask for.
#[cfg(feature = "cli")]
pub fn variables(root: &Path, hosts: &[HostCode]) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for host in hosts.iter().filter(|host| !host.variables.is_empty()) {
        let files = host_files::of_table(root, host)?;
        let lookups = read(root, &files, &forms(host))?.lookups.into_iter().map(|(_, it)| it);
        names
            .extend(lookups.filter(|it| it.form.symbol == Symbol::Variable).map(|it| it.name.text));
    }
    Ok(names)
}

/// Of two that fit a call, the later counts.
pub fn forms(host: &HostCode) -> Forms<'_> {
    let lists = [
        (&host.variables, Symbol::Variable, false),
        (&host.lookups, Symbol::Entry, false),
        (&host.optional, Symbol::Entry, true),
    ];
    let forms = lists.into_iter().flat_map(|(texts, symbol, is_optional)| {
        texts.iter().map(move |text| Form::new(text, symbol, is_optional))
    });
    Forms::new(forms.collect())
}

/// Each item comes with its file.
#[derive(Default)]
pub struct Reading<'a> {
    pub lookups: Vec<(&'a RelPath, Lookup<'a>)>,
    unfollowed: Vec<(&'a RelPath, usize)>,
    not_text: Vec<&'a RelPath>,
}

pub fn read<'a>(root: &Path, files: &'a [RelPath], forms: &Forms<'a>) -> Result<Reading<'a>> {
    let by_file = parallel::map(files, parallel::threads_for_files(files.len()), |path| {
        let bytes = util::files::read(&path.under(root), Limit::SOURCE).cannot("read", path)?;
        let code = text::without_encoding(&bytes);
        let syntax = Syntax::of(path.file_name()).unwrap_or(&syntax::FALLBACK);
        Result::<_>::Ok(is_text(&code).then(|| forms.find(&code, syntax)))
    });
    let mut reading = Reading::default();
    for (path, found) in files.iter().zip(by_file) {
        let Some(found) = found? else {
            reading.not_text.push(path);
            continue;
        };
        reading.lookups.extend(found.lookups.into_iter().map(|lookup| (path, lookup)));
        reading.unfollowed.extend(found.unfollowed.into_iter().map(|call| (path, call)));
    }
    Ok(reading)
}

/// An encoding that was not recognised shows as zeros from the start. Later ones may be in a string.
fn is_text(code: &[u8]) -> bool {
    !code.iter().take(16).any(|byte| *byte == 0)
}

fn not_text(path: &RelPath) -> Finding {
    Finding::about(Code::Skipped, path, "is not UTF-8 or UTF-16 text, so its lookups are unchecked")
        .help("save it as UTF-8, or name it under `exclude` in the [[host]] table")
        .warning()
}

/// What `allow` should list for this miss.
pub fn missing_name<'a>(lookup: &'a Lookup, miss: &'a Miss) -> &'a String {
    if let Miss::Module(module) = miss { module } else { &lookup.name.text }
}

pub fn finding(path: &RelPath, lookup: &Lookup, miss: &Miss, catalog: &Catalog) -> Finding {
    let (symbol, name, line) = (lookup.form.symbol, &lookup.name.text, lookup.name.line);
    let modules = text::join(lookup.modules.iter().map(|it| format!("`{it}`")), " or ");
    let finding = |rest: String| {
        let problem = format!("{path}:{line} asks for the {symbol} `{name}`{rest}");
        Finding::statement(Code::UnknownEntry, problem).at(path).on_line(line)
    };
    let finding = match miss {
        Miss::Module(module) => {
            return finding(format!(" of `{module}`, which is no kernel's name, source or output"))
                .help("correct the module; if it is not this project's, list it under `allow`");
        }
        // The program may well ask only on the GPUs that have it.
        Miss::Gpus(gpus) => {
            let lack = format!(", which the code for {} lacks", text::join(gpus, ", "));
            let help = "define it for each GPU in `gpus`; \
                        if the program asks only where it exists, list it under `allow`";
            return finding(lack).help(help).warning();
        }
        Miss::Name if modules.is_empty() => finding(", which no output has".to_owned()),
        Miss::Name => finding(format!(", which {modules} does not have")),
    };
    let help = "correct the name; if the program copes without it, list it under `allow`";
    let (nearest, holders) = (catalog.nearest(symbol), catalog.holders(symbol, name));
    let holders: Vec<String> = holders.map(|kernel| format!("`{}`", kernel.name)).collect();
    if !holders.is_empty() {
        finding.detail(format!("it is in {}", text::join_some(holders.iter(), 4))).help(help)
    } else if let Some(mangled) = nearest.mangled(name) {
        let what = if symbol == Symbol::Entry { "kernel" } else { "variable" };
        finding
            .detail(format!("the {what} exists under its mangled C++ name, `{mangled}`"))
            .help(format!("declare the {what} `extern \"C\"`, or ask for the mangled name"))
    } else {
        finding
            .details(nearest.similar(name).map(|it| format!("the nearest name is `{it}`")))
            .help(help)
    }
}

fn nothing_seen(host: &HostCode, files: usize) -> Finding {
    let line = host.place.line();
    let forms = host.lookups.iter().chain(&host.optional).chain(&host.variables);
    let calls = text::join(forms.map(|form| format!("`{form}`")), " or ");
    let problem = format!("the [[host]] table at {KERNELS_FILE}:{line} checks nothing");
    let files = text::count(files, "file");
    Finding::statement(Code::Skipped, problem)
        .at(KERNELS_FILE)
        .on_line(line)
        .detail(format!(
            "in its {files}, no call of {calls} has a literal or a constant as its name"
        ))
        .help("correct `files` or `lookups`; if the names go through a wrapper, list that function")
        .warning()
}
