//! What ties the host program to the outputs: its bindings and its lookups. Both follow from records alone.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::config::{Bindings, FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Binary, Project};
use crate::host::bindings::{self, File, Module};
use crate::host::lookups;
use crate::lock::Locked;
use crate::util::text;

/// A set of records, as the lock has them or is about to.
pub struct HostView<'a> {
    project: &'a Project,
    records: HashMap<&'a RelPath, &'a Locked>,
}

impl<'a> HostView<'a> {
    pub fn new(project: &'a Project, records: impl IntoIterator<Item = &'a Locked>) -> Self {
        let is_asked = !project.hosts.is_empty() || !project.bindings.is_empty();
        let records =
            records.into_iter().take_while(|_| is_asked).map(|record| (record.path(), record));
        Self { project, records: records.collect() }
    }

    pub fn findings(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for table in &self.project.bindings {
            findings.extend(self.bindings_finding(table)?);
        }
        findings.extend(self.lookup_findings()?);
        Ok(findings)
    }

    /// Nothing while an output's entries are unknown, since each of them would be a false alarm.
    pub fn lookup_findings(&self) -> Result<Vec<Finding>> {
        let Project { root, hosts, left_for_build, .. } = self.project;
        let records: Option<Vec<_>> =
            self.project.paths().map(|path| self.records.get(path)).collect();
        let Some(records) = records.filter(|_| !hosts.is_empty() && left_for_build.is_empty())
        else {
            return Ok(Vec::new());
        };
        let entries = records.into_iter().flat_map(|record| &record.interface().entries);
        lookups::findings(root, hosts, &entries.map(|entry| &*entry.name).collect::<BTreeSet<_>>())
    }

    /// What the file of `table` should hold. While a record, its types or a file to embed is missing, a warning.
    pub fn bindings_text(
        &self,
        table: &'a Bindings,
        read: impl Fn(FileKind, &RelPath) -> Result<Option<Vec<u8>>>,
    ) -> Result<Result<String, Finding>> {
        let held_up = |path: &RelPath| {
            let finding = Finding::about(
                Code::Skipped,
                &table.path,
                format!("may be out of date, because {path} is not built"),
            );
            Ok(Err(finding.help("run `ptxbuild rebuild`").warning()))
        };
        let file = |kind: FileKind, path: &'a RelPath| -> Result<Option<File<'a>>> {
            let mut file = File { path, way: self.way(&table.path, path), bytes: None };
            if bindings::needs_bytes(table) {
                let Some(bytes) = read(kind, path)? else { return Ok(None) };
                file.bytes = Some(if kind == FileKind::Ptx {
                    text::trimmed_runs(&bytes).concat()
                } else {
                    bytes
                });
            }
            Ok(Some(file))
        };
        let binaries = self.binaries_by_input(table);
        let mut modules = Vec::new();
        for path in &table.modules {
            let record = self
                .records
                .get(path)
                .filter(|record| record.compiled().is_none() || record.types().is_some());
            let (Some(record), Some(ptx)) = (record, file(FileKind::Ptx, path)?) else {
                return held_up(path);
            };
            let mut module = Module {
                kernel: record.kernel(),
                ptx,
                interface: record.interface(),
                types: record.types(),
                binaries: Vec::new(),
            };
            for binary in binaries.get(path).into_iter().flatten() {
                let Some(file) = file(binary.kind, &binary.path)? else {
                    return held_up(&binary.path);
                };
                let arch = binary.images.keys().next().filter(|_| binary.kind == FileKind::Cubin);
                module.binaries.push((arch.copied(), file));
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
            .binaries
            .iter()
            .filter(|binary| table.path.in_out().is_some() || binary.path.in_out().is_none())
        {
            for input in binary.inputs().collect::<BTreeSet<_>>() {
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

    pub fn bindings_finding(&self, table: &'a Bindings) -> Result<Option<Finding>> {
        let roots = &self.project.roots;
        let text = match self.bindings_text(table, |kind, path| kind.read(roots, path))? {
            Ok(text) => text,
            Err(warning) => return Ok(Some(warning)),
        };
        let kind = FileKind::Bindings;
        let predicate = match kind.read(roots, &table.path)? {
            None => "does not exist",
            Some(bytes) if kind.hash(&bytes) != kind.hash(text.as_bytes()) => {
                "is not what kernels.lock and the outputs give"
            }
            Some(_) => return Ok(None),
        };
        let help = "`ptxbuild rebuild` writes bindings, and needs no CUDA for that; keep formatters and editors off them";
        Ok(Some(Finding::about(Code::StaleBindings, &table.path, predicate).help(help)))
    }
}
