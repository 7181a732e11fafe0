//! The names that a file's preprocessor lines ask for. No I/O.
//!
//! The preprocessor tells which files it entered, but not where it looked in vain. These names are
//! the candidates for that. Conditions are not evaluated: `headers` asks the preprocessor's output.

use std::collections::{HashMap, HashSet};

use crate::util::tokens::without_c_comments;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// `"name"`, which looks beside the including file first.
    pub is_quoted: bool,
    pub(super) kind: Directive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Include,
    IncludeNext,
    HasInclude,
    Embed,
}

/// The lines of `source` that start with `#`: each on one line, without its comments.
///
/// Each line is read alone, so that a misread quote or comment cannot hide a later directive.
pub(super) fn directive_lines(source: &str) -> String {
    let spliced = source.replace("\\\r\n", "").replace("\\\n", "");
    let mut kept = String::new();
    for line in spliced.split(['\n', '\r']).filter(|line| line.contains('#')) {
        // A comment that began on an earlier line may end before the `#`.
        let starts_clean =
            ["#", "/*", "//"].iter().any(|start| line.trim_start().starts_with(start));
        let code = without_c_comments(match line.split_once("*/") {
            Some((_, after_comment)) if !starts_clean => after_comment,
            _ => line,
        });
        if code.trim_start().starts_with('#') {
            kept.extend([code.trim(), "\n"]);
        }
    }
    kept
}

/// `("include", " <a.h>")` for `# include <a.h>`.
fn split_directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    Some(rest.split_at(rest.find(|c| !is_in_identifier(c)).unwrap_or(rest.len())))
}

fn is_in_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_identifier(c)).filter(|word| !word.is_empty())
}

impl Directive {
    /// How a line with this word looks for the names in it.
    fn of(word: &str) -> Option<Self> {
        match word {
            "include" | "import" => Some(Self::Include),
            "include_next" => Some(Self::IncludeNext),
            "embed" => Some(Self::Embed),
            "if" | "elif" => Some(Self::HasInclude),
            _ => None,
        }
    }
}

/// Every header that `source` names outright.
pub fn mentions(source: &str) -> impl Iterator<Item = Mention<'_>> {
    source.lines().filter_map(split_directive).flat_map(|(word, rest)| match Directive::of(word) {
        // Whatever macro takes it, a header's name has no other use in a condition.
        Some(kind @ Directive::HasInclude) => {
            rest.split(['(', ',']).skip(1).filter_map(|it| header_name(it, kind)).collect()
        }
        Some(kind) => Vec::from_iter(header_name(rest, kind)),
        None => Vec::new(),
    })
}

/// Whether `source` has line markers of its own, as preprocessed text does.
pub(super) fn has_line_markers(source: &str) -> bool {
    source.lines().filter_map(split_directive).any(|(word, _)| word == "1")
}

/// Whether `source` has an `#include` whose name comes from a macro.
pub(super) fn has_computed_include(source: &str) -> bool {
    source.lines().filter_map(split_directive).any(|(word, rest)| {
        word.starts_with("include") && header_name(rest, Directive::Include).is_none()
    })
}

fn header_name(text: &str, kind: Directive) -> Option<Mention<'_>> {
    let text = text.trim_start();
    let is_quoted = text.starts_with('"');
    let (name, _) = text.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
    Some(Mention { name, is_quoted, kind })
}

/// Every definition of every macro, whichever of them holds.
pub(super) struct Macros<'a> {
    bodies: HashMap<&'a str, Vec<&'a str>>,
    /// The macros that may expand to a `__has_include`.
    testers: HashSet<&'a str>,
}

/// What one line may ask for through macros.
pub(super) struct Expansion<'a> {
    pub line: &'a str,
    pub mentions: Vec<Mention<'a>>,
    /// A `__has_include` whose name is put together from parts, so that `mentions` may lack it.
    pub is_unknown: bool,
}

impl<'a> Macros<'a> {
    pub fn defined_in(sources: impl Iterator<Item = &'a str>) -> Self {
        let mut bodies: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        for (word, rest) in sources.flat_map(str::lines).filter_map(split_directive) {
            if let ("define", Some(name)) = (word, identifiers(rest).next()) {
                let body = rest.split_once(name).map_or("", |(_, body)| body);
                bodies.entry(name).or_default().push(body);
                identifiers(body).for_each(|used| users.entry(used).or_default().push(name));
            }
        }
        let mut pending = vec!["__has_include", "__has_include_next", "_CCCL_HAS_INCLUDE"];
        let mut testers = HashSet::new();
        while let Some(name) = pending.pop() {
            if testers.insert(name) {
                pending.extend(users.get(name).into_iter().flatten());
            }
        }
        Self { bodies, testers }
    }

    pub fn expansions(&self, source: &'a str) -> impl Iterator<Item = Expansion<'a>> {
        source.lines().filter_map(|line| {
            let (word, rest) = split_directive(line)?;
            let kind = Directive::of(word)?;
            let texts = match kind {
                Directive::HasInclude => self.reached_from(self.operands_of_testers(rest)),
                _ if header_name(rest, kind).is_some() => return None,
                _ => self.reached_from(vec![rest]),
            };
            let mentions: Vec<_> = texts.iter().flat_map(|text| names_in(text, kind)).collect();
            let is_bare =
                |name: &str| !texts.iter().any(|text| text.contains(&format!("\"{name}\"")));
            let has_a_macro = |name| identifiers(name).any(|part| self.bodies.contains_key(part));
            let is_unknown = kind == Directive::HasInclude
                && (texts.iter().any(|text| text.contains("##"))
                    || mentions.iter().any(|it| has_a_macro(it.name) && is_bare(it.name)));
            Some(Expansion { line, mentions, is_unknown })
        })
    }

    /// The terms of a condition that may test for a header.
    fn operands_of_testers(&self, condition: &'a str) -> Vec<&'a str> {
        let is_a_test = |term: &&str| {
            identifiers(term).any(|name| self.testers.contains(name))
                && identifiers(term).next() != Some("defined")
        };
        condition.split(['&', '|']).filter(is_a_test).collect()
    }

    /// `texts`, and the bodies of all the macros that they use.
    fn reached_from(&self, mut texts: Vec<&'a str>) -> Vec<&'a str> {
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&text) = texts.get(next) {
            let unquoted = text.split('"').step_by(2).flat_map(identifiers);
            for name in unquoted.filter(|name| seen.insert(*name)) {
                texts.extend(self.bodies.get(name).into_iter().flatten());
            }
            next += 1;
        }
        texts
    }
}

/// All in a macro's text that could be a header's name: `"a"`, `<a>`, or `a.h` for `#` to quote.
fn names_in(text: &str, kind: Directive) -> Vec<Mention<'_>> {
    let mut names = Vec::new();
    for (index, piece) in text.split('"').enumerate() {
        if index % 2 == 1 {
            names.push(Mention { name: piece, is_quoted: true, kind });
            continue;
        }
        for word in piece.split([' ', '\t', '(', ')', ',']) {
            let is_file_name = word.contains('.')
                && word.ends_with(char::is_alphabetic)
                && !word.starts_with(|c: char| c.is_ascii_digit());
            match header_name(word, kind) {
                Some(mention) => names.push(mention),
                None if is_file_name => names.push(Mention { name: word, is_quoted: true, kind }),
                None => {}
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_and_tests_are_found_however_they_are_spaced() {
        let source = " # include\"a.h\"\n#include <b/c.h> // <d>\n// #include <e>\n\
                      #if __has_include (<f>) || HAS(\"g\")\n#include MACRO\n\
                      #/**/include \\\r\n<h>\nend */ #include <i> /* <j>\n#if A < B && C > D\n#include <k> // by tools/*/k.py\n#include \"l//m\"";
        let lines = directive_lines(source);
        let found: Vec<_> = mentions(&lines).map(|it| (it.name, it.is_quoted)).collect();
        let quoted = |name| (name, ["a.h", "g", "l//m"].contains(&name));
        assert_eq!(found, ["a.h", "b/c.h", "f", "g", "h", "i", "k", "l//m"].map(quoted));
    }

    #[test]
    fn names_are_followed_through_macros_and_one_that_is_pasted_is_known_to_be_unknown() {
        let macros = "#define HAS(n) __has_include(n)\n#define STR(n) #n\n#define A B\n\
                      #define B \"b.h\"\n#define HAS_C __has_include(<c>)\n#define OTHER \"no.h\"\n\
                      #define CAT(a, b) a##b\n#define GPU hopper";
        let macros = Macros::defined_in([macros].into_iter());
        for (line, expected, is_unknown) in [
            ("#if HAS(A) && CAT(X, Y)", &["b.h"][..], false),
            ("#elif HAS_C", &["c"], false),
            ("#if HAS(STR(dir/d.h))", &["dir/d.h"], false),
            ("#include A", &["b.h"], false),
            ("#if defined(HAS_C) && OTHER", &[], false),
            ("#if HAS(CAT(tuning_, GPU))", &[], true),
            ("#if HAS(STR(GPU/e.h))", &["GPU/e.h"], true),
        ] {
            let expansion = macros.expansions(line).next().unwrap();
            let names: Vec<_> = expansion.mentions.iter().map(|it| it.name).collect();
            assert_eq!((&names[..], expansion.is_unknown), (expected, is_unknown), "{line}");
        }
    }
}
