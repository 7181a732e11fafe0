//! From DWARF's entries to `Types`, for what an interface reaches.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt::Display;

use gimli::DwTag;

use super::spelling;
use super::tree::{Attributes, Id, Node, Tree};
use crate::ptx::{Interface, names};
use crate::types::{Bits, DEEPEST, Definition, Field, Parameter, Scalar, Type, Types};

/// Bases and typedefs are read anew at each use, so a small file could ask for endless work.
const MOST_STEPS: usize = 1 << 22;
/// In a name that is made up from those of the types around it.
const LONGEST_OWNER: usize = 200;
/// What may stand in a struct, and takes no room there.
const IDLE_TAGS: [DwTag; 11] = [
    gimli::DW_TAG_class_type,
    gimli::DW_TAG_enumeration_type,
    gimli::DW_TAG_friend,
    gimli::DW_TAG_imported_declaration,
    gimli::DW_TAG_structure_type,
    gimli::DW_TAG_subprogram,
    gimli::DW_TAG_template_type_parameter,
    gimli::DW_TAG_template_value_parameter,
    gimli::DW_TAG_typedef,
    gimli::DW_TAG_union_type,
    gimli::DW_TAG_variable,
];
const DAMAGED: &str = "the debug information is damaged";

/// A parameter whose type cannot be read is `void`.
pub fn read(tree: &Tree, interface: &Interface) -> Result<Types> {
    let mut symbols: HashMap<(DwTag, Cow<str>), &Node> = HashMap::new();
    for node in tree.nodes.iter().filter(|node| !node.attributes.is_declaration) {
        if let Some(name) = node.attributes.linkage_name {
            symbols.entry((node.tag, names::stable(name))).or_insert(node);
        }
    }
    let (types, names, uses, pending, gap) = Default::default();
    let mut reader = Reader { tree, types, names, uses, pending, gap, steps_left: MOST_STEPS };

    // In the order of their names, so that moving code renames no type.
    let entries: BTreeSet<&String> = interface.entries.iter().map(|entry| &entry.name).collect();
    let functions: BTreeSet<&String> =
        interface.functions.iter().map(|entry| &entry.name).collect();
    for &name in entries.iter().chain(&functions) {
        match symbols.get(&(gimli::DW_TAG_subprogram, names::stable(name))) {
            Some(function) => reader.add_function(name, function)?,
            None if entries.contains(name) => {
                return Err(format!("the debug information does not describe {name}"));
            }
            None => {}
        }
    }
    for name in interface.variables.keys() {
        if let Some(variable) = symbols.get(&(gimli::DW_TAG_variable, names::stable(name))) {
            reader.attempt(name, |reader| reader.add_variable(name, variable));
        }
    }
    while let Some((name, node)) = reader.pending.pop_front() {
        if let Some(definition) = reader.attempt(&name, |it| it.definition(&name, node)).flatten() {
            reader.types.definitions.insert(name, definition);
        }
    }
    let all = entries.into_iter().chain(functions).chain(interface.variables.keys());
    let names = all.filter_map(|name| Some((name.clone(), spelling::of_symbol(name)?))).collect();
    Ok(Types { names, ..reader.types })
}

type Result<T> = std::result::Result<T, String>;

/// Where a type is used. One that has no name is called after its first use: `Params::flags`.
#[derive(Clone, Copy)]
struct Place<'a> {
    owner: &'a str,
    member: &'a str,
}

impl Place<'_> {
    fn name(self) -> String {
        let own = self.owner.rsplit("::").next().and_then(spelling::of_type);
        let owner = own.filter(|owner| owner.len() <= LONGEST_OWNER);
        format!("{}::{}", owner.as_deref().unwrap_or("unnamed"), self.member)
    }
}

struct Reader<'a> {
    tree: &'a Tree<'a>,
    types: Types,
    names: HashMap<Id, Type>,
    /// How many types asked for each name.
    uses: HashMap<String, usize>,
    /// The types that have a name, and no definition yet.
    pending: VecDeque<(String, &'a Node<'a>)>,
    /// What was passed over in the current attempt.
    gap: Option<String>,
    steps_left: usize,
}

impl<'a> Reader<'a> {
    /// Reads a type, or a part of an entry or a variable. What goes wrong there costs that alone.
    fn attempt<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let result = read(self).map_err(|cause| self.gap = Some(cause));
        self.types.gaps.extend(self.gap.take().map(|cause| (name.to_owned(), cause)));
        result.ok()
    }

    fn pass_over(&mut self, unknown: Option<impl Display>) {
        if let Some(unknown) = unknown {
            self.gap =
                Some(format!("the compiler describes it with {unknown}, which is not understood"));
        }
    }

    fn add_variable(&mut self, name: &str, variable: &'a Node<'a>) -> Result<()> {
        let place = Place { owner: &names::base(&names::stable(name)), member: "type" };
        let ty = self.type_of(variable, place)?;
        let (mut inner, mut is_const) = self.bare_type_of(variable)?;
        while let Some(array) = inner.filter(|it| !is_const && it.tag == gimli::DW_TAG_array_type) {
            (inner, is_const) = self.bare_type_of(array)?;
        }
        if is_const {
            self.types.constants.insert(name.to_owned());
        }
        self.types.variables.insert(name.to_owned(), ty);
        Ok(())
    }

    fn add_function(&mut self, symbol: &str, function: &'a Node<'a>) -> Result<()> {
        let (owner, mut parameters) = (names::base(&names::stable(symbol)), Vec::new());
        for node in self.children(function, &[gimli::DW_TAG_formal_parameter])? {
            let name = node.attributes.name.and_then(spelling::of_member);
            let place = Place { owner: &owner, member: name.as_deref().unwrap_or("parameter") };
            let read = self.attempt(symbol, |it| it.qualified_type_of(node, place, DEEPEST));
            let (ty, is_const) = read.unwrap_or((Type::Void, false));
            let points_to_const = is_const && matches!(ty, Type::Pointer(_));
            parameters.push(Parameter { name, ty, points_to_const });
        }
        self.types.parameters.insert(symbol.to_owned(), parameters);
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.ok_or_else(|| format!("the types have over {MOST_STEPS} parts"))?;
        Ok(())
    }

    fn children(&mut self, node: &'a Node<'a>, tags: &[DwTag]) -> Result<Vec<&'a Node<'a>>> {
        let children = self.tree.children(node);
        self.spend(children.len())?;
        // A function also holds its blocks, its labels and so on.
        if node.tag != gimli::DW_TAG_subprogram {
            let mut all = self.tree.children(node).map(|child| child.tag);
            self.pass_over(all.find(|tag| !tags.contains(tag) && !IDLE_TAGS.contains(tag)));
        }
        let children: Vec<_> = children.filter(|child| tags.contains(&child.tag)).collect();
        self.pass_over(children.iter().find_map(|child| child.attributes.unknown));
        Ok(children)
    }

    /// The type of `node` below its typedefs and qualifiers, and whether one of them is `const`. `None` is `void`.
    fn bare_type_of(&mut self, mut node: &'a Node<'a>) -> Result<(Option<&'a Node<'a>>, bool)> {
        let mut is_const = false;
        self.pass_over(node.attributes.unknown);
        while let Some(id) = node.attributes.ty {
            self.spend(1)?;
            node = self.tree.get(id).ok_or(DAMAGED)?;
            self.pass_over(node.attributes.unknown);
            match node.tag {
                gimli::DW_TAG_const_type => is_const = true,
                gimli::DW_TAG_typedef
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type => {}
                _ => return Ok((Some(node), is_const)),
            }
        }
        Ok((None, is_const))
    }

    fn type_of(&mut self, node: &'a Node<'a>, place: Place) -> Result<Type> {
        Ok(self.qualified_type_of(node, place, DEEPEST)?.0)
    }

    /// With whether it is `const` below all its pointers and arrays.
    fn qualified_type_of(
        &mut self,
        user: &'a Node<'a>,
        place: Place,
        room: usize,
    ) -> Result<(Type, bool)> {
        let room = room.checked_sub(1).ok_or_else(too_deep)?;
        let (node, is_const) = self.bare_type_of(user)?;
        let Some(node) = node else { return Ok((Type::Void, is_const)) };
        let ty = match node.tag {
            gimli::DW_TAG_unspecified_type | gimli::DW_TAG_subroutine_type => Type::Void,
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                let (target, is_const) = self.qualified_type_of(node, place, room)?;
                return Ok((Type::Pointer(Box::new(target)), is_const));
            }
            gimli::DW_TAG_array_type => {
                let dimensions = self.children(node, &[gimli::DW_TAG_subrange_type])?;
                let room =
                    room.checked_sub(dimensions.len().saturating_sub(1)).ok_or_else(too_deep)?;
                let (element, has_const) = self.qualified_type_of(node, place, room)?;
                let is_const =
                    has_const || is_const && !matches!(element.without_arrays(), Type::Pointer(_));
                let lengths = dimensions.iter().rev().map(|it| it.attributes.count.unwrap_or(0));
                let array = |inner, length| Type::Array(Box::new(inner), length);
                return Ok((lengths.fold(element, array), is_const));
            }
            gimli::DW_TAG_base_type => match scalar(&node.attributes) {
                Some(scalar) => Type::Scalar(scalar),
                None => self.named(node, place)?,
            },
            gimli::DW_TAG_union_type | gimli::DW_TAG_enumeration_type => self.named(node, place)?,
            _ if is_struct(node) => self.named(node, place)?,
            other => return Err(format!("it has a type of an unknown kind, {other}")),
        };
        Ok((ty, is_const))
    }

    /// A second type of one name, from another namespace or other template arguments, is `Name#2`.
    fn named(&mut self, node: &'a Node<'a>, place: Place) -> Result<Type> {
        if !self.names.contains_key(&node.id) {
            let own = node.attributes.name.and_then(spelling::of_type);
            let ty = match own.as_deref().map(str::parse) {
                Some(Ok(half @ Type::Scalar(Scalar::Half | Scalar::BFloat16))) => half,
                parsed => {
                    // A `long double` calls itself `double`.
                    let own = own.filter(|_| matches!(parsed, Some(Ok(Type::Named(_)))));
                    let mut name = own.unwrap_or_else(|| place.name());
                    let uses = self.uses.entry(name.clone()).or_default();
                    *uses += 1;
                    if *uses > 1 {
                        name += &format!("#{uses}");
                    }
                    self.pending.push_back((name.clone(), node));
                    Type::Named(name)
                }
            };
            self.names.insert(node.id, ty);
        }
        let ty = self.names[&node.id].clone();
        if let Type::Named(name) = &ty {
            self.spend(name.len() / 16)?;
        }
        Ok(ty)
    }

    /// `None` for a struct that the code only points to, of which the compiler tells nothing.
    fn definition(&mut self, name: &str, node: &'a Node<'a>) -> Result<Option<Definition>> {
        let size = node.attributes.byte_size.unwrap_or(0);
        if node.tag == gimli::DW_TAG_enumeration_type {
            let value = |node: &Node| {
                Some((spelling::of_enumerator(node.attributes.name?)?, node.attributes.value?))
            };
            let values: Option<_> =
                self.children(node, &[gimli::DW_TAG_enumerator])?.into_iter().map(value).collect();
            let values = values.ok_or_else(|| format!("a value of {name} cannot be read"))?;
            return Ok(Some(Definition::Enum { size, values }));
        }
        let mut fields = Vec::new();
        self.add_fields(name.split('#').next().unwrap_or(name), node, 0, DEEPEST, &mut fields)?;
        Ok(match node.tag {
            _ if size == 0 && fields.is_empty() => None,
            gimli::DW_TAG_union_type => Some(Definition::Union { size, fields }),
            _ => Some(Definition::Struct { size, fields }),
        })
    }

    /// Adds the fields of `node`, which starts `start` bytes into `owner`.
    fn add_fields(
        &mut self,
        owner: &str,
        node: &'a Node<'a>,
        start: u64,
        room: usize,
        fields: &mut Vec<Field>,
    ) -> Result<()> {
        let room = room.checked_sub(1).ok_or_else(too_deep)?;
        for member in self.children(node, &[gimli::DW_TAG_member, gimli::DW_TAG_inheritance])? {
            let Attributes { name, is_declaration, bit_size, unknown, .. } = member.attributes;
            let has_no_place = unknown == Some(gimli::DW_AT_data_member_location);
            // A static member, bits that only pad, or a virtual base.
            if is_declaration || name.is_none() && bit_size.is_some() || has_no_place {
                continue;
            }
            let (offset, bits) = position(&member.attributes, start).ok_or(DAMAGED)?;
            // A base, a virtual base, or an anonymous struct.
            let is_part =
                name.is_none_or(|name| name.starts_with("__b_") || name.starts_with("__v_"));
            let inner = self.bare_type_of(member)?.0.filter(|inner| is_struct(inner));
            // In a union, its fields would seem to overlap.
            if let Some(part) = inner.filter(|_| is_part && is_struct(node)) {
                self.add_fields(owner, part, offset, room, fields)?;
                continue;
            }
            self.spend(name.map_or(0, str::len) / 16)?;
            let name = name.and_then(spelling::of_member);
            let kind = if inner.is_some() { "struct" } else { "union" };
            let ty =
                self.type_of(member, Place { owner, member: name.as_deref().unwrap_or(kind) })?;
            fields.push(Field { name, ty, offset, bits });
        }
        Ok(())
    }
}

fn too_deep() -> String {
    format!("a type nests over {DEEPEST} deep")
}

fn is_struct(node: &Node) -> bool {
    matches!(node.tag, gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type)
}

/// A bit-field's offset is that of the byte that holds its lowest bit.
fn position(member: &Attributes, start: u64) -> Option<(u64, Option<Bits>)> {
    let offset = start.checked_add(member.offset.unwrap_or(0))?;
    let Some(width) = member.bit_size else { return Some((offset, None)) };
    let lowest = if let Some(bit) = member.data_bit_offset {
        start.checked_mul(8)?.checked_add(bit)?
    } else {
        let unit_end = offset.checked_add(member.byte_size?)?.checked_mul(8)?;
        unit_end.checked_add_signed(member.bit_offset?.checked_neg()?)?.checked_sub(width)?
    };
    Some((lowest / 8, Some(Bits { start: lowest % 8, end: lowest % 8 + width })))
}

fn scalar(base: &Attributes) -> Option<Scalar> {
    use Scalar::*;

    let family: &[Scalar] = match (base.encoding?, base.name) {
        (_, Some("char")) => &[Char],
        (_, Some("__bf16")) => &[BFloat16],
        (gimli::DW_ATE_boolean, _) => &[Bool],
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => &[I8, I16, I32, I64, I128],
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, _) => {
            &[U8, U16, U32, U64, U128]
        }
        (gimli::DW_ATE_float, _) => &[Half, F32, F64],
        _ => &[],
    };
    family.iter().copied().find(|scalar| Some(scalar.size()) == base.byte_size)
}
