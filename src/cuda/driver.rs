//! A branch of NVIDIA's driver.

use std::fmt;
use std::str::FromStr;

use super::{Release, version};
use crate::util::text::Invalid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Driver {
    pub branch: u16,
}

/// The driver of JetPack 6: CUDA 12.2 up to 540.3, and 12.6 from 540.4.
const JETPACK_6: u16 = 540;

impl Driver {
    pub const fn new(branch: u16) -> Self {
        Self { branch }
    }
}

/// Takes `580`, `R580`, `580.65.06`, the `32.0.15.8088` of Windows, or the CUDA version that `nvidia-smi` shows.
impl FromStr for Driver {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let help =
            "write a driver version such as 580 or 580.65.06, or a CUDA version such as 13.0";
        let lower = text.trim().to_ascii_lowercase();
        let bare = lower.trim_start_matches("cuda").trim_start_matches(['r', ' ', '-']);
        match version::dotted(bare).as_deref() {
            // Windows shows 572.83 as 32.0.15.7283.
            Some(&[0..=99, _, high @ 10..=19, low @ 0..=9999]) => {
                Ok(Self::new(high % 10 * 100 + low / 100))
            }
            Some(&[0..=99, _, _, _]) => {
                let help =
                    "ask for the version of the NVIDIA adapter, which looks like 32.0.15.8088";
                Err(Invalid::not(text, "a version of NVIDIA's driver", help))
            }
            // Jetson counts on its own, so it gets the branch that has the same CUDA.
            Some(&[JETPACK_6, minor, ..]) if minor >= 4 => Ok(Self::new(560)),
            Some(&[branch, ..]) if branch >= 100 => Ok(Self { branch }),
            Some(&[major, minor, ..]) => Release { major, minor }.driver().ok_or_else(|| {
                Invalid::new(format!("the driver of CUDA {major}.{minor} is unknown"), help)
            }),
            _ => Err(Invalid::not(text, "a driver version", help)),
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "R{}", self.branch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_named_by_branch_version_or_cuda_release() {
        for text in ["580", "R580", "580.65.06", "13.0", "CUDA 13.0", "32.0.15.8088"] {
            assert_eq!(text.parse(), Ok(Driver::new(580)), "{text}");
        }
        for text in ["new", "32.0.101.6078", "31.0.21912.14"] {
            assert!(text.parse::<Driver>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_jetson_s_driver_supports_the_cuda_that_it_shipped_with() {
        let cuda = |text: &str| text.parse::<Driver>().unwrap().supports().unwrap().0.to_string();
        assert_eq!(["540.3.0", "540.4.0", "540.5.0"].map(cuda), ["12.2", "12.6", "12.6"]);
        assert_eq!(["540", "545.23.08"].map(cuda), ["12.2", "12.3"]);
    }
}
