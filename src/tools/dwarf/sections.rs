//! The bytes of the DWARF sections, which PTX writes as lists of numbers.

use crate::ptx::lexer::{Lexer, Token, TokenKind};

/// nvcc writes every string in place, so `.debug_str` is not needed.
#[derive(Default)]
pub struct Sections {
    pub info: Vec<u8>,
    pub abbreviations: Vec<u8>,
}

impl Sections {
    pub fn find(ptx: &[u8]) -> Result<Self, String> {
        let (mut sections, mut tokens, mut last) = (Self::default(), Lexer::new(ptx), "");
        while let Some(token) = tokens.next() {
            if token.is("{") {
                let block =
                    tokens.skip_block().ok_or("the PTX with debug information is cut short")?;
                let block = Lexer::within(ptx, block);
                match last {
                    ".debug_info" => assemble(block, &mut sections.info)?,
                    ".debug_abbrev" => assemble(block, &mut sections.abbreviations)?,
                    _ => {}
                }
            }
            last = token.as_str();
        }
        Ok(sections)
    }
}

fn assemble(mut tokens: Lexer, bytes: &mut Vec<u8>) -> Result<(), String> {
    let mut width = 0;
    while let Some(token) = tokens.next() {
        width = match token.as_str() {
            ".b8" => 1,
            ".b16" => 2,
            ".b32" => 4,
            ".b64" => 8,
            "," => width,
            // A label, or what is added to a symbol.
            _ => continue,
        };
        let is_negative = tokens.eat("-");
        let value = tokens.next().and_then(operand).ok_or("a debug section holds a bad number")?;
        let value = if is_negative { value.wrapping_neg() } else { value };
        bytes.extend_from_slice(&value.to_le_bytes()[..width]);
    }
    Ok(())
}

/// A symbol counts as zero: it is the start of a section, or an address, on which no type depends.
fn operand(token: Token) -> Option<u64> {
    if token.is_name() || token.kind == TokenKind::Directive {
        return Some(0);
    }
    match token.as_str().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => token.as_str().parse().ok(),
    }
}
