//! Structs, unions and enums in Rust.

use super::spelling::{self, Rust, SNAKE, document, quoted};
use crate::host::bindings::code::{Code, put};
use crate::host::bindings::declarations::{Body, Declaration};
use crate::host::bindings::layout::{Kind, Layout};
use crate::host::bindings::names::{Case, Identifiers, Name};
use crate::host::bindings::scalars::names_of;
use crate::types::{Scalar, Type};

pub fn declare(code: &mut Code, spelling: &Rust, key: &str, declaration: &Declaration) {
    let name = spelling.types.get(&declaration.name);
    document(code, &(quoted(key) + declaration.remark()));
    match &declaration.body {
        Body::Opaque => code.lines(&format!("#[derive(Debug, Clone, Copy)]\npub enum {name} {{}}")),
        Body::Enum(scalar, values) => enumeration(code, name, *scalar, values),
        Body::Struct(layout) => structure(code, spelling, name, layout),
    }
}

/// Writes no Rust enum, since the device may store any value.
fn enumeration(code: &mut Code, name: &str, scalar: Scalar, values: &[(Name, i128)]) {
    code.lines("#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]\n#[repr(transparent)]");
    put!(code, "pub struct {name}(pub {});", names_of(scalar).rust);
    let names = Identifiers::of(values.iter().map(|(it, _)| it), &[(Case::Upper, "")], |_| false);
    code.gap();
    code.open(&format!("impl {name} {{"));
    for (value, number) in values {
        put!(code, "/// {}", quoted(&value.key));
        put!(code, "pub const {}: Self = Self({number});", names.get(value));
    }
    code.close("}");
}

fn structure(code: &mut Code, spelling: &Rust, name: &str, layout: &Layout) {
    let Layout { is_union, size, align, members, .. } = layout;
    let names = Identifiers::of(members.iter().map(|it| &it.name), SNAKE, spelling::is_keyword);
    let derives_default = !is_union && members.iter().all(|it| has_default(&it.aligned_type()));
    code.line(match (is_union, derives_default) {
        (true, _) => "#[derive(Clone, Copy)]",
        (false, false) => "#[derive(Debug, Clone, Copy)]",
        (false, true) => "#[derive(Debug, Clone, Copy, Default)]",
    });
    if *align > layout.natural_align {
        put!(code, "#[repr(C, align({align}))]");
    } else {
        code.line("#[repr(C)]");
    }
    code.open(&format!("pub {} {name} {{", if *is_union { "union" } else { "struct" }));
    for member in members {
        match member.kind {
            Kind::Padding => code.line("/// No field of the C++ type."),
            _ => put!(code, "/// {}", quoted(&member.description)),
        }
        put!(code, "pub {}: {},", names.get(&member.name), spelling.ty(&member.aligned_type(), ""));
    }
    code.close("}");

    if !derives_default {
        code.gap();
        code.open(&format!("impl Default for {name} {{"));
        code.open("fn default() -> Self {");
        code.open("Self {");
        for member in members.iter().filter(|it| !is_union || it.kind == Kind::Padding) {
            put!(code, "{}: {},", names.get(&member.name), default(&member.aligned_type()));
        }
        (0..3).for_each(|_| code.close("}"));
    }
    if *is_union {
        code.gap();
        code.open(&format!("impl fmt::Debug for {name} {{"));
        let body = format!("f.write_str(\"{name} {{ .. }}\")");
        put!(code, "fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {{ {body} }}");
        code.close("}");
    }

    code.gap();
    code.open("const _: () = {");
    put!(code, "assert!(::core::mem::size_of::<{name}>() == {size});");
    put!(code, "assert!(::core::mem::align_of::<{name}>() == {align});");
    for member in layout.fields() {
        let field = names.get(&member.name);
        put!(code, "assert!(::core::mem::offset_of!({name}, {field}) == {});", member.offset);
    }
    code.close("};");
}

/// Arrays have `Default` only up to 32 elements.
fn has_default(ty: &Type) -> bool {
    match ty {
        Type::Array(element, length) => *length <= 32 && has_default(element),
        _ => true,
    }
}

fn default(ty: &Type) -> String {
    match ty {
        Type::Array(element, length) => format!("[{}; {length}]", default(element)),
        _ => "Default::default()".to_owned(),
    }
}
