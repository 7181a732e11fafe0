//! One PTX file that the project plans, with everything that decides its bytes and its gates.

use std::sync::Arc;

use crate::config::flags::Flag;
use crate::config::{Glob, Include, InputPath, Policy, RelPath, Standard, Toolchain, paths};
use crate::cuda::{Arch, Compiler};
use crate::lock::{Recipe, RecordedTypes};
use crate::util::hash::Hash;
use crate::util::text;

#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// The kernel's name. A kernel with several architectures has several outputs.
    pub name: String,
    pub path: RelPath,

    pub source: RelPath,
    /// What `{dir}` stands for.
    pub folder: RelPath,
    pub arch: Arch,
    pub std: Standard,
    /// The `include` keys, then each `-I` of the flags.
    pub include: Vec<Include>,
    pub flags: Vec<Flag>,
    pub assemble: bool,
    /// Whether a `[[binary]]` links it.
    pub is_linked: bool,
    pub types: TypesWanted,
    /// The GPUs for which this, of its kernel's outputs, has its resources recorded.
    pub resources: Vec<Arch>,
    pub toolchain: Arc<Toolchain>,
    pub policy: Policy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypesWanted {
    No,
    Yes,
    /// Bindings cannot do without them.
    Needed,
}

/// A file that is recorded as it stands, and never compiled.
#[derive(Debug, Clone, PartialEq)]
pub struct FrozenOutput {
    pub name: String,
    pub path: RelPath,
    /// PTX that a person wrote has none.
    pub source: Option<RelPath>,
    /// Each pattern of `inputs`, with the files that it matches.
    pub inputs: Vec<(Glob, Vec<InputPath>)>,
    /// False for PTX that is not meant to load on its own.
    pub assemble: bool,
    /// Its ptxas judges the file.
    pub toolchain: Arc<Toolchain>,
    pub policy: Policy,
}

impl Output {
    pub fn is_relocatable(&self) -> bool {
        self.flags.iter().any(Flag::makes_relocatable)
    }

    pub fn recipe(&self) -> Recipe {
        let include = self.include.iter().map(|include| match include {
            Include::Relative(_) | Include::Sdk(_) => include.as_str().to_owned(),
            Include::Absolute(folder) => masked(folder),
        });
        let flags = self.flags.iter().flat_map(|flag| {
            let absolute = flag.path().filter(|path| paths::is_absolute(path));
            let mask = move |argument: &String| {
                absolute.map_or(argument.clone(), |path| argument.replace(path, &masked(path)))
            };
            flag.arguments().iter().map(mask)
        });
        Recipe {
            source: self.source.clone(),
            arch: self.arch,
            std: self.std,
            include: include.collect(),
            flags: flags.collect(),
            assemble: self.assemble,
            compiler: self.toolchain.compiler,
        }
    }

    /// All that decides what ptxas makes of this output, when its PTX has the hash `ptx`.
    pub fn for_ptxas(&self, ptx: Hash) -> String {
        // With no nvcc to ask, its options are ptxbuild's own reading of the flags.
        let own = (self.toolchain.compiler == Compiler::Nvrtc).then_some("nvrtc");
        format!("{ptx}\n{}", text::join(self.ptxas_arguments().into_iter().chain(own), "\n"))
    }

    /// The arguments that may shape the machine code that is made from its PTX.
    pub fn ptxas_arguments(&self) -> Vec<&str> {
        let flags = self.flags.iter().filter(|flag| flag.may_reach_ptxas());
        flags.flat_map(Flag::arguments).map(String::as_str).collect()
    }

    /// Whether types are asked for, and no compile for them has been tried, or one has to succeed.
    pub fn lacks_types(&self, recorded: &RecordedTypes) -> bool {
        match self.types {
            TypesWanted::No => false,
            TypesWanted::Yes => *recorded == RecordedTypes::None,
            TypesWanted::Needed => recorded.known().is_none(),
        }
    }

    /// The folders in which `#include <...>` looks before the toolkit's, in order.
    pub fn search_folders(&self) -> Vec<InputPath> {
        let parse = |folder: &str| match paths::is_absolute(folder) {
            true => Some(InputPath::of_absolute(folder)),
            false => folder.replace('\\', "/").parse().ok(),
        };
        search_folders(&self.include, &self.flags).filter_map(parse).collect()
    }
}

/// As they are written.
pub fn search_folders<'a>(
    include: &'a [Include],
    flags: &'a [Flag],
) -> impl Iterator<Item = &'a str> {
    let system = flags.iter().filter_map(Flag::system_folder).flat_map(|list| list.split(','));
    include.iter().map(Include::as_str).chain(system)
}

/// The lock holds no absolute path, yet must notice when one changes.
fn masked(absolute: &str) -> String {
    format!("<absolute {}>", &Hash::of_text(absolute.as_bytes()).short()[..8])
}
