//! The entries that the host's code asks for by name: files -> tokens -> calls -> findings.

mod argument;
pub mod calls;
pub mod host_files;
mod nearest;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::config::{HostCode, KERNELS_FILE, RelPath};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::util::files::Limit;
use crate::util::syntax::{self, Syntax};
use crate::util::{self, parallel, text};
pub use calls::{Functions, Lookup};
pub use nearest::Nearest;

/// The files that `hosts` name, sorted.
pub fn files(root: &Path, hosts: &[HostCode]) -> Result<Vec<RelPath>> {
    let mut files = BTreeSet::new();
    for host in hosts {
        files.extend(host_files::of_table(root, host)?);
    }
    Ok(files.into_iter().collect())
}

/// What there is to say of the lookups in those files, if the outputs have `entries`.
pub fn findings(root: &Path, hosts: &[HostCode], entries: &BTreeSet<&str>) -> Result<Vec<Finding>> {
    let nearest = LazyCell::new(|| Nearest::new(entries));
    let (mut findings, mut reported, mut skipped) = (Vec::new(), HashSet::new(), BTreeSet::new());
    for host in hosts {
        let files = host_files::of_table(root, host)?;
        let functions = Functions::new(function_names(host));
        let Reading { lookups, not_text } = read(root, &files, &functions)?;
        skipped.extend(not_text.into_iter().cloned());
        if lookups.is_empty() {
            findings.push(nothing_seen(host, files.len()));
        }
        let allowed: HashSet<&String> = host.allow.iter().collect();
        for (path, lookup) in lookups {
            if entries.contains(&*lookup.entry) || allowed.contains(&lookup.entry) {
                continue;
            }
            let is_optional = host.optional.contains(&lookup.function);
            // Two tables may name one file.
            if reported.insert((path.clone(), lookup.line, lookup.entry.clone(), is_optional)) {
                let finding = unknown_entry(path, &lookup, &nearest);
                findings.push(if is_optional { finding.warning() } else { finding });
            }
        }
    }
    findings.extend(skipped.iter().map(not_text));
    Ok(findings)
}

#[derive(Default)]
pub struct Reading<'a> {
    /// Each lookup comes with its file.
    pub lookups: Vec<(&'a RelPath, Lookup)>,
    not_text: Vec<&'a RelPath>,
}

pub fn read<'a>(root: &Path, files: &'a [RelPath], functions: &Functions) -> Result<Reading<'a>> {
    let by_file = parallel::map(files, parallel::threads_for_files(files.len()), |path| {
        let bytes = util::files::read(&path.under(root), Limit::SOURCE).cannot("read", path)?;
        let code = text::without_encoding(&bytes);
        let syntax = Syntax::of(path.file_name()).unwrap_or(&syntax::FALLBACK);
        Result::<_>::Ok(is_text(&code).then(|| functions.lookups(&code, syntax)))
    });
    let mut reading = Reading::default();
    for (path, lookups) in files.iter().zip(by_file) {
        match lookups? {
            Some(lookups) => reading.lookups.extend(lookups.into_iter().map(|it| (path, it))),
            None => reading.not_text.push(path),
        }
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

pub fn unknown_entry(path: &RelPath, lookup: &Lookup, nearest: &Nearest) -> Finding {
    let Lookup { entry, line, .. } = lookup;
    let problem = format!("{path}:{line} asks for the entry `{entry}`, which no output has");
    let finding = Finding::statement(Code::UnknownEntry, problem).at(path).on_line(*line);
    match nearest.mangled(entry) {
        Some(mangled) => finding
            .detail(format!("the kernel exists under its mangled C++ name, `{mangled}`"))
            .help("declare the kernel `extern \"C\"`, or ask for the mangled name"),
        None => finding
            .details(nearest.similar(entry).map(|name| format!("the nearest name is `{name}`")))
            .help("correct the name; if the program copes without it, list it under `allow`"),
    }
}

fn function_names(host: &HostCode) -> impl Iterator<Item = &str> {
    host.lookups.iter().chain(&host.optional).map(String::as_str)
}

fn nothing_seen(host: &HostCode, files: usize) -> Finding {
    let line = host.place.line();
    let calls = text::join(function_names(host).map(|name| format!("`{name}`")), " or ");
    let problem = format!("the [[host]] table at {KERNELS_FILE}:{line} checks nothing");
    let files = text::count(files, "file");
    Finding::statement(Code::Skipped, problem)
        .at(KERNELS_FILE)
        .on_line(line)
        .detail(format!("in its {files}, no call of {calls} names an entry with a string literal"))
        .help("correct `files` or `lookups`; if the names go through a wrapper, list that function")
        .warning()
}
