//! Which GPUs run PTX or machine code for a given target.

use super::{Arch, Gpu, Suffix};

/// CUDA 13 renamed 10.1 to 11.0; it is one GPU.
pub fn current_number(number: u16) -> u16 {
    if number == 101 { 110 } else { number }
}

/// Whether a driver that knows its ISA can compile PTX for `target` on `gpu`.
pub fn ptx_runs_on(target: Arch, gpu: Gpu) -> bool {
    let (built, device) = (current_number(target.number), current_number(gpu.number));
    match target.suffix {
        Suffix::None => target.number <= gpu.number || built == device,
        Suffix::Specific => built == device,
        Suffix::Family => built / 10 == device / 10 && built <= device,
    }
}

/// Whether machine code for `target` runs on `gpu`.
pub fn cubin_runs_on(target: Arch, gpu: Gpu) -> bool {
    let (built, device) = (current_number(target.number), current_number(gpu.number));
    // NVIDIA promises compatibility between minor versions only where neither side is a Tegra.
    let is_tegra = |number| matches!(number, 32 | 53 | 62 | 72 | 87 | 110);
    match target.suffix {
        Suffix::None if is_tegra(built) || is_tegra(device) => built == device,
        Suffix::None => ptx_runs_on(Arch { suffix: Suffix::Family, ..target }, gpu),
        Suffix::Specific | Suffix::Family => ptx_runs_on(target, gpu),
    }
}

/// Of the PTX `targets`, the one from which machine code for `arch` is best made.
pub fn nearest_ptx(targets: impl Iterator<Item = Arch>, arch: Arch) -> Option<Arch> {
    let usable = targets.filter(|target| ptx_runs_on(*target, Gpu { number: arch.number }));
    usable.max_by_key(|target| (target.number, target.suffix == arch.suffix, target.suffix))
}

/// What ptxas must be told, to make machine code for `arch` from PTX for `target`: the features of
/// an `a` or `f` target are there only under that suffix.
pub fn machine_target(target: Arch, arch: Arch) -> Arch {
    match (target.suffix, arch.suffix) {
        (Suffix::Specific, _) | (Suffix::Family, Suffix::None) => {
            Arch { suffix: target.suffix, ..arch }
        }
        _ => arch,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpus_for(target: &str) -> Vec<u16> {
        let all = [75, 86, 90, 100, 103, 110, 120, 121];
        all.into_iter()
            .filter(|&number| ptx_runs_on(target.parse().unwrap(), Gpu { number }))
            .collect()
    }

    #[test]
    fn ptx_runs_forward_unless_a_suffix_ties_it_down() {
        assert_eq!(gpus_for("sm_86"), [86, 90, 100, 103, 110, 120, 121]);
        assert_eq!(gpus_for("sm_90a"), [90]);
        assert_eq!(gpus_for("sm_100f"), [100, 103]);
        assert_eq!(gpus_for("sm_101f"), [110]);
        assert_eq!(gpus_for("sm_121a"), [121]);
    }
}
