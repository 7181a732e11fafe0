//! What every command is given.

use crate::exec;
use crate::system::process::interrupt;
use crate::system::{Environment, Machine, Progress};

pub struct Context<'a> {
    pub environment: &'a Environment,
    pub progress: &'a dyn Progress,
    pub verbose: bool,
}

impl<'a> Context<'a> {
    /// For commands that may start programs, which Ctrl-C must then stop.
    pub fn machine(&self) -> Machine<'a> {
        exec::join_jobserver();
        interrupt::install_handler();
        Machine::new(self.environment, self.progress)
    }
}
