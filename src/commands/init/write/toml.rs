//! Lines of TOML. Every value and comment is escaped here.

use std::fmt::Display;

use crate::diagnostic::plain::printable;
use crate::util::text::toml_string;

const WIDTH: usize = 100;

/// `words` on as few lines as fit, each after `prefix`.
fn wrapped(prefix: &str, words: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{prefix}{word}")),
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub fn comment(text: &str) -> String {
    wrapped("# ", printable(text).split(' ').map(str::to_owned))
}

pub fn string(key: &str, value: impl Display) -> String {
    format!("{key} = {}\n", toml_string(&value.to_string()))
}

/// A key with its list, or nothing if there are no items.
pub fn list<T: Display>(key: &str, items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| toml_string(&item.to_string())).collect();
    match format!("{key} = [{}]\n", items.join(", ")) {
        _ if items.is_empty() => String::new(),
        line if line.len() <= WIDTH => line,
        _ => format!("{key} = [\n{}]\n", wrapped("    ", items.into_iter().map(|item| item + ","))),
    }
}
