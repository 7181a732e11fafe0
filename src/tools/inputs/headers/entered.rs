//! The files that the preprocessor entered.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{IoContext, Result};
use crate::tools::inputs::origins::{Origin, Origins};
use crate::tools::inputs::source_file::SourceFile;
use crate::util::hash::Hash;

/// Equal for all paths that lead to one file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileId(PathBuf);

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        let real = dunce::canonicalize(path).ok()?;
        Some(Self(if cfg!(windows) { real.to_string_lossy().to_lowercase().into() } else { real }))
    }
}

pub struct EnteredFile {
    /// As the compiler has it.
    pub spelled: PathBuf,
    pub id: FileId,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Entered {
    pub files: Vec<EnteredFile>,
    /// What the compiler names, and the disk does not have.
    pub missing: Vec<PathBuf>,
    all: HashSet<FileId>,
    provided: HashSet<FileId>,
    once_only: HashSet<Hash>,
}

impl Entered {
    /// `None` if the compiler named no `paths`, or not all so that they can be read.
    pub fn new(paths: BTreeSet<PathBuf>, origins: &Origins) -> Result<Option<Self>> {
        // No Windows name has a `?`: the code page lost a letter, and skipping it would hide a header.
        let is_lost = |path: &PathBuf| {
            cfg!(windows) && path.to_string_lossy().trim_start_matches(r"\\?").contains('?')
        };
        if paths.is_empty() || paths.iter().any(is_lost) {
            return Ok(None);
        }

        let (mut entered, libraries) = (Self::default(), origins.libraries_among_the_systems());
        for spelled in paths {
            let path = origins.root.join(&spelled);
            let Some((mut origin, id)) = origins.of(&spelled).zip(FileId::of(&path)) else {
                // clang enters `<built-in>` as if it were a file.
                if !spelled.to_string_lossy().starts_with('<') {
                    entered.missing.push(spelled);
                }
                continue;
            };
            if !origin.is_toolkits() && libraries.iter().any(|folder| id.0.starts_with(folder)) {
                origin = Origin::Foreign(path.clone());
            }
            if let Origin::Provided(_) = origin {
                entered.provided.insert(id.clone());
            } else {
                let file = SourceFile::read(&path).cannot("read", &spelled)?;
                if file.directives.contains("once") {
                    entered.once_only.insert(file.hash);
                }
            }
            entered.all.insert(id.clone());
            entered.files.push(EnteredFile { spelled, id, origin });
        }
        Ok(Some(entered))
    }

    pub fn has(&self, id: &FileId) -> bool {
        self.all.contains(id)
    }

    /// Whether it is the toolkit's or the system's.
    pub fn is_provided(&self, id: &FileId) -> bool {
        self.provided.contains(id)
    }

    /// Whether `#pragma once` may have skipped this file as the twin of one that was entered.
    pub fn has_twin_of(&self, path: &Path) -> bool {
        !self.once_only.is_empty()
            && SourceFile::read(path).is_ok_and(|file| self.once_only.contains(&file.hash))
    }
}
