//! Bindings for Rust 1.81, with no `unsafe` and no `std`.

mod spelling;
mod types;

use super::backend::{self, Backend};
use super::code::{Code, NOTICE, put};
use super::declarations::Declaration;
use super::entry::{Entry, Variable};
use super::model::{Bound, BoundFile};
use super::names::Identifiers;
use super::signatures::Signature;
use crate::util::text;
pub use spelling::Rust;
use spelling::{SNAKE, document, quoted, string};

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

impl Backend for Rust<'_> {
    fn open(&self, code: &mut Code) {
        put!(code, "// {NOTICE}");
        code.gap();
        code.open(OPENING);
        let drivers = text::join(self.model.drivers().map(|driver| format!("{driver:?}")), ", ");
        let helpers = backend::helpers(include_str!("helpers.rs.in"), self.model);
        code.lines(&helpers.replace("@drivers", &drivers));
    }

    fn declaration(&self, code: &mut Code, key: &str, declaration: &Declaration) {
        types::declare(code, self, key, declaration);
    }

    fn signature(&self, code: &mut Code, signature: &Signature) {
        let (name, parameters) = (self.arguments(signature), &signature.parameters);
        let mut fields: Vec<String> = (0..parameters.len()).map(|at| at.to_string()).collect();
        if !signature.is_untyped() {
            let names = parameters.iter().map(|it| &it.name);
            let identifiers = Identifiers::of(names.clone(), SNAKE, spelling::is_keyword);
            fields = names.map(|name| identifiers.get(name).to_owned()).collect();
            let entries = text::join_some(signature.entries.iter().map(|it| quoted(it)), 3);
            document(code, &format!("The arguments of {entries}."));
            code.open(&format!("#[derive(Debug, Clone, Copy)]\npub struct {name} {{"));
            for (parameter, field) in parameters.iter().zip(&fields) {
                put!(code, "/// {}", quoted(&parameter.description));
                put!(code, "pub {field}: {},", self.ty(&parameter.ty, ""));
            }
            code.close("}");
        }
        code.gap();
        code.open(&format!("impl Arguments for {name} {{"));
        code.open(
            "fn lend<R>(&self, _: Private, launch: impl FnOnce(&mut [*mut c_void]) -> R) -> R {",
        );
        let addresses = fields.iter().map(|field| format!("address(&self.{field})"));
        put!(code, "launch(&mut [{}])", text::join(addresses, ", "));
        code.close("}");
        code.close("}");
        if let Some(untyped) = self.model.signatures.untyped_of(signature) {
            put!(code, "impl Typed for {name} {{ type Untyped = {}; }}", self.arguments(untyped));
        }
    }

    fn open_module(&self, code: &mut Code, module @ Bound { source, needs, .. }: &Bound) {
        let (kernel, target) = (source.kernel, source.interface.target);
        document(code, &format!("The module {}, for `{target}`.", quoted(kernel)));
        code.open(&format!("pub mod {} {{", self.modules.get(&module.name)));
        code.line("use super::{Bounds, DevicePtr, Entry, ModuleFile, ModuleFiles};");
        document(code, "What it needs of a machine, and the choice of the file to load.");
        code.open("pub static FILES: ModuleFiles = ModuleFiles {");
        let (kernel, isa) = (string(kernel), source.interface.version);
        let (driver, all) = (needs.oldest_driver.map(|it| it.branch), &needs.architectures);
        put!(
            code,
            "module: {kernel}, isa: \"{isa}\", oldest_driver: {driver:?}, architectures: \"{all}\","
        );
        code.open("choices: &[");
        for choice in &needs.choices {
            let (owner, file) = self.model.owner(choice.file);
            let [bytes, path] = self.file_names(owner, file).map(|it| self.item(module, owner, it));
            let bytes = match (self.model.embeds, &file.name) {
                (false, _) => String::new(),
                (true, None) => format!(", bytes: {bytes}.0.as_bytes()"),
                (true, Some(_)) => format!(", bytes: {bytes}"),
            };
            let file = format!(
                "ModuleFile {{ name: {}, path: {path}{bytes} }}",
                string(&file.source.shipped)
            );
            let (first, last) = (choice.gpus.start(), choice.gpus.end());
            put!(code, "({first}, {last}, {}, {file}),", choice.driver_version);
        }
        code.close("],");
        code.close("};");
    }

    fn variable(&self, code: &mut Code, module: &Bound, variable: &Variable) {
        let (name, ty) = (self.items(module).get(&variable.name), self.ty(&variable.ty, "super::"));
        document(code, &quoted(&variable.description));
        let value =
            format!("super::Variable::new(c{}, {})", string(variable.symbol), variable.size);
        put!(code, "pub const {name}: super::Variable<{ty}> = {value};");
    }

    fn entry(&self, code: &mut Code, module: &Bound, entry: &Entry) {
        let [name, arguments] = self.items(module).forms(&entry.name);
        document(code, &quoted(&entry.description));
        let (symbol, bounds) = (string(entry.symbol), bounds(entry));
        put!(code, "pub const {name}: Entry<{arguments}> = Entry::new(c{symbol}, {bounds});");
        put!(
            code,
            "pub use super::{} as {arguments};",
            self.arguments(self.model.signature(entry))
        );
    }

    fn file(&self, code: &mut Code, module: &Bound, file: &BoundFile) {
        let ([name, path], way) = (self.file_names(module, file), string(&file.source.way));
        document(code, &format!("The file's path from {}.", file.source.base()));
        put!(code, "pub const {path}: &str = {};", string(file.source.shown_path()));
        if !self.model.embeds {
            return;
        }
        let (owner, shared) = self.model.owner(file.source.path);
        if file.name.is_none() {
            document(code, "The PTX.");
            put!(code, "pub static PTX: &str = include_str!({way});");
            document(code, "The same with a NUL at its end, for `cuModuleLoadData`.");
            let ended = format!("concat!(include_str!({way}), \"\\0\")");
            put!(code, "pub static C_PTX: &super::CText = &super::CText({ended});");
        } else if owner.index == module.index {
            document(code, "Its bytes, aligned for `cuModuleLoadData`.");
            put!(code, "pub static {name}: &[u8] = &super::Aligned(*include_bytes!({way})).0;");
        } else {
            let [shared, _] = self.file_names(owner, shared);
            put!(code, "pub use {} as {name};", self.item(module, owner, shared));
        }
    }

    fn close_module(&self, code: &mut Code, _: &Bound) {
        code.close("}");
    }

    fn close(&self, code: &mut Code) {
        code.close("}");
    }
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
