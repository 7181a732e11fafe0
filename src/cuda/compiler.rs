//! The two programs that turn CUDA C++ into PTX.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::util::text::{self, Invalid};

/// Their PTX is not always the same, so one never stands in for the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    #[default]
    Nvcc,
    /// The same compiler as a library, which needs no host compiler.
    Nvrtc,
}

impl Compiler {
    pub const ALL: [Self; 2] = [Self::Nvcc, Self::Nvrtc];

    /// As the `compiler` key spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Nvrtc => "nvrtc",
        }
    }
}

impl FromStr for Compiler {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let known = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(typed));
        known.ok_or_else(|| {
            let help = text::suggest(typed, "compilers", Self::ALL.map(Self::name));
            Invalid::new(format!("unknown compiler `{typed}`"), help)
        })
    }
}

/// As NVIDIA writes it.
impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvcc => "nvcc",
            Self::Nvrtc => "NVRTC",
        })
    }
}
