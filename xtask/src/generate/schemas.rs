//! JSON Schemas of both TOML files, for editors.
//!
//! They know the keys and their shapes, and are as lenient as the parser about how a value is typed.

use ptxbuild::internals::{Key, Scope, Shape};
use serde_json::{Value, json};

use super::File;

pub fn files() -> [File; 2] {
    [("kernels", Scope::Top), ("toolchains", Scope::Toolchains)].map(|(name, scope)| {
        let mut schema = table(scope);
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        schema["$comment"] = json!("`cargo xtask generate` writes this file.");
        schema["title"] = json!(format!("ptxbuild's {name}.toml"));
        (format!("schemas/{name}.schema.json"), format!("{schema:#}\n"))
    })
}

fn table(scope: Scope) -> Value {
    let required: Value = scope.keys().filter(|key| key.is_required).map(|key| key.name).collect();
    let properties: Value = scope.keys().map(|key| (key.name, property(key))).collect();
    json!({ "type": "object", "additionalProperties": false, "required": required, "properties": properties })
}

fn property(key: &Key) -> Value {
    let example: toml::Table = key.example.parse().expect("an example is a line of TOML");
    let example = example.get(key.name);
    let mut schema = match key.shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Texts => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
        Shape::Version => json!({ "type": ["string", "number"] }),
        Shape::Versions => {
            json!({ "type": ["array", "string", "number"], "items": { "type": ["string", "number"] } })
        }
        Shape::Bytes => json!({ "type": ["integer", "string"] }),
        Shape::Switch => json!({ "type": "boolean", "default": example }),
        Shape::TextOrFalse => json!({ "type": ["string", "boolean"], "not": { "const": true } }),
        Shape::SwitchOrVersions => {
            json!({ "type": ["boolean", "array", "string", "number"], "items": { "type": ["string", "number"] } })
        }
        Shape::Table(scope) => table(scope),
        Shape::Tables(scope) => json!({ "type": "array", "items": table(scope) }),
        Shape::NamedTables(scope) => {
            json!({ "type": "object", "minProperties": 1, "additionalProperties": table(scope) })
        }
    };
    schema["description"] = json!(without_links(key.description));
    if example.is_some() && schema.get("default").is_none() {
        schema["examples"] = json!([example]);
    }
    schema
}

/// An editor cannot follow a link into the manual, so only its words stay.
fn without_links(markdown: &str) -> String {
    let Some((before, after)) = markdown.split_once("](") else { return markdown.to_owned() };
    let (before, words) = before.rsplit_once('[').expect("a link starts with [");
    let (_, after) = after.split_once(')').expect("a link ends with )");
    format!("{before}{words}{}", without_links(after))
}
