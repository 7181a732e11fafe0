//! The architectures of one output, as nvcc's `-arch`, `-code` and `-gencode` give them.

use std::collections::BTreeSet;
use std::fmt;

use crate::config::FileKind;
use crate::cuda::{Arch, compat};
use crate::util::text;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Targets {
    /// Those that the source is compiled for.
    pub compiled: BTreeSet<Arch>,
    /// Those of the machine code.
    pub real: BTreeSet<Arch>,
    /// Those whose PTX a fat binary holds.
    pub ptx: BTreeSet<Arch>,
}

impl Targets {
    /// What `-arch=sm_NN` alone gives.
    pub fn of(arch: Arch) -> Self {
        Self { compiled: [arch].into(), real: [arch].into(), ptx: [arch].into() }
    }

    /// Adds the first architecture in `text`, with the others as its `code`. Returns it with each real one.
    pub fn add(&mut self, text: &str) -> Vec<(Arch, Arch)> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut named = words.filter_map(|word| {
            let is_real = word.starts_with("sm_");
            Some((word.parse().ok().filter(|_| is_real || word.starts_with("compute_"))?, is_real))
        });
        let Some((arch, is_real)) = named.next() else { return Vec::new() };
        let mut codes: Vec<(Arch, bool)> = named.collect();
        if codes.is_empty() {
            codes = vec![(arch, is_real), (arch, false)];
        }
        self.compiled.insert(arch);
        for &(code, is_real) in &codes {
            if is_real { &mut self.real } else { &mut self.ptx }.insert(code);
        }
        codes.into_iter().filter(|(_, is_real)| *is_real).map(|(code, _)| (arch, code)).collect()
    }

    /// What a binary of this kind holds of them. `None` for PTX.
    pub fn of_kind(mut self, kind: FileKind) -> Option<Self> {
        match kind {
            FileKind::FatBinary => {}
            FileKind::Cubin => self.ptx.clear(),
            FileKind::OptixIr => self = Self { compiled: self.compiled, ..Self::default() },
            _ => return None,
        }
        Some(self)
    }

    /// The one that the machine code for `real` is made from.
    pub fn compiled_for(&self, real: Arch) -> Option<Arch> {
        compat::nearest_ptx(self.compiled.iter().copied(), real)
    }

    pub fn images(&self) -> usize {
        self.real.len() + self.ptx.len()
    }

    pub fn oldest(&self) -> Option<Arch> {
        self.compiled.first().copied()
    }

    pub fn all(&self) -> BTreeSet<Arch> {
        &self.compiled | &self.real
    }

    /// Without what a toolkit cannot build. Machine code that loses its PTX is compiled for itself.
    pub fn only(&self, builds: impl Fn(Arch) -> bool) -> Self {
        let [mut compiled, real, ptx]: [BTreeSet<Arch>; 3] =
            [&self.compiled, &self.real, &self.ptx]
                .map(|archs| archs.iter().copied().filter(|arch| builds(*arch)).collect());
        let oldest = compiled.first().copied();
        compiled.extend(real.iter().filter(|arch| oldest.is_none_or(|oldest| **arch < oldest)));
        Self { compiled, real, ptx }
    }
}

/// As nvcc's `code=` spells them.
impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ptx = self.ptx.iter().map(|arch| arch.to_string().replace("sm_", "compute_"));
        f.write_str(&text::join(self.real.iter().map(Arch::to_string).chain(ptx), " "))
    }
}
