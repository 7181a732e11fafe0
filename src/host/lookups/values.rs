//! The strings that an expression can be: a literal, a constant, or a choice among those.
//!
//! Only forms that are known to keep the text pass, so what is in doubt raises no alarm.

use std::ops::Range;

use super::code::{Code, REACH, before};
use super::constants::Constants;
use crate::util::tokens::{Literal, Token};

/// The ends of the paths of functions that give their string another type. `::` is written as `.`.
const CONVERSIONS: [&str; 22] = [
    "CString",
    "CString.new",
    "CStr.from_bytes_with_nul",
    "CStr.from_bytes_with_nul_unchecked",
    "cstr",
    "c_str",
    "String",
    "String.from",
    "Cow.from",
    "Cow.Borrowed",
    "string",
    "string_view",
    "str",
    "str.encode",
    "c_char_p",
    "create_string_buffer",
    "toStringz",
    "GetBytes",
    "StringToHGlobalAnsi",
    "StringToCoTaskMemUTF8",
    "BytePointer",
    "allocateFrom",
];
/// Methods and properties that do the same. Their arguments, such as an encoding, do not matter.
const METHODS: &str = "as_ptr as_ref as_str as_c_str as_bytes cast into into_raw to_owned to_string \
    to_str unwrap expect c_str data encode getBytes AsSpan ToArray ToString toStringz cstr cstring ptr";
/// `"a"u8` in C#, `"a"sv` in C++.
const SUFFIXES: &str = "u8 U8 s sv";
/// A branch that starts with one of these gives no value.
const EXITS: &str = "return throw break continue";
const PANICS: &str = "panic unreachable unimplemented todo bail error";
/// The tokens that are looked at for one argument, and how deep. They keep the cost linear.
const MOST_TOKENS: usize = 4096;
const DEEPEST: usize = 48;

#[derive(Debug, Default)]
pub struct Strings<'a> {
    pub literals: Vec<Literal<'a>>,
    /// Whether it can also be something that is not known.
    pub is_open: bool,
}

struct Reader<'r, 'a> {
    code: &'r Code<'a>,
    constants: &'r Constants<'r, 'a>,
    tokens_left: usize,
    found: Strings<'a>,
}

/// The expressions that one stands for.
type Parts = Vec<Range<usize>>;

pub fn strings<'a>(
    code: &Code<'a>,
    constants: &Constants<'_, 'a>,
    range: Range<usize>,
) -> Strings<'a> {
    let mut reader =
        Reader { code, constants, tokens_left: MOST_TOKENS, found: Strings::default() };
    reader.read(range, 0);
    reader.found
}

impl Reader<'_, '_> {
    fn read(&mut self, range: Range<usize>, depth: usize) {
        let tokens = self.outermost(range.clone());
        let parts = tokens.filter(|_| depth < DEEPEST).and_then(|it| self.parts(&it, range.end));
        self.found.is_open |= parts.is_none();
        for part in parts.unwrap_or_default() {
            self.read(part, depth + 1);
        }
    }

    fn outermost(&mut self, range: Range<usize>) -> Option<Vec<usize>> {
        let tokens: Vec<usize> = self.code.outermost(range).take(self.tokens_left + 1).collect();
        let left = self.tokens_left.checked_sub(tokens.len());
        self.tokens_left = left.unwrap_or(0);
        left.map(|_| tokens)
    }

    /// `None` if the expression, whose outermost `tokens` these are, is computed.
    fn parts(&mut self, tokens: &[usize], end: usize) -> Option<Parts> {
        let (code, first, last) = (self.code, *tokens.first()?, *tokens.last()?);
        let is_path = |at: &usize| code.word(*at).is_some() || code.is(*at, ":");
        let head = tokens.iter().take_while(|at| is_path(at)).last().copied().unwrap_or(first);
        let is_exit =
            code.is_word(first, EXITS) || (code.is_word(head, PANICS) && code.is(head + 1, "!("));
        if is_exit {
            return Some(Vec::new());
        }
        if code.is_word(first, "if") {
            return self.branches_of_if(tokens, end);
        }
        if code.is(last, "{") && self.is_switch(tokens) {
            return self.arms(last);
        }
        self.branches_of_conditional(tokens, end).or_else(|| self.plain(first, end))
    }

    /// `c ? a : b`, and Python's `a if c else b`.
    fn branches_of_conditional(&self, tokens: &[usize], end: usize) -> Option<Parts> {
        let code = self.code;
        if tokens.iter().any(|&at| code.spells(at, "=>") || code.is_word(at, "lambda")) {
            return None;
        }
        let mut words = tokens.iter().copied().filter(|at| code.is_word(*at, "if else"));
        if let Some(condition) = words.next() {
            // In `"a" + if (c) "b" else "c"` the choice is only a part.
            let previous = code.tokens.get(before(condition));
            let follows_value = !matches!(previous, Some(Token::Mark(mark)) if *mark != b')');
            let otherwise = words.next().filter(|at| follows_value && code.is_word(*at, "else"))?;
            return Some(vec![tokens[0]..condition, otherwise + 1..end]);
        }
        // Not `?.`, `??` or `::`.
        let is_single = |at: usize, mark| !code.is(before(at), mark) && !code.is(at + 1, mark);
        let is_question = |at| code.is(at, "?") && is_single(at, "?") && !code.is(at + 1, ".[");
        let mut signs = tokens
            .iter()
            .copied()
            .filter(|&at| is_question(at) || (code.is(at, ":") && is_single(at, ":")));
        let question = signs.next().filter(|at| code.is(*at, "?"))?;
        let mut open = 1;
        let colon = signs.find(|at| {
            open += if code.is(*at, "?") { 1 } else { -1 };
            open == 0
        })?;
        Some(vec![question + 1..colon, colon + 1..end])
    }

    /// `if c { a } else { b }`, `if (c) a else b`, and `if c then a else b`.
    fn branches_of_if(&mut self, tokens: &[usize], end: usize) -> Option<Parts> {
        let code = self.code;
        let (condition, [otherwise, .., last]) =
            tokens.split_at(tokens.iter().position(|at| code.is_word(*at, "else"))?)
        else {
            return None;
        };
        let block = *condition.last()?;
        let first = if code.is(block, "{") {
            // A method after the last brace would apply to every branch.
            if !code.is(*last, "{") {
                return None;
            }
            self.result(block)?
        } else if let Some(then) = condition.iter().find(|at| code.is_word(**at, "then")) {
            then + 1..*otherwise
        } else {
            code.after(*condition.get(1).filter(|at| code.is(**at, "("))?)..*otherwise
        };
        let is_block = *last == otherwise + 1 && code.is(*last, "{");
        Some(vec![first, if is_block { self.result(*last)? } else { otherwise + 1..end }])
    }

    /// `match x {`, `when (x) {`, `switch (x) {` or `x.y switch {`, but not `"a" + x switch {`.
    fn is_switch(&self, tokens: &[usize]) -> bool {
        let code = self.code;
        match tokens {
            [first, ..] if code.is_word(*first, "match switch when") => {
                tokens.iter().filter(|at| code.is(**at, "{")).count() == 1
            }
            [subject @ .., keyword, _] if code.is_word(*keyword, "match switch") => {
                subject.iter().all(|at| code.word(*at).is_some() || code.is(*at, ".?!(["))
            }
            _ => false,
        }
    }

    fn arms(&mut self, open: usize) -> Option<Parts> {
        let code = self.code;
        let (mut arms, mut read_up_to) = (Vec::new(), 0);
        for at in self.outermost(code.inside(open))? {
            if at >= read_up_to && (code.spells(at, "=>") || code.spells(at, "->")) {
                let start = at + 2;
                read_up_to = match code.is(start, "{") {
                    true => code.after(start),
                    false => code.end_of_expression(start, MOST_TOKENS)?,
                };
                arms.push(if code.is(start, "{") {
                    self.result(start)?
                } else {
                    start..read_up_to
                });
            }
        }
        (!arms.is_empty()).then_some(arms)
    }

    /// The last statement of a block.
    fn result(&mut self, open: usize) -> Option<Range<usize>> {
        let mut range = self.code.inside(open);
        range.end -= usize::from(self.code.is(before(range.end), ";"));
        let semicolon =
            self.outermost(range.clone())?.into_iter().rfind(|at| self.code.is(*at, ";"));
        Some(semicolon.map_or(range.start, |at| at + 1)..range.end)
    }

    /// A literal, a name or a bracket, with whatever only gives it another type.
    fn plain(&mut self, first: usize, end: usize) -> Option<Parts> {
        let code = self.code;
        let is_all = |at| self.after_suffixes(at, end) == end;
        let part = if let Token::Literal(literal) = code.tokens[first] {
            is_all(first + 1).then_some(())?;
            self.found.literals.push(literal);
            return Some(Vec::new());
        } else if code.is(first, "&*") || code.is_word(first, "new") {
            first + 1..end
        } else if code.is_word(first, "unsafe") && code.is(first + 1, "{") {
            is_all(code.after(first + 1)).then_some(())?;
            self.result(first + 1)?
        } else if code.is(first, "(") && is_all(code.after(first)) {
            code.inside(first)
        } else if code.is(first, "(") {
            // `(f)("a")` may be a call, and `(a) * "b"` is no cast.
            let is_cast = self.after_type(first + 1, end) + 1 == code.after(first);
            (is_cast && !code.is(code.after(first), "*&")).then(|| code.after(first)..end)?
        } else if is_all(first + 1) {
            self.constants.value(first)?
        } else if let Some(open) = self.conversion(first).filter(|open| is_all(code.after(*open))) {
            let inside = code.inside(open);
            inside.start..inside.end - usize::from(code.is(before(inside.end), ","))
        } else {
            let member = first + if code.spells(first + 1, "::") { 3 } else { 2 };
            (code.is(member - 1, ".:") && is_all(member + 1)).then_some(())?;
            self.constants.value_of_member(first, member)?
        };
        Some(vec![part])
    }

    /// The bracket of `std::ffi::CString::new(`.
    fn conversion(&self, start: usize) -> Option<usize> {
        let code = self.code;
        let open =
            (start..start + REACH).find(|&at| code.word(at).is_none() && !code.is(at, ".:!"))?;
        let ends_path = |known: &&str| {
            let mut words = (start..open).rev().filter_map(|at| code.word(at));
            known.rsplit('.').all(|part| words.next() == Some(part.as_bytes()))
        };
        // `a or str("b")` is no path.
        let is_path =
            !(start..open).any(|at| code.word(at).is_some() && code.word(at + 1).is_some());
        (code.is(open, "(") && is_path && CONVERSIONS.iter().any(ends_path)).then_some(open)
    }

    fn after_suffixes(&self, mut at: usize, end: usize) -> usize {
        let code = self.code;
        while at < end {
            at = if code.is(at, "?!") || code.is_word(at, SUFFIXES) {
                at + 1
            } else if code.is_word(at, "as") {
                self.after_type(at + 1, end)
            } else if code.is(at, ".") && code.is_word(at + 1, METHODS) {
                let next = if at + 2 < end && !code.is(at + 2, "[") {
                    code.after_generics(at + 2)
                } else {
                    at + 2
                };
                if next < end && code.is(next, "(") { code.after(next) } else { next }
            } else {
                break;
            };
        }
        at
    }

    /// The token after `const char *` or `*const ffi::c_char`.
    fn after_type(&self, start: usize, end: usize) -> usize {
        let code = self.code;
        (start..end).find(|&at| code.word(at).is_none() && !code.is(at, "*&:")).unwrap_or(end)
    }
}
