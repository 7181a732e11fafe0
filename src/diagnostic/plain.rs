//! Findings as text for a terminal.

use anstyle::Style;

use super::group::{self, Length};
use super::{Finding, Severity};

/// Spells out characters that a terminal would obey, so that a name or a message stays text.
pub fn printable(text: &str) -> String {
    let reorders_text = |c| matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\t') || reorders_text(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// How each part of a message looks. The default is plain.
#[derive(Debug, Clone, Copy, Default)]
pub struct Styles {
    pub error: Style,
    pub warning: Style,
    pub headline: Style,
    pub help: Style,
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub fn findings(findings: &[Finding]) -> String {
    styled_findings(findings, Styles::default(), Length::Whole)
}

pub fn styled_findings(findings: &[Finding], styles: Styles, length: Length) -> String {
    let mut paragraphs = Vec::new();
    for group in group::by_cause(findings, length) {
        let label_style = match group.severity {
            Severity::Error => styles.error,
            Severity::Warning => styles.warning,
        };
        let mut text = paint(label_style, &format!("{}[{}]", group.severity, group.code.name()));
        text += &paint(styles.headline, &format!(": {}", printable(&group.headline)));
        for line in &group.lines {
            text += &format!("\n  {}", printable(line));
        }
        text += &format!("\n  {}: {}\n", paint(styles.help, "help"), printable(group.help));
        paragraphs.push(text);
    }
    paragraphs.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Code;

    #[test]
    fn files_with_one_cause_share_a_message() {
        let stale = |path: &str| {
            Finding::about(Code::Stale, path, "is stale")
                .detail("common.cuh changed")
                .help(path)
                .help_for_many("rebuild")
        };
        assert_eq!(
            findings(&[stale("a.ptx"), stale("b.ptx")]),
            "error[stale]: each of 2 files is stale\n  common.cuh changed\n  - a.ptx\n  - b.ptx\n  help: rebuild\n"
        );
    }

    #[test]
    fn a_name_cannot_drive_the_terminal() {
        assert_eq!(printable("a\x1b[2Jb\nc\u{202E}ë"), "a\\u{1b}[2Jb\\nc\\u{202e}ë");
    }
}
