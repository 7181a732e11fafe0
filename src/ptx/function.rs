//! Where a function lies in its module's text.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub is_entry: bool,
    /// The span runs from `.entry` or `.func` to the closing brace.
    pub span: Range<usize>,
    /// Between the braces.
    pub body: Range<usize>,
}
