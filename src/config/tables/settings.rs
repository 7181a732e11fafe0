//! The keys that the top level, an `[[override]]` and a `[[kernel]]` have in common.

use crate::config::document::{Placed, Table};
use crate::config::flags::Flag;
use crate::config::{Include, Standard};
use crate::cuda::{Arch, Driver, Gpu, Isa};
use crate::diagnostic::Result;
use crate::util::text::Invalid;

/// What one table sets. A key that the table may not have is simply never set.
#[derive(Debug, Default)]
pub struct Settings {
    pub arch: Option<Placed<ArchChoice>>,
    pub types: Option<Placed<bool>>,
    pub resources: Option<Placed<Vec<Arch>>>,
    pub max_spill_bytes: Option<Placed<u64>>,
    pub std: Option<Placed<Standard>>,
    pub toolchain: Option<Placed<String>>,
    pub ceiling: Option<Placed<Isa>>,
    pub gpus: Option<Placed<Vec<Gpu>>>,
    pub assemble: Option<Placed<bool>>,
    pub frozen: Option<Placed<bool>>,
    /// As written, since `{dir}` differs from kernel to kernel.
    pub include: Vec<Placed<String>>,
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub ceiling: Isa,
    pub gpus: Vec<Gpu>,
    pub max_spill_bytes: Option<u64>,
}

/// The value of an `arch` key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArchChoice {
    /// Those of the machine that builds.
    Native,
    /// Sorted, and never empty.
    Named(Vec<Arch>),
}

impl ArchChoice {
    pub fn is_native(text: &str) -> bool {
        text.trim().eq_ignore_ascii_case("native")
    }

    pub fn read(table: &Table) -> Result<Option<Placed<Self>>> {
        if let [only] = &table.texts("arch")?[..]
            && Self::is_native(&only.value)
        {
            return only.then(|_| Ok(Self::Native)).map(Some);
        }
        let named = |archs: &Vec<Arch>| match archs[..] {
            [] => Err(Invalid::new("`arch` is empty", "name an architecture, such as \"sm_75\"")),
            _ => Ok(Self::Named(archs.clone())),
        };
        table.list("arch", Arch::parse_list)?.map(|archs| archs.then(named)).transpose()
    }
}

impl Settings {
    pub fn read(table: &Table) -> Result<Self> {
        let mut settings = Self {
            arch: ArchChoice::read(table)?,
            types: table.switch("types")?,
            resources: table.list("resources", Arch::parse_list)?,
            max_spill_bytes: table
                .text("max-spill-bytes")?
                .map(|text| text.then(|text| bytes(text)))
                .transpose()?,
            std: table.parsed("std")?,
            toolchain: table.text("toolchain")?,
            ceiling: ceiling(table)?,
            gpus: table.list("gpus", |text| text.split([';', ',']).map(str::parse).collect())?,
            assemble: table.switch("assemble")?,
            frozen: table.switch("frozen")?,
            include: table.texts("include")?,
            ..Self::default()
        };

        if let (Some(Placed { value: false, place }), None) =
            (&settings.assemble, table.prose("reason")?)
        {
            let help = "add one, such as: reason = \"an OptiX program, which ptxas cannot judge\"";
            return Err(place
                .error("`assemble = false` turns a safeguard off, so it needs a `reason`", help));
        }
        for folder in &settings.include {
            folder.then(|folder| Include::check(folder))?;
        }
        settings.read_flags(table)?;
        Ok(settings)
    }

    fn read_flags(&mut self, table: &Table) -> Result<()> {
        let items = table.texts("flags")?;
        let texts: Vec<&str> = items.iter().map(|item| &*item.value).collect();
        for flag in Flag::parse_all(&texts)
            .map_err(|(index, invalid)| items[index].place.invalid(invalid))?
        {
            let Some(folders) = flag.include_folders() else {
                self.flags.push(flag);
                continue;
            };
            let place = table.place_of("flags").unwrap_or(&table.place);
            for folder in folders.split(',') {
                self.include.push(Placed { value: folder.to_owned(), place: place.clone() });
            }
        }
        Ok(())
    }
}

fn bytes(text: &str) -> Result<u64, Invalid> {
    let invalid = |_| {
        Invalid::new(
            format!("`{text}` is not a number of bytes"),
            "write a whole number, such as 0 or 64",
        )
    };
    text.replace('_', "").parse().map_err(invalid)
}

/// `max-ptx-version` or `min-driver`; of both, the stricter.
fn ceiling(table: &Table) -> Result<Option<Placed<Isa>>> {
    let of_driver = table
        .parsed("min-driver")?
        .map(|driver| driver.then(|driver: &Driver| driver.ceiling()))
        .transpose()?;
    let given = table
        .parsed::<Isa>("max-ptx-version")?
        .map(|isa| isa.then(|isa| isa.as_ceiling()))
        .transpose()?;
    Ok(given.into_iter().chain(of_driver).min_by_key(|ceiling| ceiling.value))
}
