//! What ptxas, nvlink and fatbinary share: their options follow from nvcc's flags, and each writes one file.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::nvcc::DryRuns;
use super::nvrtc::Translation;
use super::options::Options;
use super::product::{Attempt, Notes, Product};
use crate::config::RelPath;
use crate::diagnostic::{Code, Finding};
use crate::graph::Output;
use crate::system::Machine;
use crate::system::process::{Command, Finished};
use crate::toolchain::Toolkit;
use crate::util::files::{self, Limit};

pub const PRODUCT_FILE: &str = "out.bin";

pub struct Run<'a> {
    pub machine: &'a Machine<'a>,
    pub time_limit: Duration,
    pub output: &'a Output,
    pub toolkit: &'a Toolkit,
    pub dry_runs: &'a DryRuns,
    /// What to report if it fails. The program's words become its details.
    pub failure: &'a dyn Fn() -> Finding,
}

impl Run<'_> {
    pub fn options(&self) -> Attempt<Arc<Options>> {
        let Some(host) = &self.toolkit.host_compiler else {
            return Ok(Arc::new(Translation::of(self.output, &self.output.flags)?.options()));
        };
        let options = self.dry_runs.options(self.machine, self.output, &self.toolkit.path, host)?;
        Ok(options.map_err(|lines| (self.failure)().details(lines))?)
    }

    /// Runs `command`, which writes [`PRODUCT_FILE`] in `folder`.
    pub fn product(
        &self,
        program: &str,
        command: Command,
        folder: &Path,
    ) -> Attempt<(Product, Finished)> {
        self.machine.progress.detail(&command.to_string());
        let run = command.time_limit(self.time_limit).run()?;
        let cause = match files::read(&folder.join(PRODUCT_FILE), Limit::BINARY) {
            _ if !run.succeeded() => run.exit.to_string(),
            Ok(bytes) => {
                let mut lines = run.message_lines();
                lines.retain(|line| line.contains("warning"));
                let warnings = Vec::from_iter(drew_messages(&self.output.path, lines));
                return Ok((Product { bytes, notes: Notes { warnings, ..Notes::default() } }, run));
            }
            Err(cause) => format!("reported success, but left no file to read: {cause}"),
        };
        self.machine.check_scratch_room(&run.text())?;
        let subject =
            if program == "nvlink" { String::new() } else { format!("{}: ", self.output.source) };
        let cause = format!("{subject}{program} {cause}");
        Err((self.failure)().detail(cause).details(run.message_lines()).into())
    }
}

pub fn drew_messages(path: &RelPath, mut lines: Vec<String>) -> Option<Finding> {
    lines.sort();
    lines.dedup();
    (!lines.is_empty()).then(|| {
        Finding::about(Code::CompilerWarning, path, "drew a message from ptxas")
            .details(lines)
            .help("fix it, or silence it with -Xptxas=-w")
            .warning()
    })
}
