//! What a name that no entry has was probably meant to be.

use std::collections::{BTreeSet, HashMap};

use crate::util::text;

/// How many names on each side of a miss are compared with it.
const NEIGHBOURS: usize = 16;
/// A comparison is quadratic, and nobody types a longer name.
const LONGEST: usize = 256;

/// The entries, arranged so that a miss costs the same however many there are.
pub struct Nearest<'a> {
    /// A slip leaves the start or the end of a name alone. So in one of these two orders, the name
    /// that was meant is close by.
    by_start: Vec<(String, &'a str)>,
    by_end: Vec<(String, &'a str)>,
    /// Mangled names, by the name in the source.
    mangled: HashMap<&'a str, &'a str>,
}

fn backwards(name: &str) -> String {
    name.to_lowercase().chars().rev().collect()
}

impl<'a> Nearest<'a> {
    pub fn new(entries: &BTreeSet<&'a str>) -> Self {
        let sorted = |key: fn(&str) -> String| {
            let short = entries.iter().filter(|name| name.len() <= LONGEST);
            let mut names: Vec<_> = short.map(|name| (key(name), *name)).collect();
            names.sort();
            names
        };
        let mangled = entries.iter().rev().filter_map(|name| Some((source_name(name)?, *name)));
        let (by_start, by_end) = (sorted(str::to_lowercase), sorted(backwards));
        Self { by_start, by_end, mangled: mangled.collect() }
    }

    /// An entry that C++ made of a kernel called `name`, `space::name` or `name<float>`.
    pub fn mangled(&self, name: &str) -> Option<&'a str> {
        let own = name.split(['<', '(']).next()?.rsplit("::").next()?;
        self.mangled.get(own).copied()
    }

    pub fn similar(&self, name: &str) -> Option<&'a str> {
        if name.len() > LONGEST {
            return None;
        }
        let orders = [(&self.by_start, name.to_lowercase()), (&self.by_end, backwards(name))];
        let neighbours = orders.into_iter().flat_map(|(names, key)| {
            let place = names.partition_point(|(other, _)| *other < key);
            names[place.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS)
        });
        text::nearest(name, neighbours.map(|(_, name)| *name))
    }
}

/// `scale` for `_Z5scalePf` and for `_ZN2ns5scaleEPf`. The guard is built without a demangler.
fn source_name(mangled: &str) -> Option<&str> {
    let rest = mangled.strip_prefix("_Z")?;
    let Some(nested) = rest.strip_prefix('N') else { return Some(component(rest)?.0) };
    let components = std::iter::successors(component(nested), |(_, rest)| component(rest));
    Some(components.last()?.0)
}

/// Splits off a length and that many bytes. An `L` before them marks a static function.
fn component(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('L').unwrap_or(text);
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_at_either_end_finds_its_name_among_thousands() {
        let mut names: Vec<String> = (0..5000).map(|n| format!("kernel_{n}_f32")).collect();
        names.push("softmax_rows".to_owned());
        let nearest = Nearest::new(&names.iter().map(String::as_str).collect());
        for typed in ["softmax_row", "oftmax_rows", "aoftmax_rows", "SoftmaxRows"] {
            assert_eq!(nearest.similar(typed), Some("softmax_rows"), "{typed}");
        }
        assert_eq!(nearest.similar("kernel_2500_f16"), Some("kernel_2500_f32"));
        assert_eq!(nearest.similar("transpose"), None);
    }

    #[test]
    fn a_mangled_name_is_found_by_the_kernels_own_name_only() {
        let entries = ["_Z5scalePf", "_ZN2ns3sumIfEEvPT_", "_ZL4fill6Params", "_Z99x"];
        let nearest = Nearest::new(&entries.into());
        assert_eq!(nearest.mangled("scale"), Some(entries[0]));
        assert_eq!(nearest.mangled("ns::sum<float>"), Some(entries[1]));
        assert_eq!(nearest.mangled("fill"), Some(entries[2]));
        assert_eq!(["ns", "Params", "x"].map(|name| nearest.mangled(name)), [None; 3]);
    }
}
