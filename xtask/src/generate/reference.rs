//! The tables of keys in docs/configuration.md.
//!
//! The one after `<!-- generated keys: [Top, Kernel] -->` has the keys that just those tables may hold.

use anyhow::{Context, Result};
use ptxbuild::internals::{KEYS, Key, Shape};

use super::File;

const PAGE: &str = "docs/configuration.md";
const START: &str = "<!-- generated keys: ";
const END: &str = "<!-- end of generated keys -->";

pub fn page() -> Result<File> {
    let old = std::fs::read_to_string(crate::repository().join(PAGE))?.replace("\r\n", "\n");
    let mut parts = old.split(START);
    let mut page = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (scopes, rest) = part.split_once(" -->").context("a marker lacks its -->")?;
        let (_, prose) = rest.split_once(END).with_context(|| format!("{scopes} lacks {END}"))?;
        let keys = KEYS.iter().filter(|key| format!("{:?}", key.scopes) == scopes);
        let rows: String = keys.map(row).collect();
        page += &format!("{START}{scopes} -->\n| key | meaning |\n|---|---|\n{rows}\n{END}{prose}");
    }
    Ok((PAGE.to_owned(), page))
}

fn row(Key { name, shape, example, description, .. }: &Key) -> String {
    match (shape, example.split_once(" = ")) {
        (Shape::Switch, Some((_, on))) => format!("| `{name}` | {description} Default `{on}`. |\n"),
        (Shape::Table(_), _) => format!("| `[{name}]` | {description} |\n"),
        (Shape::Tables(_), _) => format!("| `[[{name}]]` | {description} |\n"),
        (Shape::NamedTables(_), _) => format!("| `[{name}.NAME]` | {description} |\n"),
        _ => format!("| `{name}` | {description} |\n"),
    }
}
