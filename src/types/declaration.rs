//! Parameters, fields, and what a named type is made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Type;
use crate::util::text::{self, Invalid};

const UNNAMED: &str = "_";

/// Written `x: const float*`. The parameters of a pack share one name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: Type,
    /// This is only for people to read, and is no part of the contract.
    pub points_to_const: bool,
}

/// Written `h: int at 4`, or for a bit-field `flag: int at 4 bits 3..5`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    /// An anonymous union has none, nor has an anonymous struct in a union.
    pub name: Option<String>,
    pub ty: Type,
    pub offset: u64,
    /// Counted from the lowest bit of the byte at `offset`.
    pub bits: Option<Bits>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bits {
    pub start: u64,
    pub end: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Definition {
    Struct { size: u64, fields: Vec<Field> },
    Union { size: u64, fields: Vec<Field> },
    Enum { size: u64, values: Vec<(String, i64)> },
}

/// What DWARF does not tell of a named type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Details {
    pub align: u64,
    /// Of an enum's underlying type.
    #[serde(default)]
    pub unsigned: bool,
    /// With its namespaces and template arguments, if it has any: `geo::Row<float, 3>`.
    pub spelling: Option<String>,
}

/// The alignment of one of CUDA's vector types, or 1.
pub fn vector_align(name: &str, size: u64) -> u64 {
    const ELEMENTS: [&str; 7] = ["char", "short", "int", "long", "longlong", "float", "double"];
    let (name, most) = match name.strip_suffix("_32a") {
        Some(name) => (name, 32),
        None => (name.trim_end_matches("_16a").trim_end_matches("_raw"), 16),
    };
    let element = name.strip_suffix(['2', '4']).map(|it| it.strip_prefix('u').unwrap_or(it));
    let is_vector = element.is_some_and(|it| ELEMENTS.contains(&it))
        || ["__half2", "__nv_bfloat162"].contains(&name);
    if is_vector && size.is_power_of_two() { size.min(most) } else { 1 }
}

impl Definition {
    pub fn size(&self) -> u64 {
        let (Self::Struct { size, .. } | Self::Union { size, .. } | Self::Enum { size, .. }) = self;
        *size
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Struct { fields, .. } | Self::Union { fields, .. } => fields,
            Self::Enum { .. } => &[],
        }
    }
}

impl Parameter {
    /// The type as C++ spells it, with its `const`.
    pub fn spelled_type(&self) -> String {
        format!("{}{}", if self.points_to_const { "const " } else { "" }, self.ty)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name.as_deref().unwrap_or(UNNAMED), self.spelled_type())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} at {}", self.name.as_deref().unwrap_or(UNNAMED), self.ty, self.offset)?;
        self.bits.map_or(Ok(()), |Bits { start, end }| write!(f, " bits {start}..{end}"))
    }
}

fn split_name(text: &str) -> Option<(Option<String>, &str)> {
    let (name, rest) = text.split_once(": ")?;
    Some(((name != UNNAMED).then(|| name.to_owned()), rest))
}

impl FromStr for Parameter {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = || Invalid::not(text, "a parameter", "one looks like x: float*");
        let (name, ty) = split_name(text).ok_or_else(invalid)?;
        let bare = ty.strip_prefix("const ");
        Ok(Self { name, ty: bare.unwrap_or(ty).parse()?, points_to_const: bare.is_some() })
    }
}

impl FromStr for Field {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parse = || {
            let (name, rest) = split_name(text)?;
            let (ty, place) = rest.rsplit_once(" at ")?;
            let (offset, bits) = match place.split_once(" bits ") {
                Some((offset, bits)) => {
                    let (start, end) = bits.split_once("..")?;
                    (offset, Some(Bits { start: start.parse().ok()?, end: end.parse().ok()? }))
                }
                None => (place, None),
            };
            Some(Self { name, ty: ty.parse().ok()?, offset: offset.parse().ok()?, bits })
        };
        parse().ok_or_else(|| Invalid::not(text, "a field", "one looks like h: int at 4"))
    }
}

text::serde_as_text!(Parameter, Field);
