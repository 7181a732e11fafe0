//! What `init` found, and why it left some of that out.

use std::collections::BTreeMap;

use crate::commands::init::account::{Item, Omission, Sort};
use crate::config::RelPath;
use crate::util::text;

const MOST_NAMES: usize = 5;

pub fn lines(account: &[Item], is_verbose: bool) -> Vec<String> {
    let mut counts = Vec::new();
    for items in account.chunk_by(|a, b| a.sort == b.sort) {
        let (what, done) = match items[0].sort {
            Sort::Source => (text::count(items.len(), "source"), "adopted"),
            Sort::DeviceCode => (text::count(items.len(), "file") + " of device code", "adopted"),
            Sort::BuildFile => (text::count(items.len(), "build file"), "followed"),
        };
        let adopted = items.iter().filter(|item| item.omission.is_none()).count();
        counts.push(format!("{what} ({adopted} {done})"));
    }
    let mut lines =
        Vec::from_iter((!counts.is_empty()).then(|| format!("found {}", counts.join(", "))));
    let mut groups: BTreeMap<(Sort, &Omission), Vec<&RelPath>> = BTreeMap::new();
    for Item { path, sort, omission } in account {
        if let Some(omission) = omission {
            groups.entry((*sort, omission)).or_default().push(path);
        }
    }
    for ((sort, Omission { reason, remedy }), paths) in groups {
        let fate = if sort == Sort::BuildFile { "not followed" } else { "left out" };
        let names =
            text::join_some(paths.iter(), if is_verbose { paths.len() } else { MOST_NAMES });
        lines.extend([format!("  {fate}: {names}"), format!("    {reason}; {remedy}")]);
    }
    lines
}
