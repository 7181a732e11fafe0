//! The names that a `[[host]]` table would report today. `init` allows them, so that `check` starts out passing.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::inventory::ProjectFiles;
use crate::commands::init::Adopted;
use crate::config::{HostCode, RelPath};
use crate::diagnostic::Finding;
use crate::host::lookups::{self, Catalog, Lookup, Miss, host_files};
use crate::util::files::Limit;
use crate::util::syntax::PLAIN_C;
use crate::util::tokens::{Token, Tokens};

const ALLOWED: &str =
    "init lists it under `allow` in kernels.toml; once it is mended, take it off there";

/// Each has a warning at its first lookup, unless a source that was left out has it.
pub fn of(
    inventory: &ProjectFiles,
    adopted: &[Adopted],
    catalog: &Catalog,
    host: &HostCode,
) -> BTreeMap<String, Option<Finding>> {
    // A table that cannot be read is for `check` to report.
    let files = host_files::of_table(inventory.root, host).unwrap_or_default();
    let reading = lookups::read(inventory.root, &files, &lookups::forms(host)).unwrap_or_default();
    let left_out = LazyCell::new(|| LeftOut::of(inventory, adopted));
    let mut missing: BTreeMap<String, Option<Finding>> = BTreeMap::new();
    for (path, lookup) in reading.lookups {
        let Lookup { form, name, modules } = &lookup;
        let Some(miss) = catalog.miss(form.symbol, &name.text, modules) else { continue };
        let missing_name = lookups::missing_name(&lookup, &miss);
        if host.allow.contains(missing_name) || host.allow.contains(&name.text) {
            continue;
        }
        let warning = missing.entry(missing_name.clone()).or_default();
        if !left_out.explains(&lookup, &miss) {
            warning.get_or_insert_with(|| {
                lookups::finding(path, &lookup, &miss, catalog).help(ALLOWED)
            });
        }
    }
    missing
}

/// The sources that were not adopted. The program may well compile those in another way.
struct LeftOut<'a> {
    stems: HashSet<&'a str>,
    words: HashSet<String>,
}

impl<'a> LeftOut<'a> {
    fn of(inventory: &'a ProjectFiles, adopted: &[Adopted]) -> Self {
        let mut all = Self { stems: HashSet::new(), words: HashSet::new() };
        let is_left_out = |path: &&RelPath| adopted.iter().all(|file| file.source != **path);
        for path in inventory.files.iter().filter(|it| it.has_extension("cu")).filter(is_left_out) {
            let text = inventory.text(path, Limit::SOURCE);
            all.stems.insert(path.stem());
            // A source with the lookup in it has the name too, but only as a string.
            all.words.extend(Tokens::new(text.as_bytes(), &PLAIN_C).filter_map(
                |token| match token {
                    Token::Word(word) => Some(String::from_utf8_lossy(word).into_owned()),
                    _ => None,
                },
            ));
        }
        all
    }

    fn explains(&self, lookup: &Lookup, miss: &Miss) -> bool {
        match miss {
            Miss::Module(module) => self.stems.contains(RelPath::root().join(module).stem()),
            _ => lookup.modules.is_empty() && self.words.contains(&*lookup.name.text),
        }
    }
}
