//! The names under which a program ships its device code. No two files of a project have the same.

use std::collections::HashMap;

use super::project::Project;
use crate::config::RelPath;
use crate::util::text;

/// The files with each name, whatever its case.
pub struct ShippedNames<'a>(HashMap<String, Vec<&'a RelPath>>);

impl<'a> ShippedNames<'a> {
    pub fn of(project: &'a Project) -> Self {
        let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
        for artifact in project.artifacts().iter().filter(|it| it.is_shipped()) {
            let path = artifact.path();
            namesakes.entry(path.file_name().to_lowercase()).or_default().push(path);
        }
        Self(namesakes)
    }

    /// The file's own name; or its path, if another has that name too.
    pub fn get(&self, path: &RelPath) -> String {
        let namesakes = self.0.get(&path.file_name().to_lowercase()).into_iter().flatten();
        let (committed, built): (Vec<&RelPath>, Vec<_>) =
            namesakes.partition(|it| it.in_out().is_none());
        match path.in_out() {
            Some(inside) if !committed.is_empty() => format!("out/{inside}"),
            Some(inside) if built.len() > 1 => inside.to_owned(),
            // Only a build knows the others, so they must not count here.
            None if committed.len() > 1 => text::join(
                path.as_str().split('/').map(|it| if it == ".." { "_" } else { it }),
                "/",
            ),
            _ => path.file_name().to_owned(),
        }
    }
}
