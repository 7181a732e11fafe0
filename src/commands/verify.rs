//! `verify`: compiles from scratch and compares with the committed files.
//!
//! The lock only says which nvcc to use, and that must still satisfy the pin. No hash in it is
//! believed, and no cache or launcher takes part.

use std::collections::BTreeSet;

use std::path::Path;

use crate::check::binary::BinaryStatus;
use crate::check::status::OutputStatus;
use crate::check::{FrozenStatus, Snapshot, Survey};
use crate::compile::{Provenance, portability};
use crate::config::{FileKind, LOCK_FILE, RelPath};
use crate::cuda::NvccVersion;
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Output, Project};
use crate::lock::Record;
use crate::pipeline::make::{Builder, Built, BuiltBinary, Order, Reuse};
use crate::pipeline::{RebuildOptions, Selection, load_project, require_sdks};
use crate::ptx::Unloadable;
use crate::ptx::diff::{Comparison, Program};
use crate::system::{Machine, git};
use crate::toolchain::layout;

#[derive(Debug)]
pub struct VerifyReport {
    pub verdicts: Vec<Verification>,
    pub binaries: Vec<Verification>,
    /// About PTX that there is no source to compile for, and about the compilers.
    pub findings: Vec<Finding>,
}

#[derive(Debug)]
pub struct Verification {
    pub name: String,
    pub path: RelPath,
    pub build: NvccVersion,
    pub provenance: Provenance,
    /// Whether the compile gave the committed bytes, line ends aside.
    pub is_reproduced: bool,
    pub differing_entries: Vec<String>,
    pub findings: Vec<Finding>,
}

pub fn run(machine: &Machine, root: &Path, options: &RebuildOptions) -> Result<VerifyReport> {
    // A rebuild in between would show us half of its files.
    let _lock = machine.lock_folder(root, "working on this project")?;
    let project = load_project(machine.environment, root)?;
    let selection = Selection::new(&project, &options.kernels)?;
    let snapshot = Snapshot::new(&project.roots);
    let survey = Survey::take(&project, &snapshot)?;
    let order = Order::new(&survey, &selection, true);
    order.stale.iter().try_for_each(|status| require_sdks(&project, status.output))?;
    let made = Builder { machine, project: &project, options, reuse: Reuse::Distrust }
        .make(&order, &snapshot)?;

    let (mut verdicts, mut binaries) = (Vec::new(), Vec::new());
    for status in &order.stale {
        let Output { name, path, .. } = status.output;
        let verdict = Verification::new(name, path, made.toolkits[path].facts.build);
        verdicts.push(verdict.of_ptx(&project, status, &made.outputs[path])?);
    }
    for status in &order.binaries {
        let path = &status.binary.path;
        // One whose PTX failed has that as its finding.
        if let Some(result) = made.binaries.get(path) {
            let toolkit = made
                .toolkits
                .get(path)
                .or_else(|| made.toolkits.get(status.binary.inputs().next()?));
            binaries.extend(toolkit.map(|toolkit| {
                Verification::new(&status.binary.name, path, toolkit.facts.build)
                    .of_binary(status, result)
            }));
        }
    }
    let compilers: BTreeSet<_> = made
        .toolkits
        .values()
        .flat_map(|toolkit| [&toolkit.nvcc, &toolkit.host.compiler.path])
        .collect();

    let departed = survey.departed.iter().filter(|(record, _)| selection.has_record(record));
    let orphans = survey.orphan_findings().into_iter().filter(|_| selection.is_all());
    let findings =
        departed.map(|(record, _)| survey.departure(record)).chain(orphans.map(Finding::warning));
    let frozen = survey.frozen.iter().filter(|status| selection.has_frozen(status.output));
    let findings = findings.chain(frozen.flat_map(of_frozen));
    let distrusted = compilers.iter().filter_map(|program| from_the_project(root, program));
    Ok(VerifyReport { verdicts, binaries, findings: findings.chain(distrusted).collect() })
}

fn of_frozen(status: &FrozenStatus) -> Vec<Finding> {
    let skipped = Finding::about(
        Code::Skipped,
        &status.output.path,
        "is frozen, so no compile vouches for it",
    );
    let skipped = skipped.help("review its changes as text, or with `ptxbuild diff`").warning();
    status.findings().into_iter().chain([skipped]).collect()
}

/// A change under review can bring a compiler that gives whatever bytes it has committed.
fn from_the_project(root: &Path, program: &Path) -> Option<Finding> {
    let checkout = git::checkout_of(root).unwrap_or(root);
    let is_inside = |path: &Path| layout::below(path, checkout).is_some();
    let folder = layout::resolve(program.parent()?);
    if !is_inside(&folder) && !is_inside(&layout::resolve(program)) {
        return None;
    }
    let problem =
        format!("verify ran {}, which lies in the checkout that it is to judge", program.display());
    let help = "for a change that you do not trust, name your own nvcc with --nvcc, and see that `host-compiler` is not set";
    Some(Finding::statement(Code::ProjectCompiler, problem).help(help).warning())
}

/// The lock's types and resources guard the host and the policy, so they must be true too.
fn untrue_notes(status: &OutputStatus, new: &Record) -> Option<Finding> {
    let old = status.current_record()?;
    let types = old
        .types
        .known()
        .zip(new.types.known())
        .is_some_and(|(old, new)| old != new)
        .then(|| "its types differ".to_owned());
    let gpus =
        old.resources.iter().filter(|(gpu, entries)| new.resources.get(gpu) != Some(entries));
    let lines: Vec<String> = types
        .into_iter()
        .chain(gpus.map(|(gpu, _)| format!("its resources on {gpu} differ")))
        .collect();
    let finding = Finding::about(
        Code::NotReproducible,
        &new.path,
        format!("has a record in {LOCK_FILE} that its compile does not give"),
    );
    (!lines.is_empty())
        .then(|| finding.details(lines).help("`ptxbuild rebuild --force` records it anew"))
}

impl Verification {
    fn new(name: &str, path: &RelPath, build: NvccVersion) -> Self {
        Self {
            name: name.to_owned(),
            path: path.clone(),
            build,
            provenance: Provenance::Failed,
            is_reproduced: false,
            differing_entries: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn of_ptx(
        mut self,
        project: &Project,
        status: &OutputStatus,
        result: &Result<Built, Finding>,
    ) -> Result<Self> {
        match (&status.file, result) {
            (None, _) => self.findings = status.findings(),
            (_, Err(failure)) => self.findings.push(failure.clone()),
            (Some(file), Ok(built)) => {
                self.provenance = Provenance::Compiled;
                self.findings.clone_from(&built.findings);
                self.is_reproduced = file.hash == built.record.hash;
                if self.is_reproduced {
                    self.findings.extend(untrue_notes(status, &built.record));
                } else {
                    let committed =
                        FileKind::Ptx.read(&project.roots, &self.path)?.unwrap_or_default();
                    self.explain_difference(status, &committed, &built.ptx.bytes()?, &built.record);
                }
            }
        }
        Ok(self)
    }

    fn of_binary(mut self, status: &BinaryStatus, result: &Result<BuiltBinary, Finding>) -> Self {
        match (&status.file, result) {
            (None, _) => self.findings = status.findings(),
            (_, Err(failure)) => self.findings.push(failure.clone()),
            (Some(file), Ok(built)) => {
                self.provenance = Provenance::Compiled;
                self.is_reproduced = file.hash == built.record.hash;
                let finding = Finding::about(
                    Code::NotReproducible,
                    &self.path,
                    "is not what its source compiles to",
                );
                let causes = status
                    .findings()
                    .into_iter()
                    .filter_map(|finding| Some(format!("it {}", finding.predicate()?)));
                self.findings.extend((!self.is_reproduced).then(|| {
                    finding.details(causes).help("`ptxbuild rebuild --force` makes it again")
                }));
            }
        }
        self
    }

    fn explain_difference(
        &mut self,
        status: &OutputStatus,
        committed: &[u8],
        ptx: &[u8],
        record: &Record,
    ) {
        let unloadable = Unloadable::find(committed);
        let mut finding =
            Finding::about(Code::NotReproducible, &self.path, "is not what its source compiles to")
                .details(unloadable.map(|fault| format!("it {fault}")));
        match (Program::read(committed), Program::read(ptx)) {
            (Ok(old), Ok(new)) => {
                // With -G the bytes cannot be held to, which the compile has warned of. The code can.
                let varies = status.output.flags.iter().any(|flag| flag.defeats_reproducibility());
                let comparison = Comparison::of(&old, &new);
                let (was, is) = (&old.interface, &new.interface);
                let same_header = (was.version, was.target) == (is.version, is.target);
                if varies && same_header && unloadable.is_none() && comparison.is_empty() {
                    return;
                }
                self.differing_entries = comparison.differing_entries();
                finding = finding.details(comparison.against_source());
                if !same_header {
                    finding = finding.detail(format!(
                        "it is ISA {} for {}; nvcc {} gives ISA {} for {}",
                        was.version, was.target, self.build, is.version, is.target
                    ));
                }
            }
            (Err(fault), _) | (_, Err(fault)) => finding = finding.detail(format!("it {fault}")),
        }
        let other_system = status.record.and_then(|old| portability::cause(old, record));
        let hides_from_check = status.is_fresh() && other_system.is_none();
        let finding = finding
            .details(status.staleness.iter().map(ToString::to_string))
            .details(other_system)
            .details(hides_from_check.then(|| format!("{LOCK_FILE} vouches for it, so `check` cannot see this")))
            .help(format!("`ptxbuild rebuild --force {}` replaces it; `ptxbuild diff --base HEAD` then shows how", self.name))
            .help_for_many("`ptxbuild rebuild --force` replaces them; `ptxbuild diff --base HEAD` then shows how");
        self.findings.push(finding);
    }
}
