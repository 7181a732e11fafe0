//! kernels.toml as written. `plan` turns it into outputs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::document::{Place, Placed, Table};
use crate::config::{
    BinaryTable, Bindings, Glob, HostCode, Include, Policy, RelPath, Scope, Settings, Template,
    keys,
};
use crate::cuda::{Arch, Isa};
use crate::diagnostic::Result;

pub const SOURCE_EXAMPLE: &str = keys::SOURCE.example;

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
        file.allow(Scope::Top)?;
        let output: Option<Placed<Template>> = file.parsed(keys::OUTPUT)?;
        let named: Vec<Kernel> = file.read_tables(keys::KERNEL, Kernel::read)?;
        let mut templates =
            output.iter().chain(named.iter().flat_map(|kernel| &kernel.output)).peekable();
        let commits_nothing =
            templates.peek().is_some() && templates.all(|template| template.value.is_build_time());
        let kernels = Self {
            place: file.place.clone(),
            sources: file.all_parsed(keys::SOURCES)?,
            exclude: file.all_parsed(keys::EXCLUDE)?,
            defaults: Settings::read(file)?,
            launcher: file.texts(keys::LAUNCHER)?.into_iter().map(|word| word.value).collect(),
            overrides: file.read_tables(keys::OVERRIDE, Override::read)?,
            fallback_archs: file
                .list(keys::FALLBACK_ARCH, Arch::parse_list)?
                .map(|archs| archs.value)
                .unwrap_or_default(),
            binaries: file.read_tables(keys::BINARY, BinaryTable::read)?,
            bindings: file.read_tables(keys::BINDINGS, Bindings::read)?,
            hosts: file.read_tables(keys::HOST, HostCode::read)?,
            policy: read_policy(file, commits_nothing)?,
            output,
            named,
        };
        if kernels.sources.is_empty() && kernels.named.is_empty() {
            return Err(file.missing(keys::SOURCES));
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

fn read_policy(file: &Table, commits_nothing: bool) -> Result<Policy> {
    let table = file.table(keys::POLICY)?;
    let read = |table: &Table| table.allow(Scope::Policy).and_then(|()| Settings::read(table));
    let Settings { ceiling, gpus, max_spill_bytes, .. } =
        table.map(read).transpose()?.unwrap_or_default();
    let ceiling = match ceiling {
        Some(ceiling) => ceiling.value,
        None if commits_nothing => Isa::UNLIMITED,
        None => {
            return Err(table.unwrap_or(file).place.error(
                "the policy needs `max-ptx-version` or `min-driver`: \
             a limit that followed the toolkit would rise with it",
                "under [policy], write max-ptx-version = \"8.7\" or min-driver = \"570\"",
            ));
        }
    };
    Ok(Policy {
        ceiling,
        gpus: gpus.map(|gpus| gpus.value).unwrap_or_default(),
        max_spill_bytes: max_spill_bytes.map(|most| most.value),
    })
}

impl Override {
    fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Override)?;
        let kernels = table.all_parsed(keys::OVERRIDE_KERNELS)?;
        if kernels.is_empty() {
            return Err(table.missing(keys::OVERRIDE_KERNELS));
        }
        Ok(Self { kernels, settings: Settings::read(table)? })
    }
}

impl Kernel {
    fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Kernel)?;
        let source: Option<Placed<RelPath>> = table.parsed(keys::SOURCE)?;
        let output: Option<Placed<Template>> = table.parsed(keys::OUTPUT)?;
        let place = source.as_ref().map_or(&table.place, |source| &source.place).clone();
        let source = source.map(|source| source.value);
        let name = match table.text(keys::NAME)? {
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
                named_after.ok_or_else(|| table.missing(keys::SOURCE))?.stem().to_owned()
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
