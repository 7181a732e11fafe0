//! What sh, batch files, PowerShell, make, CMake and Python have in common: lines, words and variables.

use std::collections::BTreeMap;

/// A variable that refers to itself could otherwise double with each line.
const LONGEST_EXPANSION: usize = 1 << 16;
const MOST_JOINED_LINES: usize = 200;
const BEFORE_STATEMENTS: [&str; 12] = [
    "", "set", "export", "local", "readonly", "override", "let", "const", "then", "else", "&&",
    "||",
];

/// A statement, with its continuation lines and without comments.
#[derive(Debug)]
pub struct ScriptLine {
    pub number: usize,
    pub indent: usize,
    pub text: String,
}

pub struct Assignment<'a> {
    /// What stands before it on its line, such as a condition.
    pub head: &'a str,
    pub name: &'a str,
    pub value: &'a str,
    pub appends: bool,
}

#[derive(Debug, Clone, Default)]
pub struct ScriptVariables(BTreeMap<String, String>);

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn without_comment(line: &str) -> &str {
    let lower = line.trim_start().trim_start_matches('@').to_lowercase();
    if ["#", "//", "::", "rem "].iter().any(|start| lower.starts_with(start)) {
        return "";
    }
    let is_unquoted = |&(at, _): &(usize, &str)| line[..at].matches('"').count().is_multiple_of(2);
    line.match_indices(" #").find(is_unquoted).map_or(line, |(at, _)| &line[..at]).trim_end()
}

/// In a batch file brackets hold blocks; elsewhere they hold lists, which may span lines.
pub fn lines(script: &str, is_batch: bool) -> Vec<ScriptLine> {
    let raw: Vec<&str> = script.lines().map(without_comment).collect();
    let is_open = |text: &str| {
        !is_batch
            && (text.matches(['(', '[']).count() > text.matches([')', ']']).count()
                || text.matches('"').count() % 2 == 1)
    };
    let (mut lines, mut at, mut conditionals) = (Vec::new(), 0, 0_usize);
    while let Some(first) = raw.get(at) {
        let mut text = String::new();
        let length = raw[at..].iter().take(MOST_JOINED_LINES).position(|line| {
            let continued = line.strip_suffix(if is_batch { &['^'][..] } else { &['\\', '`'] });
            text.extend([continued.unwrap_or(line).trim(), " "]);
            continued.is_none() && !is_open(&text)
        });
        let text = if length.is_some() { text.trim() } else { first.trim() };
        // make does not indent its conditionals, so they are indented here.
        let keyword = text.split_whitespace().next().unwrap_or_default();
        conditionals = conditionals.saturating_sub((keyword == "endif").into());
        let depth = conditionals.saturating_sub((keyword == "else").into());
        conditionals += usize::from(["ifeq", "ifneq", "ifdef", "ifndef"].contains(&keyword));
        if !text.is_empty() {
            let indent = first.len() - first.trim_start().len() + depth;
            lines.push(ScriptLine { number: at + 1, indent, text: text.to_owned() });
        }
        at += length.unwrap_or(0) + 1;
    }
    lines
}

/// Words without their quotes, whether a shell's or the items of a list.
pub fn words(text: &str) -> Vec<String> {
    let mut quote = None;
    let pieces = text.split(|c: char| {
        match quote {
            None if c == '"' || c == '\'' => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && (c.is_whitespace() || ",;|".contains(c))
    });
    let mut words = Vec::new();
    for piece in pieces {
        let piece = piece.replace(['"', '\''], "");
        let piece = piece.trim_start_matches(['@', '(', '[']).trim_end_matches(']').trim();
        let piece = if piece.contains('(') { piece } else { piece.trim_end_matches([')', ']']) };
        match piece.split_once(' ') {
            // A whole command in quotes, as a program hands one to a shell.
            Some(("nvcc", _)) => words.extend(piece.split_whitespace().map(str::to_owned)),
            // A quoted variable may have held several flags.
            Some(_) if piece.starts_with('-') => {
                words.extend(piece[1..].split(" -").map(|flag| format!("-{}", flag.trim())));
            }
            _ if piece.is_empty() => {}
            _ => words.push(piece.to_owned()),
        }
    }
    words
}

pub fn assignment(text: &str) -> Option<Assignment<'_>> {
    for (opening, appends) in [("set(", false), ("list(append ", true)] {
        if text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening)) {
            let (name, value) =
                text[opening.len()..].trim().trim_end_matches(')').split_once(' ')?;
            return Some(Assignment { head: "", name, value, appends });
        }
    }
    text.match_indices('=').find_map(|(at, _)| {
        let (target, value) = (&text[..at], &text[at + 1..]);
        let appends = target.ends_with('+');
        let target = target.trim_end_matches(['+', ':', '?']).trim_end();
        let head = target.trim_end_matches(is_name_char);
        let name = &target[head.len()..];
        let head = head.trim_end_matches(['$', '"']).trim_end();
        let last = head.rsplit(' ').next().unwrap_or_default().to_lowercase();
        let starts_statement =
            BEFORE_STATEMENTS.contains(&&*last) || head.ends_with([')', ':', ';', '{']);
        let value = value.split(';').next().unwrap_or_default();
        let assigns = starts_statement && !name.is_empty() && !value.starts_with('=');
        assigns.then_some(Assignment { head, name, value, appends })
    })
}

impl ScriptVariables {
    pub fn assign(&mut self, Assignment { name, value, appends, .. }: &Assignment) {
        let mut value = self.expand(value).replace(['"', '\''], "");
        // What a command prints is one unknown, however many words the command has.
        let command = value.trim().strip_prefix("$(");
        let command =
            command.filter(|inner| inner.trim_start_matches(is_name_char).starts_with(' '));
        if let Some((_, rest)) = command.and_then(|command| command.rsplit_once(')')) {
            value = format!("$?{rest}");
        }
        let value =
            value.trim().trim_start_matches(['@', '(', '[']).trim_end_matches([')', ']', '}', ' ']);
        self.put(name, value, *appends);
    }

    pub fn put(&mut self, name: &str, value: &str, appends: bool) {
        let known = self.0.entry(name.to_lowercase()).or_default();
        if known.len() < LONGEST_EXPANSION || !appends {
            *known = if appends { format!("{known} {value}") } else { value.to_owned() };
        }
    }

    /// Replaces `$a`, `${a}`, `${a[@]}`, `$(a)`, `@a`, `%a%` and `!a!`. Unknown ones stay.
    pub fn expand(&self, text: &str) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while expanded.len() < LONGEST_EXPANSION
            && let Some(at) = rest.find(['$', '%', '!', '@'])
        {
            let (sigil, after) = rest[at..].split_at(1);
            let (inner, closer) = match (sigil, after.strip_prefix(['{', '('])) {
                ("$", Some(inner)) => (inner, if after.starts_with('{') { "}" } else { ")" }),
                ("%" | "!", _) => (after, sigil),
                _ => (after, ""),
            };
            let tail = inner.trim_start_matches(is_name_char);
            let value = self.0.get(&inner[..inner.len() - tail.len()].to_lowercase());
            let known = value.zip(tail.trim_start_matches("[@]").strip_prefix(closer));
            let (value, after) = known.map_or((sigil, after), |(value, after)| (value, after));
            expanded.extend([&rest[..at], value]);
            rest = after;
        }
        expanded + rest
    }
}
