//! Types, names and text as C and C++ write them. They have one scope, so each name has a prefix.

use std::collections::HashSet;

use crate::config::Bindings;
use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::declarations::{Body, Declaration};
use crate::host::bindings::model::{Bound, BoundFile, Model};
use crate::host::bindings::names::Case::{AsWritten, Snake, Upper};
use crate::host::bindings::names::{Form, Identifiers, Name, Scope};
use crate::host::bindings::scalars::names_of;
use crate::host::bindings::signatures::Signature;
use crate::types::Type;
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
    BUFSIZ EOF FILENAME_MAX FOPEN_MAX I L_tmpnam NULL SEEK_CUR SEEK_END SEEK_SET TMP_MAX complex errno far imaginary
    interface linux near noreturn small stderr stdin stdout unix";

/// What helpers.h.in declares, after the prefix.
const HELPERS: &str = "alignas assert bfloat16 call choose config entry file files half int128 launch_config launcher \
                       lookup must_use name_driver refusal status uint128 variable";

const PLAIN: &[Form] = &[(Snake, "")];
const MODULE: &[Form] = &[
    (Snake, "_ptx"),
    (Snake, "_path"),
    (Snake, "_ptx_words"),
    (Snake, "_files"),
    (Snake, "_choices"),
];
const BINARY: &[Form] = &[(Snake, ""), (Snake, "_path"), (Snake, "_words")];
const VARIABLE: &[Form] = &[(Snake, "_variable"), (Snake, "_type")];
const UNTYPED: &[Form] = &[(Snake, "_kernel"), (Snake, "_launch")];
const ENTRY: &[Form] = &[
    (Snake, "_kernel"),
    (Snake, "_launch"),
    (Snake, "_untyped"),
    (Snake, "_entry"),
    (Snake, "_resolve"),
];

pub struct C<'a> {
    pub model: &'a Model<'a>,
    /// The prefix lacks the `_` that follows it.
    pub prefix: String,
    pub guard: String,
    identifiers: Identifiers,
    /// A member with the name of a type would hide it in C++.
    taken: HashSet<String>,
}

impl<'a> C<'a> {
    pub fn new(bindings: &Bindings, model: &'a Model<'a>) -> Self {
        let prefix =
            AsWritten.apply(&bindings.namespace.as_deref().unwrap_or("gpu").replace('.', "_"));
        // With the path in it, a second header with the same prefix is an error, and is not silently empty.
        let guard = Upper.apply(&format!("ptxbuild {prefix} {}", bindings.path));
        let mut scope = Scope::default();
        for module @ Bound { name: owner, entries, variables, .. } in &model.modules {
            scope.add(&module_name(module), MODULE);
            module.binaries().for_each(|name| scope.add(&name.within(owner), BINARY));
            entries.iter().for_each(|it| scope.add(&it.name.or_within(owner), ENTRY));
            variables.iter().for_each(|it| scope.add(&it.name.or_within(owner), VARIABLE));
        }
        model.signatures.untyped.iter().for_each(|signature| scope.add(&signature.name, UNTYPED));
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
        Self { model, prefix, guard, identifiers, taken }
    }

    /// The identifiers of a name, with the prefix.
    pub fn forms<const N: usize>(&self, name: &Name) -> [String; N] {
        self.identifiers.forms(name).map(|it| join(&self.prefix, it))
    }

    pub fn constant(&self, name: &Name) -> String {
        join(&self.prefix.to_ascii_uppercase(), self.identifiers.get(name))
    }

    /// For its bytes, its path, and the words that hold its bytes.
    pub fn file_names(&self, module: &Bound, file: &BoundFile) -> [String; 3] {
        self.forms(
            &file.name.as_ref().map_or_else(|| module_name(module), |it| it.within(&module.name)),
        )
    }

    pub fn members<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Identifiers {
        Identifiers::of(names, &[(AsWritten, "")], |it| self.is_reserved(it))
    }

    pub fn parameters(&self, signature: &Signature) -> Identifiers {
        let is_reserved =
            |it: &str| self.is_reserved(it) || is_among(it, "addresses config kernel launcher");
        Identifiers::of(
            signature.parameters.iter().map(|it| &it.name),
            &[(AsWritten, "")],
            is_reserved,
        )
    }

    fn is_reserved(&self, identifier: &str) -> bool {
        is_among(identifier, RESERVED_MEMBERS) || self.taken.contains(identifier)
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
