//! Thirty files with one cause are one message with a list.

use std::collections::{BTreeSet, HashMap};

use super::causes::{self, Cause};
use super::finding::Wording;
use super::{Code, Finding, Severity};

/// Whether long lists are cut, with a count of the rest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Length {
    #[default]
    Whole,
    Short,
}

/// How many files, or messages of one kind, a short report lists.
pub const MOST_ITEMS: usize = 12;
/// How many lines of one compiler's output a short report shows.
const MOST_LINES: usize = 40;

impl Length {
    /// Cuts `items`, and returns a line about those that went. It never stands for just one.
    pub fn cut<T>(self, items: &mut Vec<T>, most: usize, of_what: &str) -> Option<String> {
        (self == Self::Short && items.len() > most + 1)
            .then(|| format!("and {} more{of_what}; -v shows all", items.split_off(most).len()))
    }

    fn lines(self, mut lines: Vec<String>, most: usize, of_what: &str) -> Vec<String> {
        let rest = self.cut(&mut lines, most, of_what);
        lines.extend(rest);
        lines
    }
}

/// Findings with one cause, as people read them: one message, with a list.
pub struct Group<'a> {
    pub code: Code,
    pub severity: Severity,
    pub headline: String,
    pub lines: Vec<String>,
    pub help: &'a str,
}

/// Groups findings by cause. Warnings come first, which leaves errors nearest the prompt.
pub fn by_cause(findings: &[Finding], length: Length) -> Vec<Group<'_>> {
    let mut members: Vec<Vec<&Finding>> = Vec::new();
    let mut places = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let alone = matches!(finding.wording, Wording::Sentence(_)).then_some(index);
        let cause =
            (finding.code, finding.severity, &finding.wording, finding.shared_help(), alone);
        let place = *places.entry(cause).or_insert(members.len());
        members.resize_with(members.len().max(place + 1), Vec::new);
        members[place].push(finding);
    }
    let mut kinds: HashMap<_, Vec<(usize, Group)>> = HashMap::new();
    for (place, group) in members.iter().map(|members| Group::of(members, length)).enumerate() {
        kinds.entry((group.code, group.severity)).or_default().push((place, group));
    }
    for kind in kinds.values_mut() {
        if let Some(rest) = length.cut(kind, MOST_ITEMS, " of this kind") {
            kind[MOST_ITEMS - 1].1.lines.push(rest);
        }
    }
    let mut groups: Vec<_> = kinds.into_values().flatten().collect();
    groups.sort_by_key(|(place, group)| (std::cmp::Reverse(group.severity), *place));
    groups.into_iter().map(|(_, group)| group).collect()
}

impl<'a> Group<'a> {
    fn of(members: &[&'a Finding], length: Length) -> Self {
        let first = members[0];
        let (code, severity) = (first.code, first.severity);
        let files = members.iter().map(|member| member.path()).collect::<BTreeSet<_>>().len();
        let (Wording::Predicate(predicate), 2..) = (&first.wording, files) else {
            let details = members.iter().flat_map(|member| member.details.clone()).collect();
            let lines = length.lines(details, MOST_LINES, " lines");
            return Self { code, severity, headline: first.headline(), lines, help: &first.help };
        };
        let mut causes = causes::of(members);
        // The files that have a story of their own come first, so that none seems to be part of a list.
        causes.sort_by_key(|cause| (!cause.lines.is_empty(), cause.paths.len() > 1));
        let rest = length.cut(&mut causes, MOST_ITEMS, "");
        let lines = causes.iter().flat_map(|cause| cause.told(length)).chain(rest).collect();
        let headline = format!("each of {files} files {predicate}");
        Self { code, severity, headline, lines, help: first.shared_help() }
    }
}

impl Cause<'_> {
    fn told(&self, length: Length) -> Vec<String> {
        let lines = self.lines.iter().map(ToString::to_string).collect();
        let lines = length.lines(lines, MOST_LINES, " lines");
        let items = self.paths.iter().map(|path| format!("- {path}"));
        match (&self.paths[..], &lines[..]) {
            ([path], [only]) => vec![format!("- {path}: {only}")],
            ([_], _) => items.chain(lines.iter().map(|line| format!("    {line}"))).collect(),
            _ => [lines, length.lines(items.collect(), MOST_ITEMS, "")].concat(),
        }
    }
}
