//! The libraries whose headers kernels include, and which a minimal toolkit lacks.

use std::fmt;
use std::str::FromStr;

use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Library {
    Cublas,
    Cufft,
    Curand,
    Cusparse,
}

impl Library {
    pub const ALL: [Self; 4] = [Self::Cublas, Self::Cufft, Self::Curand, Self::Cusparse];

    /// The name as `libraries` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cublas => "cublas",
            Self::Cufft => "cufft",
            Self::Curand => "curand",
            Self::Cusparse => "cusparse",
        }
    }
}

impl FromStr for Library {
    type Err = Invalid;

    /// NVIDIA writes `cuRAND`, so letter case does not count.
    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let known = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(typed));
        known.ok_or_else(|| {
            // Packages are called libcurand and the like.
            let name = typed.strip_prefix("lib").unwrap_or(typed);
            let help = text::suggest(name, "libraries", Self::ALL.map(Self::name));
            Invalid::new(format!("unknown library `{typed}`"), help)
        })
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

text::serde_as_text!(Library);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_in_any_case_and_a_slip_gets_the_nearest() {
        assert_eq!("cuRAND".parse(), Ok(Library::Curand));
        let help = |typed: &str| typed.parse::<Library>().unwrap_err().help;
        assert_eq!(help("curnad"), "did you mean `curand`?");
        assert_eq!(help("libcufft-dev"), "did you mean `cufft`?");
        assert_eq!(help("optix"), "the libraries are cublas, cufft, curand, cusparse");
    }
}
