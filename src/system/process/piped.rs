//! A child that answers on its output what is asked on its input, and ends with this value.

use std::io::{self, BufReader, PipeReader, PipeWriter};

use super::interrupt;
use super::tree::ProcessTree;

pub struct Piped {
    watched: interrupt::Watched,
    pub input: PipeWriter,
    pub output: BufReader<PipeReader>,
}

impl Piped {
    pub(super) fn start(expression: &duct::Expression) -> io::Result<Self> {
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        let expression = expression.stdin_file(its_input).stdout_file(its_output).stderr_null();
        let watched = interrupt::watch(|| ProcessTree::start(&expression))?;
        Ok(Self { watched, input, output: BufReader::with_capacity(1 << 16, output) })
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        self.watched.0.kill();
        let _ = self.watched.0.wait();
    }
}
