//! The structs, unions and enums of all modules, each once.
//!
//! Where modules disagree about a name, each has its own declaration. So in the types that come from here,
//! a [`Type::Named`] holds the key of a declaration: `Box`, or `Box (in gpu/crop.ptx)`.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::layout::{Layout, Measured};
use super::module::Module;
use super::names::Name;
use crate::types::{Definition, Field, Scalar, Type, Types, vector_align, without_numbers};
use crate::util::hash::Hash;
use crate::util::text;

/// .NET cannot load a struct that is much larger. No parameter comes near it.
const LARGEST: u64 = 1 << 26;

pub struct Declaration {
    pub name: Name,
    pub body: Body,
    /// Greater than that of each declaration that it holds by value.
    pub depth: usize,
    /// Whether a field holds or points to a declared type.
    pub names_others: bool,
}

impl Declaration {
    /// What follows its name in a comment.
    pub fn remark(&self) -> &'static str {
        if matches!(self.body, Body::Opaque) { ", which is only pointed to." } else { "" }
    }
}

pub enum Body {
    /// Only pointers to it occur.
    Opaque,
    Enum(Scalar, Vec<(Name, i128)>),
    Struct(Layout),
}

/// Each type's declaration, by the type's key.
pub type Declarations = BTreeMap<String, Declaration>;

/// What is known of a named type before it is laid out.
struct Draft {
    name: Name,
    definition: Option<Definition>,
    align: u64,
    is_unsigned: bool,
}

impl Draft {
    fn new(name: Name) -> Self {
        Self { name, definition: None, align: 1, is_unsigned: false }
    }
}

pub struct Collector<'a> {
    disputed: HashSet<&'a str>,
    drafts: BTreeMap<String, Draft>,
}

/// The module in which a type is written.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: &'a Name,
    pub types: &'a Types,
}

impl Origin<'_> {
    /// Whether each language can have a value of this type.
    pub fn can_hold(self, ty: &Type) -> bool {
        self.types.size_of(ty).is_some_and(|size| (1..=LARGEST).contains(&size))
    }
}

impl<'a> Collector<'a> {
    pub fn new(modules: &'a [Module]) -> Self {
        Self { disputed: disputed_names(modules), drafts: BTreeMap::new() }
    }

    pub fn add_definitions(&mut self, origin: Origin) {
        for (name, definition) in &origin.types.definitions {
            let mut definition = definition.clone();
            if let Definition::Struct { fields, .. } | Definition::Union { fields, .. } =
                &mut definition
            {
                // An empty member holds no data, and may lie on top of one that does.
                let is_empty = |field: &Field| origin.types.is_empty_struct(&field.ty);
                let end = |it: &Field| it.offset + origin.types.size_of(&it.ty).unwrap_or(0);
                let data = fields.iter().filter(|it| !is_empty(it)).map(|it| it.offset..end(it));
                let data: Vec<_> = data.collect();
                let is_hidden =
                    |it: &Field| is_empty(it) && data.iter().any(|d| d.contains(&it.offset));
                fields.retain(|field| origin.can_hold(&field.ty) && !is_hidden(field));
                fields.iter_mut().for_each(|field| field.ty = self.resolve(origin, &field.ty));
            }
            let (size, key) = (definition.size(), self.mention(origin, name));
            if let Some(draft) = self.drafts.get_mut(&key) {
                let details = origin.types.details.get(name);
                let align = details.map_or_else(|| vector_align(name, size), |it| it.align);
                draft.align = draft.align.max(align);
                draft.is_unsigned |= details.is_some_and(|it| it.unsigned);
                draft.definition = (1..=LARGEST).contains(&size).then_some(definition);
            }
        }
    }

    /// `ty`, with keys for names.
    pub fn resolve(&mut self, origin: Origin, ty: &Type) -> Type {
        match ty {
            Type::Void | Type::Scalar(_) => ty.clone(),
            Type::Named(name) => Type::Named(self.mention(origin, name)),
            Type::Array(element, length) => {
                Type::Array(self.resolve(origin, element).into(), *length)
            }
            Type::Pointer(target) => {
                let target = if origin.can_hold(target) { target } else { target.without_arrays() };
                Type::Pointer(self.resolve(origin, target).into())
            }
        }
    }

    /// Takes note of the alignment that the PTX gives a parameter of a resolved type.
    pub fn align(&mut self, ty: &Type, align: u64) {
        if let Type::Named(key) = ty
            && let Some(draft) = self.drafts.get_mut(key)
        {
            draft.align = draft.align.max(align);
        }
    }

    /// A struct for a parameter of which only the shape is known.
    pub fn bytes(&mut self, size: u64, align: u64) -> Type {
        let key = format!("bytes {size} align {align}");
        let field =
            Field { name: Some("bytes".into()), ty: Type::bytes(size), offset: 0, bits: None };
        let definition = Some(Definition::Struct { size, fields: vec![field] });
        let draft = Draft { definition, align, ..Draft::new(Name::new(&key)) };
        self.drafts.insert(key.clone(), draft);
        Type::Named(key)
    }

    fn mention(&mut self, origin: Origin, text: &str) -> String {
        let mut name = name_of(text, origin.types);
        if self.disputed.contains(text) {
            name = Name { key: qualified(text, origin.name), ..name.or_within(origin.name) };
        }
        let key = name.key.clone();
        self.drafts.entry(key.clone()).or_insert(Draft::new(name));
        key
    }

    pub fn finish(self) -> Declarations {
        let mut declarations = Declarations::new();
        self.drafts.keys().for_each(|key| self.declare(key, &mut declarations));
        declarations
    }

    /// Declares what it holds first. That ends, since no struct of sound [`Types`] holds itself.
    fn declare(&self, key: &str, declarations: &mut Declarations) {
        if declarations.contains_key(key) {
            return;
        }
        let (draft, mut depth) = (&self.drafts[key], 0);
        let mut names_others = false;
        for field in draft.definition.iter().flat_map(Definition::fields) {
            names_others |= field.ty.innermost_name().is_some();
            if let Type::Named(inner) = field.ty.without_arrays() {
                self.declare(inner, declarations);
                depth = depth.max(declarations[inner].depth + 1);
            }
        }
        let body = match &draft.definition {
            None => Body::Opaque,
            Some(Definition::Enum { size: size @ (1 | 2 | 4 | 8), values }) => {
                enumeration(*size, values, draft.is_unsigned)
            }
            Some(definition) => {
                let mut fields = Vec::new();
                for field in definition.fields() {
                    let (size, align) = measure(&field.ty, declarations);
                    fields.push(Measured { field, size, align });
                }
                let is_union = matches!(definition, Definition::Union { .. });
                Body::Struct(Layout::new(is_union, definition.size(), fields, draft.align))
            }
        };
        let name = draft.name.clone();
        declarations.insert(key.to_owned(), Declaration { name, body, depth, names_others });
    }
}

/// `Span<float>` and `Span<int>` are told apart by their fields, which a new entry does not change.
fn name_of(key: &str, types: &Types) -> Name {
    const LONGEST_FIELDS: usize = 40;
    let plain = without_numbers(key);
    let mut choices = vec![plain.clone()];
    let has_namesakes = plain != key || types.definitions.contains_key(&format!("{key}#2"));
    if has_namesakes && let Some(definition) = types.definitions.get(key) {
        let fields = definition.fields();
        let field_types = without_numbers(&text::join(fields.iter().map(|field| &field.ty), " "));
        if field_types.len() <= LONGEST_FIELDS {
            choices.push(format!("{plain} {field_types}"));
        }
        let layout = Hash::of_parts(fields.iter().map(|field| without_numbers(&field.to_string())));
        choices.push(format!("{plain} x{}", &layout.short()[..4]));
    }
    Name { choices, key: key.to_owned() }
}

fn qualified(name: &str, module: &Name) -> String {
    format!("{name} (in {})", module.key)
}

/// The key of what `module` defines as `name`.
pub fn key_in(declarations: &Declarations, name: &str, module: &Name) -> String {
    if declarations.contains_key(name) { name.to_owned() } else { qualified(name, module) }
}

/// The size and alignment of a resolved type.
pub fn measure(ty: &Type, declarations: &Declarations) -> (u64, u64) {
    match ty {
        Type::Void => (0, 1),
        Type::Scalar(scalar) => (scalar.size(), scalar.size()),
        Type::Pointer(_) => (8, 8),
        Type::Array(element, length) => {
            let (size, align) = measure(element, declarations);
            (size.saturating_mul(*length), align)
        }
        Type::Named(key) => match &declarations[key].body {
            Body::Opaque => (0, 1),
            Body::Enum(scalar, _) => (scalar.size(), scalar.size()),
            Body::Struct(layout) => (layout.size, layout.align),
        },
    }
}

/// One that names no underlying type is signed, unless a value needs the top bit.
fn enumeration(size: u64, values: &[(String, i64)], is_unsigned: bool) -> Body {
    let range = 1_i128 << (8 * size);
    let is_signed = !is_unsigned && values.iter().all(|(_, value)| i128::from(*value) < range / 2);
    let (signed, unsigned) = match size {
        1 => (Scalar::I8, Scalar::U8),
        2 => (Scalar::I16, Scalar::U16),
        4 => (Scalar::I32, Scalar::U32),
        _ => (Scalar::I64, Scalar::U64),
    };
    let (scalar, lowest) = if is_signed { (signed, -range / 2) } else { (unsigned, 0) };
    let numbers =
        values.iter().map(|(_, value)| (i128::from(*value) - lowest).rem_euclid(range) + lowest);
    let names = Name::list(values.iter().map(|(name, _)| &**name));
    Body::Enum(scalar, names.into_iter().zip(numbers).collect())
}

/// The names that two modules define differently, or alike but in terms of such a name.
fn disputed_names<'a>(modules: &'a [Module]) -> HashSet<&'a str> {
    let mut first: HashMap<&str, &Definition> = HashMap::new();
    let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
    let (mut pending, mut details) = (Vec::new(), HashMap::new());
    for (name, own) in modules.iter().filter_map(|it| it.types).flat_map(|it| &it.details) {
        let own = (own.align, own.unsigned);
        pending.extend((*details.entry(name).or_insert(own) != own).then_some(&**name));
    }
    let all = modules.iter().filter_map(|it| it.types).flat_map(|it| &it.definitions);
    for (name, definition) in all {
        match first.get(&**name) {
            None => drop(first.insert(name, definition)),
            Some(&other) if other != definition => pending.push(&**name),
            Some(_) => {
                let used = definition.fields().iter().filter_map(|it| it.ty.innermost_name());
                used.for_each(|used| users.entry(used).or_default().push(name));
            }
        }
    }
    let mut disputed = HashSet::new();
    while let Some(name) = pending.pop() {
        disputed.insert(name);
        pending.extend(users.remove(name).unwrap_or_default());
    }
    disputed
}
