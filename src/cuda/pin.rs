//! A pin: the CUDA release, or the one nvcc build, that a project asks for.

use std::fmt;
use std::str::FromStr;

use super::version::dotted;
use super::{NvccVersion, Range, Release, releases};
use crate::util::text::{self, Invalid};

/// The toolkits that a project accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pin {
    Release(Release),
    Build(NvccVersion),
    /// A range is allowed only for what is compiled at build time.
    Range(Range),
}

impl Pin {
    /// The pin's release. That of a range is the newest that the tables know.
    pub fn release(self) -> Release {
        match self {
            Self::Release(release) => release,
            Self::Build(build) => build.release,
            Self::Range(range) => range.newest_known(),
        }
    }

    pub fn accepts(self, build: NvccVersion) -> bool {
        match self {
            Self::Release(release) => release == build.release,
            Self::Build(own) => own == build,
            Self::Range(range) => range.holds(build.release),
        }
    }
}

impl FromStr for Pin {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // Updates count from 0 and nvcc's builds from 20 or so, which tells the two apart.
        const FIRST_BUILD_NUMBER: u16 = 10;
        match dotted(text).as_deref() {
            Some(&[major, minor]) => Ok(Self::Release(Release { major, minor })),
            Some(&[major, minor, update @ ..FIRST_BUILD_NUMBER]) => {
                let release = Release { major, minor };
                if let Some(build) = releases::build_of_update(release, update) {
                    return Ok(Self::Build(build));
                }
                let exact = "the build that `nvcc --version` prints after the V";
                Err(Invalid::new(
                    format!("ptxbuild does not know which nvcc CUDA {release}.{update} holds"),
                    format!("write \"{release}\" for any {release}, or {exact}"),
                ))
            }
            Some(&[_, _, _]) => text.parse().map(Self::Build),
            _ => {
                let help = "write \"12.8\" for any 12.8, or \"12.8.93\" for one nvcc build";
                Err(Invalid::not(text, "a CUDA version", help))
            }
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(release) => release.fmt(f),
            Self::Build(build) => build.fmt(f),
            Self::Range(range) => range.fmt(f),
        }
    }
}

text::serde_as_text!(Pin);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_accepts_its_release_or_its_build_and_nothing_else() {
        let accepts =
            |pin: &str, build: &str| pin.parse::<Pin>().unwrap().accepts(build.parse().unwrap());
        assert!(accepts("12.8", "12.8.61") && accepts("12.8.93", "12.8.93"));
        assert!(!accepts("12.8.93", "12.8.61") && !accepts("12.1", "12.10.5"));
    }

    #[test]
    fn a_release_name_means_its_build_or_says_what_to_write() {
        assert_eq!("12.8.1".parse::<Pin>().unwrap().to_string(), "12.8.93");
        assert_eq!("13.4.1".parse::<Pin>().unwrap().to_string(), "13.4.59");
        assert!("13.4.0".parse::<Pin>().is_err());
        assert!("14.0.1".parse::<Pin>().unwrap_err().help.contains("\"14.0\""));
        assert!("12".parse::<Pin>().is_err());
    }
}
