//! Memory that a module declares, and that no GPU has.

use std::collections::{HashMap, HashSet};

use super::lexer::{Lexer, Token};
use super::outline::Outline;
use super::{Module, Shape};
use crate::cuda::{Isa, Suffix};

const CONSTANT_BYTES: u64 = 64 << 10;

/// Completes "the file ...", and says what to do.
pub fn exceeded(text: &[u8], module: &Module, outline: &Outline) -> Option<(String, &'static str)> {
    let over = |bytes: u64, what: &str, most: u64| {
        (bytes > most).then(|| format!("has {bytes} bytes of {what}, and the limit is {most}"))
    };
    let in_space = |space| outline.variables.iter().filter(move |it| it.space == space);
    let constants = total(in_space(".const").map(|it| it.size));
    if let Some(predicate) = over(constants, "constant memory", CONSTANT_BYTES) {
        return Some((predicate, "move some of it to `__device__` variables"));
    }

    let most = if module.interface.version < Isa::new(8, 1) { 4352 } else { 32764 };
    for entry in &module.interface.entries {
        let bytes = total(entry.signature.parameters.iter().filter_map(Shape::size));
        if let Some(predicate) = over(bytes, &format!("parameters in `{}`", entry.name), most) {
            return Some((predicate, "pass a pointer in place of a large struct"));
        }
    }

    // A target with a suffix may take all that its GPU has.
    let most = if module.interface.target.suffix == Suffix::None { 48 << 10 } else { 228 << 10 };
    let mut shared: HashMap<Option<usize>, HashMap<&str, u64>> = HashMap::new();
    for variable in in_space(".shared") {
        shared.entry(variable.function).or_default().insert(variable.name.as_str(), variable.size);
    }
    let declared = |function| shared.get(&function).map_or(0, |it| total(it.values().copied()));
    let for_all = declared(None);
    for (index, entry) in module.functions.iter().enumerate().filter(|(_, it)| it.is_entry) {
        if for_all.saturating_add(declared(Some(index))) <= most {
            continue;
        }
        // ptxas drops an array at module scope that the entry does not use.
        let names = Lexer::within(text, entry.body.clone()).filter(Token::is_name);
        let names: HashSet<&str> = names.map(|token| token.as_str()).collect();
        let is_own = |name| shared.get(&Some(index)).is_some_and(|own| own.contains_key(name));
        let used = names.into_iter().filter(|name| !is_own(*name));
        let used = used.filter_map(|name| shared.get(&None)?.get(name).copied());
        let bytes = total(used.chain([declared(Some(index))]));
        let what = format!("static shared memory in `{}`", entry.name);
        if let Some(predicate) = over(bytes, &what, most) {
            return Some((
                predicate,
                "declare it `extern __shared__`, and ask for it at the launch",
            ));
        }
    }
    None
}

fn total(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.fold(0, u64::saturating_add)
}
