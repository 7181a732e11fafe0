//! Bindings as data, from which a generator for another language can work.

use serde::Serialize;

use super::entry::{self, Bounds};
use super::model::{Bound, Model};
use super::module::File;
use super::{code, declarations};
use crate::config::FileKind;
use crate::ptx::Shape;
use crate::types::{self, Definition, Type, Types};

#[cfg(feature = "build")]
pub const MARK: &str = "\"generator\": \"ptxbuild\"";

/// How many nested fields one parameter or variable lists. Without a limit they could double at each level.
const MOST_NESTED_FIELDS: usize = 1024;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    generator: &'a str,
    modules: Vec<Module<'a>>,
}

#[derive(Serialize)]
struct Module<'a> {
    kernel: &'a str,
    path: Option<&'a str>,
    target: String,
    entries: Vec<Entry<'a>>,
    variables: Vec<Value<'a>>,
    types: Vec<Declared<'a>>,
    binaries: Vec<Binary<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ptx: Option<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_name: Option<&'a String>,
    parameters: Vec<Value<'a>>,
    bounds: &'a Bounds,
    needs_dynamic_shared: bool,
}

/// A parameter, a variable or a field.
#[derive(Default, Serialize)]
struct Value<'a> {
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_name: Option<&'a String>,
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    align: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Value<'a>>,
}

#[derive(Serialize)]
struct Declared<'a> {
    name: &'a str,
    kind: &'a str,
    size: u64,
    align: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Vec<Value<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Vec<Enumerator<'a>>>,
}

#[derive(Serialize)]
struct Enumerator<'a> {
    name: &'a str,
    value: i64,
}

#[derive(Serialize)]
struct Binary<'a> {
    path: &'a str,
    kind: &'a str,
    arch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
}

pub fn generate(model: &Model) -> String {
    let no_types = Types::default();
    let modules = model.modules.iter();
    let modules =
        modules.map(|it| module(model, it, it.source.types.unwrap_or(&no_types))).collect();
    let document = Document { schema: 1, generator: "ptxbuild", modules };
    let text = serde_json::to_string_pretty(&document).expect("it holds no map");
    code::utf16_escaped(&text) + "\n"
}

fn module<'a>(model: &Model, bound: &'a Bound, types: &'a Types) -> Module<'a> {
    let source = bound.source;
    let entries = bound.entries.iter().zip(source.entries()).map(|(entry, in_ptx)| {
        let parameters = in_ptx.signature.parameters.iter().enumerate().map(|(index, shape)| {
            let declared = types.parameters.get(entry.symbol).and_then(|list| list.get(index));
            let name = declared.and_then(|it| it.name.as_deref());
            Value { name, align: shape.align(), ..shaped(declared.map(|it| &it.ty), shape, types) }
        });
        Entry {
            name: entry.symbol,
            source_name: types.names.get(entry.symbol),
            parameters: parameters.collect(),
            bounds: &entry.bounds,
            needs_dynamic_shared: entry.needs_dynamic_shared,
        }
    });
    let variables = source.variables().map(|(name, shape)| Value {
        name: Some(name),
        source_name: types.names.get(name),
        ..shaped(types.variables.get(name), shape, types)
    });
    let definitions = types.definitions.iter().map(|(name, definition)| {
        let key = declarations::key_in(&model.declarations, name, &bound.name);
        let (_, align) = declarations::measure(&Type::Named(key), &model.declarations);
        let fields = || definition.fields().iter().map(|it| field(it, types, &mut 0)).collect();
        let (kind, fields, values) = match definition {
            Definition::Struct { .. } => ("struct", Some(fields()), None),
            Definition::Union { .. } => ("union", Some(fields()), None),
            Definition::Enum { values, .. } => {
                let values = values.iter().map(|(name, value)| Enumerator { name, value: *value });
                ("enum", None, Some(values.collect()))
            }
        };
        Declared { name, kind, size: definition.size(), align, fields, values }
    });
    let hex =
        |file: &File| Some(file.bytes.as_ref()?.iter().map(|it| format!("{it:02x}")).collect());
    let binaries = source.binaries.iter().map(|(binary, file)| {
        let arch = (binary.kind == FileKind::Cubin).then(|| binary.images[0].0.to_string());
        let kind = FileKind::CODE.iter().find(|it| it.1 == binary.kind).map_or("", |it| it.0);
        Binary { path: file.path.as_str(), kind, arch, hex: hex(file) }
    });
    Module {
        kernel: source.kernel,
        path: source.ptx.as_ref().map(|it| it.path.as_str()),
        target: source.interface.target.to_string(),
        entries: entries.collect(),
        variables: variables.collect(),
        types: definitions.collect(),
        binaries: binaries.collect(),
        ptx: source
            .ptx
            .as_ref()
            .and_then(|it| it.bytes.as_ref())
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
    }
}

/// A parameter or a variable. With no type, its shape in the PTX gives one.
fn shaped<'a>(ty: Option<&Type>, shape: &Shape, types: &'a Types) -> Value<'a> {
    let bytes = || Type::bytes(shape.size().unwrap_or(0));
    let from_shape = entry::scalar(shape).map_or_else(bytes, Type::Scalar);
    let mut room = MOST_NESTED_FIELDS;
    value(ty.unwrap_or(&from_shape), types, &mut room)
}

fn value<'a>(ty: &Type, types: &'a Types, room: &mut usize) -> Value<'a> {
    let mut value = Value { r#type: ty.to_string(), size: types.size_of(ty), ..Value::default() };
    match ty {
        Type::Void | Type::Scalar(_) => {}
        Type::Pointer(target) => value.pointee = Some(target.to_string()),
        Type::Array(element, length) => {
            (value.element, value.length) = (Some(element.to_string()), Some(*length));
        }
        Type::Named(name) => {
            let fields = types.definitions.get(name).map_or(&[][..], Definition::fields);
            if let Some(left) = room.checked_sub(fields.len()) {
                *room = left;
                value.fields = fields.iter().map(|it| field(it, types, room)).collect();
            }
        }
    }
    value
}

fn field<'a>(field: &'a types::Field, types: &'a Types, room: &mut usize) -> Value<'a> {
    Value {
        name: field.name.as_deref(),
        offset: Some(field.offset),
        bits: field.bits.map(|bits| [bits.start, bits.end]),
        ..value(&field.ty, types, room)
    }
}
