//! The tables that only a person writes, which `init --force` carries over.

use std::path::Path;

use toml_edit::DocumentMut;

use crate::config::Configuration;
use crate::graph::Project;
use crate::util::text;

const TABLES: [&str; 2] = ["binary", "bindings"];

/// Their text, with its comments. Nothing if the project does not load, since `--force` is the way out of that.
pub fn tables(root: &Path) -> Option<String> {
    let configuration = Configuration::read(root).ok()?;
    Project::plan(root, &configuration, None).ok()?;
    let decoded = text::without_encoding(&configuration.kernels);
    let mut document: DocumentMut = str::from_utf8(&decoded).ok()?.parse().ok()?;
    // An inline array would land in the table above it.
    document.retain(|key, item| TABLES.contains(&key) && item.is_array_of_tables());
    document.set_trailing("");
    let kept = document.to_string().replace("\r\n", "\n");
    (!document.is_empty()).then(|| format!("\n{}", kept.trim_start()))
}
