//! A module's variables, as far as its host must know them.

use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;

use super::Shape;
use super::function::{Function, Users};
use super::lexer::{Lexer, Token};

/// Searching for a few names is far quicker than reading every token.
const MOST_NAMES_TO_SEARCH_FOR: usize = 16;

#[derive(Default)]
pub struct Variables<'a> {
    pub for_the_host: BTreeMap<String, Shape>,
    pub initialised: BTreeSet<String>,
    /// The names under which the code reaches dynamic shared memory.
    dynamic_arrays: Vec<&'a str>,
}

impl<'a> Variables<'a> {
    /// Takes note of a top-level declaration. Of an initial value, `tokens` hold only the `=`.
    pub fn declare(&mut self, tokens: &[Token<'a>]) {
        let (qualifiers, rest) =
            tokens.split_at(tokens.iter().position(Token::is_name).unwrap_or(0));
        let has = |directive| qualifiers.iter().any(|token| token.is(directive));
        for declarator in rest.split(|token| token.is(",")) {
            let Some(name) = declarator.first().map(Token::as_str) else { continue };
            if has(".extern") {
                if has(".shared") {
                    self.dynamic_arrays.push(name);
                }
            } else if (has(".global") || has(".const")) && !is_the_compilers(name) {
                let shape = Shape::from_tokens(qualifiers.iter().chain(declarator));
                let has_value = declarator.last().is_some_and(|token| token.is("="));
                // CUDA's own tables, such as that of `sinf`, come and go with the code that uses them.
                if shape.size().is_some() && !(has_value && name.starts_with("__")) {
                    self.for_the_host.insert(name.to_owned(), shape);
                    self.initialised.extend(has_value.then(|| name.to_owned()));
                }
            }
        }
    }

    /// For each function, whether it or one that it calls uses dynamic shared memory.
    pub fn users_of_dynamic_shared(&self, text: &[u8], functions: &[Function]) -> Vec<bool> {
        if self.dynamic_arrays.len() <= MOST_NAMES_TO_SEARCH_FOR {
            let uses_one = |function: &Function| {
                self.dynamic_arrays.iter().any(|name| mentions(&text[function.body.clone()], name))
            };
            let direct: Vec<bool> = functions.iter().map(uses_one).collect();
            if functions.iter().zip(&direct).all(|(function, uses)| function.is_entry || !uses) {
                return direct;
            }
        }
        let names = self.dynamic_arrays.iter().copied();
        let users = Users::find(text, functions, names.clone()).of(names);
        (0..functions.len()).map(|index| users.contains(&index)).collect()
    }
}

/// Strings, private names, a function's statics and their guards, and tables of virtual functions.
fn is_the_compilers(name: &str) -> bool {
    name.contains('$')
        || name.contains("_INTERNAL_")
        || name.contains("__ZZ")
        || ["_ZZ", "_ZG", "_ZT", "__unnamed_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether `name` is an operand in `code`. Only the lines that hold its letters are read.
fn mentions(mut code: &[u8], name: &str) -> bool {
    let finder = memmem::Finder::new(name);
    while let Some(at) = finder.find(code) {
        let start = memchr::memrchr(b'\n', &code[..at]).unwrap_or(0);
        let end = memchr::memchr(b'\n', &code[at..]).map_or(code.len(), |length| at + length);
        if Lexer::within(code, start..end).any(|token| token.is(name)) {
            return true;
        }
        code = &code[end..];
    }
    false
}

#[cfg(test)]
mod tests {
    use crate::ptx::{Interface, Module};

    fn interface(text: &str) -> Interface {
        Module::scan(format!(".version 8.7\n.target sm_75\n{text}").as_bytes()).unwrap().interface
    }

    #[test]
    fn only_what_the_host_can_name_is_a_variable() {
        let interface = interface(
            ".const .align 8 .b8 params[56];\n.global .attribute(.managed) .align 4 .f32 a, b[2][3];\n\
             .global .u32 set = 3, unset;\n.global .b8 __cudart_i2opi_f[1] = {65};\n.const .b8 table[2] = {1, 2};\n.extern .global .u32 elsewhere;\n\
             .global .texref picture;\n.shared .u32 tile;\n.global .u32 _ZZ1fvE5count;\n.global .b8 $str[1];",
        );
        let variables: Vec<_> =
            interface.variables.iter().map(|(name, shape)| (&**name, shape.size())).collect();
        let sizes = [("a", 4), ("b", 24), ("params", 56), ("set", 4), ("table", 2), ("unset", 4)];
        assert_eq!(variables, sizes.map(|(name, size)| (name, Some(size))));
        assert_eq!(Vec::from_iter(&interface.initialised), ["set", "table"]);
    }

    #[test]
    fn dynamic_shared_memory_counts_through_calls_and_not_in_comments() {
        let entries = ".entry direct() { mov.u32 a, s; }\n.entry other() { // s\n ld.shared.s32 a, [sum]; }\n";
        let calls = ".func inner() { mov.u32 a, s; }\n.func outer() { call inner; }\n.entry far() { call outer; }";
        for (more, expected) in [("", &["direct"][..]), (calls, &["direct", "far"])] {
            let interface = interface(&format!(".extern .shared .b8 s[];\n{entries}{more}"));
            let users =
                interface.entries.iter().filter(|entry| entry.signature.needs_dynamic_shared);
            assert_eq!(users.map(|entry| &*entry.name).collect::<Vec<_>>(), expected);
        }
    }
}
