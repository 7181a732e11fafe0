//! Why the driver refuses a module whose structure is sound, on every GPU.

use std::collections::HashSet;
use std::fmt;

use super::outline::Outline;
use super::{Module, imports, limits};
use crate::cuda::{Arch, Isa};
use crate::util::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// Completes "the file ...".
    predicate: String,
    help: &'static str,
    line: Option<usize>,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Malformed,
    TooMuchMemory,
    NeedsLink,
}

impl Refusal {
    fn new(predicate: String, help: &'static str, line: Option<usize>) -> Self {
        Self { predicate, help, line, kind: Kind::Malformed }
    }

    /// `module` is what `text` scans to. Instructions are not judged: that takes ptxas.
    pub fn find(text: &[u8], module: &Module) -> Option<Self> {
        if let Some(refusal) = Self::of_header(module.interface.version, module.interface.target) {
            return Some(refusal);
        }
        let outline = Outline::of(text, module);
        if let Some(size) = outline.address_size.filter(|size| !size.is("64")) {
            let (bits, line) = (size.as_str(), text::line_at(text, size.start));
            let predicate = format!("has `.address_size {bits}`, which no 64-bit program can load");
            let help = "build it for a 64-bit host, as nvcc does without `-m32`";
            return Some(Self::new(predicate, help, Some(line)));
        }
        if let Some(name) = outline.dotted_name {
            let line = text::line_at(text, name.start);
            let predicate = format!("has a dot in the name `{}` on line {line}", name.as_str());
            let help = "rename it: a name holds letters, digits, `_` and `$`";
            return Some(Self::new(predicate, help, Some(line)));
        }
        let functions = module.functions.iter().map(|it| (&*it.name, it.span.start));
        let variables = outline.variables.iter().filter(|it| it.function.is_none());
        let mut names = functions.chain(variables.map(|it| (it.name.as_str(), it.name.start)));
        let mut defined = HashSet::new();
        if let Some((name, start)) = names.find(|(name, _)| !defined.insert(*name)) {
            let line = text::line_at(text, start);
            let predicate = format!("defines `{name}` a second time on line {line}");
            return Some(Self::new(predicate, "remove or rename one of the two", Some(line)));
        }
        if let Some((predicate, help)) = limits::exceeded(text, module, &outline) {
            return Some(Self { predicate, help, line: None, kind: Kind::TooMuchMemory });
        }
        let undefined = imports::undefined(text, module, &outline);
        (!undefined.is_empty()).then(|| Self::of_undefined(&undefined))
    }

    /// The part of [`Self::find`] that costs nothing.
    pub fn of_header(version: Isa, target: Arch) -> Option<Self> {
        let claims = |but: &str| {
            let help = "do not edit `.version`: build it with an older toolkit, and for a target that the older one supports";
            Some(Self::new(format!("claims PTX ISA {version}, {but}"), help, None))
        };
        match target.lowest_isa() {
            Some(lowest) if version < lowest => {
                claims(&format!("but its target {target} needs {lowest} or later"))
            }
            _ if version.was_skipped() => claims("which does not exist"),
            None if !version.is_beyond_tables() => {
                let help = "build it for an architecture that `nvcc --help` lists";
                Some(Self::new(format!("targets {target}, which does not exist"), help, None))
            }
            _ => None,
        }
    }

    fn of_undefined(names: &[String]) -> Self {
        const MOST_NAMES: usize = 4;
        let shown = text::join(names.iter().take(MOST_NAMES), ", ");
        let more = if names.len() > MOST_NAMES { ", ..." } else { "" };
        let predicate =
            format!("uses what it does not define, and was never device-linked: {shown}{more}");
        let help = if names.iter().any(|name| imports::is_device_runtime(name)) {
            "a kernel that launches kernels needs `-rdc=true` and a device link with \
             cudadevrt: ship what the link makes, or link at run time with nvJitLink"
        } else {
            "define what is missing, or device-link it with the code that does and ship the result"
        };
        Self { predicate, help, line: None, kind: Kind::NeedsLink }
    }

    /// Whether it only lacks names that a device link can supply. For relocatable code that is no fault.
    pub fn needs_link(&self) -> bool {
        self.kind == Kind::NeedsLink
    }

    /// Whether a compile leaves it to ptxas, which knows the flags, and which `assemble = false` turns off.
    pub fn is_for_ptxas(&self) -> bool {
        self.kind != Kind::Malformed
    }

    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub fn help(&self) -> &'static str {
        self.help
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.predicate)
    }
}
