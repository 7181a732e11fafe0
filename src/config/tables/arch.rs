//! The value of an `arch` key.

use std::collections::BTreeSet;
use std::str::FromStr;

use crate::config::document::{Placed, Table};
use crate::config::keys::Key;
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArchChoice {
    /// Those of the machine that builds.
    Native,
    /// Those that the toolkit builds; or its oldest, and the first of each generation.
    All {
        is_major_only: bool,
    },
    Named(Archs),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Archs {
    /// Those that get machine code.
    pub real: BTreeSet<Arch>,
    /// Those whose PTX a fat binary holds, if the list says so, as CMake's `-real` and `-virtual` do.
    pub with_ptx: Option<BTreeSet<Arch>>,
}

impl Archs {
    pub fn plain(archs: impl IntoIterator<Item = Arch>) -> Self {
        Self { real: archs.into_iter().collect(), with_ptx: None }
    }

    /// Sorted.
    pub fn all(&self) -> Vec<Arch> {
        let all = BTreeSet::from_iter(self.real.iter().chain(self.with_ptx.iter().flatten()));
        all.into_iter().copied().collect()
    }
}

impl ArchChoice {
    pub fn read(table: &Table, key: Key) -> Result<Option<Placed<Self>>> {
        let items = table.texts(key)?;
        // So that a slip is shown where it stands.
        items.iter().try_for_each(|item| item.then(|text| text.parse::<Self>()).map(drop))?;
        let whole = text::join(items.iter().map(|item| &item.value), " ");
        let whole = table.place_of(key).map(|place| Placed { value: whole, place: place.clone() });
        whole.map(|whole| whole.then(|text| text.parse())).transpose()
    }

    pub fn not_empty(&self) -> Result<Self, Invalid> {
        if *self == Self::Named(Archs::default()) {
            return Err(Invalid::new("`arch` is empty", "name an architecture, such as \"sm_75\""));
        }
        Ok(self.clone())
    }
}

impl FromStr for ArchChoice {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim().to_ascii_lowercase();
        match &*text {
            "native" => return Ok(Self::Native),
            "all" | "all-major" => return Ok(Self::All { is_major_only: text != "all" }),
            _ => {}
        }
        let (mut real, mut with_ptx) = (BTreeSet::new(), BTreeSet::new());
        for word in Arch::words(&text) {
            let (is_real, is_virtual) = (word.strip_suffix("-real"), word.strip_suffix("-virtual"));
            let arch: Arch = is_real.or(is_virtual).unwrap_or(word).parse()?;
            real.extend(is_virtual.is_none().then_some(arch));
            with_ptx.extend(is_real.is_none().then_some(arch));
        }
        let is_cmakes = text.contains("-real") || text.contains("-virtual");
        Ok(Self::Named(Archs { real, with_ptx: is_cmakes.then_some(with_ptx) }))
    }
}
