//! Follows the types of DWARF and the lowered C side by side, from each parameter and variable.
//!
//! Names cannot pair them: CUDA 13's DWARF has none but a type's own identifier.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::lowered::{Declared, Lowered, Record};
use crate::ptx::names;
use crate::types::{Definition, Details, Type, Types, vector_align};

/// Those that the C tells. It leaves out a struct that is only pointed to, unless the code looks into it.
///
/// `types` are sound.
pub fn find(types: &Types, lowered: &Lowered) -> BTreeMap<String, Details> {
    let parameters =
        types.parameters.iter().map(|(name, list)| (name, list.iter().map(|it| &it.ty).collect()));
    let variables = types.variables.iter().map(|(name, ty)| (name, vec![ty]));
    let mut pending: Vec<(&Type, &Declared)> = Vec::new();
    for (name, own) in parameters.chain(variables) {
        pending.extend(
            own.into_iter().zip(lowered.symbols.get(&*names::stable(name)).into_iter().flatten()),
        );
    }

    let mut finder = Finder { types, paired: HashMap::new(), details: BTreeMap::new() };
    while let Some((ty, declared)) = pending.pop() {
        let Some(name) = ty.innermost_name().filter(|it| !finder.paired.contains_key(it)) else {
            continue;
        };
        let record = lowered.record(declared).map(AsRef::as_ref);
        finder.paired.insert(name, (declared, record));
        for field in types.definitions.get(name).iter().flat_map(|it| it.fields()) {
            // An anonymous union's members stand among those of its struct.
            let member =
                field.name.as_ref().map_or(Some(declared), |it| record?.members.get(&**it));
            pending.extend(member.map(|member| (&field.ty, member)));
        }
    }
    let mut details = finder.all();
    details.retain(|name, _| {
        let is_enum = matches!(types.definitions[name], Definition::Enum { .. });
        finder.paired.get(&**name).is_some_and(|(_, record)| is_enum || record.is_some())
    });
    details
}

/// Gives each type that is not `known` the details that follow from its members.
pub fn complete(types: &Types, known: BTreeMap<String, Details>) -> BTreeMap<String, Details> {
    Finder { types, paired: HashMap::new(), details: known }.all()
}

/// What to record of a type's `demangled` name. Windows has `long long` where Linux has `long`.
pub fn spelling_of(name: &str, demangled: &str) -> Option<String> {
    Some(demangled.replace("long long", "long")).filter(|it| it != name)
}

struct Finder<'a> {
    types: &'a Types,
    /// The C has no record for a type of CUDA's own headers.
    paired: HashMap<&'a str, (&'a Declared<'a>, Option<&'a Record<'a>>)>,
    details: BTreeMap<String, Details>,
}

impl Finder<'_> {
    fn all(&mut self) -> BTreeMap<String, Details> {
        for name in self.types.definitions.keys() {
            self.align_of_named(name);
        }
        mem::take(&mut self.details)
    }

    fn align_of(&mut self, ty: &Type) -> u64 {
        match ty.without_arrays() {
            Type::Named(name) => self.align_of_named(name),
            other => self.types.size_of(other).unwrap_or(1),
        }
    }

    fn align_of_named(&mut self, name: &str) -> u64 {
        if let Some(known) = self.details.get(name) {
            return known.align;
        }
        let Some(definition) = self.types.definitions.get(name) else { return 1 };
        let (size, (declared, record)) =
            (definition.size(), self.paired.get(name).copied().unzip());
        let (record, is_named) = (record.flatten(), !name.contains("::"));
        let is_enum = matches!(definition, Definition::Enum { .. });
        let mut align = if is_enum { size } else { vector_align(name, size) };
        for field in definition.fields() {
            let member =
                record.zip(field.name.as_ref()).and_then(|(it, name)| it.members.get(&**name));
            let natural = self.align_of(&field.ty);
            let own =
                member.map_or(natural, |it| natural.min(it.pack.unwrap_or(natural)).max(it.align));
            align = align.max(own);
        }
        if is_named {
            align = align
                .max(record.map_or(0, |it| it.align))
                .max(declared.map_or(0, |it| it.type_align));
        }
        // No array could keep to more than divides the size.
        let align = align.clamp(1, 1 << size.max(1).trailing_zeros());
        let unsigned = is_enum && declared.is_some_and(|it| it.is_unsigned);
        let spelling =
            record.filter(|_| is_named).and_then(|it| names::demangle(&names::stable(it.tag)));
        let spelling = spelling.and_then(|it| spelling_of(name, &it));
        self.details.insert(name.to_owned(), Details { align, unsigned, spelling });
        align
    }
}
