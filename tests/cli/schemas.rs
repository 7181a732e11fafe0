//! The JSON Schemas say what the parser does: the same needs, and true examples.

use serde_json::{Value, json};

use crate::support::{Project, Run};

/// One kind of table: its file, its schema, and the way to it in [`smallest`].
const TABLES: [(&str, &str, &str); 9] = [
    ("kernels", "", ""),
    ("kernels", "/properties/policy", "/policy"),
    ("kernels", "/properties/override/items", "/override/0"),
    ("kernels", "/properties/kernel/items", "/kernel/0"),
    ("kernels", "/properties/binary/items", "/binary/0"),
    ("kernels", "/properties/bindings/items", "/bindings/0"),
    ("kernels", "/properties/host/items", "/host/0"),
    ("toolchains", "", ""),
    ("toolchains", "/properties/toolchain/additionalProperties", "/toolchain/portable"),
];

fn schema(file: &str, pointer: &str) -> Value {
    let path = format!("{}/schemas/{file}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let schema: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    schema.pointer(pointer).unwrap().clone()
}

/// A valid file with every kind of table.
fn smallest(file: &str) -> Value {
    match file {
        "kernels" => json!({
            "sources": ["gpu/*.cu"], "output": "ptx", "arch": "sm_75",
            "policy": { "max-ptx-version": "8.7" },
            "resources": "sm_86",
            "binary": [{ "output": "bin/{name}.fatbin", "arch": "sm_86" }],
            "bindings": [{ "language": "csharp", "path": "src/Kernels.g.cs" }],
            "host": [{ "files": ["src/*.cs"], "lookups": ["GetFunction"] }],
            "override": [{ "kernels": ["gemm_mma"] }],
            "kernel": [{ "name": "other", "source": "gpu/reduce.cu" }],
        }),
        _ => json!({ "toolchain": { "portable": { "cuda": "12.8" } } }),
    }
}

/// Runs `check` after `edit` has changed one table. It exits 1 for a valid project, as none is built.
fn check(file: &str, table: &str, edit: impl FnOnce(&mut Value)) -> Run {
    let project = Project::empty("project");
    project.write("gpu/gemm_mma.cu", "").write("gpu/reduce.cu", "").write("gpu/include/a.h", "");
    project.write("src/Program.cs", "").write("src/tests/Test.cs", "");
    for name in ["gemm_mma", "other"] {
        project.write(&format!("src/{name}.jl"), "").write(&format!("ptx/{name}.ptx"), "");
    }
    let mut edited = smallest(file);
    edit(edited.pointer_mut(table).unwrap());
    for name in ["kernels", "toolchains"] {
        let content = if name == file { edited.clone() } else { smallest(name) };
        project.write(&format!("{name}.toml"), toml::to_string(&content).unwrap());
    }
    project.json("check")
}

#[test]
fn the_parser_accepts_each_example_and_default_and_needs_each_required_key() {
    for (file, pointer, table) in TABLES {
        let (schema, valid) = (schema(file, pointer), smallest(file));
        for (key, property) in schema["properties"].as_object().unwrap() {
            let value = property.pointer("/examples/0").or(property.get("default"));
            let value = value.or(valid.get(key)).unwrap_or_else(|| panic!("no example of `{key}`"));
            let set = |table: &mut Value| {
                table[key] = value.clone();
                if key == "inputs" {
                    table["frozen"] = true.into();
                }
            };
            check(file, table, set).exits(1);
        }
        for key in schema["required"].as_array().unwrap().iter().filter_map(Value::as_str) {
            check(file, table, |table| drop(table.as_object_mut().unwrap().remove(key))).exits(2);
        }
    }
}
