//! From PTX on: ptxas and fatbinary, run as nvcc would run them.

mod fatbin;
mod options;
mod usage;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::compiled::{OUTPUT_FILE, Outcome, Product};
use super::schedule::Scheduler;
use crate::config::RelPath;
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::graph::Output;
use crate::system::process::{Command, Finished};
use crate::toolchain::Toolkit;
use crate::util::files::{self, Limit};
use crate::util::text;
pub use fatbin::Part;
use options::Options;

const PRODUCT_FILE: &str = "out.bin";

pub struct Assembler<'a> {
    scheduler: &'a Scheduler<'a>,
    time_limit: Duration,
    /// By nvcc's path and the flags.
    options: Mutex<HashMap<(PathBuf, String), Asked>>,
}

type Asked = Result<Arc<Options>, Vec<String>>;

/// `lines` are those of a failed [`Outcome`].
pub fn does_not_assemble(output: &Output, path: &RelPath, arch: Arch, lines: &[String]) -> Finding {
    let finding =
        |problem: String| Finding::about(Code::AssembleFailed, path, problem).details(lines);
    if arch == output.arch && *path == output.path {
        finding(format!("does not assemble for {arch}, so no driver would load it"))
            .help("fix the source, or raise its `arch` in an [[override]]; `assemble = false` is for PTX that ptxas cannot judge")
    } else {
        finding(format!("does not assemble for {arch}"))
            .help("fix the source or its flags, or leave that architecture out for this kernel")
    }
}

impl<'a> Assembler<'a> {
    pub(super) fn new(scheduler: &'a Scheduler<'a>, time_limit: Duration) -> Self {
        Self { scheduler, time_limit, options: Mutex::default() }
    }

    /// Whether a driver would load `ptx`. `nvcc -ptx` accepts inline assembly that the target lacks: only ptxas notices.
    pub fn check(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        ptx: &[u8],
        entries: usize,
    ) -> Result<Outcome> {
        let passed = |outcome: Outcome| outcome.map(|_| Product::default());
        // Such an option may turn what only optimisation finds, a spill say, into an error.
        if output.flags.iter().any(|flag| flag.is_for_ptxas()) {
            return self.image(output, toolkit, ptx, output.arch).map(passed);
        }
        // A virtual target would miss too much shared memory and undefined functions. -O0 does not.
        let mut arguments = vec![format!("-arch={}", output.arch), "-O0".to_owned()];
        if output.flags.iter().any(|flag| flag.makes_relocatable()) {
            arguments.push("-c".to_owned());
        }
        // The largest file ends last, with cores idle. Older toolkits lack this option, so only its success counts.
        let threads = entries.min(1 + self.scheduler.idle_cores());
        let in_parallel = [&arguments[..], &[format!("--split-compile={threads}")]].concat();
        if threads > 1 && self.ptxas(output, toolkit, ptx, &in_parallel)?.is_ok() {
            return Ok(Ok(Product::default()));
        }
        Ok(self.ptxas(output, toolkit, ptx, &arguments)?.map(|_| Product::default()))
    }

    /// A cubin.
    pub fn image(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        ptx: &[u8],
        arch: Arch,
    ) -> Result<Outcome> {
        let options = match self.options(output, toolkit)? {
            Ok(options) => options,
            Err(lines) => return Ok(Err(lines)),
        };
        Ok(self
            .ptxas(output, toolkit, ptx, &options.ptxas(arch))?
            .map(|(bytes, run)| Product { bytes, messages: warnings(&run) }))
    }

    /// Each entry's [`Usage`](crate::lock::Usage), as JSON. A cubin records its options, so `-v` needs a run of its own.
    pub fn usage(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        ptx: &[u8],
        arch: Arch,
    ) -> Result<Outcome> {
        let mut arguments = match self.options(output, toolkit)? {
            Ok(options) => options.ptxas(arch),
            Err(lines) => return Ok(Err(lines)),
        };
        if !arguments.iter().any(|argument| argument == "-v" || argument == "--verbose") {
            arguments.push("-v".to_owned());
        }
        Ok(self.ptxas(output, toolkit, ptx, &arguments)?.and_then(|(_, run)| {
            let is_relocatable = output.flags.iter().any(|flag| flag.makes_relocatable());
            let bytes = serde_json::to_vec(&usage::parse(&run.text(), is_relocatable))
                .map_err(|error| vec![error.to_string()])?;
            Ok(Product { bytes, messages: Vec::new() })
        }))
    }

    /// A fat binary. `output` is one of those that `parts` come from.
    pub fn pack(&self, output: &Output, toolkit: &Toolkit, parts: &[Part]) -> Result<Outcome> {
        let options = match self.options(output, toolkit)? {
            Ok(options) => options,
            Err(lines) => return Ok(Err(lines)),
        };
        let folder = self.scheduler.machine.scratch_folder()?;
        let mut command = toolkit
            .fatbinary_command(folder.path())
            .arg(format!("--create={PRODUCT_FILE}"))
            .args(&options.fatbinary);
        for part in parts {
            command = command.arg(part.write(folder.path())?);
        }
        Ok(self.run("fatbinary", output, command, folder.path())?.map(|(mut bytes, run)| {
            fatbin::forget_the_system(&mut bytes);
            Product { bytes, messages: warnings(&run) }
        }))
    }

    fn options(&self, output: &Output, toolkit: &Toolkit) -> Result<Asked> {
        let key = (toolkit.nvcc.clone(), output.machine_arguments().join("\n"));
        let mut known = self.options.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(options) = known.get(&key) {
            return Ok(options.clone());
        }
        let options = Options::ask(self.scheduler.machine, output, toolkit)?.map(Arc::new);
        Ok(known.entry(key).or_insert(options).clone())
    }

    fn ptxas(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        ptx: &[u8],
        arguments: &[String],
    ) -> Result<Ran> {
        let folder = self.scheduler.machine.scratch_folder()?;
        // With -lineinfo the text enters the cubin, so a checkout's line ends must not.
        fs::write(folder.path().join(OUTPUT_FILE), text::trimmed_runs(ptx).concat())
            .cannot("write to", folder.path())?;
        let command = toolkit.ptxas_command(folder.path()).args(arguments).args([
            OUTPUT_FILE,
            "-o",
            PRODUCT_FILE,
        ]);
        self.run("ptxas", output, command, folder.path())
    }

    fn run(
        &self,
        program: &str,
        output: &Output,
        command: Command,
        folder: &std::path::Path,
    ) -> Result<Ran> {
        let machine = self.scheduler.machine;
        machine.progress.detail(&command.to_string());
        let run = command.time_limit(self.time_limit).run()?;
        let cause = match files::read(&folder.join(PRODUCT_FILE), Limit::BINARY) {
            _ if !run.succeeded() => run.exit.to_string(),
            Ok(bytes) => return Ok(Ok((bytes, run))),
            Err(cause) => format!("reported success, but left no file to read: {cause}"),
        };
        machine.check_scratch_room(&run.text())?;
        Ok(Err([format!("{}: {program} {cause}", output.source)]
            .into_iter()
            .chain(run.message_lines())
            .collect()))
    }
}

/// The file that a program made, and how it ran; or why there is none.
type Ran = Result<(Vec<u8>, Finished), Vec<String>>;

fn warnings(run: &Finished) -> Vec<String> {
    run.message_lines().into_iter().filter(|line| line.contains("warning")).collect()
}
