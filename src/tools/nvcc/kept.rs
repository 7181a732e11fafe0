//! The preprocessed source that nvcc keeps. Its line markers name each header.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostic::{IoContext, Result};
use crate::tools::inputs::origins;
use crate::util::files::{self, Limit};

pub fn entered_files(scratch: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut paths = BTreeSet::new();
    for path in sources(scratch) {
        let preprocessed = files::read(&path, Limit::SOURCE).cannot("read", &path)?;
        paths.extend(marked_files(&preprocessed, cfg!(windows)));
    }
    Ok(paths)
}

/// Gives it the ending by which nvcc takes a source as preprocessed.
pub fn as_input(scratch: &Path) -> Option<PathBuf> {
    let [kept] = &sources(scratch)[..] else { return None };
    let source = scratch.join("preprocessed.cup");
    fs::rename(kept, &source).ok().map(|()| source)
}

/// The preprocessed sources that nvcc left in `scratch`.
pub fn sources(scratch: &Path) -> Vec<PathBuf> {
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
