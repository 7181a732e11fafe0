//! What one mention of a name does, judged by the tokens around it.

use super::code::{Code, REACH, before};
use crate::util::syntax::Variables;

/// After these, a function's name starts its definition.
const DEFINERS: &str = "def define fn fun func function proc sub Function Sub subroutine";

/// `name = `, `name += `, `name ??= ` and their like.
pub fn is_assigned(code: &Code, at: usize) -> bool {
    let sign = (at + 1..at + 4).find(|it| !code.is(*it, "+-*/%&|?:.")).unwrap_or(at);
    code.is(sign, "=") && !code.is(sign + 1, "=") || code.spells(at + 1, "++")
}

/// Whether it follows `.`, `->` or `::`. Fortran's `::` follows a type.
pub fn is_member(code: &Code, at: usize) -> bool {
    let previous = before(at);
    let is_declaration = || code.is_word(before(before(previous)), "parameter PARAMETER");
    (code.is(previous, ".") && !code.is(before(previous), "."))
        || (code.spells(before(previous), "->") && code.syntax.variables == Variables::Referenced)
        || (code.spells(before(previous), "::") && !is_declaration())
}

/// Whether it surely neither binds the name nor changes its value.
pub fn is_read(code: &Code, at: usize) -> bool {
    if is_assigned(code, at) {
        return false;
    }
    if is_member(code, at) {
        // Rust's `use other::NAME` binds it.
        return !code.heading(at).any(|it| code.is_word(it, "use using import"));
    }
    let is_borrowed = code.syntax.variables == Variables::Shadowed && code.is(before(at), "&");
    let previous = if is_borrowed { before(at - 1) } else { before(at) };
    let follows_sign = code.is(previous, "=+") || code.spells(before(previous), "=>");
    let is_operand = follows_sign
        || code.is_word(previous, "return")
        || code.is(at + 1, ".+")
        || code.spells(at + 1, "==")
        || (code.is(previous, "?") && code.is(at + 1, ":"));
    let is_argument = (code.is(previous, "(,:") || code.is_word(previous, "else"))
        && (code.is(at + 1, "),") || code.is_word(at + 1, "as if"))
        && code.parent(at).is_some_and(|open| opens_arguments(code, open));
    // `name -> ` starts a lambda.
    (is_operand || is_argument) && !code.spells(at + 1, "->")
}

/// Whether a bracket holds a call's arguments, as against parameters or a pattern.
fn opens_arguments(code: &Code, open: usize) -> bool {
    let (callee, next) = (before(open), code.after(open));
    let mut inside = code.outermost(code.inside(open)).take(REACH);
    let binds = inside.any(|at| code.is(at, "|") || code.is_word(at, "for lambda"));
    let is_defined = code.is(next, "=") && !code.is(next + 1, "=") || code.spells(next, "->");
    if !code.is(open, "(") || binds || is_defined || follows_definer(code, callee) {
        return false;
    }
    let Some(name) = code.word(callee) else {
        return code.is(callee, "!>") && !code.is(next, "{:");
    };
    if code.is_word(callee, DEFINERS) || code.is_word(callee, "async catch let var val const") {
        return false;
    }
    let is_in_expression =
        code.is(before(callee), ".=!") || code.is_word(before(callee), "if match new return");
    let ends_statement = code.is(next, ";.?") || (code.starts_line(next) && !code.is(next, "{|"));
    // `Some(name)` inside something else may be a pattern.
    is_in_expression || ends_statement || (code.is(next, ",)]}") && !name[0].is_ascii_uppercase())
}

/// Whether the word at `at` ends the name in `def name` or `function Module.name`.
pub fn follows_definer(code: &Code, at: usize) -> bool {
    let start = if code.is(before(at), ".:") { before(at - 1) } else { at };
    let is_method = start != at;
    let definers = if is_method { "def fun function" } else { DEFINERS };
    code.is_word(before(start), definers) && !code.starts_line(start)
}
