//! What a module declares outside its functions' code.

use std::ops::Range;

use super::lexer::{Lexer, Token, TokenKind};
use super::{Module, Shape};

/// Tokens start where they do in the whole text.
#[derive(Default)]
pub struct Outline<'a> {
    pub address_size: Option<Token<'a>>,
    /// Every heading of a function or an entry, with a body or without.
    pub headings: Vec<Heading<'a>>,
    /// Names that `.alias` defines.
    pub aliases: Vec<&'a str>,
    /// `.extern` arrays of no size in global or constant memory. ptxas defines those with a size.
    pub extern_arrays: Vec<Token<'a>>,
    /// Those that it defines, with a size, in global, constant or shared memory.
    pub variables: Vec<Variable<'a>>,
    /// Variables' initial values.
    pub initialisers: Vec<Range<usize>>,
    /// The first name with a dot in it.
    pub dotted_name: Option<Token<'a>>,
}

pub struct Heading<'a> {
    pub name: Token<'a>,
    /// Whether ptxas wants a body for it even if nothing uses it.
    pub needs_body: bool,
}

pub struct Variable<'a> {
    pub name: Token<'a>,
    pub space: &'a str,
    pub size: u64,
    /// The position of the function that declares it.
    pub function: Option<usize>,
}

/// The statement that is being read.
#[derive(Default)]
struct Statement<'a> {
    is_extern: bool,
    /// A variable's state space, and the text from there on.
    space: Option<(&'a str, Lexer<'a>)>,
    /// From `.func` or `.entry` to the name: whether it was `.func`.
    awaits_name: Option<bool>,
    depth: usize,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a [u8], module: &Module) -> Self {
        let mut outline = Self::default();
        let mut start = 0;
        for (index, function) in module.functions.iter().enumerate() {
            outline.read_top_level(Lexer::within(text, start..function.body.start - 1));
            outline.read_locals(Lexer::within(text, function.body.clone()), index);
            start = function.span.end;
        }
        outline.read_top_level(Lexer::within(text, start..text.len()));
        outline
    }

    fn read_top_level(&mut self, mut tokens: Lexer<'a>) {
        let mut statement = Statement::default();
        while let Some(token) = tokens.next() {
            match token.text {
                b";" => statement = Statement::default(),
                b"#" | b"@" => tokens.skip_line(),
                b"{" => drop(tokens.skip_block()),
                b"(" => statement.depth += 1,
                b")" => statement.depth = statement.depth.saturating_sub(1),
                b"=" => {
                    if tokens.eat("{") {
                        self.initialisers.extend(tokens.skip_block());
                    } else {
                        let end = tokens.find(|next| next.is(";")).map_or(0, |end| end.start);
                        self.initialisers.push(token.start..end.max(token.start));
                        statement = Statement::default();
                    }
                }
                b".address_size" => self.address_size = tokens.next(),
                b".alias" => self.aliases.extend(tokens.next().map(|name| name.as_str())),
                b".extern" => statement.is_extern = true,
                b".global" | b".const" | b".shared" if statement.depth == 0 => {
                    statement.space = Some((token.as_str(), tokens.clone()));
                }
                b".func" | b".entry" => statement.awaits_name = Some(token.is(".func")),
                _ => {
                    self.note_dots(token, &tokens);
                    if token.is_name() && statement.depth == 0 {
                        self.declare(token, &mut statement, tokens.clone());
                    }
                }
            }
        }
    }

    fn declare(&mut self, name: Token<'a>, statement: &mut Statement<'a>, mut after: Lexer) {
        if let Some(is_function) = statement.awaits_name.take() {
            self.headings.push(Heading { name, needs_body: is_function && !statement.is_extern });
        } else if !statement.is_extern {
            if let Some((space, declaration)) = statement.space.take() {
                self.define(space, declaration, None);
            }
        } else if matches!(statement.space, Some((".global" | ".const", _)))
            && after.eat("[")
            && after.eat("]")
        {
            self.extern_arrays.push(name);
        }
    }

    /// `declaration` starts after the state space. Compilers define one variable in each.
    fn define(&mut self, space: &'a str, declaration: Lexer<'a>, function: Option<usize>) {
        let tokens: Vec<Token> =
            declaration.take_while(|token| ![";", "=", ","].contains(&token.as_str())).collect();
        let name = tokens.iter().copied().find(Token::is_name);
        if let Some((name, size)) = name.zip(Shape::from_tokens(&tokens).size()) {
            self.variables.push(Variable { name, space, size, function });
        }
    }

    /// Compilers declare a function's variables before its first instruction.
    fn read_locals(&mut self, mut tokens: Lexer<'a>, function: usize) {
        let spaces = [".reg", ".shared", ".local", ".param"];
        while let Some(space) = spaces.into_iter().find(|space| tokens.eat(space)) {
            if space == ".shared" {
                self.define(space, tokens.clone(), Some(function));
            }
            while let Some(token) = tokens.next().filter(|token| !token.is(";")) {
                self.note_dots(token, &tokens);
            }
        }
    }

    fn note_dots(&mut self, token: Token<'a>, after: &Lexer) {
        let is_dotted = match token.kind {
            TokenKind::Word => token.is_name() && token.text.contains(&b'.'),
            // LLVM calls its strings `.str`, which reads as a directive.
            TokenKind::Directive => matches!(after.rest().trim_ascii_start(), [b'[' | b'=', ..]),
            _ => false,
        };
        if is_dotted {
            self.dotted_name.get_or_insert(token);
        }
    }
}
