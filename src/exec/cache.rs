//! The results of actions, by what decided them. Any project on the machine may share them.
//!
//! `cache/<hash of the key>/<hash of what it read, and of its compiler>` holds a checksum of the next
//! line, a [`Header`] as a line of JSON, and the result. A damaged entry is a miss, and one that cannot
//! be written only costs time.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::check::{Snapshot, staleness};
use crate::cuda::NvccVersion;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::graph::{Action, Output};
use crate::lock::Inputs;
use crate::ptx::Interface;
use crate::system::write::write_whole;
use crate::system::{Machine, Size, THIS_SYSTEM};
use crate::tools::{CompilerId, Notes, Product};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// Raise this when a change to a tool changes its bytes or its notes.
const GENERATION: &str = "7";
const DEFAULT_LIMIT: Size = Size(1 << 30);

pub struct Cache {
    pub folder: PathBuf,
    pub limit: Size,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Usage {
    pub entries: usize,
    pub size: Size,
}

/// An action, with a hash over all that is known to decide its result before it runs.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub action: Action<'a>,
    pub facts: Hash,
}

/// Whose result will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    MadeBy(CompilerId),
    /// For a machine that lacks this nvcc.
    AnyPlain(NvccVersion),
}

#[derive(Serialize, Deserialize)]
struct Header<'a> {
    compiler: CompilerId,
    /// That of the result.
    hash: Hash,
    inputs: Cow<'a, Option<Inputs>>,
    interface: Cow<'a, Option<Interface>>,
    warnings: Vec<StoredWarning>,
}

/// Without its path, since another project may put the same PTX elsewhere.
#[derive(Serialize, Deserialize)]
struct StoredWarning {
    code: String,
    predicate: String,
    details: Vec<String>,
    help: String,
}

impl StoredWarning {
    fn of(warning: &Finding) -> Self {
        let predicate = warning.predicate().unwrap_or_default().to_owned();
        Self {
            code: warning.code().to_owned(),
            predicate,
            details: warning.details.clone(),
            help: warning.help.clone(),
        }
    }

    fn about(self, action: Action) -> Option<Finding> {
        let Output { path, source, .. } = action.output();
        let finding = Finding::about(self.code.parse().ok()?, path, self.predicate);
        let finding = finding.details(self.details).help(self.help).warning();
        let is_nvccs =
            finding.code == Code::CompilerWarning && matches!(action, Action::Compile(_));
        Some(if is_nvccs { finding.of_compiling(source) } else { finding })
    }
}

impl Wanted {
    pub fn version(self) -> NvccVersion {
        let (Self::MadeBy(CompilerId { version, .. }) | Self::AnyPlain(version)) = self;
        version
    }

    fn accepts(self, compiler: CompilerId) -> bool {
        match self {
            Self::MadeBy(wanted) => compiler == wanted,
            Self::AnyPlain(version) => compiler.is_plain && compiler.version == version,
        }
    }
}

impl Cache {
    pub fn open(machine: &Machine) -> Result<Self> {
        let given = machine
            .environment
            .get("PTXBUILD_CACHE_SIZE")
            .map(|text| text.to_string_lossy().parse::<Size>());
        let limit = given.transpose().map_err(|invalid| {
            Error::new(
                Code::Usage,
                format!("PTXBUILD_CACHE_SIZE: {}", invalid.problem),
                invalid.help,
            )
        })?;
        Ok(Self { folder: machine.home.cache(), limit: limit.unwrap_or(DEFAULT_LIMIT) })
    }

    fn bucket(&self, key: Key, nvcc: NvccVersion) -> PathBuf {
        let name = format!("{GENERATION} {THIS_SYSTEM} {nvcc} {}", key.facts);
        self.folder.join(Hash::of_bytes(name.as_bytes()).short())
    }

    /// A result that running the action today would give, with its hash.
    pub fn get(&self, key: Key, wanted: Wanted, snapshot: &Snapshot) -> Option<(Product, Hash)> {
        let output = key.action.output();
        let holds = |inputs: &Inputs| {
            staleness::changed_inputs(output, inputs, snapshot).is_ok_and(|it| it.is_empty())
        };
        files::list(&self.bucket(key, wanted.version())).iter().find_map(|entry| {
            let (Header { compiler, hash, inputs, interface, warnings }, bytes) =
                read_entry(&entry.path())?;
            let will_do = wanted.accepts(compiler)
                && inputs.iter().all(holds)
                && interface.iter().all(|interface| interface.version <= output.policy.ceiling)
                && key.action.hash_of(&bytes) == hash;
            if !will_do {
                return None;
            }
            touch(&entry.path());
            let warnings =
                warnings.into_iter().map(|it| it.about(key.action)).collect::<Option<_>>()?;
            let notes =
                Notes { inputs: inputs.into_owned(), interface: interface.into_owned(), warnings };
            Some((Product { bytes, notes }, hash))
        })
    }

    pub fn put(&self, key: Key, compiler: CompilerId, product: &Product, hash: Hash) {
        let Notes { inputs, interface, warnings } = &product.notes;
        // Nothing would notice when a foreign header changes, or when one of unknown name appears.
        if inputs.as_ref().is_some_and(|inputs| inputs.has_foreign_headers)
            || warnings.iter().any(|warning| warning.code == Code::Skipped)
        {
            return;
        }
        let seal = inputs.as_ref().map(|inputs| inputs.seal(&key.action.output().recipe()));
        let name = Hash::of_parts(seal.iter().chain([&compiler.identity]).map(Hash::to_string));
        let (inputs, interface) = (Cow::Borrowed(inputs), Cow::Borrowed(interface));
        let warnings = warnings.iter().map(StoredWarning::of).collect();
        if let Ok(header) =
            serde_json::to_vec(&Header { compiler, hash, inputs, interface, warnings })
        {
            let checksum = format!("{}\n", Hash::of_bytes(&header));
            let path = self.bucket(key, compiler.version).join(name.short());
            let _ = write_whole(&path, &[checksum.as_bytes(), &header, b"\n", &product.bytes]);
        }
    }

    /// Every file with its last use and the space that it takes, the most recently used first.
    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        const BLOCK: u64 = 4096;
        let buckets = files::list(&self.folder)
            .into_iter()
            .filter(|bucket| bucket.file_type().is_ok_and(|kind| kind.is_dir()));
        let ours = buckets.filter(|bucket| is_ours(&bucket.file_name().to_string_lossy()));
        let entries = ours.flat_map(|bucket| files::list(&bucket.path())).filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((
                metadata.modified().ok()?,
                metadata.len().max(1).next_multiple_of(BLOCK),
                entry.path(),
            ))
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by(|a, b| b.cmp(a));
        entries
    }

    #[cfg(feature = "cli")]
    pub fn usage(&self) -> Usage {
        let entries = self.entries();
        Usage { entries: entries.len(), size: Size(entries.iter().map(|entry| entry.1).sum()) }
    }

    /// Removes the least recently used entries until the rest fit `limit`, and says what went.
    pub fn prune(&self, limit: Size) -> Usage {
        let (mut total, mut removed) = (0, Usage::default());
        for (_, size, path) in self.entries() {
            total += size;
            if total > limit.0 && fs::remove_file(&path).is_ok() {
                removed = Usage { entries: removed.entries + 1, size: Size(removed.size.0 + size) };
                // This fails, rightly, while the bucket holds other entries.
                let _ = path.parent().map(fs::remove_dir);
            }
        }
        removed
    }
}

/// A home may be a folder that holds other things too, and pruning must leave those alone. Earlier
/// generations also had two buckets with words for names.
fn is_ours(bucket: &str) -> bool {
    let is_hash = bucket.len() == 32 && bucket.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash || ["marks", "products"].contains(&bucket)
}

fn read_entry(path: &Path) -> Option<(Header<'static>, Vec<u8>)> {
    let mut bytes = files::read(path, Limit::BINARY).ok()?;
    let mut line_ends = memchr::memchr_iter(b'\n', &bytes);
    let (first, second) = (line_ends.next()?, line_ends.next()?);
    let header = &bytes[first + 1..second];
    if bytes[..first] != *Hash::of_bytes(header).to_string().as_bytes() {
        return None;
    }
    let header = serde_json::from_slice(header).ok()?;
    bytes.drain(..=second);
    Some((header, bytes))
}

/// Notes a use in the modification time, since access times are often off.
fn touch(path: &Path) {
    let _ = File::options().write(true).open(path).map(|file| file.set_modified(SystemTime::now()));
}
