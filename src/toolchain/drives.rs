//! Windows' drives. Any question to a network drive whose server is gone blocks for a minute or so.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Enough to reconnect a share that is there.
const PATIENCE: Duration = Duration::from_secs(3);

/// The roots of the local disks: no network drive, card reader or DVD.
pub fn fixed() -> Vec<PathBuf> {
    let roots = ('A'..='Z').map(|letter| PathBuf::from(format!(r"{letter}:\")));
    roots.filter(|root| is_fixed(root)).collect()
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot tell a drive's kind")]
fn is_fixed(root: &Path) -> bool {
    use std::os::windows::ffi::OsStrExt;
    const DRIVE_FIXED: u32 = 3;
    let root: Vec<u16> = root.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: `root` ends in a NUL.
    unsafe { windows_sys::Win32::Storage::FileSystem::GetDriveTypeW(root.as_ptr()) == DRIVE_FIXED }
}

#[cfg(not(windows))]
fn is_fixed(_root: &Path) -> bool {
    false
}

/// Which drives and shares answer. Each is asked once.
#[derive(Debug, Default)]
pub struct Drives(BTreeMap<PathBuf, bool>);

impl Drives {
    /// Why `path` must not be touched, if its drive or share does not answer.
    pub fn unreachable_reason(&mut self, path: &Path) -> Option<String> {
        let drive @ Component::Prefix(_) = path.components().next()? else { return None };
        let root = PathBuf::from_iter([drive, Component::RootDir]);
        let asked = root.clone();
        // A sleeping disk is worth waiting for. An absent drive answers too, that it is absent.
        let ask = move || _ = is_fixed(&asked) || asked.exists();
        let answers = *self.0.entry(root).or_insert_with(|| returns_within(PATIENCE, ask));
        (!answers).then(|| format!("{} does not answer", drive.as_os_str().display()))
    }
}

/// A blocked call cannot be cancelled, so its thread is left behind.
fn returns_within(limit: Duration, work: impl FnOnce() + Send + 'static) -> bool {
    let (sender, done) = mpsc::channel();
    let started = thread::Builder::new().spawn(move || {
        work();
        sender.send(())
    });
    started.is_err() || done.recv_timeout(limit).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_blocks_is_abandoned_and_one_that_returns_is_not() {
        let (_never_used, blocked) = mpsc::channel::<()>();
        assert!(!returns_within(Duration::from_millis(1), move || while blocked.recv().is_ok() {}));
        assert!(returns_within(Duration::from_secs(3600), || {}));
    }

    #[cfg(windows)]
    #[test]
    fn a_silent_drive_is_named_and_not_asked_again() {
        let mut drives = Drives([(PathBuf::from(r"N:\"), false)].into());
        assert_eq!(
            drives.unreachable_reason(Path::new(r"n:\CUDA\bin")).unwrap(),
            "n: does not answer"
        );
        assert_eq!(drives.unreachable_reason(Path::new(r"CUDA\bin")), None);
    }
}
