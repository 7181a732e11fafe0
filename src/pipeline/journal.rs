//! The list of a commit's steps, on disk, and what the next run makes of one that was left behind.
//!
//! If every step is staged or done, and the project still asks for each, that run finishes them.
//! Otherwise it deletes what was staged and builds as usual, and the journal only tells it what
//! was accepted. Meanwhile the old lock makes `check` fail on any file that was already replaced.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::destination;
use crate::check::{Snapshot, freshness};
use crate::config::{FileKind, RelPath, Roots};
use crate::diagnostic::{Error, IoContext, Result};
use crate::graph::Project;
use crate::lock::{Lock, Locked};
use crate::system::write;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

const JOURNAL: &str = ".ptxbuild-journal";
const NEXT_JOURNAL: &str = ".ptxbuild-journal-new";

/// `None` stands for no file.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub path: RelPath,
    pub before: Option<Hash>,
    pub after: Option<Hash>,
    /// The [`fingerprint`] of the interface that was accepted for this path.
    #[serde(default)]
    pub accepted: Option<Hash>,
}

/// One hash over all that the host relies on.
pub fn fingerprint(record: &Locked) -> Hash {
    Hash::of_parts(serde_json::to_vec(&(record.interface(), record.types())))
}

/// A step, and the places that it touches.
pub struct PlacedStep {
    pub step: Step,
    kind: FileKind,
    pub place: PathBuf,
    pub staged: PathBuf,
}

impl PlacedStep {
    /// `None` for a path that ptxbuild would never write.
    pub fn new(roots: &Roots, step: Step) -> Result<Option<Self>> {
        let Some(kind) = FileKind::of(&step.path) else { return Ok(None) };
        let target = destination(roots, &step.path)?;
        // Removing an output that is a link leaves the file that it led to.
        let place = if step.after.is_some() { target } else { roots.place(&step.path) };
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        let staged = place.with_file_name(format!(".{name}.ptxbuild-new"));
        Ok(Some(Self { step, kind, place, staged }))
    }

    fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        files::read_if_present(path, self.kind.limit()).cannot("read", &self.step.path)
    }

    pub fn hash_now(&self) -> Result<Option<Hash>> {
        Ok(self.read(&self.place)?.map(|bytes| self.kind.hash(&bytes)))
    }

    /// Whether the step is done, or needs only a rename or a removal.
    fn can_finish(&self) -> Result<bool> {
        let (now, Step { before, after, .. }) = (self.hash_now()?, &self.step);
        let staged = self.read(&self.staged)?.map(|bytes| self.kind.hash(&bytes));
        Ok(if staged.is_some() || after.is_none() {
            staged == *after && (now == *before || now == *after)
        } else {
            now == *after
        })
    }
}

pub struct Journal<'a> {
    pub root: &'a Path,
    pub steps: Vec<PlacedStep>,
}

/// What a run that was killed had been allowed to change.
#[derive(Default)]
pub struct Acceptances(HashMap<RelPath, Step>);

impl Acceptances {
    pub fn has_interface(&self, record: &Locked) -> bool {
        let accepted = self.0.get(record.path()).and_then(|step| step.accepted);
        accepted.is_some_and(|accepted| accepted == fingerprint(record))
    }

    pub fn has_bytes(&self, path: &RelPath, hash: Hash) -> bool {
        self.0.get(path).is_some_and(|step| step.accepted.is_some() && step.after == Some(hash))
    }

    /// `on_disk` is the hash of the file, if there still is one.
    pub fn has_removal(&self, path: &RelPath, on_disk: Option<Hash>) -> bool {
        let is_as_it_was = |step: &Step| on_disk.is_none() || on_disk == step.before;
        self.0.get(path).is_some_and(|step| step.after.is_none() && is_as_it_was(step))
    }
}

impl<'a> Journal<'a> {
    /// The journal of a run that was killed, if there is one.
    pub fn left_behind(roots: &'a Roots) -> Result<Option<Self>> {
        let root = roots.writable();
        let _ = fs::remove_file(root.join(NEXT_JOURNAL));
        let bytes =
            files::read_if_present(&root.join(JOURNAL), Limit::LOCK).cannot("read", JOURNAL)?;
        Ok(bytes.map(|bytes| {
            // One that is damaged, or not ours, asks for nothing.
            let steps: Vec<Step> = serde_json::from_slice(&bytes).unwrap_or_default();
            let placed = steps
                .into_iter()
                .filter_map(|step| PlacedStep::new(roots, step).ok()?)
                .filter(|placed| placed.place.starts_with(root));
            Self { root, steps: placed.collect() }
        }))
    }

    /// Replaces the last run's journal in one step, so that a kill never loses both.
    pub fn write(&self) -> Result<()> {
        let steps: Vec<&Step> = self.steps.iter().map(|placed| &placed.step).collect();
        let (next, journal) = (self.root.join(NEXT_JOURNAL), self.root.join(JOURNAL));
        serde_json::to_vec(&steps)
            .map_err(io::Error::from)
            .and_then(|json| write::stage(&next, &json, &journal))
            .and_then(|()| write::replace(&next, &journal))
            .inspect_err(|_| drop(fs::remove_file(&next)))
            .cannot("write to", self.root)
    }

    /// Puts the rest of the new configuration in place, if some of it is. Returns whether it did.
    pub fn complete_configuration(&self) -> Result<bool> {
        let mut steps = self.steps.iter().filter(|placed| placed.kind == FileKind::Configuration);
        let (Some(first), Some(second)) = (steps.next(), steps.next()) else { return Ok(false) };
        let is_halfway = first.hash_now()? == first.step.after
            && second.hash_now()? == second.step.before
            && second.can_finish()?;
        if is_halfway {
            write::replace(&second.staged, &second.place).cannot("replace", &second.step.path)?;
        }
        Ok(is_halfway)
    }

    pub fn should_finish(&self, project: &Project) -> bool {
        self.steps.iter().all(|step| step.can_finish().unwrap_or(false))
            && self.is_asked_for(project).unwrap_or(false)
    }

    /// Whether a rebuild of the project as it is now would take the same steps. After a kill people
    /// often go back with git, which leaves the staged files where they are.
    fn is_asked_for(&self, project: &Project) -> Result<bool> {
        let staged_lock = self.lock_step().map(|lock| lock.read(&lock.staged)).transpose()?;
        let staged_lock = staged_lock.flatten().map(|bytes| Lock::parse(&bytes)).transpose()?;
        let lock = staged_lock.as_ref().unwrap_or(&project.lock);
        let snapshot = Snapshot::new(&project.roots);
        for placed @ PlacedStep { step, kind, .. } in &self.steps {
            let is_planned = || project.files().any(|path| *path == step.path);
            let is_wanted = match kind {
                FileKind::Lock => true,
                // These are renamed first. While one is not, the project still asks for the old toolkit.
                FileKind::Configuration => placed.hash_now()? == step.after,
                // Whatever else is wrong with one of these, the rest of the run puts right.
                FileKind::FatBinary | FileKind::Cubin => {
                    project.binary(&step.path).is_some() == step.after.is_some()
                }
                FileKind::Bindings => is_planned() == step.after.is_some(),
                FileKind::Ptx => {
                    match (project.output(&step.path), lock.versions(&step.path), step.after) {
                        (None, _, None) => !project.plans(&step.path),
                        (None, [Locked::Frozen(_)], Some(_)) => project.plans(&step.path),
                        (Some(output), [Locked::Compiled(record)], Some(_)) => {
                            record.interface.version <= output.policy.ceiling
                                && freshness::staleness(output, record, &snapshot)?.is_empty()
                        }
                        _ => false,
                    }
                }
            };
            if !is_wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn lock_step(&self) -> Option<&PlacedStep> {
        self.steps.iter().find(|step| step.kind == FileKind::Lock)
    }

    /// Safe to repeat: a step that is done has no staged file, or no file to remove.
    pub fn finish(&self) -> Result<()> {
        self.flush_folders();
        for PlacedStep { step, place, staged, .. } in &self.steps {
            let result = match step {
                Step { after: Some(_), .. } => write::replace(staged, place),
                Step { before: Some(_), .. } => fs::remove_file(place),
                _ => Ok(()),
            };
            if let Some(cause) = result.err().filter(|cause| !files::is_absence(cause)) {
                let failure = Error::io("replace", step.path.as_ref(), &cause).finding().clone();
                let help =
                    "nothing is lost: remove the cause, and `ptxbuild rebuild` finishes the job";
                return Err(failure.help(help).into());
            }
        }
        self.flush_folders();
        fs::remove_file(self.root.join(JOURNAL)).cannot("remove", JOURNAL)
    }

    /// After a power cut the journal must not be gone, or missing, while only some steps were kept.
    fn flush_folders(&self) {
        let folders = self.steps.iter().filter_map(|step| step.place.parent());
        folders
            .chain([self.root])
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(write::flush_folder);
    }

    /// Whether nothing that was staged is left.
    fn unstage(&self) -> bool {
        let mut all_gone = true;
        for step in &self.steps {
            if let Err(cause) = fs::remove_file(&step.staged) {
                all_gone &= files::is_absence(&cause);
            }
        }
        all_gone
    }

    /// The journal goes only after all that it lists, so that what stays is found again.
    pub fn discard(&self) {
        if self.unstage() {
            let _ = fs::remove_file(self.root.join(JOURNAL));
        }
    }

    /// Deletes what was staged. The journal stays until a commit, in case this run is killed too.
    pub fn into_acceptances(self, lock: &Lock) -> Acceptances {
        // They were given for changes from that lock.
        if self.lock_step().is_some_and(|placed| placed.step.before != lock.hash) {
            self.discard();
            return Acceptances::default();
        }
        self.unstage();
        Acceptances(self.steps.into_iter().map(|it| (it.step.path.clone(), it.step)).collect())
    }
}
