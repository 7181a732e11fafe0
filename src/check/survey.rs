//! The plan, the locks and the disk, side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::file::PtxFile;
use super::host::HostView;
use super::snapshot::Snapshot;
use super::status::Status;
use super::strays::{self, Departed};
use super::{gpus, images};
use crate::config::{FileKind, LOCK_FILE, RelPath};
use crate::cuda::{Compiler, NvccVersion, Pin};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Artifact, Project};
use crate::host::lookups::Checked;
use crate::lock::Record;
use crate::util::{parallel, text};

pub struct Survey<'a> {
    pub project: &'a Project,
    /// In the order of the project's artifacts.
    pub statuses: Vec<Status<'a>>,
    pub departed: Vec<Departed<'a>>,
    /// PTX among the outputs that has neither a source nor a record.
    pub orphans: Vec<(RelPath, PtxFile)>,
}

impl<'a> Survey<'a> {
    pub fn take(project: &'a Project) -> Result<Self> {
        let snapshot = Snapshot::new(&project.roots);
        let mut statuses: Vec<Status> = Vec::new();
        // What is made from PTX is judged by the records that were chosen for that.
        let artifacts = project.artifacts();
        let (ptx, derived) = artifacts.split_at(project.ptx_paths().count());
        for artifacts in [ptx, derived].into_iter().filter(|artifacts| !artifacts.is_empty()) {
            let chosen = statuses.iter().filter_map(|status| status.record);
            let others = HostView::new(project, project.records().chain(chosen));
            // One file is often half of all the PTX, so those with the most entries start first.
            let entries = |artifact: &Artifact| {
                Some(others.record(artifact.path())?.interface()?.entries.len())
            };
            let mut order: Vec<&Artifact> = artifacts.iter().collect();
            order.sort_by_cached_key(|artifact| Reverse(entries(artifact)));
            let taken =
                parallel::map(&order, parallel::threads_for_files(order.len()), |artifact| {
                    Status::take(project, artifact, &snapshot, &others)
                });
            statuses.extend(taken.into_iter().collect::<Result<Vec<_>>>()?);
        }
        statuses.sort_by_cached_key(|status| project.position(status.path()));
        let (departed, orphans) = (strays::departed(project), strays::orphans(project)?);
        find_predecessors(project, &mut statuses[..ptx.len()], &departed, &snapshot)?;
        Ok(Self { project, statuses, departed, orphans })
    }

    /// The survey, and all that is wrong with the project.
    pub fn with_findings(project: &'a Project) -> Result<(Self, Checked)> {
        // While the lock has a conflict, nothing that follows from it alone counts.
        let is_conflicted = project.committed.lock.is_conflicted;
        let lookups = || HostView::new(project, project.records()).lookups();
        let (survey, lookups) = if project.hosts.is_empty() || is_conflicted {
            (Self::take(project), Ok(Checked::default()))
        } else {
            parallel::both(|| Self::take(project), lookups)
        };
        let (survey, lookups) = (survey?, lookups?);
        let counts =
            |status: &&Status| !is_conflicted || status.artifact.kind() != FileKind::Bindings;

        let mut findings = Vec::from_iter(survey.lock_conflict());
        findings.extend(survey.statuses.iter().filter(counts).flat_map(Status::findings));
        let records = survey.statuses.iter().filter_map(|status| status.record);
        let read = |path: &RelPath| FileKind::Ptx.read(&project.roots, path);
        findings.extend(survey.plan_findings(&HostView::new(project, records), read)?);
        findings.extend(survey.departed.iter().map(Departed::finding));
        findings.extend(survey.orphan_findings());
        findings.extend(mixed_builds(project, survey.statuses.iter().filter_map(|it| it.record)));
        findings.extend(lookups.findings);
        Ok((survey, Checked { findings, ..lookups }))
    }

    #[cfg(feature = "build")]
    pub fn status(&self, path: &RelPath) -> Option<&Status<'a>> {
        self.statuses.get(self.project.position(path)?)
    }

    pub fn lock_conflict(&self) -> Option<Finding> {
        let help = "`ptxbuild rebuild` repairs it, and needs CUDA only for what both sides changed";
        self.project.committed.lock.is_conflicted.then(|| {
            Finding::about(Code::LockConflict, LOCK_FILE, "has an unresolved merge conflict")
                .help(help)
        })
    }

    /// What no one artifact shows. `read` gives the PTX that `records` describe.
    pub fn plan_findings(
        &self,
        records: &HostView,
        read: impl Fn(&RelPath) -> Result<Option<Vec<u8>>>,
    ) -> Result<Vec<Finding>> {
        let mut findings = gpus::findings(self.project, &self.statuses, read)?;
        findings.extend(self.project.binaries().filter_map(|it| images::disagreement(it, records)));
        findings.extend(self.project.warnings.iter().cloned());
        Ok(findings)
    }

    pub fn orphan_findings(&self) -> Vec<Finding> {
        let ceiling = self.project.policy.ceiling;
        self.orphans.iter().flat_map(|(path, ptx)| strays::of_orphan(path, ptx, ceiling)).collect()
    }
}

/// Gives each PTX file that is new to the lock the record that its kernel had under another path or name.
fn find_predecessors<'a>(
    project: &Project,
    statuses: &mut [Status<'a>],
    departed: &[Departed<'a>],
    snapshot: &Snapshot,
) -> Result<()> {
    let (mut by_kernel, mut by_hash) = (HashMap::<&str, Vec<_>>::new(), HashMap::new());
    for record in departed.iter().map(|it| it.record).filter(|it| it.interface().is_some()) {
        by_kernel.entry(&record.kernel).or_default().push(record);
        by_hash.insert(record.hash, record);
    }
    for status in statuses.iter_mut().filter(|it| project.versions(it.path()).is_empty()) {
        let arch = status.artifact.output().map(|output| output.arch);
        let likeness = |record: &&Record| {
            let target = record.interface().map(|interface| interface.target);
            (record.source_path() == status.artifact.source(), target == arch)
        };
        let namesakes = by_kernel.get(status.artifact.kernel()).into_iter().flatten();
        let renamed = match (status.artifact, &status.file) {
            (Artifact::Frozen(_), Some(file)) => by_hash.get(&file.hash).copied(),
            _ => None,
        };
        if let Some(predecessor) = renamed.or(namesakes.copied().max_by_key(likeness)) {
            status.succeed(predecessor, snapshot)?;
        }
    }
    Ok(())
}

/// A warning for each pin whose committed outputs come from several builds of nvcc.
pub fn mixed_builds<'a>(
    project: &Project,
    records: impl Iterator<Item = &'a Record>,
) -> Vec<Finding> {
    let mut pins: BTreeMap<(Pin, Compiler), BTreeMap<NvccVersion, usize>> = BTreeMap::new();
    for record in records.filter(|record| project.committed.holds(&record.path)) {
        if let Some(Artifact::Ptx(output)) = project.artifact(&record.path)
            && let Some(nvcc) = record.nvcc().filter(|nvcc| output.toolchain.pin.accepts(*nvcc))
        {
            *pins
                .entry((output.toolchain.pin, output.toolchain.compiler))
                .or_default()
                .entry(nvcc)
                .or_default() += 1;
        }
    }
    let mixed =
        pins.iter().filter(|(_, builds)| builds.len() > 1).map(|((pin, compiler), builds)| {
            let shares = builds
                .iter()
                .map(|(build, outputs)| format!("{build} ({})", text::count(*outputs, "output")));
            Finding::about(
                Code::MixedBuilds,
                LOCK_FILE,
                format!("records several builds of CUDA {pin}: {}", text::join(shares, ", ")),
            )
            .help(format!(
                "all are fresh; `ptxbuild rebuild --force` builds them with one {compiler}"
            ))
            .warning()
        });
    mixed.collect()
}
