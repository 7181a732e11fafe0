//! The `[[host]]` table of kernels.toml.

use super::toml::{comment, list};
use crate::commands::init::scan::host::HostTable;
use crate::config::Glob;

pub fn host(table: &HostTable) -> String {
    let mut text = "\n".to_owned();
    text += &comment("Each entry that these calls ask for by name must exist.");
    text += "[[host]]\n";
    text += &list("files", table.files.iter().map(Glob::as_str));
    text += &list("exclude", table.exclude.iter().map(Glob::as_str));
    text += &list("lookups", &table.lookups);
    text += &list("optional", &table.optional);
    if !table.missing.is_empty() {
        text += &comment("No output had these when `ptxbuild init` wrote this file.");
        text += &list("allow", table.missing.keys());
    }
    text
}
