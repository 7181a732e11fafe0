//! kernels.toml as written. `plan` turns it into outputs.

use std::collections::BTreeMap;
use std::path::Path;

use super::document::{Place, Placed, Table};
use super::settings::Settings;
use super::{Bindings, FileKind, Glob, HostCode, Include, KERNELS_FILE, Policy, RelPath};
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::util::text::{self, Invalid};

const TOP_KEYS: &[&str] = &[
    "sources", "exclude", "output", "arch", "std", "include", "flags", "launcher", "policy",
    "override", "kernel", "bindings", "host",
];
pub const SOURCE_EXAMPLE: &str = "source = \"gpu/reduce.cu\"";
const POLICY_KEYS: &[&str] = &["max-ptx-version", "min-driver", "gpus"];
/// What both an `[[override]]` and a `[[kernel]]` may set, besides the policy's keys.
const SETTING_KEYS: &[&str] =
    &["arch", "std", "flags", "include", "toolchain", "assemble", "frozen", "reason"];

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

/// An output's path, with `{name}`, `{arch}`, `{cc}` or `{dir}` still in it.
#[derive(Debug, Clone)]
pub struct Template {
    text: String,
    pub kind: FileKind,
}

impl Kernels {
    pub fn load(root: &Path) -> Result<Self> {
        let file = Table::load(root, KERNELS_FILE)?;
        file.allow(TOP_KEYS, home_of)?;
        let kernels = Self {
            place: file.place.clone(),
            sources: file.all_parsed("sources")?,
            exclude: file.all_parsed("exclude")?,
            output: file.parsed("output")?,
            defaults: Settings::read(&file)?,
            launcher: file.texts("launcher")?.into_iter().map(|word| word.value).collect(),
            overrides: file
                .tables("override")?
                .into_iter()
                .map(Override::read)
                .collect::<Result<_>>()?,
            named: file.tables("kernel")?.into_iter().map(Kernel::read).collect::<Result<_>>()?,
            bindings: file
                .tables("bindings")?
                .into_iter()
                .map(|table| Bindings::read(table, home_of))
                .collect::<Result<_>>()?,
            hosts: file
                .tables("host")?
                .into_iter()
                .map(|table| HostCode::read(table, home_of))
                .collect::<Result<_>>()?,
            policy: read_policy(&file)?,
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

fn read_policy(file: &Table) -> Result<Policy> {
    let no_ceiling = |place: &Place| {
        place.error(
            "the policy needs `max-ptx-version` or `min-driver`: a ceiling that followed the pin would rise with it",
            "under [policy], write max-ptx-version = \"8.7\" or min-driver = \"570\"",
        )
    };
    let table = file.table("policy")?.ok_or_else(|| no_ceiling(&file.place))?;
    table.allow(POLICY_KEYS, home_of)?;
    let Settings { ceiling, gpus, .. } = Settings::read(table)?;
    let ceiling = ceiling.ok_or_else(|| no_ceiling(&table.place))?.value;
    Ok(Policy { ceiling, gpus: gpus.map(|gpus| gpus.value).unwrap_or_default() })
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
                let own_file = output
                    .as_ref()
                    .map(|output| RelPath::root().join(&output.value.text))
                    .filter(|path| !path.as_str().contains('{'));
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

impl Template {
    const PLACEHOLDERS: [&str; 4] = ["{name}", "{arch}", "{cc}", "{dir}"];

    pub fn has_arch(&self) -> bool {
        self.text.contains("{arch}") || self.text.contains("{cc}")
    }

    /// `arch` is needed only if it [has one](Self::has_arch).
    pub fn expand(&self, kernel: &Kernel, arch: Option<Arch>) -> RelPath {
        let arch = arch.map(|arch| arch.to_string()).unwrap_or_default();
        let path = self
            .text
            .replace("{arch}", &arch)
            .replace("{cc}", arch.trim_start_matches("sm_"))
            .replace("{dir}", kernel.folder().as_str());
        RelPath::root().join(&path.replace("{name}", &kernel.name))
    }
}

impl std::str::FromStr for Template {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let path: RelPath = text.parse()?;
        let rest =
            Self::PLACEHOLDERS.iter().fold(text.to_owned(), |rest, known| rest.replace(known, ""));
        if let Some(start) = rest.find(['{', '}']) {
            let unknown = rest[start..].split_inclusive('}').next().unwrap_or_default();
            let help = text::suggest(unknown, "placeholders", Self::PLACEHOLDERS);
            return Err(Invalid::new(format!("`{unknown}` is not a placeholder"), help));
        }
        if let Some(kind) = FileKind::of_output(&path) {
            Ok(Self { text: text.to_owned(), kind })
        } else if path.file_name().contains("{name}") {
            Err(Invalid::new(
                format!("`{text}` does not end in .ptx"),
                "add .ptx, or name only a folder",
            ))
        } else {
            Ok(Self { text: format!("{text}/{{name}}.ptx"), kind: FileKind::Ptx })
        }
    }
}
