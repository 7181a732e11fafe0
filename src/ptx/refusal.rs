//! Why the driver refuses a module whose structure is sound, on every GPU.

use std::collections::HashSet;
use std::fmt;

use super::outline::Outline;
use super::{Module, imports};
use crate::cuda::{Arch, Isa};
use crate::util::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    NoSuchVersion(Isa),
    NoSuchTarget(Arch),
    VersionBelowTarget {
        version: Isa,
        target: Arch,
        lowest: Isa,
    },
    AddressSize {
        bits: String,
        line: usize,
    },
    DottedName {
        name: String,
        line: usize,
    },
    DefinedTwice {
        name: String,
        line: usize,
    },
    /// Names that only a device link can supply. For relocatable code that is no fault.
    Undefined(Vec<String>),
}

impl Refusal {
    /// `module` is what `text` scans to. Instructions are not judged: that takes ptxas.
    pub fn find(text: &[u8], module: &Module) -> Option<Self> {
        if let Some(refusal) = Self::of_header(module.interface.version, module.interface.target) {
            return Some(refusal);
        }
        let outline = Outline::of(text, module);
        if let Some(size) = outline.address_size.filter(|size| !size.is("64")) {
            let line = text::line_at(text, size.start);
            return Some(Self::AddressSize { bits: size.as_str().to_owned(), line });
        }
        if let Some(name) = outline.dotted_name {
            let line = text::line_at(text, name.start);
            return Some(Self::DottedName { name: name.as_str().to_owned(), line });
        }
        let mut defined = HashSet::new();
        if let Some(again) = module.functions.iter().find(|each| !defined.insert(&each.name)) {
            let line = text::line_at(text, again.span.start);
            return Some(Self::DefinedTwice { name: again.name.clone(), line });
        }
        let undefined = imports::undefined(text, module, &outline);
        (!undefined.is_empty()).then_some(Self::Undefined(undefined))
    }

    /// The part of [`Self::find`] that costs nothing.
    pub fn of_header(version: Isa, target: Arch) -> Option<Self> {
        match target.lowest_isa() {
            Some(lowest) if version < lowest => {
                Some(Self::VersionBelowTarget { version, target, lowest })
            }
            _ if version.was_skipped() => Some(Self::NoSuchVersion(version)),
            None if !version.is_beyond_tables() => Some(Self::NoSuchTarget(target)),
            _ => None,
        }
    }

    pub fn needs_link(&self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    pub fn line(&self) -> Option<usize> {
        match self {
            Self::AddressSize { line, .. }
            | Self::DottedName { line, .. }
            | Self::DefinedTwice { line, .. } => Some(*line),
            _ => None,
        }
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::NoSuchVersion(_) | Self::VersionBelowTarget { .. } => {
                "do not edit `.version`: build it with an older toolkit, and for a target that the older one supports"
            }
            Self::NoSuchTarget(_) => "build it for an architecture that `nvcc --help` lists",
            Self::AddressSize { .. } => "build it for a 64-bit host, as nvcc does without `-m32`",
            Self::DottedName { .. } => "rename it: a name holds letters, digits, `_` and `$`",
            Self::DefinedTwice { .. } => "remove or rename one of the two",
            Self::Undefined(names) if names.iter().any(|name| imports::is_device_runtime(name)) => {
                "a kernel that launches kernels needs `-rdc=true` and a device link with \
                 cudadevrt: ship what the link makes, or link at run time with nvJitLink"
            }
            Self::Undefined(_) => {
                "define what is missing, or device-link it with the code that does and ship the result"
            }
        }
    }
}

/// Completes "the file ...".
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_NAMES: usize = 4;
        match self {
            Self::NoSuchVersion(version) => {
                write!(f, "claims PTX ISA {version}, which does not exist")
            }
            Self::NoSuchTarget(target) => write!(f, "targets {target}, which does not exist"),
            Self::VersionBelowTarget { version, target, lowest } => {
                write!(
                    f,
                    "claims PTX ISA {version}, but its target {target} needs {lowest} or later"
                )
            }
            Self::AddressSize { bits, .. } => {
                write!(f, "has `.address_size {bits}`, which no 64-bit program can load")
            }
            Self::DottedName { name, line } => {
                write!(f, "has a dot in the name `{name}` on line {line}")
            }
            Self::DefinedTwice { name, line } => {
                write!(f, "defines `{name}` a second time on line {line}")
            }
            Self::Undefined(names) => {
                let shown = text::join(names.iter().take(MOST_NAMES), ", ");
                let more = if names.len() > MOST_NAMES { ", ..." } else { "" };
                write!(
                    f,
                    "uses what it does not define, and was never device-linked: {shown}{more}"
                )
            }
        }
    }
}
