//! What is worth keeping of a file once it has been read.

use super::machine_code::{self, Damage};
use crate::config::{FileKind, RelPath, Roots};
use crate::cuda::NvccVersion;
use crate::diagnostic::Result;
use crate::lock::Record;
use crate::ptx::{Interface, Module, Refusal, ScanError, Unloadable};
use crate::util::hash::Hash;
use crate::util::text;

/// The file that lies at an artifact's path.
#[derive(Debug, Clone)]
pub struct FoundFile {
    pub hash: Hash,
    /// The scan of a file that should be PTX.
    pub ptx: Option<PtxFile>,
    /// What has happened to machine code, if its bytes tell.
    pub damage: Option<Damage>,
}

#[derive(Debug, Clone)]
pub struct PtxFile {
    pub unloadable: Option<Unloadable>,
    /// Read through a byte order mark or UTF-16, so that such a file is still compared.
    pub interface: Result<Interface, ScanError>,
    /// The nvcc that its opening comment names.
    pub build: Option<NvccVersion>,
    /// Why the driver refuses it, although it scans.
    pub refusal: Option<Refusal>,
}

impl FoundFile {
    /// `records` are those that the lock has for `path`. `None` if there is no such file.
    pub fn read(roots: &Roots, path: &RelPath, records: &[Record]) -> Result<Option<Self>> {
        if path.is_unkept() {
            return Ok(records.first().and_then(Self::as_recorded));
        }
        let Some(kind) = FileKind::of(path) else { return Ok(None) };
        Ok(kind.read(roots, path)?.map(|bytes| Self::of(kind, &bytes, records)))
    }

    /// For PTX that is not kept, its record stands in.
    pub fn as_recorded(record: &Record) -> Option<Self> {
        let interface = Ok(record.interface()?.clone());
        let ptx = PtxFile { unloadable: None, interface, build: record.nvcc(), refusal: None };
        Some(Self { hash: record.hash, ptx: Some(ptx), damage: None })
    }

    fn of(kind: FileKind, bytes: &[u8], records: &[Record]) -> Self {
        let hash = kind.hash(bytes);
        let (mut ptx, mut damage) = (None, None);
        let recorded = records.iter().find(|record| record.hash == hash);
        if kind == FileKind::Ptx {
            // That of a frozen file leaves out whether it needs a link.
            let has_verdict = recorded.is_some_and(|it| it.is_assembled() && !it.is_frozen());
            ptx = Some(PtxFile::scan(bytes, has_verdict));
        } else if recorded.is_none()
            && (bytes.is_empty()
                || bytes.starts_with(text::LFS_POINTER)
                || machine_code::was_machine_code(bytes))
        {
            let assembly = records.iter().find_map(Record::assembly);
            damage = assembly.and_then(|assembly| machine_code::damage(bytes, assembly.size));
        }
        Self { hash, ptx, damage }
    }

    /// Its interface, if it is PTX that scans.
    pub fn interface(&self) -> Option<&Interface> {
        self.ptx.as_ref()?.interface.as_ref().ok()
    }

    pub fn is_described_by(&self, record: &Record) -> bool {
        self.hash == record.hash
            && self.interface().map(Interface::sorted).as_ref() == record.interface()
    }
}

impl PtxFile {
    pub fn of(bytes: &[u8]) -> Self {
        Self::scan(bytes, false)
    }

    /// If ptxas judges it, what ptxas would refuse is not looked for.
    pub fn scan(bytes: &[u8], is_for_ptxas: bool) -> Self {
        let text = text::without_encoding(bytes);
        let module = Module::scan(&text);
        let refusal = module.as_ref().ok().and_then(|module| {
            if is_for_ptxas {
                Refusal::of_header(module.interface.version, module.interface.target)
            } else {
                Refusal::find(&text, module)
            }
        });
        Self {
            unloadable: Unloadable::find(bytes),
            build: module.as_ref().ok().and_then(|module| module.build),
            refusal,
            interface: module.map(|module| module.interface),
        }
    }
}
