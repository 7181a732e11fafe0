//! What is wrong with one artifact, and what mends it.

use super::file::PtxFile;
use super::policy;
use super::staleness::Staleness;
use super::status::Status;
use crate::config::{Policy, RelPath};
use crate::diagnostic::{Code, Finding};
use crate::graph::{Artifact, FrozenOutput, Output, TypesWanted};
use crate::lock::{Record, RecordedTypes};
use crate::ptx::{Interface, Refusal, ScanError};

impl Status<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        if let Artifact::Bindings(_) = self.artifact {
            return Vec::from_iter(self.of_bindings());
        }
        if self.file.is_none() && self.path().is_unkept() {
            return vec![self.fault(Code::Unlocked, "has no record in kernels.lock")];
        } else if self.file.is_none() {
            return vec![self.fault(Code::MissingOutput, "does not exist")];
        }
        let mut findings = self.policy_findings();
        findings.extend(self.unrecorded());
        findings.extend(self.stale());
        let lacking = self.lacking();
        if self.staleness.is_empty() && !lacking.is_empty() {
            let finding = Finding::about(Code::Stale, self.path(), "has an incomplete record")
                .details(lacking.iter().map(|what| format!("kernels.lock lacks {what}")));
            findings.push(rebuilding(
                finding,
                self.artifact.kernel(),
                "records that, and changes no PTX",
            ));
        }
        if let (Some(output), Some(record)) = (self.artifact.output(), self.record) {
            findings.extend(self.of_record(output, record));
        }
        findings
    }

    /// What holds whether or not the file is recorded.
    pub fn policy_findings(&self) -> Vec<Finding> {
        match (self.artifact, self.file.as_ref().and_then(|file| file.ptx.as_ref())) {
            (Artifact::Ptx(output), Some(ptx)) => compiled_against_policy(output, ptx),
            (Artifact::Frozen(output), Some(ptx)) => frozen_against_policy(output, ptx),
            _ => Vec::new(),
        }
    }

    /// For a file that has no record, or is not the one that was recorded.
    pub fn unrecorded(&self) -> Option<Finding> {
        let file = self.file.as_ref()?;
        let is_pointer =
            matches!(file.ptx, Some(PtxFile { interface: Err(ScanError::LfsPointer), .. }));
        let edited = "is not the file that kernels.lock describes";
        match (self.artifact, file.damage) {
            _ if self.record.is_none() => {
                Some(self.fault(Code::Unlocked, "has no record in kernels.lock"))
            }
            _ if self.is_described() => None,
            (_, Some((damage, help))) => Some(self.fault(Code::InvalidBinary, damage).help(help)),
            (Artifact::Frozen(_), _) => {
                Some(self.fault(Code::Edited, &format!("is frozen, and {edited}")))
            }
            // The policy has said what it is.
            _ if is_pointer => None,
            _ => Some(self.fault(Code::Edited, edited)),
        }
    }

    pub fn stale(&self) -> Option<Finding> {
        let finding = match self.artifact {
            _ if self.staleness.is_empty() => return None,
            Artifact::Frozen(_) => {
                self.fault(Code::Stale, "is frozen, and what it was made from has changed")
            }
            _ => self.fault(Code::Stale, "is stale"),
        };
        Some(finding.details(self.staleness.iter().map(Staleness::to_string)))
    }

    /// Their text says all, so they pass with any record or none.
    fn of_bindings(&self) -> Option<Finding> {
        let predicate = match (self.staleness.first()?, &self.file) {
            (Staleness::Unbuilt(missing), _) => return Some(held_up(self.path(), missing)),
            (_, None) => "does not exist",
            (_, Some(_)) => "is not what kernels.lock and the outputs give",
        };
        Some(self.fault(Code::StaleBindings, predicate))
    }

    fn of_record(&self, output: &Output, record: &Record) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.staleness.is_empty() && self.lacking().is_empty() {
            if output.types == TypesWanted::Yes && record.types == RecordedTypes::Failed {
                let help = "`ptxbuild rebuild --force` shows why; `types = false` in an [[override]] silences this";
                findings.push(policy::no_types(output).help(help));
            }
            findings.extend(policy::too_many_spills(output, record));
        }
        let inputs = record.compilation().map(|compiled| &compiled.inputs);
        findings.extend(inputs.and_then(|inputs| policy::foreign_headers(output, inputs)));
        findings
    }

    /// A finding with the help that suits this kind of artifact.
    fn fault(&self, code: Code, predicate: &str) -> Finding {
        let finding = Finding::about(code, self.path(), predicate);
        match self.artifact {
            Artifact::Ptx(output) => {
                let effect = match code {
                    Code::MissingOutput => "builds it",
                    Code::Unlocked => "compiles and records it",
                    Code::Edited => "restores it from source",
                    _ => "brings it up to date",
                };
                rebuilding(finding, &output.name, effect)
            }
            Artifact::Frozen(output) => with_help_for_frozen(finding, &output.path),
            Artifact::Binary(_) => finding
                .help("`ptxbuild rebuild` makes it from the PTX")
                .help_for_many("`ptxbuild rebuild` makes them from the PTX"),
            Artifact::Bindings(_) => finding.help(
                "`ptxbuild rebuild` writes bindings, and needs no CUDA for that; \
                 keep formatters and editors off them",
            ),
        }
    }
}

/// For bindings that cannot be generated, because `missing` is not built.
pub fn held_up(bindings: &RelPath, missing: &RelPath) -> Finding {
    let predicate = format!("may be out of date, because {missing} is not built");
    Finding::about(Code::Skipped, bindings, predicate).help("run `ptxbuild rebuild`").warning()
}

fn rebuilding(finding: Finding, kernel: &str, effect: &str) -> Finding {
    finding
        .help(format!("`ptxbuild rebuild {kernel}` {effect}"))
        .help_for_many(format!("`ptxbuild rebuild` {}", effect.replace(" it", " them")))
}

fn with_help_for_frozen(finding: Finding, path: &RelPath) -> Finding {
    let help = match finding.code {
        Code::Stale => {
            let says_so = |path| format!("`ptxbuild rebuild --accept stale {path}` says so");
            let one = "bring it up to date by hand; if it needs no change";
            let many = "bring them up to date by hand; for one that needs no change";
            return finding
                .help(format!("{one}, {}", says_so(path.as_str())))
                .help_for_many(format!("{many}, {}", says_so("PATH")));
        }
        Code::Unlocked => "`ptxbuild rebuild` records what is frozen as it stands, with no CUDA",
        Code::Edited => {
            "restore it from version control; or if the change is meant, run `ptxbuild rebuild --accept-changes`"
        }
        Code::IsaTooNew => {
            "it is frozen: let ptxbuild build it, or give it a `max-ptx-version` of its own"
        }
        Code::InvalidPtx => {
            "it is frozen, so ptxbuild cannot build it again: restore it from version control, or from Git LFS"
        }
        _ => return finding,
    };
    finding.help(help)
}

fn compiled_against_policy(output: &Output, ptx: &PtxFile) -> Vec<Finding> {
    let Output { path, arch, toolchain, policy: Policy { ceiling, .. }, .. } = output;
    let pin_would_do = toolchain.pin.release().isa().is_none_or(|isa| isa <= *ceiling);
    let advised = |finding: Finding| match finding.code {
        Code::IsaTooNew if pin_would_do => {
            rebuilding(finding, &output.name, &format!("compiles it with CUDA {}", toolchain.pin))
        }
        _ => finding,
    };
    let mut findings: Vec<_> =
        policy::file_findings(path, ptx, *ceiling).into_iter().map(advised).collect();
    if let Ok(Interface { target, .. }) = &ptx.interface
        && target != arch
    {
        let predicate = format!("targets {target}; kernels.toml says {arch}");
        let help =
            "correct `arch` with an [[override]], or run `ptxbuild rebuild --accept-changes`";
        findings.push(Finding::about(Code::TargetMismatch, path, predicate).help(help));
    }
    findings
}

fn frozen_against_policy(output: &FrozenOutput, ptx: &PtxFile) -> Vec<Finding> {
    let findings = policy::file_findings(&output.path, ptx, output.policy.ceiling).into_iter();
    let mut findings: Vec<_> = findings.map(|it| with_help_for_frozen(it, &output.path)).collect();
    // Only its program knows whether it is linked before it is loaded.
    if output.assemble {
        let may_be_linked = ptx.refusal.as_ref().is_some_and(Refusal::needs_link);
        let help = "if it is linked before it is loaded, set `assemble = false`";
        let refusal = policy::what_ptxas_would_refuse(&output.path, ptx);
        findings.extend(refusal.map(|it| if may_be_linked { it.help(help).warning() } else { it }));
    }
    findings
}
