//! What a rebuild did: in all, and to each output in a line.

use memchr::memmem;

use super::make::Built;
use super::resources::Move;
use crate::check::PtxFile;
use crate::check::binary::BinaryStatus;
use crate::check::status::OutputStatus;
use crate::compile::Provenance;
use crate::config::{Bindings, FileKind, RelPath, Roots};
use crate::diagnostic::{Finding, Result};
use crate::graph::FrozenOutput;
use crate::lock::BinaryRecord;
use crate::ptx::{Change, Interface};
use crate::system::Size;
use crate::util::hash::Hash;
use crate::util::text;

#[derive(Debug, Default)]
pub struct RebuildReport {
    pub findings: Vec<Finding>,
    pub kernels: Vec<Summary>,
    pub binaries: Vec<Summary>,
    pub bindings: Vec<Summary>,
    /// The refusals that were lifted.
    pub accepted: Vec<Finding>,
    pub moves: Vec<Move>,
    /// How many sources go to `{out}`, and so were passed over.
    pub left_for_build: usize,
    /// Outputs that left the plan, and whose removal was accepted.
    pub removed: Vec<RelPath>,
    /// False after a refusal, and in a dry run.
    pub committed: bool,
    /// Whether the lock moved to a later format.
    pub migrated: bool,
}

#[derive(Debug)]
pub struct Summary {
    pub name: String,
    pub path: RelPath,
    pub provenance: Provenance,
    /// Whether the new bytes are other than those on disk.
    pub differs: bool,
    /// `ISA 9.1 -> 8.7, sm_75, 4 entries, same interface, new code`
    pub description: String,
    /// Why it was rebuilt.
    pub reasons: Vec<String>,
}

impl Summary {
    pub(super) fn unbuilt(status: &OutputStatus, provenance: Provenance) -> Self {
        let mut reasons: Vec<String> = status.staleness.iter().map(ToString::to_string).collect();
        match (&status.file, status.record) {
            (Some(PtxFile { interface: Err(fault), .. }), None) => {
                reasons.push(format!(
                    "it replaces a file that could not be compared, because that {fault}"
                ));
            }
            (_, None) => {}
            (None, Some(_)) => reasons.push("the file was missing".to_owned()),
            _ if status.is_described() => {}
            _ => reasons.push("the file was edited".to_owned()),
        }
        let (name, path) = (status.output.name.clone(), status.output.path.clone());
        Self { name, path, provenance, differs: false, description: String::new(), reasons }
    }

    /// `description` is empty if its record stays as it is.
    pub(super) fn frozen(output: &FrozenOutput, description: &str) -> Self {
        Self {
            name: output.name.clone(),
            path: output.path.clone(),
            provenance: Provenance::Frozen,
            differs: false,
            description: description.to_owned(),
            reasons: Vec::new(),
        }
    }

    /// `new` is the record of what was made, if anything was.
    pub(super) fn of_binary(
        status: &BinaryStatus,
        provenance: Provenance,
        new: Option<&BinaryRecord>,
    ) -> Self {
        let differs =
            new.is_some_and(|new| status.file.as_ref().is_none_or(|file| file.hash != new.hash));
        let describe = |new: &BinaryRecord| {
            let ptx = if new.ptx.is_empty() { "" } else { " and PTX" };
            format!(
                "{}{ptx}, {}{}",
                text::join(&new.images, ", "),
                Size(new.size),
                if differs { "" } else { ", same bytes" }
            )
        };
        let (name, path) = (status.binary.name.clone(), status.binary.path.clone());
        Self {
            name,
            path,
            provenance,
            differs,
            description: new.map(describe).unwrap_or_default(),
            reasons: status.staleness.clone(),
        }
    }

    pub(super) fn of_bindings(table: &Bindings, differs: bool) -> Self {
        let description = if differs {
            format!("bindings for {}", text::count(table.modules.len(), "module"))
        } else {
            String::new()
        };
        Self {
            name: table.path.stem().to_owned(),
            path: table.path.clone(),
            provenance: Provenance::Fresh,
            differs,
            description,
            reasons: Vec::new(),
        }
    }

    pub(super) fn built(
        roots: &Roots,
        status: &OutputStatus,
        built: &Built,
        changes: &[Change],
    ) -> Result<Self> {
        if built.provenance == Provenance::Fresh {
            let reasons: Vec<_> =
                status.lacking().iter().map(|what| format!("the lock lacked {what}")).collect();
            let description =
                if reasons.is_empty() { "" } else { "same bytes, new record" }.to_owned();
            return Ok(Self { description, reasons, ..Self::unbuilt(status, Provenance::Fresh) });
        }
        let on_disk = status.file.as_ref().and_then(|file| file.interface.as_ref().ok());
        let old = on_disk.or(status.record.map(|record| &record.interface));
        let differs = status.file.as_ref().is_none_or(|file| file.hash != built.record.hash);
        let is_restored =
            status.file.is_none() && status.record.is_some_and(|old| old.hash == built.record.hash);
        let description = describe(old, &built.record.interface, changes)
            + match (old, differs && !is_restored) {
                (_, false) => ", same bytes",
                (Some(_), true) if has_the_same_code(roots, built)? => ", same code",
                (Some(_), true) => ", new code",
                (None, true) => "",
            };
        Ok(Self { differs, description, ..Self::unbuilt(status, built.provenance) })
    }
}

/// Whether the file on disk differs only in its heading, or in the places that `-lineinfo` notes.
fn has_the_same_code(roots: &Roots, built: &Built) -> Result<bool> {
    let code = |ptx: &[u8]| {
        let lines = ptx[memmem::find(ptx, b".address_size")?..]
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii);
        let is_code = |line: &&[u8]| {
            !line.is_empty() && !line.starts_with(b".file") && !line.starts_with(b".loc\t")
        };
        Some(Hash::of_parts(lines.filter(is_code)))
    };
    let old = FileKind::Ptx.read(roots, &built.record.path)?.and_then(|ptx| code(&ptx));
    Ok(old.is_some() && old == code(&built.ptx.bytes()?))
}

fn describe(old: Option<&Interface>, new: &Interface, changes: &[Change]) -> String {
    let entries = text::count(new.entries.len(), "entry");
    let Some(old) = old else {
        return format!("new: ISA {}, {}, {entries}", new.version, new.target);
    };
    let transition =
        |old: String, new: String| if old == new { new } else { format!("{old} -> {new}") };
    let tally = |is_kind: fn(&Change) -> bool, label: &str| match changes
        .iter()
        .filter(|change| is_kind(change))
        .count()
    {
        0 => None,
        number => Some(format!("{number} {label}")),
    };
    let variables =
        changes.iter().filter(|change| matches!(change, Change::Variable { .. })).count();
    let tallies = [
        tally(|change| matches!(change, Change::Added(_)), "added"),
        tally(|change| matches!(change, Change::Removed(_)), "removed"),
        tally(|change| matches!(change, Change::Signature { .. }), "with a new signature"),
        (variables > 0).then(|| format!("{} changed", text::count(variables, "variable"))),
    ];
    let entries = match text::join(tallies.into_iter().flatten(), ", ") {
        tallies if tallies.is_empty() => format!("{entries}, same interface"),
        tallies => format!("{entries} ({tallies})"),
    };
    let version = transition(old.version.to_string(), new.version.to_string());
    format!(
        "ISA {version}, {}, {entries}",
        transition(old.target.to_string(), new.target.to_string())
    )
}
