//! What a command says while it works. All of it goes to standard error.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::diagnostic::plain::printable;
use crate::system::Progress;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

/// Progress on standard error. The bar appears only on a terminal.
pub struct Terminal {
    verbosity: Verbosity,
    bar: Mutex<Option<ProgressBar>>,
    last_status: Mutex<String>,
}

impl Terminal {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, bar: Mutex::new(None), last_status: Mutex::default() }
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn say(&self, level: Verbosity, message: &str) {
        // Nobody is left to tell if standard error is closed.
        let print = || drop(writeln!(std::io::stderr(), "{}", printable(message)));
        match &*self.bar() {
            _ if self.verbosity < level => {}
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Progress for Terminal {
    fn status(&self, message: &str) {
        // Each stage of a command names its toolkit, and once is enough.
        let mut last = self.last_status.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *last, message.to_owned()) != message {
            self.say(Verbosity::Normal, message);
        }
    }

    fn detail(&self, message: &str) {
        self.say(Verbosity::Verbose, message);
    }

    fn begin(&self, activity: &str, steps: u64) {
        self.end();
        let template = match steps {
            0 => "{prefix} {spinner} {elapsed} {wide_msg}",
            _ => "{prefix} [{bar:30}] {pos}/{len} {wide_msg}",
        };
        let bar = ProgressBar::new(steps).with_prefix(printable(activity));
        if let (Ok(style), false) = (ProgressStyle::with_template(template), bar.is_hidden())
            && self.verbosity > Verbosity::Quiet
        {
            bar.set_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_millis(120));
            *self.bar() = Some(bar);
        }
    }

    fn advance(&self, steps: u64, name: &str) {
        if let Some(bar) = &*self.bar() {
            bar.set_message(printable(name));
            bar.inc(steps);
        }
    }

    fn end(&self) {
        if let Some(bar) = self.bar().take() {
            bar.finish_and_clear();
        }
    }
}
