//! The compiles of an output, each with proof of what it read.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use tempfile::TempDir;

use super::findings::{self, check_new_ptx, failure, rejected, stale_already};
use super::id::CompilerId;
use crate::config::{FileKind, InputPath, RelPath, Roots};
use crate::cuda::Compiler;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::graph::{Output, Project, TypesWanted};
use crate::lock::{Compilation, Inputs, Record, Seen};
use crate::system::Machine;
use crate::system::process::Finished;
use crate::toolchain::host_compiler::PreparedCompiler;
use crate::toolchain::{Toolkit, isa_above_ceiling};
use crate::tools::flags::Purpose;
use crate::tools::inputs::headers::{self, Doubt, Reading, Watch};
use crate::tools::inputs::origins::{self, Origins};
use crate::tools::nvcc::{self, LOWERED_FILE, Launcher, Places, kept};
use crate::tools::product::{Attempt, Notes, OUTPUT_FILE, Product};
use crate::tools::{dwarf, nvrtc};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;
use crate::util::parallel::locked;
use crate::util::text::{self, Invalid};

/// A second attempt knows all that the first read, unless the inputs keep changing.
const MOST_ATTEMPTS: usize = 3;

pub struct Compiles<'a> {
    machine: &'a Machine<'a>,
    roots: &'a Roots,
    time_limit: Duration,
    launcher: Option<Launcher>,
    /// Each output is expected to read the headers of its record here, which saves a second attempt.
    pub project: Option<&'a Project>,
    /// By the paths of the toolkit's programs.
    ids: Mutex<HashMap<Vec<PathBuf>, CompilerId>>,
    /// What each compile left for its debug compile; or `None`, once that has started.
    handovers: Mutex<HashMap<RelPath, Option<(TempDir, Inputs)>>>,
}

/// A compile whose inputs are known.
struct Witnessed<T> {
    scratch: TempDir,
    run: Finished,
    reading: Reading,
    result: T,
}

impl<'a> Compiles<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        roots: &'a Roots,
        launcher: &[String],
        time_limit: Duration,
    ) -> Result<Self> {
        let launcher = Launcher::find(machine.environment, &roots.project, launcher)?;
        let (ids, handovers) = Default::default();
        Ok(Self { machine, roots, time_limit, launcher, project: None, ids, handovers })
    }

    pub fn id(&self, toolkit: &Toolkit) -> CompilerId {
        let launcher = self.launcher.as_ref().filter(|_| toolkit.host_compiler.is_some());
        *locked(&self.ids).entry(toolkit.programs().cloned().collect()).or_insert_with(|| {
            CompilerId::of(&self.roots.project, toolkit, launcher.map(Launcher::words))
        })
    }

    /// PTX that obeys the policy.
    pub fn compile(&self, output: &Output, toolkit: &Toolkit) -> Attempt<Product> {
        let judge = |origins: &Origins, run: &Finished| {
            if !run.succeeded() {
                return Err(rejected(origins.root, output, toolkit, run));
            }
            let written = written(OUTPUT_FILE, output, origins, run)?;
            let ptx = origins.rewrite_file_directives(&text::with_lf(&written));
            Ok((check_new_ptx(output, toolkit, run, &ptx)?.sorted(), ptx))
        };
        let Witnessed { scratch, run, reading, result: (interface, bytes) } =
            self.witness(output, Purpose::Ptx, toolkit, judge)?;
        let warnings = findings::warnings(output, toolkit, &run, &reading, &bytes, scratch.path());
        // A wrapper or a launcher may expect to see the source itself.
        if output.types != TypesWanted::No
            && toolkit.host_compiler.is_some()
            && self.id(toolkit).is_plain
        {
            let handover = Some((scratch, reading.inputs.clone()));
            locked(&self.handovers).entry(output.path.clone()).or_insert(handover);
        }
        let notes = Notes { inputs: Some(reading.inputs), interface: Some(interface), warnings };
        Ok(Product { bytes, notes })
    }

    /// What [`dwarf::read_types`] takes. After the other compile, this one need not preprocess again.
    /// Beside it, there is a core to spare for that.
    pub fn compile_for_debugging(&self, output: &Output, toolkit: &Toolkit) -> Attempt<Product> {
        let judge = |origins: &Origins, run: &Finished| {
            if !run.succeeded() {
                return Err(failure(output, run, &format!("{}, with -G", run.exit)));
            }
            let mut bytes = written(OUTPUT_FILE, output, origins, run)?;
            if toolkit.host_compiler.is_some() {
                bytes.push(dwarf::SEPARATOR as u8);
                bytes.extend(written(LOWERED_FILE, output, origins, run)?);
            }
            Ok(bytes)
        };
        let handover = locked(&self.handovers).insert(output.path.clone(), None).flatten();
        if let Some((scratch, inputs)) = handover
            && let Some(host) = &toolkit.host_compiler
            && let Some(source) = kept::as_input(scratch.path())
        {
            let origins = Origins::new(self.roots, output, toolkit, scratch.path());
            let (run, _) = self.run_nvcc(
                output,
                Purpose::DebugInformation(Some(&source)),
                toolkit,
                host,
                &origins,
            )?;
            // A failure is worded the same on every machine if it comes from the source itself.
            if let Ok(bytes) = judge(&origins, &run) {
                return Ok(product(bytes, inputs));
            }
        }
        let done = self.witness(output, Purpose::DebugInformation(None), toolkit, judge)?;
        Ok(product(done.result, done.reading.inputs))
    }

    pub fn optix_ir(&self, output: &Output, toolkit: &Toolkit) -> Attempt<Product> {
        let judge = |origins: &Origins, run: &Finished| match run.succeeded() {
            true => written(OUTPUT_FILE, output, origins, run),
            false => Err(rejected(origins.root, output, toolkit, run)),
        };
        let done = self.witness(output, Purpose::OptixIr, toolkit, judge)?;
        Ok(product(done.result, done.reading.inputs))
    }

    /// The PTX of the source followed by `questions`; or if that does not compile, the compiler's messages.
    pub fn ask(&self, output: &Output, toolkit: &Toolkit, questions: &str) -> Attempt<Product> {
        let judge = |origins: &Origins, run: &Finished| match run.succeeded() {
            true => written(OUTPUT_FILE, output, origins, run),
            false if run.text().contains("error") => Ok(run.text().into_bytes()),
            false => Err(failure(output, run, &format!("{}, with -G", run.exit))),
        };
        let done = self.witness(output, Purpose::Questions(questions), toolkit, judge)?;
        Ok(product(done.result, done.reading.inputs))
    }

    /// Compiles until the compiler has read only what was hashed before it started. `judge` reads its result.
    fn witness<T>(
        &self,
        output: &Output,
        purpose: Purpose,
        toolkit: &Toolkit,
        judge: impl Fn(&Origins, &Finished) -> Result<T, Finding>,
    ) -> Attempt<Witnessed<T>> {
        if let Some(refusal) = isa_above_ceiling(output, toolkit) {
            return Err(refusal.into());
        }
        let mut expected = self.recorded_headers(output);
        for _ in 0..MOST_ATTEMPTS {
            let scratch = self.machine.scratch_folder()?;
            let origins = Origins::new(self.roots, output, toolkit, scratch.path());
            let watch = Watch::start(output, &origins, &expected)?;
            let (run, entered) = match &toolkit.host_compiler {
                Some(host) => self.run_nvcc(output, purpose, toolkit, host, &origins)?,
                None => nvrtc::compile(
                    self.machine,
                    output,
                    purpose,
                    toolkit,
                    &origins,
                    watch.foreseen(),
                    self.time_limit,
                )?,
            };
            let fault = match judge(&origins, &run) {
                Ok(result) => match headers::read(output, &origins, &watch, entered)? {
                    Ok(reading) => return Ok(Witnessed { scratch, run, reading, result }),
                    Err(Doubt::Unforeseen(paths)) => {
                        expected.extend(paths);
                        continue;
                    }
                    Err(Doubt::Changed(path)) => stale_already(output, &path),
                    Err(Doubt::NoMarkers) => findings::no_markers(output, &run),
                    Err(Doubt::NotUtf8(header)) => findings::not_utf8(output, &run, &header),
                },
                Err(fault) => fault,
            };
            self.machine.check_scratch_room(&fault.message())?;
            return Err(fault.into());
        }
        Err(stale_already(output, expected.last().map_or("a header", InputPath::as_str)).into())
    }

    /// What this very compile gave before, if NVRTC has only numbered its registers otherwise now.
    pub fn as_recorded(
        &self,
        output: &Output,
        new: &Product,
        hash: Hash,
    ) -> Option<(Vec<u8>, Hash)> {
        let project = self.project.filter(|_| output.toolchain.compiler == Compiler::Nvrtc)?;
        let record = project.versions(&output.path).first().filter(|it| it.hash != hash)?;
        let is_the_same = |it: &&Compilation| {
            it.recipe == output.recipe() && Some(&it.inputs) == new.notes.inputs.as_ref()
        };
        record.compilation().filter(is_the_same)?;
        let old = text::with_lf(&FileKind::Ptx.read(self.roots, &output.path).ok()??);
        let holds = record.hash == FileKind::Ptx.hash(&old)
            && nvrtc::differ_only_in_registers(&old, &new.bytes);
        holds.then_some((old, record.hash))
    }

    fn recorded_headers(&self, output: &Output) -> Vec<InputPath> {
        let records = self.project.iter().flat_map(|project| project.versions(&output.path));
        let seen = records.filter_map(Record::compilation).flat_map(|it| &it.inputs.seen);
        seen.filter(|seen| matches!(seen, Seen::Header(..) | Seen::Present(_) | Seen::Lookalike(_)))
            .map(|seen| seen.path().clone())
            .collect()
    }

    /// Also returns the headers that it says it read.
    fn run_nvcc(
        &self,
        output: &Output,
        purpose: Purpose,
        toolkit: &Toolkit,
        host: &PreparedCompiler,
        origins: &Origins,
    ) -> Result<(Finished, BTreeSet<PathBuf>)> {
        origins::check_working_folder(origins.root).map_err(|Invalid { problem, help }| {
            Error::new(Code::InvalidConfig, format!("the project's folder {problem}"), help)
        })?;
        let command =
            nvcc::command(output, purpose, toolkit, host, origins, self.launcher.is_some())?;
        let command = command.time_limit(self.time_limit);
        self.machine.progress.detail(&command.to_string());
        let header_folders =
            &[toolkit.facts.include_folders.clone(), origins.sdk_folders()].concat();
        let places = Places { root: origins.root, scratch: origins.scratch, header_folders };
        let run = match &self.launcher {
            Some(launcher) => launcher.run(command, &places)?,
            None => command.run()?,
        };
        Ok((run, kept::entered_files(origins.scratch)?))
    }
}

/// The result of a compile, with what it read.
fn product(bytes: Vec<u8>, inputs: Inputs) -> Product {
    Product { bytes, notes: Notes { inputs: Some(inputs), ..Notes::default() } }
}

fn written(
    name: &str,
    output: &Output,
    origins: &Origins,
    run: &Finished,
) -> Result<Vec<u8>, Finding> {
    let what = if name == OUTPUT_FILE { "PTX" } else { "lowered source" };
    files::read(&origins.scratch.join(name), Limit::PTX).map_err(|cause| {
        failure(output, run, &format!("reported success, but left no {what} to read: {cause}"))
    })
}
