//! Finds the structure of a PTX module, from any producer, without reading its instructions.

use std::fmt;

use super::function::Function;
use super::lexer::{Lexer, Token, TokenKind};
use super::variables::Variables;
use super::{Entry, Interface, Shape, Signature};
use crate::cuda::{Arch, Isa, NvccVersion};
use crate::util::text;

/// Far above real code: a kernel's parameters hold at most 32 KiB, a byte or more each.
const MOST_TOKENS_IN_A_HEADING: usize = 1 << 18;
/// Compilers declare one variable at a time, in a dozen tokens.
const MOST_TOKENS_IN_A_DECLARATION: usize = 1 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Module {
    pub interface: Interface,
    /// The nvcc that the opening comment names. Only a hint: comments can be edited.
    pub build: Option<NvccVersion>,
    /// Every entry and device function that has a body, in the file's order.
    pub functions: Vec<Function>,
}

/// Why a file is not PTX.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ScanError {
    Empty,
    LfsPointer,
    ConflictMarker { line: usize },
    Truncated,
    Malformed { line: usize, expected: &'static str },
}

impl Module {
    pub fn scan(text: &[u8]) -> Result<Self, ScanError> {
        if text.iter().all(|&byte| byte.is_ascii_whitespace() || byte == 0) {
            return Err(ScanError::Empty);
        }
        if text.starts_with(text::LFS_POINTER) {
            return Err(ScanError::LfsPointer);
        }
        if let Some(at) = text::find_conflict_marker(text) {
            return Err(ScanError::ConflictMarker { line: text::line_at(text, at) });
        }
        let (entries, visible, functions, variables) = Default::default();
        Scanner { text, tokens: Lexer::new(text), entries, visible, functions, variables }.module()
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    tokens: Lexer<'a>,
    entries: Vec<Entry>,
    /// The device functions that are `.visible`.
    visible: Vec<Entry>,
    functions: Vec<Function>,
    variables: Variables<'a>,
}

impl<'a> Scanner<'a> {
    fn module(mut self) -> Result<Module, ScanError> {
        let version: Isa = self.header_value(".version", "`.version` and a number")?;
        let banner = String::from_utf8_lossy(&self.text[..self.tokens.position()]);
        let target: Arch = self.header_value(".target", "`.target` and an architecture")?;
        let mut is_debug = false;
        while self.tokens.eat(",") {
            is_debug |= self.next()?.is("debug");
        }
        while let Some(first) = self.tokens.next() {
            self.statement(first)?;
        }
        let uses = self.variables.users_of_dynamic_shared(self.text, &self.functions);
        let of_entries = self.functions.iter().zip(uses).filter(|(function, _)| function.is_entry);
        for (entry, (_, uses)) in self.entries.iter_mut().zip(of_entries) {
            entry.signature.needs_dynamic_shared = uses;
        }
        let interface = Interface {
            version,
            target,
            entries: self.entries,
            // With -G every device function is visible, though nothing can link to it.
            functions: if is_debug { Vec::new() } else { self.visible },
            variables: self.variables.for_the_host,
            initialised: self.variables.initialised,
        };
        let build = NvccVersion::from_banner(&banner);
        Ok(Module { interface, build, functions: self.functions })
    }

    fn header_value<T: std::str::FromStr>(
        &mut self,
        directive: &str,
        expected: &'static str,
    ) -> Result<T, ScanError> {
        while self.tokens.eat("#") {
            self.tokens.skip_line();
        }
        if !self.tokens.eat(directive) {
            let at = self.tokens.peek().map_or(self.text.len(), |token| token.start);
            return Err(self.malformed(at, expected));
        }
        // `.target texmode_independent, sm_50` puts the architecture second.
        loop {
            let token = self.next()?;
            match token.as_str().parse() {
                Ok(value) => return Ok(value),
                Err(_) if self.tokens.eat(",") => {}
                Err(_) => return Err(self.malformed(token.start, expected)),
            }
        }
    }

    fn statement(&mut self, first: Token<'a>) -> Result<(), ScanError> {
        match first.as_str() {
            _ if first.kind == TokenKind::Unterminated => Err(ScanError::Truncated),
            ";" => Ok(()),
            ".version" => {
                Err(self.malformed(first.start, "one module, but `.version` comes again"))
            }
            ".address_size" => self.next().map(drop),
            // These have no semicolon, so they end where the next directive starts.
            ".file" | ".loc" | ".target" => {
                let is_operand = |token: Token| {
                    matches!(token.kind, TokenKind::Word | TokenKind::String) || token.is(",")
                };
                while self.tokens.peek().is_some_and(is_operand) {
                    self.tokens.next();
                }
                Ok(())
            }
            // `@@DWARF` and the preprocessor's leavings end with their line.
            "@" | "#" => {
                self.tokens.skip_line();
                Ok(())
            }
            _ if first.kind == TokenKind::Directive => self.declaration(first),
            _ => Err(self.malformed(first.start, "a directive")),
        }
    }

    /// A function, a section, or anything that ends in a semicolon.
    fn declaration(&mut self, first: Token<'a>) -> Result<(), ScanError> {
        let (mut token, mut head, mut has_value) = (first, Vec::new(), false);
        loop {
            match token.as_str() {
                ".entry" | ".func" => return self.function(token, first.is(".visible")),
                ";" => {
                    self.variables.declare(&head);
                    return Ok(());
                }
                "=" if !has_value && head.len() < MOST_TOKENS_IN_A_DECLARATION => {
                    head.push(token);
                    has_value = true;
                }
                // The next of several variables, whose values stand in braces if they are lists.
                "," if has_value && head.len() < MOST_TOKENS_IN_A_DECLARATION => {
                    head.push(token);
                    has_value = false;
                }
                "}" => return Err(self.malformed(token.start, "`;`")),
                "{" => {
                    self.tokens.skip_block().ok_or(ScanError::Truncated)?;
                    if first.is(".section") {
                        return Ok(());
                    }
                }
                _ if has_value || head.len() >= MOST_TOKENS_IN_A_DECLARATION => {}
                _ => head.push(token),
            }
            token = self.next()?;
        }
    }

    fn function(&mut self, keyword: Token<'a>, is_visible: bool) -> Result<(), ScanError> {
        let mut result = Vec::new();
        // Before the name come a device function's return value, and attributes.
        let name = loop {
            let token = self.next()?;
            match token.kind {
                TokenKind::Word => break token.as_str().to_owned(),
                TokenKind::Directive => {}
                _ if token.is("(") => result = self.parenthesised()?,
                _ => return Err(self.malformed(token.start, "a function's name")),
            }
        };
        let parameters = if self.tokens.eat("(") { self.parenthesised()? } else { Vec::new() };
        let mut directives: Vec<Token> = Vec::new();
        loop {
            let token = self.next()?;
            let ends_pragma = directives.last().is_some_and(|last| last.kind == TokenKind::String);
            match token.as_str() {
                "{" => break,
                ";" if !ends_pragma => return Ok(()),
                _ => self.collect(&mut directives, token)?,
            }
        }
        let body = self.tokens.skip_block().ok_or(ScanError::Truncated)?;
        let is_entry = keyword.is(".entry");
        if is_entry {
            let signature = Signature::from_tokens(&parameters, &directives);
            self.entries.push(Entry { name: name.clone(), signature });
        } else if is_visible {
            let has_result = result.first().is_some_and(|it| it.is(".param") || it.is(".reg"));
            let result = has_result.then(|| Shape::from_tokens(&result));
            let signature = Signature { result, ..Signature::from_tokens(&parameters, &[]) };
            self.visible.push(Entry { name: name.clone(), signature });
        }
        self.functions.push(Function { name, is_entry, span: keyword.start..body.end + 1, body });
        Ok(())
    }

    /// The tokens from just after a `(` to its `)`.
    fn parenthesised(&mut self) -> Result<Vec<Token<'a>>, ScanError> {
        let mut inside = Vec::new();
        let mut depth = 1_usize;
        loop {
            let token = self.next()?;
            match token.as_str() {
                ")" if depth == 1 => return Ok(inside),
                ")" => depth -= 1,
                "(" => depth += 1,
                "{" | "}" | ";" => return Err(self.malformed(token.start, "`)`")),
                _ => {}
            }
            self.collect(&mut inside, token)?;
        }
    }

    fn collect(&self, tokens: &mut Vec<Token<'a>>, token: Token<'a>) -> Result<(), ScanError> {
        if tokens.len() == MOST_TOKENS_IN_A_HEADING {
            return Err(self.malformed(token.start, "a function's body within 262144 tokens"));
        }
        tokens.push(token);
        Ok(())
    }

    fn next(&mut self) -> Result<Token<'a>, ScanError> {
        let whole = self.tokens.next().filter(|token| token.kind != TokenKind::Unterminated);
        whole.ok_or(ScanError::Truncated)
    }

    fn malformed(&self, at: usize, expected: &'static str) -> ScanError {
        ScanError::Malformed { line: text::line_at(self.text, at), expected }
    }
}

impl ScanError {
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::ConflictMarker { line } | Self::Malformed { line, .. } => Some(*line),
            Self::Empty | Self::LfsPointer | Self::Truncated => None,
        }
    }
}

/// Completes "the file ...".
impl fmt::Display for ScanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("is empty"),
            Self::LfsPointer => f.write_str("is a Git LFS pointer, not the PTX itself"),
            Self::ConflictMarker { line } => {
                write!(f, "has a merge conflict marker on line {line}")
            }
            Self::Truncated => {
                f.write_str("is cut short: it ends inside a function, statement or comment")
            }
            Self::Malformed { line, expected } => {
                write!(f, "is not PTX: expected {expected} on line {line}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const HEADER: &str = ".version 8.7\n.target sm_75\n.address_size 64\n";

    fn entries(text: &str) -> Vec<String> {
        let module = Module::scan(format!("{HEADER}{text}").as_bytes()).unwrap();
        let entries = module.interface.entries.iter();
        entries.map(|entry| format!("{}{}", entry.name, entry.signature)).collect()
    }

    #[test]
    fn words_in_comments_and_strings_are_not_directives() {
        let text = "// .version 9.9\n/* .target sm_90\n.entry a() { */ .version 8.7 .target sm_20, debug\n\
                    .file 1 \"/a//b/.entry c() {\"\n.pragma \".entry d() {\";\n\
                    .entry e() { .pragma \"}\\\"\"; // }\n /* } */ { ret; } }\n// .entry f() {}";
        let interface = Module::scan(text.as_bytes()).unwrap().interface;
        assert_eq!((interface.version, interface.target), (Isa::new(8, 7), Arch::plain(20)));
        assert_eq!(interface.entries.len(), 1);
    }

    #[test]
    fn entries_of_every_linkage_count_and_declarations_do_not() {
        let text = ".extern .func (.param .b32 r) vprintf(.param .b64 a);\n.extern .entry other(.param .u32 a);\n\
                    .global .align 4 .b8 table[2] = {1, 2};\n.func .attribute(.unified(1, 2)) f() { ret; }\n\
                    .visible .entry a() {}\n.weak .entry b\n(\n) .pragma \"nounroll\"; {}\n.entry c {}\n\
                    .section .debug_info { .b8 1\n.b32 .debug_abbrev }\n@@DWARF .byte 0x1\n";
        assert_eq!(entries(text), ["a()", "b()", "c()"]);
    }

    #[test]
    fn a_file_directive_does_not_own_its_line() {
        assert_eq!(entries(".file 1 \"a.cu\", 0, 0 /* two\nlines */ .entry k() {}"), ["k()"]);
    }

    #[test]
    fn a_signature_drops_what_only_the_toolkit_decides() {
        let old = ".entry k(.param .u64 k_0, .param .align 8 .b8 k_1[16]) .maxntid 256, 1, 1 .minnctapersm 2 {}";
        let new = ".entry k(.param .u64 .ptr.global.align 1 p, .param .align 8 .b8 q[16]) .maxntid 256 {}";
        assert_eq!(entries(old), ["k(u64, b8[16] align 8) maxntid 256"]);
        assert_eq!(entries(new), entries(old));
    }

    #[test]
    fn an_alignment_that_is_no_number_stays_out_of_the_signature() {
        assert_eq!(entries(".entry k(.param .b8 q[16] .align é) {}"), ["k(b8[16])"]);
    }

    #[test]
    fn what_is_not_ptx_is_named() {
        let error = |text: &str| Module::scan(text.as_bytes()).unwrap_err();
        assert_eq!(error(" \n"), ScanError::Empty);
        assert_eq!(error("version https://git-lfs.github.com/spec/v1\n"), ScanError::LfsPointer);
        assert_eq!(
            error(&format!("{HEADER}<<<<<<< HEAD\n")),
            ScanError::ConflictMarker { line: 4 }
        );
        assert_eq!(error("// only a comment\nnvcc: not found").line(), Some(2));
        assert_eq!(error(&HEADER.repeat(2)).line(), Some(4));
    }

    #[test]
    fn a_function_cut_anywhere_is_refused() {
        let function = ".visible .entry k(.param .u64 p) .maxntid 64 { { ret; } /* end */ }";
        for cut in 1..function.len() {
            assert!(
                Module::scan(format!("{HEADER}{}", &function[..cut]).as_bytes()).is_err(),
                "{cut}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_soup_of_tokens_gives_an_error_or_signatures_that_survive_the_lock(
            soup in r#"(\.entry k|\.func|\.param|\.u32|\.align|\.maxntid|\.ptr|[(){};,\[\]"\\/*. \n1é]){0,24}"#,
        ) {
            for text in [format!("{HEADER}{soup}"), format!("{HEADER}.entry k({soup}) {{}}")] {
                for entry in Module::scan(text.as_bytes()).iter().flat_map(|module| &module.interface.entries) {
                    let written = entry.signature.to_string();
                    prop_assert_eq!(written.parse::<Signature>().unwrap().to_string(), written);
                }
            }
        }

        #[test]
        fn each_parameter_is_read_whatever_stands_between_the_tokens(
            types in prop::collection::vec(prop::sample::select(&["u8", "s32", "f32", "u64"][..]), 0..5),
            gap in prop::sample::select(&[" ", "\t", "\r\n", " /* ) */ ", " // .param .u8 x,\n"][..]),
        ) {
            let declared = types.iter().enumerate().map(|(at, name)| format!(".param .{name} p{at}"));
            let entry = format!(".visible .entry k ( {} ) {{ ret; }}", declared.collect::<Vec<_>>().join(" , "));
            let module = Module::scan(format!("{HEADER}{}", entry.replace(' ', gap)).as_bytes()).unwrap();
            let read = module.interface.entries[0].signature.to_string();
            prop_assert_eq!(read, format!("({})", types.join(", ")));
        }
    }
}
