//! The PTX outputs' part in a commit.

use super::Pending;
use crate::check::status::OutputStatus;
use crate::check::{FrozenStatus, PtxFile, policy};
use crate::compile::Provenance;
use crate::diagnostic::{Code, Finding, Result};
use crate::lock::{Locked, Record, Seen};
use crate::pipeline::journal::{self, Step};
use crate::pipeline::make::Built;
use crate::pipeline::{Summary, frozen, gate, resources};

impl Pending<'_> {
    pub(in crate::pipeline) fn keep(&mut self, status: &OutputStatus, is_selected: bool) {
        let output = status.output;
        self.add_findings(status.findings(), is_selected);
        if let Some(mut record) = status.record.cloned() {
            if is_selected {
                record.kernel.clone_from(&output.name);
                output.drop_unwanted(&mut record);
            }
            if let Some(Record { hash, interface, .. }) = status
                .current_record()
                .filter(|new| (new.hash, &new.interface) != (record.hash, &record.interface))
            {
                self.migrations
                    .insert(output.path.clone(), Record { hash, interface, ..record.clone() });
            }
            self.next.outputs.push(Locked::Compiled(record));
        } else {
            // One that is no longer frozen keeps that record until it is built.
            self.next.outputs.extend(self.project.lock.versions(&output.path).first().cloned());
        }
        if is_selected {
            self.report.kernels.push(Summary::unbuilt(status, Provenance::Fresh));
        }
    }

    pub(in crate::pipeline) fn add_built(
        &mut self,
        status: &OutputStatus,
        result: Result<Built, Finding>,
    ) -> Result<()> {
        let mut built = match result {
            Ok(built) => built,
            Err(failure) => {
                self.report.findings.push(failure);
                self.report.kernels.push(Summary::unbuilt(status, Provenance::Failed));
                return Ok(());
            }
        };
        let (output, new) = (status.output, &built.record);
        let changes = gate::changes(status, &self.project.lock, new);
        self.report.kernels.push(Summary::built(&self.project.roots, status, &built, &changes)?);
        // A build's folder has no contract to lose.
        let lost_types = (!self.selection.is_build())
            .then(|| gate::lost_types(status, &mut built.findings))
            .flatten();
        self.report.findings.extend(built.findings);
        self.report
            .findings
            .extend(gate::no_entry(output, new).filter(|_| built.provenance != Provenance::Fresh));
        self.add_resources(status, new);

        let locked = Locked::Compiled(new.clone());
        let mut refusals = gate::refusals(status, new, &changes);
        refusals.extend(lost_types);
        refusals.extend(gate::not_from_nvcc(&self.project.roots, status, new)?);
        let is_accepted = !refusals.is_empty()
            && self.settle(refusals, self.accepted_before.has_interface(&locked));
        let step = Step {
            path: new.path.clone(),
            before: status.file.as_ref().map(|file| file.hash),
            after: Some(new.hash),
            accepted: is_accepted.then(|| journal::fingerprint(&locked)),
        };
        self.commit.write(step, Some(built.ptx));

        let (Some(old), Some(current)) =
            (status.record.filter(|old| still_holds(status, old, new)), status.current_record())
        else {
            self.next.outputs.push(locked);
            return Ok(());
        };
        let current = Record {
            hash: new.hash,
            interface: new.interface.clone(),
            types: new.types.clone(),
            resources: new.resources.clone(),
            ..current
        };
        self.next.outputs.push(Locked::Compiled(Record {
            hash: old.hash,
            interface: old.interface.clone(),
            ..current.clone()
        }));
        self.migrations.insert(new.path.clone(), current);
        Ok(())
    }

    fn add_resources(&mut self, status: &OutputStatus, new: &Record) {
        let moves = status
            .record
            .map(|old| resources::moves(&new.path, &old.resources, &new.resources))
            .unwrap_or_default();
        self.report.findings.extend(
            policy::too_many_spills(status.output, new).or_else(|| resources::more_spills(&moves)),
        );
        self.report.moves.extend(moves);
    }

    pub(in crate::pipeline) fn add_frozen(&mut self, status: &FrozenStatus) {
        let (output, is_selected) = (status.output, self.selection.has_frozen(status.output));
        let was_accepted = self.accepted_before.has_bytes(&output.path, status.file.hash);
        let is_accepted = was_accepted || self.options.accept.has(Code::Edited);
        // Accepting something else must not silence the warning about a changed source.
        let is_up_to_date = !status.is_described() || (is_accepted && !self.selection.is_all());
        let Some(new) = frozen::record(status, is_up_to_date).filter(|_| is_selected) else {
            self.add_findings(status.findings(), is_selected);
            self.next.outputs.extend(status.record.cloned());
            return;
        };
        self.report.findings.extend(status.policy_findings());
        self.report.findings.extend(status.stale().filter(|_| !is_up_to_date));
        let edited = status
            .record
            .filter(|_| !status.is_described())
            .map(|old| frozen::edited(status, old, &new));
        let new = Locked::Frozen(new);
        let description = match (edited, status.record) {
            (Some(edited), _) if self.settle(vec![edited.clone()], was_accepted) => {
                let hash = Some(new.hash());
                self.commit.write(
                    Step {
                        path: output.path.clone(),
                        before: hash,
                        after: hash,
                        accepted: Some(journal::fingerprint(&new)),
                    },
                    None,
                );
                "frozen: its new bytes are accepted"
            }
            (Some(_), _) | (_, Some(Locked::Frozen(_))) => "",
            _ => "frozen: recorded as it stands",
        };
        self.report.kernels.push(Summary::frozen(output, description));
        self.next.outputs.push(new);
    }
}

/// Whether `old` is as true of the new bytes as `new` is. Keeping it spares the lock a diff when the
/// other system, or a later ptxbuild, compiles the same thing again.
fn still_holds(status: &OutputStatus, old: &Record, new: &Record) -> bool {
    let is_same_file = |file: &PtxFile| file.hash == new.hash && file.has_hash(old.hash);
    let same_bytes = old.hash == new.hash || status.file.as_ref().is_some_and(is_same_file);
    let is_from_the_other_system = old.host.is_some() && old.host != new.host;
    let mut headers = new.inputs.seen.iter().filter(|seen| matches!(seen, Seen::Header(..)));
    let misses_nothing = headers.all(|header| old.inputs.seen.contains(header))
        && old.inputs.has_foreign_headers == new.inputs.has_foreign_headers;
    same_bytes
        && status.staleness.is_empty()
        && old.build == new.build
        && (old.interface == new.interface || old.interface == new.interface.as_in_format_1())
        && (is_from_the_other_system || misses_nothing)
}
