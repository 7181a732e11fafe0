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
use crate::ptx::{Change, Module, names};

/// Those kernels' own records stay as they were, yet the module loses their entries.
fn unlinked(binary: &Binary, file: &FileUpdate) -> Option<Finding> {
    let now = BTreeSet::from_iter(binary.members().chain([binary.first()]).map(|it| &it.name));
    let lost = Vec::from_iter(
        file.status.record?.assembly()?.linked.iter().filter(|it| !now.contains(it)),
    );
    let refusal = super::refusal::to_accept(
        Code::EntryRemoved,
        &binary.path,
        "would lose the entries of a kernel",
    );
    (!lost.is_empty()).then(|| refusal.details(lost))
}

pub fn refusals(roots: &Roots, binary: &Binary, file: &FileUpdate) -> Result<Vec<Finding>> {
    let (Owner::Tool, Some(content)) = (file.owner, &file.content) else {
        return Ok(Vec::from_iter(unlinked(binary, file)));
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
    let present = kinds.into_iter().filter(|(.., details)| !details.is_empty());
    let mut refusals: Vec<Finding> = present
        .map(|(code, predicate, details)| {
            super::refusal::to_accept(code, &binary.path, predicate).details(details)
        })
        .collect();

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
