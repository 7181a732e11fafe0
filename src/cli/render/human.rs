//! The format for a terminal.

use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};

use super::{Block, Report, table};
use crate::diagnostic::plain::{self, Styles, paint, printable};

const STYLES: Styles = Styles {
    error: AnsiColor::Red.on_default().bold(),
    warning: AnsiColor::Yellow.on_default().bold(),
    headline: Style::new().bold(),
    help: AnsiColor::Cyan.on_default().bold(),
};

/// `width` is the terminal's, if there is one.
pub fn render(report: &Report, colour: ColorChoice, width: Option<usize>) -> String {
    let (styles, dimmed) = match colour {
        ColorChoice::Never => (Styles::default(), Style::new()),
        _ => (STYLES, Style::new().dimmed()),
    };
    let mut body = String::new();
    for block in &report.blocks {
        body += &match block {
            Block::Heading(text) => {
                let gap = if body.is_empty() { "" } else { "\n" };
                format!("{gap}{}\n", paint(styles.headline, &printable(text)))
            }
            Block::Line(text) => printable(text) + "\n",
            Block::Table { header, rows, .. } => {
                let (header, rows) = table::lay_out(header, rows, width);
                let header = header.iter().map(|line| paint(dimmed, line));
                header.chain(rows).map(|line| line + "\n").collect()
            }
            Block::Code { text, .. } => text.lines().map(|line| printable(line) + "\n").collect(),
        };
    }
    let summary = report.summary.iter().map(|line| printable(line) + "\n").collect();
    let parts = [body, plain::styled_findings(&report.findings, styles, report.length), summary];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
