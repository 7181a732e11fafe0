//! Pointers, structs, unions and enums in C.

use super::spelling::{self, C, comment, document};
use crate::host::bindings::code::{Code, put};
use crate::host::bindings::declarations::{Body, Declaration};
use crate::host::bindings::layout::{Kind, Layout};
use crate::types::Type;

pub fn pointers(code: &mut Code, spelling: &C) {
    document(code, "Addresses in the device's memory. Each holds a CUdeviceptr.");
    for pointer in spelling::pointers(spelling.model) {
        let name = spelling.declare(pointer, "");
        put!(code, "typedef struct {name}{{ uint64_t address; }} {};", name.trim_end());
    }
}

pub fn declare(code: &mut Code, spelling: &C, key: &str, declaration: &Declaration) {
    match &declaration.body {
        Body::Opaque => {}
        Body::Enum(scalar, values) => {
            let [name] = spelling.forms(&declaration.name);
            document(code, key);
            put!(code, "typedef {};", spelling.declare(&Type::Scalar(*scalar), &name));
            for (value, number) in values {
                let constant = spelling.constant(&value.within(&declaration.name));
                put!(code, "#define {constant} {}", integer(*number));
            }
        }
        Body::Struct(layout) => {
            let [name] = spelling.forms(&declaration.name);
            document(code, key);
            structure(code, spelling, &name, layout);
        }
    }
}

fn integer(number: i128) -> String {
    match number {
        0.. => number.to_string(),
        // Its digits alone fit no signed type.
        _ if number == i64::MIN.into() => "INT64_MIN".to_owned(),
        _ => format!("({number})"),
    }
}

fn structure(code: &mut Code, spelling: &C, name: &str, layout: &Layout) {
    let (prefix, names) =
        (&spelling.prefix, spelling.members(layout.members.iter().map(|it| &it.name)));
    code.open(&format!("typedef {} {name} {{", if layout.is_union { "union" } else { "struct" }));
    for (index, member) in layout.members.iter().enumerate() {
        let mut line = spelling.declare(&member.aligned_type(), names.get(&member.name)) + ";";
        if index == 0 && layout.align > layout.natural_align {
            line = format!("{prefix}_alignas({}) {line}", layout.align);
        }
        if matches!(member.kind, Kind::Misaligned | Kind::Shared) {
            line = format!("{line} {}", comment(&member.description));
        }
        code.line(&line);
    }
    code.close(&format!("}} {name};"));
    put!(code, "{prefix}_assert(sizeof({name}) == {});", layout.size);
    for member in layout.fields() {
        let (field, offset) = (names.get(&member.name), member.offset);
        put!(code, "{prefix}_assert(offsetof({name}, {field}) == {offset});");
    }
}
