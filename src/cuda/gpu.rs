//! A GPU, as far as code generation cares: its compute capability.

use std::fmt;
use std::str::FromStr;

use super::{Arch, models};
use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gpu {
    /// Ten times the major version, plus the minor.
    pub number: u16,
}

impl Gpu {
    /// Finds a GPU by its model's name alone, and not by its number.
    pub fn from_model(name: &str) -> Option<Self> {
        models::find(name).map(|number| Self { number })
    }
}

impl FromStr for Gpu {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let by_number = || text.parse().ok().map(|arch: Arch| Self { number: arch.number });
        Self::from_model(text).or_else(by_number).ok_or_else(|| {
            let near = text::nearest(text, models::all().map(|(_, name)| name));
            let guess = near.map(|name| format!("did you mean `{name}`? Otherwise "));
            let help = "write its compute capability, such as sm_80 or 8.0: \
                        `nvidia-smi --query-gpu=compute_cap --format=csv` prints it";
            let problem = format!("`{}` is not a GPU that ptxbuild knows", text.trim());
            Invalid::new(problem, guess.unwrap_or_default() + help)
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Arch::plain(self.number).fmt(f)
    }
}

text::serde_as_text!(Gpu);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_named_by_number_by_model_or_as_nvidia_smi_prints_it() {
        let names: [(u16, &[&str]); 7] = [
            (75, &["t4", "Tesla T4", "Quadro RTX 6000", "GTX 1660 Ti", "7.5"]),
            (80, &["sm_80", "8.0", "A100", "NVIDIA A100-SXM4-80GB"]),
            (86, &["A10G", "a6000", "NVIDIA GeForce RTX 3080 Ti Laptop GPU"]),
            (87, &["Jetson AGX Orin", "Orin Nano"]),
            (89, &["RTX 4090", "rtx4090", "4090", "L40S", "NVIDIA RTX 6000 Ada Generation"]),
            (90, &["NVIDIA H100 80GB HBM3", "H200 NVL", "sm_90a"]),
            (121, &["GB10", "12.1"]),
        ];
        for (number, spellings) in names {
            for name in spellings {
                assert_eq!(name.parse(), Ok(Gpu { number }), "{name}");
            }
        }
    }

    #[test]
    fn no_model_hides_another() {
        for (number, name) in models::all() {
            assert_eq!(name.parse(), Ok(Gpu { number }), "{name}");
        }
    }

    #[test]
    fn names_of_every_generation_since_maxwell_are_understood() {
        let names = [
            (50, "NVIDIA GeForce GTX 750 Ti; GeForce GTX 960M; GeForce 940MX; Quadro M2000M"),
            (50, "Quadro K2200; GRID M10-8Q; NVIDIA GeForce MX130"),
            (52, "GeForce GTX TITAN X; GeForce GTX 960; Quadro M2000; Tesla M40 24GB"),
            (53, "NVIDIA Tegra X1 (nvgpu); Jetson Nano"),
            (60, "Tesla P100-PCIE-16GB; Quadro GP100"),
            (61, "NVIDIA TITAN X (Pascal); TITAN Xp COLLECTORS EDITION; Quadro P2000; P106-100"),
            (61, "GeForce GTX 1060 with Max-Q Design; GeForce GT 1030; GeForce GTX 1060 6GB"),
            (70, "Tesla V100S-PCIE-32GB; Tesla V100-SXM2-16GB-N; GRID V100DX-32C; Tesla PG500-216"),
            (72, "Xavier (nvgpu); Jetson Xavier NX"),
            (75, "Quadro T1000; NVIDIA GeForce RTX 2070 with Max-Q Design; NVIDIA T4G"),
            (75, "GRID RTX6000P-4Q; NVIDIA T400E; NVIDIA CMP 50HX; GeForce MX550"),
            (80, "NVIDIA A100-PG509-200; NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb; a100-80"),
            (80, "NVIDIA A800 80GB PCIe LC; GRID A100D-80C; NVIDIA PG506-232"),
            (
                86,
                "NVIDIA RTX A1000 Laptop GPU; GeForce RTX 2050; NVIDIA A10-4A; NVIDIA RTXA6000-4Q",
            ),
            (86, "GeForce RTX 3050Ti Laptop GPU; GeForce RTX 3050 6GB Laptop GPU"),
            (87, "Orin (nvgpu); Jetson Orin NX 16GB"),
            (89, "NVIDIA RTX 5880 Ada Generation; NVIDIA RTX 4000 SFF Ada Generation; NVIDIA L2"),
            (89, "GeForce RTX 3050 A Laptop GPU; GeForce RTX 4070 Ti SUPER; GeForce RTX 4090 D"),
            (90, "NVIDIA GH200 144G HBM3e; NVIDIA H20-3e; NVIDIA H100XM-80C; H200 141 GB"),
            (100, "NVIDIA B200X-1-23CME; NVIDIA GB200"),
            (103, "NVIDIA B300 SXM6 AC"),
            (110, "NVIDIA Thor"),
            (120, "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition; NVIDIA RTX 6000D"),
            (120, "GeForce RTX 5090 D v2; NVIDIA RTX PRO 500 Blackwell Generation Laptop GPU"),
        ];
        for (number, list) in names {
            for name in list.split("; ") {
                assert_eq!(name.parse(), Ok(Gpu { number }), "{name}");
            }
        }
    }

    #[test]
    fn an_unknown_or_ambiguous_name_is_refused_and_never_guessed() {
        for name in ["RTX 6000", "A1000000", "A100 H100", "Jetson Nano 2", "Radeon", "8.0a", ""] {
            assert!(name.parse::<Gpu>().is_err(), "{name}");
        }
        assert!("RTX 4009".parse::<Gpu>().unwrap_err().help.contains("did you mean"));
    }
}
