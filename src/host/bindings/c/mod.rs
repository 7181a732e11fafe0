//! Bindings as one header that is both C11 and C++11.

mod spelling;
mod types;

use super::code::{Code, NOTICE, put};
use super::model::{Bound, Entry, Model};
use super::names::Case;
use crate::config::Bindings;
use crate::util::text;
use spelling::{Spelling, comment, document, string};

pub fn generate(bindings: &Bindings, model: &Model) -> String {
    let prefix =
        Case::AsWritten.apply(&bindings.namespace.as_deref().unwrap_or("gpu").replace('.', "_"));
    // With the path in it, a second header with the same prefix is an error, and is not silently empty.
    let guard = Case::Upper.apply(&format!("ptxbuild {prefix} {}", bindings.path));
    let (mut code, spelling) = (Code::default(), Spelling::new(model, prefix));
    code.lines(&format!("/* {NOTICE} */\n\n#ifndef {guard}\n#define {guard}\n\n"));
    code.lines(&include_str!("helpers.h.in").replace('$', &spelling.prefix));
    types::write(&mut code, &spelling);
    for bound in &model.modules {
        module(&mut code, &spelling, bound);
    }
    code.lines("\n#endif");
    code.finish()
}

fn module(code: &mut Code, spelling: &Spelling, module: &Bound) {
    let (source, prefix) = (module.source, &spelling.prefix);
    let [path, ptx] = spelling.forms(&spelling::module_name(module));
    let (kernel, target) = (source.kernel, source.interface.target);
    let base = source.ptx.base();
    document(code, &format!("The module {kernel}, for {target}. Paths start at {base}."));
    put!(code, "static const char {path}[] = {};", string(source.ptx.shown_path()));
    for (name, file) in &module.binaries {
        let [path] = spelling.forms(&name.within(&module.name));
        if file.base() != source.ptx.base() {
            document(code, &format!("This path starts at {}.", file.base()));
        }
        put!(code, "static const char {path}[] = {};", string(file.shown_path()));
    }
    for variable in &module.variables {
        let [name, ty] = spelling.forms(&variable.name.or_within(&module.name));
        document(code, &variable.description);
        let (symbol, size) = (string(variable.symbol), variable.size);
        put!(code, "static const {prefix}_variable {name} = {{{symbol}, {size}}};");
        put!(code, "typedef {};", spelling.declare(&variable.ty, &ty));
    }
    for it in &module.entries {
        let [name, kernel, resolve, arguments, addresses, pack] =
            spelling.forms(&it.name.or_within(&module.name));
        entry(code, spelling, it, [&name, &kernel, &resolve]);
        packing(code, spelling, it, [&kernel, &arguments, &addresses, &pack]);
    }
    if let Some(bytes) = &source.ptx.bytes {
        document(code, "The PTX, with the NUL at its end that cuModuleLoadData needs.");
        embed(code, prefix, &ptx, &[bytes, &[0][..]].concat());
    }
    for (name, file) in &module.binaries {
        if let Some(bytes) = &file.bytes {
            let [_, name] = spelling.forms(&name.within(&module.name));
            document(code, &format!("The bytes of {}.", file.path));
            embed(code, prefix, &name, bytes);
        }
    }
}

fn entry(code: &mut Code, spelling: &Spelling, entry: &Entry, [name, kernel, resolve]: [&str; 3]) {
    let (prefix, bounds) = (&spelling.prefix, &entry.bounds);
    let array =
        |size: Option<[u32; 3]>| format!("{{{}}}", text::join(size.unwrap_or_default(), ", "));
    let values = [
        string(entry.symbol),
        bounds.max_threads.unwrap_or(0).to_string(),
        array(bounds.required_block),
        array(bounds.required_cluster),
        bounds.max_cluster_blocks.unwrap_or(0).to_string(),
        bounds.needs_cluster.to_string(),
        entry.needs_dynamic_shared.to_string(),
    ];
    document(code, &entry.description);
    put!(code, "static const {prefix}_entry {name} = {{{}}};", values.join(", "));
    put!(code, "typedef {} {kernel};", spelling.signature(entry));
    let parameters = format!("{prefix}_lookup lookup, void *context");
    code.open(&format!("static inline {kernel} {resolve}({parameters}) {{"));
    put!(code, "{kernel} kernel = {{lookup(context, {name}.name)}};");
    code.line("return kernel;");
    code.close("}");
}

/// The macro takes one assignment for each parameter, so the compiler checks their number, names and types.
fn packing(code: &mut Code, spelling: &Spelling, entry: &Entry, forms: [&str; 4]) {
    let [kernel, arguments, addresses, pack] = forms;
    let parameters = &entry.parameters;
    let names = spelling.members(parameters.iter().map(|it| &it.name));
    code.open(&format!("typedef struct {arguments} {{"));
    for parameter in parameters {
        put!(code, "{};", spelling.declare(&parameter.ty, names.get(&parameter.name)));
    }
    put!(code, "void *addresses[{}];", parameters.len().max(1));
    code.close(&format!("}} {arguments};"));

    let function = format!("{addresses}({kernel} kernel, {arguments} *arguments)");
    code.open(&format!("static inline void **{function} {{"));
    code.line("(void)kernel;");
    for (index, parameter) in parameters.iter().enumerate() {
        put!(code, "arguments->addresses[{index}] = &arguments->{};", names.get(&parameter.name));
    }
    code.line("return arguments->addresses;");
    code.close("}");

    let usage: String =
        parameters.iter().map(|it| format!(", .{} = ...", names.get(&it.name))).collect();
    let slots: String = (1..=parameters.len()).map(|slot| format!(", a{slot}")).collect();
    let call = format!("{pack}(kernel, arguments{usage})");
    code.line(&comment(&format!("The kernelParams of cuLaunchKernel: {call}")));
    code.open(&format!("#define {pack}(kernel, arguments{slots}) ( \\"));
    if !parameters.is_empty() {
        let assignments = (1..=parameters.len()).map(|slot| format!("(void)((arguments) a{slot})"));
        put!(code, "{}_once_each({arguments}{slots}), \\", spelling.prefix);
        put!(code, "{}, \\", text::join(assignments, ", "));
    }
    put!(code, "{addresses}(kernel, &(arguments)))");
    code.outdent();
}

/// As numbers, because MSVC limits the length of a string literal.
fn embed(code: &mut Code, prefix: &str, name: &str, bytes: &[u8]) {
    code.open(&format!("{prefix}_alignas(8) static const unsigned char {name}[] = {{"));
    code.bytes(bytes);
    code.close("};");
}
