//! One planned binary, with its record and its file.

use std::collections::BTreeMap;

use memchr::memmem;

use crate::config::{FileKind, RelPath};
use crate::cuda::{Gpu, compat};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::{Binary, Project};
use crate::lock::BinaryRecord;
use crate::util::hash::Hash;
use crate::util::text;

pub struct BinaryStatus<'a> {
    pub binary: &'a Binary,
    pub record: Option<&'a BinaryRecord>,
    pub file: Option<BinaryFile>,
    pub staleness: Vec<String>,
}

pub struct BinaryFile {
    pub hash: Hash,
    /// What has happened to it, if its bytes tell. It completes "the file ...", and comes with its help.
    damage: Option<(&'static str, &'static str)>,
    /// Whether it is nvcc's, even if mangled, or holds nothing that could be lost.
    pub is_replaceable: bool,
}

/// One hash over all that a binary is made from. `None` if `hash_of` knows one of its inputs not.
pub fn seal(
    project: &Project,
    binary: &Binary,
    hash_of: impl Fn(&RelPath) -> Option<Hash>,
) -> Option<Hash> {
    let mut parts = Vec::new();
    for (kind, inputs) in [("image", &binary.images), ("ptx", &binary.ptx)] {
        for (arch, path) in inputs {
            let arguments = project.output(path)?.machine_arguments().join("\n");
            parts.push(format!("{kind} {arch} {}\n{arguments}", hash_of(path)?));
        }
    }
    Some(Hash::of_parts(parts))
}

impl BinaryFile {
    pub fn read(
        project: &Project,
        path: &RelPath,
        record: Option<&BinaryRecord>,
    ) -> Result<Option<Self>> {
        Ok(FileKind::FatBinary.read(&project.roots, path)?.map(|bytes| {
            let hash = FileKind::FatBinary.hash(&bytes);
            let is_replaceable = bytes.is_empty()
                || bytes.starts_with(text::LFS_POINTER)
                || was_machine_code(&bytes);
            let damage = record
                .filter(|record| is_replaceable && record.hash != hash)
                .and_then(|record| damage(&bytes, record.size));
            Self { hash, damage, is_replaceable }
        }))
    }
}

/// Whether it starts as a fat binary or a cubin does, even after it was saved as text in some encoding.
fn was_machine_code(bytes: &[u8]) -> bool {
    // What becomes of a byte over 127: itself, `?`, or the first byte of U+FFFD or of its Latin-1 character.
    let was = |byte: u8, own: u8| [own, b'?', 0xEF, 0xC0 | own >> 6].contains(&byte);
    const EM_CUDA: u8 = 190;
    match &*text::without_encoding(&bytes[..bytes.len().min(64)]) {
        [0x50, second, rest @ ..] => {
            was(*second, 0xED) && rest.iter().take(3).any(|byte| *byte == 0x55)
        }
        elf @ [0x7F, b'E', b'L', b'F', ..] => {
            elf.get(18).is_none_or(|machine| was(*machine, EM_CUDA))
        }
        _ => false,
    }
}

fn damage(bytes: &[u8], recorded_size: u64) -> Option<(&'static str, &'static str)> {
    const TELL_GIT: &str =
        "add `*.fatbin binary` and `*.cubin binary` to .gitattributes, then run `ptxbuild rebuild`";
    let size = bytes.len() as u64;
    let pairs = memmem::find_iter(bytes, b"\r\n").count();
    if bytes.starts_with(text::LFS_POINTER) {
        Some((
            "is a Git LFS pointer, not machine code",
            "run `git lfs pull`; in CI, check out with LFS",
        ))
    } else if size > recorded_size
        && (str::from_utf8(bytes).is_ok() || bytes.starts_with(b"\xff\xfe"))
    {
        Some(("was saved as text, by an editor or a shell", "`ptxbuild rebuild` restores it"))
    } else if size > recorded_size
        && pairs > 0
        && pairs == memchr::memchr_iter(b'\n', bytes).count()
    {
        Some(("was given CRLF line ends, as git does to a file that it takes for text", TELL_GIT))
    } else if size < recorded_size {
        Some(("has lost bytes: it was cut short, or git took it for text", TELL_GIT))
    } else {
        None
    }
}

impl<'a> BinaryStatus<'a> {
    /// `hash_of` gives the recorded hash of a PTX output.
    pub fn take(
        project: &'a Project,
        binary: &'a Binary,
        hash_of: impl Fn(&RelPath) -> Option<Hash>,
    ) -> Result<Self> {
        let (records, seal) =
            (project.lock.binary_versions(&binary.path), seal(project, binary, hash_of));
        // After a merge there may be two records. Keep the one that is true, or else ours.
        let record = records.iter().find(|record| Some(record.seal) == seal).or(records.first());
        let staleness = record.map(|record| staleness(binary, record, seal)).unwrap_or_default();
        Ok(Self {
            binary,
            record,
            file: BinaryFile::read(project, &binary.path, record)?,
            staleness,
        })
    }

    pub fn is_described(&self) -> bool {
        self.record.zip(self.file.as_ref()).is_some_and(|(record, file)| record.hash == file.hash)
    }

    pub fn is_fresh(&self) -> bool {
        self.staleness.is_empty() && self.is_described()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let about = |code, predicate| {
            Finding::about(code, &self.binary.path, predicate)
                .help("`ptxbuild rebuild` makes it from the PTX")
                .help_for_many("`ptxbuild rebuild` makes them from the PTX")
        };
        let fault = match (&self.file, self.record) {
            (None, _) => return vec![about(Code::MissingOutput, "does not exist")],
            (Some(_), None) => Some(about(Code::Unlocked, "has no record in kernels.lock")),
            _ if self.is_described() => None,
            (Some(BinaryFile { damage: Some((predicate, help)), .. }), _) => {
                Some(about(Code::InvalidBinary, predicate).help(*help))
            }
            _ => Some(about(Code::Edited, "is not the file that kernels.lock describes")),
        };
        let stale = (!self.staleness.is_empty())
            .then(|| about(Code::Stale, "is stale").details(&self.staleness));
        fault.into_iter().chain(stale).collect()
    }
}

fn staleness(binary: &Binary, record: &BinaryRecord, seal: Option<Hash>) -> Vec<String> {
    let mut reasons = Vec::new();
    if !binary.images.keys().eq(&record.images) {
        let (old, new) = (text::join(&record.images, ", "), text::join(binary.images.keys(), ", "));
        reasons.push(format!("its architectures changed from {old} to {new}"));
    } else if !binary.ptx.keys().eq(&record.ptx) {
        reasons.push("it is to hold other PTX than it does".to_owned());
    } else if seal != Some(record.seal) {
        reasons.push("its PTX, or that PTX's flags, changed".to_owned());
    }
    if !binary.toolchain.pin.accepts(record.build) {
        reasons.push(format!(
            "it was built by nvcc {}, and toolchains.toml now asks for CUDA {}",
            record.build, binary.toolchain.pin
        ));
    }
    reasons
}

/// Binaries are loaded in place of the PTX, so one of each kernel's should run wherever `gpus` says.
pub fn unserved(project: &Project) -> Vec<Finding> {
    let mut kernels: BTreeMap<_, (&[Gpu], Vec<&Binary>)> = BTreeMap::new();
    for binary in &project.binaries {
        if let Some(output) = binary.inputs().next().and_then(|path| project.output(path)) {
            // As in the plan, the namesakes of a `[[kernel]]` serve together.
            let source =
                Some(&output.source).filter(|_| !project.chosen_names.contains(&output.name));
            kernels
                .entry((&output.name, source))
                .or_insert((&output.policy.gpus, Vec::new()))
                .1
                .push(binary);
        }
    }
    let finding = |(gpus, binaries): (&[Gpu], Vec<&Binary>)| {
        let is_served = |gpu: &Gpu| binaries.iter().any(|binary| runs_on(binary, *gpu));
        let unserved = text::join(gpus.iter().filter(|gpu| !is_served(gpu)), ", ");
        let first = binaries.first().filter(|_| !unserved.is_empty())?;
        let finding = Finding::about(Code::NoImage, &first.path, format!("does not run on {unserved}, which `gpus` names"))
            .details((binaries.len() > 1).then(|| format!("nor does any other binary of `{}`", first.name)))
            .help("add to the `arch` of its [[binary]], or let a fat binary hold the PTX; until then, load the PTX there");
        Some(finding.warning())
    };
    kernels.into_values().filter_map(finding).collect()
}

fn runs_on(binary: &Binary, gpu: Gpu) -> bool {
    binary.images.keys().any(|image| compat::cubin_runs_on(*image, gpu))
        || binary.ptx.keys().any(|target| compat::ptx_runs_on(*target, gpu))
}
