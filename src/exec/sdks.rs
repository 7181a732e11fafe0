//! SDKs that variables name.

use crate::config::{Include, shell};
use crate::diagnostic::Result;
use crate::graph::{Output, Project};

/// A compile cannot take an SDK's headers on trust, as `check` does.
pub fn require_sdks(project: &Project, output: &Output) -> Result<()> {
    for include in &output.include {
        let (Include::Sdk(folder), Some(variable)) = (include, include.variable()) else {
            continue;
        };
        // A build may well generate no header in some run.
        let Some(setting) = project.sdk_variables.get(variable) else { continue };
        let place = project.roots.locate(folder);
        let problem = match place.to_str().filter(|_| project.roots.reaches(folder)) {
            None if !project.roots.reaches(folder) => {
                format!(
                    "the environment variable `{variable}` is not set, and compiling `{}` needs {folder}",
                    output.name
                )
            }
            None => format!("`{variable}` is not UTF-8"),
            Some(text) if !place.is_dir() => {
                format!("`{variable}` makes {folder} {text}, which is not a folder")
            }
            Some(text) => match shell::check_path(text) {
                Ok(()) => continue,
                Err(invalid) => format!("by `{variable}`, {}", invalid.problem),
            },
        };
        let help = format!("set {variable} to the SDK's folder; `ptxbuild check` does without it");
        return Err(setting.error(problem, help));
    }
    Ok(())
}
