//! What the bindings say in every language.

use std::collections::BTreeSet;

use serde::Serialize;

use super::declarations::{Body, Collector, Declarations, Origin};
use super::module::{File, Module};
use super::names::Name;
use crate::ptx::{self, Shape};
use crate::types::{Scalar, Type, Types};
use crate::util::text;

pub struct Model<'a> {
    pub modules: Vec<Bound<'a>>,
    pub declarations: Declarations,
}

/// A module, with a name and a resolved type for all that it offers.
pub struct Bound<'a> {
    pub name: Name,
    pub source: &'a Module<'a>,
    pub binaries: Vec<(Name, &'a File<'a>)>,
    pub entries: Vec<Entry<'a>>,
    pub variables: Vec<Variable<'a>>,
}

pub struct Entry<'a> {
    pub name: Name,
    /// Its name in the PTX.
    pub symbol: &'a str,
    /// `ns::scale<float>(const float* x, int n)`.
    pub description: String,
    pub parameters: Vec<Parameter>,
    pub bounds: Bounds,
    pub needs_dynamic_shared: bool,
}

pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    /// `const float* x`.
    pub description: String,
}

pub struct Variable<'a> {
    pub name: Name,
    pub symbol: &'a str,
    pub ty: Type,
    pub size: u64,
    pub description: String,
}

/// What a launch must keep to.
#[derive(Default, Serialize)]
pub struct Bounds {
    /// The most threads in a block, over all three dimensions.
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    pub required_cluster: Option<[u32; 3]>,
    pub max_cluster_blocks: Option<u32>,
    pub needs_cluster: bool,
}

impl<'a> Model<'a> {
    pub fn new(modules: &'a [Module<'a>]) -> Self {
        let mut collector = Collector::new(modules);
        let modules = modules.iter().map(|module| Bound::new(module, &mut collector)).collect();
        Self { modules, declarations: collector.finish() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.modules.iter().flat_map(|module| &module.entries)
    }

    /// The types of all parameters and members and of the variables' elements, and those within them.
    pub fn types(&self) -> BTreeSet<&Type> {
        let mut pending: Vec<&Type> = Vec::new();
        pending.extend(self.entries().flat_map(|entry| &entry.parameters).map(|it| &it.ty));
        let variables = self.modules.iter().flat_map(|module| &module.variables);
        pending.extend(variables.map(|variable| variable.ty.without_arrays()));
        for declaration in self.declarations.values() {
            if let Body::Struct(layout) = &declaration.body {
                pending.extend(layout.members.iter().map(|member| &member.ty));
            }
        }
        let mut types = BTreeSet::new();
        while let Some(ty) = pending.pop() {
            if let (true, Type::Pointer(inner) | Type::Array(inner, _)) = (types.insert(ty), ty) {
                pending.push(inner);
            }
        }
        types
    }
}

impl<'a> Bound<'a> {
    fn new(source: &'a Module<'a>, collector: &mut Collector) -> Self {
        let (kernel, path) = (source.kernel, source.ptx.path.as_str());
        let with_target = format!("{kernel} {}", source.interface.target);
        let choices =
            vec![kernel.to_owned(), with_target, path.trim_end_matches(".ptx").to_owned()];
        let name = Name { choices, key: path.to_owned() };

        let no_types = Types::default();
        let origin = Origin { name: &name, types: source.types.unwrap_or(&no_types) };
        collector.add_definitions(origin);
        let entries = source.interface.entries.iter();
        let entries = entries.map(|entry| Entry::new(entry, origin, collector)).collect();
        let variables = source.variables();
        let variables =
            variables.map(|(name, shape)| Variable::new(name, shape, origin, collector)).collect();
        let binaries = source.binaries.iter().map(|(arch, file)| {
            let kind = arch.map_or("fatbin".to_owned(), |arch| format!("cubin {arch}"));
            let key = file.path.to_string();
            (Name { choices: vec![kind, key.clone()], key }, file)
        });
        Self { name, source, binaries: binaries.collect(), entries, variables }
    }
}

impl<'a> Entry<'a> {
    fn new(entry: &'a ptx::Entry, origin: Origin, collector: &mut Collector) -> Self {
        let shapes = &entry.signature.parameters;
        let declared = |index: usize| origin.types.parameters.get(&entry.name)?.get(index);
        let text = |at| declared(at).and_then(|it| it.name.clone()).unwrap_or(format!("arg{at}"));
        let texts: Vec<String> = (0..shapes.len()).map(text).collect();
        let mut parameters = Vec::new();
        for (index, name) in Name::list(texts.iter().map(String::as_str)).into_iter().enumerate() {
            let (shape, declared) = (&shapes[index], declared(index));
            let align = shape.align().unwrap_or(1);
            let ty = match (declared, scalar(shape), shape.size()) {
                (Some(it), ..) if origin.can_hold(&it.ty) => collector.resolve(origin, &it.ty),
                (_, Some(scalar), _) => Type::Scalar(scalar),
                // A texture or a sampler is passed as a handle.
                (_, _, None) => Type::Scalar(Scalar::U64),
                (_, _, Some(size)) => collector.bytes(size.max(1), align),
            };
            collector.align(&ty, align);
            let spelled = declared.map_or_else(|| shape.to_string(), |it| it.spelled_type());
            let description = format!("{spelled} {}", texts[index]);
            parameters.push(Parameter { name, ty, description });
        }

        let mut name = name_of(&entry.name, origin);
        let spelled = name.choices[0].clone();
        if spelled != entry.name {
            // It may be one of several overloads.
            let types = text::join(parameters.iter().map(|it| &it.ty), " ");
            let types = if types.is_empty() { "void" } else { &types };
            name.choices.push(format!("{spelled} {types}"));
        }
        let list = text::join(parameters.iter().map(|it| &it.description), ", ");
        Self {
            name,
            symbol: &entry.name,
            description: format!("{spelled}({list})"),
            parameters,
            bounds: Bounds::new(&entry.signature.bounds),
            needs_dynamic_shared: entry.signature.needs_dynamic_shared,
        }
    }
}

impl<'a> Variable<'a> {
    fn new(symbol: &'a str, shape: &Shape, origin: Origin, collector: &mut Collector) -> Self {
        let (declared, size) = (origin.types.variables.get(symbol), shape.size().unwrap_or(0));
        let ty = match (declared, scalar(shape)) {
            (Some(ty), _) if size > 0 && origin.can_hold(ty.without_arrays()) => {
                collector.resolve(origin, ty)
            }
            (_, Some(scalar)) => Type::Scalar(scalar),
            _ if size == 0 => Type::Scalar(Scalar::U8),
            _ => Type::bytes(size),
        };
        let name = name_of(symbol, origin);
        let spelled = declared.map_or_else(|| shape.to_string(), Type::to_string);
        Self { description: format!("{spelled} {}", name.choices[0]), name, symbol, ty, size }
    }
}

fn name_of(symbol: &str, origin: Origin) -> Name {
    let spelled = origin.types.names.get(symbol).map_or(symbol, String::as_str);
    Name { choices: vec![spelled.to_owned()], key: symbol.to_owned() }
}

/// What stands for a shape when there are no types. PTX writes an `int` as `u32`, and a pointer as `u64`.
pub fn scalar(shape: &Shape) -> Option<Scalar> {
    Some(match shape.as_str() {
        "u8" | "b8" => Scalar::U8,
        "u16" | "b16" => Scalar::U16,
        "u32" | "b32" => Scalar::U32,
        "u64" | "b64" => Scalar::U64,
        "s8" => Scalar::I8,
        "s16" => Scalar::I16,
        "s32" => Scalar::I32,
        "s64" => Scalar::I64,
        "f16" => Scalar::Half,
        "f32" => Scalar::F32,
        "f64" => Scalar::F64,
        _ => return None,
    })
}

impl Bounds {
    fn new(directives: &[String]) -> Self {
        let mut bounds = Self::default();
        for directive in directives {
            let (name, sizes) = directive.split_once(' ').unwrap_or((directive, ""));
            let mut sizes = sizes.split('x').map(|size| size.parse().ok());
            let [x, y, z] = [(); 3].map(|()| sizes.next().unwrap_or(Some(1)));
            let sizes = x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]);
            let product = sizes.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
            match name {
                "maxntid" => bounds.max_threads = product,
                "reqntid" => bounds.required_block = sizes,
                "reqnctapercluster" => bounds.required_cluster = sizes,
                "maxclusterrank" => bounds.max_cluster_blocks = product,
                "explicitcluster" => bounds.needs_cluster = true,
                _ => {}
            }
        }
        bounds
    }
}
