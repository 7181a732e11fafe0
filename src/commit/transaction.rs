//! Puts new outputs and the lock in place, all or nothing.
//!
//! 0. Hand over each file that is about to be replaced, and is not ptxbuild's, to be kept.
//! 1. Write the journal, which lists every step with the hashes before and after it.
//! 2. Stage each new file beside its place, and flush it. So far the project is unchanged.
//! 3. Rename any new configuration into place, remove what was accepted, rename the outputs, and the lock last.
//! 4. Delete the journal.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::journal::{Journal, PlacedStep, Step};
use super::ownership::Owner;
use crate::config::{FileKind, LOCK_FILE, RelPath};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::exec::Spooled;
use crate::graph::Project;
use crate::lock::Lock;
use crate::system::process::interrupt;
use crate::system::write;
use crate::util::hash::Hash;

pub struct Transaction<'a> {
    project: &'a Project,
    /// These go before the writes.
    first: Vec<Change>,
    writes: Vec<Change>,
    /// The real places of the planned files, by those in lower case.
    planned: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

struct Change {
    step: Step,
    content: Option<Spooled>,
    /// Whose file it replaces.
    owner: Owner,
}

impl<'a> Transaction<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, first: Vec::new(), writes: Vec::new(), planned: OnceCell::new() }
    }

    /// The file is left alone if it is the same. Then the step only notes what was accepted.
    pub fn write(&mut self, step: Step, content: Option<Spooled>, owner: Owner) {
        if step.before != step.after {
            self.writes.push(Change { step, content, owner });
        } else if step.accepted.is_some() {
            self.writes.push(Change { step, content: None, owner });
        }
    }

    /// `new` is `old` with a value changed, so nothing is lost. The file that is given last is renamed first.
    #[cfg(feature = "cli")]
    pub fn write_configuration(&mut self, name: &str, old: &[u8], new: &[u8]) {
        let [before, after] = [old, new].map(|bytes| FileKind::Configuration.hash(bytes));
        if before != after {
            let owner = Owner::Ptxbuild;
            let path = RelPath::root().join(name);
            let step = Step { path, before: Some(before), after: Some(after), accepted: None };
            self.first
                .insert(0, Change { step, content: Some(Spooled::InMemory(new.into())), owner });
        }
    }

    /// For a file that is ptxbuild's. `before` is its hash, or `None` if it is gone already.
    pub fn remove(&mut self, path: &RelPath, before: Option<Hash>) {
        let step = Step { path: path.clone(), before, after: None, accepted: None };
        self.first.push(Change { step, content: None, owner: Owner::Ptxbuild });
    }

    /// Whether the file at `path` is a planned one too: through a link, or in another letter case.
    pub fn is_planned_under_another_name(&self, path: &RelPath) -> bool {
        let key =
            |place: &Path| Some(dunce::canonicalize(place).ok()?.to_string_lossy().to_lowercase());
        let planned = self.planned.get_or_init(|| {
            let mut planned: HashMap<_, Vec<_>> = HashMap::new();
            for place in self.project.paths().map(|path| self.project.roots.place(path)) {
                if let Some(key) = key(&place) {
                    planned.entry(key).or_default().push(place);
                }
            }
            planned
        });
        let place = self.project.roots.place(path);
        let mut alike = key(&place).and_then(|key| planned.get(&key)).into_iter().flatten();
        alike.any(|other| same_file::is_same_file(&place, other).unwrap_or(false))
    }

    /// The lock is written last, so call this after every [`Self::write`]. A store has only a lock
    /// that was read as this project's, or a name that no file has.
    pub fn write_lock(&mut self, new: &Lock) -> Result<()> {
        let (store, bytes) = (self.project.store(), readable_bytes(new)?);
        let (path, after) = (store.lock_path.clone(), Some(FileKind::Lock.hash(&bytes)));
        let step = Step { path, before: store.lock.hash, after, accepted: None };
        self.write(step, Some(Spooled::InMemory(bytes.into())), Owner::Ptxbuild);
        Ok(())
    }

    #[cfg(feature = "cli")]
    pub fn writes_lock(&self) -> bool {
        self.writes.last().is_some_and(|last| last.step.path == self.project.store().lock_path)
    }

    /// First gives `rescue` each file that it would replace and that is not ptxbuild's.
    pub fn apply(self, mut rescue: impl FnMut(&RelPath, &[u8]) -> Result<()>) -> Result<()> {
        let (mut journal, mut contents) = (Journal::new(self.project.store()), Vec::new());
        let mut foreign = Vec::new();
        for Change { step, content, owner } in self.first.into_iter().chain(self.writes) {
            if let Some(placed) = PlacedStep::new(&self.project.roots, step)? {
                unchanged_bytes(&placed)?;
                foreign.extend((owner != Owner::Ptxbuild).then_some(journal.steps.len()));
                journal.steps.push(placed);
                contents.push(content);
            }
        }
        if journal.steps.is_empty() {
            journal.discard();
            return Ok(());
        }
        check_links(self.project, &journal.steps)?;
        for placed in foreign.into_iter().map(|index| &journal.steps[index]) {
            rescue(&placed.step.path, &unchanged_bytes(placed)?.unwrap_or_default())?;
        }
        interrupt::uninterrupted(|| {
            journal.write()?;
            stage(&journal.steps, &contents).inspect_err(|_| journal.discard())?;
            journal.finish()
        })
    }
}

/// The bytes of the lock's text, unless a later run would refuse them.
fn readable_bytes(lock: &Lock) -> Result<Vec<u8>> {
    let bytes = lock.text().into_bytes();
    let refusal = |problem: &str| {
        Finding::about(Code::InvalidLock, LOCK_FILE, format!("{problem}, so nothing was written"))
    };
    let limit = FileKind::Lock.limit();
    if bytes.len() as u64 > limit.bytes() {
        let finding = refusal(&format!("would be larger than the limit of {limit}"));
        return Err(finding
            .help("split the project in two, each with its own kernels.toml")
            .into());
    }
    match Lock::parse(&bytes, |_| None) {
        Ok(again) if again.records().eq(lock.records()) => Ok(bytes),
        again => Err(refusal("would not read back as it was meant")
            .details(again.err().map(|error| error.finding().message()))
            .help(
                "look for an unusual name among the kernels and headers, and report this as a bug",
            )
            .into()),
    }
}

/// The file that a step starts from, which must still be the one that was judged.
fn unchanged_bytes(placed: &PlacedStep) -> Result<Option<Vec<u8>>> {
    let bytes = placed.read(&placed.place)?;
    if bytes.as_ref().map(|bytes| placed.kind.hash(bytes)) == placed.step.before {
        return Ok(bytes);
    }
    let problem = "changed while ptxbuild was compiling, so nothing was written";
    let finding = Finding::about(Code::Io, &placed.step.path, problem);
    Err(finding.help("run the command again: finished compiles are cached").into())
}

/// Refuses to write a file that, through a link, is two outputs at once.
fn check_links(project: &Project, steps: &[PlacedStep]) -> Result<()> {
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let writes = steps.iter().filter(|placed| placed.step.after.is_some());
    let written: HashSet<_> = writes.filter_map(|placed| real(&placed.place)).collect();
    let mut seen = HashSet::new();
    for path in project.paths() {
        let place = real(&project.roots.place(path)).filter(|place| written.contains(place));
        if let Some(place) = place.filter(|place| !seen.insert(place.clone())) {
            let help = "delete the link that joins them: each output needs a file of its own";
            let finding =
                Finding::about(Code::InvalidConfig, path, "and another output are one file");
            let finding = finding.detail(format!("both lead to {}", place.display()));
            return Err(finding.help(help).into());
        }
    }
    Ok(())
}

fn stage(steps: &[PlacedStep], contents: &[Option<Spooled>]) -> Result<()> {
    for (PlacedStep { step, place, staged, .. }, content) in steps.iter().zip(contents) {
        if let (Some(content), Some(folder)) = (content, place.parent()) {
            fs::create_dir_all(folder).cannot("make the folder of", &step.path)?;
            write::stage(staged, &content.bytes()?, place).cannot("write", &step.path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lock::Record;

    #[test]
    fn a_lock_that_could_not_be_read_again_is_never_written() {
        let stored = include_bytes!("../../tests/fixtures/format-1/kernels.lock");
        let stored = Lock::parse(stored, |_| None).unwrap();
        let record = stored.records().next().unwrap();
        let written =
            |record| readable_bytes(&Lock::new(None, [record])).map_err(|error| error.to_string());
        assert!(
            written(Record { kernel: "a\n<<<<<<< \"b\"".to_owned(), ..record.clone() }).is_ok()
        );

        let outside = Record { path: "../a.ptx".parse().unwrap(), ..record.clone() };
        assert!(written(outside).unwrap_err().contains("would not read back"));
        let huge = Record {
            kernel: "k".repeat(FileKind::Lock.limit().bytes() as usize),
            ..record.clone()
        };
        assert!(written(huge).unwrap_err().contains("larger than the limit of 64 MiB"));
    }
}
