//! Reads the lock's text.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::mem::take;
use std::sync::Arc;

use serde::Deserialize;

use super::record::{Assembly, Compilation, Frozen, Hashes, Origin};
use super::{Inputs, Recipe, Record, RecordedTypes, Resources, Seen, System, notes};
use crate::config::{FileKind, InputPath, LOCK_FILE, RelPath, Standard};
use crate::cuda::{Arch, Compiler, Isa, NvccVersion};
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::ptx::{Entry, Interface, Shape, Signature};
use crate::types::Types;
use crate::util::hash::Hash;
use crate::util::text;

/// The format that is written, and the latest that is read.
pub const FORMAT: u64 = 3;

/// The tables of a lock, or of a part of one.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tables {
    #[serde(rename = "format")]
    _format: Option<u64>,
    pub project: Option<String>,
    #[serde(default)]
    output: Vec<StoredOutput>,
    #[serde(default)]
    set: Vec<StoredSet>,
    #[serde(default)]
    binary: Vec<StoredBinary>,
    #[serde(default)]
    bindings: Vec<StoredBindings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredBindings {
    path: RelPath,
    sha256: Option<Hash>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredBinary {
    path: RelPath,
    kernel: String,
    #[serde(default)]
    linked: Vec<String>,
    #[serde(default)]
    images: Vec<Arch>,
    #[serde(default)]
    ptx: Vec<Arch>,
    seal: Hash,
    sha256: Hash,
    bytes: u64,
    nvcc: NvccVersion,
    #[serde(default)]
    resources: Resources,
    #[serde(rename = "resources-seal")]
    resources_seal: Option<Hash>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StoredOutput {
    path: RelPath,
    kernel: String,
    #[serde(default)]
    frozen: bool,
    source: Option<RelPath>,
    source_sha256: Option<Hash>,
    std: Option<Standard>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
    assemble: Option<bool>,
    #[serde(default)]
    assembled: bool,
    #[serde(default)]
    inputs: BTreeMap<String, Hashes>,
    #[serde(default)]
    sets: Vec<String>,
    #[serde(default)]
    absent: Vec<InputPath>,
    #[serde(default)]
    lookalikes: Vec<InputPath>,
    #[serde(default)]
    present: Vec<InputPath>,
    #[serde(default)]
    climbed: Vec<InputPath>,
    #[serde(default)]
    searched: Vec<InputPath>,
    #[serde(default)]
    foreign_headers: bool,
    seal: Option<Hash>,
    nvcc: Option<NvccVersion>,
    nvrtc: Option<NvccVersion>,
    host: Option<StoredSystem>,
    ptx_version: Isa,
    target: Arch,
    sha256: Hash,
    #[serde(default)]
    headers: BTreeMap<InputPath, Hash>,
    #[serde(default)]
    entries: BTreeMap<String, Signature>,
    #[serde(default)]
    functions: BTreeMap<String, Signature>,
    #[serde(default)]
    variables: BTreeMap<String, Shape>,
    #[serde(default)]
    initialised: BTreeMap<String, Shape>,
    interface_seal: Option<Hash>,
    #[serde(default)]
    types: Types,
    types_seal: Option<Hash>,
    #[serde(default)]
    types_failed: bool,
    #[serde(default)]
    resources: Resources,
    resources_seal: Option<Hash>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct StoredSet {
    name: String,
    headers: BTreeMap<InputPath, Hash>,
    absent: Vec<InputPath>,
    lookalikes: Vec<InputPath>,
    present: Vec<InputPath>,
    climbed: Vec<InputPath>,
    searched: Vec<InputPath>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSystem {
    Linux,
    Windows,
    Any,
}

impl Tables {
    pub fn parse(text: &str) -> Result<Self> {
        let tables: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map(|span| text::line_at(text.as_bytes(), span.start));
            damaged(error.message(), line)
        })?;
        // A recorded path may be deleted, so it must be one that ptxbuild could have written.
        for stored @ StoredOutput { path, .. } in &tables.output {
            if let Some(key) = stored.missing_key() {
                return Err(damaged(format_args!("the record of {path} lacks `{key}`"), None));
            }
            if FileKind::of(path) != Some(FileKind::Ptx) {
                return Err(damaged(
                    format_args!("{path} is not a .ptx file inside the project"),
                    None,
                ));
            }
        }
        let mut binaries = tables.binary.iter().map(|record| &record.path);
        let mut bindings = tables.bindings.iter().map(|stored| &stored.path);
        let stray = binaries.find(|path| !FileKind::of(path).is_some_and(FileKind::is_binary));
        match stray.or_else(|| bindings.find(|path| FileKind::of(path) != Some(FileKind::Bindings)))
        {
            Some(path) => {
                Err(damaged(format_args!("{path} is not a file that ptxbuild writes"), None))
            }
            None => Ok(tables),
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.output.append(&mut other.output);
        self.set.append(&mut other.set);
        self.binary.append(&mut other.binary);
        self.bindings.append(&mut other.bindings);
    }

    /// A merge may lose a set, or leave two of one name. A record that so gets other facts than it
    /// had no longer matches its seal, which makes it stale.
    pub fn into_records(self) -> Vec<Record> {
        let sets = self.set.into_iter().map(|set| (set.name.clone(), set.into_facts().collect()));
        let sets: HashMap<String, Vec<Seen>> = sets.collect();
        let outputs = self.output.into_iter().filter_map(|stored| stored.into_record(&sets));
        let binaries = self.binary.into_iter().map(StoredBinary::into_record);
        let bindings = self.bindings.into_iter().map(|StoredBindings { path, sha256 }| {
            Record::new(path, String::new(), sha256.unwrap_or(Hash::UNKNOWN), Origin::Generated)
        });
        outputs.chain(binaries).chain(bindings).collect()
    }
}

impl StoredBinary {
    fn into_record(self) -> Record {
        let Self { linked, images, ptx, seal, bytes: size, nvcc, .. } = self;
        let assembly = Assembly { images, ptx, linked, seal, size, nvcc };
        let record = Record::new(self.path, self.kernel, self.sha256, Origin::Assembled(assembly));
        with_resources(record, self.resources, self.resources_seal)
    }
}

impl StoredSet {
    fn into_facts(self) -> impl Iterator<Item = Seen> {
        let headers = self.headers.into_iter().map(|(path, hash)| Seen::Header(path, hash));
        headers
            .chain(self.absent.into_iter().map(Seen::Absent))
            .chain(self.lookalikes.into_iter().map(Seen::Lookalike))
            .chain(self.present.into_iter().map(Seen::Present))
            .chain(self.climbed.into_iter().map(Seen::Climbed))
            .chain(self.searched.into_iter().map(Seen::Searched))
    }
}

impl StoredOutput {
    fn missing_key(&self) -> Option<&'static str> {
        let keys = [
            ("source", self.source.is_some()),
            ("source-sha256", self.source_sha256.is_some()),
            ("std", self.std.is_some()),
            ("seal", self.seal.is_some()),
            ("nvcc", self.nvrtc.or(self.nvcc).is_some()),
        ];
        keys.into_iter().find(|(_, is_there)| !self.frozen && !is_there).map(|(key, _)| key)
    }

    /// `None` if it has a [missing key](Self::missing_key).
    fn into_record(mut self, sets: &HashMap<String, Vec<Seen>>) -> Option<Record> {
        let (types, resources) = (take(&mut self.types), take(&mut self.resources));
        let Self { interface_seal, types_seal, types_failed, resources_seal, sha256, .. } = self;
        let (path, kernel) = (self.path.clone(), take(&mut self.kernel));
        let mut record = Record::new(path, kernel, sha256, self.into_origin(sets)?);
        if types_seal.is_some_and(|seal| seal == notes::seal(&record, &notes::of_types(&types)))
            && types.disagreement(record.interface()?).is_none()
        {
            record.types = RecordedTypes::Known(Arc::new(types));
        } else if types_failed {
            record.types = RecordedTypes::Failed;
        }
        let mut record = with_resources(record, resources, resources_seal);
        if record.path.is_unkept()
            && interface_seal
                != Some(notes::seal(&record, &notes::of_interface(record.interface()?)))
            && let Origin::Compiled(compiled) = &mut record.origin
        {
            compiled.seal = Hash::UNKNOWN;
        }
        Some(record)
    }

    fn into_origin(self, sets: &HashMap<String, Vec<Seen>>) -> Option<Origin> {
        let entries = |list: BTreeMap<String, Signature>| {
            list.into_iter().map(|(name, signature)| Entry { name, signature }).collect()
        };
        let interface = Interface {
            version: self.ptx_version,
            target: self.target,
            entries: entries(self.entries),
            functions: entries(self.functions),
            initialised: self.initialised.keys().cloned().collect(),
            variables: self.variables.into_iter().chain(self.initialised).collect(),
        };
        if self.frozen {
            let Self { headers, inputs, assembled: is_assembled, .. } = self;
            let source = self.source.zip(self.source_sha256);
            return Some(Origin::Frozen(Frozen {
                source,
                headers,
                inputs,
                is_assembled,
                interface,
            }));
        }
        let Self { headers, absent, lookalikes, present, climbed, searched, .. } = self;
        let own = StoredSet {
            name: String::new(),
            headers,
            absent,
            lookalikes,
            present,
            climbed,
            searched,
        };
        let names: BTreeSet<&String> = self.sets.iter().collect();
        let shared = names.into_iter().filter_map(|name| sets.get(name)).flatten().cloned();
        Some(Origin::Compiled(Compilation {
            recipe: Recipe {
                source: self.source?,
                arch: self.target,
                std: self.std?,
                include: self.include,
                flags: self.flags,
                assemble: self.assemble.unwrap_or(true),
                compiler: self.nvrtc.map_or(Compiler::Nvcc, |_| Compiler::Nvrtc),
            },
            inputs: Inputs {
                source: self.source_sha256?,
                seen: own.into_facts().chain(shared).collect(),
                has_foreign_headers: self.foreign_headers,
            },
            seal: self.seal?,
            nvcc: self.nvrtc.or(self.nvcc)?,
            system: match self.host {
                Some(StoredSystem::Linux) => Some(System::Linux),
                Some(StoredSystem::Windows) => Some(System::Windows),
                Some(StoredSystem::Any) | None => None,
            },
            interface,
        }))
    }
}

fn with_resources(record: Record, resources: Resources, seal: Option<Hash>) -> Record {
    let holds =
        seal.is_some_and(|seal| seal == notes::seal(&record, &notes::of_resources(&resources)));
    if holds { Record { resources, ..record } } else { record }
}

fn damaged(cause: impl Display, line: Option<usize>) -> Error {
    let help =
        "restore it from version control; or delete it, and `ptxbuild rebuild` writes a new one";
    Finding::about(Code::InvalidLock, LOCK_FILE, "is damaged")
        .on_line(line)
        .detail(line.map_or(cause.to_string(), |line| format!("line {line}: {cause}")))
        .help(help)
        .into()
}

/// Reads the format's version by its line alone, since the rest of a later format may not parse.
pub fn format_of(text: &str) -> Result<u64> {
    let versions = text.lines().filter_map(|line| {
        let value = line.trim_start().strip_prefix("format")?.trim_start().strip_prefix('=')?;
        value.split('#').next()?.trim().parse::<u64>().ok()
    });
    match versions.max() {
        Some(known @ 1..=FORMAT) => Ok(known),
        Some(0) | None => Err(damaged(format_args!("it lacks the line `format = {FORMAT}`"), None)),
        Some(later) => {
            let problem =
                format!("has format {later}, and this release reads up to format {FORMAT}");
            let finding = Finding::about(Code::InvalidLock, LOCK_FILE, problem);
            Err(finding.help("upgrade ptxbuild; the lock is left as it is").into())
        }
    }
}
