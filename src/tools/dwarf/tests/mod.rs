//! What real toolkits write is tested in tests/cli/types.rs.

mod unit;

use gimli::*;
use serde_json::{Value, json};

use super::{read_types, spelling};
use crate::ptx::Module;
use unit::Attribute::{self, At, Name, Number, Of, Symbol};
use unit::{Id, Unit};

type Result<T> = std::result::Result<T, String>;

fn size(bytes: u8) -> Attribute<'static> {
    Number(DW_AT_byte_size, bytes)
}

fn int(unit: &mut Unit) -> Id {
    unit.add(DW_TAG_base_type, &[Name("int"), Number(DW_AT_encoding, DW_ATE_signed.0), size(4)])
}

fn structure(unit: &mut Unit, name: &str, bytes: u8, members: &[&[Attribute]]) -> Id {
    unit.parent(DW_TAG_structure_type, &[Name(name), size(bytes)], DW_TAG_member, members)
}

fn read(module: &str, debug_ptx: &str) -> Result<Value> {
    let module = Module::scan(format!(".version 8.0\n.target sm_75\n{module}").as_bytes());
    let types = read_types(debug_ptx, &module.unwrap().interface)?;
    Ok(serde_json::to_value(types).unwrap())
}

/// The types of an entry `k` with one parameter `x`, which has this size in the PTX.
fn read_parameter(mut unit: Unit, ty: Id, bytes: u8) -> Result<Value> {
    unit.parent(
        DW_TAG_subprogram,
        &[Symbol("k")],
        DW_TAG_formal_parameter,
        &[&[Name("x"), Of(ty)]],
    );
    read(&format!(".entry k(.param .align 4 .b8 x[{bytes}]) {{ ret; }}"), &unit.sections())
}

/// What is said of such a parameter that cannot be described.
fn gaps(unit: Unit, ty: Id, bytes: u8) -> String {
    read_parameter(unit, ty, bytes).unwrap()["gaps"].to_string()
}

#[test]
fn typedefs_and_qualifiers_are_resolved_and_a_reference_is_a_pointer() {
    let mut unit = Unit::new();
    let mut ty = int(&mut unit);
    for tag in [DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_reference_type] {
        ty = unit.add(tag, &[Of(ty)]);
    }
    assert_eq!(read_parameter(unit, ty, 8).unwrap()["parameters"], json!({"k": ["x: const int*"]}));
}

#[test]
fn bases_are_flattened_and_bits_count_from_the_lowest() {
    let mut unit = Unit::new();
    let int = int(&mut unit);
    let base = structure(&mut unit, "Base", 4, &[&[Name("id"), Of(int), At(0)]]);
    let half = structure(&mut unit, "__half", 2, &[]);
    let lengths: [&[_]; 2] = [&[Number(DW_AT_count, 2)], &[Number(DW_AT_count, 3)]];
    let grid = unit.parent(DW_TAG_array_type, &[Of(half)], DW_TAG_subrange_type, &lengths);
    let bits = [
        Name("bits"),
        Of(int),
        At(0),
        size(4),
        Number(DW_AT_bit_size, 3),
        Number(DW_AT_bit_offset, 19),
    ];
    let members: [&[_]; 3] =
        [&bits, &[Name("__b_4Base"), Of(base), At(4)], &[Name("grid"), Of(grid), At(8)]];
    let ty = structure(&mut unit, "_ZN2ns3AllE", 20, &members);

    let fields = ["bits: int at 1 bits 2..5", "id: int at 4", "grid: __half[2][3] at 8"];
    assert_eq!(
        read_parameter(unit, ty, 20).unwrap()["definitions"],
        json!({"All": {"kind": "struct", "size": 20, "fields": fields}})
    );
}

#[test]
fn a_struct_that_is_only_pointed_to_has_no_definition() {
    let mut unit = Unit::new();
    let opaque = structure(&mut unit, "Opaque", 0, &[]);
    let ty = unit.add(DW_TAG_pointer_type, &[Of(opaque)]);
    let types = read_parameter(unit, ty, 8).unwrap();
    assert_eq!(
        (&types["parameters"]["k"], &types["definitions"]),
        (&json!(["x: Opaque*"]), &json!({}))
    );
}

#[test]
fn a_variable_is_found_by_its_mangled_name_and_one_from_assembly_has_no_type() {
    let mut unit = Unit::new();
    let values: [&[_]; 1] = [&[Name("_ZN2ns4Mode4BackE"), Attribute::Value(-1)]];
    let mode =
        unit.parent(DW_TAG_enumeration_type, &[Name("Mode"), size(4)], DW_TAG_enumerator, &values);
    unit.add(DW_TAG_variable, &[Symbol("_ZN2ns4modeE"), Of(mode)]);
    let types = read(".global .u32 _ZN2ns4modeE;\n.global .u32 other;", &unit.sections()).unwrap();
    assert_eq!(types["variables"], json!({"_ZN2ns4modeE": "Mode"}));
    assert_eq!(types["names"], json!({"_ZN2ns4modeE": "ns::mode"}));
    assert_eq!(
        types["definitions"],
        json!({"Mode": {"kind": "enum", "size": 4, "values": [["Back", -1]]}})
    );
}

#[test]
fn a_large_parameter_that_is_never_used_is_bytes() {
    let mut unit = Unit::new();
    let large = structure(&mut unit, "Large", 200, &[]);
    unit.parent(
        DW_TAG_subprogram,
        &[Symbol("k")],
        DW_TAG_formal_parameter,
        &[&[Name("used"), Of(large)]],
    );
    let entry = ".entry k(.param .b8 k_param_0[200], .param .b8 k_param_1[200]) { mov.b64 %rd1, k_param_1; }";
    let debug_ptx = format!(".version 8.0\n.target sm_75, debug\n{entry}\n{}", unit.sections());
    assert_eq!(
        read(entry, &debug_ptx).unwrap()["parameters"]["k"],
        json!(["_: unsigned char[200]", "used: Large"])
    );
}

#[test]
fn both_toolkits_spellings_of_a_type_give_one_name() {
    for (twelve, thirteen, name) in [
        ("_ZN3geo5PointE", "Point", "Point"),
        ("_ZN3geo3RowIfLi3EEE", "Row<real,3>", "Row"),
        ("_ZN3geo3RowINS_5PointELi2EEE", "Row<Point,2>", "Row"),
        ("_ZN36_GLOBAL__N__910f7923_4_k_cu_49ad9c116HiddenE", "Hidden", "Hidden"),
    ] {
        assert_eq!(
            [twelve, thirteen].map(spelling::of_type),
            [Some(name.into()), Some(name.into())]
        );
    }
    for made_up in ["__C12", "<unnamed>", "lambda at /home/someone/k.cu"] {
        assert_eq!(spelling::of_type(made_up), None);
    }
}

#[test]
fn types_that_are_not_those_of_the_ptx_are_not_believed() {
    let mut unit = Unit::new();
    let ty = int(&mut unit);
    let missing = read(".entry k() { ret; }", &unit.sections());
    assert_eq!(missing.unwrap_err(), "the debug information does not describe k");
    let types = read_parameter(unit, ty, 8).unwrap();
    assert_eq!(types["parameters"]["k"], json!(["x: unsigned char[8]"]));
    assert_eq!(types["gaps"], json!({"k": "parameter 1 is known only as 8 bytes"}));
}

#[test]
fn a_tag_or_an_attribute_that_is_not_understood_is_named() {
    for (tag, attribute, named) in [
        (DW_TAG_variant_part, DW_AT_decl_line, "DW_TAG_variant_part"),
        (DW_TAG_member, DW_AT_endianity, "DW_AT_endianity"),
        (DW_TAG_subprogram, DW_AT_endianity, "{}"),
        (DW_TAG_member, DW_AT_decl_line, "{}"),
    ] {
        let mut unit = Unit::new();
        let child = [Name("a"), Of(int(&mut unit)), Number(attribute, 1)];
        let ty = unit.parent(DW_TAG_structure_type, &[Name("S"), size(4)], tag, &[&child]);
        assert!(gaps(unit, ty, 4).contains(named), "{named}");
    }
    let mut unit = Unit::new();
    let ty = unit.add(DW_TAG_atomic_type, &[]);
    assert!(gaps(unit, ty, 4).contains("DW_TAG_atomic_type"));
}

#[test]
fn damaged_sections_are_an_error() {
    for (sections, error) in [
        ("", "does not describe k"),
        (".section .debug_info { .b8 1", "cut short"),
        (".section .debug_info { .b8 1x }", "bad number"),
        (".section .debug_info { .b32 500 .b8 2,0 }", "damaged"),
    ] {
        let found = read(".entry k() { ret; }", sections).unwrap_err();
        assert!(found.contains(error), "{found}");
    }
    assert!(gaps(Unit::new(), 9999, 4).contains("the debug information is damaged"));
}

#[test]
fn a_type_that_holds_itself_is_not_described() {
    for (tag, error) in
        [(DW_TAG_typedef, "parts"), (DW_TAG_pointer_type, "nests"), (DW_TAG_array_type, "nests")]
    {
        let mut unit = Unit::new();
        let ty = unit.add(tag, &[Of(unit.next_id())]);
        assert!(gaps(unit, ty, 8).contains(error), "{tag}");
    }
    for (member, error) in [("field", "holds itself"), ("__b_4Loop", "nests")] {
        let mut unit = Unit::new();
        let own = unit.next_id();
        structure(&mut unit, "Loop", 8, &[&[Name(member), Of(own)]]);
        assert!(gaps(unit, own, 8).contains(error), "{member}");
    }
}

#[test]
fn bases_that_double_at_each_level_are_not_described() {
    let mut unit = Unit::new();
    let mut ty = structure(&mut unit, "Level", 1, &[]);
    for _ in 0..50 {
        ty =
            structure(&mut unit, "Level", 1, &[&[Name("__b_a"), Of(ty)], &[Name("__b_b"), Of(ty)]]);
    }
    assert!(gaps(unit, ty, 1).contains("parts"));
}
