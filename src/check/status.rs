//! One planned output, with its record and its file.

use super::freshness::{self, Staleness};
use super::{PtxFile, Snapshot, policy};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Output, Project, TypesWanted};
use crate::lock::{Locked, Record, RecordedTypes};
use crate::ptx::ScanError;

pub struct OutputStatus<'a> {
    pub output: &'a Output,
    pub record: Option<&'a Record>,
    pub file: Option<PtxFile>,
    pub staleness: Vec<Staleness>,
}

impl<'a> OutputStatus<'a> {
    pub fn take(project: &'a Project, output: &'a Output, snapshot: &Snapshot) -> Result<Self> {
        let mut status = Self {
            output,
            record: None,
            file: PtxFile::read_if_present(
                &project.roots,
                &output.path,
                project.lock.versions(&output.path),
            )?,
            staleness: Vec::new(),
        };
        // After a merge there may be two records. Keep the one that is true, or else ours.
        for record in project.lock.versions(&output.path).iter().rev().filter_map(Locked::compiled)
        {
            status.record = Some(record);
            status.staleness = freshness::staleness(output, record, snapshot)?;
            if status.is_fresh() {
                break;
            }
        }
        Ok(status)
    }

    /// Whether the file on disk is the one that the record describes.
    pub fn is_described(&self) -> bool {
        let (Some(record), Some(file)) = (self.record, &self.file) else { return false };
        file.is_described_by(record.hash, &record.interface)
    }

    pub fn is_fresh(&self) -> bool {
        self.staleness.is_empty() && self.is_described()
    }

    /// Its record as it would be written today: with the file's hash and whole interface, if it describes the
    /// file, and with nothing that is no longer asked for.
    pub fn current_record(&self) -> Option<Record> {
        let mut record = Record { kernel: self.output.name.clone(), ..self.record?.clone() };
        if let Some(PtxFile { hash, interface: Ok(interface), .. }) =
            self.file.as_ref().filter(|_| self.is_described())
        {
            (record.hash, record.interface) = (*hash, interface.sorted());
        }
        self.output.drop_unwanted(&mut record);
        Some(record)
    }

    /// What is asked for besides the PTX, and is not in its record.
    pub fn lacking(&self) -> Vec<String> {
        let Some(record) = self.record else { return Vec::new() };
        let gpus = self.output.resources.iter().filter(|gpu| !record.resources.contains_key(gpu));
        let resources = gpus.map(|gpu| format!("its resources on {gpu}"));
        let types = self.output.lacks_types(record).then(|| "its types".to_owned());
        types.into_iter().chain(resources).collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let Output { name, path, arch, .. } = self.output;
        let rebuild = |finding: Finding, effect: &str| {
            finding
                .help(format!("`ptxbuild rebuild {name}` {effect}"))
                .help_for_many(format!("`ptxbuild rebuild` {}", effect.replace(" it", " them")))
        };
        let Some(file) = &self.file else {
            return vec![rebuild(
                Finding::about(Code::MissingOutput, path, "does not exist"),
                "builds it",
            )];
        };
        let pin = self.output.toolchain.pin;
        let pin_obeys_policy =
            pin.release().isa().is_none_or(|isa| isa <= self.output.policy.ceiling);
        let mut findings = policy::file_findings(path, file, self.output.policy.ceiling);
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.code == Code::IsaTooNew && pin_obeys_policy)
        {
            *finding = rebuild(finding.clone(), &format!("compiles it with CUDA {pin}"));
        }
        if let Some(interface) =
            file.interface.as_ref().ok().filter(|interface| interface.target != *arch)
        {
            let finding = Finding::about(
                Code::TargetMismatch,
                path,
                format!("targets {}; kernels.toml says {arch}", interface.target),
            );
            findings.push(finding.help(
                "correct `arch` with an [[override]], or run `ptxbuild rebuild --accept-changes`",
            ));
        }
        if self.record.is_none() {
            findings.push(rebuild(
                Finding::about(Code::Unlocked, path, "has no record in kernels.lock"),
                "compiles and records it",
            ));
        } else if !self.is_described() && file.interface != Err(ScanError::LfsPointer) {
            let finding =
                Finding::about(Code::Edited, path, "is not the file that kernels.lock describes");
            findings.push(rebuild(finding, "restores it from source"));
        }
        if !self.staleness.is_empty() {
            let finding = Finding::about(Code::Stale, path, "is stale")
                .details(self.staleness.iter().map(Staleness::to_string));
            findings.push(rebuild(finding, "brings it up to date"));
        } else if let lacking @ [_, ..] = &self.lacking()[..] {
            let finding = Finding::about(Code::Stale, path, "has an incomplete record");
            findings.push(rebuild(
                finding.details(lacking.iter().map(|what| format!("kernels.lock lacks {what}"))),
                "records that, and changes no PTX",
            ));
        } else if let Some(record) = self.record {
            let has_failed =
                self.output.types == TypesWanted::Yes && record.types == RecordedTypes::Failed;
            let help = "`ptxbuild rebuild --force` shows why; `types = false` in an [[override]] silences this";
            findings.extend(has_failed.then(|| policy::no_types(self.output).help(help)));
            findings.extend(policy::too_many_spills(self.output, record));
        }
        findings.extend(self.record.and_then(policy::foreign_headers));
        findings
    }
}
