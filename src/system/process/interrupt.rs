//! Ctrl-C, SIGTERM and SIGHUP: end every child at once, and this process soon, but never during a
//! commit.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::tree::ProcessTree;
use crate::diagnostic::{Code, Error, Result};
use crate::util::parallel::locked;

/// The shell's convention for a command that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;
/// Time for the command to unwind and remove its scratch folders. One that is blocked is cut off.
const GRACE: Duration = Duration::from_millis(600);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<Vec<Arc<ProcessTree>>> = Mutex::new(Vec::new());
static UNINTERRUPTIBLE: Mutex<()> = Mutex::new(());

pub fn install_handler() {
    #[cfg(unix)]
    keeping_hangups_ignored(set_handler);
    #[cfg(not(unix))]
    set_handler();
}

/// `nohup` starts a program with SIGHUP ignored, and ctrlc would handle it regardless.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no crate in use can ask whether a signal is ignored")]
fn keeping_hangups_ignored(install: fn()) {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes to it.
    let was_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    };
    install();
    if was_ignored {
        // SAFETY: ignoring a signal runs no code of ours in a handler.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}

fn set_handler() {
    // This fails when the embedding program has a handler of its own, which then decides.
    let _ = ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        locked(&RUNNING).iter().for_each(|tree| tree.kill());
        std::thread::sleep(GRACE);
        let _no_commit_in_progress = locked(&UNINTERRUPTIBLE);
        std::process::exit(EXIT_CODE.into());
    });
}

/// Fails once the user has asked to stop.
pub fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) {
        let help = "run the command again: finished compiles are cached";
        return Err(Error::new(Code::Interrupted, "interrupted", help));
    }
    Ok(())
}

/// Runs `work` wholly or not at all, as far as Ctrl-C and SIGTERM go.
pub fn uninterrupted<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _in_progress = locked(&UNINTERRUPTIBLE);
    check()?;
    work()
}

/// A tree that an interrupt will kill, for as long as this value lives.
pub(super) struct Watched(pub Arc<ProcessTree>);

pub(super) fn watch(start: impl FnOnce() -> io::Result<ProcessTree>) -> io::Result<Watched> {
    // Starting under the lock leaves no moment in which the handler could miss the child.
    let mut running = locked(&RUNNING);
    if INTERRUPTED.load(Ordering::SeqCst) {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let tree = Arc::new(start()?);
    running.push(Arc::clone(&tree));
    Ok(Watched(tree))
}

impl Drop for Watched {
    fn drop(&mut self) {
        locked(&RUNNING).retain(|tree| !Arc::ptr_eq(tree, &self.0));
    }
}
