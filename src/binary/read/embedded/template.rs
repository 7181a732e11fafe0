//! Tells a module from a format string or template, which a program fills in before it loads it.

use std::collections::HashSet;

use crate::ptx::Module;
use crate::ptx::lexer::{Lexer, Token, TokenKind};
use crate::ptx::scanner::Function;

/// People write templates, so they are short. Reading every token of a compiler's output is slow.
const HEAD: usize = 16 << 10;
/// What printf and Go's fmt replace. A module may also declare registers with these names.
const CONVERSIONS: [&str; 14] =
    ["%c", "%d", "%f", "%g", "%i", "%ld", "%lld", "%llu", "%lu", "%s", "%u", "%v", "%x", "%zu"];
/// What Rust's `format!` leaves in place of `{}`. UTF-8 never has it.
const RUST_PLACEHOLDER: u8 = 0xC0;

/// `module` is what `text` scans to.
pub fn has_placeholder(text: &[u8], module: &Module) -> bool {
    let head = &text[..text.len().min(HEAD)];
    let tokens = tokens_outside_initialisers(head);
    let registers = declared_registers(&tokens);
    head.contains(&RUST_PLACEHOLDER)
        || module.functions.iter().any(|function| has_false_body(text, function))
        || (0..tokens.len()).any(|at| starts_with_placeholder(&tokens[at..], &registers))
}

/// An array's values stand in braces of any depth, which mean nothing here.
fn tokens_outside_initialisers(text: &[u8]) -> Vec<Token<'_>> {
    let (mut lexer, mut tokens) = (Lexer::new(text), Vec::new());
    while let Some(token) = lexer.next() {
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
fn declared_registers<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let statements = tokens.split(|token| token.is(";"));
    let declarations = statements.flat_map(|statement| {
        let pairs = statement.windows(2).skip_while(|pair| !pair[0].is(".reg"));
        pairs.filter(|pair| !pair[0].is("<")).map(|pair| pair[1])
    });
    declarations.filter(Token::is_name).map(|name| name.as_str()).collect()
}

/// Whether `tokens`, which are not empty, start with something that PTX has no use for.
fn starts_with_placeholder(tokens: &[Token], registers: &HashSet<&str>) -> bool {
    let is_register = |name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        registers.contains(name) || registers.contains(stem)
    };
    let words = [0, 1, 2, 3, 4].map(|at| tokens.get(at).map_or("", Token::as_str));
    match (tokens[0].kind, words) {
        (TokenKind::String | TokenKind::Unterminated, _) => false,
        (_, ["@", _, "@", ..] | ["$", "{" | "(", ..] | ["[" | "+" | "<", "{", ..]) => true,
        (_, [",", "{", "}", ..] | [",", "{", "{", _, "}"]) => true,
        // This is also how a vector of one register is written.
        (_, [",", "{", name, "}", ";" | ","]) => !name.starts_with('%') && !is_register(name),
        (TokenKind::Punctuation, _) => !tokens[0].text[0].is_ascii_graphic(),
        (_, [word, ..]) if CONVERSIONS.contains(&word) => !registers.contains(word),
        (_, [word, ..]) => word.rfind('%').is_some_and(|at| at > 0),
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
        for code in [".entry k_{name}", ".entry k_{}", ".entry k() {{ ret; }}"] {
            assert!(is_template(code), "{code}");
        }
        for code in [
            ".reg .f32 %d, %s; mov.f32 %d, %s",
            ".reg .b32 r<2>; st.b32 [p], {r1}; st.b32 [p], { %r1 }; mov.b64 d, {r0, r1}",
            "@%p1 bra $L; { } {{ ret; }} .pragma \"%s {}\"; // {name} é\n ret",
        ] {
            assert!(!in_kernel(code), "{code}");
        }
        assert!(!is_template(".const .b8 t[3][1][1] = {{{1}}, {{2}}, {{3}}};\n.entry k() {}"));
    }
}
