//! kernels.toml as written. `plan` turns it into outputs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::document::{Place, Placed, Table};
use crate::config::{
    BinaryTable, Bindings, Glob, HostCode, Include, Policy, RelPath, Settings, Template,
};
use crate::cuda::{Arch, Isa};
use crate::diagnostic::Result;

const TOP_KEYS: &[&str] = &[
    "sources",
    "exclude",
    "output",
    "arch",
    "std",
    "include",
    "flags",
    "launcher",
    "policy",
    "override",
    "kernel",
    "types",
    "resources",
    "fallback-arch",
    "binary",
    "bindings",
    "host",
];
pub const SOURCE_EXAMPLE: &str = "source = \"gpu/reduce.cu\"";
const POLICY_KEYS: &[&str] = &["max-ptx-version", "min-driver", "gpus", "max-spill-bytes"];
/// What both an `[[override]]` and a `[[kernel]]` may set, besides the policy's keys.
const SETTING_KEYS: &[&str] = &[
    "arch",
    "std",
    "flags",
    "include",
    "toolchain",
    "assemble",
    "frozen",
    "reason",
    "types",
    "resources",
];

#[derive(Debug)]
pub struct Kernels {
    pub place: Place,
    pub sources: Vec<Placed<Glob>>,
    pub exclude: Vec<Placed<Glob>>,
    pub output: Option<Placed<Template>>,
    pub defaults: Settings,
    pub launcher: Vec<String>,
    pub policy: Policy,
    pub overrides: Vec<Override>,
    pub named: Vec<Kernel>,
    /// What `native` means where there is no GPU.
    pub fallback_archs: Vec<Arch>,
    pub binaries: Vec<BinaryTable>,
    pub bindings: Vec<Bindings>,
    pub hosts: Vec<HostCode>,
}

#[derive(Debug)]
pub struct Override {
    pub kernels: Vec<Placed<Glob>>,
    pub settings: Settings,
}

/// A `[[kernel]]`, or a file that `sources` found.
#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    /// Only a frozen one may have none.
    pub source: Option<RelPath>,
    /// Where its source is named; or its table, if it has none.
    pub place: Place,
    pub output: Option<Placed<Template>>,
    pub settings: Settings,
}

impl Kernels {
    pub fn read(file: &Table) -> Result<Self> {
        file.allow(TOP_KEYS, home_of)?;
        let output: Option<Placed<Template>> = file.parsed("output")?;
        let named: Vec<Kernel> = file.read_tables("kernel", Kernel::read)?;
        let mut templates =
            output.iter().chain(named.iter().flat_map(|kernel| &kernel.output)).peekable();
        let commits_nothing =
            templates.peek().is_some() && templates.all(|template| template.value.is_build_time());
        let kernels = Self {
            place: file.place.clone(),
            sources: file.all_parsed("sources")?,
            exclude: file.all_parsed("exclude")?,
            defaults: Settings::read(file)?,
            launcher: file.texts("launcher")?.into_iter().map(|word| word.value).collect(),
            overrides: file.read_tables("override", Override::read)?,
            fallback_archs: file
                .list("fallback-arch", Arch::parse_list)?
                .map(|archs| archs.value)
                .unwrap_or_default(),
            binaries: file.read_tables("binary", |table| BinaryTable::read(table, home_of))?,
            bindings: file.read_tables("bindings", |table| Bindings::read(table, home_of))?,
            hosts: file.read_tables("host", |table| HostCode::read(table, home_of))?,
            policy: read_policy(file, commits_nothing)?,
            output,
            named,
        };
        if kernels.sources.is_empty() && kernels.named.is_empty() {
            return Err(file.missing("sources", "sources = [\"gpu/*.cu\"]"));
        }
        Ok(kernels)
    }

    /// Each variable that an `include` starts with, and where it first stands.
    pub fn sdk_variables(&self, root: &Path) -> BTreeMap<String, Place> {
        let overrides = self.overrides.iter().map(|table| &table.settings);
        let tables = [&self.defaults]
            .into_iter()
            .chain(overrides)
            .chain(self.named.iter().map(|kernel| &kernel.settings));
        let mut variables = BTreeMap::new();
        for folder in tables.flat_map(|settings| &settings.include) {
            if let Some(variable) =
                Include::parse(&folder.value, root).ok().as_ref().and_then(Include::variable)
            {
                variables.entry(variable.to_owned()).or_insert_with(|| folder.place.clone());
            }
        }
        variables
    }
}

/// Where a key belongs that is known, but not in the table where it stands.
fn home_of(key: &str) -> Option<String> {
    if POLICY_KEYS.contains(&key) {
        Some(format!("`{key}` belongs in the [policy] table"))
    } else if TOP_KEYS.contains(&key) {
        Some(format!("move `{key}` above the first table"))
    } else {
        SETTING_KEYS
            .contains(&key)
            .then(|| format!("`{key}` belongs in an [[override]] or a [[kernel]]"))
    }
}

fn read_policy(file: &Table, commits_nothing: bool) -> Result<Policy> {
    let table = file.table("policy")?;
    let read =
        |table: &Table| table.allow(POLICY_KEYS, home_of).and_then(|()| Settings::read(table));
    let Settings { ceiling, gpus, max_spill_bytes, .. } =
        table.map(read).transpose()?.unwrap_or_default();
    let ceiling = match ceiling {
        Some(ceiling) => ceiling.value,
        None if commits_nothing => Isa::UNLIMITED,
        None => return Err(table.unwrap_or(file).place.error(
            "the policy needs `max-ptx-version` or `min-driver`: a limit that followed the toolkit would rise with it",
            "under [policy], write max-ptx-version = \"8.7\" or min-driver = \"570\"",
        )),
    };
    Ok(Policy {
        ceiling,
        gpus: gpus.map(|gpus| gpus.value).unwrap_or_default(),
        max_spill_bytes: max_spill_bytes.map(|most| most.value),
    })
}

impl Override {
    fn read(table: &Table) -> Result<Self> {
        table.allow(&[&["kernels"], SETTING_KEYS, POLICY_KEYS].concat(), |key| {
            home_of(key).filter(|_| key != "kernel")
        })?;
        let kernels = table.all_parsed("kernels")?;
        if kernels.is_empty() {
            return Err(table.missing("kernels", "kernels = [\"reduce\", \"*_mma\"]"));
        }
        Ok(Self { kernels, settings: Settings::read(table)? })
    }
}

impl Kernel {
    fn read(table: &Table) -> Result<Self> {
        let known = [&["name", "source", "output"], SETTING_KEYS, POLICY_KEYS].concat();
        table.allow(&known, |key| home_of(key).filter(|_| key != "sources"))?;
        let source: Option<Placed<RelPath>> = table.parsed("source")?;
        let output: Option<Placed<Template>> = table.parsed("output")?;
        let place = source.as_ref().map_or(&table.place, |source| &source.place).clone();
        let source = source.map(|source| source.value);
        let name = match table.text("name")? {
            Some(name) if name.value.contains(['/', '\\', ':', '*', '?', '"', '<', '>', '|']) => {
                return Err(name.place.error(
                    "a kernel's name must be fit for a file's name",
                    "put folders in `output`",
                ));
            }
            Some(name) => name.value,
            None => {
                let own_file = output.as_ref().and_then(|output| output.value.fixed());
                let named_after = source.clone().or(own_file);
                named_after
                    .ok_or_else(|| table.missing("source", SOURCE_EXAMPLE))?
                    .stem()
                    .to_owned()
            }
        };
        Ok(Self { name, source, place, output, settings: Settings::read(table)? })
    }

    /// What `{dir}` stands for.
    pub fn folder(&self) -> RelPath {
        self.source.as_ref().map_or_else(RelPath::root, RelPath::parent)
    }

    pub fn found(source: RelPath, place: &Place) -> Self {
        let name = source.stem().to_owned();
        Self {
            name,
            source: Some(source),
            place: place.clone(),
            output: None,
            settings: Settings::default(),
        }
    }
}
