//! Whether a file that was named on its own is an output of the project that holds it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::config::root;
use crate::graph::Project;

/// The outputs of each project that was asked about, by its root.
#[derive(Default)]
pub struct PlannedFiles(HashMap<PathBuf, HashSet<PathBuf>>);

impl PlannedFiles {
    /// A project that does not load plans nothing.
    pub fn contains(&mut self, file: &Path) -> bool {
        let folder = file.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        let Some(root) = folder.as_deref().and_then(root::find) else { return false };
        let outputs = self.0.entry(root.to_owned()).or_insert_with(|| {
            let project = Project::load(root).ok();
            let paths = project.iter().flat_map(Project::ptx_paths).map(|path| path.under(root));
            paths.filter_map(|path| dunce::canonicalize(path).ok()).collect()
        });
        dunce::canonicalize(file).is_ok_and(|file| outputs.contains(&file))
    }
}
