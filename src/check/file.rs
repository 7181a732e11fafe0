//! What is worth keeping of a PTX file once it has been read.

use crate::config::{FileKind, RelPath, Roots};
use crate::cuda::NvccVersion;
use crate::diagnostic::Result;
use crate::lock::Locked;
use crate::ptx::{Interface, Module, Refusal, ScanError, Unloadable};
use crate::util::hash::Hash;
use crate::util::text;

#[derive(Debug, Clone)]
pub struct PtxFile {
    pub hash: Hash,
    /// Format 1 counted white space at the ends of lines. Only taken where a record needs it.
    format_1_hash: Option<Hash>,
    pub unloadable: Option<Unloadable>,
    /// Read through a byte order mark or UTF-16, so that such a file is still compared.
    pub interface: Result<Interface, ScanError>,
    /// The nvcc that its opening comment names.
    pub build: Option<NvccVersion>,
    /// Why the driver refuses it, although it scans.
    pub refusal: Option<Refusal>,
}

impl PtxFile {
    pub fn of(bytes: &[u8]) -> Self {
        Self::with_records(bytes, &[])
    }

    fn with_records(bytes: &[u8], records: &[Locked]) -> Self {
        let text = text::without_encoding(bytes);
        let module = Module::scan(&text);
        let hash = FileKind::Ptx.hash(bytes);
        let needs_older_hash = records.iter().any(|record| record.hash() != hash);
        let format_1_hash = needs_older_hash.then(|| Hash::of_text(bytes));

        // Looking for what ptxas refuses, in bytes that it has accepted, would only slow every check.
        let was_assembled = records.iter().filter_map(Locked::compiled).any(|record| {
            record.recipe.assemble && [Some(hash), format_1_hash].contains(&Some(record.hash))
        });
        let refusal = module.as_ref().ok().and_then(|module| {
            if was_assembled {
                Refusal::of_header(module.interface.version, module.interface.target)
            } else {
                Refusal::find(&text, module)
            }
        });
        Self {
            hash,
            format_1_hash,
            unloadable: Unloadable::find(bytes),
            build: module.as_ref().ok().and_then(|module| module.build),
            refusal,
            interface: module.map(|module| module.interface),
        }
    }

    /// `records` are those that the lock has for `path`.
    pub fn read_if_present(
        roots: &Roots,
        path: &RelPath,
        records: &[Locked],
    ) -> Result<Option<Self>> {
        Ok(FileKind::Ptx.read(roots, path)?.map(|bytes| Self::with_records(&bytes, records)))
    }

    /// Whether these are the bytes for which a record has `hash`.
    pub fn has_hash(&self, hash: Hash) -> bool {
        self.hash == hash || self.format_1_hash == Some(hash)
    }

    /// Whether a record with this hash and this sorted interface is true of it. One from format 1 says less.
    pub fn is_described_by(&self, hash: Hash, interface: &Interface) -> bool {
        let agrees = |own: Interface| own == *interface || own.as_in_format_1() == *interface;
        self.has_hash(hash) && self.interface.as_ref().is_ok_and(|own| agrees(own.sorted()))
    }
}
