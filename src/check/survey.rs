//! The plan, the lock and the disk, side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::binary::{self, BinaryStatus};
use super::policy::{self, Coverage};
use super::status::OutputStatus;
use super::{FrozenStatus, HostView, Leftover, PtxFile, Snapshot};
use crate::config::{FileKind, KERNELS_FILE, LOCK_FILE, RelPath};
use crate::cuda::{NvccVersion, Pin};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Output, Project};
use crate::lock::{Locked, Record};
use crate::util::{parallel, text, walk};

pub struct Survey<'a> {
    project: &'a Project,
    /// The first output of each kernel, by its name and its source.
    kernels: HashMap<(&'a str, Option<&'a RelPath>), &'a Output>,
    pub outputs: Vec<OutputStatus<'a>>,
    pub frozen: Vec<FrozenStatus<'a>>,
    /// Locked outputs that have left the plan, with their files.
    pub departed: Vec<(&'a Locked, Option<PtxFile>)>,
    /// PTX among the outputs that has neither a source nor a record.
    pub orphans: Vec<(RelPath, PtxFile)>,
    pub binaries: Vec<BinaryStatus<'a>>,
    pub leftovers: Vec<Leftover<'a>>,
}

impl<'a> Survey<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        Self::take(project, &Snapshot::new(&project.roots))
    }

    pub fn take(project: &'a Project, snapshot: &Snapshot) -> Result<Self> {
        let threads = parallel::threads_for_files(project.outputs.len());
        // One file is often half of all the PTX, so those with the most entries start first.
        let entries = |output: &Output| {
            project
                .lock
                .versions(&output.path)
                .first()
                .map(|record| record.interface().entries.len())
        };
        let mut order: Vec<&Output> = project.outputs.iter().collect();
        order.sort_by_cached_key(|output| Reverse(entries(output)));
        let outputs =
            parallel::map(&order, threads, |output| OutputStatus::take(project, output, snapshot));
        let mut outputs: Vec<OutputStatus> = outputs.into_iter().collect::<Result<_>>()?;
        outputs.sort_by_key(|status| &status.output.path);

        let frozen =
            project.frozen.iter().map(|output| FrozenStatus::take(project, output, snapshot));
        let frozen = frozen.collect::<Result<_>>()?;

        let mut known: BTreeSet<&RelPath> = project.paths().collect();
        let mut departed = Vec::new();
        for record in project.lock.all().filter(|record| !project.plans(record.path())) {
            known.insert(record.path());
            let file = PtxFile::read_if_present(
                &project.roots,
                record.path(),
                std::slice::from_ref(record),
            )?;
            // In a merge, a record without a file is one that the other side already removed.
            if file.is_some() || !project.lock.is_conflicted {
                departed.push((record, file));
            }
        }

        let mut orphans = Vec::new();
        for path in ptx_among(project, &known)?.into_iter().filter(|path| !known.contains(path)) {
            if let Some(bytes) = FileKind::Ptx.read(&project.roots, &path)? {
                orphans.push((path, PtxFile::of(&bytes)));
            }
        }
        let kernels = project
            .outputs
            .iter()
            .rev()
            .map(|output| ((&*output.name, Some(&output.source)), output))
            .collect();
        let hash_of = |path: &RelPath| {
            let index = outputs.binary_search_by_key(&path, |status| &status.output.path).ok()?;
            Some(outputs[index].record?.hash)
        };
        let threads = parallel::threads_for_files(project.binaries.len());
        let binaries = parallel::map(&project.binaries, threads, |binary| {
            BinaryStatus::take(project, binary, hash_of)
        });
        let (binaries, leftovers) =
            (binaries.into_iter().collect::<Result<_>>()?, Leftover::all(project)?);
        Ok(Self { project, kernels, outputs, frozen, departed, orphans, binaries, leftovers })
    }

    /// The survey, and all that is wrong with the project.
    pub fn with_findings(project: &'a Project) -> Result<(Self, Vec<Finding>)> {
        let of_host = || HostView::new(project, project.lock.all()).findings();
        let has_host = !project.hosts.is_empty() || !project.bindings.is_empty();
        // The host's findings follow from the lock, so they need not wait for the survey.
        let (survey, of_host) = match has_host && !project.lock.is_conflicted {
            true => parallel::both(|| Self::of(project), of_host),
            false => (Self::of(project), Ok(Vec::new())),
        };
        let survey = survey?;
        let findings = [survey.file_findings(), of_host?].concat();
        Ok((survey, findings))
    }

    pub fn lock_conflict(&self) -> Option<Finding> {
        let help = "`ptxbuild rebuild` repairs it, and needs CUDA only for what both sides changed";
        let finding = || {
            Finding::about(Code::LockConflict, LOCK_FILE, "has an unresolved merge conflict")
                .help(help)
        };
        self.project.lock.is_conflicted.then(finding)
    }

    fn file_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.lock_conflict());
        findings.extend(self.outputs.iter().flat_map(OutputStatus::findings));
        findings.extend(self.frozen.iter().flat_map(FrozenStatus::findings));
        findings.extend(self.gpu_findings());
        findings.extend(self.binaries.iter().flat_map(BinaryStatus::findings));
        findings.extend(self.leftovers.iter().map(Leftover::finding));
        findings.extend(self.departed.iter().map(|(record, _)| self.departure(record)));
        findings.extend(self.orphan_findings());
        findings.extend(Self::mixed_builds(
            self.outputs.iter().filter_map(|status| Some((status.output, status.record?))),
        ));
        findings
    }

    pub fn gpu_findings(&self) -> Vec<Finding> {
        // The name of a `[[kernel]]` was chosen, so its namesakes are meant to serve together.
        let is_by_chance = |name| !self.project.chosen_names.contains(name);
        let compiled = self.project.outputs.iter().map(|output| Coverage {
            kernel: &output.name,
            source: Some(&output.source).filter(|_| is_by_chance(&output.name)),
            path: &output.path,
            target: output.arch,
            gpus: &output.policy.gpus,
        });
        let frozen = self.frozen.iter().filter_map(|FrozenStatus { output, file, .. }| {
            Some(Coverage {
                kernel: &output.name,
                source: output.source.as_ref().filter(|_| is_by_chance(&output.name)),
                path: &output.path,
                target: file.interface.as_ref().ok()?.target,
                gpus: &output.policy.gpus,
            })
        });
        let mut findings = policy::gpu_findings(compiled.chain(frozen));
        findings.extend(binary::unserved(self.project));
        findings
    }

    pub fn departure(&self, locked: &Locked) -> Finding {
        let Locked::Compiled(record) = locked else {
            return Finding::about(Code::EntryRemoved, locked.path(), "was frozen, and is no longer in kernels.toml").help("put it back in kernels.toml; or `ptxbuild rebuild --accept-changes` removes its record, and keeps the file");
        };
        if let Some(output) = self.kernels.get(&(locked.kernel(), locked.source())) {
            return Finding::about(
                Code::EntryRemoved,
                &record.path,
                "is no longer an output: its `output` or `arch` changed",
            )
            .detail(format!("`{}` now goes to {}", output.name, output.path))
            .help(
                "once nothing loads the old path, `ptxbuild rebuild --accept-changes` removes it",
            );
        }
        let entries = record.interface.entries.iter().map(|entry| &entry.name);
        Finding::about(Code::EntryRemoved, &record.path, "is no longer an output: its source was deleted, renamed or excluded")
            .detail(format!("it was built from {}, with the entries: {}", record.recipe.source, text::join(entries, ", ")))
            .help("restore the source; or `ptxbuild rebuild --accept-changes` removes the file and its record")
    }

    pub fn orphan_findings(&self) -> Vec<Finding> {
        let findings = self.orphans.iter().flat_map(|(path, file)| {
            let orphan = Finding::about(Code::Orphan, path, "has no source and no record")
                .help("delete it if nothing loads it; or add its source to kernels.toml, or a [[kernel]] with `frozen = true`");
            let undefined = policy::undefined_names(path, file).map(Finding::warning);
            [orphan.warning()].into_iter().chain(undefined).chain(policy::file_findings(
                path,
                file,
                self.project.policy.ceiling,
            ))
        });
        findings.collect()
    }

    /// A warning for each pin whose outputs come from several builds of nvcc.
    pub fn mixed_builds<'b>(built: impl Iterator<Item = (&'b Output, &'b Record)>) -> Vec<Finding> {
        let mut pins: BTreeMap<Pin, BTreeMap<NvccVersion, usize>> = BTreeMap::new();
        for (output, record) in
            built.filter(|(output, record)| output.toolchain.pin.accepts(record.build))
        {
            *pins.entry(output.toolchain.pin).or_default().entry(record.build).or_default() += 1;
        }
        let mixed = pins.iter().filter(|(_, builds)| builds.len() > 1).map(|(pin, builds)| {
            let shares = builds
                .iter()
                .map(|(build, outputs)| format!("{build} ({})", text::count(*outputs, "output")));
            Finding::about(
                Code::MixedBuilds,
                LOCK_FILE,
                format!("records several builds of CUDA {pin}: {}", text::join(shares, ", ")),
            )
            .help("all are fresh; `ptxbuild rebuild --force` builds them with one nvcc")
            .warning()
        });
        mixed.collect()
    }
}

/// The `.ptx` files in the folders of `outputs`, and below those that are for outputs alone.
fn ptx_among(project: &Project, outputs: &BTreeSet<&RelPath>) -> Result<BTreeSet<RelPath>> {
    // A build's folder may hold what others made.
    let folders: BTreeSet<RelPath> =
        outputs.iter().filter(|path| path.in_out().is_none()).map(|path| path.parent()).collect();
    let mut above_sources = BTreeSet::from([RelPath::root()]);
    let frozen = project.frozen.iter().filter_map(|output| output.source.as_ref());
    for source in
        project.outputs.iter().map(|output| &output.source).chain(frozen).map(RelPath::as_str)
    {
        above_sources
            .extend(source.match_indices('/').map(|(end, _)| RelPath::root().join(&source[..end])));
    }
    let mut found = BTreeSet::new();
    for folder in folders {
        let holds_sources = above_sources.contains(&folder);
        let place = folder.under(&project.root);
        let enter = |below: &Path| !holds_sources && !place.join(below).join(KERNELS_FILE).exists();
        for path in walk::ptx_files(&place, enter)? {
            found.insert(folder.join_found(&path)?);
        }
    }
    Ok(found)
}
