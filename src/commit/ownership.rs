//! Whose file is it? Every write and every removal asks here.

use crate::check::Looks;
use crate::lock::Record;
use crate::util::hash::Hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// Nothing is lost with it: ptxbuild wrote it or would write the same, or it is empty or absent.
    Ptxbuild,
    /// A compiler or ptxbuild seems to have made it. Someone may have edited it since.
    Tool,
    User,
}

/// `own` are the hashes of what ptxbuild wrote at the file's path, and of what it would write there now.
pub fn owner(file: Option<(Hash, Looks)>, own: impl IntoIterator<Item = Hash>) -> Owner {
    match file {
        None | Some((_, Looks::Empty)) => Owner::Ptxbuild,
        Some((hash, _)) if own.into_iter().any(|own| own == hash) => Owner::Ptxbuild,
        Some((_, Looks::Generated)) => Owner::Tool,
        Some((_, Looks::Handwritten)) => Owner::User,
    }
}

/// The hashes of what ptxbuild wrote, as far as `records` tell. It only read a frozen file.
pub fn written(records: &[Record]) -> impl Iterator<Item = Hash> {
    records.iter().filter(|record| !record.is_frozen()).map(|record| record.hash)
}
