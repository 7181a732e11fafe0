//! A module's entries and variables, each with a name and resolved types.

use serde::Serialize;

use super::declarations::{Collector, Origin};
use super::names::Name;
use super::signatures::{Parameter, Signatures};
use crate::ptx::{self, Shape};
use crate::types::{Scalar, Type};
use crate::util::text;

pub struct Entry<'a> {
    pub name: Name,
    /// Its name in the PTX.
    pub symbol: &'a str,
    /// `ns::scale<float>(const float* x, int n)`.
    pub description: String,
    /// Its place among the typed signatures.
    pub signature: usize,
    pub bounds: Bounds,
    pub needs_dynamic_shared: bool,
}

pub struct Variable<'a> {
    pub name: Name,
    pub symbol: &'a str,
    pub ty: Type,
    pub size: u64,
    pub description: String,
}

/// What a launch must keep to.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Bounds {
    /// The most threads in a block, over all three dimensions.
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    pub required_cluster: Option<[u32; 3]>,
    pub max_cluster_blocks: Option<u32>,
    pub needs_cluster: bool,
}

impl<'a> Entry<'a> {
    pub fn new(
        entry: &'a ptx::Entry,
        origin: Origin,
        collector: &mut Collector,
        signatures: &mut Signatures,
    ) -> Self {
        let shapes = &entry.signature.parameters;
        let declared = |index: usize| origin.types.parameters.get(&entry.name)?.get(index);
        let text = |at| declared(at).and_then(|it| it.name.clone()).unwrap_or(format!("arg{at}"));
        let texts: Vec<String> = (0..shapes.len()).map(text).collect();
        let mut parameters = Vec::new();
        for (index, name) in Name::list(texts.iter().map(String::as_str)).into_iter().enumerate() {
            let (shape, declared) = (&shapes[index], declared(index));
            let align = shape.align().unwrap_or(1);
            let ty = match (declared, scalar(shape), shape.size()) {
                // An array stands for what was not described, and C could not pass one.
                (Some(it), ..) if origin.can_hold(&it.ty) && !matches!(it.ty, Type::Array(..)) => {
                    collector.resolve(origin, &it.ty)
                }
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
            signature: signatures.add(name.or_within(origin.name), &spelled, parameters),
            name,
            symbol: &entry.name,
            description: format!("{spelled}({list})"),
            bounds: Bounds::new(&entry.signature.bounds),
            needs_dynamic_shared: entry.signature.needs_dynamic_shared,
        }
    }
}

impl<'a> Variable<'a> {
    pub fn new(symbol: &'a str, shape: &Shape, origin: Origin, collector: &mut Collector) -> Self {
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
    pub fn is_about_clusters(&self) -> bool {
        self.needs_cluster || self.required_cluster.is_some() || self.max_cluster_blocks.is_some()
    }

    /// Whether each launch that keeps to `stricter` keeps to these.
    pub fn allow(self, stricter: Self) -> bool {
        let most = |bounds: Self| bounds.max_threads.unwrap_or(u32::MAX);
        most(self) >= most(stricter)
            && Self { max_threads: stricter.max_threads, ..self } == stricter
    }

    fn new(directives: &[String]) -> Self {
        let mut bounds = Self::default();
        for directive in directives {
            let (name, sizes) = directive.split_once(' ').unwrap_or((directive, ""));
            let mut sizes = sizes.split('x').map(|size| size.parse().ok());
            let [x, y, z] = [(); 3].map(|()| sizes.next().unwrap_or(Some(1)));
            let sizes = x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]);
            let product = sizes.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
            match name {
                "maxntid" => bounds.max_threads = product.map(|most| most.min(1024)),
                "reqntid" => bounds.required_block = sizes,
                "reqnctapercluster" => bounds.required_cluster = sizes,
                "maxclusterrank" => bounds.max_cluster_blocks = product,
                "explicitcluster" => bounds.needs_cluster = true,
                _ => {}
            }
        }
        // Then the grid counts clusters, whose size is none of the launch's business.
        if directives.iter().any(|it| it == "blocksareclusters") {
            (bounds.required_cluster, bounds.needs_cluster) = (None, false);
        }
        bounds
    }
}
