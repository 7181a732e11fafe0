//! The files that the preprocessor entered, from the line markers of the source that it kept.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{IoContext, Result};
use crate::tools::nvcc::origins::{self, Origin, Origins};
use crate::tools::nvcc::source_file::SourceFile;
use crate::util::files::{self, Limit};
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
    /// As the marker has it.
    pub spelled: PathBuf,
    pub id: FileId,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Entered {
    pub files: Vec<EnteredFile>,
    /// What a marker names, and the disk does not have.
    pub missing: Vec<PathBuf>,
    all: HashSet<FileId>,
    provided: HashSet<FileId>,
    once_only: HashSet<Hash>,
}

impl Entered {
    /// `None` if the scratch folder has no preprocessed source whose line markers can all be read.
    pub fn read(origins: &Origins) -> Result<Option<Self>> {
        let mut paths = BTreeSet::new();
        for path in kept_sources(origins.scratch) {
            let preprocessed = files::read(&path, Limit::SOURCE).cannot("read", &path)?;
            paths.extend(marked_files(&preprocessed, cfg!(windows)));
        }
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

/// The preprocessed sources that nvcc left in `scratch`.
pub fn kept_sources(scratch: &Path) -> Vec<PathBuf> {
    let kept = files::list(scratch).into_iter().map(|entry| entry.path());
    kept.filter(|path| path.extension().is_some_and(|extension| extension == "ii")).collect()
}

/// The files that were entered: `# 1 "path" 1` from gcc and clang, any `#line 1 "path"` from MSVC.
fn marked_files(preprocessed: &[u8], is_from_cl: bool) -> BTreeSet<PathBuf> {
    let markers = preprocessed.split(|&byte| byte == b'\n').filter_map(|line| {
        let line = line.trim_ascii_start();
        match line.strip_prefix(b"# 1 ") {
            Some(marker) => origins::unquote(marker).filter(|(_, flags)| flags.starts_with(b" 1")),
            None => origins::unquote(line.strip_prefix(b"#line 1 ").filter(|_| is_from_cl)?),
        }
    });
    markers.map(|(path, _)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_of_gcc_and_of_cl_name_the_files_that_were_entered() {
        let gcc = b"# 1 \"a.h\" 1\n# 1 \"returned_to.h\" 2\n# 7 \"b.h\"\n";
        assert_eq!(marked_files(gcc, false), ["a.h".into()].into());
        let cl = b"  #line 1 \"c:\\\\my (x64)\\\\a.h\"\r\n#line 12 \"b.h\"\r\n";
        assert_eq!(marked_files(cl, true), [r"c:\my (x64)\a.h".into()].into());
    }
}
