//! What a run did to one file, in a line.

use memchr::memmem;

use crate::check::{FoundFile, PtxFile, Status};
use crate::commit::FileUpdate;
use crate::config::{FileKind, RelPath, Roots};
use crate::diagnostic::Result;
use crate::exec::{Provenance, Spooled};
use crate::graph::{Artifact, Binary};
use crate::lock::{Assembly, Record};
use crate::ptx::{Change, Interface};
use crate::system::Size;
use crate::util::hash::Hash;
use crate::util::text;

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
    /// `changes` are those of its interface.
    pub fn of(roots: &Roots, file: &FileUpdate, changes: &[Change]) -> Result<Self> {
        let FileUpdate { status, provenance, .. } = *file;
        let (path, differs) = (status.path().clone(), file.differs());
        let mut reasons = reasons(status);
        let description = match (status.artifact, &file.record) {
            (_, None) => String::new(),
            (Artifact::Ptx(_), Some(_)) if provenance == Provenance::Fresh => {
                reasons
                    .extend(status.lacking().iter().map(|what| format!("the lock lacked {what}")));
                "same bytes, new record".to_owned()
            }
            (Artifact::Ptx(_), Some(new)) => of_ptx(roots, file, new, changes)?,
            (Artifact::Frozen(_), Some(_)) => match status.record {
                Some(_) if file.is_accepted && status.is_edited() => {
                    "frozen: its new bytes are accepted".to_owned()
                }
                Some(_) if file.is_accepted => "frozen: it stays as it is".to_owned(),
                Some(old) if old.is_frozen() || !status.is_described() => String::new(),
                _ => "frozen: recorded as it stands".to_owned(),
            },
            (Artifact::Binary(binary), Some(new)) => of_binary(binary, file, new),
            (Artifact::Bindings(table), Some(_)) if differs => {
                format!("bindings for {}", text::count(table.modules.len(), "output"))
            }
            (Artifact::Bindings(_), Some(_)) => String::new(),
        };
        let name = status.artifact.kernel().to_owned();
        Ok(Self { name, path, provenance, differs, description, reasons })
    }
}

fn reasons(status: &Status) -> Vec<String> {
    let stale = status.staleness.iter().map(ToString::to_string);
    let of_file = match (&status.file, status.record) {
        (Some(FoundFile { ptx: Some(PtxFile { interface: Err(fault), .. }), .. }), None) => {
            Some(format!("it replaces a file that could not be compared, because that {fault}"))
        }
        (None, Some(_)) => Some("the file was missing".to_owned()),
        _ => status.is_edited().then(|| "the file was edited".to_owned()),
    };
    match status.artifact {
        Artifact::Ptx(_) => stale.chain(of_file).collect(),
        Artifact::Binary(_) => stale.collect(),
        Artifact::Frozen(_) | Artifact::Bindings(_) => Vec::new(),
    }
}

fn of_binary(binary: &Binary, file: &FileUpdate, new: &Record) -> String {
    let Some(Assembly { images, ptx, linked, size, .. }) = new.assembly() else {
        return String::new();
    };
    let ptx = match (images.is_empty(), binary.kind) {
        (_, FileKind::OptixIr) => format!("OptiX-IR for {}", text::join(ptx, ", ")),
        (true, _) => format!("PTX for {}", text::join(ptx, ", ")),
        _ if binary.is_linked => format!(", linked from {}", text::count(linked.len(), "kernel")),
        _ => if ptx.is_empty() { "" } else { " and PTX" }.to_owned(),
    };
    let bytes = match &file.status.file {
        _ if !file.differs() => ", same bytes",
        Some(_) => ", new bytes",
        None => "",
    };
    let left_out = match text::join(&binary.left_out, " or ") {
        archs if archs.is_empty() => archs,
        archs => format!("; not {archs}, where its PTX does not run"),
    };
    format!("{}{ptx}, {}{bytes}{left_out}", text::join(images, ", "), Size(*size))
}

fn of_ptx(roots: &Roots, file: &FileUpdate, new: &Record, changes: &[Change]) -> Result<String> {
    let Status { file: found, record, .. } = file.status;
    let old = found.as_ref().and_then(FoundFile::interface).or(record.and_then(Record::interface));
    let is_restored = found.is_none() && record.is_some_and(|old| old.hash == new.hash);
    let code = match old {
        _ if is_restored || !file.differs() => ", same bytes",
        None => "",
        Some(_) if has_the_same_code(roots, file)? => ", same code",
        Some(_) => ", new code",
    };
    Ok(new.interface().map(|new| describe(old, new, changes) + code).unwrap_or_default())
}

/// Whether the file on disk differs only in its heading, or in the places that `-lineinfo` notes.
fn has_the_same_code(roots: &Roots, file: &FileUpdate) -> Result<bool> {
    let code = |ptx: &[u8]| {
        let lines = ptx[memmem::find(ptx, b".address_size")?..]
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii);
        let is_code = |line: &&[u8]| {
            !line.is_empty() && !line.starts_with(b".file") && !line.starts_with(b".loc\t")
        };
        Some(Hash::of_parts(lines.filter(is_code)))
    };
    let old = FileKind::Ptx.read(roots, file.status.path())?.and_then(|ptx| code(&ptx));
    let new = file.content.as_ref().map(Spooled::bytes).transpose()?;
    Ok(old.is_some() && old == new.and_then(|ptx| code(&ptx)))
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
