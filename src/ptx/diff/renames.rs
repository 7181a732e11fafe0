//! Pairs removed entries with added ones.
//!
//! A renamed namespace renames thousands at once, so no entry is compared with more than a few.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use super::Change;
use super::program::{Item, Program};
use crate::ptx::{Entry, names};

/// How many alike entries, or neighbours by name in each direction, one entry is compared with.
const MOST_COMPARED: usize = 8;

struct Candidate<'a> {
    entry: &'a Entry,
    item: &'a Item,
    /// Its name without parameters, which a lost `extern "C"` or a new parameter leaves as it was.
    base: String,
    /// Its parameters' sizes. Signatures that match have the same.
    sizes: Vec<&'a str>,
}

impl<'a> Candidate<'a> {
    fn new(program: &'a Program, entry: &'a Entry) -> Option<Self> {
        let parameters = entry.signature.parameters.iter();
        Some(Self {
            entry,
            item: program.items.get(&*names::stable(&entry.name))?,
            base: names::base(&entry.name),
            sizes: parameters.map(|kind| kind.as_str().get(1..).unwrap_or_default()).collect(),
        })
    }

    fn name_without_namespace(&self) -> &str {
        self.base.rsplit("::").next().unwrap_or_default()
    }

    /// Its name forwards and backwards. A rename tends to leave one end as it was.
    fn sort_keys(&self) -> [String; 2] {
        [self.base.clone(), self.base.chars().rev().collect()]
    }

    fn is_called_like(&self, other: &Self) -> bool {
        self.entry.signature.matches(&other.entry.signature)
    }

    fn has_code_like(&self, new: &Self) -> bool {
        let allowed = self.item.instructions / 4;
        self.item.instructions.abs_diff(new.item.instructions) <= allowed
            && self.item.body.distance(&new.item.body) <= allowed
    }
}

/// The entries that have no partner yet, in the order of their names, and the pairs so far.
struct Pairing<'c, 'a> {
    removed: Vec<&'c Candidate<'a>>,
    added: Vec<&'c Candidate<'a>>,
    pairs: Vec<(Entry, Entry)>,
}

/// The surest first.
pub fn find(old: &Program, new: &Program, changes: &[Change]) -> Vec<(Entry, Entry)> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for change in changes {
        match change {
            Change::Removed(entry) => removed.extend(Candidate::new(old, entry)),
            Change::Added(entry) => added.extend(Candidate::new(new, entry)),
            _ => {}
        }
    }
    let (removed, added) = (removed.iter().collect(), added.iter().collect());
    let mut pairing = Pairing { removed, added, pairs: Vec::new() };
    let same_call = Candidate::is_called_like;
    pairing.by_key(|each| (&each.item.body, &each.sizes, &each.base), same_call);
    pairing.by_key(|each| (&each.item.body, &each.sizes, each.name_without_namespace()), same_call);
    pairing.by_key(|each| (&each.item.body, &each.sizes), same_call);
    pairing.by_key(|each| (&each.base, &each.sizes), same_call);
    pairing.by_key(|each| &each.base, |_, _| true);
    let alike =
        |old: &Candidate, new: &Candidate| old.is_called_like(new) && old.has_code_like(new);
    pairing.by_key(|each| (each.name_without_namespace(), &each.sizes), alike);
    pairing.by_likeness();
    pairing.pairs
}

impl<'c, 'a> Pairing<'c, 'a> {
    /// Pairs entries that have the same key and that `suit` each other.
    fn by_key<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&'c Candidate<'a>) -> K,
        suit: impl Fn(&Candidate<'a>, &Candidate<'a>) -> bool,
    ) {
        let mut alike: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (at, new) in self.added.iter().enumerate() {
            alike.entry(key(new)).or_default().push_back(at);
        }
        self.pair(|old, added| {
            let queue = alike.get_mut(&key(old))?;
            let place = queue.iter().take(MOST_COMPARED).position(|&at| suit(old, added[at]))?;
            queue.remove(place)
        });
    }

    /// Pairs entries with a similar name and similar code, among neighbours by name.
    fn by_likeness(&mut self) {
        let mut orders: [BTreeSet<(String, usize)>; 2] = Default::default();
        for (at, new) in self.added.iter().enumerate() {
            for (order, key) in orders.iter_mut().zip(new.sort_keys()) {
                order.insert((key, at));
            }
        }
        self.pair(|old, added| {
            let mut similar = Vec::new();
            for (order, key) in orders.iter().zip(old.sort_keys()) {
                let place = (key, 0);
                let before = order.range(..&place).rev().take(MOST_COMPARED);
                for &(_, at) in before.chain(order.range(&place..).take(MOST_COMPARED)) {
                    let new = added[at];
                    if old.is_called_like(new) && strsim::jaro_winkler(&old.base, &new.base) > 0.8 {
                        similar.push((Reverse(shared_ends(&old.base, &new.base)), at));
                    }
                }
            }
            similar.sort_unstable();
            let (_, at) = similar.into_iter().find(|&(_, at)| old.has_code_like(added[at]))?;
            for (order, key) in orders.iter_mut().zip(added[at].sort_keys()) {
                order.remove(&(key, at));
            }
            Some(at)
        });
    }

    /// `partner` gives a place among the added entries, and never the same one twice.
    fn pair(
        &mut self,
        mut partner: impl FnMut(&'c Candidate<'a>, &[&'c Candidate<'a>]) -> Option<usize>,
    ) {
        let mut is_taken = vec![false; self.added.len()];
        self.removed.retain(|old| {
            let Some(at) = partner(old, &self.added) else { return true };
            is_taken[at] = true;
            self.pairs.push((old.entry.clone(), self.added[at].entry.clone()));
            false
        });
        let mut is_taken = is_taken.into_iter();
        self.added.retain(|_| is_taken.next() == Some(false));
    }
}

/// How many bytes two names share at their start and at their end.
fn shared_ends(a: &str, b: &str) -> usize {
    let start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    start + a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count()
}
