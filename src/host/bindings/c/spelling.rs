//! Types, names and text as C and C++ write them. They have one scope, so each name has a prefix.

use std::collections::HashSet;

use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::declarations::{Body, Declaration};
use crate::host::bindings::model::{Bound, Entry, Model};
use crate::host::bindings::names::Case::{AsWritten, Snake, Upper};
use crate::host::bindings::names::{Form, Identifiers, Name, Scope};
use crate::host::bindings::scalars::names_of;
use crate::types::Type;
use crate::util::hash::Hash;
use crate::util::text::is_among;

/// The keywords of both languages, the types that the header uses, and macros of common headers and compilers.
const RESERVED_MEMBERS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit
    continue decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
    public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union
    unsigned using virtual void volatile wchar_t while xor xor_eq
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t
    EOF I NULL complex errno far imaginary interface linux near noreturn small stderr stdin stdout unix
    addresses";

/// What helpers.h.in declares, after the prefix.
const HELPERS: &str = "alignas assert bfloat16 entry half int128 lookup once_each uint128 variable";

const PLAIN: &[Form] = &[(Snake, "")];
const MODULE: &[Form] = &[(Snake, "_path"), (Snake, "_ptx")];
const BINARY: &[Form] = &[(Snake, "_path"), (Snake, "")];
const VARIABLE: &[Form] = &[(Snake, "_variable"), (Snake, "_type")];
const ENTRY: &[Form] = &[
    (Snake, "_entry"),
    (Snake, "_kernel"),
    (Snake, "_resolve"),
    (Snake, "_arguments"),
    (Snake, "_addresses"),
    (Snake, "_pack"),
];

pub struct Spelling<'a> {
    pub model: &'a Model<'a>,
    /// The prefix lacks the `_` that follows it.
    pub prefix: String,
    identifiers: Identifiers,
    /// A member with the name of a type would hide it in C++.
    taken: HashSet<String>,
}

impl<'a> Spelling<'a> {
    pub fn new(model: &'a Model<'a>, prefix: String) -> Self {
        let mut scope = Scope::default();
        for module in &model.modules {
            let Bound { name: owner, binaries, entries, variables, .. } = module;
            scope.add(&module_name(module), MODULE);
            binaries.iter().for_each(|(name, _)| scope.add(&name.within(owner), BINARY));
            entries.iter().for_each(|it| scope.add(&it.name.or_within(owner), ENTRY));
            variables.iter().for_each(|it| scope.add(&it.name.or_within(owner), VARIABLE));
        }
        for Declaration { name, body, .. } in model.declarations.values() {
            if !matches!(body, Body::Opaque) {
                scope.add(name, PLAIN);
            }
            if let Body::Enum(_, values) = body {
                values.iter().for_each(|(it, _)| scope.add(&it.within(name), &[(Upper, "")]));
            }
        }
        for pointer in pointers(model) {
            scope.add(&type_name(model, pointer), PLAIN);
        }
        let identifiers = scope.assign(|it| is_among(it, HELPERS));
        let all = identifiers.all().chain(HELPERS.split(' '));
        let taken = all.map(|it| join(&prefix, it)).collect();
        Self { model, prefix, identifiers, taken }
    }

    /// The identifiers of a name, with the prefix.
    pub fn forms<const N: usize>(&self, name: &Name) -> [String; N] {
        self.identifiers.forms(name).map(|it| join(&self.prefix, it))
    }

    pub fn constant(&self, name: &Name) -> String {
        join(&self.prefix.to_ascii_uppercase(), self.identifiers.get(name))
    }

    pub fn members<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Identifiers {
        let is_reserved = |it: &str| is_among(it, RESERVED_MEMBERS) || self.taken.contains(it);
        Identifiers::of(names, &[(AsWritten, "")], is_reserved)
    }

    /// `float name[3]`.
    pub fn declare(&self, ty: &Type, name: &str) -> String {
        match ty {
            Type::Array(element, length) => self.declare(element, &format!("{name}[{length}]")),
            Type::Void => format!("void {name}"),
            Type::Scalar(it) => format!("{} {name}", names_of(*it).c.replace('$', &self.prefix)),
            Type::Pointer(_) | Type::Named(_) => {
                let [ty] = self.forms(&type_name(self.model, ty));
                format!("{ty} {name}")
            }
        }
    }

    /// The type that all kernels with these parameter types have. Programs use each entry's alias of it.
    pub fn signature(&self, entry: &Entry) -> String {
        let hash = Hash::of_parts(entry.parameters.iter().map(|it| it.ty.to_string())).short();
        format!("{}_Signature_{}", self.prefix, &hash[..16])
    }
}

/// After the prefix, a name may begin with a digit.
fn join(prefix: &str, identifier: &str) -> String {
    format!("{prefix}_{}", identifier.trim_start_matches('_'))
}

/// Its key differs from that of any type.
pub fn module_name(module: &Bound) -> Name {
    Name::new("").within(&module.name)
}

fn type_name(model: &Model, ty: &Type) -> Name {
    let with = |inner, suffix: &str| {
        let choices = type_name(model, inner).choices.into_iter().map(|it| it + suffix).collect();
        Name { choices, key: ty.to_string() }
    };
    match ty {
        Type::Named(key) => model.declarations[key].name.clone(),
        Type::Pointer(target) => with(target, "*"),
        Type::Array(element, length) => with(element, &format!(" array{length}")),
        Type::Void => Name::new("void"),
        Type::Scalar(it) => Name::new(names_of(*it).c.trim_end_matches("_t")),
    }
}

pub fn pointers<'m>(model: &'m Model) -> impl Iterator<Item = &'m Type> {
    model.types().into_iter().filter(|ty| matches!(ty, Type::Pointer(_)))
}

/// `?` is escaped because of trigraphs. An octal escape ends after three digits, and a hexadecimal one does not.
pub fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// Any text, as a comment.
pub fn comment(text: &str) -> String {
    format!("/* {} */", code::printable(text, &['?']).replace("*/", "* /").replace("/*", "/ *"))
}

/// Begins a declaration.
pub fn document(code: &mut Code, text: &str) {
    code.gap();
    put!(code, "{}", comment(text));
}
