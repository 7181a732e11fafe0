//! kernels.toml as written. `plan` turns it into outputs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::document::{Place, Placed, Table};
use crate::config::{
    BinaryTable, Bindings, Glob, HostCode, Include, OUT_VARIABLE, Policy, RelPath, Scope, Settings,
    Template, keys,
};
use crate::cuda::{Arch, Isa};
use crate::diagnostic::Result;

pub const SOURCE_EXAMPLE: &str = keys::SOURCE.example;

#[derive(Debug)]
pub struct Kernels {
    pub place: Place,
    pub sources: Vec<Placed<Glob>>,
    pub exclude: Vec<Placed<Glob>>,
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
#[derive(Debug, Clone)]
pub struct Kernel {
    /// Empty in a table for a folder of frozen files.
    pub name: String,
    /// Only a frozen one may have none.
    pub source: Option<RelPath>,
    /// Where its source is named; or its table, if it has none.
    pub place: Place,
    /// What `{dir}` stands for.
    pub folder: RelPath,
    pub settings: Settings,
}

impl Kernels {
    pub fn read(file: &Table) -> Result<Self> {
        file.allow(Scope::Top)?;
        let (defaults, named) =
            (Settings::read(file)?, file.read_tables(keys::KERNEL, Kernel::read)?);
        let overrides = file.read_tables(keys::OVERRIDE, Override::read)?;
        let binaries = file.read_tables(keys::BINARY, BinaryTable::read)?;
        let tables =
            overrides.iter().map(|it| &it.settings).chain(named.iter().map(|it| &it.settings));
        let outputs = Vec::from_iter(tables.chain([&defaults]).flat_map(|it| &it.output));
        let is_for_a_build = |template: Option<&Template>| match template {
            Some(template) => template.is_build_time(),
            None => binaries.iter().all(|table| table.output.value.is_build_time()),
        };
        let commits_nothing =
            !outputs.is_empty() && outputs.iter().all(|it| is_for_a_build(it.value.as_ref()));
        let kernels = Self {
            place: file.place.clone(),
            sources: file.all_parsed(keys::SOURCES)?,
            exclude: file.all_parsed(keys::EXCLUDE)?,
            defaults,
            launcher: file.texts(keys::LAUNCHER)?.into_iter().map(|word| word.value).collect(),
            overrides,
            fallback_archs: file
                .list(keys::FALLBACK_ARCH, Arch::parse_list)?
                .map(|archs| archs.value)
                .unwrap_or_default(),
            binaries,
            bindings: file.read_tables(keys::BINDINGS, Bindings::read)?,
            hosts: file.read_tables(keys::HOST, HostCode::read)?,
            policy: read_policy(file, commits_nothing)?,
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
            if let Some(variable) = Include::parse(&folder.value, root)
                .ok()
                .as_ref()
                .and_then(Include::variable)
                .filter(|it| *it != OUT_VARIABLE)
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
        let settings = Settings::read(table)?;
        let is_frozen = settings.frozen.as_ref().is_some_and(|set| set.value);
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
            None if is_frozen
                && source.is_none()
                && settings.template().is_some_and(|it| it.pattern().is_some()) =>
            {
                String::new()
            }
            None => {
                let own_file = settings.template().and_then(Template::fixed);
                let named_after = source.clone().or(own_file);
                named_after.ok_or_else(|| table.missing(keys::SOURCE))?.stem().to_owned()
            }
        };
        let folder = source.as_ref().map_or_else(RelPath::root, RelPath::parent);
        Ok(Self { name, source, place, folder, settings })
    }

    pub fn found(source: RelPath, place: &Place) -> Self {
        let (name, folder) = (source.stem().to_owned(), source.parent());
        Self {
            name,
            source: Some(source),
            place: place.clone(),
            folder,
            settings: Settings::default(),
        }
    }
}
