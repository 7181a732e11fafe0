//! What an image defines.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};

use super::unreadable::{Readable, Unreadable};
use crate::ptx::lexer::{Lexer, Token};
use crate::ptx::{Module, Refusal};

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub kernels: Vec<String>,
    /// Whether it defines anything at all that a program could ask for.
    pub is_needed: bool,
    /// Why no driver would compile it, if it is PTX.
    pub refusal: Option<Refusal>,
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
    Ok(contents)
}

pub fn of_ptx(text: &[u8]) -> Readable<Contents> {
    let module = Module::scan(text)
        .map_err(|error| Unreadable::damaged(format!("an image of PTX in it {error}")))?;
    Ok(of_module(module, text))
}

pub fn of_module(module: Module, text: &[u8]) -> Contents {
    Contents {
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
