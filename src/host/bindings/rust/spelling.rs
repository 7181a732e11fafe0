//! Types, names and text as Rust writes them.

use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::model::Model;
use crate::host::bindings::names::{Case, Form, Identifiers};
use crate::host::bindings::scalars::names_of;
use crate::types::{Scalar, Type};
use crate::util::text::is_among;

pub const SNAKE: &[Form; 1] = &[(Case::Snake, "")];

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// What a module must not hide.
const MODULES: &str =
    "bool c_void core f32 f64 fmt i8 i16 i32 i64 i128 ptxbuild_bindings std str u8 u16 u32 u64
    u128 usize";

/// The file's own, and the prelude's.
const TYPES: &str = "Aligned Arguments BFloat16 Bounds CStr DevicePtr Entry Half Kernel PhantomData Pointers Variable
    AsMut AsRef Box Clone Copy Default Drop Eq Err Fn FnMut FnOnce From Into Iterator None Ok Option Ord PartialEq
    PartialOrd Result Self Send Sized Some String Sync Vec";

pub struct Spelling<'a> {
    pub model: &'a Model<'a>,
    pub modules: Identifiers,
    pub types: Identifiers,
}

impl<'a> Spelling<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let declared = model.declarations.values().map(|declaration| &declaration.name);
        let types = Identifiers::of(declared, &[(Case::Pascal, "")], |it| is_among(it, TYPES));
        // Both may begin with `_` and a digit.
        let is_reserved = |it: &str| {
            is_keyword(it) || is_among(it, MODULES) || (it.starts_with('_') && !it.ends_with('_'))
        };
        let modules = Identifiers::of(model.modules.iter().map(|it| &it.name), SNAKE, is_reserved);
        Self { model, modules, types }
    }

    /// `top` is the path to the top of the file: nothing, or `super::`.
    pub fn ty(&self, ty: &Type, top: &str) -> String {
        match ty {
            Type::Void => "::core::ffi::c_void".to_owned(),
            Type::Scalar(Scalar::Half) => format!("{top}Half"),
            Type::Scalar(Scalar::BFloat16) => format!("{top}BFloat16"),
            Type::Scalar(it) => names_of(*it).rust.to_owned(),
            Type::Pointer(target) => format!("DevicePtr<{}>", self.ty(target, top)),
            Type::Array(element, length) => format!("[{}; {length}]", self.ty(element, top)),
            Type::Named(key) => top.to_owned() + self.types.get(&self.model.declarations[key].name),
        }
    }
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
