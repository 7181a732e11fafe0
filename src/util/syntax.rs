//! How each language writes its comments and its strings.

#[derive(Clone, Copy)]
pub struct Syntax {
    pub line_comments: &'static [&'static str],
    /// What opens a block comment, and what closes it.
    pub block_comment: Option<(&'static str, &'static str)>,
    pub comments_nest: bool,
    /// The first that fits is taken, so `"""` stands before `"`.
    pub quotes: &'static [Quote],
    pub special: Option<Special>,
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

const DOUBLE: Quote = Quote::new("\"", "\"");
const SINGLE: Quote = Quote::new("'", "'");
const TRIPLE: Quote = Quote::new("\"\"\"", "\"\"\"").long();
const TRIPLE_SINGLE: Quote = Quote::new("'''", "'''").long();
const BACKTICK: Quote = Quote::new("`", "`").long();
const DOUBLING: &[Quote] = &[DOUBLE.escape(Escape::Doubling), SINGLE.escape(Escape::Doubling)];
const C_SHARP: &[Quote] = &[
    verbatim("$@\"").hole("{"),
    verbatim("@$\"").hole("{"),
    verbatim("@\""),
    Quote::new("$\"", "\"").hole("{"),
    DOUBLE,
];

const fn verbatim(open: &'static str) -> Quote {
    Quote::new(open, "\"").long().escape(Escape::Doubling)
}

impl Syntax {
    const fn new(line_comments: &'static [&'static str], quotes: &'static [Quote]) -> Self {
        Self { line_comments, block_comment: None, comments_nest: false, quotes, special: None }
    }

    const fn like_c(quotes: &'static [Quote]) -> Self {
        Self::new(&["//"], quotes).block("/*", "*/")
    }

    const fn block(self, open: &'static str, close: &'static str) -> Self {
        Self { block_comment: Some((open, close)), ..self }
    }

    const fn nested(self) -> Self {
        Self { comments_nest: true, ..self }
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

/// What C, C++, Rust and PTX have in common.
pub const PLAIN_C: Syntax = Syntax::like_c(&[DOUBLE]);

/// The syntax of any other file. It errs towards seeing a comment, which raises no alarm.
pub const FALLBACK: Syntax = Syntax::new(&["//", "#"], &[DOUBLE, SINGLE]).block("/*", "*/");

/// Extensions, and their syntax. Where `'` opens no string, it may enclose one character.
static LANGUAGES: &[(&str, Syntax)] = &[
    ("cs csx", Syntax::like_c(C_SHARP).with(Special::CSharpRaw)),
    ("rs", Syntax::like_c(&[DOUBLE.long()]).nested().with(Special::RustRaw)),
    ("c h cc cpp cxx hh hpp hxx inl cu cuh mm", PLAIN_C.with(Special::CppRaw)),
    ("py pyx", Syntax::new(&["#"], &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE])),
    ("go d", Syntax::like_c(&[DOUBLE, BACKTICK.escape(Escape::None)])),
    ("java", Syntax::like_c(&[TRIPLE, DOUBLE])),
    ("kt kts scala", Syntax::like_c(&[TRIPLE.escape(Escape::None), DOUBLE.hole("${")]).nested()),
    ("swift", Syntax::like_c(&[TRIPLE, DOUBLE.hole("\\(")]).nested()),
    ("dart groovy", Syntax::like_c(&[TRIPLE, TRIPLE_SINGLE, DOUBLE.hole("${"), SINGLE])),
    ("js mjs cjs jsx ts mts cts tsx", Syntax::like_c(&[DOUBLE, SINGLE, BACKTICK.hole("${")])),
    ("zig", Syntax::new(&["//", "\\\\"], &[DOUBLE])),
    ("fs fsx", Syntax::new(&["//"], &[TRIPLE, verbatim("@\""), DOUBLE]).block("(*", "*)")),
    ("vb", Syntax::new(&["'"], &[DOUBLE.escape(Escape::Doubling)])),
    ("jl", Syntax::new(&["#"], &[TRIPLE, DOUBLE.long().hole("$(")]).block("#=", "=#").nested()),
    ("nim", Syntax::new(&["#"], &[TRIPLE, DOUBLE]).block("#[", "]#").nested()),
    ("rb", Syntax::new(&["#"], &[DOUBLE.hole("#{"), SINGLE]).block("=begin", "=end")),
    ("r pl pm", Syntax::new(&["#"], &[DOUBLE, SINGLE])),
    (
        "lua",
        Syntax::new(&["--"], &[DOUBLE, SINGLE, Quote::new("[[", "]]").long().escape(Escape::None)])
            .block("--[[", "]]"),
    ),
    ("hs", Syntax::new(&["--"], &[DOUBLE]).block("{-", "-}").nested()),
    ("m", Syntax::new(&["%", "..."], DOUBLING).block("%{", "%}").with(Special::Transpose)),
    ("f90 f95 f03 f08 cuf", Syntax::new(&["!"], DOUBLING)),
];
