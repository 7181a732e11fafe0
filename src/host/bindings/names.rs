//! Identifiers for names that may be anything, may be reserved, and may collide.
//!
//! A thing gets an identifier only if nothing else in its scope could ever ask for it. So when a new entry
//! collides with an old one, both get longer names, and code that used the short one stops compiling.

use std::collections::HashMap;

use crate::util::hash::Hash;

/// What something could be called.
#[derive(Clone)]
pub struct Name {
    /// Any texts, from the plainest to the most exact. There is at least one.
    pub choices: Vec<String>,
    /// What tells it from all else in its scope. Its hash is the last resort.
    pub key: String,
}

#[derive(Clone, Copy)]
pub enum Case {
    Pascal,
    Camel,
    Snake,
    Upper,
    /// Unchanged if it is a plain identifier, and otherwise as `Snake`.
    AsWritten,
}

/// One of a thing's identifiers: its name in this case, and then this suffix.
pub type Form = (Case, &'static str);

impl Name {
    pub fn new(text: &str) -> Self {
        Self { choices: vec![text.to_owned()], key: text.to_owned() }
    }

    /// Texts that repeat, as in a pack, are numbered.
    pub fn list<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Vec<Self> {
        let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
        texts.clone().for_each(|text| counts.entry(text).or_default().0 += 1);
        let name = |text| {
            let (total, seen) = counts.entry(text).or_default();
            *seen += 1;
            if *total == 1 { Self::new(text) } else { Self::new(&format!("{text} #{}", *seen - 1)) }
        };
        texts.map(name).collect()
    }

    /// This name after that of its `owner`.
    pub fn within(&self, owner: &Self) -> Self {
        let after = |outer| self.choices.iter().map(move |inner| format!("{outer} {inner}"));
        let choices = owner.choices.iter().flat_map(after).collect();
        Self { choices, key: format!("{}\n{}", owner.key, self.key) }
    }

    /// This name alone if that is free, and otherwise after that of its `owner`.
    pub fn or_within(&self, owner: &Self) -> Self {
        let within = self.within(owner);
        Self { choices: [&self.choices[..], &within.choices].concat(), key: within.key }
    }

    fn candidates(&self) -> impl Iterator<Item = String> {
        let hash = Hash::of_parts([&self.key]).short();
        let hashed =
            [4, hash.len()].map(|digits| format!("{} x{}", self.choices[0], &hash[..digits]));
        self.choices.iter().cloned().chain(hashed)
    }
}

/// Things whose identifiers must differ.
#[derive(Default)]
pub struct Scope(Vec<(Name, &'static [Form])>);

/// The identifiers of a [`Scope`].
pub struct Identifiers(HashMap<String, Vec<String>>);

impl Scope {
    pub fn add(&mut self, name: &Name, forms: &'static [Form]) {
        self.0.push((name.clone(), forms));
    }

    /// An identifier that `is_reserved` gets a `_` at its end.
    pub fn assign(self, is_reserved: impl Fn(&str) -> bool) -> Identifiers {
        let spell = |text: &str, &(case, suffix): &Form| {
            let mut identifier = case.apply(text) + suffix;
            while is_reserved(&identifier) {
                identifier.push('_');
            }
            identifier
        };
        let candidates = |(name, forms): &(Name, &[Form])| -> Vec<Vec<String>> {
            let in_each_form = |text: String| forms.iter().map(|form| spell(&text, form)).collect();
            name.candidates().map(in_each_form).collect()
        };
        let all: Vec<_> = self.0.iter().map(candidates).collect();

        let mut is_contested: HashMap<&str, (usize, bool)> = HashMap::new();
        for (thing, candidates) in all.iter().enumerate() {
            for identifier in candidates.iter().flatten() {
                let (first, contested) = is_contested.entry(identifier).or_insert((thing, false));
                *contested |= *first != thing;
            }
        }
        let is_free = |forms: &&Vec<String>| forms.iter().all(|it| !is_contested[&**it].1);
        let chosen = all.iter().map(|candidates| {
            candidates.iter().find(is_free).or(candidates.last()).cloned().unwrap_or_default()
        });
        Identifiers(self.0.iter().map(|(name, _)| name.key.clone()).zip(chosen).collect())
    }
}

impl Identifiers {
    /// A scope of things that have one form each.
    pub fn of<'a>(
        names: impl IntoIterator<Item = &'a Name>,
        form: &'static [Form; 1],
        is_reserved: impl Fn(&str) -> bool,
    ) -> Self {
        Scope(names.into_iter().map(|name| (name.clone(), &form[..])).collect()).assign(is_reserved)
    }

    /// The first form of a name that was added to the scope.
    pub fn get(&self, name: &Name) -> &str {
        &self.0[&name.key][0]
    }

    /// Its first `N` forms.
    pub fn forms<const N: usize>(&self, name: &Name) -> [&str; N] {
        std::array::from_fn(|form| &*self.0[&name.key][form])
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }
}

impl Case {
    pub fn apply(self, text: &str) -> String {
        let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let identifier = match self {
            Self::AsWritten if is_plain => text.to_owned(),
            Self::AsWritten | Self::Snake => words(text).join("_"),
            Self::Upper => words(text).join("_").to_ascii_uppercase(),
            Self::Pascal => words(text).into_iter().fold(String::new(), append_capitalised),
            Self::Camel => words(text).into_iter().reduce(append_capitalised).unwrap_or_default(),
        };
        if identifier.starts_with(is_digit) { format!("_{identifier}") } else { identifier }
    }
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn append_capitalised(mut identifier: String, word: String) -> String {
    // `q4_0` must not read as `Q40`.
    if identifier.ends_with(is_digit) && word.starts_with(is_digit) {
        identifier.push('_');
    }
    let (first, rest) = word.split_at(1);
    identifier + &first.to_ascii_uppercase() + rest
}

/// Splits `text` into one word or more, in lower-case ASCII.
/// Which other characters are letters depends on the version of Unicode.
fn words(text: &str) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let follows_lower = at > 0 && chars[at - 1].is_ascii_lowercase();
        let precedes_lower = chars.get(at + 1).is_some_and(char::is_ascii_lowercase);
        match c {
            'A'..='Z' if follows_lower || precedes_lower => spaced.extend([' ', c]),
            'A'..='Z' | 'a'..='z' | '0'..='9' => spaced.push(c),
            '*' => spaced += " ptr ",
            _ if c.is_ascii() => spaced.push(' '),
            _ => spaced += &format!(" u{:x} ", u32::from(c)),
        }
    }
    let words: Vec<_> = spaced.split_ascii_whitespace().map(str::to_ascii_lowercase).collect();
    if words.is_empty() { vec!["unnamed".to_owned()] } else { words }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pascal(texts: &[&str]) -> Vec<String> {
        let names = Name::list(texts.iter().copied());
        let identifiers = Identifiers::of(&names, &[(Case::Pascal, "")], |it| it == "Self");
        names.iter().map(|name| identifiers.get(name).to_owned()).collect()
    }

    #[test]
    fn any_text_becomes_an_identifier() {
        assert_eq!(
            pascal(&["ns::scale<float*>", "RMSNorm_q4_0", "2d", "$", "é", "self", "pack", "pack"]),
            ["NsScaleFloatPtr", "RmsNormQ4_0", "_2d", "Unnamed", "Ue9", "Self_", "Pack0", "Pack1"]
        );
    }

    #[test]
    fn a_collision_takes_the_short_name_from_both_and_depends_on_no_third() {
        assert_eq!(pascal(&["a_b"]), ["AB"]);
        let two = pascal(&["a_b", "aB"]);
        assert!(two[0] != two[1] && !two.contains(&"AB".to_owned()), "{two:?}");
        assert_eq!(pascal(&["A_B", "a_b", "aB"])[1..], two);
        // Not even a thing that is called so gets another's longer name.
        let namesake = two[0].to_lowercase().replacen("ab", "a_b_", 1);
        assert_eq!(pascal(&[&namesake]), two[..1]);
        assert!(!pascal(&["a_b", "aB", &namesake]).contains(&two[0]));
    }
}
