//! The two compiles of an output, each with proof of what it read.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use tempfile::TempDir;

use super::command::{self, LOWERED_FILE, Purpose};
use super::findings::{self, check_new_ptx, failure, rejected, stale_already};
use super::headers::{self, Doubt, Reading, Watch};
use super::launcher::{Launcher, Places};
use super::origins::{self, Origins};
use crate::config::{InputPath, RelPath, Roots};
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::graph::{Output, Project, TypesWanted};
use crate::lock::{Inputs, Record, Seen};
use crate::system::Machine;
use crate::system::process::Finished;
use crate::toolchain::{Toolkit, isa_above_ceiling};
use crate::tools::compiler_id::CompilerId;
use crate::tools::dwarf;
use crate::tools::product::{Attempt, Notes, OUTPUT_FILE, Product};
use crate::util::files::{self, Limit};
use crate::util::parallel::locked;
use crate::util::text::{self, Invalid};

/// A second attempt knows all that the first read, unless the inputs keep changing.
const MOST_ATTEMPTS: usize = 3;

pub struct Nvcc<'a> {
    machine: &'a Machine<'a>,
    roots: &'a Roots,
    time_limit: Duration,
    launcher: Option<Launcher>,
    /// Each output is expected to read the headers of its record here, which saves a second attempt.
    pub project: Option<&'a Project>,
    /// By the paths of nvcc and the host compiler.
    ids: Mutex<HashMap<[PathBuf; 2], CompilerId>>,
    /// What each compile left for its debug compile; or `None`, once that has started.
    handovers: Mutex<HashMap<RelPath, Option<(TempDir, Inputs)>>>,
}

/// A run of nvcc whose inputs are known.
struct Witnessed<T> {
    scratch: TempDir,
    run: Finished,
    reading: Reading,
    result: T,
}

impl<'a> Nvcc<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        roots: &'a Roots,
        launcher: &[String],
        time_limit: Duration,
    ) -> Result<Self> {
        origins::check_working_folder(&roots.project).map_err(|Invalid { problem, help }| {
            Error::new(Code::InvalidConfig, format!("the project's folder {problem}"), help)
        })?;
        let launcher = Launcher::find(machine.environment, &roots.project, launcher)?;
        let (ids, handovers) = Default::default();
        Ok(Self { machine, roots, time_limit, launcher, project: None, ids, handovers })
    }

    pub fn id(&self, toolkit: &Toolkit) -> CompilerId {
        let key = [toolkit.nvcc.clone(), toolkit.host_compiler.compiler.path.clone()];
        *locked(&self.ids).entry(key).or_insert_with(|| {
            CompilerId::of(
                &self.roots.project,
                toolkit,
                self.launcher.as_ref().map(Launcher::words),
            )
        })
    }

    /// PTX that obeys the policy.
    pub fn compile(&self, output: &Output, toolkit: &Toolkit) -> Attempt<Product> {
        let judge = |origins: &Origins, run: &Finished| {
            if !run.succeeded() {
                return Err(rejected(origins.root, output, run));
            }
            let written = written(OUTPUT_FILE, output, origins, run)?;
            let ptx = origins.rewrite_file_directives(&text::with_lf(&written));
            Ok((check_new_ptx(output, toolkit, run, &ptx)?.sorted(), ptx))
        };
        let Witnessed { scratch, run, reading, result: (interface, bytes) } =
            self.witness(output, Purpose::Ptx, toolkit, judge)?;
        let warnings = findings::warnings(output, toolkit, &run, &reading, &bytes, scratch.path());
        // A wrapper or a launcher may expect to see the source itself.
        if output.types != TypesWanted::No && self.id(toolkit).is_plain {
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
                return Err(failure(output, run, &format!("with -G, nvcc {}", run.exit)));
            }
            let mut bytes = written(OUTPUT_FILE, output, origins, run)?;
            bytes.push(dwarf::SEPARATOR as u8);
            bytes.extend(written(LOWERED_FILE, output, origins, run)?);
            Ok(bytes)
        };
        let product = |bytes, inputs| Product {
            bytes,
            notes: Notes { inputs: Some(inputs), ..Notes::default() },
        };

        let handover = locked(&self.handovers).insert(output.path.clone(), None).flatten();
        if let Some((scratch, inputs)) = handover
            && let Some(source) = preprocessed_source(scratch.path())
        {
            let origins = Origins::new(self.roots, output, toolkit, scratch.path());
            let run =
                self.run(output, Purpose::DebugInformation(Some(&source)), toolkit, &origins)?;
            // A failure is worded the same on every machine if it comes from the source itself.
            if let Ok(bytes) = judge(&origins, &run) {
                return Ok(product(bytes, inputs));
            }
        }
        let done = self.witness(output, Purpose::DebugInformation(None), toolkit, judge)?;
        Ok(product(done.result, done.reading.inputs))
    }

    /// Runs nvcc until it has read only what was hashed before it started. `judge` reads its result.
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
            let run = self.run(output, purpose, toolkit, &origins)?;
            let fault = match judge(&origins, &run) {
                Ok(result) => match headers::read(output, &origins, &watch)? {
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

    fn recorded_headers(&self, output: &Output) -> Vec<InputPath> {
        let records = self.project.iter().flat_map(|project| project.versions(&output.path));
        let seen = records.filter_map(Record::compilation).flat_map(|it| &it.inputs.seen);
        seen.filter(|seen| matches!(seen, Seen::Header(..) | Seen::Present(_) | Seen::Lookalike(_)))
            .map(|seen| seen.path().clone())
            .collect()
    }

    fn run(
        &self,
        output: &Output,
        purpose: Purpose,
        toolkit: &Toolkit,
        origins: &Origins,
    ) -> Result<Finished> {
        let command = command::new(output, purpose, toolkit, origins, self.launcher.is_some())?;
        let command = command.time_limit(self.time_limit);
        self.machine.progress.detail(&command.to_string());
        let Some(launcher) = &self.launcher else { return command.run() };
        let header_folders =
            &[toolkit.facts.include_folders.clone(), origins.sdk_folders()].concat();
        launcher
            .run(command, &Places { root: origins.root, scratch: origins.scratch, header_folders })
    }
}

fn written(
    name: &str,
    output: &Output,
    origins: &Origins,
    run: &Finished,
) -> Result<Vec<u8>, Finding> {
    let what = if name == OUTPUT_FILE { "PTX" } else { "lowered source" };
    files::read(&origins.scratch.join(name), Limit::PTX).map_err(|cause| {
        failure(output, run, &format!("nvcc reported success, but left no {what} to read: {cause}"))
    })
}

/// Gives the source that nvcc kept in `scratch` the ending by which it takes one as preprocessed.
fn preprocessed_source(scratch: &Path) -> Option<PathBuf> {
    let [kept] = &headers::kept_sources(scratch)[..] else { return None };
    let source = scratch.join("preprocessed.cup");
    fs::rename(kept, &source).ok().map(|()| source)
}
