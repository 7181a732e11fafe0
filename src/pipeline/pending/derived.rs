//! What follows from the PTX outputs: binaries, bindings, and the verdict on the host's lookups.

use super::Pending;
use crate::check::HostView;
use crate::check::binary::BinaryStatus;
use crate::compile::Provenance;
use crate::config::{Bindings, FileKind, RelPath};
use crate::diagnostic::{Code, Finding, Result};
use crate::host::bindings;
use crate::lock::BinaryRecord;
use crate::pipeline::journal::Step;
use crate::pipeline::make::BuiltBinary;
use crate::pipeline::spool::Spooled;
use crate::pipeline::{Summary, gate};
use crate::util::hash::Hash;

impl Pending<'_> {
    /// A selected one is kept only if it is right, or if its PTX has failed.
    pub(in crate::pipeline) fn keep_binary(&mut self, status: &BinaryStatus, is_selected: bool) {
        let kernel = || status.binary.name.clone();
        self.next.binaries.extend(
            status.record.map(|record| BinaryRecord { kernel: kernel(), ..record.clone() }),
        );
        if !is_selected {
            self.add_findings(status.findings(), false);
        } else if status.is_described() {
            self.report.binaries.push(Summary::of_binary(status, Provenance::Fresh, None));
        }
    }

    pub(in crate::pipeline) fn add_binary(
        &mut self,
        status: &BinaryStatus,
        result: Result<BuiltBinary, Finding>,
    ) {
        let BuiltBinary { record, content, provenance, warning } = match result {
            Ok(built) => built,
            Err(failure) => {
                self.report.findings.push(failure);
                self.report.binaries.push(Summary::of_binary(status, Provenance::Failed, None));
                return;
            }
        };
        self.report.findings.extend(warning);
        self.report.binaries.push(Summary::of_binary(status, provenance, Some(&record)));
        let is_ours = status.file.as_ref().is_none_or(|file| file.is_replaceable);
        let code = if status.record.is_some() { Code::Edited } else { Code::Unlocked };
        let refusal = (!is_ours).then(|| {
            gate::not_ours(code, &record.path, "nvcc", "change the `output` of its [[binary]]")
        });
        self.replace(
            &record.path,
            status.file.as_ref().map(|file| file.hash),
            (record.hash, content),
            refusal,
        );
        self.next.binaries.push(record);
    }

    fn replace(
        &mut self,
        path: &RelPath,
        before: Option<Hash>,
        (hash, content): (Hash, Spooled),
        refusal: Option<Finding>,
    ) {
        let is_accepted = refusal.is_some_and(|refusal| {
            self.settle(vec![refusal], self.accepted_before.has_bytes(path, hash))
        });
        self.commit.write(
            Step {
                path: path.clone(),
                before,
                after: Some(hash),
                accepted: is_accepted.then_some(hash),
            },
            Some(content),
        );
    }

    /// Call this once every output and binary is added.
    pub(in crate::pipeline) fn add_host(&mut self) -> Result<()> {
        let (roots, new) = (&self.project.roots, self.commit.contents());
        let host = HostView::new(self.project, &self.next.outputs);
        let read = |kind: FileKind, path: &RelPath| match new.get(path) {
            Some(content) => Ok(Some(content.bytes()?.into_owned())),
            None => kind.read(roots, path),
        };
        let (mut findings, mut texts) = (host.lookup_findings()?, Vec::new());
        for table in &self.project.bindings {
            if self.selection.may_write(&table.path) {
                let text = host.bindings_text(table, read)?;
                // After an error nothing is written, so there is no need to say that these are not.
                let has_failed = self.report.findings.iter().any(Finding::is_error);
                findings.extend(text.as_ref().err().filter(|_| !has_failed).cloned());
                texts.push((table, text.ok()));
            } else {
                findings.extend(host.bindings_finding(table)?);
                texts.push((table, None));
            }
        }
        self.report.findings.extend(findings);
        for (table, text) in texts {
            if text.is_some() || self.project.lock.bindings.contains(&table.path) {
                self.next.bindings.push(table.path.clone());
            }
            if let Some(text) = text {
                self.add_bindings(table, text)?;
            }
        }
        Ok(())
    }

    fn add_bindings(&mut self, table: &Bindings, text: String) -> Result<()> {
        let (kind, path) = (FileKind::Bindings, &table.path);
        let old = kind.read(&self.project.roots, path)?;
        let (before, after) =
            (old.as_ref().map(|bytes| kind.hash(bytes)), kind.hash(text.as_bytes()));
        let is_ours =
            old.is_none_or(|bytes| bytes.trim_ascii().is_empty() || bindings::is_generated(&bytes));
        let refusal = (!is_ours).then(|| {
            gate::not_ours(
                Code::Unlocked,
                path,
                "ptxbuild",
                "change the `path` of its [[bindings]]",
            )
        });
        self.report.bindings.push(Summary::of_bindings(table, before != Some(after)));
        self.replace(path, before, (after, Spooled::InMemory(text.into_bytes().into())), refusal);
        Ok(())
    }
}
