//! Objects, libraries and executables: the sections in which nvcc leaves device code.

use object::{Object, ObjectKind, ObjectSection, ReadCache};

use super::budget::Budget;
use super::fatbin;
use super::link::Registry;
use crate::images::span::Span;
use crate::images::unit::Unit;
use crate::images::unreadable::{MOST_IMAGES, Readable, Unreadable};
use crate::ptx::names;

/// Far above the ids and names of any real program.
const TABLE_MEBIBYTES: u64 = 32;

/// The sections of one file, by name.
struct Sections {
    named: Vec<(&'static str, Span)>,
    is_object: bool,
}

const LOADED: &str = ".nv_fatbin";
const RELOCATABLE: &str = "__nv_relfatbin";
const WRAPPERS: &str = ".nvFatBinSegment";
const MODULE_IDS: &str = "__nv_module_id";
const EXTERNAL_KERNELS: &str = ".nvHRKE";
const INTERNAL_KERNELS: &str = ".nvHRKI";

impl Sections {
    fn read(file: &Span) -> Readable<Self> {
        let cache = ReadCache::new(file.reader());
        let parsed = object::File::parse(&cache)?;
        let mut named = Vec::new();
        let mut room = file.len();
        for section in parsed.sections() {
            let found = section.name_bytes().unwrap_or_default();
            // A PE file keeps eight bytes of a name.
            let is_found = |name: &&str| {
                [*name, &name[..name.len().min(8)]].map(str::as_bytes).contains(&found)
            };
            let names =
                [LOADED, RELOCATABLE, WRAPPERS, MODULE_IDS, EXTERNAL_KERNELS, INTERNAL_KERNELS];
            let (Some(name), Some((offset, len))) =
                (names.into_iter().find(is_found), section.file_range())
            else {
                continue;
            };
            let span = if len <= room { file.part(offset, len) } else { None };
            let span = span.ok_or_else(|| {
                Unreadable::damaged(format!("its section {name} claims more than the file holds"))
            })?;
            room -= len;
            named.push((name, span));
        }
        Ok(Self { named, is_object: parsed.kind() == ObjectKind::Relocatable })
    }

    fn spans(&self, name: &str) -> impl Iterator<Item = &Span> {
        self.named.iter().filter(move |(found, _)| *found == name).map(|(_, span)| span)
    }

    fn bytes(&self, name: &str) -> Readable<Vec<u8>> {
        let len = self.spans(name).map(Span::len).sum();
        Unreadable::check_size(&format!("its section {name} takes"), len, TABLE_MEBIBYTES)?;
        let parts: Result<Vec<_>, _> = self.spans(name).map(|span| span.head(len)).collect();
        Ok(parts?.concat())
    }

    fn strings(&self, name: &str) -> Readable<Vec<String>> {
        let bytes = self.bytes(name)?;
        let strings = bytes.split(|&byte| byte == 0).filter(|string| !string.is_empty());
        let strings = strings.take(MOST_IMAGES);
        Ok(strings.map(|string| String::from_utf8_lossy(string).into_owned()).collect())
    }
}

pub fn units(file: &Span, budget: &mut Budget) -> Readable<Vec<Unit>> {
    let sections = Sections::read(file)?;
    let (mut loaded, mut relocatable) = (Vec::new(), Vec::new());
    for (name, units) in [(LOADED, &mut loaded), (RELOCATABLE, &mut relocatable)] {
        for section in sections.spans(name) {
            units.extend(fatbin::containers(section, budget)?);
        }
    }
    if let [only] = &mut relocatable[..] {
        for name in [EXTERNAL_KERNELS, INTERNAL_KERNELS] {
            only.host_kernels.extend(sections.strings(name)?.iter().map(|name| kernel(name)));
        }
    }
    let registry = Registry {
        wrappers: sections.bytes(WRAPPERS)?,
        ids: sections.strings(MODULE_IDS)?,
        is_object: sections.is_object,
    };
    registry.assign_roles(&mut loaded, &mut relocatable);
    loaded.append(&mut relocatable);
    Ok(loaded)
}

/// Whether it is an object in which GCC's `-flto` left neither code nor data.
pub fn is_gcc_ir(file: &Span) -> Readable<bool> {
    let cache = ReadCache::new(file.reader());
    let parsed = object::File::parse(&cache)?;
    let has_ir =
        parsed.sections().any(|it| it.name().is_ok_and(|name| name.starts_with(".gnu.lto_")));
    Ok(has_ir && parsed.symbol_by_name("__gnu_lto_slim").is_some())
}

/// The host's list has `_Z5scale*`, a mangled name with a wildcard in place of its parameters.
fn kernel(listed: &str) -> String {
    let name = listed.trim_end_matches('*');
    let closed = [name.to_owned(), format!("{name}E")];
    closed.iter().find_map(|name| names::demangle(name)).unwrap_or(name.to_owned())
}
