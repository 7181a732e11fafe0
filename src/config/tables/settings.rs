//! The keys that the top level, an `[[override]]` and a `[[kernel]]` have in common.

use super::arch::ArchChoice;
use crate::config::document::{Placed, Table};
use crate::config::flags::Flag;
use crate::config::{Include, Standard, Template, keys};
use crate::cuda::{Arch, Driver, Gpu, Isa};
use crate::diagnostic::Result;
use crate::util::text::Invalid;

/// What one table sets. A key that the table may not have is simply never set.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// With no template, the PTX is not kept.
    pub output: Option<Placed<Option<Template>>>,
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
    /// As written too.
    pub inputs: Vec<Placed<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub ceiling: Isa,
    pub gpus: Vec<Gpu>,
    pub max_spill_bytes: Option<u64>,
}

impl Settings {
    pub fn template(&self) -> Option<&Template> {
        self.output.as_ref()?.value.as_ref()
    }

    pub fn read(table: &Table) -> Result<Self> {
        let mut settings = Self {
            output: output(table)?,
            arch: ArchChoice::read(table, keys::ARCH)?
                .map(|it| it.then(ArchChoice::not_empty))
                .transpose()?,
            types: table.switch(keys::TYPES)?,
            resources: table.list(keys::RESOURCES, Arch::parse_list)?,
            max_spill_bytes: table.parsed_by(keys::MAX_SPILL_BYTES, bytes)?,
            std: table.parsed(keys::STD)?,
            toolchain: table.text(keys::TOOLCHAIN)?,
            ceiling: ceiling(table)?,
            gpus: table
                .list(keys::GPUS, |text| text.split([';', ',']).map(str::parse).collect())?,
            assemble: table.switch(keys::ASSEMBLE)?,
            frozen: table.switch(keys::FROZEN)?,
            include: table.texts(keys::INCLUDE)?,
            inputs: table.texts(keys::INPUTS)?,
            ..Self::default()
        };

        if let (Some(Placed { value: false, place }), None) =
            (&settings.assemble, table.prose(keys::REASON)?)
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
        let items = table.texts(keys::FLAGS)?;
        let texts: Vec<&str> = items.iter().map(|item| &*item.value).collect();
        for flag in Flag::parse_all(&texts)
            .map_err(|(index, invalid)| items[index].place.invalid(invalid))?
        {
            let Some(folders) = flag.include_folders() else {
                self.flags.push(flag);
                continue;
            };
            let place = table.place_of(keys::FLAGS).unwrap_or(&table.place);
            for folder in folders.split(',') {
                self.include.push(Placed { value: folder.to_owned(), place: place.clone() });
            }
        }
        Ok(())
    }
}

fn output(table: &Table) -> Result<Option<Placed<Option<Template>>>> {
    match table.switch(keys::OUTPUT) {
        Ok(Some(Placed { value: false, place })) => Ok(Some(Placed { value: None, place })),
        _ => table.parsed_by(keys::OUTPUT, |text| text.parse().map(Some)),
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
    let of_driver = table.parsed_by(keys::MIN_DRIVER, |text| text.parse::<Driver>()?.ceiling())?;
    let given = table.parsed_by(keys::MAX_PTX_VERSION, |text| text.parse::<Isa>()?.as_ceiling())?;
    Ok(given.into_iter().chain(of_driver).min_by_key(|ceiling| ceiling.value))
}
