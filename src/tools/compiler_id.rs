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
        let compilers = [&toolkit.nvcc, &toolkit.host_compiler.compiler.path];
        let profile = toolkit.nvcc.with_file_name("nvcc.profile");
        let mut parts = vec![describe(&profile), toolkit.host_compiler.compiler.name.clone()];
        // Two folders may link one nvcc to different headers.
        parts.push(toolkit.nvcc.display().to_string());
        parts.extend(
            toolkit.host_compiler.package_headers.iter().map(|it| it.display().to_string()),
        );
        parts.extend(compilers.map(|path| describe(path)));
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
                && profile.is_file()
                && !compilers.into_iter().any(|path| is_wrapper(path)),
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
