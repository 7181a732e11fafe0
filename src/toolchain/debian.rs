//! Debian and Ubuntu spread one toolkit over a prefix, which is `/usr`.
//!
//! | place                         | holds                                          |
//! |-------------------------------|------------------------------------------------|
//! | `lib/nvidia-cuda-toolkit/bin` | nvcc itself, and cicc                          |
//! | `bin`                         | ptxas, and a script that starts that nvcc      |
//! | `include`                     | the toolkit's headers, among all the others    |
//! | `lib/cuda`                    | a skeleton for programs that want a toolkit    |

use std::path::{Path, PathBuf};

use crate::util::files::{self, Limit};

const NVCC: &str = "lib/nvidia-cuda-toolkit/bin/nvcc";

/// The prefix, if `nvcc` is that of such a toolkit.
pub fn prefix_of(nvcc: &Path) -> Option<&Path> {
    if nvcc.ends_with(NVCC) { nvcc.ancestors().nth(Path::new(NVCC).iter().count()) } else { None }
}

/// The nvcc that belongs to `place`, if that is the skeleton.
pub fn nvcc_of_skeleton(place: &Path) -> Option<PathBuf> {
    let place = dunce::canonicalize(place).ok().filter(|place| place.ends_with("lib/cuda"))?;
    Some(place.ancestors().nth(2)?.join(NVCC)).filter(|nvcc| nvcc.is_file())
}

/// The nvcc that `script` starts, if it does nothing else. One that adds a flag is another compiler.
pub fn nvcc_behind(script: &Path) -> Option<PathBuf> {
    if !script.ancestors().nth(2)?.join(NVCC).is_file() {
        return None;
    }
    let text = String::from_utf8(files::read(script, Limit::CONFIG).ok()?).ok()?;
    let words = shlex::split(&text)?;
    let [exec, nvcc, arguments] = &words[..] else { return None };
    let nvcc = Path::new(nvcc);
    let only_starts_it = exec == "exec" && arguments == "$@" && nvcc.is_absolute();
    (only_starts_it && nvcc.ends_with(NVCC)).then(|| nvcc.to_owned())
}
