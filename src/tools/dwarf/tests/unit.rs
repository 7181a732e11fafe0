//! Writes DWARF into PTX as nvcc does.

use gimli::{DwAt, DwTag};

use crate::util::text::join;

/// An entry's offset.
pub type Id = u32;

#[derive(Clone, Copy)]
pub enum Attribute<'a> {
    Name(&'a str),
    Symbol(&'a str),
    Of(Id),
    /// A member's offset.
    At(u8),
    Number(DwAt, u8),
    Value(i64),
}

const HEADER_SIZE: usize = 11;

/// Each entry has an abbreviation of its own.
#[derive(Default)]
pub struct Unit {
    entries: Vec<u8>,
    abbreviations: Vec<u8>,
    count: u32,
}

impl Unit {
    pub fn new() -> Self {
        let mut unit = Self::default();
        unit.open(gimli::DW_TAG_compile_unit, &[Attribute::Name("/home/someone/k.cu")]);
        unit
    }

    pub fn next_id(&self) -> Id {
        (HEADER_SIZE + self.entries.len()) as Id
    }

    pub fn add(&mut self, tag: DwTag, attributes: &[Attribute]) -> Id {
        self.parent(tag, attributes, tag, &[])
    }

    pub fn parent(
        &mut self,
        tag: DwTag,
        attributes: &[Attribute],
        child_tag: DwTag,
        children: &[&[Attribute]],
    ) -> Id {
        let id = self.open(tag, attributes);
        for child in children {
            self.add(child_tag, child);
        }
        self.entries.push(0);
        id
    }

    fn open(&mut self, tag: DwTag, attributes: &[Attribute]) -> Id {
        let id = self.next_id();
        self.count += 1;
        self.entries.extend(leb128(self.count));
        self.abbreviations.extend([leb128(self.count), leb128(tag.0.into()), vec![1]].concat());
        for attribute in attributes {
            let string = |text: &str| [text.as_bytes(), &[0]].concat();
            let (name, form, bytes) = match *attribute {
                Attribute::Name(text) => (gimli::DW_AT_name, gimli::DW_FORM_string, string(text)),
                Attribute::Symbol(text) => {
                    (gimli::DW_AT_MIPS_linkage_name, gimli::DW_FORM_string, string(text))
                }
                Attribute::Of(id) => {
                    (gimli::DW_AT_type, gimli::DW_FORM_ref4, id.to_le_bytes().into())
                }
                Attribute::At(offset) => {
                    let block = vec![2, gimli::DW_OP_plus_uconst.0, offset];
                    (gimli::DW_AT_data_member_location, gimli::DW_FORM_block1, block)
                }
                Attribute::Number(name, number) => (name, gimli::DW_FORM_data1, vec![number]),
                Attribute::Value(value) => {
                    (gimli::DW_AT_const_value, gimli::DW_FORM_data8, value.to_le_bytes().into())
                }
            };
            self.abbreviations.extend([leb128(name.0.into()), leb128(form.0.into())].concat());
            self.entries.extend(bytes);
        }
        self.abbreviations.extend([0, 0]);
        id
    }

    pub fn sections(&self) -> String {
        let (abbreviations, entries) =
            (join(&self.abbreviations, ","), join(&self.entries, "\n.b8 "));
        format!(
            ".section .debug_abbrev\n{{\n.b8 {abbreviations}\n.b8 0\n}}\n\
             .section .debug_info\n{{\n.b32 {}\n.b8 2,0\n.b32 .debug_abbrev\n.b8 8\n.b8 {entries}\n.b8 0\n}}\n",
            self.next_id() - 3
        )
    }
}

fn leb128(number: u32) -> Vec<u8> {
    match number >> 7 {
        0 => vec![number as u8],
        rest => [vec![number as u8 | 0x80], leb128(rest)].concat(),
    }
}
