//! Which kernels a line of a script applies to, going by the conditions and loops around it.
//!
//! Blocks are told by their indentation, which every language's authors keep to.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::{self, ScriptLine, ScriptVariables};
use crate::config::Glob;

const CONDITIONS: [&str; 9] =
    ["if", "elif", "elseif", "else", "ifeq", "ifneq", "ifdef", "ifndef", "["];
const NEGATIONS: [&str; 8] = ["!", "!=", "not", "-not", "-ne", "-notin", "-notcontains", "ifneq"];

type Names<'a> = BTreeSet<&'a str>;

#[derive(Debug, Clone, Default)]
pub struct Scope<'a> {
    /// Whether a condition or loop picks kernels by name, and which. `None` is all.
    pub only: Option<Names<'a>>,
    /// What earlier branches of a condition took.
    except: Names<'a>,
    /// Under a condition that is not about kernels, such as a debug switch.
    has_other_condition: bool,
}

impl Scope<'_> {
    pub fn admits(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(name)) && !self.except.contains(name)
    }

    /// Whether it is unknown if the line runs at all.
    pub fn is_in_doubt(&self) -> bool {
        self.has_other_condition && self.only.is_none() && self.except.is_empty()
    }
}

/// The functions that a script defines, each with its lines as one text.
pub fn functions(lines: &[ScriptLine]) -> BTreeMap<&str, String> {
    let defined = lines.iter().enumerate().filter_map(|(at, line)| {
        let declared =
            ["function ", "def "].iter().find_map(|keyword| line.text.strip_prefix(keyword));
        let name = declared.or(line.text.split_once("()").map(|(name, _)| name.trim()))?;
        let first = name.split(['(', '{', ' ']).next();
        let name = first.filter(|first| declared.is_some() || *first == name)?;
        let body = lines[at + 1..].iter().take_while(|inner| inner.indent > line.indent);
        let rest = line.text.split_once(name).map_or("", |(_, rest)| rest);
        Some((name, body.fold(rest.to_owned(), |text, inner| text + " " + &inner.text)))
    });
    defined.collect()
}

pub struct Namer<'a, 'b> {
    pub kernels: &'b Names<'a>,
    pub variables: &'b ScriptVariables,
    pub functions: &'b BTreeMap<&'b str, String>,
}

impl<'a> Namer<'a, '_> {
    /// The kernels that `text` names: itself, by a pattern, or through a list or a function.
    pub fn named_in(&self, text: &str) -> Names<'a> {
        let split = |text: &str| -> Vec<String> {
            let expanded = self.variables.expand(text);
            let words = expanded.split(|c: char| c.is_whitespace() || "\"',;|()[]=:".contains(c));
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let mut words = split(text);
        let called = words.iter().filter_map(|word| self.functions.get(word.as_str()));
        words.extend(called.flat_map(|body| split(body)).collect::<Vec<_>>());
        // A loop's own variable may well be called like a kernel.
        let declared = |at: usize| at > 0 && ["for", "foreach", "local"].contains(&&*words[at - 1]);
        let mut named = Names::new();
        for word in (0..words.len()).filter(|&at| !declared(at)).map(|at| &words[at]) {
            let file = word.rsplit(['/', '\\']).next().unwrap_or_default();
            let stem = file.strip_suffix(".cu").or(file.strip_suffix(".ptx")).unwrap_or(word);
            let is_pattern = stem.contains('*') && stem.contains(char::is_alphanumeric);
            match is_pattern.then(|| stem.parse::<Glob>()) {
                Some(Ok(pattern)) => {
                    named.extend(self.kernels.iter().filter(|name| pattern.matches(name)))
                }
                _ => named.extend(self.kernels.get(stem)),
            }
        }
        named
    }

    /// A scope for each line. `head` gives the part of a line that may be a condition.
    pub fn scopes(
        &self,
        lines: &[ScriptLine],
        head: impl Fn(&ScriptLine) -> &str,
    ) -> Vec<Scope<'a>> {
        // Each open block: its indent, its scope, and what its branches so far have named.
        let mut open: Vec<(usize, Scope, Names)> = Vec::new();
        let mut scopes = Vec::new();
        for line in lines {
            let mut earlier = Names::new();
            while let Some((indent, _, taken)) = open.pop_if(|(indent, ..)| *indent >= line.indent)
            {
                earlier = if indent == line.indent { taken } else { Names::new() };
            }
            let head = head(line).trim_start_matches(['}', ')', ' ', '@']);
            let words = syntax::words(&head.replacen('(', " ", 1).to_lowercase());
            let first = words.first().map_or("", |word| word.trim_end_matches(':'));
            let keyword = if head.starts_with('[') { "[" } else { first };
            let is_case = head.split_once(')').is_some_and(|(pattern, _)| !pattern.contains('('));
            let is_branch = is_case || keyword.starts_with("el") || keyword == "default";
            if !is_branch {
                earlier.clear();
            }

            let mut scope = open.last().map(|(_, scope, _)| scope.clone()).unwrap_or_default();
            let mut named = self.named_in(head);
            scope.has_other_condition |=
                named.is_empty() && (is_case || CONDITIONS.contains(&keyword));
            scope.except.extend(&earlier);
            if !named.is_empty() && words.iter().any(|word| NEGATIONS.contains(&word.as_str())) {
                scope.except.extend(&named);
                named = self.kernels - &named;
            } else if !named.is_empty() {
                scope.only = Some(scope.only.map_or(named.clone(), |outer| &outer & &named));
            }
            open.push((line.indent, scope.clone(), &earlier | &named));
            scopes.push(scope);
        }
        scopes
    }
}
