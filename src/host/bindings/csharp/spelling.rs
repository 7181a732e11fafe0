//! Types, names and text as C# writes them.

use std::collections::HashSet;

use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::model::{Bound, Entry, Model};
use crate::host::bindings::names::{Case, Form, Identifiers, Scope};
use crate::host::bindings::scalars::names_of;
use crate::types::Type;
use crate::util::text::{self, is_among};

pub const PASCAL: &[Form; 1] = &[(Case::Pascal, "")];

/// Only a namespace can be one: all else begins with a capital.
const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue decimal
    default delegate do double else enum event explicit extern false finally fixed float for foreach goto if
    implicit in int interface internal is lock long namespace new null object operator out override params
    private protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch
    this throw true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while";

/// The types that the file or most programs use. Generic types collide with none of ours.
const TYPES: &str = "ArgumentNullException BFloat16 DevicePointer FieldOffset FieldOffsetAttribute Half
    InlineArray InlineArrayAttribute Int128 Kernels LayoutKind Layouts Match StackAddress StructLayout
    StructLayoutAttribute System UInt128 Unsafe UnscopedRef UnscopedRefAttribute ValueTuple
    Action Array Attribute Console Enum Exception Math Object String Type ValueType";

const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";

/// The identifiers in the namespace, and in each module's class.
pub struct Spelling<'a> {
    pub model: &'a Model<'a>,
    pub classes: Identifiers,
    pub in_classes: Vec<Identifiers>,
    pub types: Identifiers,
}

impl<'a> Spelling<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let modules = model.modules.iter().map(|module| &module.name);
        let classes = Identifiers::of(modules, &[(Case::Pascal, "Module")], |_| false);
        let in_classes: Vec<_> =
            model.modules.iter().map(|module| members(module, classes.get(&module.name))).collect();
        // A nested type would hide a struct of the same name.
        let nested =
            in_classes.iter().flat_map(Identifiers::all).filter(|it| it.ends_with("Arguments"));
        let taken: HashSet<&str> = classes.all().chain(nested).collect();
        let declared = model.declarations.values().map(|declaration| &declaration.name);
        let types =
            Identifiers::of(declared, PASCAL, |it| taken.contains(it) || is_among(it, TYPES));
        Self { model, classes, in_classes, types }
    }

    pub fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Scalar(it) => names_of(*it).csharp.to_owned(),
            Type::Pointer(target) if **target == Type::Void => "DevicePointer".to_owned(),
            Type::Pointer(target) => format!("DevicePointer<{}>", self.ty(target)),
            Type::Array(element, length) => format!("Array{length}<{}>", self.ty(element)),
            Type::Named(key) => self.types.get(&self.model.declarations[key].name).to_owned(),
        }
    }

    pub fn signature(&self, entry: &Entry) -> String {
        let types = text::join(entry.parameters.iter().map(|it| self.ty(&it.ty)), ", ");
        match entry.parameters.len() {
            0 => "ValueTuple".to_owned(),
            1 => format!("ValueTuple<{types}>"),
            _ => format!("({types})"),
        }
    }
}

fn members(module: &Bound, class: &str) -> Identifiers {
    let mut scope = Scope::default();
    for entry in &module.entries {
        scope.add(&entry.name, &[(Case::Pascal, ""), (Case::Pascal, "Arguments")]);
    }
    for variable in &module.variables {
        scope.add(&variable.name, PASCAL);
    }
    for (name, _) in &module.binaries {
        scope.add(name, &[(Case::Pascal, ""), (Case::Pascal, "Path")]);
    }
    scope.assign(|it| is_reserved_in(class, it) || is_among(it, "Kernels Path Ptx StackAddress"))
}

/// Whether no member of the type `enclosing` may have this name.
pub fn is_reserved_in(enclosing: &str, identifier: &str) -> bool {
    identifier == enclosing || is_among(identifier, INHERITED)
}

pub fn namespace(name: &str) -> String {
    let escape = |part| if is_among(part, KEYWORDS) { format!("@{part}") } else { part.to_owned() };
    code::utf16_escaped(&text::join(name.split('.').map(escape), "."))
}

/// C# reads each escape that JSON has.
pub fn string(text: &str) -> String {
    code::utf16_escaped(&serde_json::Value::from(text).to_string())
}

/// Any text, as code in an XML comment.
pub fn quoted(text: &str) -> String {
    let text = code::printable(text, &[]);
    format!("<c>{}</c>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

/// Begins a declaration.
pub fn summary(code: &mut Code, xml: &str) {
    code.gap();
    put!(code, "/// <summary>{xml}</summary>");
}
