//! The format for a terminal.

use anstyle::{AnsiColor, Style};

use super::{Block, Report, table};
use crate::diagnostic::plain::{self, Styles, printable};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    On,
    Off,
}

const BOLD: Style = Style::new().bold();

impl Colour {
    fn paint(self, style: Style, text: &str) -> String {
        match self {
            Self::On => plain::paint(style, text),
            Self::Off => text.to_owned(),
        }
    }

    fn styles(self) -> Styles {
        match self {
            Self::On => Styles {
                error: AnsiColor::Red.on_default().bold(),
                warning: AnsiColor::Yellow.on_default().bold(),
                headline: BOLD,
                help: AnsiColor::Cyan.on_default().bold(),
            },
            Self::Off => Styles::default(),
        }
    }
}

/// `width` is the terminal's, if there is one.
pub fn render(report: &Report, colour: Colour, width: Option<usize>) -> String {
    let mut body = String::new();
    for block in &report.blocks {
        body += &match block {
            Block::Heading(text) => {
                let gap = if body.is_empty() { "" } else { "\n" };
                format!("{gap}{}\n", colour.paint(BOLD, &printable(text)))
            }
            Block::Line(text) => printable(text) + "\n",
            Block::Table { header, rows, .. } => {
                let (header, rows) = table::lay_out(header, rows, width);
                let header = header.iter().map(|line| colour.paint(Style::new().dimmed(), line));
                header.chain(rows).map(|line| line + "\n").collect()
            }
            Block::Code { text, .. } => text.lines().map(|line| printable(line) + "\n").collect(),
        };
    }
    let summary = report.summary.iter().map(|line| printable(line) + "\n").collect();
    let parts =
        [body, plain::styled_findings(&report.findings, colour.styles(), report.length), summary];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
