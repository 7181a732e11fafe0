//! What a compile saw of the project's files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::config::InputPath;
use crate::util::hash::Hash;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub source: Hash,
    pub seen: BTreeSet<Seen>,
    /// Whether the compile also read headers that are none of the project's, the toolkit's or the system's.
    pub has_foreign_headers: bool,
}

/// One fact about the project's files that decided a compile. Their order is part of the seal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Seen {
    /// A file that was read.
    Header(InputPath, Hash),
    /// Where an `#include` or `__has_include` looked, and found nothing.
    Absent(InputPath),
    /// What an include folder already held under the name of a header of CUDA or the system.
    Lookalike(InputPath),
    /// A file that `__has_include` found, and that was not read.
    Present(InputPath),
    /// A folder that an `#include` left by `..`, and that led to the folder above it.
    Climbed(InputPath),
    /// A name that was looked for in each include folder, up to the one where it was found, if any.
    Searched(InputPath),
}

impl Inputs {
    /// One hash over everything that went in.
    ///
    /// Two branches that change different inputs of one output would otherwise merge, line by
    /// line, into a record of a compile that never ran. With this line they conflict.
    pub fn seal(&self, recipe: &Recipe) -> Hash {
        let settings = recipe.facts().into_iter().map(|(key, value)| format!("{key} {value}"));
        // Seals are older than the choice of a compiler.
        let settings = settings.filter(|setting| setting != "compiler nvcc");
        let seen = self.seen.iter().map(|seen| match seen {
            Seen::Header(path, hash) => format!("{} {path} {hash}", seen.kind()),
            _ => format!("{} {}", seen.kind(), seen.path()),
        });
        Hash::of_parts(settings.chain([self.source.to_string()]).chain(seen))
    }

    /// Whether two compiles found the same wherever both looked.
    #[cfg(feature = "build")]
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.source == other.source && !self.contradicts(other) && !other.contradicts(self)
    }

    /// Whether this compile found a file that `other` read with other content, or looked for in vain.
    #[cfg(feature = "build")]
    fn contradicts(&self, other: &Self) -> bool {
        let was_missed = |path: &InputPath| {
            let text = path.as_str();
            let mut names = text.match_indices('/').map(|(at, _)| &text[at + 1..]).chain([text]);
            other.seen.contains(&Seen::Absent(path.clone()))
                || names
                    .any(|name| other.seen.contains(&Seen::Searched(InputPath::root().join(name))))
        };
        self.seen.difference(&other.seen).any(|seen| match seen {
            Seen::Header(path, _) => other.has_read(path) || was_missed(path),
            Seen::Present(path) => was_missed(path),
            _ => false,
        })
    }

    pub fn has_read(&self, path: &InputPath) -> bool {
        let first = Seen::Header(path.clone(), Hash::UNKNOWN);
        matches!(self.seen.range(first..).next(), Some(Seen::Header(own, _)) if own == path)
    }
}

impl Seen {
    /// Stored seals depend on these words.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Header(..) => "header",
            Self::Absent(_) => "absent",
            Self::Lookalike(_) => "lookalike",
            Self::Present(_) => "present",
            Self::Climbed(_) => "climbed",
            Self::Searched(_) => "searched",
        }
    }

    pub fn path(&self) -> &InputPath {
        match self {
            Self::Header(path, _)
            | Self::Absent(path)
            | Self::Lookalike(path)
            | Self::Present(path)
            | Self::Climbed(path)
            | Self::Searched(path) => path,
        }
    }
}
