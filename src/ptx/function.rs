//! Where a function lies in its module's text, and what it uses.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::lexer::Lexer;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub is_entry: bool,
    /// The span runs from `.entry` or `.func` to the closing brace.
    pub span: Range<usize>,
    /// Between the braces.
    pub body: Range<usize>,
}

/// Which functions mention each device function, and each of some other names.
pub struct Users<'a> {
    functions: &'a [Function],
    mentions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Users<'a> {
    pub fn find(
        text: &[u8],
        functions: &'a [Function],
        names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let callees = functions.iter().filter(|it| !it.is_entry).map(|it| &*it.name);
        let mut mentions: HashMap<_, Vec<usize>> =
            callees.chain(names).map(|name| (name, Vec::new())).collect();
        for (index, function) in functions.iter().enumerate() {
            for token in Lexer::within(text, function.body.clone()) {
                if let Some(users) = mentions.get_mut(token.as_str()) {
                    users.push(index);
                }
            }
        }
        Self { functions, mentions }
    }

    /// The positions of the functions that use one of `names`, or call one that does.
    pub fn of(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<usize> {
        let (mut users, mut pending) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = pending.pop() {
            for &index in self.mentions.get(name).into_iter().flatten() {
                if users.insert(index) {
                    pending.push(&self.functions[index].name);
                }
            }
        }
        users
    }
}
