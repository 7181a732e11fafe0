//! What a comparison of types asks of the project. Few ask, so nothing is read before one does.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashSet};

use crate::config::{HostCode, InputPath, Roots};
use crate::diagnostic::Result;
use crate::host::lookups;
use crate::lock::Record;
use crate::types::compare::Context;
use crate::util::files::{self, Limit};
use crate::util::syntax::PLAIN_C;
use crate::util::text;
use crate::util::tokens::{Token, Tokens};

pub struct Surroundings<'a> {
    roots: &'a Roots,
    hosts: &'a [HostCode],
    looked_up: OnceCell<Result<BTreeSet<String>>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(roots: &'a Roots, hosts: &'a [HostCode]) -> Self {
        Self { roots, hosts, looked_up: OnceCell::new() }
    }

    /// Lends `compare` the context of a comparison with `new`.
    pub fn around<T>(&self, new: &Record, compare: impl FnOnce(Context) -> T) -> T {
        let words = LazyCell::new(|| self.words_in_sources(new));
        let looked_up =
            || self.looked_up.get_or_init(|| lookups::variables(&self.roots.project, self.hosts));
        compare(Context {
            is_in_sources: &|word| words.contains(word.as_bytes()),
            is_looked_up: &|name| looked_up().as_ref().is_ok_and(|names| names.contains(name)),
        })
    }

    /// Fails if the host's code was needed, and could not be read.
    pub fn finish(self) -> Result<()> {
        self.looked_up.into_inner().transpose().map(drop)
    }

    fn words_in_sources(&self, record: &Record) -> HashSet<Vec<u8>> {
        let source = record.source_path().map(InputPath::from);
        let mut words = HashSet::new();
        for path in source.iter().chain(record.headers().map(|(path, _)| path)) {
            let bytes = files::read(&self.roots.locate(path), Limit::SOURCE).unwrap_or_default();
            for token in Tokens::new(&text::without_encoding(&bytes), &PLAIN_C) {
                if let Token::Word(word) = token {
                    words.insert(word.to_vec());
                }
            }
        }
        words
    }
}
