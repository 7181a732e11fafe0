//! Writing files so that no reader ever sees a part of one.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::util::files;

/// Writes a file, and the folders above it, so that no reader ever sees a part of it.
pub fn write_whole(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // Opening it ourselves gives the usual permissions, where tempfile's would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Writes at `path` what is to replace `place`, with the permissions of that, and flushes it. It never
/// writes through a link, or into a file, that was at `path` before.
pub fn stage(path: &Path, bytes: &[u8], place: &Path) -> io::Result<()> {
    let _ = fs::remove_file(path);
    let mut file = fs::File::create_new(path)?;
    file.write_all(bytes)?;
    if let Ok(old) = place.metadata() {
        // Where modes cannot be set, they do not matter either.
        let _ = file.set_permissions(old.permissions());
    }
    file.sync_all().or_else(|error| match error.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

/// Makes the names in a folder last through a power cut, where the system has a way to ask for that.
pub fn flush_folder(folder: &Path) {
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}

/// Replaces one of the user's files in one step.
pub fn overwrite(place: &Path, bytes: &[u8]) -> io::Result<()> {
    let staged = place.with_extension("ptxbuild-new");
    stage(&staged, bytes, place)
        .and_then(|()| replace(&staged, place))
        .inspect_err(|_| drop(fs::remove_file(&staged)))
}

/// Renames `from` over `to`. On Windows an editor or a virus scanner often holds a file for a
/// moment, so a refusal there is retried for about two seconds.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    // Windows replaces no read-only file. The one that takes its place is read-only again.
    if cfg!(windows)
        && from.exists()
        && let Ok(mut permissions) = to.metadata().map(|old| old.permissions())
        && permissions.readonly()
    {
        #[expect(clippy::permissions_set_readonly_false, reason = "only on Windows")]
        permissions.set_readonly(false);
        fs::set_permissions(to, permissions)?;
    }
    let retries = if cfg!(windows) { 8 } else { 0 };
    let mut pauses = (0..retries).map(|attempt| std::time::Duration::from_millis(8 << attempt));
    loop {
        match (fs::rename(from, to), pauses.next()) {
            (Err(error), Some(pause)) if !files::is_absence(&error) => std::thread::sleep(pause),
            (result, _) => return result,
        }
    }
}
