//! The programs behind a compile, as far as they can shape its result.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::cuda::NvccVersion;
use crate::toolchain::{Toolkit, layout};
use crate::util::hash::Hash;

/// Enough for all of a script, and to tell two larger programs apart together with their size.
const HASHED_BYTES: u64 = 1 << 20;

/// A wrapper around nvcc or the host compiler may add any flag, and so may a launcher. The cache
/// serves a result only to the compiler that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerId {
    pub version: NvccVersion,
    pub identity: Hash,
    /// Nothing stands between ptxbuild and the real compilers, and the project holds neither.
    pub is_plain: bool,
}

impl CompilerId {
    /// `launcher` is a program with its arguments.
    pub(super) fn of(root: &Path, toolkit: &Toolkit, launcher: Option<(&Path, &[String])>) -> Self {
        let profile = toolkit.path.with_file_name("nvcc.profile");
        // Two folders may link one compiler to different headers.
        let mut parts = vec![toolkit.path.display().to_string()];
        if let Some(host) = &toolkit.host_compiler {
            parts.extend([describe(&profile), host.compiler.name.clone()]);
            parts.extend(host.package_headers.iter().map(|it| it.display().to_string()));
        } else {
            // Wheels are upgraded one by one.
            let folders = toolkit.facts.include_folders.iter().skip(1);
            parts.extend(folders.map(|it| describe(&it.join("cuda/std/__cccl/version.h"))));
            parts.push(describe(&toolkit.facts.ptxas));
        }
        parts.extend(toolkit.programs().map(|path| describe(path)));
        if let Some((program, arguments)) = launcher {
            parts.push(describe(program));
            // As in `["sh", "wrap.sh"]`, an argument may be the real program.
            for argument in arguments {
                let path = root.join(argument);
                parts.push(if path.is_file() { describe(&path) } else { argument.clone() });
            }
        }
        let is_wrapper = |path: &Path| {
            layout::below(path, root).is_some() || start_of(path, 2).is_none_or(|it| it == b"#!")
        };
        Self {
            version: toolkit.facts.build,
            identity: Hash::of_parts(parts),
            is_plain: launcher.is_none()
                && (profile.is_file() || toolkit.host_compiler.is_none())
                && !toolkit.programs().any(|path| is_wrapper(path)),
        }
    }
}

fn describe(path: &Path) -> String {
    let size = path.metadata().map_or(0, |file| file.len());
    let content = Hash::of_parts(start_of(path, HASHED_BYTES));
    format!("{} {size} {content}", layout::resolve(path).display())
}

fn start_of(path: &Path, length: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
