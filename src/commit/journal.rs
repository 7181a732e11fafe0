//! The list of a commit's steps, on disk, and what the next run makes of one that was left behind.
//!
//! If every step is staged or done, and the project still asks for each, that run finishes them.
//! Otherwise it deletes what was staged and builds as usual, and the journal only tells it what
//! was accepted. Meanwhile the old lock makes `check` fail on any file that was already replaced.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::destination;
use crate::check::{Snapshot, staleness};
use crate::config::{FileKind, RelPath, Roots};
use crate::diagnostic::{Error, IoContext, Result};
use crate::graph::{Artifact, Project, Store};
use crate::lock::{Frozen, Lock, Origin, Record};
use crate::system::process::interrupt;
use crate::system::{Machine, write};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

const JOURNAL: &str = ".ptxbuild-journal";

/// `None` stands for no file.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub path: RelPath,
    pub before: Option<Hash>,
    pub after: Option<Hash>,
    /// The [fingerprint](Interrupted::fingerprint) of what was accepted for this path.
    #[serde(default)]
    pub accepted: Option<Hash>,
}

/// A step, and the places that it touches.
pub struct PlacedStep {
    pub step: Step,
    pub kind: FileKind,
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

    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        files::read_if_present(path, self.kind.limit()).cannot("read", &self.step.path)
    }

    fn hash_now(&self) -> Result<Option<Hash>> {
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
    folder: &'a Path,
    file: PathBuf,
    pub steps: Vec<PlacedStep>,
}

/// What a run that was killed had been allowed to do.
#[derive(Default)]
pub struct Interrupted(HashMap<RelPath, Step>);

impl Interrupted {
    /// One hash over what is accepted of a file: all that the host relies on if it is compiled, or else its bytes.
    pub fn fingerprint(record: &Record) -> Hash {
        match &record.origin {
            Origin::Compiled(compiled) => {
                Hash::of_parts(serde_json::to_vec(&(&compiled.interface, record.types.known())))
            }
            Origin::Frozen(Frozen { source, headers, inputs, .. }) => {
                Hash::of_parts(serde_json::to_vec(&(record.hash, source, headers, inputs)))
            }
            Origin::Assembled(_) | Origin::Generated => record.hash,
        }
    }

    /// The hash of what that run may have put at `path`.
    pub fn wrote(&self, path: &RelPath) -> Option<Hash> {
        self.0.get(path).filter(|step| step.before != step.after)?.after
    }

    #[cfg(feature = "cli")]
    pub fn has_accepted(&self, record: &Record) -> bool {
        let accepted = self.0.get(&record.path).and_then(|step| step.accepted);
        accepted.is_some_and(|accepted| accepted == Self::fingerprint(record))
    }

    /// `on_disk` is the hash of the file, if there still is one.
    #[cfg(feature = "cli")]
    pub fn has_removal(&self, path: &RelPath, on_disk: Option<Hash>) -> bool {
        let is_as_it_was = |step: &Step| on_disk.is_none() || on_disk == step.before;
        self.0.get(path).is_some_and(|step| step.after.is_none() && is_as_it_was(step))
    }
}

/// Loads the project, after dealing with what a killed run left of its commit.
pub fn recover(
    machine: &Machine,
    load: impl Fn() -> Result<Project>,
) -> Result<(Project, Interrupted)> {
    let project = load()?;
    let interrupted = match Journal::left_behind(&project)? {
        Some(journal) if journal.complete_configuration()? => return recover(machine, load),
        Some(journal) if journal.should_finish(&project) => {
            machine.progress.status("finishing an interrupted rebuild");
            interrupt::uninterrupted(|| journal.finish())?;
            return Ok((load()?, Interrupted::default()));
        }
        Some(journal) => journal.abandon(&project.store().lock),
        None => Interrupted::default(),
    };
    Ok((project, interrupted))
}

impl<'a> Journal<'a> {
    /// Each lock in a folder has a journal of its own.
    pub fn new(store: &'a Store) -> Self {
        let number = store.lock_path.stem().trim_start_matches("kernels");
        let file = store.folder.join(format!("{JOURNAL}{number}"));
        Self { folder: &store.folder, file, steps: Vec::new() }
    }

    /// Where its next version is staged.
    fn next(&self) -> PathBuf {
        let mut name = self.file.clone().into_os_string();
        name.push("-new");
        name.into()
    }

    fn left_behind(project: &'a Project) -> Result<Option<Self>> {
        let journal = Self::new(project.store());
        let _ = fs::remove_file(journal.next());
        let bytes = files::read_if_present(&journal.file, Limit::LOCK).cannot("read", JOURNAL)?;
        Ok(bytes.map(|bytes| {
            // One that is damaged, or not ours, asks for nothing.
            let steps: Vec<Step> = serde_json::from_slice(&bytes).unwrap_or_default();
            let placed = steps
                .into_iter()
                .filter_map(|step| PlacedStep::new(&project.roots, step).ok()?)
                .filter(|placed| placed.place.starts_with(journal.folder));
            Self { steps: placed.collect(), ..journal }
        }))
    }

    /// Replaces the last run's journal in one step, so that a kill never loses both.
    pub fn write(&self) -> Result<()> {
        let steps: Vec<&Step> = self.steps.iter().map(|placed| &placed.step).collect();
        let next = self.next();
        serde_json::to_vec(&steps)
            .map_err(io::Error::from)
            .and_then(|json| write::stage(&next, &json, &self.file))
            .and_then(|()| write::replace(&next, &self.file))
            .inspect_err(|_| drop(fs::remove_file(&next)))
            .cannot("write to", self.folder)
    }

    /// Puts the rest of the new configuration in place, if some of it is. Returns whether it did.
    fn complete_configuration(&self) -> Result<bool> {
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

    fn should_finish(&self, project: &Project) -> bool {
        self.steps.iter().all(|step| step.can_finish().unwrap_or(false))
            && self.is_asked_for(project).unwrap_or(false)
    }

    /// Whether a rebuild of the project as it is now would take the same steps. After a kill people
    /// often go back with git, which leaves the staged files where they are.
    fn is_asked_for(&self, project: &Project) -> Result<bool> {
        let staged_lock = self.lock_step().map(|lock| lock.read(&lock.staged)).transpose()?;
        let staged_lock = staged_lock.flatten().map(|it| Lock::parse(&it, |_| None)).transpose()?;
        let lock = staged_lock.as_ref().unwrap_or(&project.store().lock);
        let snapshot = Snapshot::new(&project.roots);
        for placed @ PlacedStep { step, kind, .. } in &self.steps {
            let is_wanted = match (project.artifact(&step.path), lock.versions(&step.path)) {
                _ if *kind == FileKind::Lock => true,
                // These are renamed first. While one is not, the project still asks for the old toolkit.
                _ if *kind == FileKind::Configuration => placed.hash_now()? == step.after,
                (None, _) => step.after.is_none(),
                (Some(_), _) if step.after.is_none() => false,
                (
                    Some(Artifact::Ptx(output)),
                    [Record { origin: Origin::Compiled(compiled), .. }],
                ) => {
                    compiled.interface.version <= output.policy.ceiling
                        && staleness::of_compilation(output, compiled, &snapshot)?.is_empty()
                }
                (Some(Artifact::Frozen(_)), [record]) => record.is_frozen(),
                // Whatever else is wrong with what follows from PTX, the rest of the run puts right.
                (Some(artifact), _) => artifact.kind() != FileKind::Ptx,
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
        fs::remove_file(&self.file).cannot("remove", JOURNAL)
    }

    /// After a power cut the journal must not be gone, or missing, while only some steps were kept.
    fn flush_folders(&self) {
        let folders = self.steps.iter().filter_map(|step| step.place.parent());
        folders
            .chain([self.folder])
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
            let _ = fs::remove_file(&self.file);
        }
    }

    /// Deletes what was staged. The journal stays until a commit, in case this run is killed too.
    fn abandon(self, lock: &Lock) -> Interrupted {
        // They were given for changes from that lock.
        if self.lock_step().is_some_and(|placed| placed.step.before != lock.hash) {
            self.discard();
            return Interrupted::default();
        }
        self.unstage();
        Interrupted(self.steps.into_iter().map(|it| (it.step.path.clone(), it.step)).collect())
    }
}
