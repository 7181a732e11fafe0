//! Keeps a copy of a file that is about to be replaced, and that ptxbuild may not have written.

use std::fs;

use super::destination::destination;
use crate::config::{OUT, RelPath, Roots};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::system::write;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// `bytes` are those of the file at `path`. The copy stays in its store, and the warning names it.
pub fn keep_copy(roots: &Roots, path: &RelPath, bytes: &[u8]) -> Result<Finding> {
    let (store, inside) = path.in_out().map_or(("", path.as_str()), |inside| (OUT, inside));
    let folder = RelPath::root().join(store).join(".ptxbuild/replaced");
    add(roots, &folder.join(".gitignore"), b"*\n")?;
    // By content, so that a later copy never replaces an earlier one, even if that was edited.
    let mut name = Hash::of_bytes(bytes).short()[..8].to_owned();
    while !add(roots, &folder.join(&name).join(inside), bytes)? {
        name.push('+');
    }
    Ok(Finding::about(Code::Replaced, path, "was replaced, and may have held changes by hand")
        .detail(format!("the old file is kept as {folder}/{name}/{inside}"))
        .help(format!("delete {folder} once you need nothing in it"))
        .warning())
}

/// Writes the file, unless there is one. Returns whether it holds `bytes` now.
fn add(roots: &Roots, path: &RelPath, bytes: &[u8]) -> Result<bool> {
    let place = destination(roots, path)?;
    if let Some(held) = files::read_if_present(&place, Limit::BINARY).cannot("read", path)? {
        return Ok(held == bytes);
    }
    place.parent().map(fs::create_dir_all).transpose().cannot("make the folder of", path)?;
    write::overwrite(&place, bytes).cannot("write", path)?;
    // The copy must last through a power cut if the file that takes its place does.
    let folders = place.ancestors().skip(1).take_while(|it| *it != roots.split(path).0);
    folders.for_each(write::flush_folder);
    Ok(true)
}
