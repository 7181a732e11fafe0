//! The table that `nvidia-smi` prints, as a user pastes it into a report.

use crate::cuda::Gpu;
use crate::images::fit::Target;
use crate::util::text::Invalid;

const HEADING: &str = "NVIDIA-SMI";
/// What may follow a name in its cell: persistence mode on Linux, the driver's model on Windows.
const MODES: [&str; 6] = ["On", "Off", "N/A", "WDDM", "TCC", "MCDM"];

pub fn is_table(text: &str) -> bool {
    text.contains(HEADING) || text.lines().any(|line| name_in(line).is_some())
}

/// The GPUs of each table, with its driver if the heading was pasted too.
pub fn parse(text: &str) -> Result<Vec<Target>, Invalid> {
    let mut targets = Vec::new();
    for (at, table) in text.split(HEADING).enumerate() {
        let after =
            |label: &str| table.split_once(label)?.1.split_whitespace().next()?.parse().ok();
        // Under WSL, the tool's own version, which follows the heading, is not the driver's.
        let labels = ["Driver Version:", "KMD Version:", "CUDA Version:"];
        let driver = labels.into_iter().chain((at > 0).then_some("")).find_map(after);
        for name in table.lines().filter_map(name_in) {
            targets.push(Target { gpu: gpu(&name)?, driver });
        }
    }
    if targets.is_empty() {
        let help = "paste all of it with its line ends, or name the GPU";
        return Err(Invalid::new("the table of nvidia-smi lists no GPU", help));
    }
    Ok(targets)
}

/// The name in `|   0  NVIDIA A10    Off | 00000000:00:1E.0 Off |`. A process's row has no bus id, and a Jetson's is N/A.
fn name_in(line: &str) -> Option<String> {
    let mut cells = line.split('|').skip(1);
    let (mut words, bus) = (Vec::from_iter(cells.next()?.split_whitespace()), cells.next()?);
    words
        .first()?
        .parse::<u32>()
        .ok()
        .filter(|_| bus.contains(':') || bus.trim_start().starts_with("N/A"))?;
    words.pop_if(|word| MODES.contains(word));
    Some(words.get(1..)?.join(" "))
}

/// A long name is cut. What is left of its last word could be the start of any model's.
fn gpu(name: &str) -> Result<Gpu, Invalid> {
    let Some(start) = name.strip_suffix("...") else { return name.parse() };
    Gpu::from_model(start.trim_end_matches(char::is_alphanumeric)).ok_or_else(|| {
        Invalid::new(
            format!("nvidia-smi cut the GPU's name short: `{name}`"),
            "ask for the output of `nvidia-smi -L`, and give that with the table's --driver",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(name: &str) -> Result<String, Invalid> {
        Ok(parse(&format!("|   0  {name} | 00000000:01:00.0  On |   N/A |"))?[0].gpu.to_string())
    }

    #[test]
    fn a_name_that_was_cut_counts_only_if_it_still_tells_the_model() {
        assert_eq!(row("NVIDIA GeForce RTX 3060 ...  WDDM").unwrap(), "sm_86");
        assert_eq!(row("NVIDIA A100-SXM...  On").unwrap(), "sm_80");
        assert_eq!(row("Tesla T4   Off").unwrap(), "sm_75");
        for name in ["NVIDIA GeForce ...  Off", "GeForce GTX 108...  Off", "NVIDIA A10...  Off"] {
            assert!(row(name).unwrap_err().help.contains("nvidia-smi -L"), "{name}");
        }
    }
}
