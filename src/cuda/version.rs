//! Versions of PTX and of the toolkit. They compare as numbers: 8.10 is above 8.7.

use std::fmt;
use std::str::FromStr;

use crate::util::text::{self, Invalid};

/// A PTX ISA version: what `.version` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Isa {
    pub major: u16,
    pub minor: u16,
}

/// A CUDA release, such as 12.8.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u16,
    pub minor: u16,
}

/// One build of nvcc, such as 12.8.93.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NvccVersion {
    pub release: Release,
    pub number: u16,
}

/// Parses digits alone: `str::parse` would also take a sign.
pub(super) fn number(digits: &str) -> Option<u16> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

pub(super) fn dotted(text: &str) -> Option<Vec<u16>> {
    text.trim().trim_start_matches(['v', 'V']).split('.').map(number).collect()
}

impl Isa {
    /// As a ceiling, it allows every ISA.
    pub const UNLIMITED: Self = Self::new(u16::MAX, 0);

    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }
}

impl Release {
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }
}

impl NvccVersion {
    /// Finds the build in nvcc's banner, which `--version` prints and PTX files begin with.
    pub fn from_banner(text: &str) -> Option<Self> {
        let (_, rest) = text.split_once("Cuda compilation tools, release ")?;
        let (_, build) = rest.lines().next()?.split_once(", V")?;
        build.split_whitespace().next()?.parse().ok()
    }
}

impl FromStr for Isa {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match dotted(text).as_deref() {
            Some(&[major, minor]) => Ok(Self { major, minor }),
            _ => Err(Invalid::not(text, "a PTX ISA version", "write major and minor, such as 8.7")),
        }
    }
}

impl FromStr for NvccVersion {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match dotted(text).as_deref() {
            Some(&[major, minor, number]) => Ok(Self { release: Release { major, minor }, number }),
            _ => Err(Invalid::not(text, "an nvcc build", "one looks like 12.8.93")),
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Display for NvccVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.release, self.number)
    }
}

text::serde_as_text!(Isa, NvccVersion);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!("8.10".parse::<Isa>().unwrap() > "8.7".parse().unwrap());
    }

    #[test]
    fn the_banner_gives_the_build() {
        let banner = "// Cuda compilation tools, release 13.1, V13.1.115\r\n// Based on NVVM";
        assert_eq!(NvccVersion::from_banner(banner).unwrap().to_string(), "13.1.115");
        assert_eq!(NvccVersion::from_banner("nvcc: stub"), None);
    }
}
