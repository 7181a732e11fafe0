//! A file that the project plans.

use std::sync::Arc;

use super::binary::Binary;
use super::output::{FrozenOutput, Output};
use crate::config::{Bindings, FileKind, RelPath};

#[derive(Debug, Clone, PartialEq)]
pub enum Artifact {
    Ptx(Arc<Output>),
    /// No action makes it: it is recorded as it stands.
    Frozen(FrozenOutput),
    Binary(Binary),
    Bindings(Bindings),
}

impl Artifact {
    pub fn path(&self) -> &RelPath {
        match self {
            Self::Ptx(output) => &output.path,
            Self::Frozen(FrozenOutput { path, .. })
            | Self::Binary(Binary { path, .. })
            | Self::Bindings(Bindings { path, .. }) => path,
        }
    }

    /// Its kernel's name. Bindings have none.
    pub fn kernel(&self) -> &str {
        match self {
            Self::Ptx(output) => &output.name,
            Self::Frozen(output) => &output.name,
            Self::Binary(binary) => &binary.name,
            Self::Bindings(_) => "",
        }
    }

    pub fn source(&self) -> Option<&RelPath> {
        match self {
            Self::Ptx(output) => Some(&output.source),
            Self::Frozen(output) => output.source.as_ref(),
            Self::Binary(_) | Self::Bindings(_) => None,
        }
    }

    pub fn kind(&self) -> FileKind {
        match self {
            Self::Ptx(_) | Self::Frozen(_) => FileKind::Ptx,
            Self::Binary(binary) => binary.kind,
            Self::Bindings(_) => FileKind::Bindings,
        }
    }

    /// Whether a program may load it.
    pub fn is_shipped(&self) -> bool {
        self.kind() != FileKind::Bindings && !self.path().is_unkept()
    }

    pub fn output(&self) -> Option<&Output> {
        match self {
            Self::Ptx(output) => Some(output),
            _ => None,
        }
    }

    pub fn binary(&self) -> Option<&Binary> {
        match self {
            Self::Binary(binary) => Some(binary),
            _ => None,
        }
    }
}
