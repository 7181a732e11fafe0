//! The GPUs that `--gpu` names.

use crate::cuda::{Arch, Gpu};
use crate::util::text::Invalid;

/// Parses one GPU or several. A space is part of `RTX 4090`, and parts `8.0 8.6`.
pub fn parse_list(list: &str) -> Result<Vec<Gpu>, Invalid> {
    if listed_name(list.trim_start()).is_some() {
        return parse_listing(list);
    }
    let mut gpus = Vec::new();
    // An empty name, as from an unset variable, must not pass for no GPU.
    for name in list.trim_end_matches([',', ';']).split([',', ';']) {
        match name.parse() {
            Ok(gpu) => gpus.push(gpu),
            Err(invalid) => gpus.extend(parse_words(name, invalid)?),
        }
    }
    Ok(gpus)
}

/// What `nvidia-smi -L` prints. The MIG shares below a GPU are parts of that GPU.
fn parse_listing(listing: &str) -> Result<Vec<Gpu>, Invalid> {
    let lines = listing.lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("MIG "));
    lines.map(|line| listed_name(line).unwrap_or(line).parse()).collect()
}

/// The name in `GPU 0: NVIDIA H200 (UUID: GPU-5c1e...)`.
fn listed_name(line: &str) -> Option<&str> {
    let (index, rest) = line.strip_prefix("GPU ")?.split_once(": ")?;
    index.parse::<u32>().ok()?;
    let without_id = rest.strip_suffix(')').and_then(|rest| rest.split_once(" (UUID: "));
    // Whatever else is on the line stays, and is refused with the name.
    Some(without_id.filter(|(_, id)| !id.contains(' ')).map_or(rest, |(name, _)| name))
}

/// `invalid` is why `name` is not one GPU.
fn parse_words(name: &str, invalid: Invalid) -> Result<Vec<Gpu>, Invalid> {
    let mut gpus = Vec::new();
    let mut follows_model = false;
    for word in name.split_whitespace() {
        let model = Gpu::from_model(word);
        let is_number = model.is_none() && word.starts_with(|c: char| c.is_ascii_digit());
        let gpu = word.parse::<Gpu>().ok();
        let exists = gpu.is_some_and(|gpu| Arch::plain(gpu.number).lowest_isa().is_some());
        if is_number && !gpus.is_empty() && (follows_model || !exists) {
            return Err(Invalid::new(
                format!("`{}` is not a GPU: `{word}` is not part of its name", name.trim()),
                "give a driver with `--driver`, and put commas between GPUs",
            ));
        }
        gpus.push(gpu.ok_or_else(|| invalid.clone())?);
        follows_model = model.is_some();
    }
    if gpus.is_empty() { Err(invalid) } else { Ok(gpus) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::text;

    #[test]
    fn what_nvidia_smi_lists_is_taken_by_the_line_or_whole() {
        let listed = |list: &str| parse_list(list).map(|gpus| text::join(gpus, " "));
        let a100 = "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-5d5ba0d6-d33d)";
        let share = "  MIG 1g.5gb      Device  0: (UUID: MIG-c6d4f1ef-42e4)";
        let titan = "GPU 1: NVIDIA TITAN X (Pascal) (UUID: GPU-11e8c2d5)";
        assert_eq!(listed(a100).unwrap(), "sm_80");
        assert_eq!(listed(&format!("{a100}\r\n{share}\r\n{titan}\r\n")).unwrap(), "sm_80 sm_61");
        for list in [share, "GPU 0: Abacus (UUID: GPU-1)", &format!("{a100} {titan}")] {
            assert!(listed(list).is_err(), "{list}");
        }
    }

    #[test]
    fn a_word_after_a_name_is_another_gpu_or_an_error_and_is_never_dropped() {
        let listed = |list| parse_list(list).map(|gpus| text::join(gpus, " "));
        assert_eq!(listed("A100 V100 4090 sm_90").unwrap(), "sm_80 sm_70 sm_89 sm_90");
        assert_eq!(listed("8.0 8.6;H100,7.0").unwrap(), "sm_80 sm_86 sm_90 sm_70");
        for list in [
            "H100 7.0",
            "H100 580",
            "H100 12.8",
            "H100 580.65.06",
            "A100 90a",
            "T4 80",
            "sm_90 580",
            "9.0 13.0",
        ] {
            assert!(listed(list).unwrap_err().help.contains("--driver"), "{list}");
        }
        for list in ["RTX 4090 550", "H100 SXM 580", "H100-580", "H100 R580", "H100/12.8", " "] {
            assert!(listed(list).is_err(), "{list}");
        }
    }
}
