//! `verify`: compiles from scratch and compares with the committed files.
//!
//! The lock only says which nvcc to use, and that must still satisfy the pin. No hash in it is
//! believed, and no cache or launcher takes part.

use std::collections::BTreeSet;
use std::path::Path;

use super::shared::load_project;
use super::shared::rebuilt::RebuildOptions;
use crate::check::{Departed, Status, Survey};
use crate::commit::gate::portability;
use crate::config::{FileKind, LOCK_FILE, RelPath};
use crate::cuda::NvccVersion;
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::{CacheUse, Executor, Made, MakeOptions, Order, Provenance, Toolkits, frozen};
use crate::graph::{Artifact, Output, Project, Selection};
use crate::lock::Record;
use crate::ptx::Unloadable;
use crate::ptx::diff::{Comparison, Program};
use crate::system::{Machine, git};
use crate::toolchain::layout;
use crate::types::compare::{Context, Contract};

#[derive(Debug)]
pub struct VerifyReport {
    pub verdicts: Vec<Verification>,
    pub binaries: Vec<Verification>,
    /// About PTX that there is no source to compile for, and about the compilers.
    pub findings: Vec<Finding>,
}

#[derive(Debug, serde::Serialize)]
pub struct Verification {
    pub name: String,
    pub path: RelPath,
    pub status: Provenance,
    /// Always false. It gives the JSON the shape of `rebuild`'s.
    written: bool,
    pub nvcc: NvccVersion,
    /// Whether the compile gave the committed bytes, line ends aside.
    pub reproduced: bool,
    pub differing_entries: Vec<String>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

pub fn run(machine: &Machine, root: &Path, options: &RebuildOptions) -> Result<VerifyReport> {
    // A rebuild in between would show us half of its files.
    let _lock = machine.lock_folder(root, "working on this project")?;
    let project = load_project(machine.environment, root)?;
    let selection = Selection::new(&project, &options.kernels)?;
    let survey = Survey::take(&project)?;
    let order = Order::new(&survey, &selection, true);
    let MakeOptions { jobs, toolkits, .. } = &options.make;
    let executor = Executor::new(machine, &project.roots, *jobs, &[], CacheUse::None)?;
    let mut toolkits = Toolkits::new(machine, &project, toolkits)?;
    toolkits.must_be_as_recorded = true;
    let results = order.make(&executor.expecting(&project), &mut toolkits)?;

    let (mut verdicts, mut binaries) = (Vec::new(), Vec::new());
    for status in &order.due {
        // A binary whose PTX failed has that as its finding.
        let Some(result) = results.get(status.path()) else { continue };
        // One whose only image another binary needed first was made with the toolkit of its PTX.
        let of_ptx = || toolkits.used.get(&status.artifact.action()?.output().path);
        let Some(toolkit) = toolkits.used.get(status.path()).or_else(of_ptx) else { continue };
        let list = if status.artifact.binary().is_some() { &mut binaries } else { &mut verdicts };
        list.push(Verification::of(&project, status, toolkit.facts.build, result)?);
    }

    let departed = survey.departed.iter().filter(|it| selection.has_record(it.record));
    let departed = departed.filter(|it| it.record.interface().is_some());
    let mut findings: Vec<Finding> = departed.map(Departed::finding).collect();
    if selection.is_all() {
        findings.extend(survey.orphan_findings().into_iter().map(Finding::warning));
    }
    let selected = || survey.statuses.iter().filter(|status| selection.has(status.artifact));
    let mut of_ptxas = frozen::verdicts(machine, &project, selected(), &options.make)?;
    for status in selected() {
        findings.extend(of_ptxas.remove(status.path()).flatten());
        match status.artifact {
            Artifact::Frozen(_) => findings.extend(of_frozen(status)),
            // The survey has generated them again.
            Artifact::Bindings(_) => findings.extend(status.findings()),
            Artifact::Ptx(_) | Artifact::Binary(_) => {}
        }
    }
    let compilers: BTreeSet<_> = toolkits.used.values().flat_map(|it| it.programs()).collect();
    findings.extend(compilers.iter().filter_map(|program| from_the_project(root, program)));
    Ok(VerifyReport { verdicts, binaries, findings })
}

fn of_frozen(status: &Status) -> Vec<Finding> {
    let skipped =
        Finding::about(Code::Skipped, status.path(), "is frozen, so no compile vouches for it");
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
fn untrue_notes(status: &Status, new: &Record) -> Option<Finding> {
    let old = status.record?;
    let mut lines = Vec::new();
    let differ = |(old, new): (Contract, Contract)| match old.types.zip(new.types) {
        Some((was, _)) if was.are_partial(old.interface) => {
            let strict = Context { is_in_sources: &|_| true, is_looked_up: &|_| true };
            !old.changes_to(new, strict).is_empty()
        }
        Some((was, is)) => was != is,
        None => false,
    };
    if new.path.is_unkept() && old.interface() != new.interface() {
        lines.push("its entries or variables differ".to_owned());
    }
    if old.contract().zip(new.contract()).is_some_and(differ) {
        lines.push("its types differ".to_owned());
    }
    for (gpu, entries) in &old.resources {
        if new.resources.get(gpu).is_some_and(|new| new != entries) {
            lines.push(format!("its resources on {gpu} differ"));
        }
    }
    let problem = format!("has a record in {LOCK_FILE} that its compile does not give");
    let finding = Finding::about(Code::NotReproducible, &new.path, problem);
    let help = "`ptxbuild rebuild --force` records it anew";
    (!lines.is_empty()).then(|| finding.details(lines).help(help))
}

impl Verification {
    fn of(
        project: &Project,
        status: &Status,
        nvcc: NvccVersion,
        result: &Result<Made, Finding>,
    ) -> Result<Self> {
        let mut verdict = Self {
            name: status.artifact.kernel().to_owned(),
            path: status.path().clone(),
            status: Provenance::Failed,
            written: false,
            nvcc,
            reproduced: false,
            differing_entries: Vec::new(),
            findings: Vec::new(),
        };
        match (&status.file, result) {
            (None, _) => verdict.findings = status.findings(),
            (_, Err(failure)) => verdict.findings.push(failure.clone()),
            (Some(file), Ok(made)) => {
                verdict.status = Provenance::Compiled;
                verdict.reproduced = file.hash == made.record.hash;
                verdict.findings.clone_from(&made.findings);
                if verdict.reproduced {
                    verdict.findings.extend(untrue_notes(status, &made.record));
                } else if let Some(output) =
                    status.artifact.output().filter(|it| !it.path.is_unkept())
                {
                    let committed = FileKind::Ptx.read(&project.roots, status.path())?;
                    verdict.explain_ptx(status, output, &committed.unwrap_or_default(), made)?;
                } else {
                    verdict.explain_binary(status);
                }
            }
        }
        Ok(verdict)
    }

    fn not_reproduced(&self) -> Finding {
        Finding::about(Code::NotReproducible, &self.path, "is not what its source compiles to")
    }

    fn explain_binary(&mut self, status: &Status) {
        let causes =
            status.findings().into_iter().filter_map(|it| Some(format!("it {}", it.predicate()?)));
        let help = "`ptxbuild rebuild --force` makes it again";
        self.findings.push(self.not_reproduced().details(causes).help(help));
    }

    fn explain_ptx(
        &mut self,
        status: &Status,
        output: &Output,
        committed: &[u8],
        made: &Made,
    ) -> Result<()> {
        let (ptx, record) = (&made.content.bytes()?, &made.record);
        let unloadable = Unloadable::find(committed);
        let mut finding =
            self.not_reproduced().details(unloadable.map(|fault| format!("it {fault}")));
        match (Program::read(committed), Program::read(ptx)) {
            (Ok(old), Ok(new)) => {
                // With -G the bytes cannot be held to, which the compile has warned of. The code can.
                let varies = output.flags.iter().any(|flag| flag.defeats_reproducibility());
                let comparison = Comparison::of(&old, &new);
                let (was, is) = (&old.interface, &new.interface);
                let same_header = (was.version, was.target) == (is.version, is.target);
                if varies && same_header && unloadable.is_none() && comparison.is_empty() {
                    return Ok(());
                }
                self.differing_entries = comparison.differing_entries();
                finding = finding.details(comparison.against_source());
                if !same_header {
                    finding = finding.detail(format!(
                        "it is ISA {} for {}; nvcc {} gives ISA {} for {}",
                        was.version, was.target, self.nvcc, is.version, is.target
                    ));
                }
            }
            (Err(fault), _) | (_, Err(fault)) => finding = finding.detail(format!("it {fault}")),
        }
        // If the lock has these very bytes, both systems give them, and the file was edited.
        let old = status.record.filter(|old| old.hash != record.hash).and_then(Record::compilation);
        let other_system =
            old.zip(record.compilation()).and_then(|(old, new)| portability::cause(old, new));
        let hides_from_check = status.is_fresh() && other_system.is_none();
        let hidden = format!("{LOCK_FILE} vouches for it, so `check` cannot see this");
        let then = "`ptxbuild diff --base HEAD` then shows how";
        let finding = finding
            .details(status.staleness.iter().map(ToString::to_string))
            .details(other_system)
            .details(hides_from_check.then_some(hidden))
            .help(format!("`ptxbuild rebuild --force {}` replaces it; {then}", self.name))
            .help_for_many(format!("`ptxbuild rebuild --force` replaces them; {then}"));
        self.findings.push(finding);
        Ok(())
    }
}
