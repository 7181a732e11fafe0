//! One PTX file that the project plans, with everything that decides its bytes and its gates.

use std::fmt;

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::flags::Flag;
use super::{Include, InputPath, RelPath, Toolchain, path};
use crate::cuda::{Arch, Gpu, Isa};
use crate::util::hash::Hash;
use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// The kernel's name. A kernel with several architectures has several outputs.
    pub name: String,
    pub path: RelPath,

    pub source: RelPath,
    pub arch: Arch,
    pub std: Standard,
    /// The `include` keys, then each `-I` of the flags.
    pub include: Vec<Include>,
    pub flags: Vec<Flag>,
    pub assemble: bool,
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
    /// False for PTX that is not meant to load on its own.
    pub assemble: bool,
    pub policy: Policy,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub ceiling: Isa,
    pub gpus: Vec<Gpu>,
    pub max_spill_bytes: Option<u64>,
}

/// How an output is compiled, in words that are the same on every machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub source: RelPath,
    pub arch: Arch,
    pub std: Standard,
    pub include: Vec<String>,
    pub flags: Vec<String>,
    pub assemble: bool,
}

/// A C++ standard, by its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Standard(u8);

impl Output {
    pub fn recipe(&self) -> Recipe {
        let include = self.include.iter().map(|include| match include {
            Include::Relative(_) | Include::Sdk(_) => include.as_str().to_owned(),
            Include::Absolute(folder) => masked(folder),
        });
        let flags = self.flags.iter().flat_map(|flag| {
            let absolute = flag.path().filter(|path| path::is_absolute(path));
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
        }
    }

    /// The arguments that may shape the machine code that is made from its PTX.
    pub fn machine_arguments(&self) -> Vec<&str> {
        let flags = self.flags.iter().filter(|flag| flag.may_reach_ptxas());
        flags.flat_map(Flag::arguments).map(String::as_str).collect()
    }

    /// The project's and its SDKs' folders in which `#include <...>` looks, in order.
    pub fn search_folders(&self) -> Vec<InputPath> {
        self.all_search_folders()
            .filter_map(|folder| folder.replace('\\', "/").parse().ok())
            .collect()
    }

    /// The same, as they are written, and with those that are absolute.
    pub fn all_search_folders(&self) -> impl Iterator<Item = &str> {
        let system =
            self.flags.iter().filter_map(Flag::system_folder).flat_map(|list| list.split(','));
        self.include.iter().map(Include::as_str).chain(system)
    }
}

/// The lock holds no absolute path, yet must notice when one changes.
fn masked(absolute: &str) -> String {
    format!("<absolute {}>", &Hash::of_text(absolute.as_bytes()).short()[..8])
}

impl Recipe {
    /// Each setting by name. Hashes and explanations both come from here, so they cannot disagree.
    pub fn facts(&self) -> [(&'static str, String); 6] {
        let Self { source, arch, std, include, flags, assemble } = self;
        // Stored seals depend on this very spelling.
        let list = |items: &[String]| {
            format!("[{}]", text::join(items.iter().map(|item| text::toml_string(item)), ", "))
        };
        [
            ("source", source.to_string()),
            ("arch", arch.to_string()),
            ("std", std.to_string()),
            ("include", list(include)),
            ("flags", list(flags)),
            ("assemble", assemble.to_string()),
        ]
    }
}

impl Standard {
    pub const CPP14: Self = Self(14);
    pub const CPP17: Self = Self(17);
    pub const CPP20: Self = Self(20);
}

impl FromStr for Standard {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_lowercase().trim_start_matches("c++").parse() {
            Ok(year @ (3 | 11 | 14 | 17 | 20 | 23 | 26)) => Ok(Self(year)),
            _ => Err(Invalid::new(
                format!("`{text}` is not a C++ standard"),
                format!("write {}, {} or {}", Self::CPP14, Self::CPP17, Self::CPP20),
            )),
        }
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c++{:02}", self.0)
    }
}

text::serde_as_text!(Standard);
