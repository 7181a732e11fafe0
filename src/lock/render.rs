//! The lock's text: sorted, with one fact a line, so that reviews read it and branches merge it.

use std::fmt::Display;

use super::migrate;
use super::parse::FORMAT;
use super::record::{Assembly, Compilation, Frozen, Origin};
use super::sets::{Division, Sets};
use super::{Lock, Record, RecordedTypes, Seen, notes};
use crate::ptx::Interface;
use crate::util::hash::Hash;
use crate::util::text;

const PREAMBLE: &str = "# Written by `ptxbuild rebuild`, which also repairs merge conflicts here. Commit it; do not edit it.\n";
const BUILD_PREAMBLE: &str =
    "# Written by `ptxbuild build`, to know what is up to date in this folder. Do not edit it.\n";
/// These comments also keep a new last table of one kind and a new first of the next apart, for git.
const BEFORE_BINARIES: &str = "\n# Machine code, made from the PTX above.";
const BEFORE_BINDINGS: &str = "\n# Generated code, which follows from all the above.";
const BEFORE_SETS: &str = "\n# Long lists, which the outputs above name in `sets`, and share.";

impl Lock {
    pub fn new(project: Option<String>, records: impl IntoIterator<Item = Record>) -> Self {
        let mut lock = Self { project, ..Self::default() };
        lock.add(records);
        lock
    }

    /// Whether it says all that `records` do, and no more. They must be sorted by path.
    pub fn holds_just<'a>(&self, records: impl ExactSizeIterator<Item = &'a Record>) -> bool {
        let is_same = |(own, other): (&Record, &Record)| {
            own == other || (self.is_outdated && migrate::lacks_only_what_is_new(own, other))
        };
        !self.is_conflicted
            && self.records.len() == records.len()
            && self.records().zip(records).all(is_same)
    }

    /// The file's text, in the latest format.
    pub fn text(&self) -> String {
        render(self.project.as_deref(), &self.records().collect::<Vec<_>>())
    }
}

/// `records` are sorted by path. Only the lock of a build folder names its `project`.
fn render(project: Option<&str>, records: &[&Record]) -> String {
    let preamble = if project.is_some() { BUILD_PREAMBLE } else { PREAMBLE };
    let mut lines = Lines(format!("{preamble}format = {FORMAT}\n"));
    if let Some(project) = project {
        lines.fact("project", project);
    }
    let (mut binaries, mut bindings) = (Lines(String::new()), Lines(String::new()));
    let mut sets = Sets::default();
    for record in records {
        match &record.origin {
            Origin::Compiled(compiled) => lines.compiled(record, compiled, &sets.divide(compiled)),
            Origin::Frozen(frozen) => lines.frozen(record, frozen),
            Origin::Assembled(assembly) => binaries.binary(record, assembly),
            Origin::Generated => bindings.bindings(record),
        }
    }
    for (comment, Lines(tables)) in [(BEFORE_BINARIES, binaries), (BEFORE_BINDINGS, bindings)] {
        if !tables.is_empty() {
            lines.raw(comment);
            lines.0 += &tables;
        }
    }
    if !sets.by_name.is_empty() {
        lines.raw(BEFORE_SETS);
    }
    for (name, set) in &sets.by_name {
        lines.raw("\n[[set]]");
        lines.fact("name", name);
        lines.searches(set);
        lines.headers(set);
    }
    lines.0
}

struct Lines(String);

fn quoted(value: impl Display) -> String {
    text::toml_string(&value.to_string())
}

impl Lines {
    fn raw(&mut self, line: impl Display) {
        self.0 += &format!("{line}\n");
    }

    fn fact(&mut self, key: &str, value: impl Display) {
        self.raw(format_args!("{key} = {}", quoted(value)));
    }

    fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl Display>) {
        let items = text::join(items.into_iter().map(quoted), ", ");
        if !items.is_empty() {
            self.raw(format_args!("{key} = [{items}]"));
        }
    }

    fn start_output(&mut self, record: &Record) {
        self.raw("\n[[output]]");
        self.fact("path", &record.path);
        self.fact("kernel", &record.kernel);
        if let Some((source, hash)) = record.source() {
            self.fact("source", source);
            self.fact("source-sha256", hash);
        }
    }

    fn frozen(&mut self, record: &Record, frozen: &Frozen) {
        let start = self.0.len();
        self.start_output(record);
        self.raw("frozen = true");
        for (path, hash) in &frozen.headers {
            self.fact(&format!("headers.{}", quoted(path)), hash);
        }
        for (pattern, files) in &frozen.inputs {
            for (path, hash) in files {
                self.fact(&format!("inputs.{}.{}", quoted(pattern), quoted(path)), hash);
            }
        }
        // One branch's new bytes and another's new inputs would otherwise merge with no conflict.
        self.fact("seal", Hash::of_text(&self.0.as_bytes()[start..]));
        self.fact("sha256", record.hash);
        if frozen.is_assembled {
            self.raw("assembled = true");
        }
        self.interface(record, &frozen.interface, &[]);
        self.notes(record);
    }

    fn compiled(&mut self, record: &Record, compiled: &Compilation, division: &Division) {
        let Compilation { recipe, inputs, seal, nvcc, system, interface } = compiled;
        self.start_output(record);
        self.fact("std", recipe.std);
        self.list("include", &recipe.include);
        self.list("flags", &recipe.flags);
        if !recipe.assemble {
            self.raw("assemble = false");
        }

        self.list("sets", &division.set_names);
        self.searches(&division.own);
        if inputs.has_foreign_headers {
            self.raw("foreign-headers = true");
        }
        // Side by side, these two always fall in one conflict, and so are resolved together.
        self.fact("seal", seal);
        self.fact("sha256", record.hash);
        self.fact(recipe.compiler.name(), nvcc);
        self.fact("host", system.map_or("any".to_owned(), |it| it.to_string().to_lowercase()));
        self.interface(record, interface, &division.own);
        self.notes(record);
    }

    fn notes(&mut self, record: &Record) {
        match &record.types {
            RecordedTypes::None => {}
            RecordedTypes::Failed => self.raw("types-failed = true"),
            RecordedTypes::Known(types) => {
                self.sealed("types-seal", record, &notes::of_types(types))
            }
        }
        if !record.resources.is_empty() {
            self.sealed("resources-seal", record, &notes::of_resources(&record.resources));
        }
    }

    fn interface(&mut self, record: &Record, interface: &Interface, headers: &[&Seen]) {
        self.fact("ptx-version", interface.version);
        self.fact("target", interface.target);
        self.headers(headers);
        let lines = notes::of_interface(interface);
        // With no file to scan, nothing else vouches for these.
        match record.path.is_unkept() {
            true => self.sealed("interface-seal", record, &lines),
            false => lines.iter().for_each(|line| self.raw(line)),
        }
    }

    fn sealed(&mut self, key: &str, record: &Record, lines: &[String]) {
        lines.iter().for_each(|line| self.raw(line));
        self.fact(key, notes::seal(record, lines));
    }

    fn binary(&mut self, record: &Record, assembly: &Assembly) {
        let Assembly { images, ptx, linked, seal, size, nvcc } = assembly;
        self.raw("\n[[binary]]");
        self.fact("path", &record.path);
        self.fact("kernel", &record.kernel);
        self.list("linked", linked);
        self.list("images", images);
        self.list("ptx", ptx);
        self.fact("seal", seal);
        self.fact("sha256", record.hash);
        self.raw(format_args!("bytes = {size}"));
        self.fact("nvcc", nvcc);
        self.notes(record);
    }

    fn bindings(&mut self, record: &Record) {
        self.raw("\n[[bindings]]");
        self.fact("path", &record.path);
        if record.hash != Hash::UNKNOWN {
            self.fact("sha256", record.hash);
        }
    }

    /// All of `facts` but the headers, which must be sorted.
    fn searches(&mut self, facts: &[&Seen]) {
        for alike in facts.chunk_by(|a, b| a.kind() == b.kind()) {
            let key = match alike[0] {
                Seen::Header(..) => continue,
                Seen::Lookalike(_) => "lookalikes",
                other => other.kind(),
            };
            self.list(key, alike.iter().map(|seen| seen.path()));
        }
    }

    fn headers(&mut self, facts: &[&Seen]) {
        for seen in facts {
            if let Seen::Header(path, hash) = seen {
                self.fact(&format!("headers.{}", quoted(path)), hash);
            }
        }
    }
}
