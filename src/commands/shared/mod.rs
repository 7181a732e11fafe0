//! What several commands need.

pub mod ignored;
pub mod planned;
pub mod rebuilt;
pub mod replaced;
pub mod sources;
pub mod summary;

use std::path::Path;

use crate::diagnostic::Result;
use crate::graph::Project;
use crate::system::Environment;

/// The project at `root`, with its SDKs where this machine has them.
pub fn load_project(environment: &Environment, root: &Path) -> Result<Project> {
    Ok(Project::load(root)?.with_sdks(|variable| environment.path(variable)))
}
