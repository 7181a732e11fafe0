//! What to do when ptxbuild cannot, or may not, install a toolkit.

use super::conda;
use super::source::{MIRROR_VARIABLE, Wanted};
use crate::cuda::{Compiler, Pin};
use crate::system::Machine;

/// What is left to do where there are no archives to be had.
pub fn other_ways(machine: &Machine, wanted: &Wanted) -> Vec<String> {
    let conda = match machine.environment.get(MIRROR_VARIABLE) {
        Some(_) => format!("- unset {MIRROR_VARIABLE}, with {} on PATH", conda::CLIENTS),
        None => format!("- put {} on PATH", conda::CLIENTS),
    };
    let conda = conda::has(wanted.pin).then(|| format!("{conda}, and run the command again"));
    let heading = "other ways to get it:".to_owned();
    [heading].into_iter().chain(conda).chain([format!("- {}", elsewhere(wanted))]).collect()
}

pub fn elsewhere(wanted: &Wanted) -> String {
    let conda = conda::has(wanted.pin).then(|| format!(" or `{}`", conda::command_line(wanted)));
    format!(
        "install it by hand, with NVIDIA's installer{}, and name its folder in PTXBUILD_CUDA_PATHS",
        conda.unwrap_or_default()
    )
}

/// Exactly what to do where ptxbuild may not install.
pub fn by_hand(wanted: &Wanted) -> String {
    format!(
        "with a network, run `{}`; or {}",
        command(wanted.pin, wanted.compiler),
        elsewhere(wanted)
    )
}

pub fn command(pin: Pin, compiler: Compiler) -> String {
    let option = if compiler == Compiler::Nvrtc { " --compiler nvrtc" } else { "" };
    format!("ptxbuild toolchain install {pin}{option}")
}
