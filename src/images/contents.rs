//! What an image defines.

use std::collections::BTreeMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::unreadable::{Readable, Unreadable};
use crate::ptx::lexer::{Lexer, Token};
use crate::ptx::{Module, Refusal, Shape};

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub kernels: Vec<String>,
    /// Those of each kernel. In a cubin, one with none may be absent.
    pub parameters: BTreeMap<String, Vec<Parameter>>,
    /// Whether it defines anything at all that a program could ask for.
    pub is_needed: bool,
    /// Why no driver would compile it, if it is PTX.
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub size: Option<u64>,
    /// Machine code does not tell, and nor does PTX's `.b32`.
    pub is_float: Option<bool>,
}

impl Parameter {
    fn of_shape(shape: &Shape) -> Self {
        let kind = shape.as_str();
        Self {
            size: shape.size(),
            is_float: (!kind.starts_with('b')).then(|| kind.starts_with('f')),
        }
    }
}

pub fn of_cubin(bytes: &[u8]) -> Readable<Contents> {
    const ENTRY: u8 = 0x10;
    const CUDA_VARIABLE: u8 = 13;
    let elf = Elf::parse(bytes)?;
    let mut contents = Contents::default();
    // Names could overlap, and so add up to far more than the file.
    let mut room = bytes.len();
    for symbol in elf.symbols().filter(|symbol| symbol.section_index().is_some()) {
        let raw = symbol.elf_symbol();
        let is_function = symbol.kind() == SymbolKind::Text;
        let is_variable = symbol.kind() == SymbolKind::Data || raw.st_type().0 == CUDA_VARIABLE;
        if !is_function && !is_variable {
            continue;
        }
        let name = String::from_utf8_lossy(symbol.name_bytes()?);
        room = (room.checked_sub(name.len()))
            .ok_or_else(|| Unreadable::damaged("a cubin's names are longer than the cubin"))?;
        contents.is_needed |= is_function || !is_filler_variable(&name);
        if is_function && raw.st_other.0 & ENTRY != 0 {
            contents.kernels.push(name.into_owned());
        }
    }
    let mut room = bytes.len();
    for section in elf.sections() {
        let kernel = section.name().ok().and_then(|name| name.strip_prefix(".nv.info."));
        if let (Some(kernel), Ok(data)) = (kernel, section.data())
            && let Some(left) = room.checked_sub(kernel.len() + data.len())
        {
            room = left;
            contents.parameters.insert(kernel.to_owned(), parameters_in(data));
        }
    }
    Ok(contents)
}

/// The attributes in a cubin's section: each is a tag, and its value.
pub fn attributes(mut section: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const SIZED: u8 = 4;
    std::iter::from_fn(move || {
        // A format, a tag, and two bytes that are the value or its length.
        let (&[format, tag, low, high], rest) = section.split_first_chunk()?;
        let length = usize::from(u16::from_le_bytes([low, high]));
        let value;
        (value, section) =
            if format == SIZED { rest.split_at_checked(length)? } else { (&section[2..4], rest) };
        Some((tag, value))
    })
}

fn parameters_in(section: &[u8]) -> Vec<Parameter> {
    const PARAMETER: u8 = 0x17;
    /// Used where the parameters take more than 4 KiB.
    const LARGE_PARAMETER: u8 = 0x45;
    let sizes = attributes(section).filter_map(|(tag, value)| {
        let &[_, _, _, _, low, high, _, _, a, b, c, d] = value else { return None };
        let size = match tag {
            PARAMETER => u16::from_le_bytes([c, d]) >> 2,
            LARGE_PARAMETER => u16::from_le_bytes([a, b]),
            _ => return None,
        };
        Some((u16::from_le_bytes([low, high]), u64::from(size)))
    });
    let by_position: BTreeMap<u16, u64> = sizes.collect();
    by_position.into_values().map(|size| Parameter { size: Some(size), is_float: None }).collect()
}

pub fn of_ptx(text: &[u8]) -> Readable<Contents> {
    let module = Module::scan(text)
        .map_err(|error| Unreadable::damaged(format!("an image of PTX in it {error}")))?;
    Ok(of_module(module, text))
}

pub fn of_module(module: Module, text: &[u8]) -> Contents {
    let parameters = module.interface.entries.iter().map(|entry| {
        (entry.name.clone(), entry.signature.parameters.iter().map(Parameter::of_shape).collect())
    });
    Contents {
        parameters: parameters.collect(),
        is_needed: !module.functions.is_empty() || defines_a_variable(text),
        refusal: Refusal::find(text, &module),
        kernels: module.interface.entries.into_iter().map(|entry| entry.name).collect(),
    }
}

/// For a module with no function, where `.global` and `.const` can only begin a variable.
fn defines_a_variable(text: &[u8]) -> bool {
    let mut tokens = Lexer::new(text);
    while tokens.any(|token| token.is(".global") || token.is(".const")) {
        if tokens.find(Token::is_name).is_some_and(|name| !is_filler_variable(name.as_str())) {
            return true;
        }
    }
    false
}

/// Whether a variable is one that tools and libcu++ leave in every unit.
fn is_filler_variable(name: &str) -> bool {
    name.starts_with(['.', '$']) || name.starts_with("__nv_reserved") || name.contains("_INTERNAL_")
}
