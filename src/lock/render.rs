//! The lock's text: sorted, with one fact a line, so that reviews read it and branches merge it.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::parse::{FORMAT, RECORD_HEADER, SET_HEADER};
use super::sets::{Division, Sets};
use super::{BinaryRecord, Locked, Record, RecordedTypes, Seen, notes};
use crate::config::RelPath;
use crate::ptx::Interface;
use crate::util::text;

pub const PREAMBLE: &str = "# Written by `ptxbuild rebuild`, which also repairs merge conflicts here. Commit it; do not edit it.\n";
pub const BUILD_PREAMBLE: &str =
    "# Written by `ptxbuild build`, to know what is up to date in this folder. Do not edit it.\n";
/// These comments also keep a new last table of one kind and a new first of the next apart, for git.
const BEFORE_BINARIES: &str = "\n# Machine code, made from the PTX above.";
const BEFORE_BINDINGS: &str = "\n# Generated code, which follows from all the above.";
const BEFORE_SETS: &str = "\n# Long lists, which the outputs above name in `sets`, and share.";

/// Each list must be sorted by path.
pub fn render(
    preamble: &str,
    records: &[&Locked],
    binaries: &[&BinaryRecord],
    bindings: &BTreeSet<RelPath>,
) -> String {
    let mut lines = Lines(format!("{preamble}format = {FORMAT}\n"));
    let mut sets = Sets::default();
    for &locked in records {
        lines.raw(format_args!("\n{RECORD_HEADER}"));
        lines.fact("path", locked.path());
        lines.fact("kernel", locked.kernel());
        if let Some((source, hash)) = locked.source().zip(locked.source_hash()) {
            lines.fact("source", source);
            lines.fact("source-sha256", hash);
        }
        let own = match locked {
            Locked::Compiled(record) => {
                let division = sets.divide(record);
                lines.compile(record, &division);
                division.own
            }
            Locked::Frozen(record) => {
                lines.raw("frozen = true");
                lines.fact("sha256", record.hash);
                Vec::new()
            }
        };
        let interface = locked.interface();
        lines.fact("ptx-version", interface.version);
        lines.fact("target", interface.target);
        lines.headers(&own);
        lines.interface(interface);
        if let Locked::Compiled(record) = locked {
            lines.notes(record);
        }
    }
    if !binaries.is_empty() {
        lines.raw(BEFORE_BINARIES);
    }
    binaries.iter().for_each(|record| lines.binary(record));
    if !bindings.is_empty() {
        lines.raw(BEFORE_BINDINGS);
    }
    for path in bindings {
        lines.raw("\n[[bindings]]");
        lines.fact("path", path);
    }
    if !sets.by_name.is_empty() {
        lines.raw(BEFORE_SETS);
    }
    for (name, set) in &sets.by_name {
        lines.raw(format_args!("\n{SET_HEADER}"));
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

    fn compile(&mut self, record: &Record, division: &Division) {
        let Record { recipe, inputs, seal, build, host, hash, .. } = record;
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
        self.fact("sha256", hash);
        self.fact("nvcc", build);
        self.fact("host", host.map_or("any".to_owned(), |host| host.to_string().to_lowercase()));
    }

    fn interface(&mut self, interface: &Interface) {
        for (table, list) in [("entries", &interface.entries), ("functions", &interface.functions)]
        {
            for entry in list {
                self.fact(&format!("{table}.{}", quoted(&entry.name)), &entry.signature);
            }
        }
        for (name, shape) in &interface.variables {
            self.fact(&format!("variables.{}", quoted(name)), shape);
        }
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

    fn sealed(&mut self, key: &str, record: &Record, lines: &[String]) {
        lines.iter().for_each(|line| self.raw(line));
        self.fact(key, notes::seal(record, lines));
    }

    fn binary(&mut self, record: &BinaryRecord) {
        let BinaryRecord { path, kernel, images, ptx, seal, hash, size, build } = record;
        self.raw("\n[[binary]]");
        self.fact("path", path);
        self.fact("kernel", kernel);
        self.list("images", images);
        self.list("ptx", ptx);
        self.fact("seal", seal);
        self.fact("sha256", hash);
        self.raw(format_args!("bytes = {size}"));
        self.fact("nvcc", build);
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
