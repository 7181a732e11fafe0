//! The one traversal of the model. Each thing comes after all that it names, as C needs.

use super::code::Code;
use super::declarations::Declaration;
use super::entry::{Entry, Variable};
use super::model::{Bound, BoundFile, Model};
use super::signatures::Signature;
use crate::types::{Scalar, Type};

/// How a language writes each part of the bindings.
pub trait Backend {
    /// The start of the file, with the helpers.
    fn open(&self, code: &mut Code);
    fn declaration(&self, code: &mut Code, key: &str, declaration: &Declaration);
    /// The type of a loaded kernel, and its launch.
    fn signature(&self, code: &mut Code, signature: &Signature);
    fn open_module(&self, code: &mut Code, module: &Bound);
    fn variable(&self, code: &mut Code, module: &Bound, variable: &Variable);
    fn entry(&self, code: &mut Code, module: &Bound, entry: &Entry);
    /// Its path; and with `embed`, its bytes.
    fn file(&self, code: &mut Code, module: &Bound, file: &BoundFile);
    fn close_module(&self, code: &mut Code, module: &Bound);
    fn close(&self, code: &mut Code);
}

pub fn write(model: &Model, backend: &impl Backend) -> String {
    let mut code = Code::default();
    backend.open(&mut code);
    let mut declarations = Vec::from_iter(&model.declarations);
    declarations.sort_by_key(|(_, declaration)| declaration.depth);
    for (key, declaration) in declarations {
        backend.declaration(&mut code, key, declaration);
    }
    for signature in model.signatures.untyped.iter().chain(&model.signatures.typed) {
        backend.signature(&mut code, signature);
    }
    for module in &model.modules {
        backend.open_module(&mut code, module);
        module.variables.iter().for_each(|it| backend.variable(&mut code, module, it));
        module.entries.iter().for_each(|it| backend.entry(&mut code, module, it));
        module.files.iter().for_each(|it| backend.file(&mut code, module, it));
        backend.close_module(&mut code, module);
    }
    backend.close(&mut code);
    code.finish()
}

/// `template` without what the model has no use for: the lines between `@if feature` and `@end`.
pub fn helpers(template: &str, model: &Model) -> String {
    let types = model.types();
    let has = |scalar| types.contains(&Type::Scalar(scalar));
    let is_used = |feature| match feature {
        "bfloat16" => has(Scalar::BFloat16),
        "binaries" => {
            model.embeds && model.modules.iter().any(|module| module.binaries().next().is_some())
        }
        "blocks" => model.has_required_blocks,
        "clusters" => model.has_clusters,
        "embed" => model.embeds,
        "files" => !model.embeds,
        "half" => has(Scalar::Half),
        "int128" => has(Scalar::I128) || has(Scalar::U128),
        "variables" => model.modules.iter().any(|module| !module.variables.is_empty()),
        _ => unreachable!("the templates have no other feature"),
    };
    let (mut kept, mut is_on) = (String::new(), true);
    for line in template.lines() {
        match line.strip_prefix("@if ") {
            Some(feature) => is_on = is_used(feature),
            None if line == "@end" => is_on = true,
            None if is_on => kept.extend([line, "\n"]),
            None => {}
        }
    }
    kept
}
