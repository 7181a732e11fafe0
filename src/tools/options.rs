//! What a kernel's flags make of the command lines of ptxas and fatbinary.

use crate::cuda::Arch;

#[derive(Debug, PartialEq)]
pub struct Options {
    /// In nvcc's order, which a cubin records.
    pub(super) ptxas: Vec<String>,
    pub fatbinary: Vec<String>,
}

impl Options {
    pub fn ptxas(&self, arch: Arch) -> Vec<String> {
        let for_arch = |word: &String| {
            if word.starts_with("-arch=") { format!("-arch={arch}") } else { word.clone() }
        };
        self.ptxas.iter().map(for_arch).collect()
    }
}
