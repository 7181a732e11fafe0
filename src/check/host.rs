//! What ties the host program to the outputs: its bindings and its lookups. Both follow from records alone.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::lookups;
use crate::config::{Bindings, FileKind, RelPath};
use crate::diagnostic::Result;
use crate::graph::{Binary, Project, ShippedNames};
use crate::host::bindings::{self, File, Module};
use crate::host::lookups::Checked;
use crate::lock::Record;
use crate::util::text;

/// A set of records, as the lock has them or is about to.
pub struct HostView<'a> {
    project: &'a Project,
    records: HashMap<&'a RelPath, &'a Record>,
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
        let binaries = self.binaries_by_input(table);
        let mut modules = Vec::new();
        for path in &table.modules {
            let record =
                self.record(path).filter(|it| it.is_frozen() || it.types.known().is_some());
            let (Some(record), Some(interface), Some(ptx)) =
                (record, record.and_then(Record::interface), file(FileKind::Ptx, path)?)
            else {
                return Ok(Err(path.clone()));
            };
            let (kernel, types) = (&record.kernel, record.types.known());
            let recipe = record.compilation().map(|compiled| &compiled.recipe);
            let mut module = Module { kernel, recipe, ptx, interface, types, binaries: Vec::new() };
            for binary in binaries.get(path).into_iter().flatten() {
                let Some(file) = file(binary.kind, &binary.path)? else {
                    return Ok(Err(binary.path.clone()));
                };
                module.binaries.push((binary, file));
            }
            modules.push(module);
        }
        Ok(Ok(bindings::generate(table, &modules)))
    }

    /// Bindings that are committed know only binaries that are.
    fn binaries_by_input(&self, table: &Bindings) -> HashMap<&'a RelPath, Vec<&'a Binary>> {
        let mut binaries: HashMap<_, Vec<_>> = HashMap::new();
        for binary in self
            .project
            .binaries()
            .filter(|binary| table.path.in_out().is_some() || binary.path.in_out().is_none())
        {
            for input in binary.inputs().map(|output| &output.path).collect::<BTreeSet<_>>() {
                binaries.entry(input).or_default().push(binary);
            }
        }
        binaries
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
