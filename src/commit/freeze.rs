//! The record of a frozen file.

use crate::check::{Snapshot, Status};
use crate::config::InputPath;
use crate::diagnostic::Result;
use crate::graph::FrozenOutput;
use crate::lock::{Frozen, Hashes, Origin, Record};
use crate::util::hash::Hash;

/// With today's hashes. `None` if the file is not PTX.
pub fn frozen_record(
    status: &Status,
    output: &FrozenOutput,
    snapshot: &Snapshot,
) -> Result<Option<Record>> {
    let Some((file, interface)) = status.file.as_ref().and_then(|it| Some((it, it.interface()?)))
    else {
        return Ok(None);
    };
    let hashes = |files: &mut dyn Iterator<Item = (&InputPath, Hash)>| -> Result<Hashes> {
        let mut hashes = Hashes::new();
        for (path, recorded) in files {
            let hash =
                if snapshot.roots.reaches(path) { snapshot.hash(path)? } else { Some(recorded) };
            hashes.extend(hash.map(|hash| (path.clone(), hash)));
        }
        Ok(hashes)
    };
    let last = status.record.or(status.predecessor);
    let mut frozen = Frozen {
        source: None,
        headers: hashes(&mut last.into_iter().flat_map(Record::headers))?,
        inputs: Default::default(),
        is_assembled: status.origin_of_file().is_some_and(Record::is_assembled),
        interface: interface.sorted(),
    };
    if let Some(source) = &output.source {
        frozen.source = snapshot.hash(&source.into())?.map(|hash| (source.clone(), hash));
    }
    for (pattern, files) in &output.inputs {
        let mut files = files.iter().map(|path| (path, Hash::UNKNOWN));
        frozen.inputs.insert(pattern.as_str().to_owned(), hashes(&mut files)?);
    }
    // The types are those of a compile, so they hold only for the bytes that it gave.
    let types = status.origin_of_file().map(|record| record.types.clone()).unwrap_or_default();
    let (path, kernel) = (output.path.clone(), output.name.clone());
    Ok(Some(Record { types, ..Record::new(path, kernel, file.hash, Origin::Frozen(frozen)) }))
}
