//! Tells a module from a format string or template, which a program fills in before it loads it.

use std::collections::HashSet;

use crate::ptx::Module;
use crate::ptx::function::Function;
use crate::ptx::lexer::{Lexer, Token, TokenKind};

/// People write templates, so they are short. Reading every token of a compiler's output is slow.
const HEAD: usize = 16 << 10;
/// What Rust's `format!` leaves in place of `{}`. UTF-8 never has it.
const RUST_PLACEHOLDER: u8 = 0xC0;

/// `module` is what `text` scans to.
pub fn has_placeholder(text: &[u8], module: &Module) -> bool {
    let tokens = first_tokens(text);
    let registers = declared_registers(&tokens);
    text[..text.len().min(HEAD)].contains(&RUST_PLACEHOLDER)
        || module.functions.iter().any(|function| has_false_body(text, function))
        || (0..tokens.len()).any(|at| starts_with_placeholder(&tokens[at..], &registers))
}

/// The tokens that start in the head, each whole: a piece of `%ctaid` would pass for `%c`.
fn first_tokens(text: &[u8]) -> Vec<Token<'_>> {
    let (mut lexer, mut tokens) = (Lexer::new(text), Vec::new());
    while let Some(token) = lexer.next().filter(|token| token.start < HEAD) {
        // An array's values stand in braces of any depth, which mean nothing here.
        if token.is("=") && lexer.eat("{") && lexer.skip_block().is_none() {
            break;
        }
        tokens.push(token);
    }
    tokens
}

/// The braces of `.entry k_{name}(`, or the doubled ones of a format string.
fn has_false_body(text: &[u8], function: &Function) -> bool {
    let body = &text[function.body.clone()];
    let is_doubled = body.starts_with(b"{") && body.ends_with(b"}");
    let abuts_name = text[..function.body.start - 1].ends_with(function.name.as_bytes());
    is_doubled || (abuts_name && !body.contains(&b';'))
}

/// The names that follow `.reg`, without the `<4>` that makes several of one.
fn declared_registers<'a>(tokens: &[Token<'a>]) -> HashSet<&'a [u8]> {
    let statements = tokens.split(|token| token.is(";"));
    let declarations = statements.flat_map(|statement| {
        let pairs = statement.windows(2).skip_while(|pair| !pair[0].is(".reg"));
        pairs.filter(|pair| !pair[0].is("<")).map(|pair| pair[1])
    });
    declarations.filter(Token::is_name).map(|name| name.text).collect()
}

/// Whether `tokens`, which are not empty, start with something that PTX has no use for.
fn starts_with_placeholder(tokens: &[Token], registers: &HashSet<&[u8]>) -> bool {
    let first = tokens[0];
    match first.kind {
        TokenKind::Punctuation => {
            !first.text[0].is_ascii_graphic() || starts_with_false_operand(tokens, registers)
        }
        TokenKind::Word | TokenKind::Directive => match first.text {
            b"$" => tokens.get(1).is_some_and(|next| next.is("{") || next.is("(")),
            word if is_conversion(word) => !registers.contains(word),
            // The `...` of a manual's example, or `ld.` before a type that is yet to come.
            [start @ .., b'.'] => !start.first().is_some_and(u8::is_ascii_digit),
            word => word[1..].contains(&b'%'),
        },
        TokenKind::String | TokenKind::Unterminated => false,
    }
}

/// What printf and Go's fmt replace. A module may also declare registers with these names.
fn is_conversion(word: &[u8]) -> bool {
    matches!(word, [b'%', letter] if b"cdfgisuvx".contains(letter))
        || matches!(word, b"%ld" | b"%lld" | b"%lu" | b"%llu" | b"%zu")
}

/// `@NAME@`, or braces or nothing where an operand belongs.
fn starts_with_false_operand(tokens: &[Token], registers: &HashSet<&[u8]>) -> bool {
    let is_register = |name: &[u8]| {
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let stem = &name[..name.len() - digits];
        name.starts_with(b"%") || registers.contains(name) || registers.contains(stem)
    };
    match [0, 1, 2, 3, 4].map(|at| tokens.get(at).map_or(&[][..], |token| token.text)) {
        [b"@", _, b"@", ..] | [b"[" | b"+" | b"<", b"{", ..] => true,
        [b",", b"{", b"}", ..] | [b",", b"{", b"{", _, b"}"] => true,
        // Older releases of Rust store the pieces around each `{}` side by side.
        [b",", b";" | b",", ..] | [b"+", b"]", ..] | [b"<", b">", ..] => true,
        // This is also how a vector of one register is written.
        [b",", b"{", name, b"}", b";" | b","] => !is_register(name),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_template(code: &str) -> bool {
        let text = format!(".version 8.7\n.target sm_80\n{code}");
        has_placeholder(text.as_bytes(), &Module::scan(text.as_bytes()).unwrap())
    }

    #[test]
    fn placeholders_are_told_from_ptx_that_resembles_them() {
        let in_kernel = |code: &str| is_template(&format!(".entry k() {{ {code}; }}"));
        for operand in ["%d", "%%r1", "n_%s", "{}", "{0}", "{n}", "{{ n }}", "${n}", "@N@", "[{p}]"]
        {
            assert!(in_kernel(&format!("mov.u32 %r1, {operand}")), "{operand}");
        }
        assert!(in_kernel(".reg .b32 %r<%d>") && in_kernel("ld.%s r, [p]") && in_kernel("a \x02"));
        for code in ["mov.u32 %r1, ", "ld.u32 r, [p+]", ".reg .b32 r<>", "ld.{t} r, [p]", "..."] {
            assert!(in_kernel(code), "{code}");
        }
        for code in [".entry k_{name}", ".entry k_{}", ".entry k() {{ ret; }}"] {
            assert!(is_template(code), "{code}");
        }
        for code in [
            ".reg .f32 %d, %s; mov.f32 %d, %s; mov.f32 %d, 1.",
            ".reg .b32 r<2>; st.b32 [p], {r1}; st.b32 [p], { %r1 }; mov.b64 d, {r0, r1}",
            "@%p1 bra $L; { } {{ ret; }} .pragma \"%s {}\"; // {name} é\n ret",
        ] {
            assert!(!in_kernel(code), "{code}");
        }
        assert!(!is_template(".const .b8 t[3][1][1] = {{{1}}, {{2}}, {{3}}};\n.entry k() {}"));
    }

    #[test]
    fn a_module_is_no_template_wherever_its_head_ends() {
        for padding in (HEAD - 80..HEAD).map(|len| " ".repeat(len)) {
            assert!(!is_template(&format!("{padding}.entry k() {{ mov.u32 %r1, %ctaid.x; }}")));
        }
    }
}
