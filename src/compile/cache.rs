//! Finished compiles, by the content of their inputs. Any project on the machine may share them.
//!
//! `cache/<hash of recipe, source and build>/<hash of seal and maker>` holds a [`Header`],
//! as a line of JSON, and then the PTX. An entry is checked against its hashes when it is
//! read, so a damaged one is a miss; and one that cannot be written only costs time.
//! `cache/products/` holds what later steps made, in the same way.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Compiled, Maker, Product};
use crate::check::{Snapshot, freshness};
use crate::config::FileKind;
use crate::cuda::NvccVersion;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::graph::Output;
use crate::lock::{Recipe, Record};
use crate::ptx::Interface;
use crate::system::write::write_whole;
use crate::system::{Machine, Size, THIS_SYSTEM};
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// Raise this when a change to the compile changes its bytes or its record.
const GENERATION: &str = "4";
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

/// Whose result will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    MadeBy(Maker),
    /// For a machine that lacks this build.
    AnyPlain(NvccVersion),
}

#[derive(Serialize, Deserialize)]
struct Header {
    record: Record,
    /// Shows damage to the record's interface, far more cheaply than scanning the PTX again.
    interface_hash: Hash,
    maker: Maker,
    is_assembled: bool,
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

    fn about(self, output: &Output) -> Option<Finding> {
        let finding = Finding::about(self.code.parse().ok()?, &output.path, self.predicate)
            .details(self.details)
            .help(self.help)
            .warning();
        Some(if finding.code == Code::CompilerWarning {
            finding.of_compiling(&output.source)
        } else {
            finding
        })
    }
}

impl Wanted {
    pub fn build(self) -> NvccVersion {
        let (Self::MadeBy(Maker { build, .. }) | Self::AnyPlain(build)) = self;
        build
    }

    /// The same for all plain makers of one build.
    fn key(self) -> String {
        match self {
            Self::MadeBy(maker) if !maker.is_plain => format!("{} {}", maker.build, maker.identity),
            _ => self.build().to_string(),
        }
    }
}

fn hash_of(interface: &Interface) -> Hash {
    Hash::of_bytes(&serde_json::to_vec(interface).unwrap_or_default())
}

/// An entry's first line, and the rest.
fn read_entry<T: serde::de::DeserializeOwned>(path: &Path) -> Option<(T, Vec<u8>)> {
    let mut bytes = files::read(path, Limit::BINARY).ok()?;
    let end = memchr::memchr(b'\n', &bytes)?;
    let header = serde_json::from_slice(&bytes[..end]).ok()?;
    bytes.drain(..=end);
    Some((header, bytes))
}

fn write_entry(path: &Path, header: &impl Serialize, bytes: &[u8]) {
    if let Ok(json) = serde_json::to_vec(header) {
        let _ = write_whole(path, &[&json, b"\n", bytes]);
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

    fn bucket(&self, recipe: &Recipe, source: Hash, build: NvccVersion) -> PathBuf {
        let context =
            [GENERATION.to_owned(), THIS_SYSTEM.to_string(), source.to_string(), build.to_string()];
        self.folder.join(
            Hash::of_parts(context.into_iter().chain(recipe.facts().map(|(_, value)| value)))
                .short(),
        )
    }

    pub fn get(&self, output: &Output, wanted: Wanted, snapshot: &Snapshot) -> Option<Compiled> {
        let build = wanted.build();
        let bucket =
            self.bucket(&output.recipe(), snapshot.hash(&(&output.source).into()).ok()??, build);
        files::list(&bucket).iter().find_map(|entry| {
            let (Header { record, interface_hash, maker, is_assembled, warnings }, bytes) =
                read_entry(&entry.path())?;
            let will_do = match wanted {
                Wanted::MadeBy(wanted) => maker == wanted,
                Wanted::AnyPlain(_) => maker.is_plain,
            };
            if !will_do
                || record.build != build
                || !freshness::staleness(output, &record, snapshot).ok()?.is_empty()
            {
                return None;
            }
            if FileKind::Ptx.hash(&bytes) != record.hash
                || hash_of(&record.interface) != interface_hash
            {
                return None;
            }
            touch(&entry.path());
            let record =
                Record { path: output.path.clone(), kernel: output.name.clone(), ..record };
            let warnings =
                warnings.into_iter().map(|warning| warning.about(output)).collect::<Option<_>>()?;
            Some(Compiled { record, ptx: bytes, maker, warnings, is_assembled })
        })
    }

    pub fn put(&self, compiled: &Compiled) {
        let Compiled { record, ptx, maker, warnings, is_assembled } = compiled;
        // Nothing would notice when a foreign header changes, or when one of unknown name appears.
        let is_fully_known = !record.inputs.has_foreign_headers
            && warnings.iter().all(|warning| warning.code != Code::Skipped);
        if is_fully_known {
            let bucket = self.bucket(&record.recipe, record.inputs.source, record.build);
            let name = Hash::of_parts([record.seal, maker.identity].map(|hash| hash.to_string()));
            let warnings = warnings.iter().map(StoredWarning::of).collect();
            write_entry(
                &bucket.join(name.short()),
                &Header {
                    record: record.clone(),
                    interface_hash: hash_of(&record.interface),
                    maker: *maker,
                    is_assembled: *is_assembled,
                    warnings,
                },
                ptx,
            );
        }
    }

    fn product_path(&self, inputs: Hash, maker: Wanted) -> PathBuf {
        let name = Hash::of_parts([
            GENERATION,
            &THIS_SYSTEM.to_string(),
            &inputs.to_string(),
            &maker.key(),
        ]);
        self.folder.join("products").join(name.short())
    }

    /// `inputs` is a hash over the step and all that goes into it.
    pub fn product(&self, inputs: Hash, maker: Wanted) -> Option<Product> {
        let path = self.product_path(inputs, maker);
        let ((hash, messages), bytes): ((Hash, _), _) = read_entry(&path)?;
        touch(&path);
        (hash == Hash::of_bytes(&bytes)).then_some(Product { bytes, messages })
    }

    pub fn put_product(&self, inputs: Hash, maker: Wanted, product: &Product) {
        write_entry(
            &self.product_path(inputs, maker),
            &(Hash::of_bytes(&product.bytes), &product.messages),
            &product.bytes,
        );
    }

    fn mark_path(&self, fact: Hash) -> PathBuf {
        self.folder.join("marks").join(fact.short())
    }

    /// Remembers a fact that has no content beyond its hash.
    pub fn mark(&self, fact: Hash) {
        let _ = write_whole(&self.mark_path(fact), &[]);
    }

    pub fn has_mark(&self, fact: Hash) -> bool {
        touch(&self.mark_path(fact))
    }

    /// Every file with its last use and the space that it takes, the most recently used first.
    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        const BLOCK: u64 = 4096;
        let buckets = files::list(&self.folder)
            .into_iter()
            .filter(|bucket| bucket.file_type().is_ok_and(|kind| kind.is_dir()));
        let ours = buckets.filter(|bucket| {
            let name = bucket.file_name();
            name == "marks" || name == "products" || is_hash(&name.to_string_lossy())
        });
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

    pub fn usage(&self) -> Usage {
        let entries = self.entries();
        Usage { entries: entries.len(), size: Size(entries.iter().map(|entry| entry.1).sum()) }
    }

    pub fn evict(&self) {
        self.prune(self.limit);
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

/// A home may be a folder that holds other things too, and pruning must leave those alone.
fn is_hash(name: &str) -> bool {
    name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Notes a use in the modification time, since access times are often off. False if there is no file.
fn touch(path: &Path) -> bool {
    File::options().write(true).open(path).map(|file| file.set_modified(SystemTime::now())).is_ok()
}
