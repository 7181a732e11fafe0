//! `check`: a whole project, or chosen files and folders with or without one.

mod chosen;
mod report;
mod trust;

use std::path::PathBuf;

pub use report::{CheckReport, CheckedModule};
pub use trust::Trust;

use super::shared::load_project;
use crate::config::root;
use crate::cuda::Isa;
use crate::diagnostic::Result;
use crate::system::Environment;
use chosen::Chosen;

/// `ceiling` replaces the policy's. With `paths` too, no project is needed.
pub fn run(
    environment: &Environment,
    paths: &[PathBuf],
    ceiling: Option<Isa>,
) -> Result<CheckReport> {
    if !paths.is_empty() {
        let chosen = Chosen::find(environment, paths, ceiling.is_none())?;
        return match ceiling {
            Some(ceiling) => chosen.check_against(ceiling),
            None => chosen.check_by_their_projects(),
        };
    }
    let mut project = load_project(environment, root::require(environment.cwd())?)?;
    if let Some(ceiling) = ceiling {
        project = project.with_ceiling(ceiling);
    }
    CheckReport::of(&project)
}
