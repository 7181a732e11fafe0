//! The C++ names and types behind a module's interface, which PTX itself does not show. No I/O.
//!
//! They are kept in a form that only a real change alters: typedefs are resolved, base classes are
//! part of what derives from them, and an integer is known by its size and sign.

pub mod compare;
mod declaration;
mod ty;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

pub use declaration::{Bits, Definition, Details, Field, Parameter, vector_align};
pub use ty::{Scalar, Type, without_numbers};

use crate::ptx::{Interface, Shape};

/// How deep types may nest. It bounds every recursion over them.
pub const DEEPEST: usize = 64;

pub const UNSOUND: &str =
    "holds a type that is not described, holds itself, or is smaller than its fields";

/// Entries and variables go by their names in the PTX.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Types {
    /// The parameters of each entry, and of each visible function.
    pub parameters: BTreeMap<String, Vec<Parameter>>,
    pub variables: BTreeMap<String, Type>,
    /// The variables that are `const`.
    pub constants: BTreeSet<String>,
    /// The C++ spelling of each mangled name, without parameters: `ns::scale<float>`.
    pub names: BTreeMap<String, String>,
    /// A struct that is only pointed to, and never looked into, has none.
    pub definitions: BTreeMap<String, Definition>,
    /// For each definition, unless an earlier release recorded it.
    pub details: BTreeMap<String, Details>,
    /// Why all or a part of a type, an entry or a variable is not described.
    pub gaps: BTreeMap<String, String>,
}

impl Types {
    /// Adds those of a module that is linked to this one. A name must mean one type in both.
    pub fn absorb(&mut self, other: &Self) {
        let Self { parameters, variables, constants, names, definitions, details, gaps } =
            other.clone();
        self.parameters.extend(parameters);
        self.variables.extend(variables);
        self.constants.extend(constants);
        self.names.extend(names);
        self.definitions.extend(definitions);
        self.details.extend(details);
        self.gaps.extend(gaps);
    }

    /// The size in bytes. It is `None` for `void`, and for a struct that has no definition.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Void => None,
            Type::Scalar(scalar) => Some(scalar.size()),
            Type::Pointer(_) => Some(8),
            Type::Array(element, length) => self.size_of(element)?.checked_mul(*length),
            Type::Named(name) => self.definitions.get(name).map(Definition::size),
        }
    }

    pub fn is_empty_struct(&self, ty: &Type) -> bool {
        matches!(ty, Type::Named(name) if matches!(self.definitions.get(name),
            Some(Definition::Struct { size: 1, fields }) if fields.is_empty()))
    }

    /// Whether they lack what an earlier release did not record.
    #[cfg(feature = "build")]
    pub fn are_partial(&self, interface: &Interface) -> bool {
        self.details.len() < self.definitions.len()
            || interface.initialised.iter().any(|name| !self.variables.contains_key(name))
    }

    /// Why these cannot be the types of `interface`. If there is no reason, then each entry and variable has types of the
    /// sizes that the PTX gives, each field lies within its struct, and no struct holds itself.
    pub fn disagreement(&self, interface: &Interface) -> Option<String> {
        let fits = |ty: &Type, shape: &Shape| self.size_of(ty) == shape.size();
        for entry in &interface.entries {
            let shapes = &entry.signature.parameters;
            let agrees = |own: &Vec<Parameter>| {
                own.len() == shapes.len()
                    && own.iter().zip(shapes).all(|(own, shape)| fits(&own.ty, shape))
            };
            if !self.parameters.get(&entry.name).is_some_and(agrees) {
                return Some(format!("the parameters of {} are not those of the PTX", entry.name));
            }
        }
        for (name, shape) in &interface.variables {
            if self.variables.get(name).is_some_and(|ty| !fits(ty, shape)) {
                return Some(format!("the size of {name} is not that of the PTX"));
            }
        }
        self.unsound().next().map(|name| format!("{name} {UNSOUND}"))
    }

    /// The definitions that are [`UNSOUND`].
    pub fn unsound(&self) -> impl Iterator<Item = &String> {
        let mut depths = HashMap::new();
        self.definitions.keys().filter(move |name| self.depth(name, DEEPEST, &mut depths).is_none())
    }

    /// How deep structs nest in `name`. `None` if that is more than `room`, or a field does not fit.
    fn depth<'a>(
        &'a self,
        name: &'a str,
        room: usize,
        known: &mut HashMap<&'a str, usize>,
    ) -> Option<usize> {
        if let Some(&depth) = known.get(name) {
            return (depth <= room).then_some(depth);
        }
        let (definition, room) = (self.definitions.get(name)?, room.checked_sub(1)?);
        let mut deepest = 0;
        for field in definition.fields() {
            let size = self.size_of(&field.ty)?;
            let end =
                field.offset.checked_add(field.bits.map_or(size, |bits| bits.end.div_ceil(8)))?;
            if end > definition.size() {
                return None;
            }
            if let Type::Named(inner) = field.ty.without_arrays() {
                deepest = deepest.max(self.depth(inner, room, known)?);
            }
        }
        known.insert(name, deepest + 1);
        Some(deepest + 1)
    }
}
