//! The format for a pull request comment or a job summary.

use super::{Block, Report};
use crate::diagnostic::group;
use crate::diagnostic::plain::printable;
use crate::util::text;

pub fn render(report: &Report) -> String {
    let mut paragraphs: Vec<String> = report.blocks.iter().map(block).collect();
    for group in group::by_cause(&report.findings, report.length) {
        let (code, headline) = (group.code.name(), escape(&group.headline));
        paragraphs.push(format!("**{}** `{code}`: {headline}", group.severity));
        if !group.lines.is_empty() {
            paragraphs.push(fenced("text", group.lines.iter().map(String::as_str)));
        }
        paragraphs.push(format!("> help: {}", escape(group.help)));
    }
    paragraphs.extend(report.summary.iter().map(|line| escape(line)));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.iter().map(|paragraph| format!("{paragraph}\n")).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    let row = |cells: &[String]| {
        cells.iter().fold("|".to_owned(), |row, cell| format!("{row} {} |", escape(cell)))
    };
    match block {
        Block::Heading(text) => format!("### {}", escape(text)),
        Block::Line(text) => escape(text),
        Block::Code { language, text } => fenced(language, text.lines()),
        Block::Table { header, rows, .. } => {
            let columns = rows.iter().map(Vec::len).fold(header.len(), usize::max);
            let mut header = header.clone();
            header.resize(columns, String::new());
            let top = [row(&header), "|---".repeat(columns) + "|"];
            text::join(top.into_iter().chain(rows.iter().map(|cells| row(cells))), "\n")
        }
    }
}

/// Fences lines with more backticks than any of them holds.
fn fenced<'a>(language: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let body: String = lines.map(|line| printable(line) + "\n").collect();
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{body}{fence}")
}

/// Keeps text from becoming markup. A `code span` stays one, since nothing inside it is markup.
fn escape(text: &str) -> String {
    let text = printable(text.trim());
    let pieces: Vec<&str> = text.split('`').collect();
    let spans_are_sound = pieces.len() % 2 == 1
        && !text.contains("``")
        && pieces.iter().skip(1).step_by(2).all(|span| !span.contains(['|', '<']));
    if !spans_are_sound {
        return escape_prose(&text);
    }
    let escaped = pieces.iter().enumerate().map(|(index, piece)| match index % 2 {
        0 => escape_prose(piece),
        _ => format!("`{piece}`"),
    });
    escaped.collect()
}

fn escape_prose(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_word = |at: usize| characters.get(at).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in characters.iter().enumerate() {
        match c {
            '<' => escaped += "&lt;",
            '&' => escaped += "&amp;",
            // Inside a word an underscore is never emphasis, and `sm_75` should stay searchable.
            '_' if at > 0 && is_word(at - 1) && is_word(at + 1) => escaped.push(c),
            '>' | '-' | '+' | '#' if at > 0 => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '@' | '>' | '-' | '+' | '#' => {
                escaped.extend(['\\', c]);
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_become_markup() {
        assert_eq!(
            escape("<img> [a](b) *c* | _d_ sm_75"),
            r"&lt;img> \[a\](b) \*c\* \| \_d\_ sm_75"
        );
        assert_eq!(escape("run `ptxbuild rebuild a_*`"), "run `ptxbuild rebuild a_*`");
        assert_eq!(escape("a`b <x>"), r"a\`b &lt;x>");
        assert_eq!(fenced("text", ["```"].into_iter()), "````text\n```\n````");
    }
}
