//! How each language writes its comments, its strings and its statements.

#[derive(Clone, Copy)]
pub struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comments: &'static [Block],
    /// Operators and variables that hold a quote or the start of a comment, and open neither.
    pub lookalikes: &'static [&'static str],
    /// Whether `/a/` is a regular expression.
    pub has_regexes: bool,
    /// The first that fits is taken, so `"""` stands before `"`.
    pub quotes: &'static [Quote],
    pub special: Option<Special>,
    /// Whether a statement goes on until its `;`, however many lines that takes.
    pub needs_semicolons: bool,
    pub variables: Variables,
}

/// One way to write a comment that may span lines.
#[derive(Clone, Copy)]
pub struct Block {
    pub open: &'static str,
    pub close: &'static str,
    pub nests: bool,
    /// Whether it opens only at the start of a line.
    pub starts_line: bool,
}

/// What can give a variable another string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    /// An assignment.
    Assigned,
    /// Also any call that it is passed to.
    Referenced,
    /// Nothing, unless it is `mut`. A later `let` may hide it.
    Shadowed,
}

/// One way to write a string.
#[derive(Clone, Copy)]
pub struct Quote {
    pub open: &'static str,
    pub close: &'static str,
    pub escape: Escape,
    pub spans_lines: bool,
    /// What opens a piece of code inside the string. It ends with its bracket.
    pub hole: Option<&'static str>,
}

/// How a string holds its own quote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    Backslash,
    Doubling,
    None,
}

/// What a [`Quote`] cannot describe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// `r#"a"#`
    RustRaw,
    /// `R"end(a)end"`
    CppRaw,
    /// `"""a"""`, with three quotes or more.
    CSharpRaw,
    /// `a'` opens no string.
    Transpose,
    /// The text between tags: `don't`, `src/*` and `http://` open nothing.
    Markup,
}

impl Block {
    const fn new(open: &'static str, close: &'static str) -> Self {
        Self { open, close, nests: false, starts_line: false }
    }

    const fn nested(self) -> Self {
        Self { nests: true, ..self }
    }

    const fn at_line_start(self) -> Self {
        Self { starts_line: true, ..self }
    }
}

impl Quote {
    const fn new(open: &'static str, close: &'static str) -> Self {
        Self { open, close, escape: Escape::Backslash, spans_lines: false, hole: None }
    }

    const fn long(self) -> Self {
        Self { spans_lines: true, ..self }
    }

    const fn escape(self, escape: Escape) -> Self {
        Self { escape, ..self }
    }

    const fn hole(self, open: &'static str) -> Self {
        Self { hole: Some(open), ..self }
    }
}

const STARRED: Block = Block::new("/*", "*/");
const NESTED: &[Block] = &[STARRED.nested()];
const DOUBLE: Quote = Quote::new("\"", "\"");
const SINGLE: Quote = Quote::new("'", "'");
const TRIPLE: Quote = Quote::new("\"\"\"", "\"\"\"").long();
const TRIPLE_SINGLE: Quote = Quote::new("'''", "'''").long();
const BACKTICK: Quote = Quote::new("`", "`").long();
const DOUBLING: &[Quote] = &[DOUBLE.escape(Escape::Doubling), SINGLE.escape(Escape::Doubling)];

const fn verbatim(open: &'static str) -> Quote {
    Quote::new(open, "\"").long().escape(Escape::Doubling)
}

const fn raw(open: &'static str, close: &'static str) -> Quote {
    Quote::new(open, close).long().escape(Escape::None)
}

impl Syntax {
    const fn new(line_comments: &'static [&'static str], quotes: &'static [Quote]) -> Self {
        Self {
            line_comments,
            block_comments: &[],
            lookalikes: &[],
            has_regexes: false,
            quotes,
            special: None,
            needs_semicolons: false,
            variables: Variables::Assigned,
        }
    }

    const fn like_c(quotes: &'static [Quote]) -> Self {
        Self::new(&["//"], quotes).blocks(&[STARRED])
    }

    const fn blocks(self, block_comments: &'static [Block]) -> Self {
        Self { block_comments, ..self }
    }

    const fn lookalikes(self, lookalikes: &'static [&'static str]) -> Self {
        Self { lookalikes, ..self }
    }

    const fn regexes(self) -> Self {
        Self { has_regexes: true, ..self }
    }

    const fn semicolons(self) -> Self {
        Self { needs_semicolons: true, ..self }
    }

    const fn variables(self, variables: Variables) -> Self {
        Self { variables, ..self }
    }

    const fn with(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    #[cfg(fuzzing)]
    pub fn all() -> impl Iterator<Item = &'static Self> {
        LANGUAGES.iter().map(|(_, syntax)| syntax).chain([&FALLBACK])
    }

    /// The syntax that goes with the file's extension, if that is a known one.
    pub fn of(file_name: &str) -> Option<&'static Self> {
        let (_, own) = file_name.rsplit_once('.')?;
        let is_own = |extension: &str| extension.eq_ignore_ascii_case(own);
        LANGUAGES.iter().find(|(known, _)| known.split(' ').any(is_own)).map(|(_, syntax)| syntax)
    }
}

/// What C, C++, Rust and PTX have in common, and C++'s raw strings, which the others cannot spell.
pub const PLAIN_C: Syntax = Syntax::like_c(&[DOUBLE]).with(Special::CppRaw);

/// The syntax of any other file. It errs towards seeing a comment, which raises no alarm.
pub const FALLBACK: Syntax = Syntax::new(&["//", "#"], &[DOUBLE, SINGLE]).blocks(&[STARRED]);

const C_SHARP: Syntax = Syntax::new(
    &["//", "#region", "#endregion", "#error", "#warning"],
    &[
        verbatim("$@\"").hole("{"),
        verbatim("@$\"").hole("{"),
        verbatim("@\""),
        Quote::new("$\"", "\"").hole("{"),
        DOUBLE,
    ],
);
const RUST: Syntax = Syntax::like_c(&[DOUBLE.long()]).blocks(NESTED).with(Special::RustRaw);
const CPP: Syntax = PLAIN_C.semicolons().variables(Variables::Referenced);
const D: Syntax = Syntax::like_c(&[DOUBLE.long(), raw("r\"", "\""), raw("`", "`")])
    .blocks(&[STARRED, Block::new("/+", "+/").nested()]);
const KOTLIN: &[Quote] = &[TRIPLE.escape(Escape::None), DOUBLE.hole("${")];
const SWIFT: &[Quote] =
    &[raw("##\"", "\"##"), raw("#\"", "\"#"), raw("#/", "/#"), TRIPLE, DOUBLE.hole("\\(")];
const DART: &[Quote] = &[
    raw("r\"\"\"", "\"\"\""),
    raw("r'''", "'''"),
    raw("r\"", "\""),
    raw("r'", "'"),
    TRIPLE,
    TRIPLE_SINGLE,
    DOUBLE.hole("${"),
    SINGLE.hole("${"),
];
const GROOVY: &[Quote] = &[TRIPLE, TRIPLE_SINGLE, DOUBLE.hole("${"), SINGLE];
const JAVASCRIPT: Syntax = Syntax::like_c(&[DOUBLE, SINGLE, BACKTICK.hole("${")]).regexes();
const F_SHARP: Syntax =
    Syntax::new(&["//"], &[TRIPLE.escape(Escape::None), verbatim("@\""), DOUBLE.long()])
        .blocks(&[Block::new("(*", "*)").nested()])
        .lookalikes(&["(*)"]);
const JULIA: Syntax = Syntax::new(&["#"], &[TRIPLE, DOUBLE.long().hole("$("), BACKTICK])
    .blocks(&[Block::new("#=", "=#").nested()]);
const NIM: Syntax = Syntax::new(
    &["#"],
    &[raw("r\"\"\"", "\"\"\""), verbatim("r\""), TRIPLE.escape(Escape::None), DOUBLE],
)
.blocks(&[Block::new("#[", "]#").nested()]);
const RUBY: Syntax = Syntax::new(
    &["#"],
    &[
        DOUBLE.hole("#{"),
        SINGLE,
        Quote::new("%r{", "}"),
        Quote::new("%q{", "}"),
        Quote::new("%q(", ")"),
        Quote::new("%w(", ")"),
        Quote::new("%w[", "]"),
    ],
)
.blocks(&[Block::new("=begin", "=end").at_line_start()])
.lookalikes(&["?#", "$\"", "$'"]);
const PERL: Syntax = Syntax::new(
    &["#"],
    &[DOUBLE, SINGLE, Quote::new("qr{", "}"), Quote::new("qw(", ")"), Quote::new("q(", ")")],
)
.blocks(&[Block::new("=pod", "=cut").at_line_start(), Block::new("=head", "=cut").at_line_start()])
.lookalikes(&["$#", "$\"", "$'"]);
const R: &[Quote] = &[raw("r\"(", ")\""), DOUBLE.long(), SINGLE.long()];
const LUA: Syntax = Syntax::new(
    &["--"],
    &[DOUBLE, SINGLE, raw("[[", "]]"), raw("[=[", "]=]"), raw("[==[", "]==]")],
)
.blocks(&[Block::new("--[[", "]]"), Block::new("--[=[", "]=]"), Block::new("--[==[", "]==]")]);
const HASKELL: Syntax = Syntax::new(&["--"], &[DOUBLE])
    .blocks(&[Block::new("{-", "-}").nested()])
    .lookalikes(&["-->", "<--", "|--"]);
const MATLAB: Syntax = Syntax::new(&["%", "..."], DOUBLING)
    .blocks(&[Block::new("%{\n", "%}").at_line_start(), Block::new("%{\r", "%}").at_line_start()])
    .with(Special::Transpose);
const VISUAL_BASIC: Syntax = Syntax::new(&["'"], &[DOUBLE.escape(Escape::Doubling)]);

/// Extensions, and their syntax. Where `'` opens no string, it may enclose one character.
static LANGUAGES: &[(&str, Syntax)] = &[
    ("cs csx", C_SHARP.blocks(&[STARRED]).with(Special::CSharpRaw).semicolons()),
    ("rs", RUST.semicolons().variables(Variables::Shadowed)),
    ("c h cc cpp cxx hh hpp hxx inl cu cuh mm", CPP),
    ("py pyx", Syntax::new(&["#"], &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE])),
    ("go", Syntax::like_c(&[DOUBLE, raw("`", "`")])),
    ("d", D.semicolons().variables(Variables::Referenced)),
    ("java", Syntax::like_c(&[TRIPLE, DOUBLE]).semicolons()),
    ("kt kts scala", Syntax::like_c(KOTLIN).blocks(NESTED)),
    ("swift", Syntax::like_c(SWIFT).blocks(NESTED)),
    ("dart", Syntax::like_c(DART).blocks(NESTED).semicolons()),
    ("groovy", Syntax::like_c(GROOVY).regexes()),
    ("js mjs cjs ts mts cts", JAVASCRIPT),
    ("jsx tsx", JAVASCRIPT.with(Special::Markup)),
    ("zig", Syntax::new(&["//", "\\\\"], &[DOUBLE]).semicolons()),
    ("fs fsx", F_SHARP),
    ("vb", VISUAL_BASIC.variables(Variables::Referenced)),
    ("jl", JULIA),
    ("nim", NIM.variables(Variables::Referenced)),
    ("rb", RUBY.regexes().variables(Variables::Referenced)),
    ("pl pm", PERL.regexes()),
    ("r", Syntax::new(&["#"], R)),
    ("lua", LUA),
    ("hs", HASKELL),
    ("m", MATLAB),
    ("f90 f95 f03 f08 cuf", Syntax::new(&["!"], DOUBLING).variables(Variables::Referenced)),
];
