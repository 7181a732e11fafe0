//! A module as its kernels, device functions and variables, each in a form that only a real change alters.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::body::{Body, Globals};
use super::literal::Literal;
use super::statements::{self, Statement};
use crate::cuda::NvccVersion;
use crate::ptx::function::Function;
use crate::ptx::lexer::{Lexer, Token, TokenKind};
use crate::ptx::{Interface, Module, ScanError, names};
use crate::util::hash::Hash;
use crate::util::text;

/// Launch bounds that steer the compiler. The others can fail a launch, and are in the signature.
const TUNING: [&str; 4] = [".minnctapersm", ".maxnctapersm", ".maxnreg", ".pragma"];
/// So that a diff of a table shows where it changed.
const VALUES_A_LINE: usize = 16;

#[derive(Debug)]
pub struct Program {
    pub interface: Interface,
    pub build: Option<NvccVersion>,
    pub has_line_information: bool,
    /// Equal for two files that differ only in comments, spacing, and the folder they were built in.
    pub fingerprint: Hash,
    /// Each item, by a name that does not depend on that folder.
    pub(super) items: BTreeMap<String, Item>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemKind {
    Kernel,
    Function,
    Variable,
    /// Anything else at the top level, such as an external function.
    #[default]
    Declaration,
}

#[derive(Debug, Default)]
pub(super) struct Item {
    pub name: String,
    pub kind: ItemKind,
    /// Its linkage and tuning; for a device function, its parameters too.
    pub heading: String,
    pub body: Body,
    pub instructions: usize,
    pub shared_bytes: u64,
    pub uses: BTreeSet<String>,
    /// For a string that names a source file, each folder that the module writes before that name.
    pub folders: BTreeSet<String>,
}

/// What stands before a function, and the function.
struct Stretch<'a> {
    statements: Vec<Statement<'a>>,
    /// `.visible`, `.weak`.
    linkage: Vec<Token<'a>>,
    function: Option<&'a Function>,
}

impl Program {
    pub fn read(bytes: &[u8]) -> Result<Self, ScanError> {
        let text = &*text::without_encoding(bytes);
        let module = Module::scan(text)?;
        let stretches = stretches(text, &module.functions);
        let top_level = || stretches.iter().flat_map(|stretch| &stretch.statements);
        let literals: HashMap<&str, Literal> =
            top_level().filter_map(Literal::read).map(|literal| (literal.name, literal)).collect();
        let variables = top_level().filter(|statement| statement.space().is_some());
        let declared: BTreeSet<&str> = variables
            .flat_map(Statement::declared)
            .chain(module.functions.iter().map(|function| &*function.name))
            .collect();
        let global = |name: &str| match literals.get(name) {
            Some(literal) => Some(literal.text.clone()),
            None => declared.contains(name).then(|| names::stable(name).into_owned()),
        };

        let (mut items, mut exact) = (paths(literals.values()), Vec::new());
        let as_written = |tokens: &[Token]| {
            statements::spell(tokens, |line, word| *line += &names::stable(word))
        };
        for Stretch { statements, linkage, function } in &stretches {
            for statement in statements.iter().filter(|it| !it.is_debug_information()) {
                match Literal::read(statement) {
                    Some(Literal { name, text, .. }) => exact.push(format!("{name} {text}")),
                    None => {
                        exact.push(as_written(&statement.0));
                        items.extend(declaration(statement, &global));
                    }
                }
            }
            if let Some(function) = function {
                let tokens: Vec<Token> = Lexer::new(&text[function.span.clone()]).collect();
                // Windows and Linux give a kernel in an anonymous namespace different linkage.
                let is_anonymous = names::is_in_anonymous_namespace(&function.name);
                let linkage = if is_anonymous { String::new() } else { as_written(linkage) };
                exact.push(format!("{linkage} {}", as_written(&tokens)));
                if !names::is_library_filler(&function.name) {
                    let item = definition(text, function, linkage, &global);
                    items.insert(names::stable(&function.name).into_owned(), item);
                }
            }
        }
        Ok(Self {
            has_line_information: top_level().any(|statement| statement.starts_with(".file")),
            fingerprint: Hash::of_parts(exact),
            items,
            interface: module.interface.clone(),
            build: module.build,
        })
    }

    /// `key`'s item and all that it uses, directly or not.
    pub(super) fn reached_from<'a>(&'a self, key: &'a str) -> BTreeMap<&'a str, &'a Item> {
        let (mut reached, mut pending) = (BTreeMap::new(), vec![key]);
        while let Some(key) = pending.pop() {
            if let Some(item) = self.items.get(key)
                && reached.insert(key, item).is_none()
            {
                pending.extend(item.uses.iter().map(String::as_str));
            }
        }
        reached
    }
}

fn stretches<'a>(text: &'a [u8], functions: &'a [Function]) -> Vec<Stretch<'a>> {
    let mut start = 0;
    let stretch = |function: Option<&'a Function>| {
        let end = function.map_or(text.len(), |function| function.span.start);
        let mut statements: Vec<Statement> = statements::split(&text[start..end]).collect();
        start = function.map_or(end, |function| function.span.end);
        let linkage =
            statements.pop_if(|last| last.0.iter().all(|token| token.kind == TokenKind::Directive));
        Stretch { statements, linkage: linkage.map(|it| it.0).unwrap_or_default(), function }
    };
    functions.iter().map(Some).chain([None]).map(stretch).collect()
}

/// An item for each string from which a folder was taken: only a comparison can tell whether that
/// was the builder's.
fn paths<'a>(literals: impl Iterator<Item = &'a Literal<'a>>) -> BTreeMap<String, Item> {
    let mut folders: BTreeMap<&String, BTreeSet<String>> = BTreeMap::new();
    for literal in literals {
        if let Some(folder) = &literal.folder {
            folders.entry(&literal.text).or_default().insert(folder.clone());
        }
    }
    let items = folders.into_iter().map(|(text, folders)| {
        let body = Body::literal(folders.iter().map(|it| format!("in {}", it.escape_debug())));
        let (name, kind) = (text.clone(), ItemKind::Variable);
        (text.clone(), Item { name, kind, body, folders, ..Item::default() })
    });
    items.collect()
}

/// `None` for what the interface or a definition already tells.
fn declaration(statement: &Statement, global: Globals) -> Option<(String, Item)> {
    let is_prototype = statement.has(".func") || statement.has(".entry");
    if statement.starts_with(".version")
        || (statement.starts_with(".target") && !statement.has(","))
        || (is_prototype && !statement.has(".extern"))
    {
        return None;
    }
    let mut uses = BTreeSet::new();
    let pieces =
        statement.0.chunks(if statement.has("=") { 2 * VALUES_A_LINE } else { usize::MAX });
    let mut word = |line: &mut String, word: &str| {
        let known = global(word);
        *line += known.as_deref().unwrap_or(&names::stable(word));
        uses.extend(known);
    };
    let lines: Vec<String> = pieces.map(|tokens| statements::spell(tokens, &mut word)).collect();
    let (kind, name) = match statement.declared().next() {
        Some(name) if statement.space().is_some() => (ItemKind::Variable, name.to_owned()),
        _ if is_prototype => (ItemKind::Declaration, outside_parentheses(&statement.0)),
        _ => (ItemKind::Declaration, lines.concat()),
    };
    let key = names::stable(&name).into_owned();
    let (body, shared_bytes) = (Body::literal(lines), statement.shared_bytes());
    Some((key, Item { name, kind, body, shared_bytes, uses, ..Item::default() }))
}

/// A prototype's name.
fn outside_parentheses(tokens: &[Token]) -> String {
    let outside = tokens.split(|token| token.is("(") || token.is(")")).step_by(2).flatten();
    outside.filter(|token| token.is_name()).map(Token::as_str).collect()
}

fn definition(text: &[u8], function: &Function, linkage: String, global: Globals) -> Item {
    let heading: Vec<Token> =
        Lexer::new(&text[function.span.start..function.body.start - 1]).collect();
    let is_parameter = |token: &&Token| token.is_name() && !token.is(&function.name);
    let parameters = heading.iter().filter(is_parameter).map(Token::as_str).collect();
    let statements: Vec<Statement> = statements::split(&text[function.body.clone()]).collect();
    let (body, uses) = Body::read(parameters, &statements, global);

    let directives = heading.chunk_by(|_, next| next.kind != TokenKind::Directive);
    let telling =
        directives.filter(|tokens| !function.is_entry || TUNING.contains(&tokens[0].as_str()));
    let telling: Vec<Token> = telling.flatten().copied().filter(|token| !token.is_name()).collect();
    Item {
        name: function.name.clone(),
        kind: if function.is_entry { ItemKind::Kernel } else { ItemKind::Function },
        heading: format!("{linkage} {}", statements::spell(&telling, |_, _| {})).trim().to_owned(),
        body,
        instructions: statements.iter().filter_map(Statement::opcode).count(),
        shared_bytes: statements.iter().map(Statement::shared_bytes).fold(0, u64::saturating_add),
        uses,
        folders: BTreeSet::new(),
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kernel => "kernel",
            Self::Function => "function",
            Self::Variable => "variable",
            Self::Declaration => "declaration",
        })
    }
}
