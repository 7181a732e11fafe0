//! The format for a terminal.

use anstyle::{AnsiColor, Style};

use super::{Block, Report};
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

pub fn render(report: &Report, colour: Colour) -> String {
    let mut body = String::new();
    for block in &report.blocks {
        body += &match block {
            Block::Heading(text) => {
                let gap = if body.is_empty() { "" } else { "\n" };
                format!("{gap}{}\n", colour.paint(BOLD, &printable(text)))
            }
            Block::Line(text) => printable(text) + "\n",
            Block::Table { header, rows, .. } => table(header, rows, colour),
            Block::Code { text, .. } => text.lines().map(|line| printable(line) + "\n").collect(),
        };
    }
    let summary = report.summary.iter().map(|line| printable(line) + "\n").collect();
    let parts = [body, plain::styled_findings(&report.findings, colour.styles()), summary];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn table(header: &[String], rows: &[Vec<String>], colour: Colour) -> String {
    // One very long cell should not push every other row's columns off the screen.
    const WIDEST_PADDING: usize = 72;
    let all = std::iter::once(header).chain(rows.iter().map(Vec::as_slice));
    let cells: Vec<Vec<String>> =
        all.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let mut widths = vec![0; cells.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in cells.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(cell.chars().count().min(WIDEST_PADDING));
    }
    let mut text = String::new();
    for (index, row) in cells.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
        let line: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        text += &colour
            .paint(if index == 0 { Style::new().dimmed() } else { Style::new() }, line.trim_end());
        text.push('\n');
    }
    text
}
