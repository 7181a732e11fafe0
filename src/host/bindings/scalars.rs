//! What each language calls each scalar.

use crate::types::Scalar;

pub struct ScalarNames {
    /// `$` stands for the prefix.
    pub c: &'static str,
    pub csharp: &'static str,
    pub rust: &'static str,
}

pub fn names_of(scalar: Scalar) -> ScalarNames {
    let (c, csharp, rust) = match scalar {
        Scalar::Bool => ("bool", "bool", "bool"),
        Scalar::Char => ("char", "sbyte", "i8"),
        Scalar::I8 => ("int8_t", "sbyte", "i8"),
        Scalar::U8 => ("uint8_t", "byte", "u8"),
        Scalar::I16 => ("int16_t", "short", "i16"),
        Scalar::U16 => ("uint16_t", "ushort", "u16"),
        Scalar::I32 => ("int32_t", "int", "i32"),
        Scalar::U32 => ("uint32_t", "uint", "u32"),
        Scalar::I64 => ("int64_t", "long", "i64"),
        Scalar::U64 => ("uint64_t", "ulong", "u64"),
        Scalar::I128 => ("$_int128", "Int128", "i128"),
        Scalar::U128 => ("$_uint128", "UInt128", "u128"),
        Scalar::Half => ("$_half", "Half", "Half"),
        Scalar::BFloat16 => ("$_bfloat16", "BFloat16", "BFloat16"),
        Scalar::F32 => ("float", "float", "f32"),
        Scalar::F64 => ("double", "double", "f64"),
    };
    ScalarNames { c, csharp, rust }
}
