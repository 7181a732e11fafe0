//! toolchains.toml: which compiler, and why.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::config::document::{Placed, Table};
use crate::config::keys::{self, Key};
use crate::config::{Scope, TOOLCHAINS_FILE};
use crate::cuda::{Compiler, Library, Pin, Range};
use crate::diagnostic::Result;
use crate::util::text;

const EXAMPLE: &str = "[toolchain.portable] and, below it, cuda = \"12.8\"";

#[derive(Debug, PartialEq)]
pub struct Toolchains {
    /// Where else to look for toolkits, as written: not yet expanded.
    pub search: Vec<String>,
    pub auto_install: bool,
    pub default: Arc<Toolchain>,
    pub all: Vec<Arc<Toolchain>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Toolchain {
    pub name: String,
    pub pin: Pin,
    pub compiler: Compiler,
    /// Those whose headers the toolkit must have. Sorted, and each once.
    pub libraries: Vec<Library>,
    pub reason: Option<String>,
    pub host_compiler: CompilerChoice,
}

/// What a toolchain asks of the host compiler.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerChoice {
    pub compiler: Option<String>,
    pub msvc: Option<String>,
    pub allow_unsupported: bool,
}

impl Toolchains {
    #[cfg(feature = "build")]
    pub fn load(root: &Path) -> Result<Self> {
        Self::read(&Table::decode(
            TOOLCHAINS_FILE,
            &crate::config::document::read(root, TOOLCHAINS_FILE)?,
        )?)
    }

    pub fn read(file: &Table) -> Result<Self> {
        file.allow(Scope::Toolchains)?;
        let key = Key { name: "[toolchain.NAME]", example: EXAMPLE, ..keys::TOOLCHAINS };
        let tables = file.table(keys::TOOLCHAINS)?.ok_or_else(|| file.missing(key))?;
        let named = tables.named_tables().filter(|named| !named.is_empty());
        let named = named.ok_or_else(|| {
            tables.place.error("a toolchain needs a name", format!("write {EXAMPLE}"))
        })?;
        let all: Vec<_> = named
            .into_iter()
            .map(|(name, table)| Toolchain::read(name, table))
            .collect::<Result<_>>()?;
        let default = match (file.text(keys::DEFAULT)?, &all[..]) {
            (Some(name), _) => find(&all, &name)?,
            (None, [only]) => Arc::clone(only),
            (None, _) => {
                let help = format!(
                    "add a first line such as: default = {}",
                    text::toml_string(&all[0].name)
                );
                return Err(tables
                    .place
                    .error("there are several toolchains, and no `default`", help));
            }
        };
        Ok(Self {
            search: file.texts(keys::SEARCH)?.into_iter().map(|entry| entry.value).collect(),
            auto_install: file.switch(keys::AUTO_INSTALL)?.is_some_and(|switch| switch.value),
            default,
            all,
        })
    }

    pub fn named(&self, name: &Placed<String>) -> Result<Arc<Toolchain>> {
        find(&self.all, name)
    }
}

fn find(all: &[Arc<Toolchain>], name: &Placed<String>) -> Result<Arc<Toolchain>> {
    all.iter().find(|toolchain| toolchain.name == name.value).cloned().ok_or_else(|| {
        let help =
            text::suggest(&name.value, "toolchains", all.iter().map(|toolchain| &*toolchain.name));
        name.place.error(format!("{TOOLCHAINS_FILE} has no toolchain `{}`", name.value), help)
    })
}

impl Toolchain {
    fn read(name: &str, table: &Table) -> Result<Arc<Self>> {
        table.allow(Scope::Toolchain)?;
        let pin = table.required(keys::CUDA, |text| {
            if Range::is_meant_by(text) { text.parse().map(Pin::Range) } else { text.parse() }
        })?;
        let mut libraries: Vec<Library> =
            table.all_parsed(keys::LIBRARIES)?.into_iter().map(|library| library.value).collect();
        libraries.sort();
        libraries.dedup();
        let host = CompilerChoice {
            compiler: table.text(keys::HOST_COMPILER)?.map(|text| text.value),
            msvc: table.text(keys::MSVC)?.map(|text| text.value),
            allow_unsupported: table
                .switch(keys::ALLOW_UNSUPPORTED_COMPILER)?
                .is_some_and(|switch| switch.value),
        };
        Ok(Arc::new(Self {
            name: name.to_owned(),
            pin: pin.value,
            compiler: table.parsed(keys::COMPILER)?.map(|it| it.value).unwrap_or_default(),
            libraries,
            reason: table.prose(keys::TOOLCHAIN_REASON)?,
            host_compiler: host,
        }))
    }
}
