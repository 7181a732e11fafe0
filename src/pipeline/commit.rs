//! Puts new outputs and the lock in place, all or nothing.
//!
//! 1. Write the journal, which lists every step with the hashes before and after it.
//! 2. Stage each new file beside its place, and flush it. So far the project is unchanged.
//! 3. Rename any new configuration into place, remove what was accepted, rename the outputs, and the lock last.
//! 4. Delete the journal.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use super::journal::{Journal, PlacedStep, Step};
use super::spool::Spooled;
use crate::config::{FileKind, LOCK_FILE, OUT, RelPath};
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::graph::Project;
use crate::lock::Lock;
use crate::system::process::interrupt;
use crate::system::write;
use crate::util::hash::Hash;

pub struct Commit<'a> {
    project: &'a Project,
    /// These go before the writes.
    first: Vec<(Step, Option<Spooled>)>,
    writes: Vec<(Step, Option<Spooled>)>,
}

impl<'a> Commit<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, first: Vec::new(), writes: Vec::new() }
    }

    pub fn changes_an_output(&self) -> bool {
        self.writes.iter().any(|(_, content)| content.is_some())
    }

    /// The file is left alone if it is the same. With no `content`, the step only notes what was accepted.
    pub fn write(&mut self, step: Step, content: Option<Spooled>) {
        let content = content.filter(|_| step.before != step.after);
        if content.is_some() || step.accepted.is_some() {
            self.writes.push((step, content));
        }
    }

    /// What is about to be written, by path.
    pub fn contents(&self) -> HashMap<&RelPath, &Spooled> {
        self.writes
            .iter()
            .filter_map(|(step, content)| Some((&step.path, content.as_ref()?)))
            .collect()
    }

    /// The file that is given last is renamed first.
    pub fn write_configuration(&mut self, name: &str, old: &[u8], new: &[u8]) {
        let [before, after] = [old, new].map(|bytes| Some(FileKind::Configuration.hash(bytes)));
        if before != after {
            let step = Step { path: RelPath::root().join(name), before, after, accepted: None };
            self.first.insert(0, (step, Some(Spooled::InMemory(new.into()))));
        }
    }

    /// `before` is the hash of the file, or `None` if there is no file left to remove.
    pub fn remove(&mut self, path: &RelPath, before: Option<Hash>) {
        self.first.push((Step { path: path.clone(), before, after: None, accepted: None }, None));
    }

    /// The lock is written last, so call this after every [`Self::write`].
    pub fn write_lock(&mut self, new: &Lock) -> Result<()> {
        let (folder, text) = match self.project.roots.out {
            Some(_) => (OUT, new.text_for_build()),
            None => (".", new.to_string()),
        };
        let path = RelPath::root().join(folder).join(LOCK_FILE);
        let bytes = readable_bytes(new, text)?;
        let (before, after) = (self.project.lock.hash, Some(FileKind::Lock.hash(&bytes)));
        if before != after {
            let step = Step { path, before, after, accepted: None };
            self.writes.push((step, Some(Spooled::InMemory(bytes.into()))));
        }
        Ok(())
    }

    pub fn apply(self) -> Result<()> {
        let (roots, root) = (&self.project.roots, self.project.roots.writable());
        let (mut journal, mut contents) = (Journal { root, steps: Vec::new() }, Vec::new());
        for (step, content) in self.first.into_iter().chain(self.writes) {
            if let Some(placed) = PlacedStep::new(roots, step)? {
                check_unchanged(&placed)?;
                journal.steps.push(placed);
                contents.push(content);
            }
        }
        if journal.steps.is_empty() {
            journal.discard();
            return Ok(());
        }
        check_links(self.project, &journal.steps)?;
        interrupt::uninterrupted(|| {
            journal.write()?;
            stage(&journal.steps, &contents).inspect_err(|_| journal.discard())?;
            journal.finish()
        })
    }
}

/// The bytes of the lock's text, unless a later run would refuse them.
fn readable_bytes(lock: &Lock, text: String) -> Result<Vec<u8>> {
    let bytes = text.into_bytes();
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
    match Lock::parse(&bytes) {
        Ok(again) if again.has_records_of(lock) => Ok(bytes),
        again => Err(refusal("would not read back as it was meant")
            .details(again.err().map(|error| error.finding().message()))
            .help(
                "look for an unusual name among the kernels and headers, and report this as a bug",
            )
            .into()),
    }
}

fn check_unchanged(placed: &PlacedStep) -> Result<()> {
    if placed.hash_now()? == placed.step.before {
        return Ok(());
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
    for path in project.files() {
        let place = real(&project.roots.place(path)).filter(|place| written.contains(place));
        if let Some(place) = place.filter(|place| !seen.insert(place.clone())) {
            let help = match project.roots.out {
                Some(_) => "give the build a folder of its own, or delete the link that joins them",
                None => "delete the link: each output needs a file of its own",
            };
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
    use crate::lock::Contents;
    use crate::lock::{Locked, Record};

    #[test]
    fn a_lock_that_could_not_be_read_again_is_never_written() {
        let stored =
            Lock::parse(include_bytes!("../../tests/fixtures/format-1/kernels.lock")).unwrap();
        let record = stored.records().next().unwrap();
        let written = |record: Record| {
            let outputs = vec![Locked::Compiled(record)];
            let lock = Lock::from(Contents { outputs, ..Contents::default() });
            readable_bytes(&lock, lock.to_string()).map_err(|error| error.to_string())
        };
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
