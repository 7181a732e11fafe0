//! All that one fat binary or cubin holds, for comparing it with another.

use std::collections::{BTreeMap, BTreeSet};

use super::image::{ImageKind, Label};
use super::read;
use super::span::Span;
use super::unreadable::{Readable, Unreadable};
use crate::cuda::{Arch, Release};
use crate::ptx::names;
use crate::util::hash::Hash;

#[derive(Debug, Default)]
pub struct Overview {
    pub bytes: usize,
    /// Several units may each have an image with one label.
    pub images: BTreeMap<Label, Vec<Hash>>,
    pub entries: BTreeSet<String>,
    /// The PTX in it, by target, if it has one unit.
    pub ptx: BTreeMap<Arch, Vec<u8>>,
    pub hash: Option<Hash>,
    pub units: usize,
    /// The release that made its machine code.
    pub toolkit: Option<Release>,
}

impl Overview {
    pub fn read(bytes: &[u8], name: &str) -> Readable<Self> {
        let units = read::units(&Span::of_bytes(bytes), name.as_ref())?.units;
        let units =
            units.ok_or_else(|| Unreadable::damaged("it is neither a fat binary nor a cubin"))?;
        let mut side =
            Self { bytes: bytes.len(), hash: Some(Hash::of_bytes(bytes)), ..Self::default() };
        for unit in &units {
            side.units += 1;
            side.toolkit = side.toolkit.or(unit.toolkit);
            side.entries.extend(unit.contents()?.kernels.iter().cloned());
            for image in &unit.images {
                let mut code = image.unpack()?.map_or_else(|| image.payload.head(u64::MAX), Ok)?;
                side.images.entry(image.label).or_default().push(Hash::of_bytes(&code));
                if matches!(image.label.kind, ImageKind::Ptx(_)) && units.len() == 1 {
                    code.truncate(memchr::memchr(0, &code).unwrap_or(code.len()));
                    side.ptx.insert(image.label.arch, code);
                }
            }
        }
        Ok(side)
    }

    pub fn entries_beyond<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let known: BTreeSet<_> = other.entries.iter().map(|name| names::stable(name)).collect();
        let is_own =
            |name: &&str| !known.contains(&names::stable(name)) && !names::is_library_filler(name);
        self.entries.iter().map(String::as_str).filter(is_own).collect()
    }
}
