//! The settings of a compile, as the lock and the cache know them.

use crate::config::{RelPath, Standard};
use crate::cuda::{Arch, Compiler};
use crate::util::text;

/// How an output is compiled, in words that are the same on every machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recipe {
    pub source: RelPath,
    pub arch: Arch,
    pub std: Standard,
    pub include: Vec<String>,
    pub flags: Vec<String>,
    pub assemble: bool,
    pub compiler: Compiler,
}

impl Recipe {
    /// Each setting by name. Hashes and explanations both come from here, so they cannot disagree.
    pub fn facts(&self) -> [(&'static str, String); 7] {
        let Self { source, arch, std, include, flags, assemble, compiler } = self;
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
            ("compiler", compiler.name().to_owned()),
        ]
    }
}
