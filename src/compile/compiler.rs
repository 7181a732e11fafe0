//! One compile, such that the same inputs give the same bytes in any folder, at any time.
//!
//! | what would vary                           | remedy                                          |
//! |-------------------------------------------|-------------------------------------------------|
//! | a checksum of the source's path, in names | `--orig_src_path_name`                          |
//! | nvcc's process id, in names               | `anchor.h`                                      |
//! | `__FILE__`, `assert`                      | relative paths; the toolkit's folder is trimmed |
//! | `__DATE__`, `__TIME__`, `__TIMESTAMP__`   | `SOURCE_DATE_EPOCH`, `anchor.h`                 |
//! | `.file` lines of `-lineinfo`              | rewritten by `origins`                          |
//! | the C++ standard, which follows the host  | `-std` is always passed                         |
//! | `NVCC_APPEND_FLAGS`, `CPATH` and the like | an allow-listed environment                     |

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::compiled::{OUTPUT_FILE, Outcome, Product};
use super::findings::{check_new_ptx, failure, rejected, stale_already, warnings};
use super::headers::{self, Doubt, Watch};
use super::launcher::{Launcher, Places};
use super::machine::{Assembler, does_not_assemble};
use super::origins::{self, Origins};
use super::schedule::Scheduler;
use super::{Cache, Compiled, Maker, dwarf, flags};
use crate::check::{Snapshot, freshness};
use crate::config::{FileKind, InputPath, Roots};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::graph::Output;
use crate::lock::{Lock, Locked, Record, Seen};
use crate::system::process::{Command, Finished};
use crate::system::{Machine, THIS_SYSTEM};
use crate::toolchain::Toolkit;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;
use crate::util::text;

/// A second attempt knows all that the first read, unless the inputs keep changing.
const MOST_ATTEMPTS: usize = 3;
const ANCHOR: &str = include_str!("anchor.h");
const ANCHOR_FILE: &str = "ptxbuild_anchor.h";

pub struct Compiler<'a> {
    machine: &'a Machine<'a>,
    roots: &'a Roots,
    root: &'a Path,
    time_limit: Duration,
    launcher: Option<Launcher>,
    cache: Option<&'a Cache>,
    lock: Option<&'a Lock>,
    pub assembler: Assembler<'a>,
    /// By the paths of nvcc and the host compiler.
    makers: Mutex<HashMap<[PathBuf; 2], Maker>>,
}

/// Why a compile stopped: a fault of this kernel, or one that ends the whole command.
enum Stop {
    Kernel(Finding),
    Command(Error),
    /// It read these files unwatched, and so has to run again.
    Unforeseen(Vec<InputPath>),
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Kernel(finding)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Command(error)
    }
}

impl<'a> Compiler<'a> {
    /// A compiler with no launcher and no cache.
    pub fn new(scheduler: &'a Scheduler<'a>, roots: &'a Roots) -> Result<Self> {
        let (machine, root) = (scheduler.machine, &*roots.project);
        origins::check_working_folder(root).map_err(|invalid| {
            Error::new(
                Code::InvalidConfig,
                format!("the project's folder {}", invalid.problem),
                invalid.help,
            )
        })?;
        let time_limit = machine.environment.seconds("PTXBUILD_COMPILE_TIMEOUT", 3600)?;
        Ok(Self {
            machine,
            roots,
            root,
            time_limit,
            launcher: None,
            cache: None,
            lock: None,
            assembler: Assembler::new(scheduler, time_limit),
            makers: Mutex::default(),
        })
    }

    pub fn with_launcher(self, launcher: &[String]) -> Result<Self> {
        Ok(Self {
            launcher: Launcher::find(self.machine.environment, self.root, launcher)?,
            ..self
        })
    }

    /// Skips ptxas for bytes that `cache` has seen it accept.
    pub fn with_cache(self, cache: &'a Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Expects each output to read the headers of its record, which saves a second attempt.
    pub fn with_lock(self, lock: &'a Lock) -> Self {
        Self { lock: Some(lock), ..self }
    }

    pub fn maker(&self, toolkit: &Toolkit) -> Maker {
        let key = [toolkit.nvcc.clone(), toolkit.host.compiler.path.clone()];
        let mut makers = self.makers.lock().unwrap_or_else(PoisonError::into_inner);
        *makers.entry(key).or_insert_with(|| {
            Maker::of(self.root, toolkit, self.launcher.as_ref().map(Launcher::words))
        })
    }

    /// PTX that ptxas has accepted.
    pub fn compile(&self, output: &Output, toolkit: &Toolkit) -> Result<Result<Compiled, Finding>> {
        let mut compiled = match self.compile_only(output, toolkit)? {
            Ok(compiled) if !compiled.is_assembled => compiled,
            done => return Ok(done),
        };
        let Compiled { record, ptx, .. } = &compiled;
        let verdict = Hash::of_parts(
            [&*record.hash.to_string(), &record.build.to_string()]
                .into_iter()
                .chain(output.machine_arguments()),
        );
        if !self.cache.is_some_and(|cache| cache.has_mark(verdict)) {
            if let Err(lines) =
                self.assembler.check(output, toolkit, ptx, record.interface.entries.len())?
            {
                return Ok(Err(does_not_assemble(output, &output.path, output.arch, &lines)));
            }
            self.cache.inspect(|cache| cache.mark(verdict));
        }
        compiled.is_assembled = true;
        Ok(Ok(compiled))
    }

    /// The [`Types`](crate::types::Types) of what `record` describes, as JSON. They are in the DWARF of a second compile, with `-G`.
    pub fn types(&self, output: &Output, toolkit: &Toolkit, record: &Record) -> Result<Outcome> {
        let folder = self.machine.scratch_folder()?;
        let scratch = folder.path();
        // Code that asks for this macro must not take another turn than it did for the PTX.
        let has_debugging =
            output.flags.iter().any(|flag| matches!(flag.parts().0, "G" | "device-debug"));
        let anchor =
            [ANCHOR, if has_debugging { "" } else { "#undef __CUDACC_DEBUG__\n" }].concat();
        fs::write(scratch.join(ANCHOR_FILE), anchor).cannot("write to", scratch)?;
        let mut debug = output.clone();
        debug.flags.retain(|flag| !flag.is_about_debugging());
        let origins = Origins::new(self.roots, &debug, toolkit, scratch);
        let run = self.run_nvcc(
            self.command(&debug, toolkit, &origins, scratch).arg("-G"),
            toolkit,
            &origins,
            scratch,
        )?;
        if let Some(reason) =
            freshness::staleness(output, record, &Snapshot::new(self.roots))?.first()
        {
            let finding = Finding::about(Code::Stale, &output.path, "is stale already")
                .detail(reason.to_string());
            return Err(finding.help("run the command again").into());
        }
        if !run.succeeded() {
            self.machine.check_scratch_room(&run.text())?;
            return Ok(Err(failure(output, &run, &format!("with -G, nvcc {}", run.exit)).details));
        }
        let read = || {
            let ptx = files::read(&scratch.join(OUTPUT_FILE), Limit::PTX)
                .map_err(|cause| cause.to_string())?;
            let types = dwarf::read_types(&String::from_utf8_lossy(&ptx), &record.interface)?;
            serde_json::to_vec(&types).map_err(|error| error.to_string())
        };
        Ok(read()
            .map(|bytes| Product { bytes, messages: Vec::new() })
            .map_err(|cause| vec![format!("{} with -G: {cause}", output.source)]))
    }

    /// For a caller that is about to run ptxas anyway.
    pub fn compile_only(
        &self,
        output: &Output,
        toolkit: &Toolkit,
    ) -> Result<Result<Compiled, Finding>> {
        let records = self.lock.map_or(&[][..], |lock| lock.versions(&output.path));
        let seen =
            records.iter().filter_map(Locked::compiled).flat_map(|record| &record.inputs.seen);
        let mut expected: Vec<InputPath> = seen
            .filter(|seen| matches!(seen, Seen::Header(..) | Seen::Present(_) | Seen::Lookalike(_)))
            .map(|seen| seen.path().clone())
            .collect();
        for _ in 0..MOST_ATTEMPTS {
            match self.run_steps(output, toolkit, &expected) {
                Ok(compiled) => return Ok(Ok(compiled)),
                Err(Stop::Kernel(finding)) => {
                    self.machine.check_scratch_room(&finding.message())?;
                    return Ok(Err(finding));
                }
                Err(Stop::Command(error)) => return Err(error),
                Err(Stop::Unforeseen(paths)) => expected.extend(paths),
            }
        }
        Ok(Err(stale_already(output, expected.last().map_or("a header", InputPath::as_str))))
    }

    fn run_steps(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        expected: &[InputPath],
    ) -> Result<Compiled, Stop> {
        let folder = self.machine.scratch_folder()?;
        let scratch = folder.path();
        fs::write(scratch.join(ANCHOR_FILE), ANCHOR).cannot("write to", scratch)?;
        let origins = Origins::new(self.roots, output, toolkit, scratch);
        let watch = Watch::start(output, &origins, expected)?;
        let run = self.run_nvcc(
            self.command(output, toolkit, &origins, scratch),
            toolkit,
            &origins,
            scratch,
        )?;
        if !run.succeeded() {
            return Err(rejected(self.root, output, &run).into());
        }

        let written = files::read(&scratch.join(OUTPUT_FILE), Limit::PTX);
        let written = written.map_err(|cause| {
            failure(
                output,
                &run,
                &format!("nvcc reported success, but left no PTX to read: {cause}"),
            )
        })?;
        let ptx = origins.rewrite_file_directives(&text::with_lf(&written));
        let interface = check_new_ptx(output, toolkit, &run, &ptx)?;
        let reading = headers::read(output, &origins, scratch, &watch)?.map_err(|doubt| match doubt {
Doubt::NoMarkers => failure(output, &run, "nvcc kept no preprocessed source with line markers, so its headers are unknown").into(),
Doubt::NotUtf8(header) => {
let cause = format!("the name of {} is not UTF-8, so it cannot be recorded", header.display());
failure(output, &run, &cause).help("rename that header").into() }
Doubt::Changed(path) => stale_already(output, &path).into(),
Doubt::Unforeseen(paths) => Stop::Unforeseen(paths),
})?;

        let recipe = output.recipe();
        let record = Record {
            path: output.path.clone(),
            kernel: output.name.clone(),
            seal: reading.inputs.seal(&recipe),
            recipe,
            inputs: reading.inputs.clone(),
            build: toolkit.facts.build,
            host: Some(THIS_SYSTEM),
            interface: interface.sorted(),
            hash: FileKind::Ptx.hash(&ptx),
            types: Default::default(),
            resources: Default::default(),
        };
        let warnings = warnings(output, toolkit, &run, &reading, &record, &ptx, scratch);
        Ok(Compiled {
            record,
            ptx,
            maker: self.maker(toolkit),
            warnings,
            is_assembled: !output.assemble,
        })
    }

    fn run_nvcc(
        &self,
        command: Command,
        toolkit: &Toolkit,
        origins: &Origins,
        scratch: &Path,
    ) -> Result<Finished> {
        let command = command.cwd(&origins.working_folder);
        self.machine.progress.detail(&command.to_string());
        let Some(launcher) = &self.launcher else { return command.run() };
        let header_folders =
            &[toolkit.facts.include_folders.clone(), origins.sdk_folders()].concat();
        launcher.run(command, &Places { root: self.root, scratch, header_folders })
    }

    fn command(
        &self,
        output: &Output,
        toolkit: &Toolkit,
        origins: &Origins,
        scratch: &Path,
    ) -> Command {
        let source = output.source.as_str();
        // This option's value cannot be quoted. It only feeds a checksum, so any fixed spelling does.
        let label =
            source.replace(|c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c), "_");
        let folders = origins.include_folders();
        let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
        let sdks = origins.sdk_folders();
        toolkit
            .nvcc_command(scratch)
            .time_limit(self.time_limit)
            .args([
                "-ptx",
                &format!("-arch={}", output.arch.compute_name()),
                &format!("-std={}", output.std),
            ])
            .args([
                "-Wno-deprecated-gpu-targets",
                "-Xcudafe",
                &format!("--orig_src_path_name={label}"),
            ])
            .args(["-include".as_ref(), scratch.join(ANCHOR_FILE).as_os_str()])
            .args(sdks.iter().flat_map(|sdk| toolkit.host.trim_file_macro_arguments(sdk)))
            .args(toolkit.file_macro_arguments(self.root, self.launcher.is_some()))
            .args(toolkit.host.include_arguments(&folders))
            .args(flags::relative_system_headers(output, toolkit))
            .args(output.flags.iter().flat_map(|flag| flag.arguments()))
            // The kept source names every header for free, where -MD would preprocess again.
            .args(["--keep".as_ref(), "--keep-dir".as_ref(), scratch.as_os_str()])
            .args(if output.source.as_str().ends_with(".cu") { &[][..] } else { &["-x", "cu"] })
            .arg(if source.starts_with('-') { format!("./{source}") } else { source.to_owned() })
            .args(["-o".as_ref(), scratch.join(OUTPUT_FILE).as_os_str()])
    }
}
