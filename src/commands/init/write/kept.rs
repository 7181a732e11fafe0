//! What `init --force` does with the files that it replaces: it carries over the tables that only a
//! person writes, and names all else that it drops.

use std::collections::BTreeSet;
use std::path::Path;

use toml_edit::{DocumentMut, Item, TableLike};

use super::toml::{comment, list};
use crate::config::{HostCode, KERNELS_FILE, RelPath, document};
use crate::diagnostic::{Code, Finding};
use crate::graph::{Binary, Project};
use crate::util::text;

const TABLES: [&str; 3] = ["host", "binary", "bindings"];

fn parse(bytes: &[u8]) -> Option<DocumentMut> {
    document::decode(bytes).parse().ok()
}

/// The text of each such table of kernels.toml, with its comments, in the file's order.
pub fn tables(root: &Path) -> Vec<String> {
    let old =
        document::read(root, KERNELS_FILE).ok().and_then(|bytes| parse(&bytes)).unwrap_or_default();
    let mut tables = Vec::new();
    for key in TABLES {
        for table in tables_in(old.get(key)) {
            let mut alone = DocumentMut::new();
            alone.insert(key, Item::ArrayOfTables([table.clone()].into_iter().collect()));
            tables.push((table.position(), format!("\n{}", alone.to_string().trim_start())));
        }
    }
    tables.sort_by_key(|(position, _)| *position);
    tables.into_iter().map(|(_, text)| text).collect()
}

/// The binaries that today's tables make from PTX that is kept. They need no adopting.
pub fn binaries(root: &Path) -> BTreeSet<RelPath> {
    let Ok(project) = Project::load(root) else { return BTreeSet::new() };
    let is_from_files = |binary: &&Binary| binary.inputs().all(|ptx| !ptx.path.is_unkept());
    project.binaries().filter(is_from_files).map(|binary| binary.path.clone()).collect()
}

/// `table`, a `[[host]]`, with `names` added to its `allow`.
pub fn allowing<'a>(
    table: &str,
    names: impl Iterator<Item = &'a String>,
    host: &'a HostCode,
) -> String {
    let mut document: DocumentMut = table.parse().unwrap_or_default();
    let own = document.get_mut("host").and_then(|it| it.as_array_of_tables_mut()?.get_mut(0));
    own.and_then(|table| table.remove("allow"));
    let names = BTreeSet::from_iter(names.chain(&host.allow));
    let note = comment("No output had these when `ptxbuild init` wrote this file.");
    format!("{document}{note}{}", list("allow", names))
}

/// One table may stand for a list of them, and either may be inline.
fn tables_in(item: Option<&Item>) -> Vec<toml_edit::Table> {
    match item.cloned().map(Item::into_array_of_tables) {
        Some(Ok(tables)) => tables.into_iter().collect(),
        Some(Err(item)) => Vec::from_iter(item.into_table()),
        None => Vec::new(),
    }
}

/// A warning for what the file `name` says now, and `new` does not.
pub fn dropped(root: &Path, name: &'static str, new: &str) -> Option<Finding> {
    let lines = match parse(&document::read(root, name).ok()?) {
        Some(old) => missing(old.as_table(), parse(new.as_bytes())?.as_table(), ""),
        None => vec!["all of it, since it is not valid TOML".to_owned()],
    };
    (!lines.is_empty()).then(|| {
        Finding::about(Code::Replaced, name, "loses settings that `init` does not write")
            .details(lines)
            .help("add again those that you wrote yourself, and still need")
    })
}

/// The keys of `old` that `new` lacks or changes, and the tables of its lists that `new` has in no such form.
fn missing(old: &dyn TableLike, new: &dyn TableLike, above: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, item) in old.iter() {
        let is_list =
            above.is_empty() && (TABLES.contains(&key) || ["override", "kernel"].contains(&key));
        match (item.as_table_like(), new.get(key)) {
            _ if is_list => {
                let kept: Vec<_> = tables_in(new.get(key)).iter().map(in_a_line).collect();
                let all = tables_in(Some(item));
                let lost = all.iter().map(in_a_line).filter(|it| !kept.contains(it));
                lines.extend(lost.map(|keys| format!("[[{key}]] with {keys}")));
            }
            (Some(old), new) => {
                let none = toml_edit::Table::new();
                let new = new.and_then(Item::as_table_like).unwrap_or(&none);
                lines.extend(missing(old, new, &format!("{above}{key}.")));
            }
            (None, Some(new)) if bare(new) == bare(item) => {}
            (None, _) => lines.push(format!("{above}{key} = {}", plain(item))),
        }
    }
    lines
}

fn in_a_line(table: &toml_edit::Table) -> String {
    text::join(table.iter().map(|(key, item)| format!("{key} = {}", plain(item))), ", ")
}

/// A value on one line, without the comment after it.
fn plain(item: &Item) -> String {
    let value = item.as_value().map(|value| value.clone().decorated("", "").to_string());
    text::join(value.unwrap_or_default().split_whitespace(), " ")
}

/// A value however it is typed: with any quotes, and as one item or a list of one.
fn bare(item: &Item) -> String {
    plain(item).replace(['"', '\'', '[', ']', ',', ' '], "")
}
