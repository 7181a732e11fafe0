//! What happened to a file between two of its versions.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::OnceLock;

use serde::Serialize;

use crate::commands::shared::sources::pairing;
use crate::config::RelPath;
use crate::cuda::Isa;
use crate::images::Overview;
use crate::images::image::ImageKind;
use crate::ptx::diff::{self, Change, Comparison, ItemKind, Program};
use crate::ptx::{Module, names};
use crate::util::hash::Hash;
use crate::util::syntax::PLAIN_C;
use crate::util::tokens::{Token, Tokens};
use crate::util::{parallel, text};

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    Added,
    Removed,
    IsaRaised {
        from: Isa,
        to: Isa,
    },
    IsaLowered {
        from: Isa,
        to: Isa,
    },
    TargetChanged {
        from: String,
        to: String,
    },
    /// It is not `breaking` if entries were only added.
    InterfaceChanged {
        names: Vec<String>,
        breaking: bool,
    },
    CodeChanged {
        names: Vec<String>,
    },
    NotRebuilt {
        inputs: Vec<RelPath>,
    },
}

pub enum Version {
    Ptx(Box<Ptx>),
    Binary(Overview),
    /// It is damaged, a pointer of Git LFS, or not in this clone.
    Unreadable,
}

pub struct Ptx {
    text: Vec<u8>,
    module: Module,
    program: OnceLock<Option<Program>>,
}

impl Ptx {
    fn read(bytes: &[u8]) -> Option<Self> {
        let text = text::without_encoding(bytes).into_owned();
        Some(Self { module: Module::scan(&text).ok()?, text, program: OnceLock::new() })
    }

    /// `None` if the code is the same. Naming the kernels that differ costs most of a log's time.
    fn edits_to<'a>(&'a self, new: &'a Self, with_names: bool) -> Option<Vec<&'a str>> {
        match diff::is_edited([self, new].map(|it| (&it.text[..], &it.module))) {
            Some(false) => return None,
            Some(true) if !with_names => return Some(Vec::new()),
            _ => {}
        }
        let program =
            |it: &'a Self| it.program.get_or_init(|| Program::read(&it.text).ok()).as_ref();
        let (old, new) = parallel::both(|| program(self), || program(new));
        let edits = Comparison::of(old?, new?).edits;
        // A variable or a function that only comes or goes is part of the interface's change.
        let is_edited = edits.iter().any(|edit| edit.old.is_some() && edit.new.is_some());
        let kernels = edits.iter().filter(|edit| with_names && edit.kind == ItemKind::Kernel);
        is_edited.then(|| kernels.map(|edit| edit.name).collect())
    }
}

impl Version {
    pub fn read(path: &RelPath, bytes: Option<Vec<u8>>) -> Self {
        let version = bytes.and_then(|bytes| match path.has_extension("ptx") {
            true => Ptx::read(&bytes).map(|ptx| Self::Ptx(ptx.into())),
            false => Overview::read(&bytes, path.file_name()).ok().map(Self::Binary),
        });
        version.unwrap_or(Self::Unreadable)
    }

    /// One that cannot be read is taken at the lock's word.
    pub fn has_hash(&self, hash: Hash) -> bool {
        match self {
            // Format 1 did not trim.
            Self::Ptx(ptx) => {
                [Hash::of_trimmed_text, Hash::of_text].iter().any(|of| of(&ptx.text) == hash)
            }
            Self::Binary(held) => held.hash == Some(hash),
            Self::Unreadable => true,
        }
    }

    pub fn reads_like(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Ptx(a), Self::Ptx(b)) if have_same_tokens(&a.text, &b.text))
    }

    /// Its entries' names, as a source spells them.
    pub fn entries(&self) -> Vec<String> {
        match self {
            Self::Ptx(ptx) => pairing::entry_names(&ptx.module.interface),
            Self::Binary(held) => pairing::own_names(held.entries.iter()),
            Self::Unreadable => Vec::new(),
        }
    }

    /// Its newest ISA, if it holds PTX, and its architectures.
    fn heading(&self) -> Option<(Option<Isa>, String)> {
        match self {
            Self::Ptx(ptx) => {
                let interface = &ptx.module.interface;
                Some((Some(interface.version), interface.target.to_string()))
            }
            Self::Binary(it) => {
                let isa = |kind| if let ImageKind::Ptx(isa) = kind { Some(isa) } else { None };
                let archs = BTreeSet::from_iter(it.images.keys().map(|label| label.arch));
                Some((
                    it.images.keys().filter_map(|it| isa(it.kind)).max(),
                    text::join(archs, ", "),
                ))
            }
            Self::Unreadable => None,
        }
    }

    pub fn events_to(&self, new: &Self, with_names: bool) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(((old_isa, from), (new_isa, to))) = self.heading().zip(new.heading()) {
            events.extend(old_isa.zip(new_isa).filter(|(from, to)| from != to).map(
                |(from, to)| {
                    if from < to {
                        Event::IsaRaised { from, to }
                    } else {
                        Event::IsaLowered { from, to }
                    }
                },
            ));
            events.extend((from != to).then_some(Event::TargetChanged { from, to }));
        }
        // Each name that changed, and whether it only came.
        let named = |changes: Vec<Change>| {
            let name =
                |it: &Change| Some((names::spelled(name_in(it)?), matches!(it, Change::Added(_))));
            Vec::from_iter(changes.iter().filter_map(name))
        };
        let (interface, code) = match (self, new) {
            (Self::Ptx(old), Self::Ptx(new)) => (
                named(old.module.interface.changes_to(&new.module.interface)),
                old.edits_to(new, with_names),
            ),
            (Self::Binary(old), Self::Binary(new)) => {
                let held = |it: &Overview| Module::scan(it.ptx.values().next()?).ok();
                let interface = match held(old).zip(held(new)) {
                    Some((old, new)) => named(old.interface.changes_to(&new.interface)),
                    None => [(old.entries_beyond(new), false), (new.entries_beyond(old), true)]
                        .into_iter()
                        .flat_map(|(all, is_new)| {
                            all.into_iter().map(move |it| (names::spelled(it), is_new))
                        })
                        .collect(),
                };
                let differs =
                    |(label, hashes)| new.images.get(label).is_some_and(|it| it != hashes);
                (interface, old.images.iter().any(differs).then(Vec::new))
            }
            // Its bytes changed, and nothing says that its code did not.
            _ => (Vec::new(), Some(Vec::new())),
        };
        if !interface.is_empty() {
            let breaking = interface.iter().any(|(_, is_new)| !is_new);
            let names = interface.into_iter().map(|(name, _)| name).collect();
            events.push(Event::InterfaceChanged { names, breaking });
        }
        let spelled = |all: Vec<&str>| all.into_iter().map(names::spelled).collect();
        events.extend(code.map(|all| Event::CodeChanged { names: spelled(all) }));
        events
    }
}

impl Event {
    pub fn is_of_the_kind_of(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other)
    }
}

/// Whether two texts differ only in comments and spacing.
pub fn have_same_tokens(old: &[u8], new: &[u8]) -> bool {
    fn tokens(code: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
        Tokens::new(code, &PLAIN_C).map(|token| match token {
            Token::Word(word) => (b'a', word),
            Token::Literal(literal) => (b'"', literal.content),
            Token::Mark(mark) => (mark, &[][..]),
        })
    }
    tokens(old).eq(tokens(new))
}

fn name_in(change: &Change) -> Option<&str> {
    match change {
        Change::Added(entry) | Change::Removed(entry) | Change::Signature { new: entry, .. } => {
            Some(&entry.name)
        }
        Change::Variable { name, .. } => Some(name),
        Change::IsaRaised { .. } | Change::Target { .. } => None,
    }
}
