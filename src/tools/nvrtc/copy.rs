//! A copy of the project's files, for when NVRTC cannot take one of them as it is.
//!
//! It knows no byte order mark and no UTF-16, and its clock cannot be set. Only the source is given to it as text,
//! so a header has to be mended on disk. The copy has the project's layout, so each relative path stays true.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::repeatable;
use crate::config::{InputPath, RelPath};
use crate::diagnostic::{IoContext, Result};
use crate::toolchain::layout;
use crate::tools::inputs::origins;
use crate::util::files::{self, Limit};
use crate::util::text;

pub struct Copy<'a> {
    original: &'a Path,
    /// What stands for the project's root.
    pub root: PathBuf,
    /// The same as these two, but as far up as an `#include` climbs.
    tops: [PathBuf; 2],
    folders: BTreeSet<RelPath>,
}

/// The file's text as NVRTC takes it, and whether the file is so already.
pub fn mended(root: &Path, path: &RelPath) -> Result<(Vec<u8>, bool)> {
    let bytes = files::read(&path.under(root), Limit::SOURCE).cannot("read", path)?;
    let text = repeatable::without_clock(&text::without_encoding(&bytes));
    let is_same = text == bytes;
    Ok((text, is_same))
}

/// `None` for a file of an SDK, which is not copied.
pub fn in_project(path: &InputPath) -> Option<RelPath> {
    (path.in_sdk().is_none() && !path.is_in_absolute_folder())
        .then(|| RelPath::root().join(path.as_str()))
}

impl<'a> Copy<'a> {
    /// `paths` are files, and folders that a path leads through.
    pub fn make(original: &'a Path, paths: &[RelPath], scratch: &Path) -> Result<Self> {
        let climbs = |path: &RelPath| path.as_str().split('/').take_while(|it| *it == "..").count();
        let most = paths.iter().map(climbs).max().unwrap_or(0);
        let top = original.ancestors().take(most + 1).last().unwrap_or(original);
        let tops = [top.to_owned(), scratch.join("project")];
        let root = tops[1].join(original.strip_prefix(top).unwrap_or(original));
        fs::create_dir_all(&root).cannot("write to", scratch)?;
        let mut copy = Self { original, root, tops, folders: BTreeSet::new() };
        paths.iter().try_for_each(|path| copy.add(path))?;
        Ok(copy)
    }

    fn add(&mut self, path: &RelPath) -> Result<()> {
        let is_file = path.under(self.original).is_file();
        let folder = if is_file { path.parent() } else { path.clone() };
        fs::create_dir_all(folder.under(&self.root)).cannot("write to", &self.root)?;
        self.folders.insert(folder);
        if is_file { self.write(path, &mended(self.original, path)?.0) } else { Ok(()) }
    }

    pub fn write(&self, path: &RelPath, text: &[u8]) -> Result<()> {
        fs::write(path.under(&self.root), text).cannot("write to", &self.root)
    }

    /// Adds each file that a name which macros put together may stand for. Returns whether there was one.
    pub fn add_missing(&mut self, name: &str) -> Result<bool> {
        let mut paths = Vec::from_iter(self.folders.iter().map(|folder| folder.join(name)));
        paths.retain(|it| {
            !it.leaves_root() && it.under(self.original).is_file() && !it.under(&self.root).exists()
        });
        paths.iter().try_for_each(|path| self.add(path))?;
        Ok(!paths.is_empty())
    }

    /// Makes a `.file` line of `-lineinfo` name the original.
    pub fn original_line(&self, line: &str) -> Option<String> {
        let quote = line.find('"').filter(|_| line.trim_start().starts_with(".file"))?;
        let (spelled, _) = origins::unquote(&line.as_bytes()[quote..])?;
        let original = self.tops[0].join(layout::below(&spelled, &self.tops[1])?);
        Some(format!(
            "{}\"{}\"\n",
            &line[..quote],
            original.display().to_string().replace('\\', "/")
        ))
    }
}
