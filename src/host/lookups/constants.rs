//! Finds the one value that a name has where it is used.
//!
//! No language is parsed. Each mention of the name is a definition, or is known to only read it, or
//! else may bind or change it. One such mention in reach of the use leaves the name unknown.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::code::{Code, REACH, before};
use super::mention::{is_assigned, is_member, is_read};
use crate::util::syntax::Variables;

/// The most tokens in a value, not counting those in its brackets.
const LONGEST_VALUE: usize = 256;
const CONSTANT: &str = "const Const constexpr final readonly val immutable parameter PARAMETER";
/// What opens the body of a type. Java has `new Base() {`.
const TYPES: &str = "class struct record interface enum impl object new";
const NAMESPACES: &str = "namespace mod";

pub struct Constants<'c, 'a> {
    code: &'c Code<'a>,
    /// Most files name every entry with a literal, and never need this.
    names: OnceCell<HashMap<&'a [u8], Mentions>>,
}

#[derive(Default)]
struct Mentions {
    all: Vec<usize>,
    /// Those that do more than read it, definitions included.
    bindings: OnceCell<Vec<usize>>,
}

struct Definition {
    name: usize,
    value: Range<usize>,
    /// The braces that it stands in.
    block: Option<usize>,
    /// What stands before the name: `static final String`.
    heading: Range<usize>,
}

impl<'c, 'a> Constants<'c, 'a> {
    pub fn new(code: &'c Code<'a>) -> Self {
        Self { code, names: OnceCell::new() }
    }

    pub fn was_asked(&self) -> bool {
        self.names.get().is_some()
    }

    /// The expression that the name at `at` stands for.
    pub fn value(&self, at: usize) -> Option<Range<usize>> {
        let code = self.code;
        let bindings = self.bindings(at)?;
        let earlier = &bindings[..bindings.partition_point(|binding| *binding < at)];
        if code.syntax.variables == Variables::Shadowed {
            // The last `let` hides all before it, unless its block has ended or the use is in its value.
            for &binding in earlier.iter().rev().take(REACH) {
                match self.definition(binding) {
                    Some(it) if !self.is_within(at, it.block) || it.value.contains(&at) => {}
                    Some(it) if self.says(&it, "let") && self.is_steady(&it) => {
                        return Some(it.value);
                    }
                    _ => break,
                }
            }
        }
        let nearby = bindings[earlier.len().saturating_sub(REACH)..].iter().take(2 * REACH);
        let definitions = nearby.filter_map(|binding| self.definition(*binding));
        let visible = definitions.filter(|it| self.is_within(at, it.block));
        let definition = visible.max_by_key(|it| it.block)?;
        let is_constant = self.is_constant(&definition);
        let is_in_order = definition.value.end <= at || is_constant || definition.block.is_none();
        // A local hides what is outside its block. A member may have to give way to it.
        let rivals = match definition.block {
            Some(block) if !self.is_type_body(block) => {
                let count = |end| bindings.partition_point(|binding| *binding < end);
                &bindings[count(block)..count(code.after(block))]
            }
            _ => bindings,
        };
        let is_harmless = |&rival: &usize| {
            rival == at || rival == definition.name || (is_constant && self.is_elsewhere(rival, at))
        };
        let is_alone = rivals.len() <= REACH && rivals.iter().all(is_harmless);
        let is_visible = is_in_order && (is_constant || !self.is_outdented(&definition, at));
        (is_visible && is_alone && self.is_steady(&definition)).then_some(definition.value)
    }

    /// Where no braces show a function's end, a line that is indented less than its variable does.
    fn is_outdented(&self, definition: &Definition, at: usize) -> bool {
        let (code, name) = (self.code, definition.name);
        let depth = code.indent(definition.heading.start).unwrap_or(0);
        let is_less = |it| code.indent(it).is_some_and(|indent| indent < depth);
        let is_far = || at < name || at - name > REACH * REACH;
        definition.block.is_none()
            && depth > 0
            && (is_far() || code.outermost(name..at + 1).any(is_less))
    }

    /// The same for `Names.Scale`, `Self::SCALE` or `this.Scale`, where `at` is the last word.
    pub fn value_of_member(&self, owner: usize, at: usize) -> Option<Range<usize>> {
        let code = self.code;
        let bindings = self.bindings(at).filter(|all| all.len() <= REACH)?;
        let is_owner = |block: usize| {
            if code.is_word(owner, "Self this") {
                return code.ancestors(at).find(|it| self.is_type_body(*it)) == Some(block);
            }
            // The name follows its keyword, unlike that of a base class or a trait.
            code.heading(block).any(|it| {
                (code.is_word(it, TYPES) || code.is_word(it, NAMESPACES))
                    && code.word(it + 1) == code.word(owner)
                    && !code.is_word(it + 2, "for")
            })
        };
        let definitions = bindings.iter().filter_map(|binding| self.definition(*binding));
        let mut members = definitions.filter(|it| it.block.is_some_and(is_owner));
        let (member, None) = (members.next()?, members.next()) else { return None };
        let is_set = |&it: &usize| is_assigned(code, it) && !self.is_declared(it);
        let is_fixed = self.is_constant(&member) && !bindings.iter().any(is_set);
        (is_fixed && self.is_steady(&member)).then_some(member.value)
    }

    fn bindings(&self, at: usize) -> Option<&[usize]> {
        let names = self.names.get_or_init(|| self.index());
        let Mentions { all, bindings } = names.get(self.code.word(at)?)?;
        Some(
            bindings.get_or_init(|| {
                all.iter().copied().filter(|it| !is_read(self.code, *it)).collect()
            }),
        )
    }

    fn index(&self) -> HashMap<&'a [u8], Mentions> {
        let mut names: HashMap<_, Mentions> = HashMap::new();
        for at in 0..self.code.tokens.len() {
            if let Some(word) = self.code.word(at).filter(|word| !word[0].is_ascii_digit()) {
                names.entry(word).or_default().all.push(at);
            }
        }
        names
    }

    /// `const T name = value`, `let name: T = value`, `name := value` or `#define name value`.
    fn definition(&self, name: usize) -> Option<Definition> {
        let code = self.code;
        let (mut block, mut heading) = (code.parent(name), code.heading(name));
        if code.is_word(before(name), "define") && code.is(before(name - 1), "#") {
            let rest = code.outermost(name + 1..code.tokens.len() + 1);
            let end = rest.take(LONGEST_VALUE).find(|at| code.starts_line(*at))?;
            return Some(Definition { name, value: name + 1..end, block, heading: name - 1..name });
        }
        if let Some(open) = block.filter(|open| !code.is(*open, "{")) {
            // Go has `const (a = "a")`. In any other bracket it is a parameter's default.
            if !code.is_word(before(open), "const") || !code.is(open, "(") {
                return None;
            }
            (block, heading) = (code.parent(open), open - 1..open);
        }
        let has_type = code.is(name + 1, ":[") || code.is_word(name + 1, "As string");
        let reach = if has_type { REACH } else { 1 };
        let mut rest = code.outermost(name + 1..code.tokens.len()).take(reach);
        let sign = rest.find(|&at| code.is(at, "=;,)}") || code.starts_line(at))?;
        let is_assignment = code.is(sign, "=") && !code.is(sign + 1, "=>~");
        // Outside all braces the first assignment declares. Inside, it may set an inherited field.
        let is_bare = heading.is_empty();
        let is_declared = self.declares(heading.clone())
            || (is_bare
                && !code.is(name + 1, "[")
                && (block.is_none() || code.spells(name + 1, ":=")));
        if !is_assignment || !is_declared || is_member(code, name) {
            return None;
        }
        let value = sign + 1..code.end_of_expression(sign + 1, LONGEST_VALUE)?;
        Some(Definition { name, value, block, heading })
    }

    /// Whether it ends in a type or a keyword, or goes on from `const a = "a",`.
    fn declares(&self, heading: Range<usize>) -> bool {
        let (code, last) = (self.code, before(heading.end));
        if heading.is_empty() || code.is_word(last, "else do for lambda case return then") {
            return false;
        }
        // In `a, b = "x", "y"` the value after the sign is not `b`'s.
        if code.is(last, ",") {
            return heading.clone().any(|at| code.is(at, "="))
                && code.word(heading.start + 1).is_some();
        }
        let is_arrow = code.is(last, ">") && code.is(before(last), "=-");
        let is_pointer = code.is(last, "*&") && code.word(before(last)).is_some();
        code.word(last).is_some()
            || is_pointer
            || (code.is(last, ">?") && !is_arrow)
            || code.spells(before(last), "::")
    }

    fn says(&self, definition: &Definition, words: &str) -> bool {
        definition.heading.clone().any(|at| self.code.is_word(at, words))
    }

    fn is_constant(&self, definition: &Definition) -> bool {
        let is_rust = self.code.syntax.variables == Variables::Shadowed;
        self.says(definition, CONSTANT)
            || self.says(definition, "define")
            || (is_rust && self.says(definition, "static"))
    }

    /// Whether it keeps its value unless this file assigns to it.
    fn is_steady(&self, definition: &Definition) -> bool {
        let is_field = definition.block.is_some_and(|block| self.is_type_body(block));
        let is_constant = self.is_constant(definition);
        match self.code.syntax.variables {
            Variables::Shadowed => !self.says(definition, "mut"),
            // In C++, the value of a member that is not static is only its default.
            Variables::Referenced => {
                is_constant
                    && (!is_field || self.says(definition, "static define"))
                    && !self.may_be_repointed(definition)
            }
            // Go's and JavaScript's other files can assign to a `var` that is outside all braces.
            Variables::Assigned if definition.block.is_none() && self.says(definition, "var") => {
                self.code.syntax.needs_semicolons
            }
            Variables::Assigned => is_constant || !is_field,
        }
    }

    /// `const char* name` is no constant. It stays as it is if only this file sees it, and uses it once.
    fn may_be_repointed(&self, definition: &Definition) -> bool {
        let code = self.code;
        let is_private = definition.block.is_some() || self.says(definition, "static");
        let mentions = self.names.get().zip(code.word(definition.name));
        let mentions = mentions.map_or(0, |(names, word)| names[word].all.len());
        code.is(before(definition.name), "*")
            && !self.says(definition, "constexpr")
            && !(is_private && mentions <= 2)
    }

    fn is_within(&self, at: usize, block: Option<usize>) -> bool {
        block.is_none_or(|block| self.code.inside(block).contains(&at))
    }

    fn is_type_body(&self, block: usize) -> bool {
        let code = self.code;
        let line_before = || code.heading(before(block).min(block));
        let heading =
            if code.heading(block).is_empty() { line_before() } else { code.heading(block) };
        // What follows parameters is a function's body. `@Marked(1) class A {` has none.
        let has_parameters = |at: &usize| code.is(*at, "(") && !code.is(before(before(*at)), "@");
        let tokens = code.outermost(heading.start..block).take_while(|at| !code.is(*at, ";{}"));
        let mut words = tokens.take_while(|at| !has_parameters(at));
        words.any(|at| code.is_word(at, TYPES))
    }

    /// Whether a mention is in another function than `at`, and so cannot hide a constant from it.
    fn is_elsewhere(&self, mention: usize, at: usize) -> bool {
        let code = self.code;
        let is_other_function = |open: usize| {
            let body = if code.is(open, "(") { code.after(open) } else { open };
            code.is(body, "{")
                && code.is(before(body), ")")
                && !(open..code.after(body)).contains(&at)
        };
        let is_changed = (is_assigned(code, mention) && !self.is_declared(mention))
            || code.is(before(mention), "&")
            || code.is_word(before(mention), "out ref define undef");
        !is_changed && code.ancestors(mention).any(is_other_function)
    }

    fn is_declared(&self, at: usize) -> bool {
        self.definition(at).is_some()
    }
}
