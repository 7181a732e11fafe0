//! Lays a table out in columns. On a terminal, long cells wrap inside theirs.

use textwrap::core::{Word, display_width};
use textwrap::{WordSeparator, WordSplitter};

use crate::diagnostic::plain::printable;

const GAP: &str = "  ";
/// One very long cell should not push every other row's columns far to the right.
const WIDEST_PADDING: usize = 72;
const NARROWEST_COLUMN: usize = 6;

/// The header's lines, and those of the rows.
pub fn lay_out(
    header: &[String],
    rows: &[Vec<String>],
    room: Option<usize>,
) -> (Vec<String>, Vec<String>) {
    let clean = |row: &[String]| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>();
    let (header, rows) = (clean(header), rows.iter().map(|row| clean(row)).collect::<Vec<_>>());
    let columns = rows.iter().map(Vec::len).fold(header.len(), usize::max);
    let widest = |measure: fn(&str) -> usize| -> Vec<usize> {
        let cells = |at: usize| rows.iter().chain([&header]).filter_map(move |row| row.get(at));
        (0..columns).map(|at| cells(at).map(|cell| measure(cell)).max().unwrap_or(0)).collect()
    };
    let mut widths = widest(display_width);
    match room {
        Some(room) => {
            let room = room.saturating_sub(columns * GAP.len());
            // Names and paths stay whole for as long as any prose can give way.
            narrow(&mut widths, room, &widest(|cell| longest_piece(cell, &[' '])));
            narrow(&mut widths, room, &widest(|cell| longest_piece(cell, &[' ', '/'])));
            narrow(&mut widths, room, &vec![NARROWEST_COLUMN; columns]);
        }
        None => widths.iter_mut().for_each(|width| *width = WIDEST_PADDING.min(*width)),
    }
    let lines = |row: &Vec<String>| lines(row, &widths, room.is_some());
    (lines(&header), rows.iter().flat_map(lines).collect())
}

fn longest_piece(cell: &str, separators: &[char]) -> usize {
    cell.split(separators).map(display_width).max().unwrap_or(0)
}

/// Takes from the widest columns until all fit `room`, or each is down to its `least`.
fn narrow(widths: &mut [usize], room: usize, least: &[usize]) {
    for (width, least) in widths.iter_mut().zip(least) {
        *width = room.max(*least).min(*width);
    }
    for _ in room..widths.iter().sum() {
        let yielding = widths.iter_mut().zip(least).filter(|(width, least)| **width > **least);
        let Some(widest) = yielding.map(|(width, _)| width).max() else { return };
        *widest -= 1;
    }
}

fn lines(row: &[String], widths: &[usize], wraps: bool) -> Vec<String> {
    let pieces = |(cell, &width): (&String, &usize)| -> Vec<String> {
        let mut options = textwrap::Options::new(if wraps { width } else { usize::MAX });
        options.word_splitter = WordSplitter::NoHyphenation;
        if longest_piece(cell, &[' ']) > width {
            options.word_separator = WordSeparator::Custom(|cell| {
                Box::new(cell.split_inclusive([' ', '/']).map(Word::from))
            });
        }
        textwrap::wrap(cell, options).into_iter().map(Into::into).collect()
    };
    let cells: Vec<Vec<String>> = row.iter().zip(widths).map(pieces).collect();
    let line = |number: usize| {
        let mut line = String::new();
        for (cell, width) in cells.iter().zip(widths) {
            let piece = cell.get(number).map_or("", String::as_str);
            line +=
                &format!("{GAP}{piece}{}", " ".repeat(width.saturating_sub(display_width(piece))));
        }
        line.trim_end().to_owned()
    };
    (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_wraps_before_a_path_does_and_only_on_a_terminal() {
        let rows =
            [vec!["gpu/ptx/a_long_name.ptx".to_owned(), "one two three four five".to_owned()]];
        assert_eq!(
            lay_out(&[], &rows, None).1,
            ["  gpu/ptx/a_long_name.ptx  one two three four five"]
        );
        let narrow = [
            "  gpu/ptx/a_long_name.ptx  one two",
            "                           three four",
            "                           five",
        ];
        assert_eq!(lay_out(&[], &rows, Some(38)).1, narrow);
        assert!(lay_out(&[], &rows, Some(26)).1[1].starts_with("  a_long_name.ptx "));
        assert!(lay_out(&[], &rows, Some(20)).1.iter().all(|line| line.len() <= 20));
    }
}
