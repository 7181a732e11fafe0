//! The declarations of the plain C that cicc lowers a source to. Only they tell alignments, and enums' underlying types.
//!
//! The compiler writes them in one regular form: a name to each, every type before its use, and no macros.

use std::collections::HashMap;
use std::rc::Rc;

use crate::ptx::names;
use crate::util::syntax::PLAIN_C;
use crate::util::tokens::{Token, Tokens};

/// What follows this line only defines what is declared above it.
const END: &str = "#include \"common_functions.h\"";

#[derive(Default)]
pub struct Lowered<'a> {
    records: HashMap<&'a str, Rc<Record<'a>>>,
    typedefs: HashMap<&'a str, Declared<'a>>,
    /// A variable's type, or a function's parameters, by its stable name.
    pub symbols: HashMap<String, Vec<Declared<'a>>>,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record<'a> {
    pub tag: &'a str,
    /// What an attribute asks for, here or on a base.
    pub align: u64,
    /// With those of its bases, and of the anonymous structs and unions in it.
    pub members: HashMap<&'a str, Declared<'a>>,
}

/// What a declaration says, below its pointers and arrays.
#[derive(Clone, Default)]
pub struct Declared<'a> {
    pub tag: Option<&'a str>,
    pub is_unsigned: bool,
    /// What an attribute asks for, on a typedef of that innermost type.
    pub type_align: u64,
    /// What an attribute asks for, on the declared thing itself.
    pub align: u64,
    /// The most alignment that a packed member has.
    pub pack: Option<u64>,
}

impl<'a> Lowered<'a> {
    pub fn read(text: &'a str) -> Self {
        let (mut lowered, mut statement) = (Self::default(), Vec::new());
        let (mut depth, mut pack) = (0_usize, None);
        for line in text.lines().map(str::trim).take_while(|line| *line != END) {
            let tokens = Tokens::new(line.as_bytes(), &PLAIN_C);
            if line.starts_with("#pragma pack") {
                pack = tokens.filter_map(number).last();
                continue;
            }
            for token in tokens.take_while(|_| !line.starts_with('#')) {
                depth = depth.saturating_add_signed(nesting(token));
                if depth == 0 && token == Token::Mark(b';') {
                    lowered.add(&statement, pack);
                    statement.clear();
                } else {
                    statement.push(token);
                }
            }
        }
        lowered
    }

    pub fn record(&self, declared: &Declared) -> Option<&Rc<Record<'a>>> {
        self.records.get(declared.tag?)
    }

    fn add(&mut self, statement: &[Token<'a>], pack: Option<u64>) {
        let brace = |mark| move |token: &Token| *token == Token::Mark(mark);
        let body =
            statement.iter().position(brace(b'{')).zip(statement.iter().rposition(brace(b'}')));
        if let Some((open, close)) = body.filter(|(open, close)| open < close) {
            let (_, own) =
                self.declared(&[&statement[..open], &statement[close + 1..]].concat(), false);
            self.add_record(&own, &statement[open + 1..close], own.pack.or(pack));
        } else if statement.first() == Some(&Token::Word(b"typedef")) {
            let (name, declared) = self.declared(statement, true);
            let type_align = declared.align.max(declared.type_align);
            self.typedefs.insert(name, Declared { type_align, align: 0, ..declared });
        } else {
            // Qualifiers such as `__launch_bounds__(64)` come first, so a function ends in its parameters.
            let (name, declared) = match last_group(statement) {
                Some((name, list)) => {
                    (name, split(list).map(|it| self.declared(it, false).1).collect())
                }
                None => {
                    let (name, declared) = self.declared(statement, true);
                    (name, vec![declared])
                }
            };
            self.symbols.insert(names::stable(name).into_owned(), declared);
        }
    }

    fn add_record(&mut self, own: &Declared<'a>, body: &[Token<'a>], pack: Option<u64>) {
        let Some(tag) = own.tag else { return };
        let mut record = Record { tag, align: own.align, ..Record::default() };
        for member in body.split(|token| matches!(token, Token::Mark(b';' | b'{' | b'}'))) {
            let (name, declared) = self.declared(member, true);
            let is_base = name.starts_with("__b_") || name.starts_with("__v_");
            if let Some(base) = self.record(&declared).filter(|_| is_base) {
                record.align = record.align.max(base.align);
                for (name, member) in &base.members {
                    record.members.entry(name).or_insert_with(|| member.clone());
                }
            } else {
                record.members.insert(name, Declared { pack: declared.pack.or(pack), ..declared });
            }
        }
        self.records.insert(tag, Rc::new(record));
    }

    /// The name that `tokens` declare, if they have one, and its type.
    fn declared(&self, tokens: &[Token<'a>], has_name: bool) -> (&'a str, Declared<'a>) {
        let (mut words, mut align, mut pack) = (Vec::new(), 0, None);
        let (mut depth, mut is_pointer) = (0_usize, false);
        for (at, &token) in tokens.iter().enumerate() {
            depth = depth.saturating_add_signed(nesting(token));
            let follows_star = at > 0 && tokens[at - 1] == Token::Mark(b'*');
            let Token::Word(word) = token else {
                is_pointer |= token == Token::Mark(b'*');
                continue;
            };
            match str::from_utf8(word).unwrap_or_default() {
                // The first is how nvcc.exe writes it.
                word if word == "__align__"
                    || (["__aligned__", "align"].contains(&word) && depth > 0 && !follows_star) =>
                {
                    align = tokens.get(at + 2).copied().and_then(number).unwrap_or(0).max(align);
                }
                "__packed__" => pack = Some(1),
                "__attribute__" | "__declspec" => {}
                // The name of `float (*rows)[3]` stands in parentheses.
                word if (depth == 0 || follows_star) && number(token).is_none() => words.push(word),
                _ => {}
            }
        }
        let name = words.pop_if(|_| has_name).unwrap_or_default();
        let keyword = words.iter().position(|word| ["struct", "union"].contains(word));
        let typedef = words.iter().find_map(|word| self.typedefs.get(word));
        let base = match (keyword, typedef) {
            (Some(at), _) => Declared { tag: words.get(at + 1).copied(), ..Declared::default() },
            (None, Some(typedef)) => typedef.clone(),
            (None, None) => {
                Declared { is_unsigned: words.contains(&"unsigned"), ..Declared::default() }
            }
        };
        let align = if is_pointer { align } else { align.max(base.type_align) };
        (name, Declared { align, pack, ..base })
    }
}

fn nesting(token: Token) -> isize {
    match token {
        Token::Mark(b'(' | b'[' | b'{') => 1,
        Token::Mark(b')' | b']' | b'}') => -1,
        _ => 0,
    }
}

fn number(token: Token) -> Option<u64> {
    let Token::Word(word) = token else { return None };
    str::from_utf8(word).ok()?.parse().ok()
}

/// `name(list)` at the end of `tokens`, before any attributes.
fn last_group<'a, 'b>(mut tokens: &'b [Token<'a>]) -> Option<(&'a str, &'b [Token<'a>])> {
    loop {
        let (Token::Mark(b')'), rest) = tokens.split_last()? else { return None };
        let mut depth = -1;
        let open = rest.iter().rposition(|token| {
            depth += nesting(*token);
            depth == 0
        })?;
        match rest[..open].split_last()? {
            (Token::Word(b"__attribute__"), before) => tokens = before,
            (Token::Word(name), _) => return Some((str::from_utf8(name).ok()?, &rest[open + 1..])),
            _ => return None,
        }
    }
}

/// At each comma that stands in no parentheses.
fn split<'a, 'b>(list: &'b [Token<'a>]) -> impl Iterator<Item = &'b [Token<'a>]> {
    let mut depth = 0;
    list.split(move |token| {
        depth += nesting(*token);
        depth == 0 && *token == Token::Mark(b',')
    })
}
