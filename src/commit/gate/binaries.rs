//! A new binary is compared with a file that the lock does not describe. One that it does describe
//! was made from PTX that has passed the gate.

use std::collections::BTreeSet;

use super::refusal::refusal;
use crate::commit::ownership::Owner;
use crate::commit::update::FileUpdate;
use crate::config::Roots;
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Binary;
use crate::images::Overview;
use crate::lock::Record;
use crate::ptx::{Change, Module, names};

/// Those kernels' own records stay as they were, yet the module loses or gains their entries.
fn relinked(binary: &Binary, file: &FileUpdate) -> Vec<Finding> {
    let Some(assembly) = file.status.record.and_then(Record::assembly) else { return Vec::new() };
    let (old, new) = (&assembly.linked, &binary.member_names());
    // A binary that is not linked has one kernel, which a link may begin or end with.
    let own = [binary.first().name.clone(), binary.first().source.to_string()];
    let beyond = |some: &[String], others: &[String]| {
        let others = if others.is_empty() { &own } else { others };
        Vec::from_iter(some.iter().filter(|it| !others.contains(it)).cloned())
    };
    let kinds = [
        (Code::EntryRemoved, "would lose the entries of a kernel", beyond(old, new)),
        (Code::EntryAdded, "would gain the entries of a kernel", beyond(new, old)),
    ];
    to_accept(binary, kinds)
}

fn to_accept<const N: usize>(
    binary: &Binary,
    kinds: [(Code, &str, Vec<String>); N],
) -> Vec<Finding> {
    let present = kinds.into_iter().filter(|(.., details)| !details.is_empty());
    let finding = |(code, predicate, details): (Code, &str, Vec<String>)| {
        super::refusal::to_accept(code, &binary.path, predicate).details(details)
    };
    present.map(finding).collect()
}

pub fn refusals(roots: &Roots, binary: &Binary, file: &FileUpdate) -> Result<Vec<Finding>> {
    let (Owner::Tool, Some(content)) = (file.owner, &file.content) else {
        return Ok(relinked(binary, file));
    };
    let read = |bytes: &[u8]| Overview::read(bytes, binary.path.as_str()).ok();
    let on_disk = binary.kind.read(roots, &binary.path)?.unwrap_or_default();
    // No driver loads what cannot be read, so no host relies on it.
    let Some((old, new)) = read(&on_disk).zip(read(&content.bytes()?)) else {
        return Ok(Vec::new());
    };

    let archs =
        |side: &Overview| side.images.keys().map(|label| label.arch).collect::<BTreeSet<_>>();
    let lost_archs = archs(&old).difference(&archs(&new)).map(Arch::to_string).collect();
    let readable =
        |entries: Vec<&str>| entries.into_iter().map(names::readable).collect::<Vec<_>>();
    let kinds = [
        (Code::EntryRemoved, "would lose an entry point", readable(old.entries_beyond(&new))),
        (Code::EntryAdded, "would gain an entry point", readable(new.entries_beyond(&old))),
        (Code::TargetMismatch, "would lose its code for an architecture", lost_archs),
    ];
    let mut refusals = to_accept(binary, kinds);

    // Machine code shows its entries' names. The rest of an interface shows only in PTX.
    let interface = |side: &Overview| Some(Module::scan(side.ptx.values().next()?).ok()?.interface);
    if let Some((old, new)) = interface(&old).zip(interface(&new)) {
        let is_unsaid = |change: &&Change| {
            !matches!(change, Change::Added(_) | Change::Removed(_) | Change::Target { .. })
        };
        refusals.extend(
            old.changes_to(&new).iter().filter(is_unsaid).map(|it| refusal(&binary.path, it)),
        );
    }
    Ok(refusals)
}
