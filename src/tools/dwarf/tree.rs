//! DWARF's entries in memory, with only the attributes that describe types.

use std::collections::HashMap;
use std::error::Error;

use gimli::AttributeValue::{
    DebugInfoRef, Encoding, Exprloc, Flag, Sdata, String as Text, UnitRef,
};
use gimli::{DebugAbbrev, DebugInfo, DwAt, DwTag, EndianSlice, LittleEndian, Operation};

use super::sections::Sections;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// An attribute can take no bytes, so without a limit a small file could take quadratic time.
const MOST_ATTRIBUTES: usize = 64;

/// Those that say nothing of a type's layout or meaning.
const IDLE_ATTRIBUTES: [DwAt; 15] = [
    gimli::DW_AT_abstract_origin,
    gimli::DW_AT_accessibility,
    gimli::DW_AT_address_class,
    gimli::DW_AT_artificial,
    gimli::DW_AT_calling_convention,
    gimli::DW_AT_decl_column,
    gimli::DW_AT_decl_file,
    gimli::DW_AT_decl_line,
    gimli::DW_AT_enum_class,
    gimli::DW_AT_export_symbols,
    gimli::DW_AT_external,
    gimli::DW_AT_location,
    gimli::DW_AT_prototyped,
    gimli::DW_AT_sibling,
    gimli::DW_AT_virtuality,
];

/// An entry's offset in `.debug_info`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(usize);

#[derive(Default)]
pub struct Attributes<'a> {
    pub name: Option<&'a str>,
    pub linkage_name: Option<&'a str>,
    pub ty: Option<Id>,
    pub is_declaration: bool,
    pub byte_size: Option<u64>,
    pub encoding: Option<gimli::DwAte>,
    /// Of an array's dimension.
    pub count: Option<u64>,
    /// Of an enumerator.
    pub value: Option<i64>,
    /// Of a member, in bytes.
    pub offset: Option<u64>,
    pub bit_size: Option<u64>,
    /// From the highest bit of the `byte_size` bytes at `offset`. In a packed struct it can be negative.
    pub bit_offset: Option<i64>,
    /// In place of both offsets: the lowest bit, from the start of the struct.
    pub data_bit_offset: Option<u64>,
    /// One that is not understood, or whose form is not.
    pub unknown: Option<DwAt>,
}

pub struct Node<'a> {
    pub id: Id,
    pub tag: DwTag,
    pub attributes: Attributes<'a>,
    children: Vec<usize>,
}

#[derive(Default)]
pub struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
    indices: HashMap<Id, usize>,
}

impl<'a> Tree<'a> {
    /// nvcc writes one unit, whatever the source includes.
    pub fn parse(sections: &'a Sections) -> Result<Self, Box<dyn Error>> {
        let mut tree = Self::default();
        let Some(unit) = DebugInfo::new(&sections.info, LittleEndian).units().next()? else {
            return Ok(tree);
        };
        let abbreviations =
            unit.abbreviations(&DebugAbbrev::new(&sections.abbreviations, LittleEndian))?;
        let (mut entries, mut parents) = (unit.entries(&abbreviations), Vec::<usize>::new());
        while let Some(entry) = entries.next_dfs()? {
            if entry.attrs().len() > MOST_ATTRIBUTES {
                return Err(format!("an entry has over {MOST_ATTRIBUTES} attributes").into());
            }
            let mut attributes = Attributes::default();
            for attribute in entry.attrs() {
                attributes.add(attribute, unit.encoding());
            }
            let (id, index) = (Id(entry.offset().0), tree.nodes.len());
            parents.truncate(usize::try_from(entry.depth()).unwrap_or(0));
            if let Some(&parent) = parents.last() {
                tree.nodes[parent].children.push(index);
            }
            parents.push(index);
            tree.indices.insert(id, index);
            tree.nodes.push(Node { id, tag: entry.tag(), attributes, children: Vec::new() });
        }
        Ok(tree)
    }

    pub fn get(&self, id: Id) -> Option<&Node<'a>> {
        self.indices.get(&id).map(|&index| &self.nodes[index])
    }

    pub fn children(&self, node: &Node) -> impl ExactSizeIterator<Item = &Node<'a>> {
        node.children.iter().map(|&index| &self.nodes[index])
    }
}

impl<'a> Attributes<'a> {
    fn add(&mut self, attribute: &gimli::Attribute<Bytes<'a>>, encoding: gimli::Encoding) {
        let signed = || match attribute.raw_value() {
            Sdata(value) => Some(value),
            other => other.udata_value().map(u64::cast_signed),
        };
        match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_name, Text(name)) => self.name = name.to_string().ok(),
            (gimli::DW_AT_MIPS_linkage_name | gimli::DW_AT_linkage_name, Text(name)) => {
                self.linkage_name = name.to_string().ok();
            }
            (gimli::DW_AT_type, UnitRef(offset)) => self.ty = Some(Id(offset.0)),
            (gimli::DW_AT_type, DebugInfoRef(offset)) => self.ty = Some(Id(offset.0)),
            (gimli::DW_AT_declaration, Flag(flag)) => self.is_declaration = flag,
            (gimli::DW_AT_byte_size, value) => self.byte_size = value.udata_value(),
            (gimli::DW_AT_encoding, Encoding(kind)) => self.encoding = Some(kind),
            (gimli::DW_AT_count, value) => self.count = value.udata_value(),
            (gimli::DW_AT_upper_bound, _) => {
                self.count = signed().and_then(|last| last.checked_add(1)?.try_into().ok());
            }
            (gimli::DW_AT_const_value, _) => self.value = signed(),
            (gimli::DW_AT_data_member_location, Exprloc(place)) => {
                match place.operations(encoding).next() {
                    Ok(Some(Operation::PlusConstant { value })) => self.offset = Some(value),
                    // That of a virtual base is computed.
                    _ => self.unknown = Some(attribute.name()),
                }
            }
            (gimli::DW_AT_data_member_location, value) => self.offset = value.udata_value(),
            (gimli::DW_AT_bit_size, value) => self.bit_size = value.udata_value(),
            (gimli::DW_AT_bit_offset, _) => self.bit_offset = signed(),
            (gimli::DW_AT_data_bit_offset, value) => self.data_bit_offset = value.udata_value(),
            (name, _) if IDLE_ATTRIBUTES.contains(&name) => {}
            (name, _) => self.unknown = Some(name),
        }
    }
}
