//! Choosing what most files agree on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most common item. The first wins a tie.
pub fn most_common<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    for (place, item) in items.into_iter().enumerate() {
        counts.entry(item).or_insert((0_usize, Reverse(place))).0 += 1;
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map(|(item, _)| item)
}
