//! Bindings for Rust 1.77, with no `unsafe` and no `std`.

mod spelling;
mod types;

use super::code::{Code, NOTICE, put};
use super::model::{Bound, Entry, Model};
use super::names::{Case, Identifiers, Scope};
use crate::config::Bindings;
use crate::util::text::{self, is_among};
use spelling::{SNAKE, Spelling, document, quoted, string};

/// `include!` allows no inner attributes, so all is in one module that has outer ones. The lints that are
/// allowed judge what the kernels' author chose: names, numbers, and how many parameters there are.
const OPENING: &str = "\
#[allow(unused_imports)]
pub use self::ptxbuild_bindings::*;

#[rustfmt::skip]
#[allow(dead_code, unused_imports, non_camel_case_types)]
#[allow(clippy::type_complexity, clippy::struct_excessive_bools, clippy::struct_field_names)]
#[allow(clippy::unreadable_literal, clippy::pub_underscore_fields, clippy::used_underscore_binding)]
#[allow(clippy::default_trait_access, clippy::large_stack_arrays, clippy::unused_self)]
mod ptxbuild_bindings {";

pub fn generate(bindings: &Bindings, model: &Model) -> String {
    let (mut code, spelling) = (Code::default(), Spelling::new(model));
    put!(code, "// {NOTICE}");
    code.gap();
    code.open(OPENING);
    code.lines(include_str!("helpers.rs.in"));
    for bound in &model.modules {
        module(&mut code, &spelling, bound, bindings.embed);
    }
    types::write(&mut code, &spelling);
    code.close("}");
    code.finish()
}

fn module(code: &mut Code, spelling: &Spelling, module: &Bound, embed: bool) {
    let (source, names) = (module.source, items(module));
    let (kernel, target) = (quoted(source.kernel), source.interface.target);
    document(code, &format!("The module {kernel}, for `{target}`."));
    code.open(&format!("pub mod {} {{", spelling.modules.get(&module.name)));
    code.line("use super::{Arguments, Bounds, DevicePtr, Entry, Pointers, Variable, address};");
    document(code, &format!("The PTX file, from {}.", source.ptx.base()));
    put!(code, "pub const PATH: &str = {};", string(source.ptx.shown_path()));
    if embed {
        let way = string(&source.ptx.way);
        document(code, "The PTX.");
        put!(code, "pub static PTX: &str = include_str!({way});");
        document(code, "The same with a NUL at its end, for `cuModuleLoadData`.");
        let ended = format!("concat!(include_str!({way}), \"\\0\")");
        put!(code, "pub static C_PTX: &::core::ffi::CStr = super::c_text({ended});");
    }
    for (name, file) in &module.binaries {
        let [name, path_name] = names.forms(name);
        document(code, &format!("A file of machine code, from {}.", file.base()));
        put!(code, "pub const {path_name}: &str = {};", string(file.shown_path()));
        if embed {
            document(code, "Its bytes, aligned for `cuModuleLoadData`.");
            let way = string(&file.way);
            put!(code, "pub static {name}: &[u8] = &super::Aligned(*include_bytes!({way})).0;");
        }
    }
    for variable in &module.variables {
        let (name, ty) = (names.get(&variable.name), spelling.ty(&variable.ty, "super::"));
        document(code, &quoted(&variable.description));
        let (symbol, size) = (string(variable.symbol), variable.size);
        put!(code, "pub const {name}: Variable<{ty}> = Variable::new(c{symbol}, {size});");
    }
    for it in &module.entries {
        entry(code, spelling, it, names.forms(&it.name));
    }
    code.close("}");
}

fn items(module: &Bound) -> Identifiers {
    let mut scope = Scope::default();
    for entry in &module.entries {
        let forms = &[(Case::Upper, ""), (Case::Pascal, "Arguments"), (Case::Pascal, "Signature")];
        scope.add(&entry.name, forms);
    }
    for variable in &module.variables {
        scope.add(&variable.name, &[(Case::Upper, "")]);
    }
    for (name, _) in &module.binaries {
        scope.add(name, &[(Case::Upper, ""), (Case::Upper, "_PATH")]);
    }
    scope.assign(|it| is_among(it, "C_PTX PATH PTX"))
}

fn entry(code: &mut Code, spelling: &Spelling, entry: &Entry, names: [&str; 3]) {
    let [name, arguments, signature] = names;
    let (parameters, count) = (&entry.parameters, entry.parameters.len());
    let fields = Identifiers::of(parameters.iter().map(|it| &it.name), SNAKE, spelling::is_keyword);
    let types: Vec<_> = parameters.iter().map(|it| spelling.ty(&it.ty, "super::")).collect();

    document(code, &quoted(&entry.description));
    let (symbol, bounds) = (string(entry.symbol), bounds(entry));
    put!(code, "pub const {name}: Entry<{signature}> = Entry::new(c{symbol}, {bounds});");
    document(code, &format!("The parameter types of [`{name}`]."));
    let comma = if count == 1 { "," } else { "" };
    put!(code, "pub type {signature} = ({}{comma});", types.join(", "));

    document(code, &format!("The arguments of [`{name}`]."));
    code.line("#[derive(Debug, Clone, Copy)]");
    code.open(&format!("pub struct {arguments} {{"));
    for (parameter, ty) in parameters.iter().zip(&types) {
        put!(code, "/// {}", quoted(&parameter.description));
        put!(code, "pub {}: {ty},", fields.get(&parameter.name));
    }
    code.close("}");

    code.gap();
    code.open(&format!("impl Arguments<{count}> for {arguments} {{"));
    put!(code, "type Signature = {signature};");
    code.open(&format!("fn pointers(&self) -> Pointers<'_, {count}> {{"));
    let addresses = parameters.iter().map(|it| format!("address(&self.{})", fields.get(&it.name)));
    put!(code, "Pointers::new([{}])", text::join(addresses, ", "));
    code.close("}");
    code.close("}");
}

fn bounds(entry: &Entry) -> String {
    let (bounds, array) = (&entry.bounds, |[x, y, z]: [u32; 3]| format!("[{x}, {y}, {z}]"));
    let fields = [
        bounds.max_threads.map(|most| format!("max_threads: Some({most})")),
        bounds.required_block.map(|size| format!("required_block: Some({})", array(size))),
        bounds.required_cluster.map(|size| format!("required_cluster: Some({})", array(size))),
        bounds.max_cluster_blocks.map(|most| format!("max_cluster_blocks: Some({most})")),
        bounds.needs_cluster.then(|| "needs_cluster: true".to_owned()),
        entry.needs_dynamic_shared.then(|| "needs_dynamic_shared: true".to_owned()),
    ];
    let list = text::join(fields.iter().flatten(), ", ");
    match list.is_empty() {
        true => "Bounds::NONE".to_owned(),
        false => format!("Bounds {{ {list}, ..Bounds::NONE }}"),
    }
}
