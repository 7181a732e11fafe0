//! What was found, as rows that outlive each file.

use serde::Serialize;

use super::wording;
use crate::cuda::{Arch, Gpu, Isa};
use crate::diagnostic::Finding;
use crate::images::OldestDriver;
use crate::images::fit::Runs;
use crate::images::image::ImageKind;
use crate::images::load::Load;
use crate::images::unit::{Role, Unit};
use crate::images::unreadable::Readable;
use crate::images::verdict::Verdict;

#[derive(Debug, Serialize)]
pub struct VerdictRow {
    pub path: String,
    pub gpu: Gpu,
    pub runs: Runs,
    /// Whether some units run, though `runs` is `no`.
    pub partial: bool,
    pub reason: String,
    pub oldest_driver: Option<u16>,
    /// Where the unit that decides starts, if it is held as data.
    pub data_offset: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct ImageRow {
    pub path: String,
    pub unit: Option<String>,
    pub kind: &'static str,
    pub arch: Arch,
    pub ptx_version: Option<Isa>,
    pub relocatable: bool,
    pub bytes: u64,
    /// Where its unit starts, if that is held as data.
    pub data_offset: Option<u64>,
    #[serde(skip)]
    pub label: String,
}

/// A unit that was found as data.
#[derive(Debug, Serialize)]
pub struct EmbeddedRow {
    pub path: String,
    pub member: Option<String>,
    pub offset: u64,
}

#[derive(Default)]
pub struct AuditReport {
    pub gpus: Vec<Gpu>,
    /// Whether nobody asked for these GPUs, so that none of them can fail a file.
    pub is_survey: bool,
    pub findings: Vec<Finding>,
    /// Each file has a row for each GPU.
    pub verdicts: Vec<Vec<VerdictRow>>,
    /// For each file that has any, its units that were found as data.
    pub embedded: Vec<Vec<EmbeddedRow>>,
    pub images: Option<Vec<ImageRow>>,
    pub loads: Option<Vec<Load>>,
}

impl VerdictRow {
    fn new(path: &str, verdict: &Verdict) -> Readable<Self> {
        let reason = match verdict.worst() {
            Some(worst) => {
                let is_placed = verdict.runs > Runs::Jit || worst.unit.embedded.is_some();
                let reason = wording::reason(worst)?;
                if is_placed { worst.unit.with_place(&reason) } else { reason }
            }
            None => "no device code".to_owned(),
        };
        let partial = verdict.is_partial()?;
        let oldest_driver = verdict.oldest_driver()?.and_then(OldestDriver::driver);
        Ok(Self {
            path: path.to_owned(),
            gpu: verdict.target.gpu,
            runs: verdict.runs,
            partial,
            reason,
            oldest_driver: oldest_driver.map(|driver| driver.branch),
            data_offset: verdict.worst().and_then(|worst| worst.unit.data_offset()),
        })
    }
}

fn image_rows<'a>(path: &'a str, unit: &'a Unit) -> impl Iterator<Item = ImageRow> + 'a {
    unit.images.iter().map(move |image| ImageRow {
        path: path.to_owned(),
        unit: unit.place(),
        kind: image.label.kind.name(),
        arch: image.label.arch,
        ptx_version: if let ImageKind::Ptx(isa) = image.label.kind { Some(isa) } else { None },
        relocatable: matches!(unit.role, Role::Linked | Role::Unlinked { .. }),
        bytes: image.size,
        data_offset: unit.data_offset(),
        label: image.label.to_string(),
    })
}

fn embedded_row(path: &str, unit: &Unit) -> Option<EmbeddedRow> {
    let offset = unit.data_offset()?;
    let member = unit.member.as_deref().map(str::to_owned);
    Some(EmbeddedRow { path: path.to_owned(), member, offset })
}

impl AuditReport {
    pub fn add_rows(&mut self, path: &str, units: &[Unit], verdicts: &[Verdict]) -> Readable<()> {
        let rows = verdicts.iter().map(|verdict| VerdictRow::new(path, verdict));
        self.verdicts.push(rows.collect::<Readable<_>>()?);
        let embedded: Vec<_> = units.iter().filter_map(|unit| embedded_row(path, unit)).collect();
        if !embedded.is_empty() {
            self.embedded.push(embedded);
        }
        if let Some(images) = &mut self.images {
            let units = units.iter().flat_map(Unit::with_inputs);
            images.extend(units.flat_map(|unit| image_rows(path, unit)));
        }
        Ok(())
    }

    /// Adds a file that runs nowhere, because it has no code that could be judged.
    pub(super) fn refuse(&mut self, path: &str, finding: Finding) {
        let headline = finding.headline();
        let reason = headline.strip_prefix(path).unwrap_or(&headline).trim_start();
        let row = |&gpu: &Gpu| VerdictRow {
            path: path.to_owned(),
            gpu,
            runs: Runs::No,
            partial: false,
            reason: reason.to_owned(),
            oldest_driver: None,
            data_offset: None,
        };
        self.verdicts.push(self.gpus.iter().map(row).collect());
        self.findings.push(finding);
    }
}
