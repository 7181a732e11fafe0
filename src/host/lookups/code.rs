//! One file's tokens, with its brackets paired. A token is known by its index.

use std::ops::Range;

use crate::util::syntax::Syntax;
use crate::util::text;
use crate::util::tokens::Token::{self, Literal, Mark, Word};
use crate::util::tokens::Tokens;

/// How far any search for a token's context goes, which keeps the cost linear.
pub const REACH: usize = 64;

pub struct Code<'a> {
    pub syntax: &'a Syntax,
    pub tokens: Vec<Token<'a>>,
    places: Vec<Place>,
    /// Whether the tokens go on to the file's end.
    pub is_whole: bool,
}

struct Place {
    /// The bracket that it stands in. Of a closing bracket, the one that it closes.
    parent: Option<usize>,
    /// Of an opening bracket, the one that closes it or the file's end. Of any other token, itself.
    close: usize,
    /// Of the first token of a line, how far it stands from the line's start.
    indent: Option<usize>,
}

impl<'a> Code<'a> {
    /// It may stop after the statement that the offset `last` is in.
    pub fn new(text: &'a [u8], syntax: &'a Syntax, last: usize) -> Self {
        let mut code = Self { syntax, tokens: Vec::new(), places: Vec::new(), is_whole: true };
        let (mut lexer, mut open, mut end) = (Tokens::new(text, syntax), Vec::new(), 0);
        let (mut is_continued, mut depth_at_last) = (false, 0);
        while code.is_whole
            && let Some(token) = lexer.next()
        {
            let start = if let Literal(literal) = token { literal.offset } else { lexer.offset() };
            let gap = if is_continued { &[] } else { &text[end..start] };
            let line = gap.iter().rposition(is_line_end).map(|at| &gap[at + 1..]);
            let indent = line.map(|line| line.len() - line.trim_ascii_start().len());
            end = lexer.offset();
            is_continued = matches!(token, Mark(b'\\')) && text.get(end).is_some_and(is_line_end);
            if is_continued {
                continue;
            }
            let index = code.tokens.len();
            let mut parent = open.last().copied();
            match token {
                Mark(b'(' | b'[' | b'{') => open.push(index),
                // The branches of an `#if` may leave brackets unpaired. A brace mends that.
                Mark(closer @ (b')' | b']' | b'}')) => {
                    while let Some(opener) = open.pop_if(|it| closer == b'}' || !code.is(*it, "{"))
                    {
                        (code.places[opener].close, parent) = (index, Some(opener));
                        if closer != b'}' || code.is(opener, "{") {
                            break;
                        }
                    }
                }
                _ => {}
            }
            code.tokens.push(token);
            code.places.push(Place { parent, close: index, indent });
            if start <= last {
                depth_at_last = open.len();
            } else if matches!(token, Mark(b';')) && open.len() <= depth_at_last {
                code.is_whole = false;
            }
        }
        for opener in open {
            code.places[opener].close = code.tokens.len();
        }
        code
    }

    /// Whether the token is one of these marks.
    pub fn is(&self, at: usize, marks: &str) -> bool {
        matches!(self.tokens.get(at), Some(Mark(mark)) if marks.as_bytes().contains(mark))
    }

    /// Whether the token is one of these words, which spaces separate.
    pub fn is_word(&self, at: usize, words: &str) -> bool {
        let word = self.word(at).and_then(|word| str::from_utf8(word).ok());
        word.is_some_and(|word| text::is_among(word, words))
    }

    /// Whether these marks start here, one after the other.
    pub fn spells(&self, at: usize, marks: &str) -> bool {
        let mut tokens = self.tokens.get(at..).unwrap_or_default().iter();
        marks.bytes().all(|mark| tokens.next() == Some(&Mark(mark)))
    }

    pub fn word(&self, at: usize) -> Option<&'a [u8]> {
        if let Word(word) = self.tokens.get(at)? { Some(word) } else { None }
    }

    pub fn indent(&self, at: usize) -> Option<usize> {
        self.places.get(at)?.indent
    }

    pub fn starts_line(&self, at: usize) -> bool {
        at >= self.tokens.len() || self.indent(at).is_some()
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        self.places.get(at)?.parent
    }

    /// The brackets around a token, from the inside out.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(at), |open| self.parent(*open)).take(REACH)
    }

    /// What stands between the bracket at `open` and its partner.
    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.after(open) - 1
    }

    /// The token after this one, or after all that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.places.get(at).map_or(at, |place| place.close) + 1
    }

    /// The tokens of `range`, without what its brackets hold and without those that close.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(range.start), |at| Some(self.after(*at)));
        all.take_while(move |at| *at < range.end)
    }

    /// The token after `<T>`, `::<T>` or `[T]`, or `at` if none of these starts there.
    pub fn after_generics(&self, at: usize) -> usize {
        if self.is(at, "[") {
            return self.after(at);
        }
        let start = if self.spells(at, "::<") { at + 2 } else { at };
        let mut depth = 0;
        for next in self.outermost(start..self.tokens.len()).take(REACH) {
            depth += i32::from(self.is(next, "<")) - i32::from(self.is(next, ">"));
            if depth <= 0 || self.is(next, ";{})") || matches!(self.tokens[next], Literal(_)) {
                return if depth == 0 && next > start { next + 1 } else { at };
            }
        }
        at
    }

    /// Where the expression that starts at `start` ends, if that is within `most` tokens.
    pub fn end_of_expression(&self, start: usize, most: usize) -> Option<usize> {
        let all = self.outermost(start..self.tokens.len() + 1);
        all.take(most).find(|&at| {
            let goes_on = self.syntax.needs_semicolons
                || at == start
                || self.is(at - 1, "+-*/%&|?:.=<>")
                || self.is(at, "+-*/%&|?:.=<>({")
                || (self.is_word(at, "else") && !self.spells(at + 1, "->"));
            at == self.tokens.len() || self.is(at, ";,)]}") || (self.starts_line(at) && !goes_on)
        })
    }

    /// The tokens of the same statement that stand before `at`.
    pub fn heading(&self, at: usize) -> Range<usize> {
        let is_start = |&start: &usize| {
            let follows_directive =
                || self.starts_line(start) && self.is_on_directive(before(start));
            start == 0
                || self.is(start - 1, ";{}")
                || self.parent(at) == Some(start - 1)
                || (self.starts_line(start) && !self.syntax.needs_semicolons)
                || follows_directive()
        };
        (0..=at).rev().take(REACH).find(is_start).unwrap_or(at.saturating_sub(REACH))..at
    }

    fn is_on_directive(&self, at: usize) -> bool {
        let first = (0..=at).rev().take(REACH).find(|&it| it == 0 || self.starts_line(it));
        first.is_some_and(|first| self.is(first, "#"))
    }
}

/// The index before `at`. Before the first there is one that no token has.
pub fn before(at: usize) -> usize {
    at.checked_sub(1).unwrap_or(usize::MAX / 2)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
