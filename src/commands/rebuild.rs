//! `rebuild`: the project as the store.

use std::path::Path;

use super::shared::rebuilt::{self, RebuildOptions, RebuildReport};
use crate::check::Survey;
use crate::diagnostic::Result;
use crate::system::Machine;

pub fn run(machine: &Machine, root: &Path, options: &RebuildOptions) -> Result<RebuildReport> {
    let _lock = machine.lock_folder(root, "rebuilding this project")?;
    let (project, interrupted) = rebuilt::load(machine, root, options)?;
    let survey = Survey::take(&project)?;
    let (update, report) = rebuilt::prepare(machine, &survey, options, interrupted)?;
    rebuilt::commit(machine, update, report, options, |_| {})
}
