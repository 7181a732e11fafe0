//! Structs, enums and arrays in C#.

use std::collections::BTreeSet;

use super::spelling::{self, CSharp, PASCAL, quoted, summary};
use crate::host::bindings::code::{Code, put};
use crate::host::bindings::declarations::{Body, Declaration};
use crate::host::bindings::layout::{Kind, Layout};
use crate::host::bindings::names::Identifiers;
use crate::host::bindings::scalars::names_of;
use crate::types::Type;

pub fn declare(code: &mut Code, spelling: &CSharp, key: &str, declaration: &Declaration) {
    let (top, name) = (spelling.visibility, spelling.types.get(&declaration.name));
    summary(code, &(quoted(key) + declaration.remark()));
    match &declaration.body {
        Body::Opaque => put!(code, "{top} abstract class {name};"),
        Body::Enum(scalar, values) => {
            code.open(&format!("{top} enum {name} : {}\n{{", names_of(*scalar).csharp));
            let names = Identifiers::of(values.iter().map(|(it, _)| it), PASCAL, |_| false);
            for (value, number) in values {
                summary(code, &quoted(&value.key));
                put!(code, "{} = {number},", names.get(value));
            }
            code.close("}");
        }
        Body::Struct(layout) => structure(code, spelling, name, layout),
    }
}

fn structure(code: &mut Code, spelling: &CSharp, name: &str, layout: &Layout) {
    let is_reserved =
        |it: &str| spelling::is_reserved_in(name, it) || ["LayoutKind", "Unsafe"].contains(&it);
    let names = Identifiers::of(layout.fields().map(|member| &member.name), PASCAL, is_reserved);
    let is_packed = layout.fields().any(|member| member.kind == Kind::Misaligned);
    let pack =
        if is_packed { format!(", Pack = {}", layout.align.min(128)) } else { String::new() };
    put!(code, "[StructLayout(LayoutKind.Explicit, Size = {}{pack})]", layout.size);
    code.open(&format!("{} struct {name}\n{{", spelling.visibility));
    for member in layout.fields() {
        let (ty, name) = (spelling.ty(&member.ty), names.get(&member.name));
        summary(code, &quoted(&member.description));
        if let Some(untyped) = untyped_storage(spelling, &member.ty) {
            let (untyped, field) = (spelling.ty(&untyped), format!("_at{name}"));
            let typed = format!("Unsafe.As<{untyped}, {ty}>(ref {field})");
            put!(code, "[UnscopedRef] public ref {ty} {name} => ref {typed};");
            put!(code, "[FieldOffset({})] private {untyped} {field};", member.offset);
        } else {
            put!(code, "[FieldOffset({})] public {ty} {name};", member.offset);
        }
    }
    if layout.align > layout.natural_align {
        let aligned = match layout.align {
            2 => "short",
            4 => "int",
            8 => "long",
            _ => "Int128",
        };
        code.gap();
        put!(code, "[FieldOffset(0)] private readonly {aligned} _alignment;");
    }
    code.close("}");
}

/// .NET cannot load two structs that each have a `DevicePointer` to the other. So a pointer to a struct that may
/// lead back is stored as `void*`. This is `ty` with that change, if it needs it.
fn untyped_storage(spelling: &CSharp, ty: &Type) -> Option<Type> {
    match ty {
        Type::Array(element, length) => {
            Some(Type::Array(untyped_storage(spelling, element)?.into(), *length))
        }
        Type::Pointer(target) => {
            let declaration = &spelling.model.declarations[target.innermost_name()?];
            declaration.names_others.then(|| Type::Pointer(Type::Void.into()))
        }
        _ => None,
    }
}

/// C# has no constant for the size of a struct, so it cannot be asserted when compiling.
pub fn size_check(code: &mut Code, spelling: &CSharp) {
    let has_its_size = |declaration: &Declaration| {
        let Body::Struct(Layout { size, .. }) = &declaration.body else { return None };
        Some(format!("Unsafe.SizeOf<{}>() == {size}", spelling.types.get(&declaration.name)))
    };
    let checks: Vec<_> = spelling.model.declarations.values().filter_map(has_its_size).collect();
    if checks.is_empty() {
        return;
    }
    summary(code, "The attributes of each struct fix its size and its offsets.");
    code.open(&format!("{} static class Layouts\n{{", spelling.visibility));
    summary(code, "Whether this runtime gives each struct the size that it has on the device.");
    code.open("public static bool Match =>");
    code.lines(&(checks.join(" &&\n") + ";"));
    code.outdent();
    code.close("}");
}

pub fn arrays(code: &mut Code, spelling: &CSharp) {
    let length = |ty: &Type| if let Type::Array(_, length) = ty { Some(*length) } else { None };
    let lengths: BTreeSet<u64> = spelling.model.types().into_iter().filter_map(length).collect();
    for length in lengths.range(1..) {
        summary(code, &format!("<c>T[{length}]</c>, stored in place."));
        put!(code, "[InlineArray({length})]");
        put!(code, "{} struct Array{length}<T> {{ private T _element; }}", spelling.visibility);
    }
}
