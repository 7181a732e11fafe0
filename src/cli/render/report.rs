//! A command's result, before a format is chosen.

use std::fmt::Display;

use serde::Serialize;

use crate::diagnostic::Finding;
use crate::diagnostic::group::{Length, MOST_ITEMS};
use crate::util::text;

/// A row of a table, from cells of any types that print.
macro_rules! row {
    ($($cell:expr),+) => { vec![$($cell.to_string()),+] };
}
pub(crate) use row;

type Row = Vec<String>;

/// A piece of a report for people. Its text is plain; each renderer escapes it.
#[derive(Debug, Clone)]
pub enum Block {
    Heading(String),
    Line(String),
    /// Rows of cells. With no `header`, a terminal shows bare columns.
    Table {
        header: Vec<String>,
        rows: Vec<Row>,
        /// Whether its last rows may be left out, without `-v`.
        may_be_cut: bool,
    },
    /// Preformatted lines, such as a diff. `language` is for Markdown's highlighting.
    Code {
        language: &'static str,
        text: String,
    },
}

#[derive(Debug, Default)]
pub struct Report {
    /// Shown first, and dropped by `-q`.
    pub blocks: Vec<Block>,
    /// Whether the blocks are the very thing that was asked for, which `-q` keeps.
    pub is_answer: bool,
    pub findings: Vec<Finding>,
    pub length: Length,
    /// The closing lines, also dropped by `-q`.
    pub summary: Vec<String>,
    /// The command's own fields.
    pub json: serde_json::Value,
}

impl Report {
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn is_ok(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Line(text.into()));
    }

    /// Adds a table, unless it has no rows.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Row>) {
        self.add_table(header, Vec::from_iter(rows), false);
    }

    /// Adds a table that grows with the project. What matters most should come first.
    pub fn long_table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Row>) {
        self.add_table(header, Vec::from_iter(rows), true);
    }

    /// Cuts each long table and list to what fits a screen.
    pub fn shorten(&mut self) {
        self.length = Length::Short;
        for mut block in std::mem::take(&mut self.blocks) {
            let rest = match &mut block {
                Block::Table { rows, may_be_cut: true, .. } => {
                    self.length.cut(rows, MOST_ITEMS, "")
                }
                _ => None,
            };
            self.blocks.push(block);
            self.blocks.extend(rest.map(|rest| Block::Line(format!("  {rest}"))));
        }
    }

    fn add_table(&mut self, header: &[&str], mut rows: Vec<Row>, may_be_cut: bool) {
        let mut header: Vec<String> = header.iter().map(ToString::to_string).collect();
        // A column with nothing in it only takes room.
        for at in (0..header.len()).rev() {
            if rows.iter().all(|row| row.get(at).is_some_and(String::is_empty)) {
                rows.iter_mut().chain([&mut header]).for_each(|row| drop(row.remove(at)));
            }
        }
        if !rows.is_empty() {
            self.blocks.push(Block::Table { header, rows, may_be_cut });
        }
    }

    pub fn code(&mut self, language: &'static str, text: impl Into<String>) {
        self.blocks.push(Block::Code { language, text: text.into() });
    }

    /// Adds a field to the JSON, after those that it has.
    pub fn field(&mut self, name: &str, value: impl Serialize) {
        // Only a path that is not Unicode could fail, and reports hold paths as text.
        self.json[name] = serde_json::to_value(value).unwrap_or_default();
    }
}

/// `3 compiled, 1 failed`, without the kinds of which there are none.
pub fn tally(counts: impl IntoIterator<Item = (usize, impl Display)>) -> String {
    let present = counts.into_iter().filter(|(count, _)| *count > 0);
    text::join(present.map(|(count, label)| format!("{count} {label}")), ", ")
}
