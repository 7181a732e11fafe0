//! What `nvcc -v` prints of its own set-up. It sees through wrapper scripts.

use std::path::{Path, PathBuf};

use crate::toolchain::debian;

pub struct NvccLog<'a>(pub &'a str);

impl NvccLog<'_> {
    fn variable(&self, name: &str) -> Option<&str> {
        self.0.lines().rev().find_map(|line| {
            Some(line.strip_prefix("#$ ")?.strip_prefix(name)?.strip_prefix('=')?.trim())
        })
    }

    pub fn program(&self, name: &str, nvcc: &Path) -> Option<PathBuf> {
        let named = ["_HERE_", "CICC_PATH"].into_iter().filter_map(|name| self.variable(name));
        let mut folders: Vec<PathBuf> = named.map(PathBuf::from).collect();
        folders.extend(nvcc.parent().map(Path::to_owned));
        folders.extend(debian::prefix_of(nvcc).map(|prefix| prefix.join("bin")));
        folders.extend(std::env::split_paths(self.variable("PATH").unwrap_or_default()));
        let file = Path::new(name).with_extension(std::env::consts::EXE_EXTENSION);
        folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
    }

    /// The header folders that nvcc.profile names, as it spells them.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let lists =
            ["INCLUDES", "SYSTEM_INCLUDES"].into_iter().filter_map(|name| self.variable(name));
        let quoted = lists.flat_map(|list| list.split('"').skip(1).step_by(2));
        let folders = quoted.filter(|word| *word != "-isystem");
        folders.map(|word| word.trim_start_matches("-I").into()).collect()
    }
}
