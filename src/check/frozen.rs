//! A frozen output, with its record and its file.

use super::{PtxFile, Snapshot, policy};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{FrozenOutput, Project};
use crate::lock::Locked;
use crate::util::hash::Hash;

pub struct FrozenStatus<'a> {
    pub output: &'a FrozenOutput,
    /// That of a compile, if the output was frozen since the last rebuild.
    pub record: Option<&'a Locked>,
    pub file: PtxFile,
    /// The source's hash today.
    pub source: Option<Hash>,
}

impl<'a> FrozenStatus<'a> {
    pub fn take(
        project: &'a Project,
        output: &'a FrozenOutput,
        snapshot: &Snapshot,
    ) -> Result<Self> {
        let records = project.lock.versions(&output.path);
        let file = PtxFile::read_if_present(&project.roots, &output.path, records)?;
        let file = file
            .ok_or_else(|| Finding::about(Code::MissingOutput, &output.path, "does not exist"))?;
        // After a merge there may be two records. Keep the one that is true, or else ours.
        let record = records.iter().find(|record| file.has_hash(record.hash())).or(records.first());
        let source = output.source.as_ref().map(|source| snapshot.hash(&source.into()));
        Ok(Self { output, record, file, source: source.transpose()?.flatten() })
    }

    pub fn is_described(&self) -> bool {
        self.record
            .is_some_and(|record| self.file.is_described_by(record.hash(), record.interface()))
    }

    /// What holds whether or not the file is recorded.
    pub fn policy_findings(&self) -> Vec<Finding> {
        let FrozenOutput { path, policy, .. } = self.output;
        let mut findings = policy::file_findings(path, &self.file, policy.ceiling);
        for finding in &mut findings {
            let help = match finding.code {
                Code::IsaTooNew => {
                    "it is frozen: let ptxbuild build it, or give it a `max-ptx-version` of its own"
                }
                Code::InvalidPtx => {
                    "it is frozen, so ptxbuild cannot build it again: restore it from version control, or from Git LFS"
                }
                _ => continue,
            };
            *finding = finding.clone().help(help);
        }
        // No ptxas has judged it, and only its program knows whether it is linked before it is loaded.
        let undefined = policy::undefined_names(path, &self.file).filter(|_| self.output.assemble);
        findings.extend(undefined.map(|finding| {
            finding.help("if it is linked before it is loaded, set `assemble = false`").warning()
        }));
        findings
    }

    pub fn edited(&self) -> Finding {
        Finding::about(Code::Edited, &self.output.path, "is frozen, and is not the file that kernels.lock describes")
            .help("restore it from version control; or if the change is meant, run `ptxbuild rebuild --accept-changes`")
    }

    pub fn stale(&self) -> Option<Finding> {
        let FrozenOutput { path, source, .. } = self.output;
        let recorded = self.record?.source_hash()?;
        let source = source.as_ref().filter(|_| self.source != Some(recorded))?;
        let finding =
            Finding::about(Code::Stale, path, "is frozen, and its source has changed since");
        let help = format!(
            "bring it up to date by hand; if it needs no change, `ptxbuild rebuild --accept-changes {path}` says so"
        );
        let for_many = "bring them up to date by hand; for one that needs no change, `ptxbuild rebuild --accept-changes PATH` says so";
        Some(
            finding
                .detail(format!("{source} changed"))
                .help(help)
                .help_for_many(for_many)
                .warning(),
        )
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.policy_findings();
        if self.record.is_none() {
            let finding =
                Finding::about(Code::Unlocked, &self.output.path, "has no record in kernels.lock");
            findings.push(
                finding
                    .help("`ptxbuild rebuild` records what is frozen as it stands, with no CUDA"),
            );
        } else if !self.is_described() {
            findings.push(self.edited());
        }
        findings.extend(self.stale());
        findings
    }
}
