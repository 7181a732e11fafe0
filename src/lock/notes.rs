//! The lines of a record that other steps than its compile give: its types and its resources.
//!
//! One branch may turn them on while another changes the kernel, and git merges that with no conflict.
//! So each group ends in a hash that ties it to the record. One that does not match is not read.

use super::{Record, Resources};
use crate::ptx::Interface;
use crate::types::{Definition, Details, Types};
use crate::util::hash::Hash;
use crate::util::text::{self, toml_string};

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", text::join(items.into_iter().map(|item| toml_string(&item.to_string())), ", "))
}

pub fn of_types(types: &Types) -> Vec<String> {
    let Types { parameters, variables, constants, names, definitions, details, gaps } = types;
    let line = |table: &str, name: &str, value: String| {
        format!("types.{table}.{} = {value}", toml_string(name))
    };
    let mut lines = Vec::new();
    lines.extend(names.iter().map(|(name, spelling)| line("names", name, toml_string(spelling))));
    lines.extend(
        parameters.iter().map(|(name, parameters)| line("parameters", name, list(parameters))),
    );
    lines.extend(
        variables.iter().map(|(name, ty)| line("variables", name, toml_string(&ty.to_string()))),
    );
    lines.extend(definitions.iter().map(|(name, own)| line("definitions", name, definition(own))));
    lines.extend(details.iter().map(|(name, own)| line("details", name, of_details(own))));
    lines.extend(gaps.iter().map(|(name, cause)| line("gaps", name, toml_string(cause))));
    if !constants.is_empty() {
        lines.push(format!("types.constants = {}", list(constants)));
    }
    lines
}

fn of_details(Details { align, unsigned, spelling }: &Details) -> String {
    let unsigned = if *unsigned { ", unsigned = true" } else { "" };
    let spelling = spelling.as_ref().map(|it| format!(", spelling = {}", toml_string(it)));
    format!("{{ align = {align}{unsigned}{} }}", spelling.unwrap_or_default())
}

fn definition(definition: &Definition) -> String {
    let (kind, content) = match definition {
        Definition::Struct { fields, .. } => ("struct", format!("fields = {}", list(fields))),
        Definition::Union { fields, .. } => ("union", format!("fields = {}", list(fields))),
        Definition::Enum { values, .. } => {
            let values =
                values.iter().map(|(name, value)| format!("[{}, {value}]", toml_string(name)));
            ("enum", format!("values = [{}]", text::join(values, ", ")))
        }
    };
    format!("{{ kind = \"{kind}\", size = {}, {content} }}", definition.size())
}

pub fn of_interface(interface: &Interface) -> Vec<String> {
    let line = |table: &str, name: &str, value: String| {
        format!("{table}.{} = {}", toml_string(name), toml_string(&value))
    };
    let mut lines = Vec::new();
    for (table, list) in [("entries", &interface.entries), ("functions", &interface.functions)] {
        lines.extend(list.iter().map(|it| line(table, &it.name, it.signature.to_string())));
    }
    for (name, shape) in &interface.variables {
        let table = if interface.initialised.contains(name) { "initialised" } else { "variables" };
        lines.push(line(table, name, shape.to_string()));
    }
    lines
}

pub fn of_resources(resources: &Resources) -> Vec<String> {
    let mut lines = Vec::new();
    for (gpu, entries) in resources {
        if entries.is_empty() {
            lines.push(format!("resources.{gpu} = {{}}"));
        }
        lines.extend(
            entries.iter().map(|(name, usage)| {
                format!("resources.{gpu}.{} = \"{usage}\"", toml_string(name))
            }),
        );
    }
    lines
}

pub fn seal(record: &Record, lines: &[String]) -> Hash {
    let identity = match record.compilation() {
        Some(compiled) => vec![compiled.seal.to_string(), compiled.nvcc.to_string()],
        None => vec![record.hash.to_string()],
    };
    Hash::of_parts(identity.iter().chain(lines))
}
