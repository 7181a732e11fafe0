//! Where a PTX module ends. Rust and Go put no NUL after a string, so the next one abuts it.

use crate::cuda::Isa;
use crate::ptx::lexer::{Lexer, Token, TokenKind};

/// What may begin a function or a variable.
const DECLARATIONS: [&str; 16] = [
    ".alias",
    ".common",
    ".const",
    ".entry",
    ".extern",
    ".func",
    ".global",
    ".local",
    ".pragma",
    ".samplerref",
    ".shared",
    ".surfref",
    ".tex",
    ".texref",
    ".visible",
    ".weak",
];

enum Statement {
    Whole,
    /// A line that says nothing to the driver, and may as well be the next string.
    Remark,
    /// A function whose body never closes.
    CutShort,
    NotPtx,
}

/// Whether `text` starts with `.version`, a number and `.target`.
pub fn starts_with_header(text: &[u8]) -> bool {
    let mut tokens = Lexer::new(text);
    tokens.eat(".version")
        && tokens.next().is_some_and(|token| token.kind == TokenKind::Word && is_isa(token))
        && tokens.eat(".target")
}

fn is_isa(token: Token) -> bool {
    !token.is_name() && token.as_str().parse::<Isa>().is_ok()
}

/// The whole statements that `text` starts with, unless they are only a piece of a module.
pub fn first_module(text: &[u8]) -> Option<&[u8]> {
    let mut tokens = Lexer::new(text);
    tokens.nth(1)?;
    let mut end = tokens.position();
    loop {
        match statement(&mut tokens).unwrap_or(Statement::NotPtx) {
            Statement::Whole => end = tokens.position(),
            Statement::Remark => {}
            Statement::CutShort => return None,
            Statement::NotPtx => return Some(&text[..end]),
        }
    }
}

/// Reads one statement. `None` is text that ends before the statement has shown what it is.
fn statement(tokens: &mut Lexer) -> Option<Statement> {
    let first = tokens.next()?;
    match first.as_str() {
        ";" => {}
        "@" | "#" => {
            tokens.skip_line();
            return Some(Statement::Remark);
        }
        ".address_size" | ".target" => operands(tokens, TokenKind::Word)?,
        ".file" => {
            take(tokens, TokenKind::Word)?;
            operands(tokens, TokenKind::String)?;
            // With DWARF 5, LLVM writes the folder and then the name.
            take(tokens, TokenKind::String);
        }
        ".section" => {
            tokens.next()?;
            tokens.eat("{").then(|| tokens.skip_block())??;
        }
        word if DECLARATIONS.contains(&word) => return declaration(first, tokens),
        _ => return None,
    }
    Some(Statement::Whole)
}

/// Takes the next token if it is of this kind.
fn take(tokens: &mut Lexer, kind: TokenKind) -> Option<()> {
    tokens.peek().filter(|token| token.kind == kind)?;
    tokens.next().map(drop)
}

/// One operand of this kind, and any words that follow it after commas.
fn operands(tokens: &mut Lexer, first: TokenKind) -> Option<()> {
    take(tokens, first)?;
    while tokens.eat(",") {
        take(tokens, TokenKind::Word)?;
    }
    Some(())
}

fn declaration<'a>(first: Token<'a>, tokens: &mut Lexer<'a>) -> Option<Statement> {
    let mut is_function = false;
    let (mut previous, mut token) = (first, first);
    loop {
        match token.text {
            b".entry" | b".func" => is_function = true,
            // A `.pragma` may stand between a heading and its body.
            b";" if is_function && previous.kind == TokenKind::String => {}
            b";" => return Some(Statement::Whole),
            b"{" if is_function => {
                return Some(tokens.skip_block().map_or(Statement::CutShort, |_| Statement::Whole));
            }
            b"{" => _ = tokens.skip_block()?,
            b"}" => return None,
            [byte] if !byte.is_ascii_graphic() => return None,
            _ => {}
        }
        previous = std::mem::replace(&mut token, tokens.next()?);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = ".version 8.7 // a\n.target sm_80, debug\n.address_size 64\n# 1 \"a\"\n\
        .extern .func f(.param .b64 a);\n.global .b8 t[2][1] = {{1}, {2}};\n\
        .visible .entry k() .pragma \"nounroll\"; { { ret; } /* } */ }";

    #[test]
    fn a_module_ends_with_its_last_statement_whatever_abuts_it() {
        let ends = ["", "\n.file 1 \"a.cu\"", "\n.file 1 \"a\" \"b\"", "\n.section .debug_str {}"];
        let others =
            ["", "error: {}", ".text", ".entry ", ".global\x01;", "/* ", "\"", "#x", ".version 1"];
        for module in ends.map(|end| format!("{MODULE}{end}")) {
            for other in others {
                let text = format!("{module}{other}");
                assert_eq!(first_module(text.as_bytes()), Some(module.as_bytes()), "{text}");
            }
        }
    }

    #[test]
    fn a_module_that_stops_inside_a_function_is_a_fragment() {
        assert_eq!(first_module(format!("{MODULE}.entry j() {{ mov.u32 r, ").as_bytes()), None);
    }
}
