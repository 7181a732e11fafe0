//! What the kernels offer, and why a lookup finds nothing there.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;

use super::nearest::Nearest;
use crate::config::RelPath;
use crate::cuda::Gpu;

/// What a host can ask a module for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol {
    Entry,
    Variable,
}

pub type Symbols<'a> = HashSet<(Symbol, &'a str)>;

pub struct Kernel<'a> {
    pub name: &'a str,
    /// Its sources and outputs.
    pub paths: Vec<&'a RelPath>,
    /// Those of any of its outputs.
    pub symbols: Symbols<'a>,
    /// Those of the code that each GPU of its policy would load.
    pub by_gpu: BTreeMap<Gpu, Symbols<'a>>,
}

pub enum Miss {
    /// No kernel goes by this name.
    Module(String),
    /// The kernels that were asked do not have it.
    Name,
    /// They have it, but not in their code for these GPUs.
    Gpus(BTreeSet<Gpu>),
}

pub struct Catalog<'a> {
    kernels: Vec<Kernel<'a>>,
    /// The kernels that have each symbol.
    holders: HashMap<(Symbol, &'a str), Vec<usize>>,
    /// The kernels by their names, and by the stems of their files.
    by_stem: HashMap<&'a str, BTreeSet<usize>>,
    nearest: [OnceCell<Nearest<'a>>; 2],
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Entry { "entry" } else { "variable" })
    }
}

impl<'a> Catalog<'a> {
    pub fn new(kernels: Vec<Kernel<'a>>) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_stem: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, kernel) in kernels.iter().enumerate() {
            for symbol in &kernel.symbols {
                holders.entry(*symbol).or_default().push(index);
            }
            for stem in kernel.paths.iter().map(|path| path.stem()).chain([kernel.name]) {
                by_stem.entry(stem).or_default().insert(index);
            }
        }
        Self { kernels, holders, by_stem, nearest: Default::default() }
    }

    /// Why `name` is in none of `modules`. With no modules, it may be in any kernel.
    pub fn miss(&self, symbol: Symbol, name: &str, modules: &[String]) -> Option<Miss> {
        let asked: Vec<&Kernel> = if modules.is_empty() {
            self.holders(symbol, name).collect()
        } else {
            modules.iter().flat_map(|module| self.called(module)).collect()
        };
        if let Some(module) = modules.iter().find(|module| self.called(module).is_empty()) {
            return Some(Miss::Module(module.clone()));
        }
        let key = (symbol, name);
        let holders: Vec<_> = asked.into_iter().filter(|it| it.symbols.contains(&key)).collect();
        if holders.is_empty() {
            return Some(Miss::Name);
        }
        let (mut lacking, mut served) = (BTreeSet::new(), BTreeSet::new());
        for (gpu, symbols) in holders.iter().flat_map(|kernel| &kernel.by_gpu) {
            if symbols.contains(&key) { &mut served } else { &mut lacking }.insert(*gpu);
        }
        let lacking = &lacking - &served;
        (!lacking.is_empty()).then_some(Miss::Gpus(lacking))
    }

    pub fn holders(&self, symbol: Symbol, name: &str) -> impl Iterator<Item = &Kernel<'a>> {
        let holders: &HashMap<(Symbol, &str), _> = &self.holders;
        let indices = holders.get(&(symbol, name)).cloned().unwrap_or_default();
        indices.into_iter().map(|index| &self.kernels[index])
    }

    /// The kernels that a host means by `blur`, `blur.cu` or `/opt/app/ptx/blur.ptx`. The host's
    /// folders need not be the project's, so they only decide among namesakes.
    pub fn called(&self, module: &str) -> Vec<&Kernel<'a>> {
        let file = module.rsplit('/').next().unwrap_or(module);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let indices = [module, file, stem].into_iter().find_map(|key| self.by_stem.get(key));
        let mut kernels: Vec<_> =
            indices.into_iter().flatten().map(|it| &self.kernels[*it]).collect();
        if let Some(extension) = file.strip_prefix(stem).and_then(|it| it.strip_prefix('.'))
            && !self.by_stem.contains_key(file)
            && extension != "cu"
        {
            kernels.retain(|kernel| kernel.paths.iter().any(|path| path.has_extension(extension)));
        }
        let shared = |path: &&RelPath| {
            let parts = path.as_str().rsplit('/').zip(module.rsplit('/'));
            parts.take_while(|(own, asked)| own == asked).count()
        };
        let likeness =
            |kernel: &Kernel| (kernel.name == module, kernel.paths.iter().map(shared).max());
        let best = kernels.iter().map(|kernel| likeness(kernel)).max();
        kernels.retain(|kernel| Some(likeness(kernel)) == best);
        kernels
    }

    pub fn nearest(&self, symbol: Symbol) -> &Nearest<'a> {
        let names = self.holders.keys().filter(|(own, _)| *own == symbol).map(|(_, name)| *name);
        self.nearest[symbol as usize].get_or_init(|| Nearest::new(&names.collect()))
    }
}
