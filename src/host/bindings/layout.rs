//! A struct's alignment, and members that reproduce its offsets.

use super::names::Name;
use crate::types::{Field, Type};
use crate::util::text;

pub struct Layout {
    pub is_union: bool,
    pub size: u64,
    pub align: u64,
    /// What the members alone would give it.
    pub natural_align: u64,
    /// There is at least one. C's rules give each its offset, if the misaligned ones are bytes.
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: Name,
    pub ty: Type,
    pub offset: u64,
    pub size: u64,
    pub kind: Kind,
    /// The C++ fields that it stands for.
    pub description: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Field,
    /// A field of a packed struct.
    Misaligned,
    /// Bytes that hold bit-fields, or fields that overlap.
    Shared,
    /// Bytes that only give the next member its offset, or the whole its size.
    Padding,
}

/// A field, with the size and alignment of its type.
pub struct Measured<'a> {
    pub field: &'a Field,
    pub size: u64,
    pub align: u64,
}

impl Measured<'_> {
    fn end(&self) -> u64 {
        self.field.offset + self.field.bits.map_or(self.size, |bits| bits.end.div_ceil(8))
    }
}

impl Member {
    /// The type to declare in a language that cannot place a field where it likes.
    pub fn aligned_type(&self) -> Type {
        if self.kind == Kind::Misaligned { Type::bytes(self.size) } else { self.ty.clone() }
    }

    fn padding(name: &str, offset: u64, size: u64) -> Self {
        let (name, description) = (Name::new(name), String::new());
        Self { name, ty: Type::bytes(size), offset, size, kind: Kind::Padding, description }
    }

    /// The member for fields that share bytes, or for one that shares none, and its alignment.
    fn of(first: &Measured, group: &[Measured], struct_size: u64) -> (Self, u64) {
        let offset = first.field.offset;
        let size = group.iter().map(Measured::end).fold(offset, u64::max) - offset;
        let name = first.field.name.as_deref().unwrap_or("anonymous");
        let (name, ty, kind) = if group.len() > 1 || first.field.bits.is_some() {
            (format!("{name} bits"), Type::bytes(size), Kind::Shared)
        } else if offset.is_multiple_of(first.align) && struct_size.is_multiple_of(first.align) {
            (name.to_owned(), first.field.ty.clone(), Kind::Field)
        } else {
            (name.to_owned(), first.field.ty.clone(), Kind::Misaligned)
        };
        let description = text::join(group.iter().map(|it| it.field), ", ");
        let member = Self { name: Name::new(&name), ty, offset, size, kind, description };
        (member, if kind == Kind::Field { first.align } else { 1 })
    }
}

impl Layout {
    /// `size` is not 0. `known_align` is what the types, the type's name or the PTX says, or 1.
    pub fn new(is_union: bool, size: u64, mut fields: Vec<Measured>, known_align: u64) -> Self {
        fields.retain(|it| it.end() > it.field.offset);
        fields.sort_by_key(|it| it.field.offset);
        let mut reach = 0;
        let groups = fields.chunk_by(|before, next| {
            reach = before.end().max(reach);
            !is_union && next.field.offset < reach
        });

        let (mut members, mut end, mut natural_align) = (Vec::new(), 0_u64, 1);
        for group in groups {
            let (member, align) = Member::of(&group[0], group, size);
            if !is_union && end.next_multiple_of(align) != member.offset {
                members.push(Member::padding("padding", end, member.offset - end));
            }
            end = end.max(member.offset + member.size);
            natural_align = natural_align.max(align);
            members.push(member);
        }

        let mut possible =
            (0..=size.trailing_zeros().min(MOST_ALIGN.ilog2())).map(|bits| 1 << bits);
        let least = natural_align.max(known_align).min(possible.clone().next_back().unwrap_or(1));
        let explains_size = |&align: &u64| align >= least && end.next_multiple_of(align) == size;
        let align = possible.find(explains_size).unwrap_or(least);
        if is_union || members.is_empty() {
            members.push(Member::padding("all bytes", 0, size));
        } else if end.next_multiple_of(align) != size {
            members.push(Member::padding("padding", end, size - end));
        }

        let names = Name::list(members.iter().map(|member| &*member.name.key));
        members.iter_mut().zip(names).for_each(|(member, name)| member.name = name);
        Self { is_union, size, align, natural_align, members }
    }

    /// The members that stand for something in C++.
    pub fn fields(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.kind != Kind::Padding)
    }
}

/// The most that MSVC allows.
const MOST_ALIGN: u64 = 8192;
