//! Finds the calls of some functions in one file, and the strings that they are given.

use std::cell::OnceCell;
use std::ops::Range;

use super::code::{Code, REACH, before};
use super::constants::Constants;
use super::mention::follows_definer;
use super::values;
use crate::util::syntax::Syntax;
use crate::util::tokens::{Literal, Token};

/// How a program ends a name for C.
const TERMINATORS: [&str; 4] = ["\\0", "\\000", "\\x00", "\\u0000"];
/// Unlike a type, these may stand before a call, or before the name that is its argument.
const KEYWORDS: &str = "and as assert await call CALL case catch comptime const defer discard do echo elif else go \
    if in inout is match mut new not or out print ref return Return switch then throw try unless unsafe when while with yield";

/// A string that an argument can be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    /// The line that the string is on.
    pub line: usize,
}

/// What is known of an argument.
#[derive(Debug, Clone, Default)]
pub struct Value {
    pub names: Vec<Name>,
    /// Whether it can be nothing else.
    pub is_followed: bool,
}

pub struct Argument<'a> {
    /// `name` in `name: "a"`.
    pub label: Option<&'a [u8]>,
    tokens: Range<usize>,
}

pub struct Call<'a> {
    pub function: &'a str,
    /// Tells it from the file's other calls.
    pub position: usize,
    pub arguments: Vec<Argument<'a>>,
}

pub struct Calls<'c, 'a> {
    pub all: Vec<Call<'a>>,
    text: &'a [u8],
    code: &'c Code<'a>,
    constants: Constants<'c, 'a>,
    line_ends: OnceCell<Vec<usize>>,
}

/// What `read` makes of the calls of each function whose name `is_wanted`. No such name starts after
/// the offset `last`, so the rest is read only if a constant is looked for.
pub fn with_calls<T>(
    text: &[u8],
    syntax: &Syntax,
    last: usize,
    is_wanted: impl Fn(&[u8]) -> bool,
    read: impl Fn(&Calls) -> T,
) -> T {
    let code = &Code::new(text, syntax, last);
    let wanted = (0..code.tokens.len()).filter(|at| code.word(*at).is_some_and(&is_wanted));
    let mut all: Vec<_> = wanted.filter_map(|at| call_at(code, at)).collect();
    all.extend((0..code.tokens.len()).filter_map(|at| call_in_string(code, at, &is_wanted)));
    let calls =
        Calls { all, text, code, constants: Constants::new(code), line_ends: OnceCell::new() };
    let result = read(&calls);
    if code.is_whole || !calls.constants.was_asked() {
        return result;
    }
    with_calls(text, syntax, text.len(), is_wanted, read)
}

impl Calls<'_, '_> {
    pub fn value(&self, argument: &Argument) -> Value {
        let strings = values::strings(self.code, &self.constants, argument.tokens.clone());
        let name = |it: &Literal| Some(Name { text: plain_text(it)?, line: self.line(it.offset) });
        let names: Vec<Name> = strings.literals.iter().filter_map(name).collect();
        let is_followed =
            !strings.is_open && !names.is_empty() && names.len() == strings.literals.len();
        Value { names, is_followed }
    }

    /// The position of the call's first argument with a string literal in it.
    pub fn first_literal(&self, call: &Call) -> Option<usize> {
        call.arguments.iter().position(|argument| {
            let tokens = self.code.tokens[argument.tokens.clone()].iter();
            tokens.take(2 * REACH).any(|token| matches!(token, Token::Literal(_)))
        })
    }

    /// A line ends with LF, CRLF or CR.
    fn line(&self, offset: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', self.text);
            ends.filter(|at| !self.text[*at..].starts_with(b"\r\n")).collect()
        });
        ends.partition_point(|end| *end < offset) + 1
    }
}

fn call_at<'a>(code: &Code<'a>, name: usize) -> Option<Call<'a>> {
    let open = code.after_generics(name + 1);
    let open = open + if code.spells(open, "?.") { 2 } else { usize::from(code.is(open, "!")) };
    if !code.is(open, "(") {
        return None;
    }
    let call = Call {
        function: str::from_utf8(code.word(name)?).ok()?,
        position: name,
        arguments: arguments(code, open),
    };
    (!call.arguments.is_empty() && !is_declaration(code, name, open, &call)).then_some(call)
}

/// What may be a call in the hole of a string, as in `$"{Get(a)}"`. Its arguments are not read.
fn call_in_string<'a>(
    code: &Code<'a>,
    position: usize,
    is_wanted: impl Fn(&[u8]) -> bool,
) -> Option<Call<'a>> {
    let Token::Literal(Literal { content, .. }) = code.tokens[position] else { return None };
    let hole = str::from_utf8(&content[memchr::memchr(b'{', content)?..]).ok()?;
    let before_brackets = hole.rsplit_once('(')?.0.split('(');
    let function = before_brackets
        .filter_map(|text| text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
        .find(|word| is_wanted(word.as_bytes()))?;
    Some(Call { function, position, arguments: Vec::new() })
}

fn arguments<'a>(code: &Code<'a>, open: usize) -> Vec<Argument<'a>> {
    let Range { mut start, end } = code.inside(open);
    let (mut arguments, mut at) = (Vec::new(), start);
    while start < end {
        if at >= end || code.is(at, ",") {
            arguments.push(argument(code, start..at.min(end)));
            (start, at) = (at + 1, at + 1);
        } else {
            // The comma of `make<A, B>()` ends no argument.
            let next = if code.is(at, "<") { code.after_generics(at) } else { at };
            at = if next > at && code.is(next, "(:{") { next } else { code.after(at) };
        }
    }
    arguments
}

fn argument<'a>(code: &Code<'a>, tokens: Range<usize>) -> Argument<'a> {
    let sign = tokens.start + 1;
    let is_labelled = code.word(tokens.start).is_some()
        && code.is(sign, ":=")
        && !["::", "==", "=>"].iter().any(|other| code.spells(sign, other));
    if !is_labelled {
        return Argument { label: None, tokens };
    }
    let start = sign + if code.spells(sign, ":=") { 2 } else { 1 };
    Argument { label: code.word(tokens.start), tokens: start.min(tokens.end)..tokens.end }
}

/// Whether this is where the function is declared. A string there is a parameter's default.
fn is_declaration(code: &Code, name: usize, open: usize, call: &Call) -> bool {
    let previous = before(name);
    let is_go_method = code.is(previous, ")")
        && code.parent(previous).is_some_and(|receiver| code.is_word(before(receiver), "func"));
    if follows_definer(code, name) || is_go_method {
        return true;
    }
    let is_given_literal = |it: &Argument| {
        it.label.is_none() && matches!(code.tokens.get(it.tokens.start), Some(Token::Literal(_)))
    };
    // JavaScript's methods have no keyword and no types, only a body.
    let is_method = || {
        code.is(code.after(open), "{:")
            && code.parent(name).is_some_and(|block| code.is(block, "{"))
            && code.heading(name).all(|at| is_type(code, at))
    };
    !call.arguments.iter().any(is_given_literal)
        && (call.arguments.iter().any(|it| is_parameter(code, it.tokens.clone())) || is_method())
}

fn is_type(code: &Code, at: usize) -> bool {
    code.word(at).is_some() && !code.is_word(at, KEYWORDS)
}

/// `string name`, `string? name`, `std::string_view name` or `const char *`.
fn is_parameter(code: &Code, tokens: Range<usize>) -> bool {
    let is_in_type = |at: &usize| is_type(code, *at) || code.is(*at, ":.<>");
    let end = tokens.start + tokens.clone().take(REACH).take_while(is_in_type).count();
    let is_pointer = code.is_word(tokens.start, "const char") && !code.is(tokens.start + 1, "{(");
    let is_nullable = code.is(end, "?") && end + 2 == tokens.end && is_type(code, end + 1);
    let is_named = end >= tokens.start + 2
        && (end == tokens.end || code.is(end, "="))
        && is_type(code, end - 1)
        && (is_type(code, end - 2) || code.is(end - 2, ">") && !code.is(before(end - 2), "-"));
    is_pointer || is_nullable || is_named
}

/// `None` if the string is not what it looks like: it has an escape, or it may be interpolated.
fn plain_text(literal: &Literal) -> Option<String> {
    let typed = String::from_utf8_lossy(literal.content);
    let name = TERMINATORS.iter().find_map(|end| typed.strip_suffix(end)).unwrap_or(&typed);
    (!name.is_empty() && !name.contains(['\\', '{', '$', '\n', '\r'])).then(|| name.to_owned())
}
