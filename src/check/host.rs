//! What ties the host program to the outputs: its bindings and its lookups. Both follow from records alone.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::lookups;
use crate::config::{Bindings, FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Binary, Project, ShippedNames};
use crate::host::bindings::{self, File, Module};
use crate::host::lookups::Checked;
use crate::lock::{Recipe, Record};
use crate::ptx::Interface;
use crate::types::Types;
use crate::util::text;

/// A set of records, as the lock has them or is about to.
pub struct HostView<'a> {
    project: &'a Project,
    records: HashMap<&'a RelPath, &'a Record>,
}

/// What becomes a [`Module`], before any file is read.
struct Subject<'a> {
    kernel: &'a str,
    path: &'a RelPath,
    recipe: Option<&'a Recipe>,
    interface: Cow<'a, Interface>,
    types: Option<Cow<'a, Types>>,
    binaries: Vec<&'a Binary>,
}

impl Subject<'_> {
    fn linked_to(mut self, other: Self) -> Self {
        self.interface.to_mut().absorb(&other.interface);
        other.types.inspect(|types| self.types.get_or_insert_default().to_mut().absorb(types));
        self
    }
}

impl<'a> HostView<'a> {
    /// Of two records for one path, the later counts.
    pub fn new(project: &'a Project, records: impl IntoIterator<Item = &'a Record>) -> Self {
        let records = records.into_iter().map(|record| (&record.path, record));
        Self { project, records: records.collect() }
    }

    pub fn record(&self, path: &RelPath) -> Option<&'a Record> {
        self.records.get(path).copied()
    }

    /// The findings, and the number of calls that could not be followed.
    pub fn lookups(&self) -> Result<Checked> {
        lookups::check(self.project, |path| self.record(path)?.interface())
    }

    /// What the file of `table` should hold; or the path whose record, types or bytes are missing for that.
    pub fn bindings(
        &self,
        table: &Bindings,
        read: impl Fn(FileKind, &RelPath) -> Result<Option<Vec<u8>>>,
    ) -> Result<Result<String, RelPath>> {
        let names = ShippedNames::of(self.project);
        let file = |kind: FileKind, path| -> Result<Option<File>> {
            let (shipped, way) = (names.get(path), self.way(&table.path, path));
            let mut file = File { path, shipped, way, bytes: None };
            if bindings::needs_bytes(table) {
                let Some(bytes) = read(kind, path)? else { return Ok(None) };
                let is_text = kind == FileKind::Ptx;
                file.bytes =
                    Some(if is_text { text::trimmed_runs(&bytes).concat() } else { bytes });
            }
            Ok(Some(file))
        };
        let subjects = match self.subjects(table) {
            Ok(subjects) => subjects,
            Err(missing) => return Ok(Err(missing.clone())),
        };
        for binary in subjects.iter().flat_map(|subject| &subject.binaries) {
            self.refuse_namesake_types(binary)?;
        }
        let mut modules = Vec::new();
        for Subject { kernel, path, recipe, interface, types, binaries } in &subjects {
            let types = types.as_deref();
            let mut module = Module {
                kernel,
                recipe: *recipe,
                path,
                ptx: None,
                interface,
                types,
                binaries: Vec::new(),
            };
            if FileKind::of(path) == Some(FileKind::Ptx) && !path.is_unkept() {
                let Some(ptx) = file(FileKind::Ptx, path)? else { return Ok(Err((*path).clone())) };
                module.ptx = Some(ptx);
            }
            for binary in binaries {
                let Some(file) = file(binary.kind, &binary.path)? else {
                    return Ok(Err(binary.path.clone()));
                };
                module.binaries.push((binary, file));
            }
            modules.push(module);
        }
        Ok(Ok(bindings::generate(table, &modules)))
    }

    /// Each PTX output, but for those that are linked, which have one module together. Sorted by path.
    fn subjects<'t>(&self, table: &'t Bindings) -> Result<Vec<Subject<'t>>, &'t RelPath>
    where
        'a: 't,
    {
        let known = |path: &'t RelPath| -> Result<Subject<'t>, &'t RelPath> {
            let record =
                self.record(path).filter(|it| it.is_frozen() || it.types.known().is_some());
            let (record, interface) = record.zip(record.and_then(Record::interface)).ok_or(path)?;
            Ok(Subject {
                kernel: &record.kernel,
                path,
                recipe: record.compilation().map(|compiled| &compiled.recipe),
                interface: Cow::Borrowed(interface),
                types: record.types.known().map(Cow::Borrowed),
                binaries: Vec::new(),
            })
        };
        let (mut alone, mut linked, mut absorbed) =
            (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        for path in &table.modules {
            alone.insert(path, known(path)?);
        }
        // Bindings that are committed know only binaries that are.
        let is_known = |it: &&Binary| table.path.in_out().is_some() || it.path.in_out().is_none();
        for binary in self.project.binaries().filter(is_known) {
            let inputs = BTreeSet::from_iter(binary.inputs().map(|output| &output.path));
            if !binary.is_linked {
                for input in inputs {
                    alone.entry(input).and_modify(|it| it.binaries.push(binary));
                }
            } else if inputs.iter().any(|input| table.modules.binary_search(input).is_ok()) {
                absorbed.extend(inputs);
                let key = (&binary.name, Vec::from_iter(binary.members().map(|it| &it.source)));
                let members =
                    binary.members().filter(|it| table.modules.binary_search(&it.path).is_ok());
                let members = members.map(|it| known(&it.path)).collect::<Result<Vec<_>, _>>()?;
                let Some(whole) = members.into_iter().reduce(Subject::linked_to) else { continue };
                let whole =
                    Subject { kernel: &binary.name, path: &binary.path, recipe: None, ..whole };
                linked.entry(key).or_insert(whole).binaries.push(binary);
            }
        }
        alone.retain(|path, subject| !absorbed.contains(path) || !subject.binaries.is_empty());
        let mut all = Vec::from_iter(alone.into_values().chain(linked.into_values()));
        all.sort_by_key(|subject| subject.path);
        Ok(all)
    }

    /// The linker lets each file have its own `Params`, but the bindings of one module have only one.
    fn refuse_namesake_types(&self, binary: &Binary) -> Result<()> {
        let mut seen = HashMap::new();
        for member in binary.members() {
            let types = self.record(&member.path).and_then(|record| record.types.known());
            for (name, definition) in types.iter().flat_map(|types| &types.definitions) {
                let (known, source) = *seen.entry(name).or_insert((definition, &member.source));
                if known != definition {
                    let problem =
                        format!("has two types called {name}, so it cannot have bindings");
                    let finding = Finding::about(Code::InvalidBinary, &binary.path, problem)
                        .detail(format!("{source} defines one, and {} another", member.source));
                    return Err(finding.help("rename one, or put it in a namespace").into());
                }
            }
        }
        Ok(())
    }

    fn way(&self, from: &RelPath, to: &RelPath) -> String {
        let place = |path| self.project.roots.place(path);
        let folder = place(from).parent().map(Path::to_owned).unwrap_or_default();
        match RelPath::between(&folder, &place(to)) {
            Some(way) if from.in_out().is_some() == to.in_out().is_some() => way.to_string(),
            _ => place(to).display().to_string().replace(std::path::MAIN_SEPARATOR, "/"),
        }
    }
}
