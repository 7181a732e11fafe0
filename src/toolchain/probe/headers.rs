//! Which folders hold a toolkit's headers.

use std::path::{Path, PathBuf};

use crate::toolchain::layout;

/// One header of each package that every compile reads.
pub const ALWAYS_READ: [&str; 2] = ["cuda_runtime_api.h", "crt/host_config.h"];
const OF_CCCL: &str = "cuda/std/version";

pub fn hold_all(folders: &[PathBuf]) -> bool {
    ALWAYS_READ.iter().all(|name| folders.iter().any(|folder| folder.join(name).is_file()))
}

/// Where the compiler found the toolkit's headers, by the rule that `nvcc -M` printed.
pub fn folders_in_rule(rule: &str) -> Vec<PathBuf> {
    let paths = rule.lines().map(|line| line.trim_end_matches('\\').trim().replace("\\ ", " "));
    let folder = |path: String| ALWAYS_READ.iter().find_map(|name| folder_of(path.as_ref(), name));
    paths.filter_map(folder).collect()
}

fn folder_of(header: &Path, name: &str) -> Option<PathBuf> {
    let folder = header.ancestors().nth(name.split('/').count())?;
    (header.is_absolute() && header.ends_with(name)).then(|| folder.to_owned())
}

/// Each folder resolved and as spelled, with the packages that its headers are links into.
pub fn every_spelling(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> = Vec::new();
    for folder in folders {
        let mut spellings = vec![layout::resolve(folder), folder.clone()];
        for name in ALWAYS_READ.into_iter().chain([OF_CCCL]) {
            if folder.join(name).is_file() {
                spellings.extend(folder_of(&layout::resolve(&folder.join(name)), name));
            }
        }
        for spelling in spellings {
            if !all.iter().any(|known| known.as_os_str() == spelling.as_os_str()) {
                all.push(spelling);
            }
        }
    }
    all
}
