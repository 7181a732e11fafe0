//! Stores the long lists of a record, such as a vendored library's headers, so that outputs share them.
//!
//! Branches that touch different kernels must merge. So how a record is divided depends on nothing
//! but that record:
//!
//! - Its short lists stay in it, which for most outputs is everything.
//! - The long ones are cut into sets at places that depend on the paths alone. Outputs that read
//!   nearly the same headers share nearly all their sets.
//! - A set is named after its paths, so an edit to a header changes one line and no name.

use std::collections::{BTreeMap, HashMap};

use super::Seen;
use super::record::Compilation;
use crate::util::hash::Hash;

/// The room that a record has for facts of its own: some forty headers.
const OWN_BYTES: usize = 5000;
const BYTES_OF_A_HASH: usize = 80;
const USUAL_SET_SIZE: u8 = 12;

/// One record's facts, as the lock stores them.
pub struct Division<'a> {
    pub own: Vec<&'a Seen>,
    pub set_names: Vec<String>,
}

#[derive(Default)]
pub struct Sets<'a> {
    ends_a_set: HashMap<&'a str, bool>,
    names: HashMap<Vec<&'a Seen>, String>,
    pub by_name: BTreeMap<String, Vec<&'a Seen>>,
}

/// The facts by kind and top folder, the shortest list first. What lies beside the source is likely
/// its alone, and so is kept apart.
fn lists(compiled: &Compilation) -> Vec<Vec<&Seen>> {
    let home = compiled.recipe.source.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
    let (mut lists, mut places): (Vec<Vec<&Seen>>, _) = (Vec::new(), HashMap::new());
    for seen in &compiled.inputs.seen {
        let folder = seen.path().as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
        let key = (seen.kind(), folder == home, folder.split('/').next());
        let place = *places.entry(key).or_insert(lists.len());
        lists.resize_with(lists.len().max(place + 1), Vec::new);
        lists[place].push(seen);
    }
    lists.sort_by_cached_key(|list| bytes(list));
    lists
}

fn bytes(list: &[&Seen]) -> usize {
    let hash = |seen: &Seen| if let Seen::Header(..) = seen { BYTES_OF_A_HASH } else { 0 };
    list.iter().map(|seen| seen.path().as_str().len() + hash(seen)).sum()
}

impl<'a> Sets<'a> {
    pub fn divide(&mut self, compiled: &'a Compilation) -> Division<'a> {
        let (mut own, mut set_names, mut total) = (Vec::new(), Vec::new(), 0);
        for list in lists(compiled) {
            total += bytes(&list);
            if total <= OWN_BYTES {
                own.extend(list);
                continue;
            }
            let sets: Vec<_> = list.split_inclusive(|seen| self.ends_a_set(seen)).collect();
            set_names.extend(sets.into_iter().map(|set| self.name(set)));
        }
        own.sort();
        set_names.sort();
        Division { own, set_names }
    }

    fn ends_a_set(&mut self, seen: &'a Seen) -> bool {
        let path = seen.path().as_str();
        let draw = || Hash::of_parts([path]).first_byte().is_multiple_of(USUAL_SET_SIZE);
        *self.ends_a_set.entry(path).or_insert_with(draw)
    }

    fn name(&mut self, set: &[&'a Seen]) -> String {
        if let Some(name) = self.names.get(set) {
            return name.clone();
        }
        let paths = set.iter().flat_map(|seen| [seen.kind(), seen.path().as_str()]);
        let stem = &Hash::of_parts(paths).short()[..8];
        // Outputs that were built before and after an edit saw the same paths with other hashes.
        let (mut name, mut version) = (stem.to_owned(), 1);
        while self.by_name.contains_key(&name) {
            version += 1;
            name = format!("{stem}-{version}");
        }
        self.names.insert(set.to_vec(), name.clone());
        self.by_name.insert(name.clone(), set.to_vec());
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lock::{Lock, Origin};

    #[test]
    fn sixty_one_outputs_that_share_2000_headers_need_under_a_megabyte_and_read_back_whole() {
        let stored =
            Lock::parse(include_bytes!("../../tests/fixtures/format-1/kernels.lock"), |_| None)
                .unwrap();
        let header = |name: String| {
            let path = format!("third_party/library/include/detail/algorithm/{name}.h");
            Seen::Header(path.parse().unwrap(), Hash::of_text(name.as_bytes()))
        };
        let library: Vec<Seen> =
            (0..2000).map(|number| header(format!("header_{number:04}"))).collect();
        let records = (0..61).map(|number| {
            let mut record = stored.records().next().unwrap().clone();
            record.path = format!("ptx/k{number}.ptx").parse().unwrap();
            let Origin::Compiled(compiled) = &mut record.origin else { unreachable!() };
            // Each leaves out another header, and has one of its own among the rest.
            compiled.inputs.seen = library.iter().cloned().collect();
            compiled.inputs.seen.remove(&library[30 * number]);
            compiled.inputs.seen.insert(header(format!("header_{:04}_own", 31 * number)));
            record
        });
        let lock = Lock::new(None, records);
        let text = lock.text();
        assert!(text.len() < 1_000_000, "{}", text.len());
        assert!(Lock::parse(text.as_bytes(), |_| None).unwrap().records().eq(lock.records()));
    }
}
