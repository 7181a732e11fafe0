//! Binaries and bindings that the lock has, and the plan no longer.

use std::collections::HashSet;

use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Project;
use crate::host::bindings;
use crate::lock::BinaryRecord;
use crate::util::hash::Hash;

pub struct Leftover<'a> {
    pub path: &'a RelPath,
    /// Bindings have none.
    pub record: Option<&'a BinaryRecord>,
    /// The hash of the file, if there is one.
    pub on_disk: Option<Hash>,
    /// Whether ptxbuild wrote what is there.
    pub is_ours: bool,
}

impl<'a> Leftover<'a> {
    pub fn all(project: &'a Project) -> Result<Vec<Self>> {
        let bindings: HashSet<&RelPath> =
            project.bindings.iter().map(|table| &table.path).collect();
        let binaries =
            project.lock.binaries().filter(|record| project.binary(&record.path).is_none());
        let bindings = project.lock.bindings.iter().filter(|path| !bindings.contains(path));
        let mut all = Vec::new();
        for (path, record) in binaries
            .map(|record| (&record.path, Some(record)))
            .chain(bindings.map(|path| (path, None)))
        {
            let kind = if record.is_some() { FileKind::FatBinary } else { FileKind::Bindings };
            let bytes = kind.read(&project.roots, path)?;
            let on_disk = bytes.as_ref().map(|bytes| kind.hash(bytes));
            let is_ours = match record {
                Some(record) => on_disk == Some(record.hash),
                None => bytes.is_some_and(|bytes| bindings::is_generated(&bytes)),
            };
            // In a merge, a record without a file is one that the other side already removed.
            if on_disk.is_some() || !project.lock.is_conflicted {
                all.push(Self { path, record, on_disk, is_ours });
            }
        }
        Ok(all)
    }

    pub fn finding(&self) -> Finding {
        match self.record {
            Some(_) => Finding::about(
                Code::EntryRemoved,
                self.path,
                "is no longer made by any [[binary]]",
            )
            .help("once nothing loads it, `ptxbuild rebuild --accept entry-removed` removes it"),
            None => Finding::about(
                Code::StaleBindings,
                self.path,
                "is no longer written by any [[bindings]]",
            )
            .help("`ptxbuild rebuild` removes it"),
        }
    }
}
