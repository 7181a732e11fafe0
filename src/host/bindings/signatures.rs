//! The types of loaded kernels. Entries whose parameters have the same names and types share one.

use std::collections::HashMap;

use super::declarations::Declarations;
use super::names::Name;
use super::scalars::names_of;
use crate::types::{Scalar, Type};
use crate::util::hash::Hash;
use crate::util::text;

pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    /// `const float* x`.
    pub description: String,
}

pub struct Signature {
    /// That of its first entry; or if it is untyped, its types.
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// The C++ names of its entries. An untyped one has none.
    pub entries: Vec<String>,
    /// Its place among the untyped signatures, if another kernel differs from it only in names and pointees.
    pub untyped: Option<usize>,
}

#[derive(Default)]
pub struct Signatures {
    pub typed: Vec<Signature>,
    /// With no names for their parameters, and `void*` for each pointer.
    pub untyped: Vec<Signature>,
    places: HashMap<Vec<(String, Type)>, usize>,
}

impl Signatures {
    /// Returns its place among the typed ones.
    pub fn add(&mut self, name: Name, entry: &str, parameters: Vec<Parameter>) -> usize {
        let key = parameters.iter().map(|it| (it.name.key.clone(), it.ty.clone())).collect();
        let place = *self.places.entry(key).or_insert_with(|| {
            self.typed.push(Signature { name, parameters, entries: Vec::new(), untyped: None });
            self.typed.len() - 1
        });
        self.typed[place].entries.push(entry.to_owned());
        place
    }

    pub fn add_untyped(&mut self, declarations: &Declarations) {
        let mut users: HashMap<Vec<Type>, Vec<usize>> = HashMap::new();
        for (place, signature) in self.typed.iter().enumerate() {
            let types = signature.parameters.iter().map(|it| without_pointee(&it.ty));
            users.entry(types.collect()).or_default().push(place);
        }
        let mut shared = Vec::from_iter(users.into_iter().filter(|(_, users)| users.len() > 1));
        shared.sort();
        for (types, users) in shared {
            users.iter().for_each(|it| self.typed[*it].untyped = Some(self.untyped.len()));
            self.untyped.push(Signature::untyped(types, declarations));
        }
    }

    pub fn untyped_of(&self, signature: &Signature) -> Option<&Signature> {
        Some(&self.untyped[signature.untyped?])
    }
}

impl Signature {
    fn untyped(types: Vec<Type>, declarations: &Declarations) -> Self {
        const LONGEST_NAME: usize = 80;
        let word = |ty: &Type| match ty {
            Type::Scalar(scalar) => names_of(*scalar).rust,
            Type::Named(key) => &declarations[key].name.choices[0],
            _ => "ptr",
        };
        let key = format!("({})", text::join(&types, ", "));
        let mut words = text::join(types.iter().map(word), " ");
        if words.len() > LONGEST_NAME {
            words = format!("untyped x{}", &Hash::of_parts([&key]).short()[..8]);
        }
        let parameter = |(index, ty): (usize, Type)| Parameter {
            name: Name::new(&format!("arg{index}")),
            description: ty.to_string(),
            ty,
        };
        let parameters = types.into_iter().enumerate().map(parameter).collect();
        let name = Name { choices: vec![words], key };
        Self { name, parameters, entries: Vec::new(), untyped: None }
    }

    pub fn is_untyped(&self) -> bool {
        self.entries.is_empty()
    }

    /// A sentence for its comment. `quote` marks code.
    pub fn describe(&self, quote: impl Fn(&str) -> String) -> String {
        let list = text::join(self.parameters.iter().map(|it| &it.description), ", ");
        let list = quote(&format!("({list})"));
        match self.is_untyped() {
            true => format!("Any kernel that takes {list}, whatever its pointers point to."),
            false => {
                let entries = text::join_some(self.entries.iter().map(|it| quote(it)), 3);
                format!("The kernel type of {entries}, which takes {list}.")
            }
        }
    }
}

fn without_pointee(ty: &Type) -> Type {
    match ty {
        Type::Pointer(_) => Type::Pointer(Type::Void.into()),
        // C# and Rust have one type for both.
        Type::Scalar(Scalar::Char) => Type::Scalar(Scalar::I8),
        _ => ty.clone(),
    }
}
