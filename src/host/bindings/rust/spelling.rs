//! Types, names and text as Rust writes them.

use std::collections::HashSet;

use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::model::{Bound, BoundFile, Model};
use crate::host::bindings::names::{Case, Form, Identifiers, Scope};
use crate::host::bindings::scalars::names_of;
use crate::host::bindings::signatures::Signature;
use crate::types::{Scalar, Type};
use crate::util::text::{self, is_among};

pub const SNAKE: &[Form; 1] = &[(Case::Snake, "")];

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// What a module must not hide.
const MODULES: &str =
    "bool c_void core f32 f64 fmt i8 i16 i32 i64 i128 ptxbuild_bindings std str u8 u16 u32 u64
    u128 usize";

/// The file's own, and the prelude's.
const TYPES: &str = "Aligned Arguments BFloat16 Bounds CStr CText DevicePtr DriverName Entry Half Kernel LaunchConfig
    LaunchError Misfit ModuleFile ModuleFiles PhantomData Private Typed Unsupported Variable
    AsMut AsRef Box Clone Copy Default Drop Eq Err Fn FnMut FnOnce From Into Iterator None Ok Option Ord PartialEq
    PartialOrd Result Self Send Sized Some String Sync Vec";

pub struct Rust<'a> {
    pub model: &'a Model<'a>,
    pub modules: Identifiers,
    pub types: Identifiers,
    arguments: Identifiers,
    items: Vec<Identifiers>,
}

impl<'a> Rust<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let declared = model.declarations.values().map(|declaration| &declaration.name);
        let types = Identifiers::of(declared, &[(Case::Pascal, "")], |it| is_among(it, TYPES));
        let taken: HashSet<&str> = types.all().collect();
        let names = model.signatures.typed.iter().map(|signature| &signature.name);
        let arguments =
            Identifiers::of(names, &[(Case::Pascal, "Arguments")], |it| taken.contains(it));
        // Both may begin with `_` and a digit.
        let is_reserved = |it: &str| {
            is_keyword(it) || is_among(it, MODULES) || (it.starts_with('_') && !it.ends_with('_'))
        };
        let modules = Identifiers::of(model.modules.iter().map(|it| &it.name), SNAKE, is_reserved);
        Self { model, modules, types, arguments, items: model.modules.iter().map(items).collect() }
    }

    pub fn items(&self, module: &Bound) -> &Identifiers {
        &self.items[module.index]
    }

    /// The path from `module` to an item of `owner`.
    pub fn item(&self, module: &Bound, owner: &Bound, name: &str) -> String {
        match module.index == owner.index {
            true => name.to_owned(),
            false => format!("super::{}::{name}", self.modules.get(&owner.name)),
        }
    }

    /// The items for its bytes and for its path.
    pub fn file_names(&self, module: &Bound, file: &BoundFile) -> [&str; 2] {
        file.name.as_ref().map_or(["C_PTX", "PATH"], |name| self.items(module).forms(name))
    }

    /// A struct's name, or a tuple.
    pub fn arguments(&self, signature: &Signature) -> String {
        if !signature.is_untyped() {
            return self.arguments.get(&signature.name).to_owned();
        }
        let types = text::join(signature.parameters.iter().map(|it| self.ty(&it.ty, "")), ", ");
        format!("({types}{})", if signature.parameters.len() == 1 { "," } else { "" })
    }

    /// `top` is the path to the top of the file: nothing, or `super::`.
    pub fn ty(&self, ty: &Type, top: &str) -> String {
        match ty {
            Type::Void => format!("{top}c_void"),
            Type::Scalar(Scalar::Half) => format!("{top}Half"),
            Type::Scalar(Scalar::BFloat16) => format!("{top}BFloat16"),
            Type::Scalar(it) => names_of(*it).rust.to_owned(),
            Type::Pointer(target) => format!("DevicePtr<{}>", self.ty(target, top)),
            Type::Array(element, length) => format!("[{}; {length}]", self.ty(element, top)),
            Type::Named(key) => top.to_owned() + self.types.get(&self.model.declarations[key].name),
        }
    }
}

fn items(module: &Bound) -> Identifiers {
    let mut scope = Scope::default();
    for entry in &module.entries {
        scope.add(&entry.name, &[(Case::Upper, ""), (Case::Pascal, "Arguments")]);
    }
    module.variables.iter().for_each(|variable| scope.add(&variable.name, &[(Case::Upper, "")]));
    module
        .binaries()
        .for_each(|name| scope.add(name, &[(Case::Upper, ""), (Case::Upper, "_PATH")]));
    scope.assign(|it| is_among(it, "C_PTX FILES PATH PTX"))
}

pub fn is_keyword(identifier: &str) -> bool {
    is_among(identifier, KEYWORDS)
}

pub fn string(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// Any text, as code in a doc comment.
pub fn quoted(text: &str) -> String {
    format!("`{}`", code::printable(text, &['`']))
}

/// Begins an item.
pub fn document(code: &mut Code, markdown: &str) {
    code.gap();
    put!(code, "/// {markdown}");
}
