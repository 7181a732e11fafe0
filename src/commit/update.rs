//! What a store is to become: its new files, those that go, and its next lock. Nothing is written yet.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::destination::destination;
use super::freeze::frozen_record;
use super::journal::{Interrupted, Step};
use super::ownership::{self, Owner};
use super::resources;
use super::transaction::Transaction;
use crate::check::{Departed, HostView, Snapshot, Status, Survey, held_up, mixed_builds, policy};
use crate::config::{Bindings, FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::{
    CacheUse, Executor, Made, MakeOptions, Order, Provenance, Spooled, Toolkits, frozen,
};
use crate::graph::{Artifact, FrozenOutput, Selection, Store, TypesWanted};
use crate::lock::{Lock, Origin, Record, RecordedTypes, Seen};
use crate::ptx::names;
use crate::system::Machine;
use crate::tools::nvlink;
use crate::util::hash::Hash;

pub struct Update<'a> {
    pub survey: &'a Survey<'a>,
    /// The selected artifacts.
    pub files: Vec<FileUpdate<'a>>,
    /// The selected files that are no longer planned.
    pub removals: Vec<Removal<'a>>,
    pub findings: Vec<Finding>,
    pub interrupted: Interrupted,
    /// The records of the next lock.
    next: BTreeMap<&'a RelPath, Cow<'a, Record>>,
    snapshot: Snapshot<'a>,
}

pub struct FileUpdate<'a> {
    pub status: &'a Status<'a>,
    pub provenance: Provenance,
    /// `None` if it failed, or stays as it is.
    pub record: Option<Record>,
    /// What is to lie at its path. A frozen file has none.
    pub content: Option<Spooled>,
    /// Whose file lies there now.
    pub owner: Owner,
    /// Whether it needed accepting, and was accepted.
    pub is_accepted: bool,
}

pub struct Removal<'a> {
    pub departed: &'a Departed<'a>,
    /// The hash of the file, if there still is one.
    pub found: Option<Hash>,
    /// Whether only its record goes, because the file may not be ptxbuild's.
    pub keeps_file: bool,
}

/// What a run is asked to bring up to date.
pub struct Request<'a> {
    pub selection: &'a Selection,
    pub options: &'a MakeOptions,
}

impl<'a> Update<'a> {
    /// Makes what is stale, in the store that the project writes to.
    pub fn prepare(
        machine: &Machine,
        survey: &'a Survey<'a>,
        request: &Request,
        interrupted: Interrupted,
    ) -> Result<Self> {
        let (project, Request { selection, options, .. }) = (survey.project, request);
        let order = Order::new(survey, selection, options.force);
        let mut results = HashMap::new();
        if !order.due.is_empty() {
            for status in &order.due {
                destination(&project.roots, status.path())?;
            }
            let cache_use =
                if options.force { CacheUse::WriteOnly } else { CacheUse::ReadAndWrite };
            let executor =
                Executor::new(machine, &project.roots, options.jobs, &project.launcher, cache_use)?;
            let mut toolkits = Toolkits::new(machine, project, &options.toolkits)?;
            results = order.make(&executor.expecting(project), &mut toolkits)?;
        }

        let unjudged = survey.statuses.iter().filter(|status| {
            order.selected.contains(status.path())
                && (options.force || !status.origin_of_file().is_some_and(Record::is_assembled))
        });
        let mut verdicts = frozen::verdicts(machine, project, unjudged, options)?;

        let (files, removals, findings, next) = Default::default();
        let snapshot = Snapshot::new(&project.roots);
        let mut update = Self { survey, files, removals, findings, interrupted, next, snapshot };
        for status in &survey.statuses {
            match (status.artifact, results.remove(status.path())) {
                _ if !order.selected.contains(status.path()) => update.pass_over(status),
                (_, Some(Ok(made))) => update.add_made(status, made)?,
                (_, Some(Err(failure))) => {
                    update.findings.push(failure);
                    update.add(status, Provenance::Failed, None, None)?;
                }
                (Artifact::Frozen(output), None) => {
                    update.add_frozen(status, output, verdicts.remove(status.path()))?;
                }
                (Artifact::Bindings(table), None) => update.add_bindings(status, table)?,
                (_, None) => update.keep(status)?,
            }
        }
        update.add_departed(selection)?;
        update.add_the_rest(selection)?;
        Ok(update)
    }

    /// One record for each path, as the locks are about to have them.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.next.values().map(Cow::as_ref)
    }

    pub fn has_failed(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// Faults of kernels that were not named are warnings, so a project can adopt a file at a time.
    /// Those of another store are errors: a build ships what is committed too.
    fn add_unselected(&mut self, path: &RelPath, findings: impl IntoIterator<Item = Finding>) {
        let is_own = self.survey.project.store().holds(path);
        self.findings.extend(findings.into_iter().map(|it| if is_own { it.warning() } else { it }));
    }

    fn pass_over(&mut self, status: &'a Status<'a>) {
        self.add_unselected(status.path(), status.findings());
        // One that is no longer frozen keeps that record until it is built.
        let record = status.record.or(self.survey.project.versions(status.path()).first());
        self.next.extend(record.map(|record| (status.path(), Cow::Borrowed(record))));
    }

    /// A fresh file; or a binary whose PTX failed, or came out as it was.
    fn keep(&mut self, status: &'a Status<'a>) -> Result<()> {
        let Some(mut record) = status.record.map(Cow::Borrowed) else { return Ok(()) };
        if record.kernel != status.artifact.kernel() {
            record.to_mut().kernel = status.artifact.kernel().to_owned();
        }
        if let Some(output) = status.artifact.output() {
            self.findings.extend(status.findings());
            if output.types == TypesWanted::No && record.types != RecordedTypes::None {
                record.to_mut().types = RecordedTypes::None;
            }
            if record.resources.len() > output.resources.len() {
                record.to_mut().resources.retain(|gpu, _| output.resources.contains(gpu));
            }
        }
        // After a merge, the gate compares it with the other side.
        let is_chosen = self.survey.project.versions(status.path()).len() > 1;
        let chosen = record.interface().filter(|_| is_chosen).map(|_| record.clone().into_owned());
        self.next.insert(status.path(), record);
        if status.is_described() {
            self.add(status, Provenance::Fresh, chosen, None)?;
        }
        Ok(())
    }

    fn add_made(&mut self, status: &'a Status<'a>, made: Made) -> Result<()> {
        let Made { record, content, provenance, findings } = made;
        let old = status.record.or(status.predecessor);
        self.findings.extend(findings);
        if let Some(output) = status.artifact.output() {
            self.findings.extend(compared_in_part(status));
            let more_spills = || resources::more_spills(&resources::moves_of(status, &record));
            self.findings.extend(policy::too_many_spills(output, &record).or_else(more_spills));
            self.findings.extend(resources::block_limit(old, &record, record.interface()));
        } else if let Some(binary) = status.artifact.binary() {
            let members = binary.members().filter_map(|it| self.next.get(&it.path)?.interface());
            self.findings.extend(resources::block_limit(old, &record, members));
            if binary.is_linked && binary.path.in_out().is_none() {
                self.findings.extend(nvlink::with_device_runtime(binary, &content.bytes()?));
            }
        }
        self.add(status, provenance, Some(record), Some(content))
    }

    /// It is recorded as it stands, with its inputs as they are. The gate asks whether either may have changed.
    fn add_frozen(
        &mut self,
        status: &'a Status<'a>,
        output: &FrozenOutput,
        verdict: Option<Option<Finding>>,
    ) -> Result<()> {
        let Some(mut record) = frozen_record(status, output, &self.snapshot)? else {
            self.findings.extend(status.findings());
            return Ok(());
        };
        if let (Origin::Frozen(frozen), Some(refusal)) = (&mut record.origin, verdict) {
            frozen.is_assembled = refusal.is_none();
            self.findings.extend(refusal);
        }
        self.findings.extend(status.policy_findings());
        self.add(status, Provenance::Frozen, Some(record), None)
    }

    /// They come last among the artifacts, so all that they follow from has been added.
    fn add_bindings(&mut self, status: &'a Status<'a>, table: &Bindings) -> Result<()> {
        let project = self.survey.project;
        if let Some(edited) = self.edited_among_the_embedded(table) {
            let predicate =
                format!("would embed {edited}, which is not the file that kernels.lock describes");
            let help = "restore that file, or rebuild its kernel too";
            self.findings.push(Finding::about(Code::Edited, &table.path, predicate).help(help));
            return Ok(());
        }
        let is_as_it_was = |record: &Cow<Record>| matches!(record, Cow::Borrowed(_));
        if status.is_fresh() && self.next.values().all(is_as_it_was) {
            return self.keep(status);
        }
        let new = self.contents().collect();
        let read = |_, path: &RelPath| self.next_bytes(&new, path);
        match HostView::new(project, self.records()).bindings(table, read)? {
            Ok(text) => {
                let hash = FileKind::Bindings.hash(text.as_bytes());
                let record =
                    Record::new(table.path.clone(), String::new(), hash, Origin::Generated);
                let content = Spooled::InMemory(text.into_bytes().into());
                self.add(status, Provenance::Fresh, Some(record), Some(content))?;
            }
            // After an error nothing is written, so there is no need to say that these are not.
            Err(_) if self.has_failed() => {}
            Err(missing) => {
                self.findings.push(held_up(&table.path, &missing));
                self.next
                    .extend(status.record.map(|record| (status.path(), Cow::Borrowed(record))));
            }
        }
        Ok(())
    }

    /// A file that this run leaves as it is, and that no check has vouched for.
    fn edited_among_the_embedded(&self, table: &Bindings) -> Option<&'a RelPath> {
        let is_module = |path| table.modules.binary_search(path).is_ok();
        let is_embedded = |status: &&Status<'a>| match status.artifact.binary() {
            Some(binary) => binary.inputs().any(|input| is_module(&input.path)),
            None => is_module(status.path()),
        };
        let stays =
            |status: &&Status| matches!(self.next.get(status.path()), Some(Cow::Borrowed(_)));
        let embedded = self.survey.statuses.iter().filter(|_| table.embed).filter(is_embedded);
        embedded.filter(stays).find(|status| status.is_edited()).map(Status::path)
    }

    /// What is about to lie at `path`. `new` has the [contents](Self::contents).
    fn next_bytes(
        &self,
        new: &HashMap<&RelPath, &Spooled>,
        path: &RelPath,
    ) -> Result<Option<Vec<u8>>> {
        match new.get(path) {
            Some(content) => Ok(Some(content.bytes()?.into_owned())),
            None => Ok(self.read(path)?.map(|(_, bytes)| bytes)),
        }
    }

    fn add(
        &mut self,
        status: &'a Status<'a>,
        provenance: Provenance,
        record: Option<Record>,
        content: Option<Spooled>,
    ) -> Result<()> {
        let mut owner = Owner::Ptxbuild;
        if let Some(new) = &record {
            let found = status.found();
            let is_shared =
                status.record.is_some_and(|it| self.survey.project.store().is_shared(it));
            // Bindings that follow from the old records are ptxbuild's, even if none has their hash.
            let generated = found.filter(|_| {
                status.staleness.is_empty() && new.origin == Origin::Generated && !is_shared
            });
            owner = self.owner(status.path(), found, generated.into_iter().chain([new.hash]))?;
            let mut next = new.clone();
            if let Some(old) = status.record.filter(|old| still_holds(status, old, new)) {
                next.origin.clone_from(&old.origin);
            }
            self.next.insert(status.path(), Cow::Owned(next));
        }
        self.files.push(FileUpdate {
            status,
            provenance,
            record,
            content,
            owner,
            is_accepted: false,
        });
        Ok(())
    }

    /// `found` is the hash of what lies at `path`, and `made` are those of what ptxbuild makes for it.
    fn owner(
        &self,
        path: &RelPath,
        found: Option<Hash>,
        made: impl IntoIterator<Item = Hash>,
    ) -> Result<Owner> {
        let (project, kind) = (self.survey.project, FileKind::of(path));
        // Two projects may both keep a file that they make alike, but neither may change it.
        let records = project.versions(path).iter().filter(|it| !project.store().is_shared(it));
        let own = ownership::written(records).chain(self.interrupted.wrote(path));
        let read = || Ok(self.read(path)?.map(|(_, bytes)| bytes));
        ownership::owner(kind, found, own.chain(made), read)
    }

    fn read(&self, path: &RelPath) -> Result<Option<(FileKind, Vec<u8>)>> {
        let Some(kind) = FileKind::of(path) else { return Ok(None) };
        Ok(kind.read(&self.survey.project.roots, path)?.map(|bytes| (kind, bytes)))
    }

    fn add_departed(&mut self, selection: &Selection) -> Result<()> {
        let store = self.survey.project.store();
        for departed @ Departed { record, .. } in &self.survey.departed {
            if store.holds(&record.path) && selection.has_record(record) {
                let found = self.read(&record.path)?.map(|(kind, bytes)| kind.hash(&bytes));
                let keeps_file = (store.is_taken_over && found.is_some())
                    || self.owner(&record.path, found, None)? != Owner::Ptxbuild;
                self.removals.push(Removal { departed, found, keeps_file });
            } else {
                self.add_unselected(&record.path, [departed.finding()]);
                self.next.insert(&record.path, Cow::Borrowed(record));
            }
        }
        Ok(())
    }

    /// What holds for the plan as a whole.
    fn add_the_rest(&mut self, selection: &Selection) -> Result<()> {
        let (survey, project) = (self.survey, self.survey.project);
        let (new, records) = (self.contents().collect(), HostView::new(project, self.records()));
        let of_plan = survey.plan_findings(&records, |path| self.next_bytes(&new, path))?;
        let lookups = records.lookups()?.findings;
        for finding in of_plan.into_iter().chain(survey.orphan_findings()) {
            let path = RelPath::root().join(finding.path().unwrap_or_default());
            let is_selected =
                selection.is_all() || project.artifact(&path).is_some_and(|it| selection.has(it));
            self.findings.push(if is_selected { finding } else { finding.warning() });
        }
        // A run repairs the lock that it writes, and no other.
        if !project.store().holds(&project.committed.lock_path) {
            self.findings.extend(survey.lock_conflict());
        }
        self.findings.extend(self.files.iter().filter_map(no_entry));
        let mixed = mixed_builds(project, self.records());
        self.findings.extend(mixed.into_iter().chain(lookups));
        Ok(())
    }

    /// The bytes that are about to change, by path.
    pub fn contents(&self) -> impl Iterator<Item = (&'a RelPath, &Spooled)> {
        let changing = self.files.iter().filter(|file| file.differs());
        changing.filter_map(|file| Some((file.status.path(), file.content.as_ref()?)))
    }

    /// The steps that carry it out. A file that is no longer planned goes only if it is ptxbuild's.
    pub fn transaction(&mut self) -> Result<Transaction<'a>> {
        let project = self.survey.project;
        let mut transaction = Transaction::new(project);
        let store = project.store();
        for &Removal { departed: Departed { record, .. }, found, keeps_file } in &self.removals {
            if found.is_some() && transaction.is_planned_under_another_name(&record.path) {
                continue;
            }
            if keeps_file {
                self.findings.push(left_in_place(record, store));
            } else {
                transaction.remove(&record.path, found);
            }
        }
        for file @ FileUpdate { status, record, content, .. } in &self.files {
            let Some(record) = record else { continue };
            let step = Step {
                path: record.path.clone(),
                before: status.found(),
                after: Some(record.hash).filter(|_| !record.path.is_unkept()),
                accepted: file.is_accepted.then(|| Interrupted::fingerprint(record)),
            };
            transaction.write(step, content.clone(), file.owner);
        }
        let own: Vec<&Record> = self.records().filter(|record| store.holds(&record.path)).collect();
        // A project's lock of an older format moves on with the first run that writes anything.
        let changes = self.contents().next().is_some()
            || !store.lock.holds_just(own.iter().copied())
            || (store.lock.hash.is_some() && store.lock.project != store.project);
        if changes && !self.has_failed() {
            transaction.write_lock(&Lock::new(store.project.clone(), own.into_iter().cloned()))?;
        }
        Ok(transaction)
    }
}

impl FileUpdate<'_> {
    /// Whether its new bytes are other than those on disk.
    pub fn differs(&self) -> bool {
        let before = self.status.file.as_ref().map(|file| file.hash);
        self.record.as_ref().is_some_and(|record| before != Some(record.hash))
    }

    /// The code of a finding about a file that is not ptxbuild's.
    pub fn foreign_code(&self) -> Code {
        let is_recorded = self.status.record.is_some_and(|it| it.origin != Origin::Generated);
        if is_recorded { Code::Edited } else { Code::Unlocked }
    }
}

/// Whether the old compile is as true of the new bytes as the new one is. Keeping it spares the lock
/// a diff when the other system, or a later ptxbuild, compiles the same thing again.
fn still_holds(status: &Status, old: &Record, new: &Record) -> bool {
    let Some((was, is)) = old.compilation().zip(new.compilation()) else { return false };
    let is_from_the_other_system = was.system.is_some() && was.system != is.system;
    let mut headers = is.inputs.seen.iter().filter(|seen| matches!(seen, Seen::Header(..)));
    let misses_nothing = headers.all(|header| was.inputs.seen.contains(header))
        && was.inputs.has_foreign_headers == is.inputs.has_foreign_headers;
    status.staleness.is_empty()
        && (old.hash, was.nvcc, &was.interface) == (new.hash, is.nvcc, &is.interface)
        && (is_from_the_other_system || misses_nothing)
}

/// Only a project has a gate, and only a changed input can have changed a type.
fn compared_in_part(status: &Status) -> Option<Finding> {
    let old = status.record.filter(|it| it.path.in_out().is_none() && !status.is_fresh())?;
    let predicate = "had its types recorded in part, so this once \
                     alignments, enums' signs and the types of initialised variables are not compared";
    let finding = Finding::about(Code::Skipped, &old.path, predicate).warning();
    let help = "if you changed one of those, see that the host agrees";
    old.types.known()?.are_partial(old.interface()?).then(|| finding.help(help))
}

/// Relocatable code and OptiX programs may be there for their functions alone.
fn no_entry(file: &FileUpdate) -> Option<Finding> {
    let (output, new) = (file.status.artifact.output()?, file.record.as_ref()?);
    let interface = new.interface()?;
    let mut entries = interface.entries.iter().chain(&interface.functions);
    let needs_one =
        file.provenance != Provenance::Fresh && output.assemble && !output.is_relocatable();
    let help =
        "instantiate its templates, or `exclude` the source if it is only there to be included";
    (needs_one && entries.all(|entry| names::is_library_filler(&entry.name))).then(|| {
        Finding::about(Code::NoEntry, &new.path, "has no kernel in it").help(help).warning()
    })
}

fn left_in_place(record: &Record, store: &Store) -> Finding {
    let cause = match record.origin {
        _ if store.is_taken_over || store.is_shared(record) => "may be another project's",
        Origin::Frozen(_) => "was frozen",
        _ if record.hash == Hash::UNKNOWN => "may have been edited",
        _ => "was edited",
    };
    let predicate = format!("{cause}, so it is kept although its record is removed");
    let finding = Finding::about(Code::Orphan, &record.path, predicate);
    finding.help("delete it yourself if nothing loads it").warning()
}
