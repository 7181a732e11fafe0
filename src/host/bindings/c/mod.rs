//! Bindings as one header that is both C11 and C++11.

mod spelling;
mod types;

use super::backend::{self, Backend};
use super::code::{Code, NOTICE, put};
use super::declarations::Declaration;
use super::entry::{Entry, Variable};
use super::model::{Bound, BoundFile};
use super::signatures::Signature;
use crate::util::text;
pub use spelling::C;
use spelling::{document, string};

impl Backend for C<'_> {
    fn open(&self, code: &mut Code) {
        code.lines(&format!("/* {NOTICE} */\n\n#ifndef {0}\n#define {0}\n\n", self.guard));
        let drivers =
            self.model.drivers().map(|(version, branch)| format!("{{{version}, {branch}}}"));
        let helpers = backend::helpers(include_str!("helpers.h.in"), self.model);
        code.lines(
            &helpers.replace('$', &self.prefix).replace("@drivers", &text::join(drivers, ", ")),
        );
        types::pointers(code, self);
    }

    fn declaration(&self, code: &mut Code, key: &str, declaration: &Declaration) {
        types::declare(code, self, key, declaration);
    }

    fn signature(&self, code: &mut Code, signature: &Signature) {
        let (prefix, [kernel, launch]) = (&self.prefix, self.forms(&signature.name));
        document(code, &signature.describe(str::to_owned));
        put!(
            code,
            "typedef struct {kernel} {{ void *handle; const {prefix}_entry *entry; }} {kernel};"
        );

        let names = self.parameters(signature);
        let parameters = signature.parameters.iter().map(|it| (&it.ty, names.get(&it.name)));
        let list: String =
            parameters.clone().map(|(ty, name)| format!(", {}", self.declare(ty, name))).collect();
        let ours =
            format!("{kernel} kernel, {prefix}_launcher launcher, {prefix}_launch_config config");
        code.open(&format!(
            "{prefix}_must_use static inline {prefix}_status {launch}({ours}{list}) {{"
        ));
        let addresses = text::join(parameters.map(|(_, name)| format!("&{name}")), ", ");
        put!(
            code,
            "void *addresses[] = {{{}}};",
            if list.is_empty() { "NULL" } else { &addresses }
        );
        put!(
            code,
            "return {prefix}_call(kernel.handle, kernel.entry, launcher, &config, addresses);"
        );
        code.close("}");

        if let Some(untyped) = self.model.signatures.untyped_of(signature) {
            let ([_, _, convert], [untyped]) =
                (self.forms(&signature.name), self.forms(&untyped.name));
            code.open(&format!("static inline {untyped} {convert}({kernel} kernel) {{"));
            code.lines(&format!(
                "{untyped} untyped = {{kernel.handle, kernel.entry}};\nreturn untyped;"
            ));
            code.close("}");
        }
    }

    fn open_module(&self, code: &mut Code, module: &Bound) {
        let (kernel, target) = (module.source.kernel, module.source.interface.target);
        document(code, &format!("---- The module {kernel}, for {target}. ----"));
    }

    fn variable(&self, code: &mut Code, module: &Bound, variable: &Variable) {
        let [name, ty] = self.forms(&variable.name.or_within(&module.name));
        document(code, &variable.description);
        let (symbol, size) = (string(variable.symbol), variable.size);
        put!(code, "static const {}_variable {name} = {{{symbol}, {size}}};", self.prefix);
        put!(code, "typedef {};", self.declare(&variable.ty, &ty));
    }

    fn entry(&self, code: &mut Code, module: &Bound, entry: &Entry) {
        let (prefix, signature) = (&self.prefix, self.model.signature(entry));
        let [kernel, launch, untyped, name, resolve] =
            self.forms(&entry.name.or_within(&module.name));
        document(code, &entry.description);
        put!(code, "static const {prefix}_entry {name} = {{{}}};", self.bounds(entry));
        let [first_kernel, first_launch, first_untyped] = self.forms(&signature.name);
        if first_kernel != kernel {
            put!(code, "typedef {first_kernel} {kernel};");
            put!(code, "#define {launch} {first_launch}");
            if signature.untyped.is_some() {
                put!(code, "#define {untyped} {first_untyped}");
            }
        }
        code.open(&format!(
            "static inline {kernel} {resolve}({prefix}_lookup lookup, void *context) {{"
        ));
        put!(code, "{kernel} kernel = {{lookup(context, {name}.name), &{name}}};");
        code.line("return kernel;");
        code.close("}");
    }

    fn file(&self, code: &mut Code, module: &Bound, file: &BoundFile) {
        let [name, path, words] = self.file_names(module, file);
        document(code, &format!("The file's path from {}.", file.source.base()));
        put!(code, "static const char {path}[] = {};", string(file.source.shown_path()));
        let Some(bytes) = &file.source.bytes else { return };
        let (owner, shared) = self.model.owner(file.source.path);
        if file.name.is_none() {
            embed(code, &name, &words, &[bytes, &[0][..]].concat());
        } else if owner.index == module.index {
            embed(code, &name, &words, bytes);
        } else {
            put!(code, "#define {name} {}", self.file_names(owner, shared)[0]);
        }
    }

    fn close_module(&self, _: &mut Code, _: &Bound) {}

    /// A module may choose a later one's file, so the choices come last.
    fn close(&self, code: &mut Code) {
        self.model.modules.iter().for_each(|module| self.files(code, module));
        code.lines("\n#endif");
    }
}

impl C<'_> {
    /// The values of an `entry`, which has only the members that some entry needs.
    fn bounds(&self, entry: &Entry) -> String {
        let array = |size: Option<[u32; 3]>| text::join(size.unwrap_or_default(), ", ");
        let (bounds, shared) = (&entry.bounds, entry.needs_dynamic_shared);
        let mut values =
            format!("{}, {}, {shared}", string(entry.symbol), bounds.max_threads.unwrap_or(0));
        if self.model.has_required_blocks {
            values += &format!(", {{{}}}", array(bounds.required_block));
        }
        if self.model.has_clusters {
            let (required, most) = (array(bounds.required_cluster), bounds.max_cluster_blocks);
            values += &format!(", {{{required}}}, {}, {}", most.unwrap_or(0), bounds.needs_cluster);
        }
        values
    }

    fn files(&self, code: &mut Code, module @ Bound { source, needs, .. }: &Bound) {
        let (prefix, [.., files, choices]) =
            (&self.prefix, self.forms::<5>(&spelling::module_name(module)));
        document(code, &format!("What {} needs of a machine, for {prefix}_choose.", source.kernel));
        code.open(&format!("static const {prefix}_file {choices}[] = {{"));
        for choice in &needs.choices {
            let (owner, file) = self.model.owner(choice.file);
            let ([bytes, path, _], name) =
                (self.file_names(owner, file), string(&file.source.shipped));
            let bytes = if self.model.embeds {
                format!(", {bytes}, sizeof {bytes}")
            } else {
                String::new()
            };
            let (first, last) = (choice.gpus.start(), choice.gpus.end());
            put!(code, "{{{first}, {last}, {}, {name}, {path}{bytes}}},", choice.driver_version);
        }
        code.close("};");
        let (kernel, isa) = (string(source.kernel), source.interface.version);
        let (driver, all) = (needs.oldest_driver.map_or(0, |it| it.branch), &needs.architectures);
        let values =
            format!("{kernel}, \"{isa}\", {driver}, \"{all}\", {choices}, {}", needs.choices.len());
        put!(code, "static const {prefix}_files {files} = {{{values}}};");
    }
}

/// MSVC limits the length of a string, and single bytes compile slowly. Each host of CUDA is little-endian.
fn embed(code: &mut Code, name: &str, words: &str, bytes: &[u8]) {
    const BYTES_IN_A_LINE: usize = 4096;
    let (count, size) = (bytes.len().div_ceil(8), bytes.len());
    let members = format!("uint64_t words[{count}]; unsigned char bytes[{size}];");
    code.open(&format!("static const union {words} {{ {members} }} {words} = {{{{"));
    for line in bytes.chunks(BYTES_IN_A_LINE) {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte));
        let spelled = |word| if word == 0 { "0,".to_owned() } else { format!("{word:#x},") };
        code.line(&line.chunks(8).map(word).map(spelled).collect::<String>());
    }
    code.close("}};");
    put!(code, "#define {name} ({words}.bytes)");
}
